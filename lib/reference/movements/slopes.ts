/**
 * Fits one side of a valley to a runway. A climb is read back in time, which makes it an approach to the runway's other
 * end, so one test serves both. Pure.
 */
import { bearingDeg, METRES_PER_FOOT, metresBetween, wrapDeg } from "../../protocol/sphere.ts";
import type { Offset, Runway } from "../runways.ts";
import { BOTTOM_FT, type Sample } from "./valleys.ts";

export interface Envelope {
  /** The steepest that aircraft fly, as height over distance, and how far down a runway they can still touch. */
  steepest: number;
  latestTouchM(lengthM: number): number;
  usualTouchM(lengthM: number): number;
  /** How much wider the corridor grows for each metre from the runway. */
  spread: number;
  /** The furthest from the runway that an aircraft is still matched to that runway. */
  furthestM: number;
}

export const APPROACH: Envelope = {
  steepest: 0.13,
  latestTouchM: (lengthM) => Math.min(0.6 * lengthM, 1_000),
  usualTouchM: (lengthM) => Math.min(0.25 * lengthM, 300),
  spread: 0.15,
  furthestM: 8_000,
};
export const DEPARTURE: Envelope = {
  steepest: 0.25,
  latestTouchM: (lengthM) => lengthM,
  usualTouchM: (lengthM) => lengthM / 2,
  spread: 0.25,
  furthestM: 4_000,
};

/** The shallowest slope, as height over distance, that counts as an approach or a climb. */
const SHALLOWEST = 0.025;
const [HIGHEST_FT, HIGHEST_COARSE_FT] = [1_100, 700];
/** How far to the side of the runway's line an aircraft may be, at the runway itself. */
const CORRIDOR_M = 120;
/** A runway is sure only if the aircraft is this near to its line, plus `spread` for each metre before the runway. */
const ON_LINE = { asideM: 45, spread: 0.08 };
/** Another runway comes into question unless its line is twice as far away as the best one's, and this much more. */
const RIVAL_MARGIN_M = 40;
/** How wrong a height can be. The weather moves a barometric altitude by 27 ft for each hPa. */
const [MSL_ERROR_FT, BAROMETRIC_ERROR_FT] = [150, 600];
/** The error in the most extreme weather. Only an aircraft that reports the ground is allowed as much. */
export const WORST_BAROMETRIC_ERROR_FT = 1_100;
const COARSE_ERROR_M = 300;
const MAX_COURSE_ERROR_DEG = 25;
/** A course is taken over this distance, or over four times this for coarse positions. */
const COURSE_OVER_M = 300;
const [SLOWEST_MPS, FASTEST_MPS] = [15, 130];
/** One step of an altitude. */
export const STEP_FT = 25;

export interface Fit extends Offset {
  /** In the direction of the side, which for a climb is the opposite of that flown. */
  runway: Runway;
  /** No other runway comes into question. */
  isSure: boolean;
  sample: Sample;
  speedMps: number;
}

/** The sample's height above the runway. NaN when the runway's elevation is not known. */
export function heightFtOf(sample: Sample, runway: Runway): number {
  return (Number.isNaN(sample.mslFt) ? sample.levelFt : sample.mslFt) -
    runway.elevationFtAt(runway.offsetOf(sample).alongM);
}

export function heightErrorFt({ mslFt }: Sample): number {
  return Number.isNaN(mslFt) ? BAROMETRIC_ERROR_FT : MSL_ERROR_FT;
}

export function placeErrorM({ isCoarse }: Sample): number {
  return isCoarse ? COARSE_ERROR_M : 0;
}

export function lowestFtOf(side: readonly Sample[]): number {
  return side.reduce((lowestFt, { levelFt }) => Math.min(lowestFt, levelFt), Infinity);
}

/** The first sample of the side that is no higher than this above its lowest. */
export function firstWithin(side: readonly Sample[], aboveFt: number): Sample {
  const limitFt = lowestFtOf(side) + aboveFt;
  return side.find(({ levelFt }) => levelFt <= limitFt)!;
}

function isOnGlidePath(sample: Sample, runway: Runway, alongM: number, envelope: Envelope): boolean {
  const [heightFt, errorFt] = [heightFtOf(sample, runway), heightErrorFt(sample)];
  const steepestFt = envelope.steepest * Math.max(0, envelope.latestTouchM(runway.lengthM) - alongM) /
    METRES_PER_FOOT;
  const highestFt = Math.min(steepestFt + errorFt, sample.isCoarse ? HIGHEST_COARSE_FT : HIGHEST_FT);
  return heightFt <= highestFt && heightFt >= SHALLOWEST * Math.max(0, -alongM) / METRES_PER_FOOT - errorFt;
}

/**
 * Whether an aircraft that has reported the ground may be on this runway, where the heights are too unsure for a glide
 * path.
 */
function mayBeDown(sample: Sample, runway: Runway, alongM: number): boolean {
  const heightFt = heightFtOf(sample, runway);
  return Number.isNaN(heightFt) ||
    Number.isNaN(sample.mslFt) && alongM >= -COURSE_OVER_M && Math.abs(heightFt) <= WORST_BAROMETRIC_ERROR_FT;
}

/** The runway that fits the aircraft's course at one sample. Null when none does, or when runways of two airports do. */
function fitAt(
  side: readonly Sample[],
  sample: Sample,
  runways: readonly Runway[],
  envelope: Envelope,
  isDown: boolean,
): Fit | null {
  const errorM = placeErrorM(sample);
  const before = side.slice(0, side.indexOf(sample))
    .findLast((other) => metresBetween(other, sample) >= COURSE_OVER_M + 3 * errorM);
  if (!before) return null;
  const speedMps = metresBetween(before, sample) / Math.abs(sample.seconds - before.seconds);
  if (speedMps < SLOWEST_MPS || speedMps > FASTEST_MPS) return null;
  const courseDeg = bearingDeg(before, sample);
  const [best, ...others] = runways.map((runway) => ({ runway, ...runway.offsetOf(sample) }))
    .filter(({ runway, alongM, asideM }) =>
      Math.abs(wrapDeg(courseDeg - runway.headingDeg)) <= MAX_COURSE_ERROR_DEG &&
      alongM >= -envelope.furthestM && alongM <= runway.lengthM &&
      asideM <= CORRIDOR_M + envelope.spread * Math.max(0, -alongM) + errorM &&
      (isOnGlidePath(sample, runway, alongM, envelope) || isDown && mayBeDown(sample, runway, alongM))
    ).sort((one, other) => one.asideM - other.asideM);
  if (!best) return null;
  const rivals = others.filter(({ asideM }) => asideM < 2 * (best.asideM + errorM) + RIVAL_MARGIN_M);
  if (rivals.some(({ runway }) => runway.airport !== best.runway.airport)) return null;
  // A grass strip beside the runway is often not in the list.
  const isOnLine = best.asideM <= ON_LINE.asideM + ON_LINE.spread * Math.max(0, -best.alongM) + errorM;
  return { ...best, isSure: isOnLine && rivals.length === 0, sample, speedMps };
}

/**
 * The runway to which the side leads, as its lowest part shows. That part can be on a taxiway already, so a point a little
 * higher is tried too. `isDown` says that the aircraft reported being on the ground.
 */
export function fitOf(
  side: readonly Sample[],
  runways: readonly Runway[],
  envelope: Envelope,
  isDown: boolean,
): Fit | null {
  if (side.length === 0) return null;
  const fits = [STEP_FT, BOTTOM_FT].map((aboveFt) =>
    fitAt(side, firstWithin(side, aboveFt), runways, envelope, isDown)
  );
  return fits.find((fit) => fit?.isSure) ?? fits[0] ?? fits[1];
}

/** Whether the side goes down as steeply as an approach, over at least so many feet. */
export function isSteepFor(side: readonly Sample[], feet: number): boolean {
  const bottom = firstWithin(side, STEP_FT);
  const top = side.slice(0, side.indexOf(bottom)).findLast(({ levelFt }) => levelFt >= bottom.levelFt + feet);
  return top !== undefined &&
    (top.levelFt - bottom.levelFt) * METRES_PER_FOOT >= SHALLOWEST * metresBetween(top, bottom);
}
