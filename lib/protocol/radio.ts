/** What a flight record keeps of the radio's traffic beyond its track: instruments, advisories and reception. */
import type { Coordinates } from "./frame.ts";

/** A packed position stores the index, so the order is part of its format. */
export const POSITION_SOURCES = ["adsb", "mlat", "tisb", "adsr", "other"] as const;
export type PositionSource = (typeof POSITION_SOURCES)[number];
/** Indexes into `POSITION_SOURCES`. All but the first are relayed: a server or a ground station sent them. */
export const Source = { ADSB: 0, MLAT: 1, TISB: 2, ADSR: 3, OTHER: 4 } as const;

/** A packed reading has a bit for each, from the lowest. */
export const NAV_MODES = ["autopilot", "vnav", "althold", "approach", "lnav", "tcas"] as const;
export type NavMode = (typeof NAV_MODES)[number];

/** What an aircraft's instruments say, and what follows from them. Each is absent unless it is known. */
export interface InstrumentValues {
  /** Feet above the WGS 84 ellipsoid. */
  gnss_altitude?: number;
  /** The GNSS height less the barometric altitude, in feet. */
  gnss_minus_baro?: number;
  /** As set on the autopilot's panel, in feet and degrees. */
  selected_altitude?: number;
  selected_heading?: number;
  /** The altimeter's setting, in hPa. */
  qnh?: number;
  nav_modes?: NavMode[];
  /** In knots. */
  indicated_airspeed?: number;
  true_airspeed?: number;
  mach?: number;
  magnetic_heading?: number;
  /** In degrees, negative left. */
  roll?: number;
  /** In degrees a second, negative left. */
  track_rate?: number;
  /** The categories of a position's integrity and accuracy, a velocity's accuracy, and the source's integrity. */
  nic?: number;
  nac_p?: number;
  nac_v?: number;
  sil?: number;
  /** In knots. */
  wind_speed?: number;
  /** Where the wind comes from, in degrees from true north. */
  wind_direction?: number;
  /** Of the still air, in degrees Celsius. */
  temperature?: number;
}

/** The values that have changed since the flight's reading before. */
export interface Reading extends InstrumentValues {
  timestamp: string;
  /** Barometric, in feet. Only while no position is recorded. */
  altitude?: number;
}

export const ADVISORY_KINDS = [
  "climb",
  "descend",
  "increase_climb",
  "increase_descent",
  "level_off",
  "maintain_vertical_speed",
  "monitor_vertical_speed",
  "unspecified",
] as const;

/** What ACAS tells a crew to do. */
export interface ResolutionAdvisory {
  advisory: (typeof ADVISORY_KINDS)[number];
  /** The advisory has changed from up to down, or from down to up. */
  reversal?: true;
  /** The aircraft is to pass through the other's altitude. */
  crossing?: true;
  /** The other aircraft's address. */
  threat?: string;
  /** The conflict is over. A transponder goes on reporting the advisory for 18 s. */
  terminated?: true;
}

export interface Advisory extends Omit<ResolutionAdvisory, "terminated"> {
  timestamp: string;
  last_heard: string;
}

export interface SquawkChange {
  timestamp: string;
  squawk: string;
}

/** The width of a sector of `range_by_bearing`. */
export const SECTOR_DEG = 5;
/** The lower edges of its bands of altitude. The first band also has the ground, and positions with no altitude. */
export const ALTITUDE_BANDS_FT = [0, 2_500, 5_000, 10_000, 20_000, 30_000] as const;
/** The width of a band of `signal_by_distance`. */
export const DISTANCE_BAND_M = 10_000;

/** A sector and a band, each named by its lower edge, and the furthest position in them. */
export type RangeCell = [bearingDeg: number, altitudeFt: number, rangeM: number];
/** A band, named by its lower edge, and the positions in it. Sums can be added up over flights, as means cannot. */
export type SignalBand = [distanceM: number, samples: number, sumDbfs: number];

/** How one station heard a flight. Range and signal count only what the aircraft itself sent. */
export interface StationReception {
  receiver: string;
  frames: number;
  /** Where the station stood. Without that place there is no range. */
  station?: Coordinates;
  max_range_m?: number;
  range_by_bearing?: RangeCell[];
  /** The mean and the strongest level, in dBFS. */
  signal?: number;
  signal_peak?: number;
  /** The frames that had a level, and the sum of their levels. */
  signal_samples?: number;
  signal_sum?: number;
  signal_by_distance?: SignalBand[];
}
