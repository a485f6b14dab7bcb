/**
 * A summary as the index stores it. The two tables of a station's reception are most of a summary, and compress to two
 * thirds when they are laid out by column, with whole numbers as differences. Pure.
 */
import type { FlightSummary } from "../protocol/flight.ts";

const TABLES = ["range_by_bearing", "signal_by_distance"] as const;
const COLUMNS = [0, 1, 2];

type Table = number[][];
interface ByColumn {
  columns: Table;
}

function byColumn(table: Table): Table | ByColumn {
  const columns = COLUMNS.map((at) => table.map((row) => row[at]));
  const isPlain = table.every((row) => row.length === COLUMNS.length) &&
    columns.every((column) => column.every((value) => Math.abs(value) < 2 ** 40));
  if (!isPlain) return table;
  return {
    columns: columns.map((column) =>
      column.every(Number.isInteger) ? column.map((value, at) => value - (column[at - 1] ?? 0)) : column
    ),
  };
}

function byRow({ columns }: ByColumn): Table {
  for (const column of columns.filter((values) => values.every(Number.isInteger))) {
    for (let at = 1; at < column.length; at++) column[at] += column[at - 1];
  }
  return columns[0].map((first, at) => [first, columns[1][at], columns[2][at]]);
}

export function shortTextOf(summary: FlightSummary): string {
  const reception = summary.reception?.map((station) => ({
    ...station,
    ...Object.fromEntries(TABLES.flatMap((name) => station[name] ? [[name, byColumn(station[name])]] : [])),
  }));
  return JSON.stringify({ ...summary, reception });
}

/** Reads what `shortTextOf` wrote, or a summary's plain JSON. */
export function summaryIn(text: string): FlightSummary {
  const summary = JSON.parse(text);
  for (const station of summary.reception ?? []) {
    for (const name of TABLES) if (station[name]?.columns) station[name] = byRow(station[name]);
  }
  return summary;
}
