/** Dates of the calendar, such as "2026-03-01": counting with them, and putting them into words. Pure. */
import { MS_PER_DAY } from "../../lib/protocol/time.ts";
import type { DailyHours } from "../../lib/protocol/zone.ts";

export const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** Formats are kept, because making a format takes far longer than using one. */
const formats = new Map<string, Intl.DateTimeFormat>();

/** Days since 1970. */
export function dayNumberOf(date: string): number {
  return Date.parse(date) / MS_PER_DAY;
}

export function dateOf(dayNumber: number): string {
  return new Date(dayNumber * MS_PER_DAY).toISOString().slice(0, 10);
}

/** The Monday of the day's week. Day 0, 1 January 1970, was a Thursday. */
export function mondayOf(dayNumber: number): number {
  return Math.floor((dayNumber + 3) / 7) * 7 - 3;
}

export function dayCount(firstDate: string, lastDate: string): number {
  return dayNumberOf(lastDate) - dayNumberOf(firstDate) + 1;
}

/** Every date from the first to the last. */
export function datesFrom(firstDate: string, lastDate: string): string[] {
  const first = dayNumberOf(firstDate);
  return Array.from({ length: Math.max(0, dayCount(firstDate, lastDate)) }, (_, at) => dateOf(first + at));
}

export function dateText(date: string, form: Intl.DateTimeFormatOptions = { dateStyle: "long" }): string {
  const key = JSON.stringify(form);
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en-GB", { ...form, timeZone: "UTC" });
  formats.set(key, format);
  return format.format(new Date(date));
}

/** "1 Mar". */
export function shortDateText(date: string): string {
  return dateText(date, { day: "numeric", month: "short" });
}

/** "Mar 2026". */
export function shortMonthText(date: string): string {
  return dateText(date, { month: "short", year: "numeric" });
}

/** "Sun, 1 Mar 2026". */
export function weekdayText(date: string): string {
  return dateText(date, { weekday: "short", day: "numeric", month: "short", year: "numeric" });
}

/** "1 March 2026, 14:05". */
export function timeText(wallClock: string): string {
  return [dateText(wallClock.slice(0, 10)), wallClock.slice(11)].filter(Boolean).join(", ");
}

/** "07:00". */
export function hourText(hour: number): string {
  return `${String(hour).padStart(2, "0")}:00`;
}

/** Whether a time of day, in milliseconds after midnight, lies within hours that may run over midnight. */
export function isWithinHours({ startMs, endMs }: DailyHours, timeOfDayMs: number): boolean {
  const [hasBegun, hasEnded] = [timeOfDayMs >= startMs, timeOfDayMs >= endMs];
  return startMs < endMs ? hasBegun && !hasEnded : hasBegun || !hasEnded;
}
