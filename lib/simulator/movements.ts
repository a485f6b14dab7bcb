/** Which of a path's movements belong to a flight's truth. The path marks them as it is drawn: nothing is detected. */
import type { Waypoint } from "./path.ts";

/** A movement counts when the station heard its approach or its climb within this height of the movement. */
export const MOVEMENT_HEARD_WITHIN_FT = 600;

/**
 * Follows the path away from waypoint `at`, backwards (-1) or forwards (1), and gives the time at which the path is
 * `heightFt` higher, or stops rising if that is sooner.
 */
function secondsAtHeight(path: readonly Waypoint[], at: number, direction: number, heightFt: number): number {
  const limitFt = path[at].altitudeFt + heightFt;
  for (let index = at;; index += direction) {
    const [near, far] = [path[index], path[index + direction]];
    if (far === undefined || far.altitudeFt < near.altitudeFt) return near.seconds;
    if (far.altitudeFt > limitFt) {
      const share = (limitFt - near.altitudeFt) / (far.altitudeFt - near.altitudeFt);
      return near.seconds + (far.seconds - near.seconds) * share;
    }
  }
}

/** The part of the path, in its seconds, that shows the movement at waypoint `at`. Taxiing shows none. */
export function spanOfMovement(
  path: readonly Waypoint[],
  at: number,
  heightFt: number,
): [fromSeconds: number, toSeconds: number] {
  const { movement, seconds } = path[at];
  return [
    movement?.kind === "takeoff" ? seconds : secondsAtHeight(path, at, -1, heightFt),
    movement?.kind === "landing" ? seconds : secondsAtHeight(path, at, 1, heightFt),
  ];
}
