import type { Airport } from "./airport.ts";
import type { SourceTag } from "./frame.ts";
import type {
  Advisory,
  InstrumentValues,
  PositionSource,
  Reading,
  SquawkChange,
  StationReception,
} from "./radio.ts";

export const FLIGHT_FORMAT_VERSION = 1;
/** The characters of a record's JSON outside its series. The index and every search reply hold all of them. */
export const MAX_SUMMARY_LENGTH = 4 * 1024 * 1024;

export interface Position {
  timestamp: string;
  latitude: number;
  longitude: number;
  /** Barometric, in feet. */
  altitude: number | null;
  on_ground?: true;
  /** Feet above sea level, from the aircraft's GNSS height or its QNH. */
  altitude_msl?: number;
  /** Absent for ADS-B. */
  source?: Exclude<PositionSource, "adsb">;
}

export interface Velocity {
  timestamp: string;
  /** Ground speed, in knots. */
  velocity: number | null;
  /** Ground track, in degrees. */
  heading: number | null;
  /** Feet a minute, negative down. */
  vertical_speed: number | null;
}

/** Flat. The broadcast fields come from the tracker, the others from reference data; unknown ones are absent. */
export interface Aircraft {
  icao_hex: string;
  wake_turbulence_category?: "light" | "medium" | "heavy";
  /** As broadcast: "A3", "B1". */
  emitter_category?: string;
  adsb_version?: number;
  registration?: string;
  type_designator?: string;
  manufacturer?: string;
  manufacturer_model?: string;
  military?: boolean;
  country?: string;
  powerplant?: { count?: number; type?: string };
  /** The names of the watch lists that hold it. */
  watchlists?: string[];
  data_sources?: string[];
  [other: string]: unknown;
}

export interface Operator {
  airline_designator: string;
  name?: string;
  country?: string;
  callsign?: string;
}

/** A frame stores the index, from 1. */
export const EMERGENCIES = [
  "general",
  "medical",
  "minimum_fuel",
  "no_communications",
  "unlawful_interference",
  "downed",
] as const;
export type Emergency = (typeof EMERGENCIES)[number];

export type EndReason = "silence" | "turnaround" | "size_cap" | "handover" | "end_of_recording";

export const IMPORT_FORMATS = ["readsb", "basestation"] as const;
/** A kind of file in which another program has left decoded tracks. */
export type ImportFormat = (typeof IMPORT_FORMATS)[number];

/** What one processor saw of a flight in one stretch. */
export interface Segment {
  id: string;
  first_message: string;
  last_message: string;
  total_messages: number;
  /** The frames counted: for each receiver stream, ranges [from, to) of sequence numbers. */
  frames?: Record<string, [number, number][]>;
  /**
   * For each station, the stretches in which it heard the aircraft, in microseconds after `first_message`. Absent when
   * one station heard the whole segment.
   */
  heard_us?: Record<string, [first: number, last: number][]>;
  /** The station of each stream. Absent when the segment has one station. */
  heard_by?: Record<string, string>;
  /** The turnaround or size cap on either side, across which nothing is stitched. */
  not_before?: string;
  not_after?: string;
  /** The silence that ended a flight where this segment was made. */
  ttl_seconds?: number;
  /**
   * The segment's first callsign if that was heard on the ground, else null. After a landing, a new callsign is a
   * turnaround.
   */
  ground_ident?: string | null;
  /** In a stitched record: what this segment alone said, so that the record can be cut at a turnaround. */
  summary?: SegmentSummary;
  /** From `import`, where a recording begins or ends in the segment: the stretch that each recording gave. */
  recordings?: RecordingSpan[];
  /** The segment was made from decoded data, and its messages are the points or lines of that data. */
  imported_from?: ImportFormat;
}

/** The fields of a summary that can differ between two flights of one aircraft. */
export const SEGMENT_SUMMARY_FIELDS = [
  "receiver_sources",
  "receivers",
  "force_archive",
  "ident",
  "operator",
  "squawk",
  "squawks",
  "emergency",
  "origin",
  "destination",
  "matched_rules",
  "end_reason",
  "squawk_changes",
  "advisories",
  "reception",
] as const;
export type SegmentSummary = Pick<FlightSummary, (typeof SEGMENT_SUMMARY_FIELDS)[number]>;

export interface RecordingSpan {
  stream: string;
  first_message: string;
  last_message: string;
  /** Where the recording itself begins or ends: the hashes of its frames at that time, which other frames can share. */
  first_hashes?: number[];
  last_hashes?: number[];
}

export const MOVEMENT_KINDS = ["takeoff", "landing", "touch_and_go", "go_around"] as const;

/** What a flight did at an airfield. */
export interface Movement {
  kind: (typeof MOVEMENT_KINDS)[number];
  timestamp: string;
  airport: string;
  /** Only where the runway is sure. */
  runway?: string;
  /** The aircraft was not heard at that moment, so the time follows from its speed. */
  estimated?: true;
}

/** A flight record without its tracks. */
export interface FlightSummary {
  _id: string;
  format_version: number;
  first_message: string;
  last_message: string;
  total_messages: number;
  receiver_sources: SourceTag[];
  receivers: string[];
  force_archive: boolean;
  aircraft: Aircraft;
  ident: string | null;
  operator: Operator | null;
  squawk: string | null;
  squawks: string[];
  /** The latest emergency that was declared, even if it was withdrawn. */
  emergency: Emergency | null;
  origin: string | null;
  destination: string | null;
  matched_rules: string[];
  segments: Segment[];
  /** Null while the flight is in progress. */
  end_reason: EndReason | null;
  // A record from the first release or from the Python project has none of the fields below.
  /** Each confirmed squawk from when it was first heard, also one that the flight had used before. */
  squawk_changes?: SquawkChange[];
  advisories?: Advisory[];
  reception?: StationReception[];
  /** Barometric, in feet, of its positions and readings. */
  min_altitude?: number;
  max_altitude?: number;
  /** The greatest ground speed that held for three reports in a row, in knots. */
  max_velocity?: number;
  position_sources?: PositionSource[];
  /** What changed in the flight's last seconds, too soon after its last reading to make another reading. */
  pending_reading?: Reading;
  /** The aircraft sent only surface positions, which cannot be placed without the station's own. */
  needs_station?: true;
  movements?: Movement[];
  /** Every segment was made from decoded data. */
  imported_from?: ImportFormat;
  /** Retention has removed the flight's detail, and `positions` is its path. A later segment may have added positions. */
  detail?: "outline";
}

export interface FlightRecord extends FlightSummary {
  positions: Position[];
  velocities: Velocity[];
  readings?: Reading[];
}

/** A flight in progress, with its latest values. `_id` is provisional. */
export interface LiveFlight extends FlightSummary, InstrumentValues {
  icao_hex: string;
  latitude: number | null;
  longitude: number | null;
  position_at: string | null;
  altitude: number | null;
  on_ground: boolean;
  velocity: number | null;
  heading: number | null;
  vertical_speed: number | null;
  /** Absent for a barometric rate, and where the source is not known. */
  vertical_speed_source?: "gnss";
  /** The height and the source of the latest position. */
  altitude_msl?: number;
  source?: PositionSource;
  /** The level of the latest frame that had one, in dBFS. */
  signal?: number;
}

/** One flight in progress with its tracks, and with its airports once the track fits its route. */
export interface LiveRecord extends LiveFlight, FlightRecord {
  origin_airport?: Airport;
  destination_airport?: Airport;
}

export const EMERGENCY_SQUAWKS: readonly string[] = ["7500", "7600", "7700"];

/** The Python project's records have the squawk, and no field for an emergency. */
export function hadEmergency({ emergency, squawks }: FlightSummary): boolean {
  return emergency !== null || squawks.some((code) => EMERGENCY_SQUAWKS.includes(code));
}

export function summaryOf(record: FlightRecord): FlightSummary {
  const { positions: _positions, velocities: _velocities, readings: _readings, ...summary } = record;
  return summary;
}

/** The flight without its segments and its reception, which are most of a summary's size. */
export function withoutLongLists<Flight extends FlightSummary>(
  { segments: _segments, reception: _reception, ...brief }: Flight,
): Omit<Flight, "segments" | "reception"> {
  return brief;
}

/** Ground vehicles and obstacles send positions too. Their emitter categories begin with C. */
export function isVehicleOrObstacle({ emitter_category }: Aircraft): boolean {
  return emitter_category?.startsWith("C") ?? false;
}

/** What the keys of an aircraft's flights begin with, on the day of `time`. */
export function aircraftKeyPrefix(icaoHex: string, time: string): string {
  return `flights/${time.slice(0, 10).replaceAll("-", "/")}/${icaoHex}_`;
}

export function flightKey(flight: FlightSummary): string {
  const ident = flight.ident?.replace(/[^A-Za-z0-9]/g, "") || "unknown";
  return `${aircraftKeyPrefix(flight.aircraft.icao_hex, flight.first_message)}${ident}_${flight._id}.json.gz`;
}
