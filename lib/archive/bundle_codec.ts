/**
 * The bytes of a bundle: runs of consecutive points, from the paths of one block's flights. Pure.
 *
 * A CRC-32 of the rest comes first, and then whole numbers in LEB128, those with a sign in zigzag form: the origin
 * (a time, X, Y and Z), and for each run its row in the block, its length in bytes, and its points. A point is its
 * differences from the point before, or from the origin: twice the time, plus one if a `shape` follows; X, Y and Z;
 * and those of the barometric altitude, the height above that altitude, and the speed, which the shape says it has.
 */
import { crc32 } from "node:zlib";
import * as fromPath from "./path.ts";
import type { Path } from "./path.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { GRID_M, POINT_WIDTH } = fromPath;
const { TIME_MS, X, Y, Z, ALTITUDE_FT, MSL_FT, SPEED_KT, KIND } = fromPath.Point;

/** A bundle has at most this many legs and lone points. */
export const MAX_BUNDLE_LEGS = 1_024;
const CHECKSUM_BYTES = 4;
/** A shape is a point's kind, and these bits. */
const [KIND_BITS, HAS_ALTITUDE, HAS_MSL, HAS_SPEED] = [15, 16, 32, 64];
const FIRST_SHAPE = HAS_ALTITUDE | HAS_MSL | HAS_SPEED;

export interface Run {
  row: number;
  points: Path;
}

function pushWhole(bytes: number[], value: number): void {
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push(value % 128 + 128);
  bytes.push(value);
}

function pushSigned(bytes: number[], value: number): void {
  pushWhole(bytes, value < 0 ? -2 * value - 1 : 2 * value);
}

function encodePoints(points: Path, origin: Path): number[] {
  const bytes: number[] = [];
  let [lastShape, altitudeFt, aboveAltitudeFt, speedKt] = [FIRST_SHAPE, 0, 0, 0];
  for (let at = 0; at < points.length; at += POINT_WIDTH) {
    const before = at === 0 ? origin : points;
    const beforeAt = Math.max(0, at - POINT_WIDTH);
    const shape = points[at + KIND] | (Number.isNaN(points[at + ALTITUDE_FT]) ? 0 : HAS_ALTITUDE) |
      (Number.isNaN(points[at + MSL_FT]) ? 0 : HAS_MSL) |
      (Number.isNaN(points[at + SPEED_KT]) ? 0 : HAS_SPEED);
    pushWhole(bytes, 2 * (points[at + TIME_MS] - before[beforeAt + TIME_MS]) + Number(shape !== lastShape));
    if (shape !== lastShape) bytes.push(lastShape = shape);
    for (let axis = X; axis <= Z; axis++) {
      pushSigned(bytes, (points[at + axis] - before[beforeAt + axis]) / GRID_M);
    }
    if (shape & HAS_ALTITUDE) {
      pushSigned(bytes, points[at + ALTITUDE_FT] - altitudeFt);
      altitudeFt = points[at + ALTITUDE_FT];
    }
    if (shape & HAS_MSL) {
      pushSigned(bytes, points[at + MSL_FT] - altitudeFt - aboveAltitudeFt);
      aboveAltitudeFt = points[at + MSL_FT] - altitudeFt;
    }
    if (shape & HAS_SPEED) {
      pushSigned(bytes, points[at + SPEED_KT] - speedKt);
      speedKt = points[at + SPEED_KT];
    }
  }
  return bytes;
}

export function encodeBundle(runs: readonly Run[]): Uint8Array {
  const origin = runs[0].points.slice(0, POINT_WIDTH);
  origin[TIME_MS] = Math.min(...runs.map(({ points }) => points[TIME_MS]));
  const bytes = new Array<number>(CHECKSUM_BYTES).fill(0);
  pushSigned(bytes, origin[TIME_MS]);
  for (let axis = X; axis <= Z; axis++) pushSigned(bytes, origin[axis] / GRID_M);
  for (const { row, points } of runs) {
    const body = encodePoints(points, origin);
    pushWhole(bytes, row);
    pushWhole(bytes, body.length);
    for (const byte of body) bytes.push(byte);
  }
  const bundle = new Uint8Array(bytes);
  new DataView(bundle.buffer).setUint32(0, crc32(bundle.subarray(CHECKSUM_BYTES)), true);
  return bundle;
}

/** Throws `SyntaxError`, as damaged JSON in the index does. */
export function checkBundle(bundle: Uint8Array): void {
  const stated = bundle[0] + bundle[1] * 2 ** 8 + bundle[2] * 2 ** 16 + bundle[3] * 2 ** 24;
  if (stated !== crc32(bundle.subarray(CHECKSUM_BYTES))) {
    throw new SyntaxError("some paths fail their checksum");
  }
}

/** Reads a bundle's runs into one buffer, and so allocates nothing. */
export class BundleReader {
  /** The points of the run in hand. */
  readonly points: Path = new Float64Array((MAX_BUNDLE_LEGS + 1) * POINT_WIDTH);
  readonly #origin = new Float64Array(POINT_WIDTH);
  #bytes: Uint8Array = new Uint8Array(0);
  #at = 0;

  /** Calls `visit` for each run whose row is set in `wanted`. The run's points fill `points` up to `end`. */
  eachRun(bundle: Uint8Array, wanted: Uint8Array, visit: (row: number, end: number) => void): void {
    checkBundle(bundle);
    this.#bytes = bundle;
    this.#at = CHECKSUM_BYTES;
    const origin = this.#origin;
    origin[TIME_MS] = this.#signed();
    for (let axis = X; axis <= Z; axis++) origin[axis] = this.#signed() * GRID_M;
    while (this.#at < bundle.length) {
      const row = this.#whole();
      const runEnd = this.#whole() + this.#at;
      if (wanted[row] !== 0) visit(row, this.#readPoints(runEnd));
      this.#at = runEnd;
    }
  }

  #readPoints(runEnd: number): number {
    const points = this.points;
    const origin = this.#origin;
    let timeMs = origin[TIME_MS], x = origin[X], y = origin[Y], z = origin[Z];
    let shape = FIRST_SHAPE, altitudeFt = 0, aboveAltitudeFt = 0, speedKt = 0;
    let at = 0;
    for (; this.#at < runEnd; at += POINT_WIDTH) {
      const head = this.#whole();
      if (head & 1) shape = this.#bytes[this.#at++];
      points[at + TIME_MS] = timeMs += (head - (head & 1)) / 2;
      points[at + X] = x += this.#signed() * GRID_M;
      points[at + Y] = y += this.#signed() * GRID_M;
      points[at + Z] = z += this.#signed() * GRID_M;
      points[at + ALTITUDE_FT] = shape & HAS_ALTITUDE ? altitudeFt += this.#signed() : NaN;
      points[at + MSL_FT] = shape & HAS_MSL ? altitudeFt + (aboveAltitudeFt += this.#signed()) : NaN;
      points[at + SPEED_KT] = shape & HAS_SPEED ? speedKt += this.#signed() : NaN;
      points[at + KIND] = shape & KIND_BITS;
    }
    return at;
  }

  #whole(): number {
    const bytes = this.#bytes;
    const first = bytes[this.#at++];
    if (first < 128) return first;
    let byte = bytes[this.#at++];
    if (byte < 128) return first & 127 | byte << 7;
    let value = first & 127 | (byte & 127) << 7;
    for (let scale = 2 ** 14; byte >= 128; scale *= 128) value += ((byte = bytes[this.#at++]) & 127) * scale;
    return value;
  }

  #signed(): number {
    const value = this.#whole();
    if (value < 2 ** 30) return value >> 1 ^ -(value & 1);
    return value % 2 === 1 ? -(value + 1) / 2 : value / 2;
  }
}

const reader = new BundleReader();

/** The runs of the wanted rows, each with points of its own. */
export function runsIn(bundles: Iterable<Uint8Array>, wanted: Uint8Array): Run[] {
  const runs: Run[] = [];
  for (const bundle of bundles) {
    reader.eachRun(bundle, wanted, (row, end) => runs.push({ row, points: reader.points.slice(0, end) }));
  }
  return runs;
}
