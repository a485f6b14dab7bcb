/** Wall clock time in a named zone. This goes through `Intl`, because not every browser has `Temporal`. */
import type { Site } from "../../lib/protocol/console.ts";
import { MS_PER_DAY, parseTime, US_PER_MS } from "../../lib/protocol/time.ts";
import type { WallClock } from "../../lib/protocol/zone.ts";
import { clockChoice, stationZone } from "./display.ts";

const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(zone: string): Intl.DateTimeFormat {
  const format = formats.get(zone) ??
    new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  formats.set(zone, format);
  return format;
}

function offsetMs(timeMs: number, zone: string): number {
  const [, sign, hours, minutes] = /GMT([+−-])(\d\d):(\d\d)/.exec(formatOf(zone).format(timeMs)) ?? [];
  return sign ? (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000 : 0;
}

function isZone(name: string): boolean {
  try {
    return Boolean(formatOf(name));
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

export function browserZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/**
 * The station's zone, unless that is UTC. Many machines are simply left on UTC, so the browser's zone is then the
 * better guess.
 */
export function localZoneOf({ timezone }: Pick<Site, "timezone">): string {
  const isUtc = /^(Etc\/)?(UTC|GMT)$/.test(timezone);
  return !isUtc && isZone(timezone) ? timezone : [browserZone()].find(isZone) ?? "UTC";
}

/** The zone in which to show times: the one that a URL asks for, else that of the chosen clock. */
export function zoneOf(site: Pick<Site, "timezone">, asked?: string | null): string {
  if (asked && isZone(asked)) return asked;
  return clockChoice() === "utc" ? "UTC" : localZoneOf(site);
}

/** The zone of the chosen clock, for code that has no `Site`. */
export function chosenZone(): string {
  return zoneOf({ timezone: stationZone() });
}

/** Every zone that can be chosen, with the likeliest first. */
export function zoneNames(site: Site): string[] {
  return [...new Set([site.timezone, browserZone(), "UTC", ...Intl.supportedValuesOf("timeZone")])];
}

export function clockOfZone(name: string): WallClock {
  return { name, wallClockMs: (timeMs) => timeMs + offsetMs(timeMs, name) };
}

/** "2026-03-01 14:05:00". */
export function localTime(time: string | number, zone: string): string {
  const timeMs = typeof time === "string" ? Date.parse(time) : time;
  return new Date(timeMs + offsetMs(timeMs, zone)).toISOString().slice(0, 19).replace("T", " ");
}

export function localDay(time: string | number, zone: string): string {
  return localTime(time, zone).slice(0, 10);
}

/** The date that is `days` days before the date of `timeMs`. */
export function daysBefore(timeMs: number, days: number, zone: string): string {
  return localDay(Date.parse(localDay(timeMs, zone)) - days * MS_PER_DAY, "UTC");
}

export function localMinute(time: string | number, zone: string): string {
  return localTime(time, zone).slice(0, 16);
}

function hasOffset(typed: string): boolean {
  return /:\d\d[\d.,]* ?(Z|UTC|[+-][\d:]+)$/i.test(typed);
}

/**
 * The time of a typed date or date and time, or NaN. A time that occurs twice when the clocks go back is read as the
 * earlier of the two.
 */
export function timeMsOf(typed: string, zone: string): number {
  const asUtcMs = Math.floor(parseTime(typed.includes(":") ? typed : `${typed}T00:00`) / US_PER_MS);
  if (Number.isNaN(asUtcMs) || hasOffset(typed)) return asUtcMs;
  const candidates = [-MS_PER_DAY, MS_PER_DAY].map((awayMs) => asUtcMs - offsetMs(asUtcMs + awayMs, zone));
  return candidates.find((timeMs) => timeMs + offsetMs(timeMs, zone) === asUtcMs) ?? candidates[0];
}

/** A day or a time that was typed, as the zone's wall clock has it: "2026-03-01" or "2026-03-01 14:05". */
export function wallClockOf(typed: string, zone: string): string {
  return hasOffset(typed) ? localMinute(timeMsOf(typed, zone), zone) : typed.replace(/T/i, " ");
}

/** As `timeMsOf`, and also reads a time of day such as "14:05", as the latest such time up to `latestMs`. */
export function momentMsOf(typed: string, zone: string, latestMs: number): number {
  const [, hours, rest] = /^(\d\d?)[:.](\d\d(?::\d\d)?)$/.exec(typed.trim()) ?? [];
  if (!hours) return timeMsOf(typed.trim(), zone);
  return [0, 1]
    .map((days) => timeMsOf(`${daysBefore(latestMs, days, zone)} ${hours.padStart(2, "0")}:${rest}`, zone))
    .find((timeMs) => timeMs <= latestMs) ?? NaN;
}

/** An ISO 8601 time in seconds since 1970. */
export function secondsOf(time: string): number {
  return Date.parse(time) / 1000;
}
