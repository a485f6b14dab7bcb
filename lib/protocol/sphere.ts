import type { Coordinates } from "./frame.ts";

export const RADIANS = Math.PI / 180;
export const EARTH_RADIUS_NM = 3_440.065;
export const METRES_PER_NM = 1_852;
export const METRES_PER_FOOT = 0.3048;
export const EARTH_RADIUS_M = EARTH_RADIUS_NM * METRES_PER_NM;
export const METRES_PER_DEG = EARTH_RADIUS_M * RADIANS;

/** The same angle, from -180 up to 180. */
export function wrapDeg(degrees: number): number {
  return degrees - 360 * Math.round(degrees / 360);
}

/** For an angle from -180 to 180: the same angle, from 0 up to 360. The operator `%` is slow for fractions. */
export function compassDeg(degrees: number): number {
  const turned = degrees + 360;
  return turned < 360 ? turned : turned - 360;
}

/** The place that a great circle leads to. The bearing is in degrees, and the distance in nautical miles. */
export function travel(from: Coordinates, bearing: number, distance: number): Coordinates {
  const arc = distance / EARTH_RADIUS_NM;
  const sinFrom = Math.sin(from.latitude * RADIANS);
  const across = Math.cos(from.latitude * RADIANS) * Math.sin(arc);
  const sinTo = sinFrom * Math.cos(arc) + across * Math.cos(bearing * RADIANS);
  const turn = Math.atan2(across * Math.sin(bearing * RADIANS), Math.cos(arc) - sinFrom * sinTo);
  return { latitude: Math.asin(sinTo) / RADIANS, longitude: wrapDeg(from.longitude + turn / RADIANS) };
}

/** The way from one place to another along a great circle. */
export interface Sight {
  /** From -180 to 180. */
  bearingDeg: number;
  distanceNm: number;
}

/** Below this, in radians, a few terms of a series are exact to a millimetre on the Earth, and far quicker. */
const SMALL_ANGLE = 0.1;

function sine(angle: number): number {
  const square = angle * angle;
  return Math.abs(angle) < SMALL_ANGLE ? angle * (1 - square / 6 * (1 - square / 20)) : Math.sin(angle);
}

function cosine(angle: number): number {
  const square = angle * angle;
  return Math.abs(angle) < SMALL_ANGLE
    ? 1 - square / 2 * (1 - square / 12 * (1 - square / 30))
    : Math.cos(angle);
}

/** The angle from 0 to π that has this sine and cosine. */
function angleOf(sine: number, cosine: number): number {
  if (!(sine < SMALL_ANGLE && cosine > 0)) return Math.atan2(sine, cosine);
  const square = sine * sine;
  const rest = 15 / 336 + square * (105 / 3_456 + square * 945 / 42_240);
  return sine * (1 + square * (1 / 6 + square * (3 / 40 + square * rest)));
}

/** The sine and cosine of the last `from`, kept because a station looks at one position after another. */
const start = { latitude: NaN, sine: NaN, cosine: NaN };

/** The result goes into `out`, to allocate nothing. */
export function lookAt(from: Coordinates, to: Coordinates, out: Sight): Sight {
  if (from.latitude !== start.latitude) {
    start.latitude = from.latitude;
    start.sine = Math.sin(from.latitude * RADIANS);
    start.cosine = Math.cos(from.latitude * RADIANS);
  }
  const rise = (to.latitude - from.latitude) * RADIANS;
  const sinEnd = start.sine * cosine(rise) + start.cosine * sine(rise);
  const cosEnd = start.cosine * cosine(rise) - start.sine * sine(rise);
  const turn = (to.longitude - from.longitude) * RADIANS;
  // `to` as seen from `from`, on the unit sphere.
  const ahead = cosEnd * cosine(turn);
  const east = cosEnd * sine(turn);
  const north = start.cosine * sinEnd - start.sine * ahead;
  const up = start.sine * sinEnd + start.cosine * ahead;
  out.bearingDeg = Math.atan2(east, north) / RADIANS;
  out.distanceNm = angleOf(Math.sqrt(east * east + north * north), up) * EARTH_RADIUS_NM;
  return out;
}

const sight: Sight = { bearingDeg: NaN, distanceNm: NaN };

export function bearingDeg(from: Coordinates, to: Coordinates): number {
  return lookAt(from, to, sight).bearingDeg;
}

/** From 0 to 359, as it is shown to people. */
export function wholeBearingDeg(from: Coordinates, to: Coordinates): number {
  return Math.round(bearingDeg(from, to) + 360) % 360;
}

export function distanceNm(from: Coordinates, to: Coordinates): number {
  return lookAt(from, to, sight).distanceNm;
}

export function metresBetween(one: Coordinates, other: Coordinates): number {
  return distanceNm(one, other) * METRES_PER_NM;
}

/** A rectangle of the map, in degrees. The west is greater than the east when the antimeridian lies between them. */
export type Bounds = [south: number, west: number, north: number, east: number];

/** Reads "SOUTH,WEST,NORTH,EAST". Returns undefined unless the four numbers make a rectangle on the Earth. */
export function parseBounds(typed: string): Bounds | undefined {
  const degrees = typed.split(",").map((part) => part.trim() === "" ? NaN : Number(part));
  const [south, west, north, east] = degrees;
  const isOnEarth = south >= -90 && north <= 90 && Math.abs(west) <= 180 && Math.abs(east) <= 180;
  return degrees.length === 4 && isOnEarth && south <= north ? [south, west, north, east] : undefined;
}

export function widthDegOf([, west, , east]: Bounds): number {
  return east >= west ? east - west : east - west + 360;
}

/** A place in metres from the Earth's centre. Geometry in these terms needs no care at a pole or the antimeridian. */
export type Vector = [x: number, y: number, z: number];

export function vectorOf({ latitude, longitude }: Coordinates): Vector {
  const circleM = EARTH_RADIUS_M * Math.cos(latitude * RADIANS);
  return [
    circleM * Math.cos(longitude * RADIANS),
    circleM * Math.sin(longitude * RADIANS),
    EARTH_RADIUS_M * Math.sin(latitude * RADIANS),
  ];
}

/** The place on the ground that lies above or below the vector's end. */
export function coordinatesOf(x: number, y: number, z: number): Coordinates {
  return {
    latitude: Math.atan2(z, Math.sqrt(x * x + y * y)) / RADIANS,
    longitude: Math.atan2(y, x) / RADIANS,
  };
}

export function isSamePlace(
  one: Coordinates | null | undefined,
  other: Coordinates | null | undefined,
): boolean {
  return one?.latitude === other?.latitude && one?.longitude === other?.longitude;
}
