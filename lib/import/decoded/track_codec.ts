/**
 * The bytes of a track that waits to be archived. No file outlives its import, so the layout has no version. Most of a
 * reading's columns are blank, so a point is its time, a mask of the columns that have a value, and for each of those
 * the change in steps. Values come back rounded as records have them. Pure.
 */
import { readVarInt, readZigZag } from "hyparquet/src/thrift.js";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { bySeries, FLAGGED, type Series } from "../../protocol/series.ts";
import { readerOf } from "../../tables/pages.ts";
import type { Reader } from "../../tables/time_deltas.ts";
import type { Track } from "./track.ts";

const TIME_BYTES = Float64Array.BYTES_PER_ELEMENT;
/** No value has this many steps, and its difference from any value fits into 31 bits. */
const FLAGGED_STEPS = -(2 ** 29);

function writeSeries(bytes: ByteWriter, { columns, width }: Series, values: Float64Array): void {
  const [steps, before] = [Float64Array.from(columns, ({ steps }) => steps), new Int32Array(columns.length)];
  bytes.appendVarInt(values.length / width);
  for (let at = 0; at < values.length; at += width) {
    let mask = 0;
    for (let column = 0; column < steps.length; column++) {
      if (!Number.isNaN(values[at + 1 + column])) mask |= 1 << column;
    }
    bytes.appendFloat64(values[at]);
    bytes.appendVarInt(mask);
    for (; mask !== 0; mask &= mask - 1) {
      const column = 31 - Math.clz32(mask & -mask);
      const value = values[at + 1 + column];
      const stored = value === FLAGGED ? FLAGGED_STEPS : Math.round(value * steps[column]);
      bytes.appendZigZag(stored - before[column]);
      before[column] = stored;
    }
  }
}

function readSeries(reader: Reader, { columns, width }: Series): Float64Array {
  const [steps, before] = [Float64Array.from(columns, ({ steps }) => steps), new Int32Array(columns.length)];
  const values = new Float64Array(readVarInt(reader) * width).fill(NaN);
  for (let at = 0; at < values.length; at += width) {
    values[at] = reader.view.getFloat64(reader.offset, true);
    reader.offset += TIME_BYTES;
    for (let mask = readVarInt(reader); mask !== 0; mask &= mask - 1) {
      const column = 31 - Math.clz32(mask & -mask);
      const stored = before[column] += readZigZag(reader);
      values[at + 1 + column] = stored === FLAGGED_STEPS ? FLAGGED : stored / steps[column];
    }
  }
  return values;
}

const shared = new ByteWriter();

/** The bytes are valid only until the next call, which uses the same buffer. */
export function encodeTrack({ heardUs, series, ...facts }: Track): Uint8Array {
  const text = new TextEncoder().encode(JSON.stringify(facts));
  shared.index = 0;
  shared.appendVarInt(text.length);
  shared.appendBytes(text);
  shared.appendVarInt(heardUs.length);
  shared.appendBytes(new Uint8Array(heardUs.buffer, heardUs.byteOffset, heardUs.byteLength));
  bySeries((one) => writeSeries(shared, one, series[one.name]));
  return shared.getBytes();
}

export function decodeTrack(bytes: Uint8Array): Track {
  const reader = readerOf(bytes);
  const take = (length: number): Uint8Array => {
    reader.offset += length;
    return bytes.slice(reader.offset - length, reader.offset);
  };
  const facts = JSON.parse(new TextDecoder().decode(take(readVarInt(reader))));
  const heardUs = new Float64Array(take(readVarInt(reader) * TIME_BYTES).buffer);
  return { ...facts, heardUs, series: bySeries((one) => readSeries(reader, one)) };
}
