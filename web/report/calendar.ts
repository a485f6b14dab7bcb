/** The days of a report in weeks, with those that had no pass. Pure. */
import type { OverflightReport, PassCount } from "../../lib/protocol/history.ts";
import { dateOf, dayNumberOf, mondayOf } from "../app/days.ts";

/** This many weeks or more without a pass are shown as a single row. */
const LONG_QUIET_WEEKS = 4;

export type Day = { date: string } & PassCount;

/** A week from Monday to Sunday, with null for a day outside the period, or else a long stretch without passes. */
export type CalendarRow = { days: (Day | null)[] } | { quietFrom: string; quietTo: string };

export function calendarOf(
  byDay: OverflightReport["by_day"],
  firstDate: string,
  lastDate: string,
): CalendarRow[] {
  const counted = new Map(byDay.map((day) => [dayNumberOf(day.date), day]));
  const [first, last] = [dayNumberOf(firstDate), dayNumberOf(lastDate)];
  const dayOf = (number: number): Day | null =>
    number < first || number > last
      ? null
      : counted.get(number) ?? { date: dateOf(number), passes: 0, night_passes: 0 };
  const rows: CalendarRow[] = [];
  for (let monday = mondayOf(first); monday <= last;) {
    const nextBusy = [...counted.keys()].find((number) => number >= monday);
    const quietUntil = nextBusy === undefined ? mondayOf(last) + 7 : mondayOf(nextBusy);
    if (quietUntil - monday >= LONG_QUIET_WEEKS * 7) {
      rows.push({
        quietFrom: dateOf(Math.max(first, monday)),
        quietTo: dateOf(Math.min(last, quietUntil - 1)),
      });
      monday = quietUntil;
    } else {
      rows.push({ days: Array.from({ length: 7 }, (_, at) => dayOf(monday + at)) });
      monday += 7;
    }
  }
  return rows;
}
