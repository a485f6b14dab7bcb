/** What the archive answers: searches, passes over a place, the past sky, heat maps, reports and notes. */
import type { Missing } from "./console.ts";
import type { FlightSummary, Position } from "./flight.ts";
import type { PositionSource } from "./radio.ts";

export const DEFAULT_RADIUS_M = 2_000;
export const MAX_RADIUS_M = 1_000_000;
/** The heights that a search may name. */
export const [LEAST_FT, GREATEST_FT] = [-10_000, 200_000];
/** A path is only this exact, so a nearer pass has no side. */
export const OVERHEAD_M = 50;
export const MAX_NOTE_LENGTH = 2_000;
/** Carries the `warning` of a search whose reply is CSV, in percent-encoding. */
export const WARNING_HEADER = "skyfollower-warning";
/** Nothing is known of where an aircraft was between two positions that are further apart than this. */
export const LONGEST_LEG_MS = 60_000;

/** `time` and `end` put the newest first, `distance` the nearest, and `altitude` the lowest. */
export const SORTS = ["time", "end", "distance", "altitude"] as const;
export type Sort = (typeof SORTS)[number];

/** The place that a question was about. For an area alone, the coordinates are those of the area's middle. */
export interface SearchedPlace {
  latitude: number;
  longitude: number;
  radius_m: number | null;
  area: string | null;
  /** ELEVATION_FT of the instance that answered: the ground at the station. */
  station_elevation_ft: number | null;
}

/** The moment at which a flight was nearest to a place. The moment can lie between two positions. */
export interface Closest {
  timestamp: string;
  /** Over the ground. */
  distance_m: number;
  /** From the place to the aircraft, in degrees from true north. */
  bearing: number;
  latitude: number;
  longitude: number;
  /** Barometric, in feet. */
  altitude: number | null;
  altitude_msl: number | null;
  /** Ground speed in knots, as the path shows it. */
  velocity: number | null;
  on_ground?: true;
  /** Absent for ADS-B. */
  source?: Exclude<PositionSource, "adsb">;
}

/** What a user has said of a flight. */
export interface Remark {
  starred: boolean;
  note: string;
}

/** What the API adds to a flight's summary or record. */
export interface FlightExtras {
  starred?: true;
  note?: string;
  /** The flight has not been archived yet. Its `_id` goes on naming the flight afterwards. */
  in_progress?: true;
}

export interface ListedFlight extends FlightSummary, FlightExtras {
  /** With `near` or `area`. */
  closest?: Closest;
}

/** GET /api/flights */
export interface FlightPage {
  flights: ListedFlight[];
  /** Every match, on all pages. */
  total: number;
  /** The matches on the pages before this one. */
  offset: number;
  next: string | null;
  /** The cursor of the page before, which is blank when that page is the first. Null on the first page. */
  previous: string | null;
  place?: SearchedPlace;
  warning?: string;
}

export interface PathPoint extends Position {
  /** Ground speed in knots, on the way to this point. */
  velocity: number | null;
}

export interface SkyFlight extends Omit<ListedFlight, "segments" | "reception"> {
  /** The path within the span. Two points are joined only if they are at most `LONGEST_LEG_MS` apart. */
  positions: PathPoint[];
}

/** GET /api/sky */
export interface PastSky {
  flights: SkyFlight[];
  /** The `cursor` of the flights that did not fit into this reply. */
  next: string | null;
  warning?: string;
}

/** The middle of a cell, and the flights that crossed the cell. */
export interface HeatCell {
  latitude: number;
  longitude: number;
  flights: number;
}

/** GET /api/heatmap */
export interface Heatmap {
  cells: HeatCell[];
  /** A cell's side, in degrees of latitude and of longitude. */
  cell_deg: number;
  /** The flights that match and have a path. */
  total: number;
  /** The flights that the cells count. Fewer than `total` when a wide search was sampled. */
  counted: number;
  warning?: string;
}

export interface PassCount {
  passes: number;
  night_passes: number;
}

/** GET /api/overflights. A flight that leaves the place and comes back makes another pass. */
export interface OverflightReport extends PassCount {
  place: SearchedPlace;
  /** The days, the hours and the night are in this time zone. */
  timezone: string;
  /** Such as "22:00-06:00". */
  night: string;
  flights: number;
  /** Different airframes. */
  aircraft: number;
  first_pass: string | null;
  last_pass: string | null;
  /** The days that had a pass, oldest first. */
  by_day: ({ date: string } & PassCount)[];
  /** The passes in each hour of the day, from 0 to 23. */
  by_hour: number[];
  /** The ten lowest and the ten nearest passes in the air. `closest` is that of the pass. */
  lowest: ListedFlight[];
  nearest: ListedFlight[];
  /** The operators, with the most passes first. The designator is null for all flights of no known operator together. */
  operators: ({ designator: string | null; name: string | null } & PassCount)[];
  /** The passes, by how the height at their closest point was obtained. */
  heights: { above_sea_level: number; barometric: number; on_ground: number; unknown: number };
  /** The passes whose closest point came from MLAT, TIS-B or another source that is coarser than ADS-B. */
  coarse_passes: number;
  warning?: string;
}

/** GET /api/flights/{id}/closest */
export interface ClosestApproach {
  place: SearchedPlace;
  /** Null when the flight has no position that fits. */
  closest: Closest | null;
}

/** POST /api/loud */
export interface LoudFlight {
  flight: ListedFlight;
  place: SearchedPlace;
  /** One sentence that names the aircraft, for a notification or a speaker. */
  text: string;
  /** The flight had a star already, so a caller that takes the report back should leave the star. */
  was_starred: boolean;
  warning?: string;
}

/** A flight in progress. Its `positions` are its path, or the part of its path that was asked for. */
export interface LivePath extends FlightSummary {
  positions: Position[];
}

/** GET /api/console/paths */
export interface LivePaths {
  flights: LivePath[];
  missing: Missing[];
}

/** Which flights in progress are wanted. Times are in milliseconds since 1970. */
export interface LivePathQuery {
  id?: string;
  from_ms?: number;
  to_ms?: number;
  /** With all three, only flights that may have come this near. */
  latitude?: number;
  longitude?: number;
  radius_m?: number;
}
