/**
 * Takes a Parquet footer apart into its row groups, and puts it together, without decoding it. As the library's objects, a
 * large day's footers take tens of times the memory of their bytes, so the library is given one group at a time.
 */
import { deserializeTCompactProtocol, readVarInt, readZigZagBigInt } from "hyparquet/src/thrift.js";
import type { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { readerOf } from "./pages.ts";
import type { Reader } from "./time_deltas.ts";

/** A file ends with the length of its footer and four letters, and begins with the same letters. */
export const [ENDING_BYTES, OPENING_BYTES] = [8, 4];
export const PAR1 = 0x31524150;
/** In Thrift's compact protocol, the byte that begins the next field of a structure, by the field's type. */
const NEXT = { int32: 0x15, int64: 0x16, list: 0x19 };
/**
 * A list's first byte has its length and its items' type, in four bits each. `LONG_LIST` there means that the length
 * follows.
 */
const [LONG_LIST, STRUCTURE] = [15, 12];
const decoder = new TextDecoder();

export interface FooterParts {
  /** What comes before the list of row groups: the version, the schema and the number of rows. */
  before: Uint8Array;
  groups: Uint8Array[];
  after: Uint8Array;
}

function beginField(reader: Reader, expected: number): void {
  if (reader.view.getUint8(reader.offset++) !== expected) throw new RangeError("a field is out of its place");
}

function readListLength(reader: Reader): number {
  const length = reader.view.getUint8(reader.offset++) >> 4;
  return length === LONG_LIST ? readVarInt(reader) : length;
}

function readStructures(reader: Reader, bytes: Uint8Array): Uint8Array[] {
  const structures: Uint8Array[] = [];
  for (let left = readListLength(reader); left > 0; left--) {
    const start = reader.offset;
    deserializeTCompactProtocol(reader);
    structures.push(bytes.subarray(start, reader.offset));
  }
  return structures;
}

/** `footer` ends as the file does, and the parts share its memory. */
export function splitFooter(footer: Uint8Array): FooterParts {
  const reader = readerOf(footer);
  if (reader.view.getUint32(footer.length - OPENING_BYTES, true) !== PAR1) {
    throw new RangeError("the file is not Parquet");
  }
  beginField(reader, NEXT.int32);
  readVarInt(reader);
  beginField(reader, NEXT.list);
  readStructures(reader, footer);
  beginField(reader, NEXT.int64);
  readZigZagBigInt(reader);
  beginField(reader, NEXT.list);
  const before = footer.subarray(0, reader.offset);
  const groups = readStructures(reader, footer);
  return { before, groups, after: footer.subarray(reader.offset, -ENDING_BYTES) };
}

/** The least and greatest text in the group's first column, as far as its statistics give them. */
export function firstBoundsOf(group: Uint8Array): [least?: string, greatest?: string] {
  const reader = readerOf(group);
  beginField(reader, NEXT.list);
  readListLength(reader);
  // These are the column's `meta_data.statistics`, and their `min_value` and `max_value`.
  const { field_6: least, field_5: greatest } = deserializeTCompactProtocol(reader).field_3?.field_12 ?? {};
  return [least && decoder.decode(least), greatest && decoder.decode(greatest)];
}

/** Appends the footer, and the file's ending. */
export function joinFooter(file: ByteWriter, { before, groups, after }: FooterParts): void {
  const start = file.offset;
  file.appendBytes(before);
  file.appendUint8(Math.min(groups.length, LONG_LIST) << 4 | (groups.length > 0 ? STRUCTURE : 0));
  if (groups.length >= LONG_LIST) file.appendVarInt(groups.length);
  for (const group of groups) file.appendBytes(group);
  file.appendBytes(after);
  file.appendUint32(file.offset - start);
  file.appendUint32(PAR1);
}
