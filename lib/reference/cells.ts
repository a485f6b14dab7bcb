/** What the formats share in reading a cell. */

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
