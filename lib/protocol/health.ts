/** The `health` field of /api/status. `lib/health` works it out, and everything that shows health reads it. */

/**
 * From best to worst. "unknown" means that no problem is seen, but that a part of the way to the archive cannot be
 * seen.
 */
export const HEALTH_STATES = ["healthy", "unknown", "warning", "failing"] as const;
export type HealthState = (typeof HEALTH_STATES)[number];

/** The places that a frame passes on its way to the archive. */
export const HOP_NAMES = [
  "feeds",
  "receiver",
  "relay",
  "store",
  "bridge",
  "broker",
  "processor",
  "archiver",
  "archive",
] as const;
export type HopName = (typeof HOP_NAMES)[number];

export const PROBLEM_KINDS = [
  "outage",
  "stalled",
  "held_back",
  "frames_lost",
  "feed",
  "missing_role",
  "lost_instance",
  "suspended",
  "catching_up",
  "disk_filling",
  "destination",
  "upkeep",
] as const;
export type ProblemKind = (typeof PROBLEM_KINDS)[number];

export interface Problem {
  kind: ProblemKind;
  /** "failing" means that frames or flights are held up or lost. */
  severity: "warning" | "failing";
  /** The hop that the problem marks, with a word or two for the mark. */
  hop: HopName | null;
  label: string;
  /** The instance and the node that have the problem. Null for a problem of the whole fleet. */
  instance: string | null;
  node: string | null;
  /** What has happened, and what it costs. */
  title: string;
  /** Why, and what to do. */
  advice: string;
}

/** Such as 306 "messages" "queued". */
export interface Holding {
  /** Null when the count is not known. */
  count: number | null;
  unit: string;
  place: string;
}

export interface Hop {
  name: HopName;
  /** Such as "RabbitMQ" or "Processors". */
  title: string;
  state: HealthState;
  /** The state in a word or two. */
  label: string;
  holds: Holding[];
  /** What the hop passes to the next hop. Null when that is not known. */
  flow: { per_second: number; unit: string } | null;
}

export interface ProcessorHealth {
  id: number;
  state: "running" | "suspended" | "stalled" | "down" | "unknown";
  queue_depth: number | null;
}

export interface InstanceHealth {
  instance: string;
  node: string | null;
  state: HealthState;
  /** False when the instance has not reported lately, so that its last figures may no longer hold. */
  current: boolean;
  /** True while the instance passes nothing on, whatever its average rates still say. */
  halted: boolean;
  /** The label and the title of its worst problem. */
  label: string | null;
  problem: string | null;
}

export interface HealthReport {
  /** The state of the whole way from the feeds to the archive, as far as this instance can tell. */
  state: HealthState;
  /** Why this instance cannot vouch for the whole way. Null when the instance can. */
  blind_spot: string | null;
  /** What fails /readyz: this instance's own dependencies and stalls, by name. Empty while the instance is ready. */
  unready: string[];
  /** Worst first. A cause that several instances report is listed once. */
  problems: Problem[];
  /** The pipeline, and then the way from the relay to the broker if there is one. */
  paths: Hop[][];
  /** In binding order. Null when no list is known. */
  processors: ProcessorHealth[] | null;
  instances: InstanceHealth[];
}

/** What a status holds until its health has been worked out. */
export const NOT_ASSESSED: Readonly<HealthReport> = {
  state: "unknown",
  blind_spot: null,
  unready: [],
  problems: [],
  paths: [],
  processors: null,
  instances: [],
};

/** The server that this instance goes through: RabbitMQ, or a relay where it has no RabbitMQ. */
export function uplinkOf({ paths }: HealthReport): Hop | undefined {
  const hops = paths.flat();
  return hops.find(({ name }) => name === "broker") ?? hops.find(({ name }) => name === "relay");
}
