/**
 * A flight's points as the tables hold them: a time, and a whole number for each column of the series. Whatever those
 * cannot hold exactly is kept as JSON beside them, so any point comes back as it was. Pure.
 */
import { crc32 } from "node:zlib";
import type { Fields } from "../protocol/json.ts";
import { type Column, FLAGGED, POSITIONS, type Series } from "../protocol/series.ts";
import { formatTime, parseTime } from "../protocol/time.ts";
import { DETAIL_FIELDS, packValue, POINT_FIELDS, type Tracks, unpackValue } from "../protocol/tracks.ts";

/**
 * `UNKNOWN` stands for a missing value, and `FLAG` for a column's flag. Both have ten digits, and no value has over
 * nine.
 */
export const [UNKNOWN, FLAG] = [-2_000_000_000, -2_000_000_001];
/** In the year 2112. A later time, which only a wrong clock gives, is kept as text. */
export const MAX_TIME_US = 2 ** 52;
export const MAX_VALUE = 999_999_999;

export interface Rows {
  timesUs: Float64Array;
  /** For each column of the series, its values in steps. */
  columns: Int32Array[];
  /** By row: the JSON of the fields that the columns lack, or have only roughly. */
  extras: Map<number, string>;
}

/** The columns share one buffer, since making a buffer costs more than filling a short flight's column. */
export function emptyRows({ columns }: Series, count: number): Rows {
  const timeBytes = count * Float64Array.BYTES_PER_ELEMENT;
  const buffer = new ArrayBuffer(timeBytes + count * columns.length * Int32Array.BYTES_PER_ELEMENT);
  const values = new Int32Array(buffer, timeBytes).fill(UNKNOWN);
  return {
    timesUs: new Float64Array(buffer, 0, count),
    columns: columns.map((_, index) => values.subarray(index * count, (index + 1) * count)),
    extras: new Map(),
  };
}

/** The same rows in memory of their own, with room for `count` rows in all. */
export function copyOfRows(series: Series, { timesUs, columns, extras }: Rows, count = timesUs.length): Rows {
  const copy = emptyRows(series, count);
  copy.timesUs.set(timesUs);
  columns.forEach((values, index) => copy.columns[index].set(values));
  return { ...copy, extras };
}

/** The value in the column's steps, or `UNKNOWN` for a value that the column cannot hold even roughly. */
export function storedValue(column: Column, value: unknown): number {
  const stored = Math.round(packValue(column, value) * column.steps);
  return Math.abs(stored) <= MAX_VALUE ? stored : UNKNOWN;
}

/** The reverse of `storedValue`. Null for UNKNOWN and for FLAG. */
export function valueOf(column: Column, stored: number): unknown {
  if (stored <= UNKNOWN) return null;
  return column.oneOf || column.someOf ? unpackValue(column, stored) : stored / column.steps;
}

export function isExact(column: Column, stored: number, value: unknown): boolean {
  if (stored <= UNKNOWN) return value === null && !column.isOptional;
  const back = valueOf(column, stored);
  return column.someOf ? String(back) === String(value) : back === value;
}

/** The points are those of a decoded record, which have a time and every column that is not optional. */
export function rowsOf(series: Series, points: readonly object[]): Rows {
  const rows = emptyRows(series, points.length);
  const indexes = new Map<string, number>(series.columns.map(({ name }, index) => [name, index]));
  const flagged = series.columns.findIndex(({ flag }) => flag);
  const flag = series.columns[flagged]?.flag;
  for (let row = 0; row < points.length; row++) {
    const point = points[row] as Fields;
    const isFlagged = flag !== undefined && point[flag] === true;
    let others: [string, unknown][] | undefined;
    for (const field in point) {
      const value = point[field];
      const index = indexes.get(field);
      let isKept: boolean;
      if (index !== undefined) {
        const column = series.columns[index];
        const stored = isFlagged && index === flagged ? FLAG : storedValue(column, value);
        rows.columns[index][row] = stored;
        isKept = isExact(column, stored, value);
      } else if (field === "timestamp") {
        rows.timesUs[row] = Math.min(MAX_TIME_US, parseTime(value as string));
        isKept = formatTime(rows.timesUs[row]) === value;
      } else isKept = isFlagged && field === flag;
      if (!isKept) (others ??= []).push([field, value]);
    }
    if (others) rows.extras.set(row, JSON.stringify(Object.fromEntries(others)));
  }
  return rows;
}

// These loops stand apart, so that V8 compiles them without the code around them, which runs only once for a flight.

function storeTimes(whole: Float64Array, width: number, timesUs: Float64Array): void {
  for (let row = 0; row < timesUs.length; row++) timesUs[row] = whole[row * width];
}

function storeColumn(values: Float64Array, width: number, steps: number, stored: Int32Array): void {
  for (let row = 0, at = 0; row < stored.length; row++, at += width) {
    if (values[at] === FLAGGED) stored[row] = FLAG;
    else if (Math.abs(values[at] * steps) <= MAX_VALUE) stored[row] = Math.round(values[at] * steps);
  }
}

/** A series of a finished flight, as `rowsOf` would give it from the flight's record. */
export function packedRowsOf(series: Series, whole: Float64Array): Rows {
  const { columns, width } = series;
  const rows = emptyRows(series, whole.length / width);
  storeTimes(whole, width, rows.timesUs);
  columns.forEach(({ steps }, index) =>
    storeColumn(whole.subarray(1 + index), width, steps, rows.columns[index])
  );
  return rows;
}

export function positionRowsOf({ positions, positionDetails }: Tracks): Rows {
  const rows = emptyRows(POSITIONS, positions.length / POINT_FIELDS);
  storeTimes(positions, POINT_FIELDS, rows.timesUs);
  POSITIONS.columns.forEach(({ steps }, index) => {
    const [offset, stored] = [1 + index, rows.columns[index]];
    if (offset < POINT_FIELDS) storeColumn(positions.subarray(offset), POINT_FIELDS, steps, stored);
    else if (positionDetails) {
      storeColumn(positionDetails.subarray(offset - POINT_FIELDS), DETAIL_FIELDS, steps, stored);
    }
  });
  return rows;
}

export function pointsOf<Point>(series: Series, { timesUs, columns, extras }: Rows): Point[] {
  return Array.from(timesUs, (timeUs, row) => {
    const point: Fields = { timestamp: formatTime(timeUs) };
    series.columns.forEach((column, index) => {
      const stored = columns[index][row];
      if (stored !== UNKNOWN || !column.isOptional) point[column.name] = valueOf(column, stored);
      if (stored === FLAG) point[column.flag!] = true;
    });
    const extra = extras.get(row);
    return (extra === undefined ? point : { ...point, ...JSON.parse(extra) }) as Point;
  });
}

/** The rows in [start, end), which share their memory with `rows`. */
export function sliceOf({ timesUs, columns, extras }: Rows, start: number, end: number): Rows {
  const own = new Map<number, string>();
  for (let row = start; extras.size > 0 && row < end; row++) {
    if (extras.has(row)) own.set(row - start, extras.get(row)!);
  }
  return {
    timesUs: timesUs.subarray(start, end),
    columns: columns.map((values) => values.subarray(start, end)),
    extras: own,
  };
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function hasValue(values: Int32Array): boolean {
  for (let row = 0; row < values.length; row++) if (values[row] !== UNKNOWN) return true;
  return false;
}

/** A column without a value does not count, so the checksum stays the same when a later release adds a column. */
export function checksumOf({ timesUs, columns, extras }: Rows): number {
  if (timesUs.length === 0) return 0;
  let sum = crc32(bytesOf(timesUs));
  columns.forEach((values, index) => {
    if (hasValue(values)) sum = crc32(bytesOf(values), crc32(String(index), sum));
  });
  return crc32(JSON.stringify([...extras]), sum);
}
