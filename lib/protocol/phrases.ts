/** Figures and names in words, alike on the server and in the console. */

export const UNKNOWN = "–";

/** "12,345". The commas are put in without `Intl`, since `Intl` would load megabytes of locale data into every role. */
export function count(value: number | null | undefined): string {
  if (value === null || value === undefined) return UNKNOWN;
  return String(Math.round(value) || 0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `unit` is the plural: "1 frame", "310,000 frames". */
export function amount(value: number, unit: string): string {
  return `${count(value)} ${Math.round(value) === 1 ? unit.replace(/s$/, "") : unit}`;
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

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The server's messages are clauses. One that opens with a name or a URL keeps its spelling. */
export function sentence(text: string): string {
  return (/^[a-z]+([ ,]|$)/.test(text) ? capital(text) : text) + (/[.!?]$/.test(text) ? "" : ".");
}

export function shortInstance(instance: string): string {
  return instance.replace(/^skyfollower-(message-)?/, "");
}

const COMPASS_POINTS = [
  "north",
  "north-east",
  "east",
  "south-east",
  "south",
  "south-west",
  "west",
  "north-west",
];

/** For a bearing from 0 to 360. */
export function compassPoint(bearingDeg: number): string {
  return COMPASS_POINTS[Math.round(bearingDeg / 45) % COMPASS_POINTS.length];
}
