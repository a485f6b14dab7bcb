import type { AlertsDetail } from "./alert.ts";
import type { SourceTag } from "./frame.ts";
import type { HealthReport, HopName } from "./health.ts";
import type { SettingsDetail } from "./settings.ts";
import type { ArchiveStorage } from "./storage.ts";

export type RoleName =
  | "standalone"
  | "receiver"
  | "processor"
  | "archiver"
  | "agent"
  | "relay"
  | "store"
  | "bridge";

export interface DependencyStatus {
  name: string;
  available: boolean;
  /** When `available` last changed. */
  since: string;
  /** Why the dependency is unavailable, and what to do. */
  detail: string | null;
}

export interface FeedStatus {
  /** host:port */
  address: string;
  tag: SourceTag;
  state: "connecting" | "connected" | "down";
  since: string;
  format: "beast" | "avr" | "dump978" | null;
  frames: number;
  last_frame_at: string | null;
  /** What is wrong, and what to try. */
  detail: string | null;
  /** Present while the feed sends only what must be rejected. `reason` is a key of `rejected`. */
  unusable?: { since: string; count: number; reason: string };
}

export interface SpoolStatus {
  /** The file's name. */
  name: string;
  /** What `depth` counts: "frames", "flights", "alerts". */
  unit: string;
  depth: number;
  bytes: number;
  max_bytes: number;
  oldest_at: string | null;
}

export interface ProcessorStatus {
  id: number;
  alive: boolean;
  queue_depth: number | null;
}

/** Work that waits, and does not move. */
export interface Stall {
  /** The hop that should move the work. */
  hop: HopName;
  since: string;
  waiting: number;
  /** What `waiting` counts: "frames", "messages", "flights". */
  unit: string;
  /** True when the waiting items have been tried and have failed, while other items may still pass. */
  held_back: boolean;
  /** The latest error, if there was one. */
  cause: string | null;
}

export interface DiskStatus {
  free_bytes: number;
  total_bytes: number;
  days_left: number | null;
  /** As `days_left`, but null unless the disk has been filling throughout, and for an hour at least. */
  steady_days_left?: number | null;
}

/** The last half hour's frames, beside those of the same time on other days. */
export interface ReceptionDrop {
  frames_per_second: number;
  usual_frames_per_second: number;
}

/** The reply to GET /api/status. What a role cannot know is null. */
export interface Status {
  role: RoleName;
  id: string | number;
  instance: string;
  node: string;
  version: string;
  started_at: string;
  now: string;
  state: "running" | "suspended" | "stopping";
  queue: { depth: number | null };
  backlog: { backlogged: boolean; depth: number; bytes: number; oldest_at: string | null };
  broker: { available: boolean | null };
  fleet: {
    /** In binding order. */
    processors: ProcessorStatus[] | null;
    /** The queue `archive`, from a role that has just counted it. `depth` leaves out what a consumer holds. */
    archive_queue?: { depth: number; consumers: number };
  };
  /** Totals since the start. */
  counters: Record<string, number>;
  /** Each counter's recent growth per second. */
  rates: Record<string, number>;
  /** Current amounts, such as `active_flights` and `set_aside`. */
  gauges: Record<string, number>;
  /** Input that was skipped, by reason. */
  rejected: Record<string, number>;
  feeds: FeedStatus[];
  spools: SpoolStatus[];
  dependencies: DependencyStatus[];
  /** Absent in the heartbeat of an older release. */
  stalls?: Stall[];
  disk: DiskStatus | null;
  process: { cpu_percent: number; memory_bytes: number };
  /** What only one role has, under a name of its own: `relay`, `store`, `bridge`, `agent`. */
  detail: {
    /** True for an archiver that waits while another has the queue. */
    standby?: boolean;
    /** Why a search may miss flights, or null. */
    index_warning?: string | null;
    /** The names of the files in which damage was found since the start, if there are any. */
    damaged_files?: string[];
    alerts?: AlertsDetail;
    /** Absent in the heartbeat of an older release. */
    settings?: SettingsDetail;
    /** While a receiver hears far less than is usual for the hour. */
    reception_drop?: ReceptionDrop;
    /** Null until the archive has been measured, and in an archiver that stands by. */
    archive?: ArchiveStorage | null;
    [other: string]: unknown;
  };
  health: HealthReport;
}

/** A status without the conclusions that are drawn from it. A heartbeat carries this. */
export type Readings = Omit<Status, "health">;

/** A message that no retry made usable, as GET /api/set-aside lists it. */
export interface SetAsideMessage {
  id: number;
  /** Which of the role's inputs the message came from: "frames" or "flights". */
  kind: string;
  reason: string;
  at: string;
  bytes: number;
}
