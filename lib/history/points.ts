/** The points of a path, as the API gives them. Pure. */
import { ON_GROUND, type Path, Point } from "../archive/path.ts";
import type { Coordinates } from "../protocol/frame.ts";
import type { Closest, PathPoint } from "../protocol/history.ts";
import { POSITION_SOURCES } from "../protocol/radio.ts";
import { coordinatesOf, metresBetween, wholeBearingDeg } from "../protocol/sphere.ts";
import { formatTime, US_PER_MS } from "../protocol/time.ts";
import { rounded } from "../protocol/tracks.ts";

/** About a metre, which is as well as the index knows a place. */
const STEPS_PER_DEG = 1e5;

function coordinatesAt(points: Path, at: number): Coordinates {
  return coordinatesOf(points[at + Point.X], points[at + Point.Y], points[at + Point.Z]);
}

export function pathPointOf(points: Path, at: number): PathPoint {
  const { latitude, longitude } = coordinatesAt(points, at);
  const mslFt = rounded(points[at + Point.MSL_FT], 1);
  const source = POSITION_SOURCES[points[at + Point.KIND] & ~ON_GROUND];
  return {
    timestamp: formatTime(Math.round(points[at + Point.TIME_MS]) * US_PER_MS),
    latitude: rounded(latitude, STEPS_PER_DEG)!,
    longitude: rounded(longitude, STEPS_PER_DEG)!,
    altitude: rounded(points[at + Point.ALTITUDE_FT], 1),
    ...mslFt !== null && { altitude_msl: mslFt },
    velocity: rounded(points[at + Point.SPEED_KT], 1),
    ...(points[at + Point.KIND] & ON_GROUND) !== 0 && { on_ground: true },
    ...source !== "adsb" && { source },
  };
}

export function closestOf(moment: Path, centre: Coordinates): Closest {
  const { timestamp, ...point } = pathPointOf(moment, 0);
  const there = coordinatesAt(moment, 0);
  return {
    timestamp,
    distance_m: Math.round(metresBetween(centre, there)),
    bearing: wholeBearingDeg(centre, there),
    ...point,
    altitude_msl: point.altitude_msl ?? null,
  };
}
