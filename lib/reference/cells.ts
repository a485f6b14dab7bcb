/** What the formats share in reading a cell. */
import type { Coordinates } from "../protocol/frame.ts";

export const AIRPORT_IDENT = /^[^\s:\p{Cc}]{2,16}$/u;

export function quoted(cell: string): string {
  return JSON.stringify(cell.slice(0, 40));
}

/** Null unless the cell is a number within the limit either way. A comma is taken for the decimal sign. */
export function decimalIn(cell: string, limit: number): number | null {
  const text = cell.replace("\u2212", "-").replace(",", ".");
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Math.abs(Number(text)) <= limit
    ? Number(text)
    : null;
}

/** The place that two cells give, or else a message that says which cell is wrong. */
export function coordinatesIn(latitudeCell: string, longitudeCell: string): Coordinates | string {
  const [latitude, longitude] = [decimalIn(latitudeCell, 90), decimalIn(longitudeCell, 180)];
  if (latitude === null) return `the latitude ${quoted(latitudeCell)} is not a number from -90 to 90`;
  if (longitude === null) return `the longitude ${quoted(longitudeCell)} is not a number from -180 to 180`;
  return { latitude, longitude };
}
