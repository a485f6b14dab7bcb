/** A period as users type it, in a query string or as flags. */
import { z } from "zod";
import { endUsOf, optionalField, startUsOf, typedTime } from "../archive/filters.ts";
import { BadQuestion, QUESTION_FIELDS } from "../history/question.ts";
import { Zone } from "../protocol/zone.ts";
import type { Period } from "./topic.ts";

export const PERIOD_FIELDS = {
  from: optionalField(typedTime, "From this day or time on, in the time zone unless it has an offset"),
  to: optionalField(typedTime, "Up to the end of this day or second"),
  timezone: QUESTION_FIELDS.timezone.describe("The zone of the days and hours (default: TIMEZONE)"),
};

export const PERIOD_QUERY = z.strictObject(PERIOD_FIELDS);
export type TypedPeriod = z.output<typeof PERIOD_QUERY>;

/** Throws `BadQuestion`. */
export function periodOf(
  { from, to, timezone }: TypedPeriod,
  usualZone: string,
): { period: Period; zone: Zone } {
  const zone = new Zone(timezone ?? usualZone);
  const period = {
    fromUs: from ? startUsOf(from, zone) : -Infinity,
    toUs: to ? endUsOf(to, zone) : Infinity,
  };
  if (period.fromUs > period.toUs) throw new BadQuestion("from", 'must not be later than the time in "to"');
  return { period, zone };
}
