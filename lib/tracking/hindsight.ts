/**
 * Takes out of a whole track what only the points after it show to be wrong. Times can be made up or bunched
 * together, so a leap alone proves nothing: the track must also come back from it, or the leap be huge.
 */
import { offsetOf, POSITIONS, VELOCITIES } from "../protocol/series.ts";
import { ON_GROUND_FT, POINT_FIELDS } from "../protocol/tracks.ts";
import { ALTITUDE_SLACK_FT, altitudesAgree, METRES_PER_SECOND_PER_KT, roughDistanceM } from "./distance.ts";

const IMPOSSIBLE_SPEED_KT = 2_500;
/** Above anything that the position finder lets through, whatever the times say. */
const IMPOSSIBLE_JUMP_M = 60_000;
/** Above the scatter of two stations' clocks. */
const DETOUR_M = 3_000;
const SPEED_SLACK_KT = 150;
const MAX_KT_PER_S = 30;
/**
 * One altitude must stand out from both neighbours by this much, which is more than two of the coarsest steps.
 * An end of a track has one neighbour, and after more than `secondsAtEnds` its leap may be the start of a dive.
 */
const LONE_SPIKE = { feet: 225, feetPerSecond: 100, secondsAtEnds: 2 };
/** A longer run of points is taken to be real. */
const MAX_WRONG_POINTS = 12;

/** A point is named by its offset in the packed track, where its time is. Its values follow. */
const LATITUDE = offsetOf(POSITIONS, "latitude");
const LONGITUDE = offsetOf(POSITIONS, "longitude");
const ALTITUDE = offsetOf(POSITIONS, "altitude");
const ALTITUDE_MSL = offsetOf(POSITIONS, "altitude_msl");
const SPEED = offsetOf(VELOCITIES, "velocity");

/** Compares two points of a track. */
interface Gauge {
  apart(a: number, b: number): number;
  /** Whether an aircraft can get from one to the other in the time between them. */
  agree(a: number, b: number): boolean;
}

/** Points that are this close in latitude and in longitude are within `DETOUR_M` of each other. */
const NEAR_DEG = 0.015;

/** Of the points in `known`, the short runs that leap away from the track and then leap back. */
function excursions(known: readonly number[], { apart, agree }: Gauge): number[] {
  const wrong: number[] = [];
  for (let at = 1; at < known.length - 1; at++) {
    const before = known[at - 1];
    if (agree(before, known[at])) continue;
    const length = 1 + known.slice(at + 1, at + 1 + MAX_WRONG_POINTS).findIndex((after, offset) => {
      const last = known[at + offset];
      return agree(before, after) && !agree(last, after) &&
        apart(before, after) < Math.min(apart(before, known[at]), apart(last, after));
    });
    wrong.push(...known.slice(at, at + length));
    at += length;
  }
  return wrong;
}

/** The `excursions`, and a first or last point that its two neighbours contradict while they agree with each other. */
function spikes(known: readonly number[], gauge: Gauge): number[] {
  if (known.length < 3) return [];
  const { agree } = gauge;
  const ends = [known.slice(0, 3), known.slice(-3).reverse()]
    .filter(([end, near, far]) => !agree(end, near) && !agree(end, far) && agree(near, far))
    .map(([end]) => end);
  return [...ends, ...excursions(known.filter((point) => !ends.includes(point)), gauge)];
}

/** The points whose `field` is a number; by default, all. */
export function pointsOf(track: Float64Array, field = 0, width = POINT_FIELDS): number[] {
  const points: number[] = [];
  for (let at = 0; at < track.length; at += width) {
    if (Number.isFinite(track[at + field])) points.push(at);
  }
  return points;
}

export function without(track: Float64Array, points: readonly number[], width = POINT_FIELDS): Float64Array {
  if (points.length === 0) return track;
  const wrong = new Set(points);
  return track.filter((_, at) => !wrong.has(at - at % width));
}

/**
 * Whether each point that has `field` agrees with the one before: true of nearly every track, and quick to see. A step
 * of no more than `slack` agrees without further checks.
 */
function isSmooth(
  track: Float64Array,
  field: number,
  slack: number,
  { agree }: Gauge,
  width: number,
): boolean {
  for (let at = 0, before = -1; at < track.length; at += width) {
    if (!Number.isFinite(track[at + field])) continue;
    if (before >= 0 && Math.abs(track[at + field] - track[before + field]) > slack && !agree(before, at)) {
      return false;
    }
    before = at;
  }
  return true;
}

function spikesOf(
  track: Float64Array,
  field: number,
  slack: number,
  agree: Gauge["agree"],
  width: number,
): number[] {
  const gauge: Gauge = { apart: (a, b) => Math.abs(track[a + field] - track[b + field]), agree };
  return isSmooth(track, field, slack, gauge, width) ? [] : spikes(pointsOf(track, field, width), gauge);
}

function distanceGauge(track: Float64Array, slackM: number): Gauge {
  const apart = (a: number, b: number): number =>
    roughDistanceM(
      { latitude: track[a + LATITUDE], longitude: track[a + LONGITUDE] },
      { latitude: track[b + LATITUDE], longitude: track[b + LONGITUDE] },
    );
  const reachM = (us: number): number => IMPOSSIBLE_SPEED_KT * METRES_PER_SECOND_PER_KT * Math.abs(us) / 1e6;
  return { apart, agree: (a, b) => apart(a, b) <= slackM + reachM(track[b] - track[a]) };
}

/** A track that began wrongly and was started over leaves some points an impossible jump from the rest. */
function falseStarts(track: Float64Array, width: number): number[] {
  const { agree } = distanceGauge(track, IMPOSSIBLE_JUMP_M);
  const runs: number[][] = [[]];
  let current = runs[0];
  let left: number[] | undefined;
  for (const at of pointsOf(track, 0, width)) {
    if (at > 0 && !agree(at - width, at)) {
      // After a stray point the track goes on where it was, so the points before the stray one are no false start.
      const resumed: number[] | undefined = left && agree(left[left.length - 1], at) ? left : undefined;
      [current, left] = [resumed ?? [], current];
      if (!resumed) runs.push(current);
    }
    current.push(at);
  }
  if (runs.length === 1) return [];
  const isLong = (run: number[]): boolean => run.length > MAX_WRONG_POINTS;
  // A taxi far from the station is placed in the wrong quadrant, and only the take-off shows it.
  const flown = runs.filter((run) => isLong(run) && run.some((at) => track[at + ALTITUDE] !== ON_GROUND_FT));
  const longest = runs.reduce((best, run) => run.length >= best.length ? run : best);
  const kept = new Set(flown.length > 0 ? flown : [longest, ...runs.filter(isLong)]);
  return runs.filter((run) => !kept.has(run)).flat();
}

/** Beside a gap, a wrong point is within reach of one neighbour. It still lies off the way between the two. */
function detoursAtGaps(track: Float64Array, width: number, detourM: number): number[] {
  const { apart, agree } = distanceGauge(track, detourM);
  const wrong: number[] = [];
  for (let at = width; at < track.length - width; at += width) {
    const [before, after] = [at - width, at + width];
    if ((agree(before, at) && agree(at, after)) || !agree(before, after)) continue;
    if (apart(before, at) + apart(at, after) <= apart(before, after) + detourM) continue;
    wrong.push(at);
    at = after;
  }
  return wrong;
}

/** The single points whose altitude lies well above both of its neighbours', or well below both. */
function loneAltitudes(track: Float64Array, field: number, width: number): number[] {
  const wrong: number[] = [];
  for (
    let before = 0, at = width, after = 2 * width;
    after < track.length;
    before = at, at = after, after += width
  ) {
    const riseFt = track[at + field] - track[before + field];
    if (!(Math.abs(riseFt) > LONE_SPIKE.feet)) continue;
    const fallFt = (track[at + field] - track[after + field]) * Math.sign(riseFt);
    const seconds = Math.min(track[at] - track[before], track[after] - track[at]) / 1e6;
    const leastFt = Math.min(Math.abs(riseFt), fallFt);
    if (leastFt > LONE_SPIKE.feet + LONE_SPIKE.feetPerSecond * seconds && leastFt < Infinity) wrong.push(at);
  }
  return wrong;
}

/** A first or last point whose altitude leaps, within a moment, by far more than the step between its two neighbours. */
function loneEnds(track: Float64Array, field: number, width: number): number[] {
  if (track.length < 3 * width) return [];
  return [[0, width], [track.length - width, -width]].filter(([end, inwards]) => {
    const near = end + inwards, far = near + inwards;
    const leapFt = Math.abs(track[end + field] - track[near + field]);
    const usualFt = Math.abs(track[near + field] - track[far + field]);
    const seconds = Math.abs(track[end] - track[near]) / 1e6;
    return seconds <= LONE_SPIKE.secondsAtEnds &&
      leapFt > LONE_SPIKE.feet + LONE_SPIKE.feetPerSecond * seconds + 3 * usualFt && leapFt < Infinity;
  }).map(([end]) => end);
}

/** The points whose altitude, in `field`, leaps away from the others and back. */
export function wrongAltitudes(
  track: Float64Array,
  field: number,
  width: number,
  canReach: typeof altitudesAgree = altitudesAgree,
): number[] {
  const agree = (a: number, b: number): boolean =>
    canReach(track[a + field], track[b + field], track[a] - track[b]);
  return [
    ...spikesOf(track, field, ALTITUDE_SLACK_FT, agree, width),
    ...loneAltitudes(track, field, width),
    ...loneEnds(track, field, width),
  ];
}

/** Drops wrong positions, and blanks wrong altitudes. `width` tells whether the positions have their details. */
export function believablePositions(
  track: Float64Array,
  width = POINT_FIELDS,
  detourM = DETOUR_M,
): Float64Array {
  const gauge = distanceGauge(track, detourM);
  if (![LATITUDE, LONGITUDE].every((field) => isSmooth(track, field, NEAR_DEG, gauge, width))) {
    track = without(track, falseStarts(track, width), width);
    track = without(track, excursions(pointsOf(track, 0, width), distanceGauge(track, detourM)), width);
    track = without(track, detoursAtGaps(track, width, detourM), width);
  }
  const wrong = wrongAltitudes(track, ALTITUDE, width);
  for (const at of wrong) track[at + ALTITUDE] = NaN;
  if (width <= ALTITUDE_MSL) return track;
  for (const at of wrong) track[at + ALTITUDE_MSL] = NaN;
  for (const at of wrongAltitudes(track, ALTITUDE_MSL, width)) track[at + ALTITUDE_MSL] = NaN;
  return track;
}

/** Drops velocities whose speed no aircraft could have reached and lost again in the time. */
export function believableVelocities(track: Float64Array): Float64Array {
  const agree = (a: number, b: number): boolean =>
    Math.abs(track[a + SPEED] - track[b + SPEED]) <=
      SPEED_SLACK_KT + MAX_KT_PER_S * Math.abs(track[a] - track[b]) / 1e6;
  const { width } = VELOCITIES;
  return without(track, spikesOf(track, SPEED, SPEED_SLACK_KT, agree, width), width);
}
