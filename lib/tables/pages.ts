/**
 * Writes and reads one column of a row group as a single page, with the library's encodings but from typed arrays. The
 * library's own way passes every value through several plain arrays, which for a day's points trebles a process's memory.
 */
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import type { ColumnChunk, Encoding, SchemaElement } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { readPlain } from "hyparquet/src/plain.js";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { deltaBinaryPack } from "hyparquet-writer/src/delta.js";
import { writeRleBitPackedHybrid } from "hyparquet-writer/src/encoding.js";
import { writePlain } from "hyparquet-writer/src/plain.js";
import { release } from "../runtime/release.ts";
import { UNKNOWN } from "./rows.ts";
import { packTimes, type Reader, unpackTimes } from "./time_deltas.ts";

/** With zstd's own checksum, other programs notice damage too. */
function compressor(level: number): (bytes: Uint8Array) => Uint8Array {
  const options = {
    params: { [constants.ZSTD_c_compressionLevel]: level, [constants.ZSTD_c_checksumFlag]: 1 },
  };
  return (bytes) => zstdCompressSync(bytes, options);
}

/** A higher level makes text a tenth smaller, and packed numbers no smaller. */
const compress = compressor(3);
export const compressText: (bytes: Uint8Array) => Uint8Array = compressor(7);

/** Room for all of `plainBytes` at once spares two copies. */
export function decompress(bytes: Uint8Array, plainBytes: number): Uint8Array {
  const plain = zstdDecompressSync(bytes, { chunkSize: plainBytes + constants.Z_MIN_CHUNK });
  return new Uint8Array(plain.buffer, plain.byteOffset, plain.length);
}

/** A column's values. In a column that may have nulls, `UNKNOWN` and anything below stand for null. */
export interface Cells {
  /** Microseconds for a time, 0 or 1 for a boolean, and an index into `texts` for a text. */
  values: Int32Array | Float64Array;
  texts?: readonly string[];
}

export function readerOf({ buffer, byteOffset, length }: Uint8Array): Reader {
  return { view: new DataView(buffer, byteOffset, length), offset: 0 };
}

/** Returns the number of values that are not null. */
function splitNulls(values: Int32Array, isKnown: Uint8Array, known: Int32Array): number {
  // V8 reads a local constant faster than an imported one.
  const greatestNull = UNKNOWN;
  let count = 0;
  for (let row = 0; row < values.length; row++) {
    if (values[row] <= greatestNull) continue;
    isKnown[row] = 1;
    known[count++] = values[row];
  }
  return count;
}

/** Returns the values that are not null, and writes a bit for each row that says whether it has one. */
function withoutNulls(values: Cells["values"], levels: ByteWriter): Int32Array {
  const [isKnown, known] = [new Uint8Array(values.length), new Int32Array(values.length)];
  const count = splitNulls(values as Int32Array, isKnown, known);
  if (count === 0 || count === values.length) {
    // One run, which the library would find only by looking at every row.
    levels.appendVarInt(values.length << 1);
    levels.appendUint8(isKnown[0]);
  } else writeRleBitPackedHybrid(levels, isKnown, 1);
  release(isKnown);
  return known.subarray(0, count);
}

function encodeValues(body: ByteWriter, { type }: SchemaElement, { values, texts = [] }: Cells): Encoding {
  if (values.length === 0) return "PLAIN";
  if (type === "INT32" || type === "INT64") {
    if (type === "INT64") packTimes(body, values as Float64Array);
    else deltaBinaryPack(body, values, type);
    return "DELTA_BINARY_PACKED";
  }
  if (type === "BOOLEAN") {
    body.appendUint32(0);
    const length = writeRleBitPackedHybrid(body, values, 1);
    body.view.setUint32(0, length, true);
    return "RLE";
  }
  const bitWidth = Math.max(1, Math.ceil(Math.log2(texts.length)));
  body.appendUint8(bitWidth);
  writeRleBitPackedHybrid(body, values, bitWidth);
  return "RLE_DICTIONARY";
}

/** Appends the column to the file, and returns its description for the footer. */
export function writeChunk(file: ByteWriter, element: SchemaElement, cells: Cells): ColumnChunk {
  const [levels, body] = [new ByteWriter(), new ByteWriter()];
  const values = element.repetition_type === "OPTIONAL" ? withoutNulls(cells.values, levels) : cells.values;
  const encoding = encodeValues(body, element, { ...cells, values });
  const start = file.offset;
  let savedBytes = 0;
  const packed = (page: ByteWriter): Uint8Array => {
    const bytes = compress(page.getBytes());
    savedBytes += page.offset - bytes.length;
    return bytes;
  };
  if (encoding === "RLE_DICTIONARY") {
    const dictionary = new ByteWriter();
    writePlain(dictionary, [...cells.texts!], "BYTE_ARRAY", undefined);
    const bytes = packed(dictionary);
    writePageHeader(file, {
      type: "DICTIONARY_PAGE",
      uncompressed_page_size: dictionary.offset,
      compressed_page_size: bytes.length,
      dictionary_page_header: { num_values: cells.texts!.length, encoding: "PLAIN" },
    });
    file.appendBytes(bytes);
  }
  const dataStart = file.offset;
  const count = cells.values.length;
  const bytes = packed(body);
  writePageHeader(file, {
    type: "DATA_PAGE_V2",
    uncompressed_page_size: levels.offset + body.offset,
    compressed_page_size: levels.offset + bytes.length,
    data_page_header_v2: {
      num_values: count,
      num_rows: count,
      num_nulls: count - values.length,
      encoding,
      is_compressed: true,
      definition_levels_byte_length: levels.offset,
      repetition_levels_byte_length: 0,
    },
  });
  file.appendBytes(levels.getBytes());
  file.appendBytes(bytes);
  release(body.view, bytes);
  if (values !== cells.values) release(values);
  return {
    file_offset: BigInt(start),
    meta_data: {
      type: element.type!,
      encodings: dataStart > start ? ["PLAIN", encoding] : [encoding],
      path_in_schema: [element.name],
      codec: "ZSTD",
      num_values: BigInt(count),
      total_compressed_size: BigInt(file.offset - start),
      total_uncompressed_size: BigInt(file.offset - start + savedBytes),
      data_page_offset: BigInt(dataStart),
      dictionary_page_offset: dataStart > start ? BigInt(start) : undefined,
    },
  };
}

function decodeValues(body: Reader, type: SchemaElement["type"], count: number): Cells["values"] {
  if (type === "INT64") return unpackTimes(body, count);
  const values = new Int32Array(count);
  if (count === 0) return values;
  if (type === "INT32") deltaBinaryUnpack(body, count, values);
  else if (type === "BOOLEAN") readRleBitPackedHybrid(body, 1, values);
  else readRleBitPackedHybrid(body, body.view.getUint8(body.offset++), values, body.view.byteLength - 1);
  return values;
}

/** Reads what `writeChunk` wrote. `chunk` begins with the column, and may go on after it. */
export function readChunk(chunk: Uint8Array, type: SchemaElement["type"], rowCount: number): Cells {
  const reader = readerOf(chunk);
  const take = (length: number): Uint8Array => {
    reader.offset += length;
    return chunk.subarray(reader.offset - length, reader.offset);
  };
  let header = parquetHeader(reader);
  let texts: string[] | undefined;
  if (header.dictionary_page_header) {
    const page = readerOf(decompress(take(header.compressed_page_size), header.uncompressed_page_size));
    const encoded = readPlain(page, "BYTE_ARRAY", header.dictionary_page_header.num_values, undefined);
    texts = (encoded as Uint8Array[]).map((bytes) => new TextDecoder().decode(bytes));
    header = parquetHeader(reader);
  }
  const { num_values, num_nulls, definition_levels_byte_length: levelBytes } = header.data_page_header_v2!;
  if (num_values !== rowCount) throw new RangeError(`a column has ${num_values} of ${rowCount} rows`);
  const levels = readerOf(take(levelBytes));
  const body = decompress(
    take(header.compressed_page_size - levelBytes),
    header.uncompressed_page_size - levelBytes,
  );
  const known = decodeValues(readerOf(body), type, rowCount - num_nulls);
  release(body);
  if (num_nulls === 0) return { values: known, texts };
  const values = new Int32Array(rowCount);
  readRleBitPackedHybrid(levels, 1, values, levelBytes);
  for (let row = 0, next = 0; row < rowCount; row++) {
    values[row] = values[row] === 1 ? known[next++] : UNKNOWN;
  }
  release(known);
  return { values, texts };
}
