/** What a flight record must have outside its tracks. Fields that this release does not know are kept. */
import { z } from "zod";
import {
  EMERGENCIES,
  FLIGHT_FORMAT_VERSION,
  type FlightSummary,
  type Segment,
  type SegmentSummary,
} from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import { isFields } from "../protocol/json.ts";
import { formatTime, parseTime } from "../protocol/time.ts";

/** Above a record's 2,000 segments. */
const MAX_LIST_ITEMS = 10_000;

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

function summarySchema(): z.ZodType {
  const time = z.string().transform(parseTime).refine((timeUs) => timeUs >= 0, "is no ISO 8601 time")
    .transform(formatTime);
  const count = z.int().min(0);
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
  const stationReception = z.looseObject({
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

  const segmentSummary = {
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
    reception: listOf(stationReception).optional(),
  } satisfies Record<keyof SegmentSummary, z.ZodType>;

  const recordingSpan = z.looseObject({
    stream: z.string(),
    first_message: time,
    last_message: time,
    first_hashes: listOf(z.int()).optional(),
    last_hashes: listOf(z.int()).optional(),
  });

  const segment = z.looseObject({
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
    summary: z.looseObject(segmentSummary).optional(),
    recordings: listOf(recordingSpan).optional(),
  });

  const {
    receiver_sources,
    receivers,
    force_archive,
    end_reason,
    squawk_changes,
    advisories,
    reception,
    ...details
  } = segmentSummary;

  /** In the order of a record's JSON. */
  return z.looseObject({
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
    ...details,
    segments: listOf(segment),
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
}

/** The schema is built at its first use, since a process that only writes new flights never needs it. */
export const SUMMARY = z.lazy(summarySchema) as z.ZodType<FlightSummary>;
