/**
 * Makes evenly spaced positions and velocities, much like those an aircraft sends, from the few points of an indexed
 * path. Pure.
 */
import { hasLeg, ON_GROUND, type Path, Point, POINT_WIDTH } from "../archive/path.ts";
import { coordinatesOf, lookAt, type Sight } from "../protocol/sphere.ts";
import { MS_PER_HOUR, MS_PER_MINUTE, US_PER_MS } from "../protocol/time.ts";
import { ON_GROUND_FT, type Tracks } from "../protocol/tracks.ts";

/** Fresh enough for `approaching`, and close enough that an airliner does not step over a circle of 1 km. */
const STEP_MS = 5_000;

/** `runs` are the parts of one flight's path, in time order. */
export function tracksOfPath(runs: readonly Path[]): Tracks {
  const positions: number[] = [];
  const details: number[] = [];
  const velocities: number[] = [];
  const sight: Sight = { bearingDeg: NaN, distanceNm: NaN };
  let latestMs = -Infinity;
  let latestPlace = { latitude: NaN, longitude: NaN };
  let latestAltitudeFt = NaN;
  for (const path of runs) {
    for (let at = 0; at < path.length; at += POINT_WIDTH) {
      const startMs = path[at + Point.TIME_MS];
      const next = hasLeg(path, at) ? at + POINT_WIDTH : at;
      const legMs = path[next + Point.TIME_MS] - startMs;
      const isJoined = startMs - latestMs <= STEP_MS;
      const firstMs = isJoined ? latestMs + STEP_MS : startMs;
      for (let timeMs = firstMs; timeMs <= startMs + legMs; timeMs += STEP_MS) {
        const share = legMs === 0 ? 0 : (timeMs - startMs) / legMs;
        const valueOf = (field: number): number =>
          path[at + field] + (path[next + field] - path[at + field]) * share;
        const place = coordinatesOf(valueOf(Point.X), valueOf(Point.Y), valueOf(Point.Z));
        const kind = path[at + Point.KIND];
        const altitudeFt = valueOf(Point.ALTITUDE_FT);
        if (timeMs - latestMs === STEP_MS) {
          const { bearingDeg, distanceNm } = lookAt(latestPlace, place, sight);
          const speedKt = distanceNm * MS_PER_HOUR / STEP_MS;
          const trackDeg = (bearingDeg + 360) % 360;
          const climbFpm = (altitudeFt - latestAltitudeFt) * MS_PER_MINUTE / STEP_MS;
          velocities.push(timeMs * US_PER_MS, speedKt, trackDeg, Number.isFinite(climbFpm) ? climbFpm : NaN);
        }
        latestMs = timeMs;
        latestPlace = place;
        latestAltitudeFt = kind & ON_GROUND ? ON_GROUND_FT : altitudeFt;
        positions.push(timeMs * US_PER_MS, place.latitude, place.longitude, latestAltitudeFt);
        details.push(valueOf(Point.MSL_FT), kind & ~ON_GROUND);
      }
    }
  }
  return {
    positions: Float64Array.from(positions),
    positionDetails: Float64Array.from(details),
    velocities: Float64Array.from(velocities),
  };
}
