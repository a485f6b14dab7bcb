/** What the logbook answers: statistics, today, airframes, the stations' reception, and airfields' movements. */
import type { Aircraft, Movement } from "./flight.ts";
import type { Coordinates } from "./frame.ts";
import type { ListedFlight } from "./history.ts";
import type { RangeCell } from "./radio.ts";

export const RECORD_NAMES = ["farthest", "highest", "fastest", "lowest"] as const;
export type RecordName = (typeof RECORD_NAMES)[number];

/** A flight without the long lists of its summary. */
export type BriefFlight = Omit<ListedFlight, "segments" | "reception" | "closest">;

/** Metres from the station for `farthest`, knots for `fastest`, and feet for the other two. */
export interface FlightRecordHolder {
  value: number;
  flight: BriefFlight;
}

/** What every answer of the logbook says of itself. */
export interface Answered {
  /** Days and hours are in this time zone. */
  timezone: string;
  /** Why the figures may be too low. */
  warning?: string;
}

export interface TrafficCount {
  flights: number;
  /** Different airframes. */
  aircraft: number;
}

export interface DayCount extends TrafficCount {
  date: string;
  new_aircraft: number;
}

/** GET /api/stats. A flight counts at the time at which it was first heard. Each list has the most flights first. */
export interface Statistics extends Answered, TrafficCount {
  /** The airframes whose first flight in the whole archive is of this period. */
  new_aircraft: number;
  /** For each hour of the day, from 0 to 23. */
  by_hour: ({ hour: number } & TrafficCount)[];
  /** The days that had a flight, oldest first. */
  by_day: DayCount[];
  types: { type: string; flights: number }[];
  operators: { designator: string; name: string | null; flights: number }[];
  countries: { country: string; flights: number }[];
  routes: { origin: string; destination: string; flights: number }[];
  records: Record<RecordName, FlightRecordHolder | null>;
}

/** The medians of the latest days that had flights. */
export interface UsualDay {
  days: number;
  flights: number;
  /** The flights that had begun by this time of day. */
  flights_by_now: number;
  by_hour: number[];
}

export interface RareType {
  type: string;
  /** The type's flights in the `RARE_DAYS` before today. */
  flights_before: number;
  /** The type's latest flight of today. */
  flight: BriefFlight;
}

export const RARE_DAYS = 90;

/** GET /api/today. Flights in progress are not counted. */
export interface Today extends Answered, TrafficCount {
  date: string;
  new_aircraft: number;
  by_hour: number[];
  /** Null until there are three earlier days. */
  usual: UsualDay | null;
  /** The latest ten of each. */
  first_sightings: BriefFlight[];
  emergencies: BriefFlight[];
  /** The rarest first. Null until a week of flights with types shows what is rare. */
  rare_types: RareType[] | null;
  farthest: FlightRecordHolder | null;
}

export interface Callsign {
  ident: string;
  flights: number;
  first_seen: string;
  last_seen: string;
}

/** GET /api/airframes/{icao_hex} */
export interface Airframe extends Answered {
  icao_hex: string;
  /** The aircraft as the airframe's latest flight describes it. */
  aircraft: Aircraft;
  flights: number;
  first_seen: string;
  last_seen: string;
  /** The most used first. */
  callsigns: Callsign[];
  /** The days on which a flight of the airframe began, oldest first. */
  visits: { date: string; flights: number }[];
}

/** How a station heard the flights of a period. Range and signal count only what aircraft sent themselves. */
export interface StationTotals {
  name: string;
  /** Where the station stood at its latest flight of the period. */
  position: Coordinates | null;
  flights: number;
  frames: number;
  max_range_m: number | null;
  /** The mean level, in dBFS. */
  signal: number | null;
}

export interface StationCoverage extends StationTotals {
  /** The flights that no other station heard. */
  sole_flights: number;
  /** The area within the station's range at any altitude, and the part of that area which no other station reaches. */
  area_km2: number | null;
  sole_area_km2: number | null;
  /** For each sector from north, the greatest range in metres, or 0. */
  outline_m: number[];
}

/** GET /api/stations */
export interface StationList extends Answered {
  stations: StationCoverage[];
}

/** Something that a user did to a station, such as fitting a new antenna. */
export interface StationChange {
  timestamp: string;
  note: string;
}

/** Values at even steps of time. `times` are the starts of the steps, in seconds since 1970. */
export interface Steps {
  step_seconds: number;
  times: number[];
}

/** From the archive, by when each flight was first heard. A step without a flight is null. */
export interface StationTraffic extends Steps {
  flights: (number | null)[];
  frames: (number | null)[];
  max_range_m: (number | null)[];
  signal: (number | null)[];
}

/** The rates that a receiver counted. A step in which the receiver did not run is null. */
export interface ReceiverRates extends Steps {
  frames_per_second: (number | null)[];
  /** The mean number of aircraft that were heard within a minute. */
  aircraft: (number | null)[];
  rejected_per_second: (number | null)[];
}

/** GET /api/stations/{name}/reception */
export interface ReceptionReport extends Answered, StationTotals {
  range_by_bearing: RangeCell[];
  /** `distance_m` is the lower edge of a band, and `samples` are the positions in the band. */
  signal_by_distance: { distance_m: number; samples: number; signal: number }[];
  traffic: StationTraffic;
  /** Null when the station's receiver cannot be asked, as behind a relay. */
  rates: ReceiverRates | null;
  /** The changes of all time, oldest first. */
  changes: StationChange[];
}

/** GET /api/console/rates: the receivers that answered. */
export interface RatesByStation {
  stations: { name: string; rates: ReceiverRates }[];
}

export const COMPARED_SECTOR_DEG = 10;
export const VERDICTS = ["better", "worse", "same", "unknown"] as const;

export interface ComparedSector {
  /** The sector's lower edge. */
  bearing: number;
  /** The flights that were heard in the sector. */
  flights_before: number;
  flights_after: number;
  /** The range that an equal share of each period's traffic reached, or 0 when too few were heard. */
  range_before_m: number;
  range_after_m: number;
  /** "unknown" means that too few flights passed there to show even a total loss. */
  verdict: (typeof VERDICTS)[number];
}

export interface ComparedPeriod {
  from: string;
  to: string;
  /** The flights that the station had a range for. */
  flights: number;
}

/** GET /api/stations/{name}/comparison */
export interface Comparison extends Answered {
  before: ComparedPeriod;
  after: ComparedPeriod;
  /** False when most bearings are "unknown". */
  enough_data: boolean;
  sectors: ComparedSector[];
  /** The finding, in a sentence or two. */
  text: string;
}

export interface LoggedMovement extends Movement {
  flight: BriefFlight;
}

export type MovementCounts = Record<Movement["kind"], number>;

export interface AirfieldCount extends MovementCounts {
  airport: string;
  /** Known once airports are loaded. */
  name: string | null;
  movements: number;
}

/** GET /api/airfields: the airfields with movements in the period, the busiest first. */
export interface AirfieldList extends Answered {
  airfields: AirfieldCount[];
  /** False until `load runways` has been run. Null while the reference data is out of reach. */
  has_runways: boolean | null;
}

/** GET /api/airfields/{airport} */
export interface AirfieldUse extends Answered, AirfieldCount {
  /** The busiest first. Null stands for the movements whose runway is not sure. */
  runways: ({ runway: string | null; movements: number } & MovementCounts)[];
  /** By hour for up to `HOURLY_USE_DAYS`, else by day. */
  step: "hour" | "day";
  /** The steps that had a movement, oldest first. `start` is on the wall clock, and `movements` follows `runways`. */
  use: { start: string; movements: number[] }[];
}

export const HOURLY_USE_DAYS = 8;

/** GET /api/movements: the latest first. */
export interface MovementPage extends Answered {
  movements: LoggedMovement[];
  total: number;
  offset: number;
  next: string | null;
  previous: string | null;
}
