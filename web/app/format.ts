import { count, duration, secondsBetween, UNKNOWN } from "../../lib/protocol/phrases.ts";

export * from "../../lib/protocol/phrases.ts";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function short(value: number): string {
  return SHORT.format(value);
}

export function measure(value: number | null | undefined, unit: string): string {
  return value === null || value === undefined ? UNKNOWN : `${count(value)}${unit === "°" ? "" : " "}${unit}`;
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
