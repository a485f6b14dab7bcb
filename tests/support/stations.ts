/** One simulated sky as several stations hear it. */
import assert from "node:assert/strict";
import type { Batch } from "../../lib/protocol/batch.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import { formatAddress, Frame } from "../../lib/protocol/frame.ts";
import { Batcher, randomStream } from "../../lib/receiver/batcher.ts";
import { ADDRESS_MASK, identify } from "../../lib/decode/identify.ts";
import { Random } from "../../lib/simulator/random.ts";
import { DEFAULT_CENTRE, simulateTraffic, type TrafficOptions } from "../../lib/simulator/traffic.ts";

/** The parts of a flight, as fractions of it, that the first and the second station hear. */
const COVERAGES = [[0, 1, 0, 1], [0, 0.7, 0.3, 1], [0.4, 1, 0, 0.6], [0, 1, 1, 1], [1, 1, 0, 1]];
const MISSED_SHARE = 0.1;
const SECOND_STATION_LAG_US = 3_000;

export const STATION = { LATITUDE: DEFAULT_CENTRE.latitude, LONGITUDE: DEFAULT_CENTRE.longitude };

export function shifted(frames: readonly Frame[], byUs: number): Frame[] {
  return frames.map((frame) => Object.assign(new Frame(), frame, { timeUs: frame.timeUs + byUs }));
}

/** Two stations' frames: most aircraft are heard by both, for some of the way, and each misses frames. */
export function overlappingStations(
  options: TrafficOptions & { seed: number; durationSeconds: number },
): [Frame[], Frame[]] {
  const { frames, flights } = simulateTraffic(options);
  const random = new Random(options.seed);
  const byAddress = new Map(flights.map((flight, index) => [flight.address, { flight, index }]));
  const heardBy = (station: number): Frame[] =>
    frames.filter(({ bytes, length, timeUs }) => {
      if (random.fraction() < MISSED_SHARE) return false;
      const found = byAddress.get(identify(bytes, 0, length) & ADDRESS_MASK);
      if (!found) return true;
      const { firstUs, lastUs } = found.flight;
      const [from, to] = COVERAGES[found.index % COVERAGES.length].slice(2 * station);
      const share = (timeUs - firstUs) / (lastUs - firstUs + 1);
      return share >= from && share < to;
    });
  return [heardBy(0), shifted(heardBy(1), SECOND_STATION_LAG_US)];
}

/** What a receiver makes of the frames: the batches of each `windowUs`. */
export function windowsOf(frames: readonly Frame[], receiver: string, windowUs = 1e6): Batch[][] {
  const windows: Batch[][] = [];
  const batcher = new Batcher({
    origin: { stream: randomStream(), receiver, station: DEFAULT_CENTRE, untimed: false },
    counters: { received: 0, rejected: {} },
    onCut: (batches) => windows.push(batches),
    onLeap: () => {},
  });
  let cutAtUs = 0;
  for (const frame of frames) {
    if (frame.timeUs >= cutAtUs) {
      batcher.cut();
      cutAtUs = frame.timeUs + windowUs;
    }
    batcher.frame(frame);
  }
  batcher.cut();
  return windows;
}

/** Each aircraft with the number of its frames that are not noise, counted without a processor. */
export function frameCounts(...stations: (readonly Frame[])[]): { icaoHex: string; frameCount: number }[] {
  const counts = new Map<number, number>();
  for (const { address, count } of stations.flatMap((frames) => windowsOf(frames, "any").flat())) {
    counts.set(address, (counts.get(address) ?? 0) + count);
  }
  return [...counts].map(([address, frameCount]) => ({ icaoHex: formatAddress(address), frameCount }));
}

/** One flight for each aircraft, with all of its frames and no more. */
export function assertWhole(records: readonly FlightRecord[], ...stations: (readonly Frame[])[]): void {
  assert.deepEqual(
    records.map((record) => `${record.aircraft.icao_hex} ${record.total_messages}`).sort(),
    frameCounts(...stations).map(({ icaoHex, frameCount }) => `${icaoHex} ${frameCount}`).sort(),
  );
}
