import { count, duration, secondsBetween, UNKNOWN } from "../../lib/protocol/phrases.ts";
import { METRES_PER_NM } from "../../lib/protocol/sphere.ts";

export * from "../../lib/protocol/phrases.ts";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function short(value: number): string {
  return SHORT.format(value);
}

export function measure(value: number | null | undefined, unit: string): string {
  return value === null || value === undefined ? UNKNOWN : `${count(value)}${unit === "°" ? "" : " "}${unit}`;
}

/** Two digits of a small figure, and the whole of a large one. */
export function roughly(value: number): string {
  return Math.abs(value) < 10 ? String(Number(value.toPrecision(2))) : count(value);
}

/** A distance from a station, in nautical miles. */
export function rangeText(metres: number | null | undefined): string {
  return metres === null || metres === undefined ? UNKNOWN : `${(metres / METRES_PER_NM).toFixed(1)} NM`;
}

/** A part that is there never reads as 0%. */
export function shareText(part: number, whole: number): string {
  if (whole === 0) return UNKNOWN;
  const percent = 100 * part / whole;
  return part > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** Flights are counted by the hour. */
export function rate(perSecond: number | undefined, unit: string): string {
  if (perSecond === undefined) return UNKNOWN;
  if (unit === "flights") return `${count(perSecond * 3_600)} flights/h`;
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : count(perSecond)} ${unit}/s`;
}

/** `now` is the server's, so that a browser's wrong clock changes nothing. */
export function ago(time: string | null, now: string): string {
  return time === null ? "never" : `${duration(secondsBetween(time, now))} ago`;
}

/** In UTC, as in aviation. */
export function dateTime(time: string): string {
  const timeMs = Date.parse(time);
  return Number.isNaN(timeMs) ? UNKNOWN : new Date(timeMs).toISOString().slice(0, 19).replace("T", " ");
}

export function clock(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(11, 19);
}

export function words(name: string): string {
  return name.replace(/[_-]/g, " ");
}
