import assert from "node:assert/strict";
import type { LiveFlight } from "../../../lib/protocol/flight.ts";
import { until } from "../../support/wait.ts";
import { figure, type Measure, sum } from "../measure.ts";
import { startFleet } from "../rig/pipeline.ts";
import { Tape } from "../rig/tape.ts";
import { peakResidentMb } from "../rig/usage.ts";

/** What is sent while the processor is down. A hundred runs fit in the tape's last ten seconds. */
const GAP_SECONDS = 0.1;

export const restart: Measure = {
  summary: "A processor that holds 5,000 flights is killed and started again",

  async prepare({ quick, servers, cleanup }) {
    const aircraft = quick ? 200 : 5_000;
    let atSeconds = 20;
    const steady = { kinds: ["patrol"], fromStart: true, timed: true } as const;
    const tape = new Tape({ aircraft, durationSeconds: atSeconds + 100 * GAP_SECONDS, ...steady });
    const pipeline = cleanup.use(
      await startFleet(servers, { RECEIVER_CLOCK: "feed", FLIGHT_TTL_SECONDS: 3_600 }),
    );
    const { processor, receiver, radio } = pipeline;
    await radio.pour(tape.between(0, atSeconds));
    await pipeline.processed(tape.framesWithin(atSeconds));

    return async () => {
      await processor.kill();
      await radio.pour(tape.between(atSeconds, atSeconds += GAP_SECONDS));
      const frames = tape.framesWithin(atSeconds);
      await receiver.untilStatus(
        "the new frames to be queued",
        ({ counters }) => counters.frames_published >= frames,
      );

      const beganMs = performance.now();
      await processor.restart();
      // The clock stops only when it has its old flights back, and has also added the frames that waited.
      const live = await until("every frame to be in its flight", async () => {
        const { aircraft } = await processor.json<{ aircraft: LiveFlight[] }>("/api/aircraft/live");
        return sum(aircraft.map((flight) => flight.total_messages)) >= frames && aircraft;
      });
      const seconds = (performance.now() - beganMs) / 1000;
      assert.deepEqual([live.length, sum(live.map((flight) => flight.total_messages))], [aircraft, frames]);
      return [
        figure("From the start of the process until it has caught up", seconds, "s", { atMost: 5 }),
        figure("Frames in those flights", frames, ""),
        figure("Peak memory", peakResidentMb(processor.child.pid), "MB"),
      ];
    };
  },
};
