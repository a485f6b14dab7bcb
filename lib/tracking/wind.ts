/** The wind: the difference between an aircraft's motion over the ground and its motion through the air. */
import geomagnetism from "geomagnetism";
import type { OwnTrack } from "../decode/comm_b.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { compassDeg, METRES_PER_FOOT, RADIANS } from "../protocol/sphere.ts";
import { MS_PER_DAY, US_PER_MS } from "../protocol/time.ts";
import { METRES_PER_SECOND_PER_KT } from "./distance.ts";

/** The span of the World Magnetic Models in the library. For some years more, the nearest one is within a degree. */
const MODELLED_MS = { from: Date.UTC(2015, 0), to: Date.UTC(2029, 10) };
const USABLE_BEYOND_MS = 5 * 365 * MS_PER_DAY;
/** The declination is worked out once for a cell and a season, within which it changes by about a tenth of a degree. */
const CELLS_PER_DEGREE = 4;
const SEASON_MS = 100 * MS_PER_DAY;
const MAX_CELLS = 20_000;
/** Where the field points almost straight down, a compass is of no use and aircraft steer by true north. */
const WEAKEST_HORIZONTAL_NT = 6_000;
const KT_PER_FPM = METRES_PER_FOOT / 60 / METRES_PER_SECOND_PER_KT;

const models = new Map<number, geomagnetism.GeomagnetismModel>();
const declinationsDeg = new Map<number, number>();

/** How far east of true north a compass points. NaN where or when that is not known well enough. */
export function declinationDeg({ latitude, longitude }: Coordinates, timeUs: number): number {
  const timeMs = timeUs / US_PER_MS;
  const modelledMs = Math.min(Math.max(timeMs, MODELLED_MS.from), MODELLED_MS.to);
  if (Math.abs(timeMs - modelledMs) > USABLE_BEYOND_MS || Number.isNaN(latitude)) return NaN;
  const season = Math.floor((modelledMs - MODELLED_MS.from) / SEASON_MS);
  const row = Math.round(latitude * CELLS_PER_DEGREE) | 0;
  const column = Math.round(longitude * CELLS_PER_DEGREE) | 0;
  const cell = (season * 1_000 + row) * 2_000 + column | 0;
  let degrees = declinationsDeg.get(cell);
  if (degrees === undefined) {
    setBounded(declinationsDeg, cell, degrees = modelledDeclinationDeg(season, row, column), MAX_CELLS);
  }
  return degrees;
}

function modelledDeclinationDeg(season: number, row: number, column: number): number {
  const model = models.getOrInsertComputed(
    season,
    () => geomagnetism.model(new Date(MODELLED_MS.from + season * SEASON_MS)),
  );
  const { decl, h } = model.point([row / CELLS_PER_DEGREE, column / CELLS_PER_DEGREE]);
  return h < WEAKEST_HORIZONTAL_NT ? NaN : decl;
}

export interface Wind {
  speedKt: number;
  /** Where it comes from. */
  directionDeg: number;
}

/** The result goes into `out`, to allocate nothing. */
export function findWind(own: OwnTrack, trueAirspeedKt: number, trueHeadingDeg: number, out: Wind): void {
  const climbKt = (own.verticalFpm || 0) * KT_PER_FPM;
  const levelKt = Math.sqrt(trueAirspeedKt * trueAirspeedKt - climbKt * climbKt);
  const westKt = levelKt * Math.sin(trueHeadingDeg * RADIANS) -
    own.speedKt * Math.sin(own.trackDeg * RADIANS);
  const southKt = levelKt * Math.cos(trueHeadingDeg * RADIANS) -
    own.speedKt * Math.cos(own.trackDeg * RADIANS);
  out.speedKt = Math.sqrt(westKt * westKt + southKt * southKt);
  out.directionDeg = compassDeg(Math.atan2(westKt, southKt) / RADIANS);
}
