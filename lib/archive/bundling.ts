/**
 * Sorts the legs of many flights into bundles of legs that lie close together. A search for a place then reads a few
 * bundles for a thousand flights, however many of those flights passed there. Each leg is in exactly one bundle. Pure.
 */
import { encodeBundle, MAX_BUNDLE_LEGS, reachOf, type Run } from "./bundle_codec.ts";
import * as fromPath from "./path.ts";
import type { Path } from "./path.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { hasLeg, POINT_WIDTH } = fromPath;
const { TIME_MS, X, Y, Z, ALTITUDE_FT, MSL_FT } = fromPath.Point;

/**
 * A bundle may have more legs than usual while it has no more than a few of each flight, as along an airway. Cutting
 * such a bundle would store most points twice, and a search there has to look at each of those flights anyway.
 */
const [USUAL_BUNDLE_LEGS, LEGS_PER_FLIGHT] = [1_024, 5];

/** Ten numbers: the least and then the greatest value of each of time, X, Y, Z and height. */
export type Box = number[];
export const EVERYWHERE: Box = Array.from({ length: 10 }, (_, at) => at % 2 === 0 ? -Infinity : Infinity);

export interface Bundle {
  /** The heights are from Infinity to -Infinity when none is known. */
  box: Box;
  pointCount: number;
  bytes: Uint8Array;
}

/** Whether the two boxes have a point in common. */
export function overlap(box: Box, wanted: Box): boolean {
  return box.every((value, at) => at % 2 === 0 ? value <= wanted[at + 1] : value >= wanted[at - 1]);
}

function boxOf(runs: readonly Run[]): Box {
  return [[TIME_MS], [X], [Y], [Z], [ALTITUDE_FT, MSL_FT]].flatMap((fields) => reachOf(runs, ...fields));
}

/** Runs laid end to end. A leg, or a point without one, is named by the offset of its first point. */
class Legs {
  readonly #points: Path;
  /** For each point: its row, and whether a leg leads on from the point. */
  readonly #rows: Uint16Array;
  readonly #leadsOn: Uint8Array;
  readonly all: number[] = [];

  constructor(runs: readonly Run[]) {
    this.#points = new Float64Array(runs.reduce((sum, { points }) => sum + points.length, 0));
    this.#rows = new Uint16Array(this.#points.length / POINT_WIDTH);
    this.#leadsOn = new Uint8Array(this.#rows.length);
    let start = 0;
    for (const { row, points } of runs) {
      this.#points.set(points, start);
      for (let at = 0; at < points.length; at += POINT_WIDTH) {
        const leadsOn = hasLeg(points, at);
        this.#rows[(start + at) / POINT_WIDTH] = row;
        this.#leadsOn[(start + at) / POINT_WIDTH] = Number(leadsOn);
        if (leadsOn || !hasLeg(points, at - POINT_WIDTH)) this.all.push(start + at);
      }
      start += points.length;
    }
  }

  /** Whether the legs need more than one bundle. `legs` must be in ascending order. */
  areTooMany(legs: number[]): boolean {
    if (legs.length <= USUAL_BUNDLE_LEGS) return false;
    const rowOf = (at: number): number => this.#rows[legs[at] / POINT_WIDTH];
    let flights = 1;
    for (let at = 1; at < legs.length; at++) if (rowOf(at) !== rowOf(at - 1)) flights++;
    return legs.length > Math.min(MAX_BUNDLE_LEGS, LEGS_PER_FLIGHT * flights);
  }

  /** Cuts the legs in two across the axis on which they are spread most. Each part keeps their order. */
  halvesOf(legs: number[]): number[][] {
    const spreads = [X, Y, Z].map((axis) => ({ axis, ...this.#spreadOf(legs, axis) }));
    const { axis, mean } = spreads.sort((one, other) => other.spread - one.spread)[0];
    const halves: number[][] = [[], []];
    for (let at = 0; at < legs.length; at++) {
      halves[Number(this.#middleOf(legs[at], axis) > mean)].push(legs[at]);
    }
    const areApart = halves[0].length > 0 && halves[1].length > 0;
    return areApart ? halves : [legs.slice(0, legs.length >> 1), legs.slice(legs.length >> 1)];
  }

  /** Joins consecutive legs into runs, in which the end of one leg is the start of the next. */
  runsOf(legs: number[]): Run[] {
    const runs: Run[] = [];
    for (let at = 0; at < legs.length; at++) {
      const first = legs[at];
      while (legs[at + 1] === this.#endOf(legs[at])) at++;
      const points = this.#points.subarray(first, this.#endOf(legs[at]) + POINT_WIDTH);
      runs.push({ row: this.#rows[first / POINT_WIDTH], points });
    }
    return runs;
  }

  #spreadOf(legs: number[], axis: number): { mean: number; spread: number } {
    let sum = 0, spread = 0;
    for (let at = 0; at < legs.length; at++) sum += this.#middleOf(legs[at], axis);
    const mean = sum / legs.length;
    for (let at = 0; at < legs.length; at++) spread += Math.abs(this.#middleOf(legs[at], axis) - mean);
    return { mean, spread };
  }

  #middleOf(leg: number, axis: number): number {
    return (this.#points[leg + axis] + this.#points[this.#endOf(leg) + axis]) / 2;
  }

  #endOf(leg: number): number {
    return leg + this.#leadsOn[leg / POINT_WIDTH] * POINT_WIDTH;
  }
}

/** Sorts the runs' legs into bundles. A run may be a flight's whole path, with its gaps. */
export function bundlesOf(runs: readonly Run[]): Bundle[] {
  const legs = new Legs(runs);
  const bundles: Bundle[] = [];
  for (const waiting = [legs.all]; waiting.length > 0;) {
    const part = waiting.pop()!;
    if (legs.areTooMany(part)) waiting.push(...legs.halvesOf(part));
    else if (part.length > 0) {
      const own = legs.runsOf(part);
      const pointCount = own.reduce((sum, { points }) => sum + points.length / POINT_WIDTH, 0);
      bundles.push({ box: boxOf(own), pointCount, bytes: encodeBundle(own) });
    }
  }
  return bundles;
}
