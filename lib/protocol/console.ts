import type { Coordinates } from "./frame.ts";
import type { RoleName } from "./status.ts";

/** GET /api/session: what the console needs before it can draw anything. */
export interface Session {
  /** "closed": it listens beyond loopback with no ADMIN_TOKEN, so nobody can log in. */
  access: "open" | "logged_in" | "login_needed" | "closed";
  /** Null until access is given. */
  site: Site | null;
}

export interface Site {
  role: RoleName;
  instance: string;
  station: Coordinates | null;
  tile_url: string | null;
  tile_credit: string | null;
}

/** GET /api/status/history: the last hour, oldest first. */
export interface StatusHistory {
  interval_seconds: number;
  /** Seconds since 1970. */
  times: number[];
  /** `queue`, `backlog`, `broker`, `processors`, `cpu`, `memory`, `rate.NAME`, `gauge.NAME`, `spool.NAME`. */
  series: Record<string, (number | null)[]>;
}

/** A peer that a merged answer lacks. */
export interface Missing {
  instance: string;
  reason: string;
}
