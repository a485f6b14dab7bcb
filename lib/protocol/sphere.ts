import type { Coordinates } from "./frame.ts";

export const RADIANS = Math.PI / 180;
export const EARTH_RADIUS_NM = 3_440.065;

/** The same angle, from -180 up to 180. */
export function wrapDeg(degrees: number): number {
  return degrees - 360 * Math.round(degrees / 360);
}

/** Where a great circle leads. */
export function travel(from: Coordinates, bearing: number, distance: number): Coordinates {
  const arc = distance / EARTH_RADIUS_NM;
  const sinFrom = Math.sin(from.latitude * RADIANS);
  const across = Math.cos(from.latitude * RADIANS) * Math.sin(arc);
  const sinTo = sinFrom * Math.cos(arc) + across * Math.cos(bearing * RADIANS);
  const turn = Math.atan2(across * Math.sin(bearing * RADIANS), Math.cos(arc) - sinFrom * sinTo);
  return { latitude: Math.asin(sinTo) / RADIANS, longitude: wrapDeg(from.longitude + turn / RADIANS) };
}

/** `to` as seen from `from`, on the unit sphere: east, north and up. */
function sight(from: Coordinates, to: Coordinates): [number, number, number] {
  const [start, end] = [from.latitude * RADIANS, to.latitude * RADIANS];
  const turn = (to.longitude - from.longitude) * RADIANS;
  const ahead = Math.cos(end) * Math.cos(turn);
  return [
    Math.cos(end) * Math.sin(turn),
    Math.cos(start) * Math.sin(end) - Math.sin(start) * ahead,
    Math.sin(start) * Math.sin(end) + Math.cos(start) * ahead,
  ];
}

export function bearingDeg(from: Coordinates, to: Coordinates): number {
  const [east, north] = sight(from, to);
  return Math.atan2(east, north) / RADIANS;
}

export function distanceNm(from: Coordinates, to: Coordinates): number {
  const [east, north, up] = sight(from, to);
  return Math.atan2(Math.sqrt(east * east + north * north), up) * EARTH_RADIUS_NM;
}
