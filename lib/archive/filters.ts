/** The filters on a flight's summary, and how they are read from what a user types. */
import { z } from "zod";
import { parseTime, US_PER_MINUTE, US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { yesOrNo } from "../runtime/settings/kinds.ts";
import { FLAG_FILTERS, TEXT_FILTER_NAMES, TEXT_FILTERS, type TextFilterName } from "./searched_values.ts";

export { comparable, TEXT_FILTER_NAMES, TEXT_FILTERS, type TextFilterName } from "./searched_values.ts";

const MAX_PATTERN_LENGTH = 100;

/** A flight must fit every filter that is given. Text ignores case, and `*` is a wildcard. */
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
  /** The time, read as UTC unless the text has an offset. */
  timeUs: number;
  /** Whether the text names its offset from UTC, as "Z" or "+01:00" does. */
  hasOffset: boolean;
  /** The length of the day, minute or second that the text names, or 1 when the text has a fraction of a second. */
  lastsUs: number;
}

const TIME_FORM =
  /^\d{4}-\d\d-\d\d(?<minute>[T ]\d\d:\d\d(?<second>:\d\d(?<fraction>[.,]\d+)?)?(?<offset>.+)?)?$/i;

export const typedTime: z.ZodType<TypedTime, string> = z.string().transform((typed, context) => {
  const { minute, second, fraction, offset } = TIME_FORM.exec(typed)?.groups ?? {};
  const timeUs = parseTime(minute ? typed : `${typed}T00:00Z`);
  const lastsSeconds = second ? 1 : minute ? 60 : 86_400;
  const lastsUs = fraction ? 1 : lastsSeconds * US_PER_SECOND;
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
 * The last microsecond of what was typed. A day always counts in full. In a search for flights, a time stands for one
 * second, so that "up to 12:00:05" has a flight that is shown as 12:00:05. In a search for moments (`isOfMoments`),
 * 12:00 is that whole minute and 12:00:05 is an instant, since an aircraft flies 250 m in a second.
 */
export function endUsOf({ timeUs, hasOffset, lastsUs }: TypedTime, zone?: Zone, isOfMoments = false): number {
  let lengthUs = lastsUs;
  if (isOfMoments && lastsUs === US_PER_SECOND) lengthUs = 1;
  if (!isOfMoments && lastsUs === US_PER_MINUTE) lengthUs = US_PER_SECOND;
  const lastUs = timeUs + lengthUs - 1;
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
