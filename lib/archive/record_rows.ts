/** Turns a record's object into the rows of the tables. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { Unusable } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { type FlightRecord, type FlightSummary, summaryOf } from "../protocol/flight.ts";
import { POSITIONS, READINGS, VELOCITIES } from "../protocol/series.ts";
import { release } from "../runtime/release.ts";
import { ExpectedBytes, PointScanner } from "../tables/point_scanner.ts";
import { rowsOf } from "../tables/rows.ts";
import { type RecordRows, type TabledFlight, tabledFlightOf } from "../tables/tabled_flight.ts";
import { type Path, pathOfPositions } from "./path.ts";
import { decodeRecord, plainJsonOf } from "./record_codec.ts";

/** What stands between the parts of one of our own records, in their order. */
const [BEGIN_POSITIONS, BEGIN_VELOCITIES, BEGIN_READINGS, BEGIN_PATH, END_PATH, END_RECORD] = [
  ',"positions":[',
  ',"velocities":[',
  ',"readings":[',
  ',"flight_path":{"type":"Feature","properties":{},"geometry":{"type":"LineString","coordinates":[',
  "]}}",
  "}",
].map((text) => new ExpectedBytes(text));
const QUOTE = 0x22;
const LARGE_BYTES = 256 * 1024;

export function rowsOfRecord(record: FlightRecord): RecordRows {
  return {
    summary: summaryOf(record),
    positions: rowsOf(POSITIONS, record.positions),
    velocities: rowsOf(VELOCITIES, record.velocities),
    readings: record.readings && rowsOf(READINGS, record.readings),
  };
}

/** The same as `rowsOfRecord` gives, or null for JSON that is not laid out as ours is. */
export function scanRecord(json: Uint8Array): RecordRows | null {
  const bytes = new Uint8Array(json.buffer, json.byteOffset, json.length);
  const summaryEnd = Buffer.from(json.buffer, json.byteOffset, json.length).indexOf(BEGIN_POSITIONS.bytes);
  if (summaryEnd < 0) return null;
  const scanner = new PointScanner(bytes, summaryEnd + BEGIN_POSITIONS.bytes.length);
  const positions = scanner.rows(POSITIONS);
  const velocities = positions && scanner.skip(BEGIN_VELOCITIES) && scanner.rows(VELOCITIES);
  const readings = velocities && scanner.skip(BEGIN_READINGS) ? scanner.rows(READINGS) : undefined;
  if (!positions || !velocities || readings === null) return null;
  if (scanner.skip(BEGIN_PATH)) {
    // The path follows from the positions. Without a quote, what is left of the record can hold no other field.
    if (bytes.includes(QUOTE, scanner.at)) return null;
    scanner.at = bytes.length - END_PATH.bytes.length - END_RECORD.bytes.length;
    if (!scanner.skip(END_PATH)) return null;
  }
  const summary = scanner.skip(END_RECORD) && scanner.at === bytes.length &&
    summaryIn(bytes.subarray(0, summaryEnd));
  return summary ? { summary, positions, velocities, readings } : null;
}

/** Reads the summary from the start of a record. Null when the "positions" that were found belong to a nested object. */
function summaryIn(opening: Uint8Array): FlightSummary | null {
  try {
    const record = decodeRecord(Buffer.concat([opening, END_RECORD.bytes]));
    return record.readings ? null : summaryOf(record);
  } catch (error) {
    if (error instanceof Unusable) return null;
    throw error;
  }
}

/** Throws `Unusable` as `decodeRecord` does. */
export function rowsOfObject(object: Uint8Array): RecordRows {
  const json = plainJsonOf(object);
  const rows = scanRecord(json) ?? rowsOfRecord(decodeRecord(json));
  // Freeing the JSON at once keeps that of many flights from piling up. A small buffer may be shared, and is left
  // alone.
  if (json !== object && json.length > LARGE_BYTES) (json.buffer as ArrayBuffer).transfer(0);
  return rows;
}

/** What the index holds of a flight. */
export interface IndexedParts {
  summary: FlightSummary;
  path: Path;
}

/** Throws `Unusable` as `decodeRecord` does. */
export function indexedPartsOf(object: Uint8Array): IndexedParts {
  const { summary, positions, velocities } = rowsOfObject(object);
  const path = pathOfPositions(positions, summary);
  release(positions.timesUs, velocities.timesUs);
  return { summary, path };
}

export function tabledObject(key: string, object: Uint8Array): TabledFlight {
  const flight = tabledFlightOf(rowsOfObject(object), key, sha256Hex(object));
  flight.entry.storage.record_md5 = createHash("md5").update(object).digest("hex");
  return flight;
}
