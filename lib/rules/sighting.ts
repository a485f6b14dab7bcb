/** Where to look for an aircraft that has matched a rule. Pure. */
import type { Sighting } from "../protocol/alert.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { distanceNm, METRES_PER_NM, wholeBearingDeg } from "../protocol/sphere.ts";
import { formatTime, US_PER_SECOND } from "../protocol/time.ts";
import { rounded } from "../protocol/tracks.ts";
import { approachingOf, pointOf } from "./compile.ts";
import { Axis, type Reading, UNKNOWN } from "./envelope.ts";
import type { Facts, RuleSubject } from "./facts.ts";
import { comparisonsIn, type Rule } from "./rule.ts";

/** Further from the station than this, its elevation says nothing of the ground. */
const SAME_GROUND_NM = 3;

function sightOf(place: Coordinates, aircraft: Coordinates): { distance_m: number; bearing: number } {
  return {
    distance_m: Math.round(distanceNm(place, aircraft) * METRES_PER_NM),
    bearing: wholeBearingDeg(place, aircraft),
  };
}

/** The aircraft as seen from the point that the rule names, or else from the station. */
export function sightingOf(rule: Rule, flight: RuleSubject, facts: Facts, reading: Reading): Sighting {
  const comparisons = comparisonsIn(rule.conditions);
  const [approach] = comparisons.filter(({ type }) => type === "approaching").flatMap((condition) => {
    const pass = approachingOf(condition, false).passOf(facts, reading);
    return pass ? [{ condition, pass }] : [];
  });
  const measuring = approach?.condition ?? comparisons.find(({ type }) => type === "distance");
  const place = (measuring && pointOf(measuring)) ?? facts.station;
  const isAtStation = !place || facts.station && distanceNm(place, facts.station) <= SAME_GROUND_NM;
  // The alert gives the height that the rule has tested.
  const heights = comparisons.filter(({ type }) => type === "height");
  const groundFt = heights.find(({ elevation }) => elevation !== undefined)?.elevation ??
    (isAtStation || heights.length > 0 ? facts.elevationFt : undefined);

  /** The heights after `seconds`, if the aircraft goes on climbing or descending as it does. */
  const heightsIn = (
    seconds: number,
  ): { altitude: number | null; altitude_msl: number | null; height: number | null } => {
    const projectedFt = (axis: number): number => {
      const nowFt = reading[axis];
      if (nowFt === UNKNOWN) return NaN;
      // A descent ends at the ground, or at the present height if that is below the ground already.
      return Math.max(nowFt + (flight.verticalFpm || 0) * seconds / 60, Math.min(nowFt, groundFt ?? 0));
    };
    const mslFt = projectedFt(Axis.ALTITUDE_MSL);
    return {
      altitude: rounded(projectedFt(Axis.ALTITUDE), 1),
      altitude_msl: rounded(mslFt, 1),
      height: rounded(mslFt - (groundFt ?? NaN), 1),
    };
  };
  const { height } = heightsIn(0);
  if (!place || Number.isNaN(flight.latitude)) return { distance_m: null, bearing: null, height };
  const sighting = { ...sightOf(place, flight), height };
  if (!approach) return sighting;
  const { pass } = approach;
  const closestUs = Math.round((flight.positionUs ?? flight.lastUs) + pass.seconds * US_PER_SECOND);
  const closest = {
    timestamp: formatTime(closestUs),
    in_seconds: Math.max(0, Math.round((closestUs - flight.lastUs) / US_PER_SECOND)),
    ...sightOf(place, pass),
    latitude: rounded(pass.latitude, 1e6)!,
    longitude: rounded(pass.longitude, 1e6)!,
    ...heightsIn(pass.seconds),
    velocity: rounded(flight.speedKt, 1),
  };
  return { ...sighting, closest };
}
