import { categoryNamed } from "../protocol/categories.ts";
import { EMERGENCIES } from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import { POSITION_SOURCES } from "../protocol/radio.ts";
import { parseSourceTag } from "../protocol/source_tag.ts";
import { MS_PER_DAY, MS_PER_MINUTE, parseTime, US_PER_MS } from "../protocol/time.ts";
import { type Measure, splitUnit, Units } from "../protocol/units.ts";
import { formatDailyHours, parseDailyHours } from "../protocol/zone.ts";
import { numberOf } from "./checked.ts";

export type ConditionOperator = "equals" | "minimum" | "maximum" | "in_list" | "not_in_list";

/** What a form and the validator both need to know about a type of condition. */
interface ConditionSpec {
  label: string;
  operators: readonly ConditionOperator[];
  /** The control that suits the value. */
  input: "number" | "text" | "choice" | "choices" | "date" | "hours" | "heading" | "area" | "rules";
  /** Completes "must be ...". */
  expected: string;
  example: string;
  unit?: string;
  /** What the value measures, where a form shows it in the user's units. */
  measure?: Measure;
  choices?: readonly string[];
  /** The value, or one item of a list, as it is stored. Undefined when it is not what is expected. */
  read(typed: string): string | undefined;
}

const BOUNDS = ["minimum", "maximum"] as const;
const MEMBERSHIP = ["equals", "in_list", "not_in_list"] as const;
const NM_PER_UNIT: Record<string, number> = { nm: 1, km: 1 / 1.852, mi: 1.609344 / 1.852 };
const MAX_DISTANCE_NM = 10_000;

export const FIRST_KINDS = ["aircraft", "type", "operator"] as const;
export type FirstKind = (typeof FIRST_KINDS)[number];

/** How far `approaching` looks ahead. */
export const WITHIN_SECONDS = { least: 5, usual: 60, most: 300 };

/** Rules are stored in these units. */
const AVIATION = new Units("aviation");

/**
 * Reads a number, with or without a unit, and gives it in the unit in which rules are stored. NaN for anything else.
 */
export function readMeasure(measure: Measure, typed: string): number {
  const value = AVIATION.read(measure, typed);
  return splitUnit(typed)[1] === "" ? Math.trunc(value) : Math.round(value);
}

function whole(
  label: string,
  min: number,
  max: number,
  measure: Measure | undefined,
  example: string,
): ConditionSpec {
  return {
    label,
    operators: BOUNDS,
    input: "number",
    expected: `a number from ${min} to ${max}`,
    example,
    unit: measure ? AVIATION.of(measure).symbol : "",
    measure,
    read(typed): string | undefined {
      const value = measure ? readMeasure(measure, typed) : Math.trunc(numberOf(typed));
      return value >= min && value <= max ? String(value) : undefined;
    },
  };
}

/** `exact` describes a plain value; `letters` is what may stand beside a wildcard. */
function text(
  label: string,
  exact: RegExp,
  letters: RegExp,
  expected: string,
  example: string,
): ConditionSpec {
  return {
    label,
    operators: MEMBERSHIP,
    input: "text",
    expected: `${expected}, or a pattern with * and ?`,
    example,
    read(typed): string | undefined {
      const fits = /[*?]/.test(typed) ? letters.test(typed.replace(/[*?]/g, "")) : exact.test(typed);
      return fits && typed.length <= 64 ? typed : undefined;
    },
  };
}

function choice(label: string, choices: readonly string[]): ConditionSpec {
  return {
    label,
    operators: ["equals"],
    input: "choice",
    expected: `one of ${choices.join(", ")}`,
    example: choices[0],
    choices,
    read: (typed) => choices.find((choice) => choice.toLowerCase() === typed.toLowerCase()),
  };
}

/** The first and last degree of a sector, from "lo,hi". */
export function parseSector(typed: string): [number, number] | undefined {
  const ends = typed.split(",").map(numberOf);
  return ends.length === 2 && ends.every((end) => end >= 0 && end <= 359) ? [ends[0], ends[1]] : undefined;
}

/** The first and last millisecond of the day or the minute that is named. */
export function parsePeriod(typed: string): [number, number] | undefined {
  const isDay = /^\d{4}-\d\d-\d\d$/.test(typed);
  if (!isDay && !/(Z|[+-]\d\d:?\d\d)$/i.test(typed)) return undefined;
  const timeMs = parseTime(isDay ? `${typed}T00:00Z` : typed) / US_PER_MS;
  if (Number.isNaN(timeMs)) return undefined;
  if (isDay) return [timeMs, timeMs + MS_PER_DAY - 1];
  // The clock is cut to the minute, so a time with seconds is first reached in the minute after it.
  const minutes = timeMs / MS_PER_MINUTE;
  return [Math.ceil(minutes) * MS_PER_MINUTE, (Math.floor(minutes) + 1) * MS_PER_MINUTE - 1];
}

/** Nautical miles from "10", "10 nm", "18.5 km" or "11 mi"; NaN from anything else. */
export function parseDistanceNm(typed: string): number {
  const [, amount, unit = "nm"] = /^([\d.]+) ?(nm|km|mi)?$/.exec(typed.toLowerCase()) ?? [];
  return numberOf(amount) * NM_PER_UNIT[unit];
}

function distance(label: string, operators: ConditionOperator[]): ConditionSpec {
  return {
    label,
    operators,
    input: "number",
    expected:
      `a distance above 0 and up to ${MAX_DISTANCE_NM} NM, such as "10", "18.5 km", "500 m" or "11 mi"`,
    example: "10",
    unit: "NM",
    measure: "distance",
    read(typed): string | undefined {
      // A distance under 50 m is refused, since whoever types "10 m" probably means miles.
      if (/^[1-4]?\d ?m$/i.test(typed)) return undefined;
      // Any other spelling, such as "500 m" or "1,000", is stored as one that every release reads.
      const isPlain = !Number.isNaN(parseDistanceNm(typed));
      const stored = isPlain ? typed : `${Number((AVIATION.read("distance", typed) / 1_000).toFixed(4))} km`;
      return parseDistanceNm(stored) > 0 && parseDistanceNm(stored) <= MAX_DISTANCE_NM ? stored : undefined;
    },
  };
}

export const HOURS_EXPECTED = 'two different times of day, such as "22:00-06:00"';

export function readHours(typed: string): string | undefined {
  const hours = parseDailyHours(typed);
  return hours && formatDailyHours(hours);
}

function category(): ConditionSpec {
  const expected = 'a name such as "helicopter" or "glider", a code from A0 to D7';
  const byCode = text("Category", /^[A-D][0-7]$/i, ALPHANUMERIC, expected, "helicopter");
  return { ...byCode, read: (typed) => categoryNamed(typed) ?? byCode.read(typed) };
}

const ALPHANUMERIC = /^[A-Z0-9]*$/i;
const PRINTABLE = /^\P{Cc}*$/u;

const SPECS = {
  altitude: whole("Altitude", 0, 65_000, "height", "10000"),
  height: whole("Height above the ground", 0, 65_000, "height", "1500"),
  velocity: whole("Ground speed", 0, 1_334, "speed", "250"),
  vertical_speed: whole("Vertical speed", -10_000, 10_000, "climb", "-1500"),
  heading: {
    label: "Heading",
    operators: ["equals"],
    input: "heading",
    expected: 'two headings from 0 to 359, such as "340,20"',
    example: "340,20",
    unit: "°",
    read: (typed) => parseSector(typed) && typed.replaceAll(" ", ""),
  },
  area: {
    label: "Area",
    operators: ["equals"],
    input: "area",
    expected: "the identifier of an area",
    example: "town",
    read: (typed) => typed || undefined,
  },
  distance: distance("Distance", ["maximum", "minimum"]),
  approaching: { ...distance("About to pass within", ["maximum"]), example: "1 km" },
  first_seen: choice("Never seen before", FIRST_KINDS),
  time_of_day: {
    label: "Time of day",
    operators: ["equals"],
    input: "hours",
    expected: HOURS_EXPECTED,
    example: "22:00-06:00",
    read: readHours,
  },
  position_source: { ...choice("Position from", POSITION_SOURCES), operators: MEMBERSHIP },
  acas_ra: choice("Collision-avoidance advisory", ["true", "false"]),
  on_ground: choice("On the ground", ["true", "false"]),
  date: {
    label: "Date",
    operators: BOUNDS,
    input: "date",
    expected: "a day (2026-03-01) or a time with its zone (2026-03-01T12:00Z, 2026-03-01T07:00-05:00)",
    example: "2026-03-01",
    read: (typed) => parsePeriod(typed) && typed,
  },
  ident: text("Callsign", /^\P{Cc}+$/u, PRINTABLE, "a callsign", "BAW*"),
  squawk: text("Squawk", /^[0-7]{4}$/, /^[0-7]{0,4}$/, "four digits from 0 to 7", "7700"),
  emergency: choice("Emergency", ["true", "false", ...EMERGENCIES]),
  military: choice("Military", ["true", "false"]),
  watchlist: text("Watch list", /^\P{Cc}+$/u, PRINTABLE, "the name of a watch list", "*"),
  operator_airline_designator: text("Airline", /^\S{3}$/, /^\S{0,3}$/, "three characters", "BAW"),
  aircraft_type_designator: text("Aircraft type", /^\S+$/, /^\S*$/, "a type designator", "A319"),
  aircraft_registration: text(
    "Registration",
    /^[A-Z0-9][A-Z0-9+-]*[A-Z0-9]$/i,
    /^[A-Z0-9+-]*$/i,
    "two or more letters, digits or inner hyphens",
    "G-DBCJ",
  ),
  aircraft_icao_hex: text(
    "ICAO address",
    /^~?[0-9A-F]{6}$/i,
    /^~?[0-9A-F]{0,6}$/i,
    "six hex digits",
    "400F99",
  ),
  aircraft_powerplant_count: { ...whole("Engines", 0, 99, undefined, "4"), operators: ["equals", ...BOUNDS] },
  wake_turbulence_category: {
    ...choice("Wake category", ["light", "medium", "heavy"]),
    operators: MEMBERSHIP,
  },
  emitter_category: category(),
  receiver_source: { ...choice("Source", SOURCE_TAGS), input: "choices", read: parseSourceTag },
  matched_rules: {
    label: "Rules already matched",
    operators: ["in_list", "not_in_list"],
    input: "rules",
    expected: "the identifier of a rule",
    example: "low",
    read: (typed) => typed || undefined,
  },
} satisfies Record<string, ConditionSpec>;

export type ConditionType = keyof typeof SPECS;

export const CONDITION_TYPES: Readonly<Record<ConditionType, ConditionSpec>> = SPECS;

/** Whether the value is a list of strings, as opposed to one string. */
export function takesList(type: ConditionType, operator: ConditionOperator): boolean {
  return type === "receiver_source" || operator === "in_list" || operator === "not_in_list";
}
