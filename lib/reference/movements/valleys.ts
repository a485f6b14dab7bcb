/** Finds the low points of a track. Every movement lies at a low point, and most tracks have none. Pure. */
import { medianOf } from "../../protocol/extremes.ts";
import { LONGEST_LEG_MS } from "../../protocol/history.ts";
import type { Position } from "../../protocol/flight.ts";
import type { Coordinates } from "../../protocol/frame.ts";
import { metresBetween } from "../../protocol/sphere.ts";
import { parseTime, US_PER_SECOND } from "../../protocol/time.ts";

/** More than an altitude wavers by on the ground, in the 100 ft steps of an old encoder. */
const LEAST_CHANGE_FT = 150;
/** Some transponders report that they are airborne as they taxi. Such a stretch stays level, and this near. */
const LONGEST_TAXI_M = 3_000;
/** The bottom of a valley reaches this far above its lowest point. */
export const BOTTOM_FT = 100;
/** A longer time without a position means that the station lost the aircraft. */
export const SILENCE_SECONDS = 15;
/** No movement lies higher than this: the highest airport, plus the height of a final approach. */
export const HIGHEST_MOVEMENT_FT = 17_000;
/** A track whose points are usually further apart than this has been thinned. */
const THINNED_SECONDS = 4;
/** The level of a sample on the ground, which makes that sample lower than any in the air. */
const GROUND_LEVEL_FT = -1e6;

export interface Sample extends Coordinates {
  /** The time, in seconds since 1970. */
  seconds: number;
  /** Barometric where that is known, since only the barometric altitude is sent without a break. */
  levelFt: number;
  /** NaN when it is not known. */
  mslFt: number;
  isOnGround: boolean;
  /** From MLAT or another source that can be hundreds of metres off. */
  isCoarse: boolean;
}

export interface Valley {
  /** The airborne samples on each side, from the peak to the bottom, so that `climb` runs back in time. */
  descent: Sample[];
  climb: Sample[];
  /** What lies between the two sides. */
  ground: Sample[];
  /** The two sides are parted by a silence, and there is no `ground`. */
  isUnheard: boolean;
}

function samplesOf(positions: readonly Position[]): Sample[] {
  const samples = positions.map((position): Sample => ({
    seconds: parseTime(position.timestamp) / US_PER_SECOND,
    latitude: position.latitude,
    longitude: position.longitude,
    levelFt: position.on_ground ? GROUND_LEVEL_FT : position.altitude ?? position.altitude_msl ?? NaN,
    mslFt: position.altitude_msl ?? NaN,
    isOnGround: position.on_ground === true,
    isCoarse: position.source !== undefined && position.source !== "adsr",
  }));
  // The Python project's tracks are not always in time order.
  return samples.filter(({ levelFt }) => !Number.isNaN(levelFt)).sort((one, other) =>
    one.seconds - other.seconds
  );
}

/** Leaves out the stretches in which an aircraft reported being airborne while it taxied. */
function withoutFalseFlights(samples: Sample[]): Sample[] {
  const runs: Sample[][] = [];
  for (const [at, sample] of samples.entries()) {
    if (sample.isOnGround === samples[at - 1]?.isOnGround) runs.at(-1)!.push(sample);
    else runs.push([sample]);
  }
  const isTaxiing = (run: Sample[], ground: Sample): boolean =>
    run.every((sample) =>
      Math.abs(sample.levelFt - run[0].levelFt) < LEAST_CHANGE_FT &&
      metresBetween(sample, ground) < LONGEST_TAXI_M
    );
  return runs.filter((run, at) => {
    const ground = runs[at - 1]?.at(-1) ?? runs[at + 1]?.[0];
    return run[0].isOnGround || !ground || !isTaxiing(run, ground);
  }).flat();
}

/** The indexes of the lowest points, each with those of the peaks beside it, or -1 at an end of the track. */
function* turningPoints(samples: Sample[]): Generator<[before: number, lowest: number, after: number]> {
  const level = (at: number): number => samples[at].levelFt;
  // `trend` is 1 in a climb, -1 in a descent, and 0 until the level has first changed by `LEAST_CHANGE_FT`.
  let [peak, high, low, trend] = [-1, 0, 0, 0];
  for (let at = 1; at < samples.length; at++) {
    if (trend >= 0 && level(at) >= level(high)) high = at;
    if (trend <= 0 && level(at) < level(low)) low = at;
    if (trend >= 0 && level(at) <= level(high) - LEAST_CHANGE_FT) {
      if (trend > 0) yield [peak, low, high];
      [peak, low, trend] = [high, at, -1];
    } else if (trend <= 0 && level(at) >= level(low) + LEAST_CHANGE_FT) [high, trend] = [at, 1];
  }
  if (trend !== 0) yield [peak, low, trend > 0 ? high : -1];
}

function valleyOf(samples: Sample[], [before, lowest, after]: [number, number, number]): Valley {
  const span = samples.slice(Math.max(0, before), after < 0 ? undefined : after + 1);
  const sides = (descentEnd: number, climbStart: number): Pick<Valley, "descent" | "climb"> => ({
    descent: before < 0 ? [] : span.slice(0, descentEnd),
    climb: after < 0 ? [] : span.slice(climbStart).reverse(),
  });
  const isLow = ({ levelFt }: Sample): boolean => levelFt <= samples[lowest].levelFt + BOTTOM_FT;
  const [first, last] = [span.findIndex(isLow), span.findLastIndex(isLow)];
  if (samples[lowest].isOnGround) {
    return { ...sides(first, last + 1), ground: span.slice(first, last + 1), isUnheard: false };
  }
  if (before < 0 || after < 0) return { ...sides(span.length, 0), ground: [], isUnheard: false };
  let [resumed, silenceSeconds] = [-1, SILENCE_SECONDS];
  // A path, or another program's trace, has long legs wherever the aircraft goes up or down steadily.
  const isThinned =
    medianOf(span.slice(1).map(({ seconds }, at) => seconds - span[at].seconds)) > THINNED_SECONDS;
  for (let at = Math.max(1, first); at <= last + 1 && at < span.length; at++) {
    const seconds = span[at].seconds - span[at - 1].seconds;
    if (isThinned && (at === first || at > last) && seconds * 1000 <= LONGEST_LEG_MS) continue;
    if (seconds > silenceSeconds) [resumed, silenceSeconds] = [at, seconds];
  }
  const parted = resumed < 0 ? sides(lowest - before + 1, lowest - before) : sides(resumed, resumed);
  return { ...parted, ground: [], isUnheard: resumed >= 0 };
}

/** The valleys of a track that are low enough for a movement, in time order. */
export function valleysOf(positions: readonly Position[]): Valley[] {
  const samples = withoutFalseFlights(samplesOf(positions));
  return turningPoints(samples).filter(([, lowest]) => samples[lowest].levelFt < HIGHEST_MOVEMENT_FT)
    .map((points) => valleyOf(samples, points)).toArray();
}
