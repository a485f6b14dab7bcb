import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { ColumnChunk, FileMetaData, KeyValue, RowGroup, SchemaElement } from "hyparquet";
import { ByteWriter, type ColumnSource, ParquetWriter } from "hyparquet-writer";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { release } from "../runtime/release.ts";
import { type FooterParts, joinFooter, PAR1, splitFooter } from "./footer.ts";
import { TABLES_FORMAT_VERSION } from "./layout.ts";
import { type Cells, compressText, writeChunk } from "./pages.ts";
import { type FileDigest, NOTES_KEY } from "./parquet_file.ts";

/** Describes a table's columns to Parquet. */
export interface TableSchema {
  columnCount: number;
  /** The columns, each followed by the elements nested in it. */
  elements: SchemaElement[];
}

export interface PackedColumn extends Cells {
  name: string;
  /**
   * The least and greatest value of a column without nulls, by which readers skip the group. The bounds of a decimal
   * are in steps.
   */
  bounds?: [string, string] | [bigint, bigint];
}

export type ColumnValues = PackedColumn | ColumnSource;

/** Writes a local Parquet file, a row group at a time. The first column is `flight_id`, in ascending order. */
export class ParquetDraft implements Disposable {
  readonly #file: Deno.FsFile;
  readonly #buffer = new ByteWriter();
  readonly #writer: ParquetWriter;
  readonly #hash = createHash("sha256");
  readonly #groupChecksums: number[] = [];
  /** What the footer is to say of each group, encoded. */
  readonly #groups: Uint8Array[] = [];
  #rowCount = 0n;

  constructor(readonly path: string, { columnCount, elements }: TableSchema) {
    this.#file = Deno.openSync(path, { createNew: true, write: true });
    this.#writer = new ParquetWriter({
      writer: this.#buffer,
      schema: [{ name: "root", num_children: columnCount }, ...elements],
      codec: "ZSTD",
      compressors: { ZSTD: compressText },
      statistics: false,
    });
  }

  get groupCount(): number {
    return this.#groupChecksums.length;
  }

  addGroup(columnData: ColumnValues[]): void {
    this.#flush();
    const columns = columnData.map((column) =>
      "values" in column ? this.#writePacked(column) : this.#writeAny(column)
    );
    const num_rows = columns[0].meta_data!.num_values;
    this.#rowCount += num_rows;
    const { groups: [encoded] } = this.#footerOf([{
      columns,
      num_rows,
      total_byte_size: columns.reduce((sum, { meta_data }) => sum + meta_data!.total_uncompressed_size, 0n),
      total_compressed_size: BigInt(this.#buffer.index),
    }]);
    this.#groups.push(encoded.slice());
    this.#groupChecksums.push(crc32(this.#buffer.getBytes()));
    this.#flush();
  }

  /** `notes` go into the footer. */
  finish(notes: object = {}): FileDigest {
    const value = JSON.stringify({ version: TABLES_FORMAT_VERSION, groups: this.#groupChecksums, ...notes });
    joinFooter(this.#buffer, { ...this.#footerOf([], [{ key: NOTES_KEY, value }]), groups: this.#groups });
    this.#flush();
    this.#groups.length = 0;
    release(this.#buffer.view);
    return { bytes: this.#buffer.offset, sha256: this.#hash.digest("hex") };
  }

  [Symbol.dispose](): void {
    this.#file.close();
  }

  #footerOf(row_groups: RowGroup[], key_value_metadata?: KeyValue[]): FooterParts {
    const { schema, createdBy: created_by } = this.#writer;
    const metadata = {
      version: 2,
      created_by,
      schema,
      num_rows: this.#rowCount,
      row_groups,
      key_value_metadata,
    };
    const footer = new ByteWriter();
    // Readers find a flight's group by the least and greatest ID in each, so those are not cut short.
    writeMetadata(footer, metadata as FileMetaData, Infinity);
    footer.appendUint32(PAR1);
    return splitFooter(footer.getBytes());
  }

  #writePacked(column: PackedColumn): ColumnChunk {
    const chunk = writeChunk(
      this.#buffer,
      this.#writer.schema.find(({ name }) => name === column.name)!,
      column,
    );
    const [min_value, max_value] = column.bounds ?? [];
    if (column.bounds) chunk.meta_data!.statistics = { min_value, max_value, null_count: 0n };
    return chunk;
  }

  /** The library writes only whole groups, so the column is taken out of a group of its own. */
  #writeAny(column: ColumnSource): ColumnChunk {
    this.#writer.write({ columnData: [{ ...column, offsetIndex: false }], rowGroupSize: Infinity });
    this.#writer.pendingIndexes.length = 0;
    return this.#writer.row_groups.pop()!.columns[0];
  }

  #flush(): void {
    const bytes = this.#buffer.getBytes();
    for (let written = 0; written < bytes.length;) written += this.#file.writeSync(bytes.subarray(written));
    this.#hash.update(bytes);
    this.#buffer.index = 0;
  }
}
