import type { DestinationStatus, RecentAlert } from "./alert.ts";
import { EMERGENCY_SQUAWKS, type LiveFlight } from "./flight.ts";
import type { Coordinates } from "./frame.ts";
import type { PositionSource } from "./radio.ts";
import type { RoleName } from "./status.ts";
import type { UnitSystem } from "./units.ts";

/** GET /api/session: what the console needs before it can draw anything. */
export interface Session {
  /**
   * "closed": the server listens beyond loopback with no ADMIN_TOKEN, so nobody can log in. "viewer" has given
   * VIEWER_TOKEN, and "public" is a viewer under PUBLIC_VIEW.
   */
  access: "open" | "logged_in" | "login_needed" | "closed" | "viewer" | "public";
  /** Null until access is given. */
  site: Site | null;
}

export interface Site {
  role: RoleName;
  instance: string;
  station: Coordinates | null;
  /** The ground at the station. */
  elevation_ft: number | null;
  /** An IANA name, such as Europe/London. */
  timezone: string;
  tile_url: string | null;
  tile_credit: string | null;
  units: UnitSystem;
  /** The server's time, for a browser whose own clock is wrong. */
  now: string;
  /** The caller is a viewer, who is given no position, elevation or name of the instance. */
  is_viewer: boolean;
  /** Nothing has been set up yet, in the console or elsewhere. */
  is_first_run: boolean;
  /** The traffic and the history are those of `start --demo`. */
  is_demo: boolean;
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

/** What the map needs of an aircraft, in about a seventh of a summary's bytes. */
export type AircraftRow = [
  icaoHex: string,
  latitude: number | null,
  longitude: number | null,
  altitudeFt: number | "ground" | null,
  speedKt: number | null,
  trackDegrees: number | null,
  verticalFtPerMinute: number | null,
  ident: string | null,
  registration: string | null,
  type: string | null,
  squawk: string | null,
  mark: "emergency" | "rule" | "military" | null,
  stations: string[],
  /** Seconds since 1970. */
  heardAt: number,
  // A row from a processor of the first release ends here. The next three describe the latest position.
  /** Seconds since 1970. */
  positionAt?: number | null,
  source?: PositionSource | null,
  altitudeMslFt?: number | null,
  // A row from an older processor may end here too.
  /** As broadcast: "A3", "B1". */
  emitterCategory?: string | null,
  engineCount?: number | null,
  engineType?: string | null,
  /** Whether the aircraft is military, even where `mark` shows something else. */
  isMilitary?: boolean,
  watchlists?: string[],
  origin?: string | null,
  destination?: string | null,
];

/** The places in an `AircraftRow` of the fields that are read one at a time. */
export const RowField = {
  ICAO_HEX: 0,
  LATITUDE: 1,
  IDENT: 7,
  REGISTRATION: 8,
  TYPE: 9,
  MARK: 11,
  STATIONS: 12,
  HEARD_AT: 13,
  POSITION_AT: 14,
  ALTITUDE_MSL_FT: 16,
  IS_MILITARY: 20,
} as const;

/** How long a trail is, the least time between its points, and the gap in the positions at which the trail ends. */
export const TRAIL_SECONDS = 240;
export const TRAIL_STEP_SECONDS = 4;
export const TRAIL_GAP_SECONDS = 60;

/** Where an aircraft has lately been. */
export interface Trail {
  icao_hex: string;
  /** Oldest first. The time is in seconds since 1970. */
  points: [at: number, latitude: number, longitude: number, altitudeFt: number | "ground" | null][];
}

/** GET /api/console/trails */
export interface SkyTrails {
  trails: Trail[];
  missing: Missing[];
}

/** GET /api/console/aircraft */
export interface Sky {
  aircraft: AircraftRow[];
  /** How many aircraft there are, whatever `limit` was. */
  total: number;
  missing: Missing[];
}

/** GET /api/console/alerts */
export interface MergedAlerts {
  alerts: RecentAlert[];
  destinations: (DestinationStatus & { instance: string })[];
  missing: Missing[];
}

/** One of GET /api/audit's `entries`. */
export interface AuditEntry {
  command_id: string;
  at: string;
  key: string;
  /** The sender, as it named itself. */
  from: string | null;
  /** The instance that answered. Empty when none has. */
  by: string;
  args: Record<string, unknown>;
  outcome: "done" | "failed" | "refused" | "pending" | "unanswered";
  text: string;
}

/** GET /api/console/audit */
export interface MergedAudit {
  entries: AuditEntry[];
  missing: Missing[];
}

export function isEmergency(flight: { emergency?: string | null; squawk: string | null }): boolean {
  return Boolean(flight.emergency) || EMERGENCY_SQUAWKS.includes(flight.squawk ?? "");
}

function rounded(value: number | null, scale = 1): number | null {
  return value === null ? null : Math.round(value * scale) / scale;
}

function wholeSeconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}

function markOf(flight: LiveFlight): AircraftRow[11] {
  if (isEmergency(flight)) return "emergency";
  if (flight.matched_rules.length > 0) return "rule";
  return flight.aircraft.military ? "military" : null;
}

export function aircraftRow(flight: LiveFlight): AircraftRow {
  return [
    flight.icao_hex,
    rounded(flight.latitude, 1e5),
    rounded(flight.longitude, 1e5),
    flight.on_ground ? "ground" : flight.altitude,
    rounded(flight.velocity),
    rounded(flight.heading),
    flight.vertical_speed,
    flight.ident,
    flight.aircraft.registration ?? null,
    flight.aircraft.type_designator ?? null,
    flight.squawk,
    markOf(flight),
    flight.receivers,
    wholeSeconds(flight.last_message),
    flight.position_at === null ? null : wholeSeconds(flight.position_at),
    flight.source ?? null,
    flight.altitude_msl ?? null,
    flight.aircraft.emitter_category ?? null,
    flight.aircraft.powerplant?.count ?? null,
    flight.aircraft.powerplant?.type ?? null,
    flight.aircraft.military ?? false,
    flight.aircraft.watchlists ?? [],
    flight.origin,
    flight.destination,
  ];
}
