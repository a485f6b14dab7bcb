/** The wind: the difference between an aircraft's motion over the ground and its motion through the air. */
import geomagnetism from "geomagnetism";
import type { OwnTrack } from "../decode/comm_b.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { compassDeg, METRES_PER_FOOT, RADIANS } from "../protocol/sphere.ts";
import { MS_PER_DAY, US_PER_MS } from "../protocol/time.ts";
import { METRES_PER_SECOND_PER_KT } from "./distance.ts";

/** The span of the World Magnetic Models in the library. For some years more, the nearest one is within a degree. */
const MODELLED_MS = { from: Date.UTC(2015, 0), to: Date.UTC(2029, 10) };
const USABLE_BEYOND_MS = 5 * 365 * MS_PER_DAY;
/**
 * The model is slow, so it is asked once a season for each node of a grid. The field that is interpolated between the
 * nodes points within a tenth of a degree of the model's.
 */
const NODE_SPACING_DEG = 2;
const ROWS = 180 / NODE_SPACING_DEG + 1;
const COLUMNS = 360 / NODE_SPACING_DEG + 1;
const SEASON_MS = 100 * MS_PER_DAY;
const MAX_NODES = 20_000;
/** Where the field points almost straight down, a compass is of no use and aircraft steer by true north. */
const WEAKEST_HORIZONTAL_NT = 6_000;
const KT_PER_FPM = METRES_PER_FOOT / 60 / METRES_PER_SECOND_PER_KT;

interface HorizontalField {
  northNt: number;
  eastNt: number;
}

const models = new Map<number, geomagnetism.GeomagnetismModel>();
/** By the node's number, which counts columns from 180° W, then rows from the South Pole, then seasons. */
const fields = new Map<number, HorizontalField>();

/** How far east of true north a compass points. NaN where or when that is not known well enough. */
export function declinationDeg({ latitude, longitude }: Coordinates, timeUs: number): number {
  const timeMs = timeUs / US_PER_MS;
  const modelledMs = Math.min(Math.max(timeMs, MODELLED_MS.from), MODELLED_MS.to);
  if (Math.abs(timeMs - modelledMs) > USABLE_BEYOND_MS || Number.isNaN(latitude)) return NaN;
  const season = Math.floor((modelledMs - MODELLED_MS.from) / SEASON_MS);
  const row = (latitude + 90) / NODE_SPACING_DEG, column = (longitude + 180) / NODE_SPACING_DEG;
  const southRow = Math.min(row | 0, ROWS - 2), westColumn = Math.min(column | 0, COLUMNS - 2);
  if (fields.size > MAX_NODES) fields.clear();
  let northNt = 0, eastNt = 0;
  for (let corner = 0; corner < 4; corner++) {
    const nodeRow = southRow + (corner >> 1), nodeColumn = westColumn + (corner & 1);
    const field = fields.getOrInsertComputed(
      (season * ROWS + nodeRow) * COLUMNS + nodeColumn | 0,
      modelledField,
    );
    const share = (1 - Math.abs(row - nodeRow)) * (1 - Math.abs(column - nodeColumn));
    northNt += field.northNt * share;
    eastNt += field.eastNt * share;
  }
  const isWeak = northNt * northNt + eastNt * eastNt < WEAKEST_HORIZONTAL_NT ** 2;
  return isWeak ? NaN : Math.atan2(eastNt, northNt) / RADIANS;
}

function modelledField(node: number): HorizontalField {
  const season = Math.floor(node / (ROWS * COLUMNS));
  const row = Math.floor(node / COLUMNS) % ROWS, column = node % COLUMNS;
  const model = models.getOrInsertComputed(
    season,
    () => geomagnetism.model(new Date(MODELLED_MS.from + season * SEASON_MS)),
  );
  const { x, y } = model.point([row * NODE_SPACING_DEG - 90, column * NODE_SPACING_DEG - 180]);
  return { northNt: x, eastNt: y };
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
