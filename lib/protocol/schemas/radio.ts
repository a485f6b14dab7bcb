/** Describes the types of ../radio.ts in /api/openapi.json. */
import { z } from "zod";
import {
  type Advisory,
  ADVISORY_KINDS,
  NAV_MODES,
  type Reading,
  type SquawkChange,
  type StationReception,
} from "../radio.ts";
import { objectOf, time } from "./named.ts";

export const measure = (description: string) => z.number().optional().describe(description);

export const instrumentFields = () => ({
  gnss_altitude: measure("Feet above the WGS 84 ellipsoid"),
  gnss_minus_baro: measure("The GNSS height less the barometric altitude, in feet"),
  selected_altitude: measure("On the autopilot's panel, in feet"),
  selected_heading: measure("On the autopilot's panel, in degrees"),
  qnh: measure("The altimeter's setting, in hPa"),
  nav_modes: z.array(z.enum(NAV_MODES)).optional(),
  indicated_airspeed: measure("In knots"),
  true_airspeed: measure("In knots"),
  mach: measure("The Mach number"),
  magnetic_heading: measure("In degrees"),
  roll: measure("In degrees, negative left"),
  track_rate: measure("In degrees a second, negative left"),
  nic: measure("The category of the position's integrity"),
  nac_p: measure("The category of the position's accuracy"),
  nac_v: measure("The category of the velocity's accuracy"),
  sil: measure("The level of the source's integrity"),
  wind_speed: measure("In knots"),
  wind_direction: measure("Where the wind comes from, in degrees from true north"),
  temperature: measure("Of the still air, in degrees Celsius"),
});

export const READING: z.ZodType<Reading> = objectOf("Reading", () => ({
  timestamp: time(),
  altitude: measure("Barometric, in feet. Only while no position is recorded"),
  ...instrumentFields(),
}));

export const ADVISORY: z.ZodType<Advisory> = objectOf("Advisory", () => ({
  timestamp: time(),
  last_heard: time(),
  advisory: z.enum(ADVISORY_KINDS),
  reversal: z.literal(true).optional(),
  crossing: z.literal(true).optional(),
  threat: z.string().optional().describe("The other aircraft's address"),
}));

export const SQUAWK_CHANGE: z.ZodType<SquawkChange> = objectOf("SquawkChange", () => ({
  timestamp: time(),
  squawk: z.string(),
}));

const triples = (description: string) =>
  z.array(z.tuple([z.number(), z.number(), z.number()])).optional().describe(description);

export const STATION_RECEPTION: z.ZodType<StationReception> = objectOf("StationReception", () => ({
  receiver: z.string(),
  frames: z.int(),
  station: z.object({ latitude: z.number(), longitude: z.number() }).optional(),
  max_range_m: measure("To the furthest position that the aircraft itself sent"),
  range_by_bearing: triples(
    "A sector's first bearing, a band's lowest altitude in feet, and the range in metres",
  ),
  signal: measure("The mean level, in dBFS"),
  signal_peak: measure("The strongest level, in dBFS"),
  signal_samples: measure("The frames that had a level"),
  signal_sum: measure("The sum of their levels"),
  signal_by_distance: triples(
    "A band's least distance in metres, its positions, and the sum of their levels",
  ),
}));
