/** The two digests of a station: how far and how strongly it heard, and how many flights reached each range. */
import type { DigestedFlight } from "../archive/digests.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import { ALTITUDE_BANDS_FT, DISTANCE_BAND_M, SECTOR_DEG, type StationReception } from "../protocol/radio.ts";
import { COMPARED_SECTOR_DEG } from "../protocol/statistics.ts";
import type { Topic } from "./topic.ts";

export const STATION_WORD = "station";

/**
 * The head of a station's digest. Its `CELLS` range cells follow, and then three numbers for each band of distance: the
 * band's number, its samples and their mean level. The position is that of the latest flight that has one.
 */
export const Head = {
  FLIGHTS: 0,
  SOLE_FLIGHTS: 1,
  FRAMES: 2,
  SAMPLES: 3,
  LEVEL: 4,
  HAS_POSITION: 5,
  LATITUDE: 6,
  LONGITUDE: 7,
  CELLS: 8,
} as const;
export const CELLS_AT = 9;
export const [STEPS_PER_DB, STEPS_PER_DEG] = [10_000, 1e6];
/**
 * A cell's low bits, this many, hold its range in metres. The bits above hold its number, by sector and then by band of
 * altitude.
 */
export const RANGE_BITS = 22;
export const MAX_RANGE_M = 2 ** RANGE_BITS - 1;
export const SECTORS = 360 / SECTOR_DEG;

/**
 * The low bits of a reach digest's entry, this many, hold a count of flights. The bits above name a sector and a step
 * of range.
 */
export const COUNT_BITS = 16;
export const [REACH_STEP_M, REACH_STEPS] = [5_000, 200];
export const COMPARED_SECTORS = 360 / COMPARED_SECTOR_DEG;

export function stationsOf({ receivers, reception = [] }: FlightSummary): Set<string> {
  return new Set([...receivers, ...reception.map(({ receiver }) => receiver)]);
}

function receptionOf({ reception }: FlightSummary, station: string): StationReception | undefined {
  return reception?.find(({ receiver }) => receiver === station);
}

/** Leaves out whatever a record from another program has beyond the usual sectors and bands. */
function* cellsOf(
  { range_by_bearing = [] }: StationReception,
): Generator<[sector: number, band: number, rangeM: number]> {
  for (const [bearingDeg, altitudeFt, rangeM] of range_by_bearing) {
    const band = ALTITUDE_BANDS_FT.findLastIndex((edgeFt) => altitudeFt >= edgeFt);
    if (bearingDeg >= 0 && bearingDeg < 360 && band >= 0 && rangeM >= 0 && rangeM <= MAX_RANGE_M) {
      yield [Math.floor(bearingDeg / SECTOR_DEG), band, Math.round(rangeM)];
    }
  }
}

function stationDigestOf(flights: readonly DigestedFlight[], station: string): Int32Array | null {
  const head = new Array<number>(CELLS_AT).fill(0);
  const rangesM = new Map<number, number>();
  const bands = new Map<number, [samples: number, sumDbfs: number]>();
  let sumDbfs = 0;
  for (const { summary } of flights) {
    const stations = stationsOf(summary);
    if (!stations.has(station)) continue;
    head[Head.FLIGHTS]++;
    head[Head.SOLE_FLIGHTS] += Number(stations.size === 1);
    const heard = receptionOf(summary, station);
    // An older record has only its total, and the messages of an imported one are not frames.
    head[Head.FRAMES] += heard?.frames ??
      (stations.size === 1 && !summary.imported_from ? summary.total_messages : 0);
    if (!heard) continue;
    head[Head.SAMPLES] += heard.signal_samples ?? 0;
    sumDbfs += heard.signal_sum ?? 0;
    if (heard.station) {
      head[Head.HAS_POSITION] = 1;
      head[Head.LATITUDE] = Math.round(heard.station.latitude * STEPS_PER_DEG);
      head[Head.LONGITUDE] = Math.round(heard.station.longitude * STEPS_PER_DEG);
    }
    for (const [sector, band, rangeM] of cellsOf(heard)) {
      const cell = sector * ALTITUDE_BANDS_FT.length + band;
      rangesM.set(cell, Math.max(rangeM, rangesM.get(cell) ?? 0));
    }
    for (const [distanceM, samples, sum] of heard.signal_by_distance ?? []) {
      if (!(distanceM >= 0 && distanceM <= MAX_RANGE_M && samples > 0)) continue;
      const band = bands.getOrInsert(Math.floor(distanceM / DISTANCE_BAND_M), [0, 0]);
      band[0] += samples;
      band[1] += sum;
    }
  }
  if (head[Head.FLIGHTS] === 0) return null;
  const level = (sum: number, samples: number): number => Math.round(sum / samples * STEPS_PER_DB);
  head[Head.LEVEL] = level(sumDbfs, head[Head.SAMPLES] || 1);
  head[Head.CELLS] = rangesM.size;
  return Int32Array.from([
    ...head,
    ...rangesM.entries().map(([cell, rangeM]) => cell << RANGE_BITS | rangeM),
    ...bands.entries().flatMap(([band, [samples, sum]]) => [band, samples, level(sum, samples)]),
  ]);
}

/**
 * The number of flights that have a range, and then for each sector and step of range the flights whose greatest range
 * lay there.
 */
function reachDigestOf(flights: readonly DigestedFlight[], station: string): Int32Array | null {
  const counts = new Map<number, number>();
  let flightCount = 0;
  for (const { summary } of flights) {
    const heard = receptionOf(summary, station);
    const steps = new Map<number, number>();
    for (const [narrow, , rangeM] of heard ? cellsOf(heard) : []) {
      const sector = Math.floor(narrow * SECTOR_DEG / COMPARED_SECTOR_DEG);
      const step = Math.min(REACH_STEPS - 1, Math.floor(rangeM / REACH_STEP_M));
      steps.set(sector, Math.max(step, steps.get(sector) ?? 0));
    }
    flightCount += Number(steps.size > 0);
    for (const [sector, step] of steps) {
      const entry = sector * REACH_STEPS + step;
      counts.set(entry, Math.min(2 ** COUNT_BITS - 1, (counts.get(entry) ?? 0) + 1));
    }
  }
  const entries = counts.entries().map(([entry, count]) => entry << COUNT_BITS | count);
  return flightCount > 0 ? Int32Array.from([flightCount, ...entries]) : null;
}

export function stationTopic(station: string): Topic {
  return { name: `station ${station}`, digestOf: (flights) => stationDigestOf(flights, station) };
}

export function reachTopic(station: string): Topic {
  return { name: `reach ${station}`, digestOf: (flights) => reachDigestOf(flights, station) };
}
