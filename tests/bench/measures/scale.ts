import { figure, type Measure } from "../measure.ts";
import { Burst } from "../rig/burst.ts";
import { startStandalone } from "../rig/pipeline.ts";

async function costUs(burst: Burst): Promise<number> {
  await using pipeline = await startStandalone({ RECEIVER_CLOCK: "feed" });
  return await burst.microsecondsPerFrame(pipeline);
}

export const scale: Measure = {
  summary: "The cost of a frame in `start`, with ten times the aircraft or the flight length",

  prepare({ quick }) {
    // All three have the same number of frames, of one kind of flight, so that only one thing differs.
    const [aircraft, seconds] = quick ? [10, 60] : [30, 300];
    const sky = (aircraft: number, maxFlightSeconds: number, durationSeconds: number): Burst =>
      new Burst({ aircraft, maxFlightSeconds, durationSeconds, kinds: ["patrol"], fromStart: true });
    const base = sky(aircraft, seconds, seconds * 10);
    const crowded = sky(aircraft * 10, seconds, seconds);
    const long = sky(aircraft, seconds * 10, seconds * 10);

    return async () => {
      const baseUs = await costUs(base);
      return [
        figure(`${aircraft} aircraft, flights of ${seconds} s`, baseUs, "CPU-µs/frame"),
        figure("Ten times the aircraft", await costUs(crowded) / baseUs, "×", { atMost: 1.5 }),
        figure("Ten times the flight length", await costUs(long) / baseUs, "×", { atMost: 1.5 }),
      ];
    };
  },
};
