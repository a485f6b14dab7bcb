/** A flight as the tables hold it, and the record that it stands for. Pure. */
import { flightKey, type FlightRecord, type FlightSummary } from "../protocol/flight.ts";
import { bySeries, POSITIONS, READINGS, VELOCITIES } from "../protocol/series.ts";
import type { FlightEntry } from "./flight_table.ts";
import { byPointTable, POINT_TABLES, type PointTable } from "./layout.ts";
import { pathOf } from "./outline.ts";
import { checksumOf, emptyRows, packedRowsOf, pointsOf, type Rows } from "./rows.ts";
import { type PackedFlight, wholeTracks } from "../protocol/tracks.ts";

export interface TabledFlight {
  entry: FlightEntry;
  rows: Record<PointTable, Rows>;
}

function described(entry: FlightEntry, rows: TabledFlight["rows"]): TabledFlight {
  const counted = byPointTable<[number, number]>((
    table,
  ) => [rows[table].timesUs.length, checksumOf(rows[table])]);
  return { entry: { ...entry, storage: { ...entry.storage, rows: counted } }, rows };
}

/** The flight with these rows of detail, and with the path that follows from them. */
export function withDetail(entry: FlightEntry, detail: Omit<TabledFlight["rows"], "paths">): TabledFlight {
  return described(entry, { ...detail, paths: pathOf(detail.positions, entry.summary.detail === "outline") });
}

export function asOutline(entry: FlightEntry, paths: Rows): TabledFlight {
  const rows = { ...byPointTable((table) => emptyRows(POINT_TABLES[table], 0)), paths };
  return described({ ...entry, hasDetail: false }, rows);
}

/** A record, with its points as rows. */
export interface RecordRows {
  summary: FlightSummary;
  positions: Rows;
  velocities: Rows;
  readings?: Rows;
}

/** `sha256` is that of the record's object. */
export function tabledFlightOf(record: RecordRows, key: string, sha256: string): TabledFlight {
  const { summary, positions, velocities, readings = emptyRows(READINGS, 0) } = record;
  const rows = byPointTable((): [number, number] => [0, 0]);
  const storage = { key, record_sha256: sha256, has_readings: record.readings !== undefined, rows };
  return withDetail({ summary, hasDetail: true, storage }, { positions, velocities, readings });
}

/** Converts a finished flight that goes into the tables without ever being a record. */
export function tabledWithoutRecord(flight: PackedFlight): TabledFlight {
  const whole = wholeTracks(flight);
  const rows = bySeries((series) => packedRowsOf(series, whole[series.name]));
  return tabledFlightOf({ summary: flight.summary, ...rows }, flightKey(flight.summary), "");
}

/** The summary as users get it, which says when only the outline is left. */
export function shownSummary({ summary, hasDetail }: FlightEntry): FlightSummary {
  return hasDetail ? summary : { ...summary, detail: "outline" };
}

export function recordOf({ entry, rows }: TabledFlight): FlightRecord {
  return {
    ...shownSummary(entry),
    positions: pointsOf(POSITIONS, entry.hasDetail ? rows.positions : rows.paths),
    velocities: pointsOf(VELOCITIES, rows.velocities),
    ...entry.storage.has_readings && { readings: pointsOf(READINGS, rows.readings) },
  };
}
