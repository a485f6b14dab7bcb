/**
 * Reads a series' JSON straight into rows, where it is laid out exactly as our own records have it. Objects for a day's
 * points would cost more time and memory than all the rest of compaction. Pure.
 */
import { release } from "../runtime/release.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import { type Column, SERIES, type Series } from "../protocol/series.ts";
import { formatTime, parseTime, US_PER_SECOND } from "../protocol/time.ts";
import {
  copyOfRows,
  emptyRows,
  FLAG,
  isExact,
  MAX_TIME_US,
  MAX_VALUE,
  type Rows,
  sliceOf,
  storedValue,
  UNKNOWN,
} from "./rows.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const [ZERO, POINT, MINUS, COMMA, QUOTE, END_POINT, END_LIST] = encoder.encode('0.-,"}]');
const BEGIN_POINT = '{"timestamp":"';
/** A time up to its seconds, such as "2026-03-01T12:00:". */
const MINUTE_LENGTH = 17;
const FRACTION_DIGITS = 6;
/** Stands for a value in any other form. No column holds this number. */
const UNUSUAL = UNKNOWN - 2;

/** Some bytes to look for. Words of four are compared several times faster than single bytes. */
export class ExpectedBytes {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;

  constructor(text: string) {
    this.bytes = encoder.encode(text);
    const view = new DataView(this.bytes.buffer);
    this.words = Int32Array.from(
      { length: this.bytes.length >> 2 },
      (_, index) => view.getInt32(4 * index, true),
    );
  }
}

const [NULL, END_TIME] = ["null", 'Z"'].map((text) => new ExpectedBytes(text));
const KEYS = new Map(SERIES.map((series) => [
  series,
  series.columns.map((column) => ({
    column,
    key: new ExpectedBytes(`,"${column.name}":`),
    flag: column.flag ? new ExpectedBytes(`,"${column.flag}":true`) : null,
    /** The byte that ends a text or a list, or 0 for a number. */
    closing: column.oneOf ? QUOTE : column.someOf ? END_LIST : 0,
  })),
]));

export class PointScanner {
  /** The opening of the points of the minute in hand. */
  #opening: ExpectedBytes | null = null;
  #minuteUs = NaN;
  readonly #view: DataView;

  constructor(private readonly bytes: Uint8Array, public at: number) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Passes over these bytes, if they come next. */
  skip({ bytes: expected, words }: ExpectedBytes): boolean {
    const { bytes, at } = this;
    if (at + expected.length > bytes.length) return false;
    for (let index = 0; index < words.length; index++) {
      if (this.#view.getInt32(at + 4 * index, true) !== words[index]) return false;
    }
    for (let index = 4 * words.length; index < expected.length; index++) {
      if (bytes[at + index] !== expected[index]) return false;
    }
    this.at += expected.length;
    return true;
  }

  /** Reads a list from just after its opening bracket. Null when anything in it is unusual. */
  rows(series: Series): Rows | null {
    const keys = KEYS.get(series)!;
    const { bytes } = this;
    // Room for a little more than a usual track, whose positions and velocities take over 200 bytes a pair.
    let rows = emptyRows(series, series.name === "readings" ? 0 : bytes.length / 200 | 0);
    let count = 0;
    for (; count === 0 ? bytes[this.at] !== END_LIST : bytes[this.at] === COMMA; count++) {
      if (count > 0) this.at++;
      if (count === rows.timesUs.length) rows = enlarged(series, rows, 256 + 2 * count);
      const inMinuteUs = this.#time();
      if (inMinuteUs < 0) return null;
      rows.timesUs[count] = this.#minuteUs + inMinuteUs;
      for (let index = 0; index < keys.length; index++) {
        const { column, key, flag, closing } = keys[index];
        if (!this.skip(key)) {
          if (column.isOptional) continue;
          return null;
        }
        let stored = closing === 0 ? this.#number(column.steps) : this.#text(column, closing);
        if (stored === UNUSUAL) {
          if (column.isOptional || column.isRequired || !this.skip(NULL)) return null;
          stored = flag && this.skip(flag) ? FLAG : UNKNOWN;
        }
        rows.columns[index][count] = stored;
      }
      if (bytes[this.at++] !== END_POINT) return null;
    }
    return bytes[this.at++] === END_LIST ? sliceOf(rows, 0, count) : null;
  }

  /** The microseconds into its minute of the point that opens here, or -1 unless its time is as `formatTime` writes it. */
  #time(): number {
    if (!(this.#opening && this.skip(this.#opening))) {
      const start = this.at;
      this.at += BEGIN_POINT.length + MINUTE_LENGTH;
      const opening = this.bytes.subarray(start, this.at);
      const text = `${decoder.decode(opening)}00Z`;
      this.#minuteUs = parseTime(text.slice(BEGIN_POINT.length));
      const isUsual = this.#minuteUs >= 0 && this.#minuteUs < MAX_TIME_US - 60 * US_PER_SECOND &&
        text === BEGIN_POINT + formatTime(this.#minuteUs);
      if (!isUsual) return -1;
      this.#opening = new ExpectedBytes(decoder.decode(opening));
    }
    const seconds = this.#digits(2);
    let fractionUs = 0;
    if (this.bytes[this.at] === POINT) {
      this.at++;
      fractionUs = this.#digits(FRACTION_DIGITS);
      if (fractionUs <= 0) return -1;
    }
    return seconds >= 0 && seconds < 60 && this.skip(END_TIME) ? seconds * US_PER_SECOND + fractionUs : -1;
  }

  /** Reads a number of exactly so many digits, or gives -1. */
  #digits(count: number): number {
    let value = 0;
    for (const end = this.at + count; this.at < end; this.at++) {
      const digit = this.bytes[this.at] - ZERO;
      if (!(digit >= 0 && digit <= 9)) return -1;
      value = value * 10 + digit;
    }
    return value;
  }

  /**
   * Reads a number, in steps, with no more decimals than the column has. An unusual number gives `UNUSUAL`, and `at`
   * stays.
   */
  #number(steps: number): number {
    const { bytes } = this;
    const start = bytes[this.at] === MINUS ? this.at + 1 : this.at;
    let at = start;
    let value = 0;
    let digit: number;
    for (; (digit = bytes[at] - ZERO) >= 0 && digit <= 9; at++) value = value * 10 + digit;
    if (at === start || bytes[start] === ZERO && at > start + 1) return UNUSUAL;
    if (bytes[at] === POINT && steps > 1 && bytes[at + 1] >= ZERO && bytes[at + 1] <= ZERO + 9) {
      for (at++; steps > 1 && (digit = bytes[at] - ZERO) >= 0 && digit <= 9; at++, steps = steps / 10 | 0) {
        value = value * 10 + digit;
      }
    }
    value *= steps;
    if (value > MAX_VALUE) return UNUSUAL;
    const isNegative = start > this.at;
    this.at = at;
    return isNegative ? -value | 0 : value | 0;
  }

  #text(column: Column, closing: number): number {
    const end = this.bytes.indexOf(closing, this.at + 1) + 1;
    const value = parseOrUndefined(decoder.decode(this.bytes.subarray(this.at, end)));
    const stored = storedValue(column, value);
    if (!isExact(column, stored, value)) return UNUSUAL;
    this.at = end;
    return stored;
  }
}

function enlarged(series: Series, rows: Rows, count: number): Rows {
  const larger = copyOfRows(series, rows, count);
  release(rows.timesUs);
  return larger;
}
