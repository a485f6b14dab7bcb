/** Figures and times as text, in this browser's units and clock. */
import { count, duration, secondsBetween, UNKNOWN } from "../../lib/protocol/phrases.ts";
import { units } from "./display.ts";
import { chosenZone, localTime } from "./local_time.ts";

export * from "../../lib/protocol/phrases.ts";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function short(value: number): string {
  return SHORT.format(value);
}

export function measure(value: number | null | undefined, unit: string): string {
  return value === null || value === undefined ? UNKNOWN : `${count(value)}${unit === "°" ? "" : " "}${unit}`;
}

/** A figure below 10 with two significant digits, and a larger figure as a whole number. */
export function roughly(value: number): string {
  return Math.abs(value) < 10 ? String(Number(value.toPrecision(2))) : count(value);
}

/** A distance from a station. */
export function rangeText(metres: number | null | undefined): string {
  return units().text("distance", metres);
}

export function areaText(squareKm: number | null): string {
  const { size, symbol } = units().of("distance");
  return measure(squareKm && squareKm * (1_000 / size) ** 2, `${symbol}²`);
}

/** A percentage. A part that is above zero is never shown as 0.0%. */
export function shareText(part: number, whole: number): string {
  if (whole === 0) return UNKNOWN;
  const percent = 100 * part / whole;
  return part > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** "12 frames/s". Flights are too few to be given by the second, and are given by the hour. */
export function rate(perSecond: number | undefined, unit: string): string {
  if (perSecond === undefined) return UNKNOWN;
  if (unit === "flights") return `${count(perSecond * 3_600)} flights/h`;
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : count(perSecond)} ${unit}/s`;
}

/** "5 min ago". `now` is the server's time, so that a browser's wrong clock changes nothing. */
export function ago(time: string | null, now: string): string {
  return time === null ? "never" : `${duration(secondsBetween(time, now))} ago`;
}

/** "2026-03-01 14:05:00", on the chosen clock unless a zone is given. */
export function dateTime(time: string, zone: string = chosenZone()): string {
  return Number.isNaN(Date.parse(time)) ? UNKNOWN : localTime(time, zone);
}

/** "14:05:00", on the chosen clock unless a zone is given. */
export function clock(timeMs: number, zone: string = chosenZone()): string {
  return localTime(timeMs, zone).slice(11);
}

/** "14:05:00 Europe/Paris". */
export function zonedClock(timeMs: number): string {
  return `${clock(timeMs)} ${chosenZone()}`;
}

export function words(name: string): string {
  return name.replace(/[_-]/g, " ");
}

/** "22:00 to 07:00". */
export function hoursText(hours: string): string {
  return hours.replace(/ *[-–] */, " to ");
}
