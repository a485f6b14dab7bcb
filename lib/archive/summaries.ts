/**
 * Where the index keeps its summaries. A new one is a row of `fresh`. Once its block is full it is compressed together
 * with its neighbours, to a fifth of its size. A row of version 0.1.0 has its summary in `flights` itself until then.
 */
import { flightKey, type FlightSummary } from "../protocol/flight.ts";
import type { Database, SqlValue } from "../runtime/database.ts";
import { BLOCK_ROWS } from "./columns.ts";
import { compressed, decompressed } from "./compression.ts";
import { shortTextOf, summaryIn } from "./short_summary.ts";
import { release } from "../runtime/release.ts";

/** Reading one summary unpacks this many. */
const PACK_ROWS = 32;
const NEWLINE = 0x0a;
const decoder = new TextDecoder();

export interface SummaryRow {
  number: number;
  firstNumber: number;
  key: string;
  summary: FlightSummary;
}

/** Whether the flight is an outline is a column of `flights`, since that can change once the summary is packed. */
export function addSummary(db: Database, number: number, summary: FlightSummary): void {
  const rest = summary.detail === "outline" ? { ...summary, detail: undefined } : summary;
  db.run("INSERT OR REPLACE INTO fresh VALUES (?, ?)", number, shortTextOf(rest));
}

/** Writes the packs that have a summary which is not packed. A pack has a line for each number, empty where none is. */
export function packSummaries(db: Database, block: number): void {
  for (let first = block * BLOCK_ROWS; first < (block + 1) * BLOCK_ROWS; first += PACK_ROWS) {
    const rows = db.all<{ number: number; text: string }>(
      "SELECT number, coalesce(text, summary) AS text FROM flights LEFT JOIN fresh USING (number) WHERE number >= ? AND number < ?",
      ...[first, first + PACK_ROWS],
    );
    if (rows.every(({ text }) => text === "")) continue;
    const lines = new Array<string>(PACK_ROWS).fill("");
    const packed = packReader(db);
    for (const { number, text } of rows) lines[number - first] = text || packed(number);
    db.run(
      "INSERT OR REPLACE INTO packs VALUES (?, ?)",
      first / PACK_ROWS,
      compressed(lines.join("\n")),
    );
  }
  const span = [block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS];
  db.run("DELETE FROM fresh WHERE number >= ? AND number < ?", ...span);
  db.run("UPDATE flights SET summary = '' WHERE number >= ? AND number < ? AND summary != ''", ...span);
}

/** Reads packed summaries, and keeps only the last pack. */
function packReader(db: Database): (number: number) => string {
  let last: { pack: number; bytes: Uint8Array } | undefined;
  return (number) => {
    const pack = Math.floor(number / PACK_ROWS);
    if (last?.pack !== pack) {
      const row = db.get<{ data: Uint8Array }>("SELECT data FROM packs WHERE pack = ?", pack);
      const bytes = decompressed(row?.data ?? new Uint8Array(1));
      if (last) release(last.bytes);
      last = { pack, bytes };
    }
    let start = 0;
    for (let line = 0; line < number % PACK_ROWS; line++) start = last.bytes.indexOf(NEWLINE, start) + 1;
    const end = last.bytes.indexOf(NEWLINE, start);
    return decoder.decode(last.bytes.subarray(start, end < 0 ? undefined : end));
  };
}

/** The rows of `flights` that fit `where`. A key is stored only where it does not follow from the summary. */
export function selectRows(db: Database, where: string, ...values: SqlValue[]): SummaryRow[] {
  const sql =
    `SELECT number, first_number AS firstNumber, key, is_outline AS isOutline, coalesce(text, summary) AS text
               FROM flights LEFT JOIN fresh USING (number) WHERE ${where}`;
  const packed = packReader(db);
  return db.all<Omit<SummaryRow, "summary"> & { isOutline: number; text: string }>(sql, ...values)
    .map(({ isOutline, text, number, firstNumber, key }) => {
      const summary = summaryIn(text || packed(number));
      if (isOutline) summary.detail = "outline";
      return { number, firstNumber, key: key || flightKey(summary), summary };
    });
}

/** By number. A flight that has been removed is left out. */
export function rowsNumbered(db: Database, numbers: readonly number[]): Map<number, SummaryRow> {
  const rows = selectRows(db, "number IN (SELECT value FROM json_each(?))", JSON.stringify(numbers));
  return new Map(rows.map((row) => [row.number, row]));
}
