/** When the daily summary is due, and which day it is about. Pure. */
import { MS_PER_DAY, MS_PER_HOUR, MS_PER_MINUTE } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { dateOf } from "../tables/layout.ts";

/** Before this time too little of the day has passed, so the summary is about the day before. */
const NOON_MS = 12 * MS_PER_HOUR;

export interface DueSummary {
  /** The day that is summed up. */
  date: string;
  /** True when that day is over. */
  isWholeDay: boolean;
  /** The next midnight, after which the summary is no longer sent. */
  lapsesAtMs: number;
}

export function localDateOf(timeMs: number, zone: Zone): string {
  return dateOf(zone.dayOf(timeMs));
}

/** The summary that is due today at `time`, such as "21:00". Null from midnight until that time. */
export function dueSummary(time: string, zone: Zone, nowMs: number): DueSummary | null {
  const [hours, minutes] = time.split(":").map(Number);
  const intoDayMs = hours * MS_PER_HOUR + minutes * MS_PER_MINUTE;
  const day = zone.dayOf(nowMs);
  const lapsesAtMs = zone.timeMsOf((day + 1) * MS_PER_DAY, "earlier");
  // Some zones skip the last hour of a day, and a time in that hour would otherwise fall on the next day.
  const dueMs = Math.min(zone.timeMsOf(day * MS_PER_DAY + intoDayMs, "earlier"), lapsesAtMs - MS_PER_MINUTE);
  if (nowMs < dueMs) return null;
  const isWholeDay = intoDayMs < NOON_MS;
  return { date: dateOf(isWholeDay ? day - 1 : day), isWholeDay, lapsesAtMs };
}
