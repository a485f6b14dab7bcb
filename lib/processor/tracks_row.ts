/**
 * A row of the table `tracks`: the points that one flight gained between two saves. In version 1, `positions` and
 * `velocities` are points of four 64-bit floats each. Version 2 adds `details` and `readings`, whose values are 32-bit
 * floats to spare an SD card: two for each position, and for each reading its 64-bit time and then its columns.
 * Version 3 is version 2 with each of the four compressed by zstd. Both are written.
 */
import { crc32 } from "node:zlib";
import { NewerFormat, Unusable } from "../base/errors.ts";
import { READINGS } from "../protocol/series.ts";
import type { Tracks } from "../protocol/tracks.ts";
import { squeezed, unsqueezed, WORTH_SQUEEZING_BYTES } from "./squeeze.ts";

const [PLAIN_VERSION, SQUEEZED_VERSION] = [2, 3];
const READING_BYTES = 8 + 4 * READINGS.columns.length;

export interface TracksRow {
  version: number;
  /** Null in a row from before there were checksums. */
  checksum: number | null;
  positions: Uint8Array;
  velocities: Uint8Array;
  /** Null in version 1. */
  details: Uint8Array | null;
  readings: Uint8Array | null;
}

function bytesOf(values: Float32Array | Float64Array): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

function aligned(bytes: Uint8Array): Uint8Array {
  return bytes.byteOffset % 8 === 0 ? bytes : bytes.slice();
}

function doublesOf(stored: Uint8Array): Float64Array {
  const bytes = aligned(stored);
  return new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
}

function singlesOf(stored: Uint8Array): Float32Array {
  const bytes = aligned(stored);
  return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}

function bytesOfReadings(values: Float64Array): Uint8Array {
  const view = new DataView(new ArrayBuffer(values.length / READINGS.width * READING_BYTES));
  for (let from = 0, to = 0; from < values.length; to += READING_BYTES) {
    view.setFloat64(to, values[from++], true);
    for (let offset = 8; offset < READING_BYTES; offset += 4) {
      view.setFloat32(to + offset, values[from++], true);
    }
  }
  return new Uint8Array(view.buffer);
}

function readingsOfBytes(bytes: Uint8Array): Float64Array {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const values = new Float64Array(bytes.length / READING_BYTES * READINGS.width);
  for (let from = 0, to = 0; to < values.length; from += READING_BYTES) {
    values[to++] = view.getFloat64(from, true);
    for (let offset = 8; offset < READING_BYTES; offset += 4) {
      values[to++] = view.getFloat32(from + offset, true);
    }
  }
  return values;
}

/** SQLite does not notice bytes that change within a large value, and any bytes read as numbers. */
function checksumOf(
  { version, positions, velocities, details, readings }: Omit<TracksRow, "checksum">,
): number {
  return [positions, velocities, details, readings].reduce(
    (sum, bytes) => bytes?.length ? crc32(bytes, sum) : sum,
    // With a damaged version, compressed bytes would be read as numbers.
    version === SQUEEZED_VERSION ? version : 0,
  );
}

export function rowOfTracks(
  { positions, velocities, positionDetails, readings }: Required<Tracks>,
  maySqueeze: boolean,
): TracksRow {
  const isSqueezed = maySqueeze &&
    positions.byteLength + velocities.byteLength + readings.byteLength >= WORTH_SQUEEZING_BYTES;
  const stored = (bytes: Uint8Array): Uint8Array => isSqueezed ? squeezed(bytes) : bytes;
  const row = {
    version: isSqueezed ? SQUEEZED_VERSION : PLAIN_VERSION,
    positions: stored(bytesOf(positions)),
    velocities: stored(bytesOf(velocities)),
    details: stored(bytesOf(new Float32Array(positionDetails))),
    readings: stored(bytesOfReadings(readings)),
  };
  return { ...row, checksum: checksumOf(row) };
}

/** Throws `NewerFormat`, or `Unusable` for a damaged row. */
export function tracksOfRow(row: TracksRow): Tracks {
  const { version, checksum, positions, velocities, details, readings } = row;
  if (version > SQUEEZED_VERSION) {
    throw new NewerFormat(
      `a saved track has version ${version}, newer than this release's: upgrade SkyFollower`,
    );
  }
  if (checksum !== null && checksum !== checksumOf(row)) {
    throw new Unusable("a part of a track does not match its checksum");
  }
  const plain = (bytes: Uint8Array): Uint8Array => version === SQUEEZED_VERSION ? unsqueezed(bytes) : bytes;
  return {
    positions: doublesOf(plain(positions)),
    velocities: doublesOf(plain(velocities)),
    ...details && { positionDetails: new Float64Array(singlesOf(plain(details))) },
    ...readings && { readings: readingsOfBytes(plain(readings)) },
  };
}
