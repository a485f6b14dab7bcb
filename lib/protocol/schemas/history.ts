/** Describes the types of ../history.ts in /api/openapi.json. */
import { z } from "zod";
import type { FlightRecord } from "../flight.ts";
import type {
  Closest,
  ClosestApproach,
  FlightExtras,
  FlightPage,
  HeatCell,
  Heatmap,
  ListedFlight,
  LivePath,
  LivePathQuery,
  LivePaths,
  LoudFlight,
  OverflightReport,
  PastSky,
  PathPoint,
  Remark,
  SearchedPlace,
  SkyFlight,
} from "../history.ts";
import { MISSING } from "./console.ts";
import { positionFields, summaryFields, trackFields } from "./flight.ts";
import { objectOf, time } from "./named.ts";

const warning = () => z.string().optional().describe("Why the answer may lack flights");
const next = () => z.string().nullable().describe("The `cursor` of the next page");
const speed = () => z.number().nullable().describe("Ground speed in knots, as the path shows it");

const PLACE: z.ZodType<SearchedPlace> = objectOf("SearchedPlace", () => ({
  latitude: z.number(),
  longitude: z.number(),
  radius_m: z.number().nullable(),
  area: z.string().nullable(),
  station_elevation_ft: z.number().nullable(),
}));

const CLOSEST: z.ZodType<Closest> = objectOf("Closest", () => ({
  ...positionFields(),
  distance_m: z.number().describe("Over the ground"),
  bearing: z.number().describe("From the place to the aircraft, in degrees from true north"),
  altitude_msl: z.number().nullable().describe("Feet above sea level"),
  velocity: speed(),
}));

export const extraFields = () => ({
  starred: z.literal(true).optional(),
  note: z.string().optional(),
  in_progress: z.literal(true).optional().describe("The flight has not been archived yet"),
});

export const FLIGHT_RECORD: z.ZodType<FlightRecord & FlightExtras> = objectOf("FlightRecord", () => ({
  ...summaryFields(),
  ...trackFields(),
  ...extraFields(),
}));

const listedFields = () => ({ ...summaryFields(), ...extraFields(), closest: CLOSEST.optional() });

const LISTED_FLIGHT: z.ZodType<ListedFlight> = objectOf("ListedFlight", listedFields);

export const FLIGHT_PAGE: z.ZodType<FlightPage> = objectOf("FlightPage", () => ({
  flights: z.array(LISTED_FLIGHT),
  total: z.int().describe("The matches on all pages"),
  offset: z.int().describe("The matches on the pages before this one"),
  next: next(),
  previous: z.string().nullable().describe(
    "The `cursor` of the page before, which is blank for the first page",
  ),
  place: PLACE.optional(),
  warning: warning(),
}));

const PATH_POINT: z.ZodType<PathPoint> = objectOf(
  "PathPoint",
  () => ({ ...positionFields(), velocity: speed() }),
);

const SKY_FLIGHT: z.ZodType<SkyFlight> = objectOf("SkyFlight", () => {
  const { segments: _segments, reception: _reception, ...fields } = listedFields();
  return {
    ...fields,
    positions: z.array(PATH_POINT).describe("Points over 60 s apart have a gap between them"),
  };
});

export const PAST_SKY: z.ZodType<PastSky> = objectOf("PastSky", () => ({
  flights: z.array(SKY_FLIGHT),
  next: next(),
  warning: warning(),
}));

const HEAT_CELL: z.ZodType<HeatCell> = objectOf("HeatCell", () => ({
  latitude: z.number(),
  longitude: z.number(),
  flights: z.int(),
}));

export const HEATMAP: z.ZodType<Heatmap> = objectOf("Heatmap", () => ({
  cells: z.array(HEAT_CELL),
  cell_deg: z.number(),
  total: z.int().describe("The flights that match and have a path"),
  counted: z.int().describe("The flights that the cells count: a sample, when fewer than `total`"),
  warning: warning(),
}));

const passCountFields = () => ({ passes: z.int(), night_passes: z.int() });

export const OVERFLIGHT_REPORT: z.ZodType<OverflightReport> = objectOf("OverflightReport", () => ({
  ...passCountFields(),
  place: PLACE,
  timezone: z.string(),
  night: z.string(),
  flights: z.int(),
  aircraft: z.int(),
  first_pass: time().nullable(),
  last_pass: time().nullable(),
  by_day: z.array(z.object({ date: z.string(), ...passCountFields() })),
  by_hour: z.array(z.int()),
  lowest: z.array(LISTED_FLIGHT),
  nearest: z.array(LISTED_FLIGHT),
  operators: z.array(
    z.object({ designator: z.string().nullable(), name: z.string().nullable(), ...passCountFields() }),
  ),
  heights: z.object({ above_sea_level: z.int(), barometric: z.int(), on_ground: z.int(), unknown: z.int() }),
  coarse_passes: z.int(),
  warning: warning(),
}));

export const CLOSEST_APPROACH: z.ZodType<ClosestApproach> = objectOf("ClosestApproach", () => ({
  place: PLACE,
  closest: CLOSEST.nullable(),
}));

export const REMARK: z.ZodType<Remark> = objectOf(
  "Remark",
  () => ({ starred: z.boolean(), note: z.string() }),
);

export const LOUD_FLIGHT: z.ZodType<LoudFlight> = objectOf("LoudFlight", () => ({
  flight: LISTED_FLIGHT,
  place: PLACE,
  text: z.string().describe("One sentence that names the aircraft"),
  was_starred: z.boolean().describe("Whether the flight had a star before this call"),
  warning: warning(),
}));

const LIVE_PATH: z.ZodType<LivePath> = objectOf(
  "LivePath",
  () => ({ ...summaryFields(), positions: trackFields().positions }),
);

export const LIVE_PATHS: z.ZodType<LivePaths> = objectOf("LivePaths", () => ({
  flights: z.array(LIVE_PATH),
  missing: z.array(MISSING),
}));

export const LIVE_PATH_QUERY: z.ZodType<LivePathQuery> = z.object({
  id: z.string().optional(),
  from_ms: z.coerce.number().optional(),
  to_ms: z.coerce.number().optional(),
  latitude: z.coerce.number().optional(),
  longitude: z.coerce.number().optional(),
  radius_m: z.coerce.number().optional(),
});
