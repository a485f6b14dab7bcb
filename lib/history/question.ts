/** The filters of a search as users type them, in a query string or as flags, and the question that they ask. */
import { z } from "zod";
import {
  endUsOf,
  FILTER_FIELDS,
  type FlightFilters,
  NOT_IN_ORDER,
  optionalField,
  startUsOf,
  typedTime,
} from "../archive/filters.ts";
import { UsageError } from "../base/errors.ts";
import type { Coordinates } from "../protocol/frame.ts";
import {
  DEFAULT_RADIUS_M,
  GREATEST_FT,
  LEAST_FT,
  MAX_RADIUS_M,
  type SearchedPlace,
  type Sort,
  SORTS,
} from "../protocol/history.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { rounded } from "../protocol/tracks.ts";
import { type DailyHours, parseDailyHours, Zone } from "../protocol/zone.ts";
import type { Shape } from "../rules/shape.ts";
import * as kind from "../runtime/settings/kinds.ts";
import type { Conditions } from "./moments.ts";
import { areaAlone, circleAt, type Place } from "./place.ts";

const DEGREES = String.raw`([+-]?(?:\d+\.?\d*|\.\d+))°?`;
const LATITUDE_AND_LONGITUDE = new RegExp(`^${DEGREES} *, *${DEGREES}$`);

const near: z.ZodType<Coordinates | "station", string> = z.string().transform((typed, context) => {
  if (typed.toLowerCase() === "station") return "station";
  const [, latitude = NaN, longitude = NaN] =
    LATITUDE_AND_LONGITUDE.exec(typed.replaceAll("−", "-"))?.map(Number) ?? [];
  if (Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180) return { latitude, longitude };
  let message = `must have a longitude from -180 to 180 second, not ${longitude}`;
  if (Math.abs(latitude) > 90) message = `must have a latitude from -90 to 90 first, not ${latitude}`;
  if (Number.isNaN(latitude)) {
    message =
      `must be "station", or a latitude and a longitude in degrees with decimal points (51.47,-0.45), not "${typed}"`;
  }
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

export const dailyHours: z.ZodType<DailyHours, string> = kind.parsed(
  "two different times of day, such as 22:00-06:00",
  parseDailyHours,
);

export const QUESTION_FIELDS = {
  ...FILTER_FIELDS,
  from: optionalField(
    typedTime,
    "From this day or time on. A time without an offset is in `timezone`, if that is given, or UTC",
  ),
  to: optionalField(typedTime, "Up to this time, or to the end of this day"),
  near: optionalField(near, "Flights that passed this place: LATITUDE,LONGITUDE, or station"),
  radius_m: optionalField(
    kind.decimal(1, MAX_RADIUS_M),
    `How near, in metres (default: ${DEFAULT_RADIUS_M})`,
  ),
  // An identifier may be longer than a pattern.
  area: z.string().trim().transform((typed) => typed || undefined).optional().describe(
    "Flights that entered this area",
  ),
  min_altitude: optionalField(
    kind.decimal(LEAST_FT, GREATEST_FT),
    "At least this high, in feet above sea level",
  ),
  max_altitude: optionalField(
    kind.decimal(LEAST_FT, GREATEST_FT),
    "At most this high, in feet above sea level",
  ),
  on_ground: optionalField(
    kind.yesOrNo,
    "On the ground at some moment; or, if false, in the air at some moment",
  ),
  time_of_day: optionalField(dailyHours, "In these hours of any day, such as 22:00-06:00"),
  timezone: optionalField(
    kind.timeZone,
    "The zone of the days and hours that are given, such as Europe/London",
  ),
  sort: optionalField(
    kind.oneOf(...SORTS),
    "time (newest first), end (latest end first), distance or altitude",
  ),
};

export type TypedQuestion = z.output<z.ZodObject<typeof QUESTION_FIELDS>>;

/** Filters that do not go together, or that name something unknown. The message follows the field's name. */
export class BadQuestion extends UsageError {
  constructor(readonly field: string, readonly problem: string, message = `${field}: ${problem}`) {
    super(message);
  }
}

/** What a question can refer to. A function is called only when a filter needs its answer. */
export interface Surroundings {
  /** The zone of `time_of_day` when no `timezone` is given. */
  timeZone: string;
  /** The position of the station that has this name, or of the only station. Throws `BadQuestion`. */
  station(name?: string): Promise<Coordinates>;
  areas(): Promise<ReadonlyMap<string, Shape>>;
  /** The ICAO code of the airport that has this IATA code. */
  airport(iataCode: string): Promise<string | undefined>;
}

export interface Question extends Conditions {
  filters: FlightFilters;
  sort: Sort;
}

async function placeOf(typed: TypedQuestion, surroundings: Surroundings): Promise<Place | null> {
  let area: Place["area"] = null;
  if (typed.area !== undefined) {
    const shape = (await surroundings.areas()).get(typed.area);
    if (!shape) {
      throw new BadQuestion(
        "area",
        `must be the identifier of an area that is a polygon, not "${typed.area}"`,
      );
    }
    area = { identifier: typed.area, shape };
  }
  if (typed.near === undefined) {
    if (typed.radius_m !== undefined) throw new BadQuestion("radius_m", "needs a place to be near");
    return area && areaAlone(area.identifier, area.shape);
  }
  const centre = typed.near === "station" ? await surroundings.station(typed.receiver) : typed.near;
  return circleAt(centre, typed.radius_m ?? DEFAULT_RADIUS_M, area);
}

/** Flights hold ICAO codes, and people know airports by their IATA codes. */
async function withIcaoCodes(filters: FlightFilters, surroundings: Surroundings): Promise<FlightFilters> {
  const changed = { ...filters };
  for (const name of ["origin", "destination", "airport"] as const) {
    const code = filters[name]?.toUpperCase() ?? "";
    if (/^[A-Z]{3}$/.test(code)) changed[name] = await surroundings.airport(code) ?? code;
  }
  if (changed.airport && changed.runway) changed.runway = `${changed.airport}/${changed.runway}`;
  return changed;
}

/** With `cutsPaths`, the answer is the paths between `from` and `to`. Throws `BadQuestion`. */
export async function questionOf(
  typed: TypedQuestion,
  surroundings: Surroundings,
  cutsPaths = false,
): Promise<Question> {
  const { min_altitude: minFt = -Infinity, max_altitude: maxFt = Infinity, sort = "time" } = typed;
  if (minFt > maxFt) throw new BadQuestion("min_altitude", "must not be above the greatest altitude");
  const place = await placeOf(typed, surroundings);
  if (sort === "distance" && !place) {
    throw new BadQuestion("sort", "can be distance only in a search for a place");
  }
  const zone = new Zone(typed.timezone ?? surroundings.timeZone);
  // `from` and `to` are in UTC unless a zone is named. With `began` they are local, as the statistics' days are.
  const givenZone = typed.timezone === undefined && !typed.began ? undefined : zone;
  const from = typed.from && startUsOf(typed.from, givenZone);
  const to = typed.to && endUsOf(typed.to, givenZone, cutsPaths || place !== null);
  if (from !== undefined && to !== undefined && from > to) {
    throw new BadQuestion("from", 'must not be later than the time in "to"', NOT_IN_ORDER);
  }
  return {
    filters: await withIcaoCodes({ ...typed, from, to }, surroundings),
    sort,
    place,
    fromMs: Math.floor((from ?? -Infinity) / US_PER_MS),
    toMs: Math.floor((to ?? Infinity) / US_PER_MS),
    minFt,
    maxFt,
    onGround: typed.on_ground,
    hours: typed.time_of_day,
    isByStart: typed.began,
    zone,
  };
}

export function describePlace({ centre, radiusM, area }: Place, stationElevationFt?: number): SearchedPlace {
  return {
    latitude: rounded(centre.latitude, 1e6)!,
    longitude: rounded(centre.longitude, 1e6)!,
    radius_m: radiusM,
    area: area?.identifier ?? null,
    station_elevation_ft: stationElevationFt ?? null,
  };
}
