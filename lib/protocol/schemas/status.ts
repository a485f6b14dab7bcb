/** Describes the types of ../status.ts in /api/openapi.json. */
import { z } from "zod";
import { SOURCE_TAGS } from "../frame.ts";
import { HOP_NAMES } from "../health.ts";
import type {
  DependencyStatus,
  FeedStatus,
  ProcessorStatus,
  Readings,
  RoleName,
  SetAsideMessage,
  SpoolStatus,
  Status,
} from "../status.ts";
import { HEALTH_REPORT } from "./health.ts";
import { exactly, named, objectOf, time } from "./named.ts";

export const ROLE_NAME: z.ZodType<RoleName> = exactly(
  "RoleName",
  () => z.enum(["standalone", "receiver", "processor", "archiver", "agent", "relay", "store", "bridge"]),
);

export const DEPENDENCY_STATUS: z.ZodType<DependencyStatus> = objectOf("DependencyStatus", () => ({
  name: z.string(),
  available: z.boolean(),
  since: time(),
  detail: z.string().nullable(),
}));

export const FEED_STATUS: z.ZodType<FeedStatus> = objectOf("FeedStatus", () => ({
  address: z.string(),
  tag: z.enum(SOURCE_TAGS),
  state: z.enum(["connecting", "connected", "down"]),
  since: time(),
  format: z.enum(["beast", "avr", "dump978"]).nullable(),
  frames: z.int(),
  last_frame_at: time().nullable(),
  detail: z.string().nullable(),
  unusable: z.object({ since: time(), count: z.int(), reason: z.string() }).optional(),
}));

const SPOOL_STATUS: z.ZodType<SpoolStatus> = objectOf("SpoolStatus", () => ({
  name: z.string(),
  unit: z.string(),
  depth: z.int(),
  bytes: z.int(),
  max_bytes: z.number(),
  oldest_at: time().nullable(),
}));

const PROCESSOR_STATUS: z.ZodType<ProcessorStatus> = objectOf("ProcessorStatus", () => ({
  id: z.int(),
  alive: z.boolean(),
  queue_depth: z.int().nullable(),
}));

/** The fields of `detail` come from later layers, so roles/status_detail.ts describes them under the same name. */
const STATUS_DETAIL = named("StatusDetail", () => z.looseObject({})) as z.ZodType<Status["detail"]>;

const readingFields = () => ({
  role: ROLE_NAME,
  id: z.union([z.string(), z.int()]),
  instance: z.string(),
  node: z.string(),
  version: z.string(),
  started_at: time(),
  now: time(),
  state: z.enum(["running", "suspended", "stopping"]),
  queue: z.object({ depth: z.int().nullable() }),
  backlog: z.object({
    backlogged: z.boolean(),
    depth: z.int(),
    bytes: z.int(),
    oldest_at: time().nullable(),
  }),
  broker: z.object({ available: z.boolean().nullable() }),
  fleet: z.object({
    processors: z.array(PROCESSOR_STATUS).nullable(),
    archive_queue: z.object({ depth: z.int(), consumers: z.int() }).optional(),
  }),
  counters: z.record(z.string(), z.number()).describe("Totals since the start"),
  rates: z.record(z.string(), z.number()).describe("Each counter's recent growth per second"),
  gauges: z.record(z.string(), z.number()),
  rejected: z.record(z.string(), z.number()).describe("Input that was skipped, by reason"),
  feeds: z.array(FEED_STATUS),
  spools: z.array(SPOOL_STATUS),
  dependencies: z.array(DEPENDENCY_STATUS),
  stalls: z.array(z.object({
    hop: z.enum(HOP_NAMES),
    since: time(),
    waiting: z.int(),
    unit: z.string(),
    held_back: z.boolean(),
    cause: z.string().nullable(),
  })).optional(),
  disk: z.object({
    free_bytes: z.number(),
    total_bytes: z.number(),
    days_left: z.number().nullable(),
    steady_days_left: z.number().nullable().optional(),
  })
    .nullable(),
  process: z.object({ cpu_percent: z.number(), memory_bytes: z.number() }),
  detail: STATUS_DETAIL,
});

export const READINGS: z.ZodType<Readings> = objectOf("Readings", readingFields);

export const STATUS: z.ZodType<Status> = objectOf(
  "Status",
  () => ({ ...readingFields(), health: HEALTH_REPORT }),
);

export const PROBE = named("Probe", () => z.object({ status: z.string().describe("Always `ok`") }));

const SET_ASIDE_MESSAGE: z.ZodType<SetAsideMessage> = objectOf("SetAsideMessage", () => ({
  id: z.int(),
  kind: z.string(),
  reason: z.string(),
  at: time(),
  bytes: z.int(),
}));

export const SET_ASIDE_LIST = named("SetAsideList", () => z.object({ messages: z.array(SET_ASIDE_MESSAGE) }));

export const RETRY_RESULT = named(
  "RetryResult",
  () => z.object({ retried: z.int(), still_unusable: z.int() }),
);
