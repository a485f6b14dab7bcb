/** Reads flight records: the archive's objects, and the messages of the `archive` queue. */
import { constants, gunzipSync } from "node:zlib";
import { z } from "zod";
import { messageOf, NewerFormat, Unusable } from "../base/errors.ts";
import {
  EMERGENCIES,
  FLIGHT_FORMAT_VERSION,
  type FlightRecord,
  MAX_SUMMARY_LENGTH,
  type Segment,
  type SegmentSummary,
} from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import {
  describeIssue,
  exceededJsonLimit,
  type Fields,
  isFields,
  type JsonLimits,
} from "../protocol/json.ts";
import { bySeries, type Series } from "../protocol/series.ts";
import { formatTime, parseTime } from "../protocol/time.ts";
import { inOurSpelling } from "./python_record.ts";

export const MAX_RECORD_BYTES = 128 * 1024 * 1024;
/** Real tracks unpack to at most about 30 times their size, and a gzip bomb to 1,000 times. */
const MAX_EXPANSION = 100;
/** What any gzip may unpack to, however small it is. */
const ALWAYS_ALLOWED_BYTES = 16 * 1024 * 1024;
/** Several times what the largest stitched record has. */
const JSON_LIMITS: JsonLimits = { maxDepth: 32, maxContainers: 1_500_000, maxValues: 6_000_000 };
/** Above a record's 2,000 segments. */
const MAX_LIST_ITEMS = 10_000;

const time = z.string().transform(parseTime).refine((timeUs) => timeUs >= 0, "is no ISO 8601 time")
  .transform(formatTime);
const count = z.int().min(0);
const orNull = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | null> =>
  schema.nullish().transform((value) => value ?? null);
/** Stops at the first wrong item. `z.array` makes an object for each wrong item, and there can be millions. */
const listOf = <Value>(schema: z.ZodType<Value>): z.ZodType<Value[]> =>
  z.array(z.unknown()).max(MAX_LIST_ITEMS).nullish().transform((items, context) => {
    const values: Value[] = [];
    for (const item of items ?? []) {
      const parsed = schema.safeParse(item);
      if (!parsed.success) {
        const { path, message } = parsed.error.issues[0];
        context.addIssue({ code: "custom", path: [values.length, ...path], message });
        return z.NEVER;
      }
      values.push(parsed.data);
    }
    return values;
  });
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && value as number >= 0;
const isRange = (value: unknown): boolean =>
  Array.isArray(value) && value.length === 2 && value.every(isCount);
const rangesByName = z.custom<Segment["frames"]>(
  (value) =>
    isFields(value) && Object.values(value).every((list) => Array.isArray(list) && list.every(isRange)),
  "must be lists of [from, to] by name",
);
/** An ID becomes part of a key. */
const id = z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits or hyphens");

const triples = z.custom<[number, number, number][]>(
  (rows) =>
    Array.isArray(rows) && rows.length <= MAX_LIST_ITEMS &&
    rows.every((row) => Array.isArray(row) && row.length >= 3 && row.every(Number.isFinite)),
  "must be a list of three numbers each",
);
const RECEPTION = z.looseObject({
  receiver: z.string(),
  frames: count,
  station: z.looseObject({ latitude: z.number(), longitude: z.number() }).optional(),
  max_range_m: z.number().optional(),
  range_by_bearing: triples.optional(),
  signal: z.number().optional(),
  signal_peak: z.number().optional(),
  signal_samples: count.optional(),
  signal_sum: z.number().optional(),
  signal_by_distance: triples.optional(),
});

const SEGMENT_SUMMARY = {
  receiver_sources: listOf(z.string().toUpperCase().pipe(z.enum(SOURCE_TAGS))),
  receivers: listOf(z.string()),
  force_archive: z.boolean().nullish().transform(Boolean),
  ident: orNull(z.string().max(64)),
  operator: orNull(z.looseObject({ airline_designator: z.string().nullish() })),
  squawk: orNull(z.string()),
  squawks: listOf(z.string()),
  emergency: orNull(z.enum(EMERGENCIES)),
  origin: orNull(z.string()),
  destination: orNull(z.string()),
  matched_rules: listOf(z.string()),
  end_reason: z.string().nullish().transform((reason) => reason ?? "silence"),
  squawk_changes: listOf(z.looseObject({ timestamp: time, squawk: z.string() })).optional(),
  advisories: listOf(z.looseObject({ timestamp: time, last_heard: time, advisory: z.string() })).optional(),
  reception: listOf(RECEPTION).optional(),
} satisfies Record<keyof SegmentSummary, z.ZodType>;

const RECORDING_SPAN = z.looseObject({
  stream: z.string(),
  first_message: time,
  last_message: time,
  first_hashes: listOf(z.int()).optional(),
  last_hashes: listOf(z.int()).optional(),
});

const SEGMENT = z.looseObject({
  id,
  first_message: time,
  last_message: time,
  total_messages: count,
  frames: rangesByName.optional(),
  heard_us: rangesByName.optional(),
  heard_by: z.custom<Segment["heard_by"]>(isFields, "must be stations by stream").optional(),
  not_before: time.optional(),
  not_after: time.optional(),
  ttl_seconds: z.number().min(0).optional(),
  ground_ident: z.string().max(64).nullish(),
  summary: z.looseObject(SEGMENT_SUMMARY).optional(),
  recordings: listOf(RECORDING_SPAN).optional(),
});

const {
  receiver_sources,
  receivers,
  force_archive,
  end_reason,
  squawk_changes,
  advisories,
  reception,
  ...DETAILS
} = SEGMENT_SUMMARY;

/** In the order of a record's JSON. */
const SUMMARY = z.looseObject({
  _id: id,
  format_version: z.int().min(1).default(FLIGHT_FORMAT_VERSION),
  first_message: time,
  last_message: time,
  total_messages: count,
  receiver_sources,
  receivers,
  force_archive,
  aircraft: z.looseObject({
    icao_hex: z.string().regex(/^~?[0-9a-f]{6}$/i, "must be six hex digits").toUpperCase(),
    registration: z.string().nullish(),
    type_designator: z.string().nullish(),
  }),
  ...DETAILS,
  segments: listOf(SEGMENT),
  end_reason,
  squawk_changes,
  advisories,
  reception,
  min_altitude: z.number().optional(),
  max_altitude: z.number().optional(),
  max_velocity: z.number().optional(),
  pending_reading: z.looseObject({ timestamp: time }).optional(),
  position_sources: listOf(z.string()).optional(),
  movements: listOf(z.looseObject({})).optional(),
});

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
