/** A flight's path as the index holds it: the points of its outline, in space and time. Pure. */
import type { FlightSummary } from "../protocol/flight.ts";
import { LONGEST_LEG_MS } from "../protocol/history.ts";
import { type Column, offsetOf, POSITIONS } from "../protocol/series.ts";
import { METRES_PER_NM, vectorOf } from "../protocol/sphere.ts";
import { MS_PER_HOUR, US_PER_MS } from "../protocol/time.ts";
import type { PackedFlight } from "../protocol/tracks.ts";
import { pathOf } from "../tables/outline.ts";
import { FLAG, positionRowsOf, type Rows, UNKNOWN } from "../tables/rows.ts";

/** Points in time order, each of `POINT_WIDTH` whole numbers. A value that is unknown is NaN. */
export type Path = Float64Array;

/** Where each value lies in a point. The speed is that of the leg which ends at the point. */
export const Point = {
  TIME_MS: 0,
  X: 1,
  Y: 2,
  Z: 3,
  ALTITUDE_FT: 4,
  MSL_FT: 5,
  SPEED_KT: 6,
  KIND: 7,
} as const;
export const POINT_WIDTH = 8;
/** A point's kind is the index of its source, plus this when the aircraft is on the ground. */
export const ON_GROUND = 8;
/** The step of X, Y and Z. A jet's longest leg then takes two bytes for each. */
export const GRID_M = 2;

const { TIME_MS, X, Y, Z, ALTITUDE_FT, MSL_FT, SPEED_KT, KIND } = Point;

/** Times of reception jitter, so a speed is taken over this long where the track allows. Stored paths rely on the value. */
export const SPEED_OVER_MS = 10_000;
const SPEED_OVER_LEAST_MS = 4_000;
const KT_PER_METRE_PER_MS = MS_PER_HOUR / METRES_PER_NM;
const STEPS_PER_DEG = POSITIONS.columns[0].steps;
/** An altitude of the summary that lies further than this outside the path's was heard while there was no position. */
const THINNING_FT = 50;

/** Whether a leg leads from the point at `at` to the next. */
export function hasLeg(path: Path, at: number): boolean {
  return at >= 0 && at + POINT_WIDTH < path.length &&
    path[at + POINT_WIDTH + TIME_MS] - path[at + TIME_MS] <= LONGEST_LEG_MS;
}

/** Above sea level where that is known, else barometric. NaN on the ground. */
export function heightFtOf(path: Path, at: number): number {
  return Number.isNaN(path[at + MSL_FT]) ? path[at + ALTITUDE_FT] : path[at + MSL_FT];
}

export function speedKtOf(stepXM: number, stepYM: number, stepZM: number, spanMs: number): number {
  return Math.floor(
    Math.sqrt(stepXM * stepXM + stepYM * stepYM + stepZM * stepZM) * KT_PER_METRE_PER_MS / spanMs + 0.5,
  );
}

function speedKtAt(path: Path, at: number): number {
  const spanMs = (from: number, to: number): number => path[to + TIME_MS] - path[from + TIME_MS];
  let from = hasLeg(path, at - POINT_WIDTH) ? at - POINT_WIDTH : at, to = at;
  while (spanMs(from, to) < SPEED_OVER_MS) {
    const hasEarlier = hasLeg(path, from - POINT_WIDTH), hasLater = hasLeg(path, to);
    if (hasLater && !(hasEarlier && spanMs(from, at) < spanMs(at, to))) to += POINT_WIDTH;
    else if (hasEarlier) from -= POINT_WIDTH;
    else break;
  }
  if (spanMs(from, to) < SPEED_OVER_LEAST_MS) return NaN;
  return speedKtOf(
    path[to + X] - path[from + X],
    path[to + Y] - path[from + Y],
    path[to + Z] - path[from + Z],
    spanMs(from, to),
  );
}

/** From the rows of the table `paths`. */
export function pathOfOutline({ timesUs, columns }: Rows): Path {
  const [latitudes, longitudes, altitudes, heights, sources] = (
    ["latitude", "longitude", "altitude", "altitude_msl", "source"] satisfies Column["name"][]
  ).map((name) => columns[offsetOf(POSITIONS, name) - 1]);
  const points = new Float64Array(timesUs.length * POINT_WIDTH);
  let at = 0;
  for (let row = 0; row < timesUs.length; row++) {
    if (latitudes[row] === UNKNOWN || longitudes[row] === UNKNOWN) continue;
    const isOnGround = altitudes[row] === FLAG;
    const vector = vectorOf({
      latitude: latitudes[row] / STEPS_PER_DEG,
      longitude: longitudes[row] / STEPS_PER_DEG,
    });
    points[at + TIME_MS] = Math.floor(timesUs[row] / US_PER_MS);
    for (let axis = 0; axis < 3; axis++) {
      points[at + X + axis] = Math.round(vector[axis] / GRID_M) * GRID_M + 0;
    }
    points[at + ALTITUDE_FT] = altitudes[row] > UNKNOWN ? altitudes[row] : NaN;
    points[at + MSL_FT] = heights[row] > UNKNOWN && !isOnGround ? heights[row] : NaN;
    points[at + KIND] = Math.max(0, sources[row]) + (isOnGround ? ON_GROUND : 0);
    at += POINT_WIDTH;
  }
  const path = points.subarray(0, at);
  for (at = 0; at < path.length; at += POINT_WIDTH) path[at + SPEED_KT] = speedKtAt(path, at);
  return path;
}

/** From every position of the flight. */
export function pathOfPositions(positions: Rows, { detail }: FlightSummary): Path {
  return pathOfOutline(pathOf(positions, detail === "outline"));
}

export function pathOfFlight(flight: PackedFlight): Path {
  return pathOfPositions(positionRowsOf(flight), flight.summary);
}

/** The bits of `Extent.traits`. */
export const Trait = { INDEXED: 1, HAS_POINTS: 2, ON_GROUND: 4, IN_THE_AIR: 8 } as const;

/** What a search that names no place needs to know of a flight's path. */
export interface Extent {
  /** Both are null when no height is known. */
  lowestFt: number | null;
  highestFt: number | null;
  traits: number;
}

export function extentOf({ min_altitude, max_altitude }: FlightSummary, path: Path): Extent {
  let lowestFt = Infinity, highestFt = -Infinity, lowestBaroFt = Infinity, highestBaroFt = -Infinity;
  let traits: number = Trait.INDEXED;
  for (let at = 0; at < path.length; at += POINT_WIDTH) {
    traits |= Trait.HAS_POINTS | (path[at + KIND] & ON_GROUND ? Trait.ON_GROUND : Trait.IN_THE_AIR);
    const heightFt = heightFtOf(path, at), baroFt = path[at + ALTITUDE_FT];
    if (heightFt < lowestFt) lowestFt = heightFt;
    if (heightFt > highestFt) highestFt = heightFt;
    if (baroFt < lowestBaroFt) lowestBaroFt = baroFt;
    if (baroFt > highestBaroFt) highestBaroFt = baroFt;
  }
  if (min_altitude !== undefined && max_altitude !== undefined) {
    if (min_altitude < lowestBaroFt - THINNING_FT) lowestFt = Math.min(lowestFt, min_altitude);
    if (max_altitude > highestBaroFt + THINNING_FT) highestFt = Math.max(highestFt, max_altitude);
    if (path.length === 0) traits |= Trait.IN_THE_AIR;
  }
  return lowestFt <= highestFt
    ? { lowestFt, highestFt, traits }
    : { lowestFt: null, highestFt: null, traits };
}
