import { z } from "zod";
import { type FlightSummary, hadEmergency } from "../protocol/flight.ts";
import { parseTime, US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { yesOrNo } from "../runtime/settings/kinds.ts";

const MAX_PATTERN_LENGTH = 100;

interface TextFilter {
  help: string;
  valuesOf(flight: FlightSummary): readonly (string | null | undefined)[];
}

/** The index stores a column for each, so a new or changed one needs a migration that marks every block incomplete. */
export const TEXT_FILTERS = {
  icao_hex: { help: "The aircraft's address", valuesOf: (flight) => [flight.aircraft.icao_hex] },
  ident: { help: "The callsign", valuesOf: (flight) => [flight.ident] },
  registration: {
    help: "The registration, with or without its hyphen",
    valuesOf: (flight) => [flight.aircraft.registration],
  },
  type: { help: "The type designator", valuesOf: (flight) => [flight.aircraft.type_designator] },
  operator: {
    help: "The airline's designator, name or radio callsign",
    valuesOf: ({ operator }) => [operator?.airline_designator, operator?.name, operator?.callsign],
  },
  airline: {
    help: "The airline's designator alone",
    valuesOf: ({ operator }) => [operator?.airline_designator],
  },
  rule: { help: "A rule that matched", valuesOf: (flight) => flight.matched_rules },
  receiver: { help: "A station that heard the flight", valuesOf: (flight) => flight.receivers },
  squawk: { help: "A squawk that the flight used", valuesOf: (flight) => [flight.squawk, ...flight.squawks] },
  origin: { help: "The airport that it left", valuesOf: (flight) => [flight.origin] },
  destination: { help: "The airport that it was bound for", valuesOf: (flight) => [flight.destination] },
  airport: {
    help: "Its origin, its destination, or an airport at which it took off or landed",
    valuesOf: (
      { origin, destination, movements = [] },
    ) => [origin, destination, ...movements.map(({ airport }) => airport)],
  },
  runway: {
    help: "A runway that it used",
    valuesOf: ({ movements = [] }) =>
      movements.flatMap(({ airport, runway }) => runway ? [runway, `${airport}/${runway}`] : []),
  },
  category: {
    help: "The emitter category, such as A7, or the wake category: light, medium or heavy",
    valuesOf: ({ aircraft }) => [aircraft.emitter_category, aircraft.wake_turbulence_category],
  },
  country: { help: "The state of the aircraft's address", valuesOf: (flight) => [flight.aircraft.country] },
  watchlist: {
    help: "A watch list that held the aircraft",
    valuesOf: (flight) => [flight.aircraft.watchlists].flat(),
  },
  source: {
    help:
      "A source of its positions (adsb, mlat, tisb, adsr), the tag of a feed (1090, 978, EXTERNAL), or what it was imported from (readsb, basestation)",
    valuesOf: (
      flight,
    ) => [...flight.position_sources ?? [], ...flight.receiver_sources, flight.imported_from],
  },
} satisfies Record<string, TextFilter>;

export type TextFilterName = keyof typeof TEXT_FILTERS;
export const TEXT_FILTER_NAMES = Object.keys(TEXT_FILTERS) as TextFilterName[];

/** These are stored as columns of text too. */
const FLAG_FILTERS = {
  military: {
    help: "Whether the aircraft is military",
    valuesOf: (flight) => [String(flight.aircraft.military === true)],
  },
  emergency: {
    help: "Whether it declared an emergency, or squawked 7500, 7600 or 7700",
    valuesOf: (flight) => [String(hadEmergency(flight))],
  },
} satisfies Record<string, TextFilter>;

export const COLUMNS: Record<ColumnName, TextFilter> = { ...TEXT_FILTERS, ...FLAG_FILTERS };
export type ColumnName = TextFilterName | keyof typeof FLAG_FILTERS;
export const COLUMN_NAMES = Object.keys(COLUMNS) as ColumnName[];

/** A flight must fit all that are given. Text ignores case, and `*` is a wildcard. */
export interface FlightFilters extends Partial<Record<TextFilterName, string>> {
  /** In microseconds: the flight overlaps [from, to]. */
  from?: number;
  to?: number;
  military?: boolean;
  emergency?: boolean;
  starred?: boolean;
  /** The flight is the first of its airframe in the archive. */
  first_seen?: boolean;
  /** The flight must begin within [from, to], and overlapping is not enough. */
  began?: boolean;
}

/** The form in which values and patterns are compared. */
export function comparable(name: ColumnName, text: string): string {
  const upper = text.trim().toUpperCase().replace(/\p{Cc}/gu, " ");
  return name === "registration" ? upper.replaceAll("-", "") : upper;
}

/** Blank means not given, as an empty field of a form is. */
const blankable = z.string().trim().max(MAX_PATTERN_LENGTH).transform((typed) => typed || undefined);

/** A filter that may be left out or blank. */
export function optionalField<Value>(
  schema: z.ZodType<Value, string>,
  help: string,
): z.ZodOptional<z.ZodType<Value | undefined>> {
  return blankable.pipe(schema.optional()).optional().describe(help);
}

/** A day or a time as it was typed. */
export interface TypedTime {
  /** As if in UTC, unless the text has an offset. */
  timeUs: number;
  hasOffset: boolean;
  /** The day, minute or second that the text names. 1 when the text has a fraction. */
  lastsUs: number;
}

const TIME_FORM =
  /^\d{4}-\d\d-\d\d(?<minute>[T ]\d\d:\d\d(?<second>:\d\d(?<fraction>[.,]\d+)?)?(?<offset>.+)?)?$/i;

export const typedTime: z.ZodType<TypedTime, string> = z.string().transform((typed, context) => {
  const { minute, second, fraction, offset } = TIME_FORM.exec(typed)?.groups ?? {};
  const timeUs = parseTime(minute ? typed : `${typed}T00:00Z`);
  const lastsUs = fraction ? 1 : (second ? 1 : minute ? 60 : 86_400) * US_PER_SECOND;
  if (!Number.isNaN(timeUs)) return { timeUs, hasOffset: offset !== undefined, lastsUs };
  const message = `must be a day (2026-03-01) or a time (2026-03-01T12:00:00Z), not "${typed}"`;
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

function inZoneUs(wallClockUs: number, zone: Zone, pick: "earlier" | "later"): number {
  const wallClockMs = Math.floor(wallClockUs / US_PER_MS);
  return wallClockUs + (zone.timeMsOf(wallClockMs, pick) - wallClockMs) * US_PER_MS;
}

/** The first microsecond of what was typed. Without an offset or a zone, that is in UTC. */
export function startUsOf({ timeUs, hasOffset }: TypedTime, zone?: Zone): number {
  return zone && !hasOffset ? inZoneUs(timeUs, zone, "earlier") : timeUs;
}

/**
 * The last microsecond of what was typed. Of flights, a time is its second, so that "up to 12:00:05" has a flight that is
 * shown as 12:00:05. Of moments, 12:00 is that whole minute and 12:00:05 an instant, since an aircraft flies 250 m in a second.
 */
export function endUsOf({ timeUs, hasOffset, lastsUs }: TypedTime, zone?: Zone, isOfMoments = false): number {
  const [namedUs, meantUs] = isOfMoments ? [US_PER_SECOND, 1] : [60 * US_PER_SECOND, US_PER_SECOND];
  const lastUs = timeUs + (lastsUs === namedUs ? meantUs : lastsUs) - 1;
  return zone && !hasOffset ? inZoneUs(lastUs, zone, "later") : lastUs;
}

/** The filters as text, from a query string or from flags. */
export const FILTER_FIELDS = {
  ...Object.fromEntries(
    TEXT_FILTER_NAMES.map((name) => [name, blankable.optional().describe(TEXT_FILTERS[name].help)]),
  ) as Record<TextFilterName, z.ZodOptional<typeof blankable>>,
  military: optionalField(yesOrNo, FLAG_FILTERS.military.help),
  emergency: optionalField(yesOrNo, FLAG_FILTERS.emergency.help),
  starred: optionalField(yesOrNo, "Whether the flight has a star"),
  first_seen: optionalField(yesOrNo, "Whether the flight is the first of its airframe in the archive"),
  began: optionalField(
    yesOrNo,
    "If true, a flight must have been first heard within the period and the hours, as statistics count it",
  ),
  from: optionalField(
    typedTime.transform((typed) => startUsOf(typed)),
    "Flights still heard at or after this day or time (UTC unless it has an offset)",
  ),
  to: optionalField(
    typedTime.transform((typed) => endUsOf(typed)),
    "Flights first heard up to the end of this day or second",
  ),
};

export function isInOrder({ from, to }: FlightFilters): boolean {
  return from === undefined || to === undefined || from <= to;
}

/** Why a request fails `isInOrder`. */
export const NOT_IN_ORDER = 'the time in "from" must not be later than the time in "to"';
