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
    const sky = (aircraft: number, flightSeconds: number, flightsInTurn: number): Burst => {
      const maxFlightSeconds = quick ? flightSeconds / 10 : flightSeconds;
      const durationSeconds = maxFlightSeconds * flightsInTurn;
      return new Burst({ aircraft, maxFlightSeconds, durationSeconds, kinds: ["patrol"], fromStart: true });
    };
    // Each pair has the same number of frames. Even the shorter flights of the second are long, since
    // the fixed cost of archiving many short ones would hide a cost that grows with length.
    const [few, many] = [sky(30, 200, 10), sky(300, 200, 1)];
    const [short, long] = [sky(5, 1_200, 10), sky(5, 12_000, 1)];

    return async () => {
      const [fewUs, shortUs] = [await costUs(few), await costUs(short)];
      return [
        figure("30 aircraft, short flights", fewUs, "CPU-µs/frame"),
        figure("Ten times the aircraft", await costUs(many) / fewUs, "×", { atMost: 1.5 }),
        figure("5 aircraft, long flights", shortUs, "CPU-µs/frame"),
        figure("Ten times the flight length", await costUs(long) / shortUs, "×", { atMost: 1.5 }),
      ];
    };
  },
};
