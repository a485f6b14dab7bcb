/**
 * Takes out of a whole track what only the points after it show to be wrong. Times can be made up or bunched
 * together, so a leap alone proves nothing: the track must also come back from it, or the leap be huge.
 */
import type { Position, Velocity } from "../protocol/flight.ts";
import { altitudesAgree, METRES_PER_SECOND_PER_KT, roughDistanceM } from "./distance.ts";

const IMPOSSIBLE_SPEED_KT = 2_500;
/** Above anything that the position finder lets through, whatever the times say. */
const IMPOSSIBLE_JUMP_M = 60_000;
/** Above the scatter of multilateration, and of two stations' clocks. */
const DETOUR_M = 3_000;
const SPEED_SLACK_KT = 150;
const MAX_KT_PER_S = 30;
/** What lasts longer than this is taken as meant. */
const MAX_WRONG_POINTS = 12;

export interface Timed<Point> {
  points: Point[];
  timesUs: number[];
}

/** Compares the points at two indices of a track. */
interface Gauge {
  apart(a: number, b: number): number;
  /** Whether an aircraft can get from one to the other in the time between them. */
  agree(a: number, b: number): boolean;
}

/** Of the indices in `known`, the short runs that leap away from the track and then leap back. */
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

/** The same, and a first or last point that its two neighbours contradict while they agree with each other. */
function spikes(known: readonly number[], gauge: Gauge): number[] {
  if (known.length < 3) return [];
  const { agree } = gauge;
  const ends = [known.slice(0, 3), known.slice(-3).reverse()]
    .filter(([end, near, far]) => !agree(end, near) && !agree(end, far) && agree(near, far))
    .map(([end]) => end);
  return [...ends, ...excursions(known.filter((index) => !ends.includes(index)), gauge)];
}

function indicesOf<Point>(points: readonly Point[], test: (point: Point) => boolean): number[] {
  const indices: number[] = [];
  for (let index = 0; index < points.length; index++) if (test(points[index])) indices.push(index);
  return indices;
}

function without<Point>(track: Timed<Point>, indices: readonly number[]): Timed<Point> {
  if (indices.length === 0) return track;
  const wrong = new Set(indices);
  const isKept = (_: unknown, index: number): boolean => !wrong.has(index);
  return { points: track.points.filter(isKept), timesUs: track.timesUs.filter(isKept) };
}

function distanceGauge({ points, timesUs }: Timed<Position>, slackM: number): Gauge {
  const apart = (a: number, b: number): number => roughDistanceM(points[a], points[b]);
  const reachM = (us: number): number => IMPOSSIBLE_SPEED_KT * METRES_PER_SECOND_PER_KT * Math.abs(us) / 1e6;
  return { apart, agree: (a, b) => apart(a, b) <= slackM + reachM(timesUs[b] - timesUs[a]) };
}

/** A track that began wrongly and was started over leaves some points an impossible jump from the rest. */
function falseStarts(track: Timed<Position>): number[] {
  const { points } = track;
  const { agree } = distanceGauge(track, IMPOSSIBLE_JUMP_M);
  const runs: number[][] = [[]];
  for (let index = 0; index < points.length; index++) {
    if (index > 0 && !agree(index - 1, index)) runs.push([]);
    runs[runs.length - 1].push(index);
  }
  if (runs.length === 1) return [];
  const isLong = (run: number[]): boolean => run.length > MAX_WRONG_POINTS;
  // A taxi far from the station is placed in the wrong quadrant, and only the take-off shows it.
  const flown = runs.filter((run) => isLong(run) && run.some((index) => !points[index].on_ground));
  const longest = runs.reduce((best, run) => run.length >= best.length ? run : best);
  const kept = new Set(flown.length > 0 ? flown : [longest, ...runs.filter(isLong)]);
  return runs.filter((run) => !kept.has(run)).flat();
}

/** Beside a gap, a wrong point is within reach of one neighbour. It still lies off the way between the two. */
function detoursAtGaps(track: Timed<Position>): number[] {
  const { points } = track;
  const { apart, agree } = distanceGauge(track, DETOUR_M);
  const wrong: number[] = [];
  for (let at = 1; at < points.length - 1; at++) {
    if ((agree(at - 1, at) && agree(at, at + 1)) || !agree(at - 1, at + 1)) continue;
    if (apart(at - 1, at) + apart(at, at + 1) > apart(at - 1, at + 1) + DETOUR_M) wrong.push(at++);
  }
  return wrong;
}

/** Drops wrong positions, and blanks wrong altitudes. */
export function believablePositions(all: Timed<Position>): Position[] {
  let track = without(all, falseStarts(all));
  track = without(track, excursions([...track.points.keys()], distanceGauge(track, DETOUR_M)));
  const { points, timesUs } = without(track, detoursAtGaps(track));
  const wrong = spikes(indicesOf(points, ({ altitude }) => altitude !== null), {
    apart: (a, b) => Math.abs(points[a].altitude! - points[b].altitude!),
    agree: (a, b) => altitudesAgree(points[a].altitude!, points[b].altitude!, timesUs[a] - timesUs[b]),
  });
  for (const index of wrong) points[index].altitude = null;
  return points;
}

/** Drops velocities whose speed no aircraft could have reached and lost again in the time. */
export function believableVelocities(all: Timed<Velocity>): Velocity[] {
  const { points, timesUs } = all;
  const apart = (a: number, b: number): number => Math.abs(points[a].velocity! - points[b].velocity!);
  const wrong = spikes(indicesOf(points, ({ velocity }) => velocity !== null), {
    apart,
    agree: (a, b) => apart(a, b) <= SPEED_SLACK_KT + MAX_KT_PER_S * Math.abs(timesUs[a] - timesUs[b]) / 1e6,
  });
  return without(all, wrong).points;
}
