/**
 * The bytes of a bundle: runs of consecutive points, from the paths of one block's flights. Pure.
 *
 * A CRC-32 of the rest comes first, and then whole numbers in zigzag LEB128: the origin (a time, X, Y and Z), and for
 * each of the two level axes where its slices begin and how wide they are. Each run has its row in the block, less the row
 * before; the length of its points in bytes, less 64; for each level axis a plain byte with the first and the last slice
 * that the run reaches, so that a search can pass over the run unread; and its points.
 *
 * A point is what it differs by from a prediction: that the aircraft goes on as on the leg before, or for a run's first
 * point that it is at the origin. Its numbers are twice the leg's time, plus one if a shape follows; the shape; X, Y and Z;
 * and where the shape says that the point has them, the barometric altitude, the height above that altitude, and the
 * speed. A long leg gives the speed by itself.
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
/** Each leg can be a run of two points and three more numbers, and no number takes over eight bytes. */
const MAX_BUNDLE_BYTES = (MAX_BUNDLE_LEGS + 1) * (2 * MAX_NUMBERS_PER_POINT + 3) * 8;
const SLICES = 16;
/** A bundle begins with the four numbers of its origin, and two for the slices of each level axis. */
const [ORIGIN_NUMBERS, HEAD_NUMBERS] = [4, 8];
/** This is subtracted from a run's length, so that any length up to 127 bytes is stored in one byte. */
const USUAL_RUN_BYTES = 64;
/** A shape is a point's kind, and these bits. */
const [KIND_BITS, HAS_ALTITUDE, HAS_MSL, HAS_SPEED] = [15, 16, 32, 64];
const FIRST_SHAPE = HAS_ALTITUDE | HAS_MSL | HAS_SPEED;

export interface Run {
  row: number;
  points: Path;
}

/** Collects a bundle's numbers as bytes, in a buffer that is used again for each bundle. */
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

/**
 * A leg's duration divided by that of the leg before. The result is 0 where the leg before was too short to predict
 * from.
 */
function paceOf(legMs: number, beforeMs: number): number {
  return beforeMs > 0 && legMs <= 16 * beforeMs ? legMs / beforeMs : 0;
}

/** The two axes that lie most nearly along the ground at the origin. */
function levelAxesAt(origin: Path): number[] {
  return [X, Y, Z].sort((one, other) => Math.abs(origin[one]) - Math.abs(origin[other])).slice(0, 2);
}

/** The least and the greatest value that is known in any of these fields. */
export function reachOf(runs: readonly Run[], ...fields: number[]): [number, number] {
  let least = Infinity, greatest = -Infinity;
  for (const field of fields) {
    for (const { points } of runs) {
      for (let at = field; at < points.length; at += POINT_WIDTH) {
        if (points[at] < least) least = points[at];
        if (points[at] > greatest) greatest = points[at];
      }
    }
  }
  return [least, greatest];
}

function encodePoints(out: NumberWriter, points: Path, origin: Path): void {
  let timeMs = origin[TIME_MS], x = origin[X], y = origin[Y], z = origin[Z];
  // `beforeMs` and the steps describe the leg before the one in hand.
  let beforeMs = 0, stepX = 0, stepY = 0, stepZ = 0, stepFt = 0;
  let lastShape = FIRST_SHAPE, altitudeFt = 0, aboveAltitudeFt = 0, speedKt = 0;
  for (let at = 0; at < points.length; at += POINT_WIDTH) {
    const shape = points[at + KIND] | (Number.isNaN(points[at + ALTITUDE_FT]) ? 0 : HAS_ALTITUDE) |
      (Number.isNaN(points[at + MSL_FT]) ? 0 : HAS_MSL) |
      (Number.isNaN(points[at + SPEED_KT]) ? 0 : HAS_SPEED);
    const legMs = points[at + TIME_MS] - timeMs;
    const pace = paceOf(legMs, beforeMs);
    out.push(2 * (legMs - beforeMs) + Number(shape !== lastShape));
    if (shape !== lastShape) out.push(shape);
    lastShape = shape;
    const expectedX = Math.floor(stepX * pace);
    const expectedY = Math.floor(stepY * pace);
    const expectedZ = Math.floor(stepZ * pace);
    stepX = (points[at + X] - x) / GRID_M;
    stepY = (points[at + Y] - y) / GRID_M;
    stepZ = (points[at + Z] - z) / GRID_M;
    out.push(stepX - expectedX);
    out.push(stepY - expectedY);
    out.push(stepZ - expectedZ);
    timeMs = points[at + TIME_MS];
    x = points[at + X];
    y = points[at + Y];
    z = points[at + Z];
    if (shape & HAS_ALTITUDE) {
      const expectedFt = Math.floor(stepFt * pace);
      stepFt = points[at + ALTITUDE_FT] - altitudeFt;
      out.push(stepFt - expectedFt);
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
  const slicings = levelAxesAt(origin).map((axis) => {
    const [startM, endM] = reachOf(runs, axis);
    const widthM = (Math.floor((endM - startM) / GRID_M / SLICES) + 1) * GRID_M;
    out.push((startM - origin[axis]) / GRID_M);
    out.push(widthM / GRID_M);
    return { axis, startM, widthM };
  });
  let rowBefore = 0;
  for (const run of runs) {
    runWriter.length = 0;
    encodePoints(runWriter, run.points, origin);
    out.push(run.row - rowBefore);
    rowBefore = run.row;
    out.push(runWriter.length - USUAL_RUN_BYTES);
    for (const { axis, startM, widthM } of slicings) {
      const [leastM, greatestM] = reachOf([run], axis);
      out.bytes[out.length++] = SLICES * Math.floor((leastM - startM) / widthM) +
        Math.floor((greatestM - startM) / widthM);
    }
    for (let at = 0; at < runWriter.length; at++) out.bytes[out.length++] = runWriter.bytes[at];
  }
  if (out.length > MAX_BUNDLE_BYTES) throw new RangeError(`a bundle of ${out.length} bytes is too large`);
  const bundle = out.bytes.slice(0, out.length);
  new DataView(bundle.buffer).setUint32(0, crc32(bundle.subarray(CHECKSUM_BYTES)), true);
  return bundle;
}

/** Throws `SyntaxError` for a wrong checksum. The index takes that error for damage, as it does from JSON.parse. */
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

  /**
   * Calls `visit` for each run whose row is set in `wanted`. The run's points fill `points` up to `end`. A run that stays
   * outside `box`, which has the least and the greatest of each field by turns, may be left out.
   */
  eachRun(
    bundle: Uint8Array,
    wanted: Uint8Array,
    visit: (row: number, end: number) => void,
    box?: readonly number[],
  ): void {
    checkBundle(bundle);
    const numbers = this.#numbers, origin = this.#origin;
    let at = this.#readNumbers(bundle, CHECKSUM_BYTES, bundle.length, HEAD_NUMBERS);
    for (let field = TIME_MS; field <= Z; field++) {
      origin[field] = numbers[field] * (field === TIME_MS ? 1 : GRID_M);
    }
    const [firstA, lastA, firstB, lastB] = levelAxesAt(origin).flatMap((axis, nth) => {
      const startM = origin[axis] + numbers[ORIGIN_NUMBERS + 2 * nth] * GRID_M;
      const widthM = numbers[ORIGIN_NUMBERS + 2 * nth + 1] * GRID_M;
      return (box?.slice(2 * axis, 2 * axis + 2) ?? [-Infinity, Infinity])
        .map((limitM) => Math.max(-1, Math.min(SLICES, Math.floor((limitM - startM) / widthM))) | 0);
    });
    for (let row = 0; at < bundle.length;) {
      const start = this.#readNumbers(bundle, at, bundle.length, 2) + 2;
      const slicesA = bundle[start - 2], slicesB = bundle[start - 1];
      row = row + numbers[0] | 0;
      at = start + USUAL_RUN_BYTES + numbers[1] | 0;
      const staysAway = slicesA >> 4 > lastA || (slicesA & 15) < firstA || slicesB >> 4 > lastB ||
        (slicesB & 15) < firstB;
      if (staysAway || wanted[row] === 0) continue;
      this.#readNumbers(bundle, start, at, numbers.length);
      visit(row, this.#makePoints());
    }
  }

  /**
   * Fills `#numbers` from the bytes up to `end`, with `maxCount` at most. Returns the offset of the first byte not
   * read.
   */
  #readNumbers(bytes: Uint8Array, at: number, end: number, maxCount: number): number {
    const numbers = this.#numbers;
    let count = 0;
    while (at < end && count < maxCount) {
      let byte = bytes[at++];
      // Nearly every number has one or two bytes. Those are read with integer arithmetic, which is far faster.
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
