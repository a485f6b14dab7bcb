/**
 * The searchable values of a block of flights, stored by column. An index for each filter would cost a
 * page per flight each, and help neither `*3A*` nor a mix of two common values. A column is written once
 * for a whole block, and scanning it for a million flights reads a few megabytes.
 */
import { Buffer } from "node:buffer";
import type { FlightSummary } from "../protocol/flight.ts";
import { parseAddress } from "../protocol/frame.ts";
import { parseTime } from "../protocol/time.ts";
import { type ColumnName, COLUMNS, comparable } from "./searched_values.ts";
import { type Extent } from "./path.ts";
import { compressed, decompressed } from "./compression.ts";

export const BLOCK_ROWS = 1_024;
/** A row of the times column is its first time, its last time and its tie-break. */
export const TIMES_PER_ROW = 3;

const CODES_BYTES = BLOCK_ROWS * Uint16Array.BYTES_PER_ELEMENT;
const END_OF_ENTRY = 0x0a;
const WILDCARD = 0x2a;
const encoder = new TextEncoder();

/** A hole is a row that has been removed, or not yet written. */
export type BlockRows = readonly (FlightSummary | undefined)[];

/** Holes are NaN, which fails every comparison. */
export function encodeTimes(rows: BlockRows): Float64Array {
  const times = new Float64Array(BLOCK_ROWS * TIMES_PER_ROW).fill(NaN);
  rows.forEach((flight, row) => {
    if (!flight) return;
    const values = [
      parseTime(flight.first_message),
      parseTime(flight.last_message),
      tieBreakOf(flight._id, flight.aircraft.icao_hex),
    ];
    times.set(values, row * TIMES_PER_ROW);
  });
  return times;
}

/** Orders flights that start in the same microsecond, the same way after a reindex. */
export function tieBreakOf(id: string, icaoHex: string): number {
  let hash = 0;
  for (let at = 0; at < id.length; at++) hash = Math.imul(hash, 31) + id.charCodeAt(at) & 0xffffff;
  return (parseAddress(icaoHex) ?? 0) * 2 ** 24 + hash;
}

export function addressInTieBreak(tieBreak: number): number {
  return Math.floor(tieBreak / 2 ** 24);
}

/** A row of the extents column is the numbers of an `Extent`, with NaN for null. */
export const EXTENT_WIDTH = 3;

export function encodeExtents(extents: Iterable<[row: number, extent: Extent]>): Float32Array {
  const column = new Float32Array(BLOCK_ROWS * EXTENT_WIDTH);
  for (const [row, { lowestFt, highestFt, traits }] of extents) {
    column.set([lowestFt ?? NaN, highestFt ?? NaN, Math.max(0, traits)], row * EXTENT_WIDTH);
  }
  return column;
}

/** A 16-bit code for each row, then the distinct entries: a line each, with a tab between its values. */
export function encodeColumn(name: ColumnName, rows: BlockRows): Uint8Array {
  const codes = new Uint16Array(BLOCK_ROWS);
  const entries = new Map<string, number>([["", 0]]);
  rows.forEach((flight, row) => {
    if (!flight) return;
    const entry = COLUMNS[name].valuesOf(flight)
      .flatMap((value) => typeof value === "string" ? [comparable(name, value)] : []).join("\t");
    if (!entries.has(entry)) entries.set(entry, entries.size);
    codes[row] = entries.get(entry)!;
  });
  const text = encoder.encode(`${[...entries.keys()].join("\n")}\n`);
  const column = new Uint8Array(CODES_BYTES + text.length);
  column.set(new Uint8Array(codes.buffer));
  column.set(text, CODES_BYTES);
  return column;
}

/** A column in which most rows are alike is compressed. Any other column is stored plain, which is faster to read. */
export function storedColumn(column: Uint8Array): Uint8Array {
  return column.length < 2 * CODES_BYTES ? compressed(column) : column;
}

/** The first code of a plain column is 0 or 1, which tells that column from a compressed one. */
export function columnIn(stored: Uint8Array): Uint8Array {
  return stored[0] <= 1 ? stored : decompressed(stored);
}

/** Gives the first of a row's values, or "" when the row has none. */
export function firstValuesOf(column: Uint8Array): (row: number) => string {
  const codes = new Uint16Array(column.buffer, column.byteOffset, BLOCK_ROWS);
  const entries = new TextDecoder().decode(column.subarray(CODES_BYTES)).split("\n");
  return (row) => entries[codes[row]].split("\t", 1)[0];
}

/** One filter of a search. */
export class ColumnMatcher {
  readonly #pattern: Uint8Array;
  /** The pattern's longest part without a wildcard. */
  readonly #literal: Uint8Array;
  readonly #isWanted = new Uint8Array(BLOCK_ROWS + 1);
  readonly #entryFits = new Uint8Array(BLOCK_ROWS + 1);

  constructor(readonly name: ColumnName, pattern: string) {
    const parts = comparable(name, pattern).split(/\*+/);
    this.#pattern = encoder.encode(parts.join("*"));
    this.#literal = encoder.encode(
      parts.reduce((longest, part) => part.length > longest.length ? part : longest),
    );
  }

  /** Clears `candidates[row]` where the column does not fit, or returns false when no candidate would be left. */
  narrow(column: Uint8Array, candidates: Uint8Array): boolean {
    // A rare value is in few blocks, and a native search rules the others out sooner.
    const text = Buffer.from(column.buffer, column.byteOffset + CODES_BYTES, column.length - CODES_BYTES);
    if (!text.includes(this.#literal)) return false;
    const codes = new Uint16Array(column.buffer, column.byteOffset, BLOCK_ROWS);
    const isWanted = this.#isWanted.fill(0);
    for (let row = 0; row < BLOCK_ROWS; row++) isWanted[codes[row]] |= candidates[row];
    const entryFits = this.#entryFits.fill(0);
    const pattern = this.#pattern;
    for (let at = CODES_BYTES, entry = 0, end = column.length; at < end; at++) {
      const start = at;
      while (column[at] > END_OF_ENTRY) at++;
      if (isWanted[entry] === 1 && at > start && fits(pattern, column, start, at)) entryFits[entry] = 1;
      if (column[at] === END_OF_ENTRY) entry++;
    }
    let left = 0;
    for (let row = 0; row < BLOCK_ROWS; row++) left |= candidates[row] &= entryFits[codes[row]];
    return left !== 0;
  }
}

/** Goes back only to the latest wildcard, so no pattern takes long, as it could in a regular expression. */
function fits(pattern: Uint8Array, text: Uint8Array, start: number, end: number): boolean {
  let inPattern = 0;
  let afterWildcard = -1;
  let resumeAt = start;
  for (let at = start; at < end;) {
    const wanted = inPattern < pattern.length ? pattern[inPattern] : -1;
    if (wanted === WILDCARD) {
      afterWildcard = ++inPattern;
      if (afterWildcard === pattern.length) return true;
      resumeAt = at;
    } else if (wanted === text[at]) {
      inPattern++;
      at++;
    } else if (afterWildcard < 0) return false;
    else {
      inPattern = afterWildcard;
      at = resumeAt + 1;
      while (at < end && text[at] !== pattern[inPattern]) at++;
      resumeAt = at;
    }
  }
  return inPattern === pattern.length || inPattern === pattern.length - 1 && pattern[inPattern] === WILDCARD;
}
