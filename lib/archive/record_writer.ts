/** Writes a flight record's JSON straight from its packed tracks, in a third of the time that objects take. */
import { gzipSync } from "node:zlib";
import { setBounded } from "../protocol/bounded_map.ts";
import { FLAGGED, offsetOf, POSITIONS, SERIES, type Series } from "../protocol/series.ts";
import { formatTime } from "../protocol/time.ts";
import {
  type PackedFlight,
  POINT_FIELDS,
  pointKey,
  type UnknownFields,
  unpackValue,
  type WholeTracks,
  wholeTracks,
} from "../protocol/tracks.ts";

/** Tracks are repetitive: level 6 takes over twice the time to save 8%. */
const ARCHIVE_GZIP_LEVEL = 2;
/** The most text for a point's time, `flight_path` entry and list of modes; and for one column's name and number. */
const [MAX_POINT_BYTES, MAX_COLUMN_BYTES] = [120, 40];
const [LATITUDE, LONGITUDE, ALTITUDE] = (["latitude", "longitude", "altitude"] as const)
  .map((name) => offsetOf(POSITIONS, name));
/** Most records then come out in one piece, which need not be joined to others. */
const GZIP_CHUNK_BYTES = 64 * 1024;
/** The buffer of a larger record is not kept for the next one. */
const MAX_KEPT_BYTES = 4 * 1024 * 1024;
/** The next record is often a little longer. */
const SPARE_ROOM_FACTOR = 1.25;
const MAX_OPENINGS = 500;
const MINUTE_US = 60_000_000;
const encoder = new TextEncoder();
const [ZERO, POINT, MINUS, COMMA, BEGIN_LIST] = encoder.encode("0.-,[");

/** The three characters of each number below 1,000, as a little-endian word. */
const THREE_DIGITS = Int32Array.from(
  { length: 1_000 },
  (_, value) => ZERO * 0x010101 + (value / 100 | (value / 10 | 0) % 10 << 8 | value % 10 << 16),
);
const DIGIT_COUNTS = Uint8Array.from(THREE_DIGITS, (_, value) => value < 10 ? 1 : value < 100 ? 2 : 3);
const TRAILING_ZEROS = Uint8Array.from(THREE_DIGITS, (_, value) => value % 10 ? 0 : value % 100 ? 1 : 2);

/** Up to 32 characters of ASCII as four 64-bit words, which are copied far faster than bytes. */
class Literal {
  readonly words = new Float64Array(4);
  readonly length: number;

  constructor(text: string) {
    this.length = text.length;
    const { read } = encoder.encodeInto(text, new Uint8Array(this.words.buffer));
    if (read < text.length) throw new RangeError(`${text} is too long for a literal`);
  }
}

const literal = (text: string): Literal => new Literal(text);
const NULL = literal("null");
/** Two characters each, as little-endian words. */
const [END_TIME, END_POINT, END_LIST] = ['Z"', "},", "],"].map((pair) =>
  pair.charCodeAt(0) | pair.charCodeAt(1) << 8
);

/** Flights that are written together mostly share their minutes. */
const openings = new Map<number, Literal>();

/** A point's text up to the seconds of its time. */
function openingOf(minuteUs: number): Literal {
  let opening = openings.get(minuteUs);
  if (!opening) {
    opening = literal(`{"timestamp":"${formatTime(minuteUs).slice(0, 17)}`);
    setBounded(openings, minuteUs, opening, MAX_OPENINGS);
  }
  return opening;
}

/** What stands before each column's value, and what stands in place of a flagged one. */
const KEYS = new Map(SERIES.map((series) => [
  series,
  series.columns.map((column) => ({
    key: literal(`,"${column.name}":`),
    flagged: column.flag ? literal(`null,"${column.flag}":true`) : NULL,
    isOptional: column.isOptional ?? false,
    textual: column.oneOf || column.someOf ? column : null,
  })),
]));

// Each of these writes at `at`, and returns where its text ends. It may overwrite up to 32 bytes beyond that.

function put(view: DataView, at: number, { words, length }: Literal): number {
  view.setFloat64(at, words[0], true);
  view.setFloat64(at + 8, words[1], true);
  view.setFloat64(at + 16, words[2], true);
  view.setFloat64(at + 24, words[3], true);
  return at + length;
}

function putByte(view: DataView, at: number, byte: number): number {
  view.setUint8(at, byte);
  return at + 1;
}

function putPair(view: DataView, at: number, pair: number): number {
  view.setUint16(at, pair, true);
  return at + 2;
}

/** The last `count` of the three digits of a number below 1,000. */
function putDigits(view: DataView, at: number, value: number, count: number): number {
  view.setInt32(at, THREE_DIGITS[value] >> 8 * (3 - count), true);
  return at + count;
}

/** The point, and six decimals. */
function putMillionths(view: DataView, at: number, value: number): number {
  const thousandths = value / 1_000 | 0;
  view.setInt32(at, POINT | THREE_DIGITS[thousandths] << 8, true);
  view.setInt32(at + 4, THREE_DIGITS[value - thousandths * 1_000], true);
  return at + 7;
}

/** To six decimals, without trailing zeros. Nothing that flies needs ten digits before the point. */
function putNumber(view: DataView, at: number, values: Float64Array, index: number): number {
  const value = values[index];
  const millionths = Math.abs(value) * 1e6 + 0.5;
  if (!(millionths < 1e15)) return put(view, at, NULL);
  if (value < 0 && millionths >= 1) at = putByte(view, at, MINUS);
  let whole = Math.abs(value) | 0;
  let fraction = millionths - whole * 1e6 | 0;
  if (fraction >= 1_000_000) {
    whole++;
    fraction = 0;
  }

  const thousands = whole / 1_000 | 0;
  if (thousands === 0) at = putDigits(view, at, whole, DIGIT_COUNTS[whole]);
  else {
    const millions = thousands / 1_000 | 0;
    if (millions > 0) at = putDigits(view, at, millions, DIGIT_COUNTS[millions]);
    at = putDigits(view, at, thousands - millions * 1_000, millions > 0 ? 3 : DIGIT_COUNTS[thousands]);
    at = putDigits(view, at, whole - thousands * 1_000, 3);
  }
  if (fraction === 0) return at;
  const last = fraction % 1_000;
  const zeros = last === 0 ? 3 + TRAILING_ZEROS[fraction / 1_000 | 0] : TRAILING_ZEROS[last];
  return putMillionths(view, at, fraction) - zeros;
}

class JsonBytes {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;

  /** The instance that is reused. If no instance were alive, V8 would discard the class's compiled code. */
  static #kept = new JsonBytes(0);

  /** An empty buffer with room for so many bytes. Room that is never written takes no memory. */
  static withRoom(capacity: number): JsonBytes {
    if (capacity > JsonBytes.#kept.#bytes.length) {
      JsonBytes.#kept = new JsonBytes(Math.ceil(capacity * SPARE_ROOM_FACTOR));
    }
    JsonBytes.#kept.#at = 0;
    return JsonBytes.#kept;
  }

  private constructor(capacity: number) {
    this.#bytes = new Uint8Array(capacity);
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** Valid until the next record is written. */
  finish(): Uint8Array {
    if (this.#at > MAX_KEPT_BYTES) JsonBytes.#kept = new JsonBytes(0);
    return this.#bytes.subarray(0, this.#at);
  }

  text(text: string): void {
    this.#at = this.#putText(this.#at, text);
  }

  /** Ends a list whose every item ends in a comma. */
  endList(text: string): void {
    if (this.#bytes[this.#at - 1] === COMMA) this.#at--;
    this.text(text);
  }

  points(series: Series, values: Float64Array, unknown?: UnknownFields): void {
    this.#at = this.#putPoints(this.#at, series, values, unknown);
  }

  /** Nothing follows the loop, since V8 compiles a long loop in mid-run, and discards it at code that has never run. */
  #putPoints(at: number, series: Series, values: Float64Array, unknown?: UnknownFields): number {
    const keys = KEYS.get(series)!;
    const view = this.#view;
    let minuteUs = NaN;
    let opening = NULL;
    for (let point = 0; point < values.length; point += series.width) {
      if (!(values[point] >= minuteUs && values[point] < minuteUs + MINUTE_US)) {
        minuteUs = Math.floor(values[point] / MINUTE_US) * MINUTE_US;
        opening = openingOf(minuteUs);
      }
      const inMinuteUs = values[point] - minuteUs | 0;
      at = putDigits(view, put(view, at, opening), inMinuteUs / 1e6 | 0, 2);
      if (inMinuteUs % 1_000_000 !== 0) at = putMillionths(view, at, inMinuteUs % 1_000_000);
      at = putPair(view, at, END_TIME);
      for (let index = 0; index < keys.length; index++) {
        const value = values[point + 1 + index];
        if (Number.isNaN(value) && keys[index].isOptional) continue;
        const { key, flagged, textual } = keys[index];
        at = put(view, at, key);
        if (value === FLAGGED) at = put(view, at, flagged);
        else if (textual) at = this.#putText(at, JSON.stringify(unpackValue(textual, value)));
        else at = putNumber(view, at, values, point + 1 + index);
      }
      const others = unknown?.get(pointKey(series, values, point));
      if (others) at = this.#putText(at, `,${JSON.stringify(others).slice(1, -1)}`);
      at = putPair(view, at, END_POINT);
    }
    return at;
  }

  /** [longitude, latitude, feet], without the feet where they are unknown. */
  coordinates(positions: Float64Array): void {
    const view = this.#view;
    let at = this.#at;
    for (let point = 0; point < positions.length; point += POINT_FIELDS) {
      at = putNumber(view, putByte(view, at, BEGIN_LIST), positions, point + LONGITUDE);
      at = putNumber(view, putByte(view, at, COMMA), positions, point + LATITUDE);
      if (Number.isFinite(positions[point + ALTITUDE])) {
        at = putNumber(view, putByte(view, at, COMMA), positions, point + ALTITUDE);
      }
      at = putPair(view, at, END_LIST);
    }
    this.#at = at;
  }

  #putText(at: number, text: string): number {
    return at + encoder.encodeInto(text, this.#bytes.subarray(at)).written;
  }
}

/** The positions with each gap between two known altitudes filled, in a copy if there is a gap. */
function withInterpolatedAltitudes(positions: Float64Array): Float64Array {
  let filled = positions;
  let known = -1;
  for (let at = ALTITUDE; at < filled.length; at += POINT_FIELDS) {
    if (!Number.isFinite(filled[at])) continue;
    for (let gap = known + POINT_FIELDS; known >= 0 && gap < at; gap += POINT_FIELDS) {
      if (filled === positions) filled = positions.slice();
      filled[gap] = Math.round(filled[known] + (filled[at] - filled[known]) * (gap - known) / (at - known));
    }
    known = at;
  }
  return filled;
}

/** The room that unknown fields need. Points that share a key, as in a burst, each get its fields. */
function unknownLength(tracks: WholeTracks, unknownFields?: UnknownFields): number {
  if (!unknownFields) return 0;
  let length = 0;
  for (const series of SERIES) {
    const values = tracks[series.name];
    for (let at = 0; at < values.length; at += series.width) {
      length += JSON.stringify(unknownFields.get(pointKey(series, values, at)) ?? 0).length;
    }
  }
  return length;
}

function jsonOf(flight: PackedFlight, withPath: boolean): Uint8Array {
  const { summary, positions, unknownFields } = flight;
  const tracks = wholeTracks(flight);
  const head = JSON.stringify(summary).slice(0, -1);
  // A character takes up to three bytes.
  const textBytes = 3 * (head.length + unknownLength(tracks, unknownFields));
  const json = JsonBytes.withRoom(
    SERIES.reduce(
      (bytes, { name, width }) =>
        bytes + (tracks[name].length / width + 1) * (MAX_POINT_BYTES + width * MAX_COLUMN_BYTES),
      textBytes,
    ),
  );
  json.text(head);
  for (const series of SERIES) {
    if (!flight[series.name]) continue;
    json.text(`,"${series.name}":[`);
    json.points(series, tracks[series.name], unknownFields);
    json.endList("]");
  }
  if (withPath && positions.length >= 2 * POINT_FIELDS) {
    json.text(
      ',"flight_path":{"type":"Feature","properties":{},"geometry":{"type":"LineString","coordinates":[',
    );
    json.coordinates(withInterpolatedAltitudes(positions));
    json.endList("]}}");
  }
  json.text("}");
  return json.finish();
}

/** The message for the archiver. */
export function encodeMessage(flight: PackedFlight): Uint8Array {
  return gzipSync(jsonOf(flight, false), { level: 1, chunkSize: GZIP_CHUNK_BYTES });
}

/** The archive's object: the record, and its `flight_path` for tools that read GeoJSON. */
export function encodeObject(flight: PackedFlight): Uint8Array {
  return gzipSync(jsonOf(flight, true), { level: ARCHIVE_GZIP_LEVEL, chunkSize: GZIP_CHUNK_BYTES });
}
