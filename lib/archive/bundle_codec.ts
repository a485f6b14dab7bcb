/**
 * The bytes of a bundle: runs of consecutive points, from the paths of one block's flights. Pure.
 *
 * A CRC-32 of the rest comes first, and then whole numbers in zigzag LEB128: the origin (a time, X, Y and Z), and for
 * each run its row in the block, its length in bytes, and its points. A point is what it differs by from a prediction:
 * that the aircraft goes on as on the leg before, or for a run's first point that it is at the origin. Its numbers are
 * twice the leg's time, plus one if a shape follows; the shape; X, Y and Z; and where the shape says that the point has
 * them, the barometric altitude, the height above that altitude, and the speed. A long leg gives the speed by itself.
 */
import { crc32 } from "node:zlib";
import * as fromPath from "./path.ts";
import type { Path } from "./path.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { GRID_M, POINT_WIDTH, SPEED_OVER_MS, speedKtOf } = fromPath;
const { TIME_MS, X, Y, Z, ALTITUDE_FT, MSL_FT, SPEED_KT, KIND } = fromPath.Point;

/** A bundle has at most this many legs and lone points. */
export const MAX_BUNDLE_LEGS = 4_096;
const CHECKSUM_BYTES = 4;
const MAX_NUMBERS_PER_POINT = 8;
/** Each leg can be a run of two points and two more numbers, and no number takes over eight bytes. */
const MAX_BUNDLE_BYTES = (MAX_BUNDLE_LEGS + 1) * (2 * MAX_NUMBERS_PER_POINT + 2) * 8;
/** A shape is a point's kind, and these bits. */
const [KIND_BITS, HAS_ALTITUDE, HAS_MSL, HAS_SPEED] = [15, 16, 32, 64];
const FIRST_SHAPE = HAS_ALTITUDE | HAS_MSL | HAS_SPEED;

export interface Run {
  row: number;
  points: Path;
}

/** Collects a bundle's numbers as bytes, in room that is used again. */
class NumberWriter {
  readonly bytes = new Uint8Array(MAX_BUNDLE_BYTES);
  length = 0;

  push(signed: number): void {
    let value = signed < 0 ? -2 * signed - 1 : 2 * signed;
    for (; value >= 128; value = Math.floor(value / 128)) this.bytes[this.length++] = value % 128 + 128;
    this.bytes[this.length++] = value;
  }
}

const [bundleWriter, runWriter] = [new NumberWriter(), new NumberWriter()];

/** How much longer a leg is than the one before. A leg that is far shorter says too little of the next. */
function paceOf(legMs: number, beforeMs: number): number {
  return beforeMs > 0 && legMs <= 16 * beforeMs ? legMs / beforeMs : 0;
}

function encodePoints(out: NumberWriter, points: Path, origin: Path): void {
  let timeMs = origin[TIME_MS], x = origin[X], y = origin[Y], z = origin[Z];
  // These are of the leg before.
  let beforeMs = 0, stepX = 0, stepY = 0, stepZ = 0, stepFt = 0;
  let lastShape = FIRST_SHAPE, altitudeFt = 0, aboveAltitudeFt = 0, speedKt = 0;
  for (let at = 0; at < points.length; at += POINT_WIDTH) {
    const shape = points[at + KIND] | (Number.isNaN(points[at + ALTITUDE_FT]) ? 0 : HAS_ALTITUDE) |
      (Number.isNaN(points[at + MSL_FT]) ? 0 : HAS_MSL) |
      (Number.isNaN(points[at + SPEED_KT]) ? 0 : HAS_SPEED);
    const legMs = points[at + TIME_MS] - timeMs;
    const pace = paceOf(legMs, beforeMs);
    out.push(2 * (legMs - beforeMs) + Number(shape !== lastShape));
    if (shape !== lastShape) out.push(lastShape = shape);
    out.push(-Math.floor(stepX * pace) + (stepX = (points[at + X] - x) / GRID_M));
    out.push(-Math.floor(stepY * pace) + (stepY = (points[at + Y] - y) / GRID_M));
    out.push(-Math.floor(stepZ * pace) + (stepZ = (points[at + Z] - z) / GRID_M));
    timeMs = points[at + TIME_MS], x = points[at + X], y = points[at + Y], z = points[at + Z];
    if (shape & HAS_ALTITUDE) {
      out.push(-Math.floor(stepFt * pace) + (stepFt = points[at + ALTITUDE_FT] - altitudeFt));
      altitudeFt = points[at + ALTITUDE_FT];
    }
    if (shape & HAS_MSL) {
      out.push(points[at + MSL_FT] - altitudeFt - aboveAltitudeFt);
      aboveAltitudeFt = points[at + MSL_FT] - altitudeFt;
    }
    beforeMs = at === 0 ? 0 : legMs;
    if (shape & HAS_SPEED) {
      if (beforeMs < SPEED_OVER_MS) out.push(points[at + SPEED_KT] - speedKt);
      speedKt = points[at + SPEED_KT];
    }
  }
}

/** The runs must have no more than `MAX_BUNDLE_LEGS` legs and lone points. */
export function encodeBundle(runs: readonly Run[]): Uint8Array {
  const origin = runs[0].points.slice(0, POINT_WIDTH);
  origin[TIME_MS] = Math.min(...runs.map(({ points }) => points[TIME_MS]));
  const out = bundleWriter;
  out.length = CHECKSUM_BYTES;
  out.push(origin[TIME_MS]);
  for (let axis = X; axis <= Z; axis++) out.push(origin[axis] / GRID_M);
  for (const { row, points } of runs) {
    runWriter.length = 0;
    encodePoints(runWriter, points, origin);
    out.push(row);
    out.push(runWriter.length);
    for (let at = 0; at < runWriter.length; at++) out.bytes[out.length++] = runWriter.bytes[at];
  }
  if (out.length > MAX_BUNDLE_BYTES) throw new RangeError(`a bundle of ${out.length} bytes is too large`);
  const bundle = out.bytes.slice(0, out.length);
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
  readonly #numbers = new Float64Array((MAX_BUNDLE_LEGS + 1) * MAX_NUMBERS_PER_POINT);
  #numberCount = 0;

  /** Calls `visit` for each run whose row is set in `wanted`. The run's points fill `points` up to `end`. */
  eachRun(bundle: Uint8Array, wanted: Uint8Array, visit: (row: number, end: number) => void): void {
    checkBundle(bundle);
    const numbers = this.#numbers;
    let at = this.#readNumbers(bundle, CHECKSUM_BYTES, bundle.length, Z + 1);
    for (let field = TIME_MS; field <= Z; field++) {
      this.#origin[field] = numbers[field] * (field === TIME_MS ? 1 : GRID_M);
    }
    while (at < bundle.length) {
      const start = this.#readNumbers(bundle, at, bundle.length, 2);
      const row = numbers[0] | 0;
      at = start + numbers[1] | 0;
      if (wanted[row] === 0) continue;
      this.#readNumbers(bundle, start, at, numbers.length);
      visit(row, this.#makePoints());
    }
  }

  /** Fills `#numbers` from the bytes up to `end`, with `maxCount` at most. Returns where it stopped. */
  #readNumbers(bytes: Uint8Array, at: number, end: number, maxCount: number): number {
    const numbers = this.#numbers;
    let count = 0;
    while (at < end && count < maxCount) {
      let byte = bytes[at++];
      // Nearly every number has one or two bytes, which integers take far sooner, and without a branch.
      const hasSecond = byte >> 7, second = bytes[at - 1 + hasSecond] & -hasSecond;
      if (second < 128) {
        const zigzag = byte & 127 | second << 7;
        numbers[count++] = zigzag >> 1 ^ -(zigzag & 1);
        at += hasSecond;
        continue;
      }
      const sign = byte & 1;
      let half = (byte & 127) >> 1;
      for (let scale = 64; byte >= 128; scale *= 128) half += ((byte = bytes[at++]) & 127) * scale;
      numbers[count++] = half - sign * (2 * half + 1);
    }
    this.#numberCount = count;
    return at;
  }

  /** The reverse of `encodePoints`. Returns where the points end. */
  #makePoints(): number {
    const points = this.points, numbers = this.#numbers, origin = this.#origin, count = this.#numberCount;
    let timeMs = origin[TIME_MS], x = origin[X], y = origin[Y], z = origin[Z];
    let beforeMs = 0, stepX = 0, stepY = 0, stepZ = 0, stepFt = 0;
    let shape = FIRST_SHAPE, altitudeFt = 0, aboveAltitudeFt = 0, speedKt = 0;
    let at = 0;
    for (let next = 0; next < count; at += POINT_WIDTH) {
      const head = numbers[next++];
      const legMs = beforeMs + Math.floor(head / 2);
      if (head !== 2 * (legMs - beforeMs)) shape = numbers[next++] | 0;
      const pace = paceOf(legMs, beforeMs);
      points[at + TIME_MS] = timeMs += legMs;
      points[at + X] = x += (stepX = numbers[next++] + Math.floor(stepX * pace)) * GRID_M;
      points[at + Y] = y += (stepY = numbers[next++] + Math.floor(stepY * pace)) * GRID_M;
      points[at + Z] = z += (stepZ = numbers[next++] + Math.floor(stepZ * pace)) * GRID_M;
      if (shape & HAS_ALTITUDE) altitudeFt += stepFt = numbers[next++] + Math.floor(stepFt * pace);
      if (shape & HAS_MSL) aboveAltitudeFt += numbers[next++];
      beforeMs = at === 0 ? 0 : legMs;
      if (shape & HAS_SPEED) {
        speedKt = beforeMs < SPEED_OVER_MS
          ? speedKt + numbers[next++]
          : speedKtOf(stepX * GRID_M, stepY * GRID_M, stepZ * GRID_M, legMs);
      }
      points[at + ALTITUDE_FT] = shape & HAS_ALTITUDE ? altitudeFt : NaN;
      points[at + MSL_FT] = shape & HAS_MSL ? altitudeFt + aboveAltitudeFt : NaN;
      points[at + SPEED_KT] = shape & HAS_SPEED ? speedKt : NaN;
      points[at + KIND] = shape & KIND_BITS;
    }
    return at;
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
