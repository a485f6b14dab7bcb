/** Thins a flight's positions to its path. Pure. */
import { type Column, offsetOf, POSITIONS } from "../protocol/series.ts";
import { EARTH_RADIUS_M, METRES_PER_DEG, RADIANS, wrapDeg } from "../protocol/sphere.ts";
import { emptyRows, FLAG, type Rows, UNKNOWN } from "./rows.ts";
import { LONGEST_LEG_MS } from "../protocol/history.ts";
import { US_PER_MS } from "../protocol/time.ts";

/** A little under 50 m and 50 ft, which leaves room for rounding and for the Earth not being a sphere. */
const [TOLERANCE_M, TOLERANCE_FT] = [49.5, 49.5];
/** Two points of a path are further apart than this only where the track has a gap. */
const LONGEST_LEG_US = LONGEST_LEG_MS * US_PER_MS;
/** How far a leg that is straight on the map may lie from the great circle, along which a search takes the leg. */
const MAX_BEND_M = 7;
/** Bounds the work for a burst in which a whole track has nearly one time. */
const MAX_LEG_POINTS = 512;
/** A longer leg may come from an earlier thinning. Its ends are kept, or the errors of two thinnings would add up. */
const THINNED_LEG_US = 2e6;

/** Cosines are slow, and within this angle the tangent to their curve is off by under a millionth. */
const TANGENT_REACH_RADIANS = 0.001;

const STEPS_PER_DEG = POSITIONS.columns[0].steps;
const TOLERANCE_STEPS = TOLERANCE_M / METRES_PER_DEG * STEPS_PER_DEG;
const HALF_TURN_STEPS = 180 * STEPS_PER_DEG;

function picked({ timesUs, columns }: Rows, kept: readonly number[]): Rows {
  const rows = emptyRows(POSITIONS, kept.length);
  kept.forEach((from, to) => rows.timesUs[to] = timesUs[from]);
  columns.forEach((values, index) => kept.forEach((from, to) => rows.columns[index][to] = values[from]));
  return rows;
}

/** The Python project's tracks are not always in time order. */
function inTimeOrder(rows: Rows): Rows {
  const { timesUs } = rows;
  let row = 1;
  while (row < timesUs.length && timesUs[row] >= timesUs[row - 1]) row++;
  if (row >= timesUs.length) return rows;
  return picked(rows, [...timesUs.keys()].sort((a, b) => timesUs[a] - timesUs[b]));
}

function heightFits(feet: Int32Array, from: number, to: number, at: number, share: number): boolean {
  if (feet[at] === FLAG || feet[from] === FLAG || feet[to] === FLAG) {
    return feet[at] === feet[from] && feet[at] === feet[to];
  }
  if (feet[at] === UNKNOWN) return true;
  if (feet[from] === UNKNOWN || feet[to] === UNKNOWN) return false;
  return Math.abs(feet[from] + (feet[to] - feet[from]) * share - feet[at]) <= TOLERANCE_FT;
}

function eastsOf(longitudes: Int32Array): Float64Array {
  const easts = new Float64Array(longitudes.length);
  for (let row = 1; row < easts.length; row++) {
    easts[row] = easts[row - 1] +
      STEPS_PER_DEG * wrapDeg((longitudes[row] - longitudes[row - 1]) / STEPS_PER_DEG);
  }
  return easts;
}

function circlesOf(latitudes: Int32Array): Float64Array {
  const circles = new Float64Array(latitudes.length);
  let touchedAt = NaN, cosine = NaN, sine = NaN;
  for (let row = 0; row < circles.length; row++) {
    const latitude = latitudes[row] / STEPS_PER_DEG * RADIANS;
    if (!(Math.abs(latitude - touchedAt) < TANGENT_REACH_RADIANS)) {
      touchedAt = latitude;
      cosine = Math.cos(latitude);
      sine = Math.sin(latitude);
    }
    // Beside a pole, a leg can run on a wider circle of latitude than the position's own.
    circles[row] = cosine - sine * (latitude - touchedAt) + TOLERANCE_M / METRES_PER_DEG * RADIANS;
  }
  return circles;
}

/** Tests straight legs between the positions of one track. */
class Legs {
  readonly #timesUs: Float64Array;
  readonly #latitudes: Int32Array;
  readonly #altitudes: Int32Array;
  readonly #heights: Int32Array;
  readonly #sources: Int32Array;
  /** Longitudes in steps, which run on across the antimeridian. */
  readonly #easts: Float64Array;
  /** For each position, the length of a step of longitude in steps of latitude. */
  readonly #circles: Float64Array;

  constructor({ timesUs, columns }: Rows) {
    const named = (name: Column["name"]): Int32Array => columns[offsetOf(POSITIONS, name) - 1];
    const [latitudes, longitudes] = [named("latitude"), named("longitude")];
    this.#timesUs = timesUs;
    this.#latitudes = latitudes;
    this.#altitudes = named("altitude");
    this.#heights = named("altitude_msl");
    this.#sources = named("source");
    this.#easts = eastsOf(longitudes);
    this.#circles = circlesOf(latitudes);
  }

  /** The last position up to `to` at which a leg can end without misplacing another. */
  furthestFit(from: number, to: number): number {
    let misfit = this.#misfitOf(from, to, -1);
    while (misfit >= 0) {
      to--;
      misfit = this.#misfitOf(from, to, misfit);
    }
    return to;
  }

  /** A position between the two that the leg would misplace, or -1. `suspect` is looked at first. */
  #misfitOf(from: number, to: number, suspect: number): number {
    // A reader takes the shorter way round between the ends.
    if (to > from + 1 && Math.abs(this.#easts[to] - this.#easts[from]) >= HALF_TURN_STEPS) return to - 1;
    if (to > from + 1 && this.#bendM(from, to) > MAX_BEND_M) return to - 1;
    if (suspect > from && suspect < to && !this.#fits(from, to, suspect)) return suspect;
    for (let at = to - 1; at > from; at--) if (!this.#fits(from, to, at)) return at;
    return -1;
  }

  /** About how far the leg, drawn straight on the map, lies from the great circle between its ends. */
  #bendM(from: number, to: number): number {
    const turn = (this.#easts[to] - this.#easts[from]) / STEPS_PER_DEG * RADIANS;
    const circle = Math.max(this.#circles[from], this.#circles[to]);
    const northM = (this.#latitudes[to] - this.#latitudes[from]) / STEPS_PER_DEG * METRES_PER_DEG;
    const eastM = turn * circle * EARTH_RADIUS_M;
    return Math.abs(turn) *
      Math.sqrt(Math.max(0, 1 - circle * circle) * (eastM * eastM / 64 + northM * northM / 16));
  }

  #fits(from: number, to: number, at: number): boolean {
    const timesUs = this.#timesUs;
    const latitudes = this.#latitudes;
    const easts = this.#easts;
    const share = (timesUs[at] - timesUs[from]) / Math.max(1, timesUs[to] - timesUs[from]);
    const north = latitudes[from] + (latitudes[to] - latitudes[from]) * share - latitudes[at];
    const east = (easts[from] + (easts[to] - easts[from]) * share - easts[at]) * this.#circles[at];
    return north * north + east * east <= TOLERANCE_STEPS * TOLERANCE_STEPS &&
      this.#sources[at] === this.#sources[from] && this.#sources[at] === this.#sources[to] &&
      // A search goes by the barometric altitude wherever no height above sea level is known.
      (this.#heights[at] !== UNKNOWN || this.#heights[from] === UNKNOWN || this.#heights[to] === UNKNOWN) &&
      heightFits(this.#altitudes, from, to, at, share) && heightFits(this.#heights, from, to, at, share);
  }
}

/** The last position at which a leg may end, whatever the track's shape. */
function furthestEndOf(timesUs: Float64Array, from: number, wasThinned: boolean): number {
  let to = from + 1;
  for (; to + 1 < timesUs.length && to - from < MAX_LEG_POINTS; to++) {
    if (timesUs[to + 1] - timesUs[from] > LONGEST_LEG_US) break;
    const gapUs = Math.max(timesUs[to] - timesUs[to - 1], timesUs[to + 1] - timesUs[to]);
    if (wasThinned && gapUs > THINNED_LEG_US) break;
  }
  return to;
}

/**
 * Some of the positions, such that each of the others lies within 50 m and 50 ft of where the straight leg between
 * them is at that position's time. `wasThinned` says that a part of the track is a path already.
 */
export function pathOf(positions: Rows, wasThinned = false): Rows {
  const rows = inTimeOrder(positions);
  const { timesUs } = rows;
  const legs = new Legs(rows);
  const kept = timesUs.length > 0 ? [0] : [];
  for (let from = 0; from < timesUs.length - 1;) {
    from = legs.furthestFit(from, furthestEndOf(timesUs, from, wasThinned));
    kept.push(from);
  }
  return picked(rows, kept);
}
