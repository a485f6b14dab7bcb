/** Tells a person where an aircraft is or will be, and where to look. Pure. */
import type { ComingPass, RuleAlert } from "../protocol/alert.ts";
import { CATEGORY_NAMES } from "../protocol/categories.ts";
import { compassPoint, duration } from "../protocol/phrases.ts";
import { METRES_PER_FOOT } from "../protocol/sphere.ts";
import type { Units } from "../protocol/units.ts";
import type { WallClock } from "../protocol/zone.ts";

/** An aircraft this near counts as overhead. It looks so from the ground, and a projected course is no more exact. */
const OVERHEAD_M = 250;
/** The emitter categories that tell a person what to look for, such as "helicopter". The others only give a weight. */
const TELLING_CATEGORIES = /^(A7|B\d)$/;
/** A pass that is this close in time is happening now. */
const NOW_SECONDS = 3;

type Heights = Partial<Pick<ComingPass, "height" | "altitude_msl" | "altitude">>;

/**
 * Rounds to two digits in the user's unit, since "304 m" claims more than is known and is harder to read than "300
 * m".
 */
function roughly(units: Units, measure: "height" | "nearby", value: number): number {
  return Number(units.convert(measure, value).toPrecision(2)) * units.of(measure).size;
}

export function heightWords({ height, altitude_msl, altitude }: Heights, units: Units): string | null {
  const text = (feet: number): string => units.text("height", roughly(units, "height", feet));
  // A projected descent ends at zero. In truth the aircraft lands or levels off.
  if ((height ?? altitude_msl ?? altitude) === 0) return "very low";
  if (height != null && height >= 0) return `${text(height)} up`;
  if (altitude_msl != null) return `${text(altitude_msl)} above sea level`;
  return altitude == null ? null : `at about ${text(altitude)}`;
}

export function placeWords(distanceM: number, bearing: number, { height }: Heights, units: Units): string {
  if (distanceM <= Math.max(OVERHEAD_M, (height ?? 0) * METRES_PER_FOOT / 3)) return "overhead";
  const shownM = distanceM < 1_000 ? roughly(units, "nearby", distanceM) : distanceM;
  return `${units.distance(shownM)} to the ${compassPoint(bearing)}`;
}

/** "14:05:10". */
export function clockWords(time: string, zone: WallClock): string {
  return new Date(zone.wallClockMs(Date.parse(time))).toISOString().slice(11, 19);
}

/** "14:05". */
export function minuteWords(time: string, zone: WallClock): string {
  return clockWords(time, zone).slice(0, 5);
}

/** "Helicopter G-ABCD overhead in 50 s, 300 m up. Look south-west." `lateSeconds` have passed since the alert was raised. */
export function passWords(
  alert: RuleAlert,
  closest: ComingPass,
  units: Units,
  zone: WallClock,
  lateSeconds: number,
): string {
  const { ident, aircraft: { registration, icao_hex, emitter_category: category = "" } } = alert;
  // A callsign that is the registration without its hyphen is shown as the registration.
  const name = registration && registration.replace("-", "") === ident
    ? registration
    : ident ?? registration ?? icao_hex;
  const who = [TELLING_CATEGORIES.test(category) && CATEGORY_NAMES[category], name].filter(Boolean).join(" ");
  const where = placeWords(closest.distance_m, closest.bearing, closest, units);
  const height = heightWords(closest, units);
  const high = height === null ? "" : `, ${height}`;
  const seconds = closest.in_seconds - lateSeconds;
  if (seconds < -NOW_SECONDS) {
    return `${who} was due ${where} at ${clockWords(closest.timestamp, zone)}${high}.`;
  }
  if (seconds <= NOW_SECONDS) return `${who} ${where} now${high}.`;
  const when = seconds < 120 ? `${Math.round(seconds)} s` : duration(seconds);
  const verb = where === "overhead" ? "" : "passes ";
  return `${who} ${verb}${where} in ${when}${high}. Look ${compassPoint(alert.bearing!)}.`;
}

/** "3.2 km to the south-west, 300 m up, at 14:05:10". Blank for an aircraft without a position. */
export function positionWords(alert: RuleAlert, units: Units, zone: WallClock): string {
  const { latitude, longitude, distance_m, bearing, position_at } = alert;
  if (latitude === null || longitude === null) return "";
  const where = distance_m == null || bearing == null
    ? `at ${latitude.toFixed(4)}, ${longitude.toFixed(4)}`
    : placeWords(distance_m, bearing, alert, units);
  // The barometric altitude is left out, since the line before this one in the alert has it.
  const high = heightWords({ ...alert, altitude: null }, units);
  return [where, high, position_at && `at ${clockWords(position_at, zone)}`].filter(Boolean).join(", ");
}
