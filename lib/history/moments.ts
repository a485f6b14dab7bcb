/**
 * Finds the moments of a path at which the place, the height and the time all hold. A leg is flown at a steady pace
 * along the great circle between its points, and a moment is a share of the leg, from 0 to 1. Pure.
 */
import type { Box } from "../archive/bundling.ts";
import * as fromPath from "../archive/path.ts";
import type { Path } from "../archive/path.ts";
import { coordinatesOf, METRES_PER_DEG, RADIANS, vectorOf } from "../protocol/sphere.ts";
import { type DailyHours, eachSpanWithin, type Zone } from "../protocol/zone.ts";
import type { Shape } from "../rules/shape.ts";
import type { Place } from "./place.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { ON_GROUND, POINT_WIDTH } = fromPath;
const { TIME_MS, X, Y, Z, ALTITUDE_FT, MSL_FT, SPEED_KT, KIND } = fromPath.Point;

/** Along an area's boundary, a leg is tested at points this far apart. */
const LEAST_STEP_M = 10;
/** Where a leg's ends know different heights, each end is tested alone, and this share is cut off each end of the leg. */
const END_SHARE = 1e-3;

/** What must hold at one moment. */
export interface Conditions {
  place: Place | null;
  fromMs: number;
  toMs: number;
  /** Above sea level where that is known, else barometric. An aircraft on the ground has no height. */
  minFt: number;
  maxFt: number;
  onGround: boolean | undefined;
  hours: DailyHours | undefined;
  /** Without a place, only a flight's first moment counts for the hours. */
  isByStart?: boolean;
  zone: Zone;
}

export function asksHeight({ minFt, maxFt }: Conditions): boolean {
  return minFt > -Infinity || maxFt < Infinity;
}

/** The bundles outside this box have no moment that fits. */
export function boxOf({ place, fromMs, toMs, minFt, maxFt }: Conditions): Box {
  const reachM = place?.reachM ?? Infinity;
  const middle = vectorOf(place?.centre ?? { latitude: 0, longitude: 0 });
  return [fromMs, toMs, ...middle.flatMap((value) => [value - reachM, value + reachM]), minFt, maxFt];
}

/** The points at `from` and `to` are the ends of a leg, or one lone point. The moments from `low` to `high` fit. */
export type StretchVisitor = (from: number, to: number, low: number, high: number) => void;

/** Writes the leg's values at that moment into `out`, as a point at `outAt`. */
export function copyMoment(
  points: Path,
  from: number,
  to: number,
  share: number,
  out: Path,
  outAt: number,
): void {
  if (share === 0 || share === 1) {
    for (let field = 0; field < POINT_WIDTH; field++) {
      out[outAt + field] = points[(share === 0 ? from : to) + field];
    }
    return;
  }
  for (let field = TIME_MS; field <= MSL_FT; field++) {
    out[outAt + field] = points[from + field] + (points[to + field] - points[from + field]) * share;
  }
  out[outAt + SPEED_KT] = points[to + SPEED_KT];
  // The leg has the coarser of its ends' sources, and a leg is on the ground only if both of its ends are.
  const one = points[from + KIND], other = points[to + KIND];
  out[outAt + KIND] = Math.max(one & ~ON_GROUND, other & ~ON_GROUND) | one & other & ON_GROUND;
}

/** Whether the two points differ in which heights they know, or in being on the ground. */
function areUnlike(points: Path, from: number, to: number): boolean {
  return Number.isNaN(points[from + MSL_FT]) !== Number.isNaN(points[to + MSL_FT]) ||
    Number.isNaN(points[from + ALTITUDE_FT]) !== Number.isNaN(points[to + ALTITUDE_FT]) ||
    ((points[from + KIND] ^ points[to + KIND]) & ON_GROUND) !== 0;
}

export class MomentFinder {
  /** The centre of the place. */
  readonly #centre: Float64Array;
  /** The distance of that centre from the middle of the Earth. */
  readonly #centreM: number;
  readonly #reachM: number;
  readonly #asksHeight: boolean;
  /** The least and the greatest share of the leg in hand that still fit. */
  readonly #shares = new Float64Array(2);

  constructor(private readonly conditions: Conditions, private readonly visit: StretchVisitor) {
    const { place } = conditions;
    this.#centre = Float64Array.from(place ? vectorOf(place.centre) : [0, 0, 0]);
    this.#centreM = Math.hypot(...this.#centre);
    this.#reachM = place?.reachM ?? Infinity;
    this.#asksHeight = asksHeight(conditions);
  }

  /** Visits the stretches of a run that fit. The run fills `points` up to `end`, and has no gap. */
  search(points: Path, end: number): void {
    if (end === POINT_WIDTH) return this.#searchLeg(points, 0, 0, 0);
    for (let from = 0, to = POINT_WIDTH; to < end; from = to, to += POINT_WIDTH) {
      if (this.#staysAway(points, from, to)) continue;
      if (!areUnlike(points, from, to)) this.#searchLeg(points, from, to, 0);
      else {
        this.#searchLeg(points, from, from, 0);
        this.#searchLeg(points, from, to, END_SHARE);
        this.#searchLeg(points, to, to, 0);
      }
    }
  }

  /** The moment from `low` to `high` at which the leg is nearest to the centre of the place. */
  nearestShare(points: Path, from: number, to: number, low: number, high: number): number {
    let along = 0, square = 0;
    for (let axis = 0; axis < 3; axis++) {
      const step = points[to + X + axis] - points[from + X + axis];
      along += (this.#centre[axis] - points[from + X + axis]) * step;
      square += step * step;
    }
    return square === 0 ? low : Math.max(low, Math.min(high, along / square));
  }

  /** The distance from the centre of the place to the ground below the point, in a straight line. */
  chordM(points: Path, at: number): number {
    const centre = this.#centre;
    const x = points[at + X], y = points[at + Y], z = points[at + Z];
    const scale = this.#centreM / Math.sqrt(x * x + y * y + z * z);
    const awayX = x * scale - centre[0], awayY = y * scale - centre[1], awayZ = z * scale - centre[2];
    return Math.sqrt(awayX * awayX + awayY * awayY + awayZ * awayZ);
  }

  #staysAway(points: Path, from: number, to: number): boolean {
    const reachM = this.#reachM;
    for (let axis = 0; axis < 3; axis++) {
      const one = points[from + X + axis] - this.#centre[axis];
      const other = points[to + X + axis] - this.#centre[axis];
      if (one > reachM && other > reachM || one < -reachM && other < -reachM) return true;
    }
    return false;
  }

  #searchLeg(points: Path, from: number, to: number, endShare: number): void {
    const { place, fromMs, toMs, minFt, maxFt, onGround } = this.conditions;
    const shares = this.#shares;
    shares[0] = endShare;
    shares[1] = 1 - endShare;
    if (onGround !== undefined) {
      const wanted = onGround ? ON_GROUND : 0;
      if ((points[from + KIND] & ON_GROUND) !== wanted || (points[to + KIND] & ON_GROUND) !== wanted) return;
    }
    if (!this.#keepBetween(points[from + TIME_MS], points[to + TIME_MS], fromMs, toMs)) return;
    if (this.#asksHeight) {
      const height = Number.isNaN(points[from + MSL_FT] + points[to + MSL_FT]) ? ALTITUDE_FT : MSL_FT;
      if (!this.#keepBetween(points[from + height], points[to + height], minFt, maxFt)) return;
    }
    if (place && !this.#keepWithinReach(points, from, to)) return;
    if (place?.area) this.#searchArea(place.area.shape, points, from, to);
    else this.#searchHours(points, from, to, shares[0], shares[1]);
  }

  /** Narrows the shares to those at which a value that goes from `start` to `end` is in range. False when none is left. */
  #keepBetween(start: number, end: number, least: number, greatest: number): boolean {
    if (start === end) return start >= least && start <= greatest;
    const one = (least - start) / (end - start), other = (greatest - start) / (end - start);
    return this.#keep(Math.min(one, other), Math.max(one, other));
  }

  #keepWithinReach(points: Path, from: number, to: number): boolean {
    let square = 0, along = 0, beyond = -this.#reachM * this.#reachM;
    for (let axis = 0; axis < 3; axis++) {
      const step = points[to + X + axis] - points[from + X + axis];
      const away = points[from + X + axis] - this.#centre[axis];
      square += step * step;
      along -= away * step;
      beyond += away * away;
    }
    if (square === 0) return beyond <= 0;
    const half = Math.sqrt(along * along - square * beyond);
    return this.#keep((along - half) / square, (along + half) / square);
  }

  /** Narrows the shares to [low, high], and says whether any are left. A limit of NaN leaves none. */
  #keep(low: number, high: number): boolean {
    const shares = this.#shares;
    shares[0] = Math.max(shares[0], low);
    shares[1] = Math.min(shares[1], high);
    return shares[0] <= shares[1];
  }

  /** Walks the leg in steps as long as the distance to the area's boundary. */
  #searchArea(shape: Shape, points: Path, from: number, to: number): void {
    const [low, high] = this.#shares;
    const [x, y, z] = [points[from + X], points[from + Y], points[from + Z]];
    const [stepX, stepY, stepZ] = [points[to + X] - x, points[to + Y] - y, points[to + Z] - z];
    const lengthM = Math.sqrt(stepX * stepX + stepY * stepY + stepZ * stepZ);
    let enteredAt = NaN;
    for (let share = low, before = low;;) {
      const { latitude, longitude } = coordinatesOf(x + stepX * share, y + stepY * share, z + stepZ * share);
      shape.locate(longitude, latitude);
      if (shape.inside && Number.isNaN(enteredAt)) enteredAt = share;
      if (!shape.inside && !Number.isNaN(enteredAt)) {
        this.#searchHours(points, from, to, enteredAt, before);
        enteredAt = NaN;
      }
      if (share === high) break;
      // The clearance is measured on a flat map, and so says nothing of what lies beyond the antimeridian.
      const clearDeg = Math.min(shape.clearanceDeg, 180 - Math.abs(longitude));
      const clearM = clearDeg * METRES_PER_DEG *
        Math.cos(Math.min(90, Math.abs(latitude) + clearDeg) * RADIANS);
      before = share;
      share = Math.min(high, share + Math.max(LEAST_STEP_M, clearM) / lengthM);
    }
    if (!Number.isNaN(enteredAt)) this.#searchHours(points, from, to, enteredAt, high);
  }

  #searchHours(points: Path, from: number, to: number, low: number, high: number): void {
    const { hours, zone } = this.conditions;
    if (!hours) return this.visit(from, to, low, high);
    const startMs = points[from + TIME_MS];
    const lastsMs = points[to + TIME_MS] - startMs;
    eachSpanWithin(hours, zone, startMs + low * lastsMs, startMs + high * lastsMs, (fromMs, toMs) => {
      if (lastsMs === 0) this.visit(from, to, low, high);
      else this.visit(from, to, (fromMs - startMs) / lastsMs, (toMs - startMs) / lastsMs);
    });
  }
}
