import { z } from "zod";
import { messageOf } from "../base/errors.ts";
import type { FlightRecord } from "../protocol/flight.ts";
import {
  decodeEntries,
  decodeEntry,
  type EntryText,
  entryTextsOf,
  type FlightEntry,
} from "./flight_table.ts";
import {
  byPointTable,
  DamagedTable,
  POINT_TABLE_NAMES,
  POINT_TABLES,
  type PointTable,
  type TableName,
} from "./layout.ts";
import { type FileAddress, type FileDigest, ParquetFile } from "./parquet_file.ts";
import { type DecodedGroup, decodePoints } from "./point_table.ts";
import { checksumOf, emptyRows, type Rows } from "./rows.ts";
import { recordOf } from "./tabled_flight.ts";

/** In the footer of the day's `flights` file: the files that were written with it. */
const MANIFEST = z.object({
  files: z.object(byPointTable(() => z.object({ bytes: z.int(), sha256: z.string() }))),
});

export type DayAddresses = (table: TableName) => FileAddress;

/** Remembers the last value that was asked for, which is the next one too when flights are read in order. */
class LastRead<Value> {
  #last: { index: number; value: Promise<Value> } | null = null;

  at(index: number, read: () => Promise<Value>): Promise<Value> {
    if (this.#last?.index !== index) this.#last = { index, value: read() };
    return this.#last.value;
  }
}

/**
 * One version of a day's `flights` file, with the day's other files. The other files can come from a later or an
 * unfinished rewrite, so a flight's rows are found by its ID, and are checked against the checksums in its entry.
 */
export class DayTables {
  readonly digests: Record<PointTable, FileDigest>;
  readonly #files = new Map<PointTable, Promise<ParquetFile>>();
  readonly #entries = new LastRead<FlightEntry[]>();
  readonly #groups = byPointTable(() => new LastRead<DecodedGroup>());

  /** Null when the day has no `flights` file. */
  static async open(addressOf: DayAddresses): Promise<DayTables | null> {
    const flights = await ParquetFile.open(addressOf("flights"));
    return flights && new DayTables(addressOf, flights);
  }

  /**
   * The ID of each flight that has rows in a table, read without the day's `flights` file. Damaged parts are passed
   * over.
   */
  static async *flightIdsIn(
    address: FileAddress,
    onDamage: (damage: DamagedTable) => void,
  ): AsyncGenerator<string> {
    const passOver = (error: unknown): null => {
      if (!(error instanceof DamagedTable)) throw error;
      onDamage(error);
      return null;
    };
    const file = await ParquetFile.open(address).catch(passOver);
    for (let group = 0; file && group < file.groupCount; group++) {
      yield* await file.readGroup(group, ({ cells }) => cells("flight_id")!.texts!).catch(passOver) ?? [];
    }
  }

  private constructor(private readonly addressOf: DayAddresses, private readonly flights: ParquetFile) {
    const manifest = MANIFEST.safeParse(flights.notes);
    if (!manifest.success) throw flights.damaged("its footer does not list the day's files");
    this.digests = manifest.data.files;
  }

  /** The version of the `flights` file. */
  get version(): string {
    return this.flights.version;
  }

  /** The day's flights, in ascending order of ID. Each entry is decoded only when its turn comes. */
  async *entries(): AsyncGenerator<FlightEntry> {
    for (let group = 0; group < this.flights.groupCount; group++) {
      for (const text of await this.flights.readGroup(group, entryTextsOf)) yield this.#decoded(text);
    }
  }

  /** As `entries`, so many at a time. */
  async *entryBatches(size: number): AsyncGenerator<FlightEntry[]> {
    const batch: FlightEntry[] = [];
    for await (const entry of this.entries()) {
      batch.push(entry);
      if (batch.length === size) yield batch.splice(0);
    }
    if (batch.length > 0) yield batch;
  }

  async find(flightId: string): Promise<FlightEntry | null> {
    const group = this.flights.groupOf(flightId);
    return group < 0
      ? null
      : (await this.#entriesIn(group)).find(({ summary }) => summary._id === flightId) ?? null;
  }

  async rowsOf(table: PointTable, { summary, storage }: FlightEntry): Promise<Rows> {
    const [count, checksum] = storage.rows[table];
    if (count === 0) return emptyRows(POINT_TABLES[table], 0);
    const file = await this.#open(table);
    const index = file.groupOf(summary._id);
    const read = (): Promise<DecodedGroup> =>
      file.readGroup(index, (group) => decodePoints(POINT_TABLES[table], group));
    const rows = index < 0 ? undefined : (await this.#groups[table].at(index, read)).get(summary._id);
    if (rows?.timesUs.length === count && checksumOf(rows) === checksum) return rows;
    throw file.damaged(`the file lacks the rows that were written for flight ${summary._id}`);
  }

  /** All that is left of the flight. The path of a flight with detail is not read. */
  async recordOf(entry: FlightEntry): Promise<FlightRecord> {
    const [positions, velocities, readings, paths] = await Promise.all([
      this.rowsOf("positions", entry),
      this.rowsOf("velocities", entry),
      this.rowsOf("readings", entry),
      entry.hasDetail ? emptyRows(POINT_TABLES.paths, 0) : this.rowsOf("paths", entry),
    ]);
    return recordOf({ entry, rows: { positions, velocities, readings, paths } });
  }

  /** Reads every byte of the day's other files, and throws unless they are those that were written with this one. */
  async compareFiles(pause: () => Promise<void>): Promise<void> {
    for (const table of POINT_TABLE_NAMES) {
      await (await this.#open(table)).compareWith(this.digests[table], pause);
    }
  }

  #decoded(text: EntryText): FlightEntry {
    try {
      return decodeEntry(text);
    } catch (cause) {
      throw this.flights.damaged(messageOf(cause), cause);
    }
  }

  #entriesIn(group: number): Promise<FlightEntry[]> {
    return this.#entries.at(group, () => this.flights.readGroup(group, decodeEntries));
  }

  #open(table: PointTable): Promise<ParquetFile> {
    const address = this.addressOf(table);
    return this.#files.getOrInsertComputed(table, async () => {
      const file = await ParquetFile.open(address);
      if (!file) throw new DamagedTable(address.place, "is missing");
      return file;
    });
  }
}
