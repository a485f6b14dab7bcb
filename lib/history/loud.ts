/** "That was loud": which of the passes was nearest to the listener, and how to say so. Pure. */
import { type Closest, type ListedFlight, OVERHEAD_M, type SearchedPlace } from "../protocol/history.ts";
import { compassPoint } from "../protocol/phrases.ts";
import { METRES_PER_FOOT } from "../protocol/sphere.ts";
import type { Units } from "../protocol/units.ts";

/** An aircraft that gives no height is taken to be this high, so that it is neither always nor never the nearest. */
const UNKNOWN_HEIGHT_FT = 5_000;

/**
 * The distance through the air. By that measure, an airliner right overhead is further away than a helicopter over the
 * next street.
 */
export function slantRangeM({ distance_m, altitude, altitude_msl }: Closest, groundFt: number): number {
  const heightFt = (altitude_msl ?? altitude ?? groundFt + UNKNOWN_HEIGHT_FT) - groundFt;
  return Math.hypot(distance_m, Math.max(0, heightFt) * METRES_PER_FOOT);
}

function heightWords({ altitude, altitude_msl }: Closest, groundFt: number | null, units: Units): string {
  if (altitude_msl === null) {
    return altitude === null ? "" : `, at ${units.text("height", altitude)} of pressure altitude`;
  }
  return groundFt === null
    ? `, ${units.text("height", altitude_msl)} above sea level`
    : `, ${units.text("height", altitude_msl - groundFt)} above the station`;
}

export function describePass(
  { ident, aircraft, operator }: ListedFlight,
  closest: Closest,
  place: SearchedPlace,
  units: Units,
): string {
  const name = ident ?? aircraft.registration ?? aircraft.icao_hex;
  const facts = [operator?.name, aircraft.type_designator, aircraft.registration].filter((fact) =>
    fact && fact !== name
  );
  const { distance_m, bearing } = closest;
  const where = distance_m < OVERHEAD_M
    ? "overhead"
    : `${units.distance(distance_m)} to the ${compassPoint(bearing)}`;
  const who = facts.length > 0 ? `${name} (${facts.join(", ")})` : name;
  return `${who} passed ${where}${heightWords(closest, place.station_elevation_ft, units)}.`;
}
