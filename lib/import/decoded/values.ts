/** What a decoded file's values must be to be believed. Pure. */

const [EARLIEST_US, LATEST_US] = [Date.UTC(1995, 0) * 1_000, Date.UTC(2100, 0) * 1_000];

/** NaN unless the value is a number in the range. */
export function numberIn(value: unknown, least: number, greatest: number): number {
  return typeof value === "number" && value >= least && value <= greatest ? value : NaN;
}

/** The range that Mode S can encode. */
export const altitudeFtIn = (value: unknown): number => numberIn(value, -2_000, 127_000);
export const speedKtIn = (value: unknown): number => numberIn(value, 0, 4_100);
export const verticalFpmIn = (value: unknown): number => numberIn(value, -33_000, 33_000);
export const headingDegIn = (value: unknown): number => numberIn(value, 0, 360) % 360;

export function isTime(timeUs: number): boolean {
  return timeUs >= EARLIEST_US && timeUs < LATEST_US;
}

/** Programs write 0, 0 for a position that they do not know. */
export function isPlace(latitude: number, longitude: number): boolean {
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && (latitude !== 0 || longitude !== 0);
}

/** The address in capitals. Undefined for a value that is not an address, such as 000000. */
export function addressIn(value: unknown): string | undefined {
  return typeof value === "string" && /^~?(?!0{6})[0-9a-f]{6}$/i.test(value)
    ? value.toUpperCase()
    : undefined;
}

/** Undefined for a blank callsign, and for one in which a decoder has marked a character as unreadable. */
export function callsignIn(value: unknown): string | undefined {
  const text = typeof value === "string" ? value.replace(/[@_ ]+$/, "").trim().toUpperCase() : "";
  return /^[A-Z0-9][A-Z0-9 ]{0,7}$/.test(text) && !/^0+$/.test(text) ? text : undefined;
}
