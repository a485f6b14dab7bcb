/** The period that a page of the logbook is about, as its URL holds it. */
import { MS_PER_DAY } from "../../lib/protocol/time.ts";
import { useShared } from "../app/context.ts";
import { dayCount, timeText } from "../app/days.ts";
import { daysBefore, localDay, localTime, wallClockOf, zoneOf } from "../app/local_time.ts";
import type { Filters } from "../history/search.ts";

/** Even a period that is over can gain flights, by an import or while they are still being counted. */
export const PERIOD_POLL_MS = 30_000;
/** A chart of a longer period leaves out the days before the first figure and after the last. */
const MAX_PADDED_DAYS = 366;

type Ends = { from: string; to: string };

function days(first: number, last: number): (nowMs: number, zone: string) => Ends {
  return (nowMs, zone) => ({ from: daysBefore(nowMs, first, zone), to: daysBefore(nowMs, last, zone) });
}

/**
 * The ready-made periods. A URL names one as `period` and holds no dates, so that a bookmark moves on with the days.
 */
export const PRESETS: Record<string, { label: string; endsAt(nowMs: number, zone: string): Ends }> = {
  "today": { label: "Today", endsAt: days(0, 0) },
  "yesterday": { label: "Yesterday", endsAt: days(1, 1) },
  "24h": {
    label: "24 hours",
    endsAt: (nowMs, zone) => ({ from: `${localTime(nowMs - MS_PER_DAY, zone).slice(0, 13)}:00`, to: "" }),
  },
  "7d": { label: "7 days", endsAt: days(6, 0) },
  "30d": { label: "30 days", endsAt: days(29, 0) },
  "365d": { label: "365 days", endsAt: days(364, 0) },
  "all": { label: "All time", endsAt: () => ({ from: "", to: "" }) },
};

export interface Period {
  /** Null for dates that the user gave. */
  preset: string | null;
  /** The period as filters of the API and of the history. An open end is blank. */
  filters: Ends & { timezone: string };
  /** What a link to another page needs in order to keep the period. */
  query: Filters;
  today: string;
}

export function usePeriod(query: URLSearchParams, usualPreset: string): Period {
  const { site, now } = useShared();
  const [named, from, to, askedZone] = ["period", "from", "to", "timezone"].map((name) =>
    query.get(name)?.trim() ?? ""
  );
  // An unknown zone in the URL is still sent to the server, whose refusal is then shown.
  const zone = zoneOf(site, askedZone);
  const preset = from || to ? null : Object.hasOwn(PRESETS, named) ? named : usualPreset;
  const ends = preset ? PRESETS[preset].endsAt(Date.parse(now), zone) : { from, to };
  return {
    preset,
    filters: { ...ends, timezone: askedZone || zone },
    query: { period: preset ?? "", from, to, timezone: askedZone },
    today: localDay(now, zone),
  };
}

/** The period's ends in local time. This and the functions below need a period that the server has accepted. */
function wallClocksOf({ filters: { from, to, timezone } }: Period): [from: string, to: string] {
  return [from && wallClockOf(from, timezone), to && wallClockOf(to, timezone)];
}

export function periodText(period: Period): string {
  const [from, to] = wallClocksOf(period).map((end) => end && timeText(end));
  const text = from && to
    ? (from === to ? from : `${from} to ${to}`)
    : from
    ? `Since ${from}`
    : to
    ? `Up to ${to}`
    : "All time";
  return `${text} · ${period.filters.timezone}`;
}

/** The filters for a part of the period, from `first` to `last` in local time, cut off at the period's own ends. */
export function partOf(period: Period, first: string, last: string): Filters {
  const [from, to] = wallClocksOf(period);
  const { filters } = period;
  // A date alone, as an end, stands for the last moment of that day.
  const asEnd = (wallClock: string): string => wallClock.includes(":") ? wallClock : `${wallClock} 24:00`;
  return {
    ...filters,
    from: from > first ? filters.from : first,
    to: to && asEnd(to) < asEnd(last) ? filters.to : last,
  };
}

/** The first and the last date of a chart of the period, whose figures run from `firstDate` to `lastDate`. */
export function chartedDates(period: Period, firstDate: string, lastDate: string): [string, string] {
  const [from, to] = wallClocksOf(period).map((end) => end.slice(0, 10));
  const end = to && to < period.today ? to : period.today;
  const padded: [string, string] = [from || firstDate, end > lastDate ? end : lastDate];
  return dayCount(...padded) <= MAX_PADDED_DAYS ? padded : [firstDate, lastDate];
}
