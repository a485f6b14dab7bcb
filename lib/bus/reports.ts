/** The `args` of heartbeats. Anyone may publish one, so each field that does not fit is read as unknown. */
import { z } from "zod";
import { objectOf } from "../protocol/schemas/named.ts";
import { SETTINGS_DETAIL } from "../protocol/schemas/settings.ts";
import { ROLE_NAME } from "../protocol/schemas/status.ts";
import { ARCHIVE_STORAGE } from "../protocol/schemas/storage.ts";
import { HOP_NAMES } from "../protocol/health.ts";
import type { Readings } from "../protocol/status.ts";
import { STATUS_TYPES } from "./key.ts";
import type { FleetInstance, Load, NodeReport, TaskReport } from "./types.ts";

/** The `args` of an instance's own Process status. */
export type InstanceReport =
  & Pick<
    FleetInstance,
    "role" | "id" | "version" | "console_url" | "supervised" | "suspendable" | "tasks" | "settings" | "status"
  >
  & { heartbeat_seconds: number };

const role = ROLE_NAME;
const id = z.union([z.string(), z.number()]);
export const OUTCOME = z.enum(["done", "failed", "refused"]);
const amount = z.number().nullable().catch(null);
const time = z.string().nullable();
const part = z.looseObject({});
const amounts = z.record(z.string(), z.number().nullable());

const figure = z.number().nullable();
const text = z.string();

/** The parts of a peer's status that `assess` and the console's archive panel rely on. */
const STATUS_OUTLINE = z.object({
  now: text,
  queue: z.object({ depth: figure }),
  backlog: part,
  broker: part,
  process: part,
  detail: z.object({
    alerts: z.object({
      destinations: z.array(z.object({ name: text, detail: text.nullable() })),
      episodes: z.array(text).optional(),
    }).optional(),
    archive: ARCHIVE_STORAGE.nullish(),
    settings: SETTINGS_DETAIL.optional(),
  }),
  counters: amounts,
  rates: amounts,
  gauges: amounts,
  rejected: amounts,
  feeds: z.array(z.object({
    address: text,
    since: text,
    last_frame_at: time,
    detail: text.nullable(),
    unusable: z.object({ since: text, count: z.number(), reason: text }).optional(),
  })),
  spools: z.array(z.object({ unit: text, depth: z.number(), bytes: z.number(), oldest_at: time })),
  dependencies: z.array(z.object({ name: text, since: text, detail: text.nullable() })),
  stalls: z.array(z.object({ hop: z.enum(HOP_NAMES), since: text, unit: text, cause: text.nullable() }))
    .optional(),
  disk: z.object({ free_bytes: z.number(), total_bytes: z.number(), days_left: figure }).nullable(),
  fleet: z.object({
    processors: z.array(z.object({ id: z.number(), alive: z.boolean(), queue_depth: figure })).nullable(),
    archive_queue: z.object({ depth: z.number(), consumers: z.number() }).optional(),
  }),
});

export const HEARTBEAT_SECONDS: z.ZodType<number> = z.number().positive().max(86_400).catch(20);

export const TASK_REPORT: z.ZodType<TaskReport> = objectOf("TaskReport", () => ({
  name: z.string(),
  running_since: time,
  every_seconds: amount,
  next_at: time,
  last: z.object({ at: z.string(), outcome: OUTCOME, text: z.string() }).nullable(),
}));

export const INSTANCE_REPORT: z.ZodType<InstanceReport> = z.object({
  role: role.nullable().catch(null),
  id: id.nullable().catch(null),
  version: z.string().nullable().catch(null),
  // The console makes a link of it.
  console_url: z.url({ protocol: /^https?$/ }).nullable().catch(null),
  heartbeat_seconds: HEARTBEAT_SECONDS,
  supervised: z.boolean().catch(false),
  suspendable: z.boolean().catch(false),
  tasks: z.array(TASK_REPORT).catch([]),
  settings: z.record(z.string(), z.string()).catch({}),
  status: z.custom<Readings>((value) => STATUS_OUTLINE.safeParse(value).success).nullable().catch(null),
});

export const NODE: z.ZodType<NodeReport> = objectOf("NodeReport", () => ({
  hw_commands: z.array(z.string()),
  mac: z.string().nullable(),
  cpus: z.number(),
  load_average: z.number(),
  memory_total_bytes: z.number(),
  memory_available_bytes: z.number(),
  uptime_seconds: z.number(),
  children: z.array(z.object({
    instance: z.string(),
    role,
    id,
    state: z.enum(STATUS_TYPES),
    pid: amount,
    restarts: z.number(),
    last_error: z.string().nullable(),
  })),
}));

export const NODE_REPORT: z.ZodType<NodeReport | null> = NODE.nullable().catch(null);

export const LOAD: z.ZodType<Load> = objectOf("Load", () => ({
  cpu_percent: amount,
  memory_bytes: amount,
  rates: z.record(z.string(), z.number()).catch({}),
  queue_depth: amount,
  backlog_depth: amount,
}));

/** The `args` of an answer. */
export const ANSWERED = z.object({
  outcome: OUTCOME,
  command: z.object({ key: z.string(), from: z.string().nullish(), args: part }),
});

export function loadOf(status: Readings): Load {
  return {
    ...status.process,
    rates: status.rates,
    queue_depth: status.queue.depth,
    backlog_depth: status.backlog.depth,
  };
}
