/** A flight's greatest range, height and speed, and its least height. A single wrong point of the path sets none. Pure. */
import { type FlightSummary, isVehicleOrObstacle } from "../protocol/flight.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { EARTH_RADIUS_M, vectorOf } from "../protocol/sphere.ts";
import type { RecordName } from "../protocol/statistics.ts";
import { hasLeg, heightFtOf, ON_GROUND, type Path, Point, POINT_WIDTH, speedKtOf } from "./path.ts";

/** Null where the flight does not show the value. */
export type Peaks = Record<RecordName, number | null>;

/** A point that lies no further than this beyond what its neighbours lead to expect is believed as it is. */
const [SLACK_FT, SLACK_M] = [150, 1_000];
/** A position in a path can be this far from the true one. */
const ROUNDING_M = 100;
/** No signal carries further than this. A greater range means that the station's position was wrong. */
const MAX_RANGE_M = 1_500_000;
const SPEED_OVER_MS = 20_000;
/** A faster path has wrong times, as can happen when a recording has no times of its own. */
const MAX_PATH_SPEED_KT = 800;

/** The stretches of a path without a gap, as the offsets of those points that `isWanted` accepts. */
function runsOf(path: Path, isWanted: (at: number) => boolean): number[][] {
  const runs: number[][] = [];
  for (let at = 0; at < path.length; at += POINT_WIDTH) {
    if (!hasLeg(path, at - POINT_WIDTH)) runs.push([]);
    if (isWanted(at)) runs.at(-1)!.push(at);
  }
  return runs;
}

/**
 * The greatest value that a neighbour bears out, or -Infinity. A point counts in full if a neighbour is nearly as
 * great, or if the trend of the two points on one side leads there. Otherwise the point counts with its greater
 * neighbour's value.
 */
function greatestBorneOut(path: Path, valueAt: (at: number) => number, slack: number): number {
  let greatest = -Infinity;
  for (const run of runsOf(path, (at) => !Number.isNaN(valueAt(at)))) {
    const values = run.map(valueAt);
    const timeMs = (index: number): number => path[run[index] + Point.TIME_MS];
    values.forEach((value, index) => {
      if (value <= greatest) return;
      for (let side = -1; side <= 1; side += 2) {
        const near = index + side, far = near + side;
        if (values[near] === undefined) continue;
        // A trend is not extended to more than four times the leg that showed the trend.
        const pace = Math.min(4, (timeMs(index) - timeMs(near)) / (timeMs(near) - timeMs(far)));
        const expected = values[near] + Math.max(0, (values[near] - values[far]) * pace || 0);
        greatest = Math.max(greatest, value <= expected + slack ? value : values[near]);
      }
    });
  }
  return greatest;
}

/** The greatest speed that held for three stretches in a row. A wrong point changes the speed of only two. */
function pathSpeedKt(path: Path): number {
  let greatestKt = -Infinity;
  // MLAT is too coarse and too late for a speed.
  for (const run of runsOf(path, (at) => path[at + Point.KIND] === 0)) {
    const speedsKt: number[] = [];
    let from = run[0];
    for (const to of run) {
      const step = (field: number): number => path[to + field] - path[from + field];
      if (step(Point.TIME_MS) < SPEED_OVER_MS) continue;
      speedsKt.push(speedKtOf(step(Point.X), step(Point.Y), step(Point.Z), step(Point.TIME_MS)));
      if (speedsKt.length >= 3) greatestKt = Math.max(greatestKt, Math.min(...speedsKt.slice(-3)));
      from = to;
    }
  }
  return greatestKt > MAX_PATH_SPEED_KT ? -Infinity : greatestKt;
}

function pathRangeM(path: Path, station: Coordinates): number {
  const [x, y, z] = vectorOf(station);
  const rangeM = (at: number): number => {
    const chordM = Math.hypot(path[at + Point.X] - x, path[at + Point.Y] - y, path[at + Point.Z] - z);
    return 2 * EARTH_RADIUS_M * Math.asin(chordM / 2 / EARTH_RADIUS_M);
  };
  return greatestBorneOut(path, rangeM, SLACK_M);
}

/**
 * The greatest range that a station noted. The path mixes every station's positions, so it serves only as an upper
 * limit.
 */
function farthestM({ reception = [] }: FlightSummary, path: Path): number {
  return Math.max(...reception.map(({ station, max_range_m: rangeM }) => {
    if (!station || rangeM === undefined || rangeM > MAX_RANGE_M) return -Infinity;
    const limitM = pathRangeM(path, station);
    return rangeM <= limitM + ROUNDING_M ? rangeM : limitM;
  }));
}

/** `highest` is barometric. `lowest` is in the air, and above sea level where that is known. */
export function peaksOf(summary: FlightSummary, path: Path): Peaks {
  // Adding 0 turns -0 into 0.
  const known = (value: number): number | null => Number.isFinite(value) ? Math.round(value) + 0 : null;
  const flies = !isVehicleOrObstacle(summary.aircraft);
  const depthFt = (at: number): number =>
    flies && !(path[at + Point.KIND] & ON_GROUND) ? -heightFtOf(path, at) : NaN;
  return {
    farthest: known(farthestM(summary, path)),
    highest: known(greatestBorneOut(path, (at) => path[at + Point.ALTITUDE_FT], SLACK_FT)),
    // Older records have no `max_velocity`.
    fastest: known(summary.max_velocity ?? pathSpeedKt(path)),
    lowest: known(-greatestBorneOut(path, depthFt, SLACK_FT)),
  };
}
