import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { type ColumnChunk, type FileMetaData, parquetMetadata } from "hyparquet";
import { parquetReadColumn } from "hyparquet/src/read.js";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { z } from "zod";
import { messageOf, NewerFormat } from "../base/errors.ts";
import { BadSector, type FileStore, type FileTail } from "../objects/object_store.ts";
import { release } from "../runtime/release.ts";
import {
  ENDING_BYTES,
  firstBoundsOf,
  type FooterParts,
  joinFooter,
  OPENING_BYTES,
  splitFooter,
} from "./footer.ts";
import { DamagedTable, TABLES_FORMAT_VERSION } from "./layout.ts";
import { type Cells, decompress, readChunk } from "./pages.ts";

/** The footer's entry that holds our notes on the file, as JSON. */
export const NOTES_KEY = "skyfollower";
/** Enough for most footers, which spares a request. */
const TAIL_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;
const HASHED_AT_ONCE_BYTES = 1024 * 1024;

const NOTES = z.looseObject({ version: z.int().min(1), groups: z.array(z.int()) });

export interface FileDigest {
  bytes: number;
  sha256: string;
}

/** The columns of one row group, decoded as they are asked for. Each is undefined when the file lacks that column. */
export interface RowGroup {
  rowCount: number;
  /** For a column that was written from `Cells`. */
  cells(name: string): Cells | undefined;
  values(name: string): Promise<unknown[] | undefined>;
}

/** Where a file lies. `place` names it in messages. */
export interface FileAddress {
  files: Pick<FileStore, "tail" | "range">;
  key: string;
  place: string;
}

/** The same address, at which a part of the disk that cannot be read counts as damage. */
function namingBadSectors(address: FileAddress): FileAddress {
  const { files, place } = address;
  const named = (cause: unknown): never => {
    throw cause instanceof BadSector
      ? new DamagedTable(place, "is damaged (the disk cannot read it)", { cause })
      : cause;
  };
  const tail: FileStore["tail"] = (...args) => files.tail(...args).catch(named);
  return { ...address, files: { tail, range: (...args) => files.range(...args).catch(named) } };
}

/** One version of one of our Parquet files, read by the row group. Each group is checked against its CRC. */
export class ParquetFile {
  readonly version: string;
  readonly sizeBytes: number;
  readonly notes: z.infer<typeof NOTES>;
  readonly #footer: FooterParts;
  /** The least and greatest flight ID in each group. */
  readonly #bounds: [least?: string, greatest?: string][];

  /** Null when there is no such file. */
  static async open(given: FileAddress): Promise<ParquetFile | null> {
    const address = namingBadSectors(given);
    const { files, key, place } = address;
    const tail = await files.tail(key, TAIL_BYTES);
    if (!tail) return null;
    const { bytes, sizeBytes, version } = tail;
    const ending = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const footerBytes = bytes.length < ENDING_BYTES
      ? Infinity
      : ENDING_BYTES + ending.getUint32(bytes.length - ENDING_BYTES, true);
    if (footerBytes > Math.min(sizeBytes, MAX_FOOTER_BYTES)) {
      throw new DamagedTable(place, "is cut short or damaged");
    }
    const footer = footerBytes <= bytes.length
      ? bytes.subarray(-footerBytes)
      : await files.range(key, sizeBytes - footerBytes, sizeBytes, version);
    return new ParquetFile(address, tail, footer);
  }

  private constructor(private readonly address: FileAddress, tail: FileTail, footer: Uint8Array) {
    this.version = tail.version;
    this.sizeBytes = tail.sizeBytes;
    try {
      this.#footer = splitFooter(new Uint8Array(footer));
      this.#bounds = this.#footer.groups.map(firstBoundsOf);
      const { key_value_metadata } = this.#metadataOf([]);
      this.notes = NOTES.parse(JSON.parse(key_value_metadata!.find(({ key }) => key === NOTES_KEY)!.value!));
    } catch (cause) {
      throw this.damaged("its footer cannot be read", cause);
    }
    if (this.notes.version > TABLES_FORMAT_VERSION) {
      throw new NewerFormat(
        `${address.place} has format version ${this.notes.version}, newer than this release's: upgrade SkyFollower`,
      );
    }
    if (this.notes.groups.length !== this.#footer.groups.length) {
      throw this.damaged("row groups are missing");
    }
  }

  get groupCount(): number {
    return this.notes.groups.length;
  }

  /** The only group that can have rows of the flight, or -1. */
  groupOf(flightId: string): number {
    return this.#bounds.findIndex(([least = "", greatest = flightId]) =>
      least <= flightId && flightId <= greatest
    );
  }

  /** Fetches the group in one request, and hands it to `decode`. The group's bytes are freed once `decode` has ended. */
  async readGroup<Result>(
    index: number,
    decode: (group: RowGroup) => Promise<Result> | Result,
  ): Promise<Result> {
    const { files, key } = this.address;
    let metadata: FileMetaData;
    try {
      metadata = this.#metadataOf([this.#footer.groups[index]]);
    } catch (cause) {
      throw this.damaged("its footer cannot be read", cause);
    }
    const [group] = metadata.row_groups;
    const start = startOf(group.columns[0]);
    const end = start + Number(group.total_compressed_size);
    if (!(start >= OPENING_BYTES && end > start && end <= this.sizeBytes)) {
      throw this.damaged("its footer is wrong");
    }
    const bytes = await files.range(key, start, end, this.version);
    if (crc32(bytes) !== this.notes.groups[index]) {
      throw this.damaged(`row group ${index + 1} fails its checksum`);
    }

    const rowCount = Number(group.num_rows);
    const chunkOf = (name: string): ColumnChunk | undefined =>
      group.columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === name);
    const cells = (name: string): Cells | undefined => {
      const chunk = chunkOf(name);
      return chunk && readChunk(bytes.subarray(startOf(chunk) - start), chunk.meta_data!.type, rowCount);
    };
    const values = async (name: string): Promise<unknown[] | undefined> =>
      chunkOf(name) && await parquetReadColumn({
        file: { byteLength: end, slice: (from, to = end) => bytes.slice(from - start, to - start).buffer },
        metadata: { ...metadata, num_rows: group.num_rows },
        columns: [name],
        compressors: { ZSTD: decompress },
      }) as unknown[];
    try {
      return await decode({ rowCount, cells, values });
    } catch (cause) {
      throw this.damaged(messageOf(cause), cause);
    } finally {
      release(bytes);
    }
  }

  /** Reads the whole file, and throws unless it is the one that was written. */
  async compareWith({ bytes, sha256 }: FileDigest, pause: () => Promise<void>): Promise<void> {
    const { files, key } = this.address;
    const hash = createHash("sha256");
    for (let start = 0; start < this.sizeBytes && this.sizeBytes === bytes; start += HASHED_AT_ONCE_BYTES) {
      const part = await files.range(key, start, Math.min(bytes, start + HASHED_AT_ONCE_BYTES), this.version);
      hash.update(part);
      release(part);
      await pause();
    }
    if (hash.digest("hex") !== sha256) {
      throw this.damaged("this is not the file that was written for its day");
    }
  }

  damaged(how: string, cause?: unknown): DamagedTable {
    return new DamagedTable(this.address.place, `is damaged (${how})`, { cause });
  }

  /** The footer, decoded as if the file had only these groups. */
  #metadataOf(groups: Uint8Array[]): FileMetaData {
    const footer = new ByteWriter();
    joinFooter(footer, { ...this.#footer, groups });
    return parquetMetadata(footer.getBuffer());
  }
}

function startOf(chunk?: ColumnChunk): number {
  return Number(chunk?.meta_data?.dictionary_page_offset ?? chunk?.meta_data?.data_page_offset);
}
