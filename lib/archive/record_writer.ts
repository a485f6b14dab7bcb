/** Writes a flight record's JSON straight from its packed tracks, in a third of the time that objects take. */
import { gzipSync } from "node:zlib";
import { formatTime } from "../protocol/time.ts";
import { ON_GROUND_FT, type PackedFlight, POINT_FIELDS } from "../protocol/tracks.ts";

/** Tracks are repetitive: level 6 takes over twice the time to save 8%. */
const ARCHIVE_GZIP_LEVEL = 2;
/** With the longest numbers that `number` can write, and the point's place in `flight_path`. */
const MAX_POINT_BYTES = 240;
const MAX_KEPT_BYTES = 4 * 1024 * 1024;
const MINUTE_US = 60_000_000;
const [ZERO, POINT, MINUS, COMMA] = new TextEncoder().encode("0.-,");

/** Text as 32-bit words, which are copied four times as fast as bytes. */
class Literal {
  readonly words: Int32Array;
  readonly length: number;

  constructor(text: string) {
    this.length = text.length;
    this.words = new Int32Array(Math.ceil(text.length / 4));
    new TextEncoder().encodeInto(text, new Uint8Array(this.words.buffer));
  }
}

const literal = (text: string): Literal => new Literal(text);
const NULL = literal("null");
const POSITION_KEYS = ['Z","latitude":', ',"longitude":', ',"altitude":'].map(literal);
const VELOCITY_KEYS = ['Z","velocity":', ',"heading":', ',"vertical_speed":'].map(literal);
const [END_POINT, END_SURFACE_POINT, BEGIN_LIST, END_LIST] = ["},", ',"on_ground":true},', "[", "],"].map(
  literal,
);

let keptBytes = new Uint8Array(0);

class JsonBytes {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;

  constructor(capacity: number) {
    this.#bytes = keptBytes.length >= capacity ? keptBytes : new Uint8Array(capacity);
    if (capacity <= MAX_KEPT_BYTES) keptBytes = this.#bytes as Uint8Array<ArrayBuffer>;
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** Valid until the next record is written. */
  get written(): Uint8Array {
    return this.#bytes.subarray(0, this.#at);
  }

  text(text: string): void {
    this.#at += new TextEncoder().encodeInto(text, this.#bytes.subarray(this.#at)).written;
  }

  /** Ends a list whose every item ends in a comma. */
  endList(text: string): void {
    if (this.#bytes[this.#at - 1] === COMMA) this.#at--;
    this.text(text);
  }

  points(values: Float64Array, keys: readonly Literal[]): void {
    let minuteUs = NaN;
    let opening = NULL;
    for (let at = 0; at < values.length; at += POINT_FIELDS) {
      if (!(values[at] >= minuteUs && values[at] < minuteUs + MINUTE_US)) {
        minuteUs = Math.floor(values[at] / MINUTE_US) * MINUTE_US;
        opening = literal(`{"timestamp":"${formatTime(minuteUs).slice(0, 17)}`);
      }
      this.#put(opening);
      const inMinuteUs = values[at] - minuteUs | 0;
      this.#digits(inMinuteUs / 1e6 | 0, 2);
      if (inMinuteUs % 1_000_000 !== 0) {
        this.#bytes[this.#at++] = POINT;
        this.#digits(inMinuteUs % 1_000_000, 6);
      }
      for (let field = 0; field < 3; field++) {
        this.#put(keys[field]);
        this.#number(values, at + 1 + field);
      }
      this.#put(values[at + 3] === ON_GROUND_FT ? END_SURFACE_POINT : END_POINT);
    }
  }

  /** [longitude, latitude, feet], without the feet where they are unknown. */
  coordinates(positions: Float64Array): void {
    for (let at = 0; at < positions.length; at += POINT_FIELDS) {
      this.#put(BEGIN_LIST);
      this.#number(positions, at + 2);
      this.#bytes[this.#at++] = COMMA;
      this.#number(positions, at + 1);
      if (Number.isFinite(positions[at + 3])) {
        this.#bytes[this.#at++] = COMMA;
        this.#number(positions, at + 3);
      }
      this.#put(END_LIST);
    }
  }

  #put({ words, length }: Literal): void {
    for (let index = 0; index < words.length; index++) {
      this.#view.setInt32(this.#at + 4 * index, words[index], true);
    }
    this.#at += length;
  }

  #digits(value: number, count: number): void {
    const start = this.#at;
    for (let at = (this.#at += count) - 1; at >= start; at--) {
      const rest = value / 10 | 0;
      this.#bytes[at] = ZERO + value - rest * 10;
      value = rest;
    }
  }

  /** To six decimals, without trailing zeros. Nothing that flies needs ten digits before the point. */
  #number(values: Float64Array, index: number): void {
    const millionths = Math.floor(Math.abs(values[index]) * 1e6 + 0.5);
    if (!(millionths < 1e15)) return this.#put(NULL);
    if (values[index] < 0 && millionths > 0) this.#bytes[this.#at++] = MINUS;
    const whole = millionths / 1e6 | 0;
    let count = 1;
    for (let limit = 10; whole >= limit; limit *= 10) count++;
    this.#digits(whole, count);
    const fraction = millionths - whole * 1e6 | 0;
    if (fraction === 0) return;
    this.#bytes[this.#at++] = POINT;
    this.#digits(fraction, 6);
    while (this.#bytes[this.#at - 1] === ZERO) this.#at--;
  }
}

/** A copy in which each gap between two known altitudes is filled. */
function withInterpolatedAltitudes(positions: Float64Array): Float64Array {
  const filled = positions.slice();
  let known = -1;
  for (let at = 3; at < filled.length; at += POINT_FIELDS) {
    if (!Number.isFinite(filled[at])) continue;
    for (let gap = known + POINT_FIELDS; known >= 0 && gap < at; gap += POINT_FIELDS) {
      filled[gap] = Math.round(filled[known] + (filled[at] - filled[known]) * (gap - known) / (at - known));
    }
    known = at;
  }
  return filled;
}

function jsonOf({ summary, positions, velocities }: PackedFlight, withPath: boolean): Uint8Array {
  const head = `${JSON.stringify(summary).slice(0, -1)},"positions":[`;
  const points = (positions.length + velocities.length) / POINT_FIELDS;
  const json = new JsonBytes(3 * head.length + (points + 2) * MAX_POINT_BYTES);
  json.text(head);
  json.points(positions, POSITION_KEYS);
  json.endList('],"velocities":[');
  json.points(velocities, VELOCITY_KEYS);
  json.endList("]");
  if (withPath && positions.length >= 2 * POINT_FIELDS) {
    json.text(
      ',"flight_path":{"type":"Feature","properties":{},"geometry":{"type":"LineString","coordinates":[',
    );
    json.coordinates(withInterpolatedAltitudes(positions));
    json.endList("]}}");
  }
  json.text("}");
  return json.written;
}

/** The message for the archiver. */
export function encodeMessage(flight: PackedFlight): Uint8Array {
  return gzipSync(jsonOf(flight, false), { level: 1 });
}

/** The archive's object: the record, and its `flight_path` for tools that read GeoJSON. */
export function encodeObject(flight: PackedFlight): Uint8Array {
  return gzipSync(jsonOf(flight, true), { level: ARCHIVE_GZIP_LEVEL });
}
