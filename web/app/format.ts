export const UNKNOWN = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(value: number | null | undefined): string {
  return value === null || value === undefined ? UNKNOWN : WHOLE.format(Math.round(value) || 0);
}

export function short(value: number): string {
  return SHORT.format(value);
}

/** `unit` is the plural: "1 frame", "310,000 frames". */
export function amount(value: number, unit: string): string {
  return `${count(value)} ${Math.round(value) === 1 ? unit.replace(/s$/, "") : unit}`;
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

export function bytes(value: number | null | undefined): string {
  if (value === null || value === undefined) return UNKNOWN;
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(value) / 3)));
  const scaled = value / 1000 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  if (whole < 60) return `${whole} s`;
  if (minutes < 60) return `${minutes} min`;
  const rest = minutes < 10 * 60 && minutes % 60 > 0 ? ` ${minutes % 60} min` : "";
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h${rest}`;
  return `${count(Math.floor(minutes / 1440))} days`;
}

export function secondsBetween(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / 1000;
}

/** `now` is the server's, so that a browser's wrong clock changes nothing. */
export function ago(time: string | null, now: string): string {
  return time === null ? "never" : `${duration(secondsBetween(time, now))} ago`;
}

/** Every time in the console is UTC, as in aviation. */
export function dateTime(time: string): string {
  const timeMs = Date.parse(time);
  return Number.isNaN(timeMs) ? UNKNOWN : new Date(timeMs).toISOString().slice(0, 19).replace("T", " ");
}

export function clock(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(11, 19);
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The server's messages are clauses. One that opens with a name or a URL keeps its spelling. */
export function sentence(text: string): string {
  return (/^[a-z]+([ ,]|$)/.test(text) ? capital(text) : text) + (/[.!?]$/.test(text) ? "" : ".");
}

export function words(name: string): string {
  return name.replace(/[_-]/g, " ");
}

export function shortInstance(instance: string): string {
  return instance.replace(/^skyfollower-(message-)?/, "");
}
