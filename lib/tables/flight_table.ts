/** The Parquet columns of the `flights` table. `summary` holds the summary whole, and most others repeat a field of it. */
import type { SchemaElement } from "hyparquet";
import type { ColumnSource } from "hyparquet-writer";
import { z } from "zod";
import { flightKey, type FlightSummary } from "../protocol/flight.ts";
import { parseTime } from "../protocol/time.ts";
import { listOfText, plain, text, time } from "./column_types.ts";
import { byPointTable } from "./layout.ts";
import type { RowGroup } from "./parquet_file.ts";
import type { TableSchema } from "./parquet_writer.ts";

/** What finds and checks the rest of a flight. */
const STORAGE = z.object({
  /** The key of the flight's record, even if that is gone. The file has a blank where the key follows from the summary. */
  key: z.string(),
  /** The SHA-256 of the record from which the rows were made. Blank for an imported flight that never had a record. */
  record_sha256: z.string(),
  /** The same record's MD5, which a bucket's listing gives without the record being fetched. */
  record_md5: z.string().optional(),
  /** False for a record without `readings`, as opposed to one with none. */
  has_readings: z.boolean(),
  /** The entry's `hasDetail`. The column `has_detail` is also false for an outline that has some detail again. */
  has_rows: z.boolean(),
  /** For each table, the number of the flight's rows and their checksum. */
  rows: z.object(byPointTable(() => z.tuple([z.int(), z.int()]))),
});

/** A row of the `flights` table. */
export interface FlightEntry {
  summary: FlightSummary;
  /** False once the flight's rows have left the tables of detail. */
  hasDetail: boolean;
  storage: Omit<z.infer<typeof STORAGE>, "has_rows">;
}

interface Kind {
  elements(name: string): SchemaElement[];
  /** Null for a value of another type, which a record from another program may have. */
  convert(value: unknown): unknown;
}

const TEXT: Kind = { elements: text, convert: (value) => typeof value === "string" ? value : null };
const TEXTS: Kind = { elements: listOfText, convert: (value) => value ?? null };
const YES_OR_NO: Kind = { elements: (name) => plain(name, "BOOLEAN"), convert: (value) => value === true };
const TIME: Kind = { elements: time, convert: (value) => BigInt(parseTime(value as string)) };
const COUNT: Kind = { elements: (name) => plain(name, "INT64"), convert: (value) => BigInt(value as number) };
const FEET: Kind = {
  elements: (name) => plain(name, "INT32"),
  convert: (value) => Math.abs(value as number) < 2 ** 30 ? Math.round(value as number) : null,
};

type FlightColumn = [name: string, kind: Kind, valueOf: (entry: FlightEntry) => unknown];

function field(name: keyof FlightSummary, kind: Kind): FlightColumn {
  return [name, kind, ({ summary }) => summary[name]];
}

function ofAircraft(name: string, kind: Kind): FlightColumn {
  return [name, kind, ({ summary }) => summary.aircraft[name]];
}

function storageTextOf({ summary, storage, hasDetail }: FlightEntry): string {
  return JSON.stringify({
    ...storage,
    key: storage.key === flightKey(summary) ? "" : storage.key,
    has_rows: hasDetail,
  });
}

const COLUMNS: FlightColumn[] = [
  ["flight_id", TEXT, ({ summary }) => summary._id],
  ofAircraft("icao_hex", TEXT),
  field("ident", TEXT),
  ofAircraft("registration", TEXT),
  ofAircraft("type_designator", TEXT),
  field("first_message", TIME),
  field("last_message", TIME),
  field("total_messages", COUNT),
  ["operator", TEXT, ({ summary }) => summary.operator?.airline_designator],
  ofAircraft("country", TEXT),
  ofAircraft("emitter_category", TEXT),
  ofAircraft("military", YES_OR_NO),
  field("origin", TEXT),
  field("destination", TEXT),
  field("squawk", TEXT),
  field("squawks", TEXTS),
  field("emergency", TEXT),
  field("min_altitude", FEET),
  field("max_altitude", FEET),
  field("matched_rules", TEXTS),
  field("receivers", TEXTS),
  field("receiver_sources", TEXTS),
  field("position_sources", TEXTS),
  field("end_reason", TEXT),
  ["has_detail", YES_OR_NO, ({ hasDetail, summary }) => hasDetail && summary.detail !== "outline"],
  ["summary", TEXT, ({ summary }) => JSON.stringify(summary)],
  ["storage", TEXT, storageTextOf],
];

export const FLIGHT_SCHEMA: TableSchema = {
  columnCount: COLUMNS.length,
  elements: COLUMNS.flatMap(([name, kind]) => kind.elements(name)),
};

/** A row of values, which takes far less memory than the entry's objects. */
export function flightRowOf(entry: FlightEntry): unknown[] {
  return COLUMNS.map(([, kind, valueOf]) => kind.convert(valueOf(entry)));
}

export function encodeFlights(rows: readonly unknown[][]): ColumnSource[] {
  return COLUMNS.map(([name, kind], index) => ({
    name,
    data: rows.map((row) => row[index]),
    statistics: index === 0 || kind === TIME,
  }));
}

/** An entry as JSON, which takes far less memory than its objects. */
export type EntryText = [summary: string, storage: string];

export async function entryTextsOf({ values, rowCount }: RowGroup): Promise<EntryText[]> {
  const [summaries, storages] = await Promise.all(["summary", "storage"].map(values));
  return Array.from({ length: rowCount }, (_, row) => [summaries![row] as string, storages![row] as string]);
}

export function decodeEntry([summaryText, storageText]: EntryText): FlightEntry {
  const { has_rows, ...storage } = STORAGE.parse(JSON.parse(storageText));
  const summary: FlightSummary = JSON.parse(summaryText);
  return { summary, hasDetail: has_rows, storage: { ...storage, key: storage.key || flightKey(summary) } };
}

export async function decodeEntries(group: RowGroup): Promise<FlightEntry[]> {
  return (await entryTextsOf(group)).map(decodeEntry);
}
