/** How far and how strongly one station hears one flight, gathered frame by frame. */
import * as fromBatch from "../protocol/batch.ts";
import type { Coordinates } from "../protocol/frame.ts";
import * as fromRadio from "../protocol/radio.ts";
import type { RangeCell, SignalBand, StationReception } from "../protocol/radio.ts";
import * as fromSphere from "../protocol/sphere.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { SIGNAL_STEPS_PER_DB } = fromBatch;
const { ALTITUDE_BANDS_FT, DISTANCE_BAND_M, SECTOR_DEG } = fromRadio;
const { lookAt, METRES_PER_NM } = fromSphere;

const SECTORS = 360 / SECTOR_DEG;

/** Plain data, saved as it is. Levels are in a batch's steps, which are whole numbers and so add up exactly. */
export interface Coverage {
  station: Coordinates | null;
  /** The greatest range in metres in each cell. A cell is one band of altitude in one sector of bearing. */
  rangesM: Record<number, number>;
  /** For each band of distance: how many positions had a signal level, and the sum of those levels. */
  levels: Record<number, [samples: number, sumSteps: number]>;
  samples: number;
  sumSteps: number;
  peakSteps: number;
  lastSteps: number;
}

export function newCoverage(station: Coordinates | null = null): Coverage {
  return { station, rangesM: {}, levels: {}, samples: 0, sumSteps: 0, peakSteps: 0, lastSteps: 0 };
}

/** A batch holds a station's position to about a metre, and a record to a ten-thousandth of a degree. */
const SAME_STATION_DEG = 0.000_15;

/** Whether the two are one position of a station, each perhaps rounded on its way. */
export function isSameStation(one?: Coordinates | null, other?: Coordinates | null): boolean {
  if (!one || !other) return !one && !other;
  return Math.abs(one.latitude - other.latitude) < SAME_STATION_DEG &&
    Math.abs(one.longitude - other.longitude) < SAME_STATION_DEG;
}

function stepsOf(signalDbfs: number): number {
  return signalDbfs * SIGNAL_STEPS_PER_DB - 0.5 | 0;
}

export function noteSignal(coverage: Coverage, signalDbfs: number): void {
  const steps = coverage.lastSteps = stepsOf(signalDbfs);
  if (coverage.samples++ === 0 || steps > coverage.peakSteps) coverage.peakSteps = steps;
  coverage.sumSteps += steps;
}

const sight = { bearingDeg: NaN, distanceNm: NaN };

export function noteRange(
  coverage: Coverage,
  place: Coordinates,
  altitudeFt: number,
  signalDbfs: number,
): void {
  if (!coverage.station) return;
  lookAt(coverage.station, place, sight);
  const rangeM = sight.distanceNm * METRES_PER_NM + 0.5 | 0;
  let band = ALTITUDE_BANDS_FT.length - 1;
  while (band > 0 && !(altitudeFt >= ALTITUDE_BANDS_FT[band])) band--;
  const cell = ((sight.bearingDeg + 360) / SECTOR_DEG | 0) % SECTORS * ALTITUDE_BANDS_FT.length + band;
  if (!(coverage.rangesM[cell] >= rangeM)) coverage.rangesM[cell] = rangeM;
  if (Number.isNaN(signalDbfs)) return;
  const level = coverage.levels[rangeM / DISTANCE_BAND_M | 0] ??= [0, 0];
  level[0]++;
  level[1] += stepsOf(signalDbfs);
}

export function rangeCellsOf({ rangesM }: Coverage): RangeCell[] {
  const bands = ALTITUDE_BANDS_FT.length;
  return Object.entries(rangesM).map(([cell, rangeM]) => [
    Math.floor(Number(cell) / bands) * SECTOR_DEG,
    ALTITUDE_BANDS_FT[Number(cell) % bands],
    rangeM,
  ]);
}

/**
 * A station's reception, still without its count of frames, greatest range and mean level, which `joinReception`
 * adds.
 */
export function receptionOf(receiver: string, coverage: Coverage): StationReception {
  const { station, levels, samples, sumSteps, peakSteps } = coverage;
  // A batch gives the station to about a metre.
  const rounded = (degrees: number): number => Math.round(degrees * 1e4) / 1e4;
  return {
    receiver,
    frames: 0,
    ...station && { station: { latitude: rounded(station.latitude), longitude: rounded(station.longitude) } },
    range_by_bearing: rangeCellsOf(coverage),
    signal_peak: peakSteps / SIGNAL_STEPS_PER_DB,
    signal_samples: samples,
    signal_sum: sumSteps / SIGNAL_STEPS_PER_DB,
    signal_by_distance: Object.entries(levels).map((
      [band, [count, sum]],
    ): SignalBand => [Number(band) * DISTANCE_BAND_M, count, sum / SIGNAL_STEPS_PER_DB]),
  };
}
