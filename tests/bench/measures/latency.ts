import assert from "node:assert/strict";
import type { LiveFlight } from "../../../lib/protocol/flight.ts";
import { US_PER_MS } from "../../../lib/protocol/time.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { figure, type Measure, percentile } from "../measure.ts";
import { type Pipeline, startFleet, startStandalone } from "../rig/pipeline.ts";
import { Tape } from "../rig/tape.ts";

const POLL_MS = 50;
const GIVE_UP_MS = 30_000;

/** For every frame, the time from when it was due on the air until its flight's `total_messages` included it. */
async function watch(pipeline: Pipeline, tape: Tape): Promise<number[]> {
  const beganMs = performance.now();
  const flights = new Map(tape.flights.map((flight) => [flight.icaoHex, { flight, seen: 0 }]));
  const delaysMs: number[] = [];
  for (; delaysMs.length < tape.framesWithin(); await sleep(POLL_MS)) {
    const { aircraft } = await pipeline.processor.json<{ aircraft: LiveFlight[] }>("/api/aircraft/live");
    const nowMs = performance.now() - beganMs;
    assert(nowMs < tape.options.durationSeconds * 1000 + GIVE_UP_MS, "some frames never became visible");
    for (const live of aircraft) {
      const entry = flights.get(live.icao_hex);
      assert(entry, `${live.icao_hex} never flew`);
      const { firstUs, lastUs, frameCount } = entry.flight;
      // A simulated aircraft sends at an even pace.
      const gapUs = (lastUs - firstUs) / (frameCount - 1);
      for (; entry.seen < live.total_messages; entry.seen++) {
        delaysMs.push(nowMs - (firstUs + entry.seen * gapUs - tape.startUs) / US_PER_MS);
      }
    }
  }
  return delaysMs;
}

export const latency: Measure = {
  summary: "From a frame's arrival until /api/aircraft/live shows it, at a station",

  prepare({ quick, servers }) {
    const tape = new Tape({ aircraft: 100, durationSeconds: quick ? 4 : 6, timed: false });

    return async () => {
      await using alone = await startStandalone();
      await using fleet = await startFleet(servers);
      const figures = Object.entries({ "`start`": alone, Fleet: fleet }).map(async ([name, pipeline]) => {
        const [delaysMs] = await Promise.all([watch(pipeline, tape), pipeline.radio.play(tape.between())]);
        return [
          figure(`${name}: median`, percentile(delaysMs, 0.5), "ms"),
          figure(`${name}: 99th percentile`, percentile(delaysMs, 0.99), "ms", { atMost: 2_000 }),
        ];
      });
      return (await Promise.all(figures)).flat();
    };
  },
};
