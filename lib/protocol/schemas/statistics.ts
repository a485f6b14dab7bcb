/** Describes the types of ../statistics.ts in /api/openapi.json. */
import { z } from "zod";
import {
  type AirfieldCount,
  type AirfieldList,
  type AirfieldUse,
  type Airframe,
  type BriefFlight,
  type ComparedPeriod,
  type Comparison,
  type FlightRecordHolder,
  type MovementPage,
  type RatesByStation,
  type ReceiverRates,
  type ReceptionReport,
  type StationChange,
  type StationList,
  type Statistics,
  type Today,
  VERDICTS,
} from "../statistics.ts";
import { AIRCRAFT, movementFields, summaryFields } from "./flight.ts";
import { extraFields } from "./history.ts";
import { objectOf, time } from "./named.ts";

const answered = () => ({
  timezone: z.string().describe("The zone of the days and hours"),
  warning: z.string().optional().describe("Why the figures may be too low"),
});
const traffic = () => ({ flights: z.int(), aircraft: z.int().describe("Different airframes") });
const newAircraft = () => z.int().describe("The airframes whose first flight in the archive is among these");
const date = () => z.string().meta({ format: "date" });
const series = () => z.array(z.number().nullable());
const steps = () => ({
  step_seconds: z.number(),
  times: z.array(z.number()).describe("The start of each step, in seconds since 1970"),
});

const BRIEF_FLIGHT: z.ZodType<BriefFlight> = objectOf("BriefFlight", () => {
  const { segments: _segments, reception: _reception, ...fields } = summaryFields();
  return { ...fields, ...extraFields() };
});

const HOLDER: z.ZodType<FlightRecordHolder> = objectOf("FlightRecordHolder", () => ({
  value: z.number().describe("Metres for the farthest, knots for the fastest, and otherwise feet"),
  flight: BRIEF_FLIGHT,
}));

export const STATISTICS: z.ZodType<Statistics> = objectOf("Statistics", () => ({
  ...answered(),
  ...traffic(),
  new_aircraft: newAircraft(),
  by_hour: z.array(z.object({ hour: z.int(), ...traffic() })),
  by_day: z.array(z.object({ date: date(), ...traffic(), new_aircraft: newAircraft() })),
  types: z.array(z.object({ type: z.string(), flights: z.int() })),
  operators: z.array(z.object({ designator: z.string(), name: z.string().nullable(), flights: z.int() })),
  countries: z.array(z.object({ country: z.string(), flights: z.int() })),
  routes: z.array(z.object({ origin: z.string(), destination: z.string(), flights: z.int() })),
  records: z.object({
    farthest: HOLDER.nullable(),
    highest: HOLDER.nullable(),
    fastest: HOLDER.nullable(),
    lowest: HOLDER.nullable(),
  }),
}));

export const TODAY: z.ZodType<Today> = objectOf("Today", () => ({
  ...answered(),
  ...traffic(),
  date: date(),
  new_aircraft: newAircraft(),
  by_hour: z.array(z.int()),
  usual: z.object({
    days: z.int(),
    flights: z.number(),
    flights_by_now: z.number(),
    by_hour: z.array(z.number()),
  })
    .nullable().describe("The medians of the latest days that had flights"),
  first_sightings: z.array(BRIEF_FLIGHT),
  emergencies: z.array(BRIEF_FLIGHT),
  rare_types: z.array(z.object({ type: z.string(), flights_before: z.int(), flight: BRIEF_FLIGHT }))
    .nullable(),
  farthest: HOLDER.nullable(),
}));

export const AIRFRAME: z.ZodType<Airframe> = objectOf("Airframe", () => {
  const seen = { flights: z.int(), first_seen: time(), last_seen: time() };
  return {
    ...answered(),
    ...seen,
    icao_hex: z.string(),
    aircraft: AIRCRAFT,
    callsigns: z.array(z.object({ ident: z.string(), ...seen })),
    visits: z.array(z.object({ date: date(), flights: z.int() })),
  };
});

const stationTotals = () => ({
  name: z.string(),
  position: z.object({ latitude: z.number(), longitude: z.number() }).nullable(),
  flights: z.int(),
  frames: z.int(),
  max_range_m: z.number().nullable(),
  signal: z.number().nullable().describe("The mean level, in dBFS"),
});

export const STATION_LIST: z.ZodType<StationList> = objectOf("StationList", () => ({
  ...answered(),
  stations: z.array(z.object({
    ...stationTotals(),
    sole_flights: z.int().describe("The flights that no other station heard"),
    area_km2: z.number().nullable(),
    sole_area_km2: z.number().nullable().describe("The area that lies within no other station's range"),
    outline_m: z.array(z.number()).describe(
      "For each sector of 5 degrees from north, the greatest range, or 0",
    ),
  })),
}));

export const STATION_CHANGE: z.ZodType<StationChange> = objectOf("StationChange", () => ({
  timestamp: time(),
  note: z.string(),
}));

const RECEIVER_RATES: z.ZodType<ReceiverRates> = objectOf("ReceiverRates", () => ({
  ...steps(),
  frames_per_second: series(),
  aircraft: series(),
  rejected_per_second: series(),
}));

export const RATES_BY_STATION: z.ZodType<RatesByStation> = objectOf("RatesByStation", () => ({
  stations: z.array(z.object({ name: z.string(), rates: RECEIVER_RATES })),
}));

export const RATES_QUERY = z.strictObject({
  from_ms: z.coerce.number().optional().describe(
    "In milliseconds since 1970 (default: from the first count on)",
  ),
  to_ms: z.coerce.number().optional().describe("Default: now"),
});

export const RECEPTION_REPORT: z.ZodType<ReceptionReport> = objectOf("ReceptionReport", () => ({
  ...answered(),
  ...stationTotals(),
  range_by_bearing: z.array(z.tuple([z.number(), z.number(), z.number()]))
    .describe("The lower edges of a sector and of a band of altitude, and the greatest range in metres"),
  signal_by_distance: z.array(z.object({ distance_m: z.number(), samples: z.int(), signal: z.number() })),
  traffic: z.object({
    ...steps(),
    flights: series(),
    frames: series(),
    max_range_m: series(),
    signal: series(),
  }),
  rates: RECEIVER_RATES.nullable().describe("Null when the station's receiver cannot be asked"),
  changes: z.array(STATION_CHANGE),
}));

const PERIOD: z.ZodType<ComparedPeriod> = objectOf("ComparedPeriod", () => ({
  from: time(),
  to: time(),
  flights: z.int(),
}));

export const COMPARISON: z.ZodType<Comparison> = objectOf("ReceptionComparison", () => ({
  ...answered(),
  before: PERIOD,
  after: PERIOD,
  enough_data: z.boolean(),
  sectors: z.array(z.object({
    bearing: z.number(),
    flights_before: z.int(),
    flights_after: z.int(),
    range_before_m: z.number(),
    range_after_m: z.number(),
    verdict: z.enum(VERDICTS),
  })),
  text: z.string(),
}));

const movementCounts = () => ({
  movements: z.int(),
  takeoff: z.int(),
  landing: z.int(),
  touch_and_go: z.int(),
  go_around: z.int(),
});
const airfieldFields = () => ({ airport: z.string(), name: z.string().nullable(), ...movementCounts() });
const AIRFIELD: z.ZodType<AirfieldCount> = objectOf("AirfieldCount", airfieldFields);

export const AIRFIELD_LIST: z.ZodType<AirfieldList> = objectOf("AirfieldList", () => ({
  ...answered(),
  airfields: z.array(AIRFIELD),
  has_runways: z.boolean().nullable(),
}));

export const AIRFIELD_USE: z.ZodType<AirfieldUse> = objectOf("AirfieldUse", () => ({
  ...answered(),
  ...airfieldFields(),
  runways: z.array(z.object({ runway: z.string().nullable(), ...movementCounts() })),
  step: z.enum(["hour", "day"]),
  use: z.array(z.object({
    start: z.string().describe("On the wall clock"),
    movements: z.array(z.int()).describe("For each of `runways`"),
  })),
}));

export const MOVEMENT_PAGE: z.ZodType<MovementPage> = objectOf("MovementPage", () => ({
  ...answered(),
  movements: z.array(z.object({ ...movementFields(), flight: BRIEF_FLIGHT })),
  total: z.int(),
  offset: z.int(),
  next: z.string().nullable(),
  previous: z.string().nullable(),
}));
