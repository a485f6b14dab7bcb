import { wrapLongitude } from "../decode/cpr.ts";
import type { Coordinates } from "../protocol/frame.ts";

const METRES_PER_DEGREE = 111_195;
/** Altitudes this close agree, however near in time. */
export const ALTITUDE_SLACK_FT = 1_000;
export const METRES_PER_SECOND_PER_KT = 1852 / 3600;

/** On a flat map around the two points, which is close enough to judge one fix against the next. */
export function roughDistanceM(from: Coordinates, to: Coordinates): number {
  const northDeg = to.latitude - from.latitude;
  const eastDeg = wrapLongitude(to.longitude - from.longitude) *
    Math.cos((from.latitude + to.latitude) * Math.PI / 360);
  return Math.sqrt(northDeg * northDeg + eastDeg * eastDeg) * METRES_PER_DEGREE;
}

/** Whether an aircraft can climb or fall from one altitude to the other in that time. */
export function altitudesAgree(fromFt: number, toFt: number, betweenUs: number): boolean {
  return Math.abs(toFt - fromFt) <= ALTITUDE_SLACK_FT + 250 * Math.abs(betweenUs) / 1e6;
}

/**
 * A stricter `altitudesAgree`, which only a fighter fails, for altitudes that may come from a neighbour's damaged
 * replies.
 */
export function repliesAgree(fromFt: number, toFt: number, betweenUs: number): boolean {
  return Math.abs(toFt - fromFt) <= ALTITUDE_SLACK_FT + 100 * Math.abs(betweenUs) / 1e6;
}
