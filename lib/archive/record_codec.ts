/** Reads flight records: the archive's objects, and the messages of the `archive` queue. */
import { constants, gunzipSync } from "node:zlib";
import { messageOf, NewerFormat, Unusable } from "../base/errors.ts";
import { FLIGHT_FORMAT_VERSION, type FlightRecord, MAX_SUMMARY_LENGTH } from "../protocol/flight.ts";
import {
  describeIssue,
  exceededJsonLimit,
  type Fields,
  isFields,
  type JsonLimits,
} from "../protocol/json.ts";
import { bySeries, type Series } from "../protocol/series.ts";
import { parseTime } from "../protocol/time.ts";
import { inOurSpelling } from "./python_record.ts";
import { SUMMARY } from "./summary_schema.ts";

export const MAX_RECORD_BYTES = 128 * 1024 * 1024;
/** Real tracks unpack to at most about 30 times their size, and a gzip bomb to 1,000 times. */
const MAX_EXPANSION = 100;
/** What any gzip may unpack to, however small it is. */
const ALWAYS_ALLOWED_BYTES = 16 * 1024 * 1024;
/** Several times what the largest stitched record has. */
const JSON_LIMITS: JsonLimits = { maxDepth: 32, maxContainers: 1_500_000, maxValues: 6_000_000 };

/** Reads a record of this program or of the Python SkyFollower, gzipped or not. */
export function decodeRecord(bytes: Uint8Array): FlightRecord {
  const { flight_path: _path, ...fields } = inOurSpelling(parseObject(bytes));
  if (typeof fields.format_version === "number" && fields.format_version > FLIGHT_FORMAT_VERSION) {
    throw new NewerFormat(
      `the flight has format version ${fields.format_version}, newer than this release's: upgrade SkyFollower`,
    );
  }
  const given = { ...fields, aircraft: flattened(fields.aircraft), ...bySeries(() => undefined) };
  if (JSON.stringify(given).length > MAX_SUMMARY_LENGTH) {
    throw new Unusable(
      `it is not a flight record: it has more than ${MAX_SUMMARY_LENGTH} characters outside its tracks`,
    );
  }
  const parsed = SUMMARY.safeParse(given);
  if (!parsed.success) throw new Unusable(`it is not a flight record: ${describeIssue(parsed.error)}`);
  const summary = parsed.data;
  // The Python processor lets a late frame move the end before the start.
  if (parseTime(summary.last_message) < parseTime(summary.first_message)) {
    [summary.first_message, summary.last_message] = [summary.last_message, summary.first_message];
  }
  const { _id, first_message, last_message, total_messages, squawk } = summary;
  if (summary.segments.length === 0) {
    summary.segments = [{ id: _id, first_message, last_message, total_messages }];
  }
  if (summary.squawks.length === 0 && squawk !== null) summary.squawks = [squawk];
  const record = {
    ...summary,
    ...bySeries((series) => checkedPoints(series, fields[series.name])),
  } as FlightRecord;
  if (fields.readings === undefined) delete record.readings;
  return record;
}

function notARecord(cause: unknown): Unusable {
  return new Unusable(`it is not a flight record: ${messageOf(cause)}`, { cause });
}

/** A record's JSON, whether or not it was gzipped. */
export function plainJsonOf(bytes: Uint8Array): Uint8Array {
  try {
    return bytes[0] === 0x1f && bytes[1] === 0x8b ? unpacked(bytes) : bytes;
  } catch (cause) {
    throw notARecord(cause);
  }
}

function parseObject(bytes: Uint8Array): Fields {
  const plain = plainJsonOf(bytes);
  let value: unknown;
  try {
    const excess = exceededJsonLimit(plain, JSON_LIMITS);
    if (excess) throw new Unusable(`its JSON ${excess}`);
    value = JSON.parse(new TextDecoder().decode(plain));
  } catch (cause) {
    throw notARecord(cause);
  }
  if (!isFields(value)) throw new Unusable("it is not a flight record: its JSON is not an object");
  return value;
}

function unpacked(gzipped: Uint8Array): Uint8Array {
  const allowedBytes = Math.max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * gzipped.length);
  const maxOutputLength = Math.min(MAX_RECORD_BYTES, allowedBytes);
  try {
    // A gzip ends with its unpacked size. Room for all of that at once spares a copy.
    const statedBytes = gzipped.subarray(-4).reduceRight((size, byte) => size * 256 + byte, 0);
    return gunzipSync(gzipped, {
      maxOutputLength,
      chunkSize: Math.min(statedBytes, maxOutputLength) + constants.Z_MIN_CHUNK,
    });
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new Unusable(`its ${gzipped.length} bytes unpack to more than the limit of ${maxOutputLength}`, {
      cause,
    });
  }
}

/** The Python processor nests the type's fields in `aircraft.aircraft`. */
function flattened(aircraft: unknown): unknown {
  if (!isFields(aircraft) || !isFields(aircraft.aircraft)) return aircraft;
  const { aircraft: nested, ...outer } = aircraft;
  return { ...nested as object, ...outer };
}

/** Checks the points without a schema, since a schema costs more for each point than everything else in the pipeline. */
function checkedPoints({ name, columns }: Series, value: unknown): unknown[] {
  const points = value ?? [];
  if (!Array.isArray(points)) throw new Unusable(`it is not a flight record: ${name} is no list`);
  // A value that an optional column cannot hold is kept as a field that this release does not know.
  const checked = columns.filter(({ isOptional }) => !isOptional);
  points.forEach((point: unknown, index) => {
    const isSound = isFields(point) && typeof point.timestamp === "string" &&
      parseTime(point.timestamp) >= 0 &&
      checked.every(({ name, isRequired }) =>
        typeof point[name] === "number" || (!isRequired && (point[name] ??= null) === null)
      );
    if (!isSound) throw new Unusable(`it is not a flight record: ${name}.${index} lacks a time or a number`);
  });
  return points;
}
