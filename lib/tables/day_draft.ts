import { join } from "node:path";
import { Failure } from "../base/errors.ts";
import { FolderFiles } from "../objects/folder_files.ts";
import { release } from "../runtime/release.ts";
import { DayTables } from "./day_tables.ts";
import { FlightsDraft } from "./flights_draft.ts";
import { byPointTable, POINT_TABLE_NAMES, POINT_TABLES, type PointTable, type TableName } from "./layout.ts";
import type { FileDigest } from "./parquet_file.ts";
import { ParquetDraft } from "./parquet_writer.ts";
import { encodePoints, type PointGroup, pointSchema, releaseRows } from "./point_table.ts";
import { copyOfRows, type Rows } from "./rows.ts";
import type { TabledFlight } from "./tabled_flight.ts";

/**
 * Reading one flight fetches a row group of each table, so groups begin small. Each is a little larger than the one
 * before, so that the footer of a very large day, which is in memory whole, grows only with the square root of the
 * day's size.
 */
const GROUP_ROWS = { first: 24_000, growth: 20 };

/** A day's tables as local files, written one flight at a time. Disposing of the draft removes the files. */
export class DayDraft implements Disposable {
  readonly #cleanup = new DisposableStack();
  readonly #folder: string;
  readonly #flights: FlightsDraft;
  readonly #points: Record<PointTable, { draft: ParquetDraft; waiting: PointGroup; rowCount: number }>;
  #lastId = "";
  #flightCount = 0;

  /** The files go into a folder of their own within `parent`. */
  constructor(parent: string) {
    Deno.mkdirSync(parent, { recursive: true });
    using cleanup = new DisposableStack();
    this.#folder = cleanup.adopt(Deno.makeTempDirSync({ dir: parent }), removeDrafts);
    this.#flights = cleanup.use(new FlightsDraft(this.pathOf("flights")));
    this.#points = byPointTable((table) => {
      const draft = cleanup.use(new ParquetDraft(this.pathOf(table), pointSchema(POINT_TABLES[table])));
      return { draft, waiting: new Map(), rowCount: 0 };
    });
    this.#cleanup.use(cleanup.move());
  }

  pathOf(table: TableName): string {
    return join(this.#folder, `${table}.draft`);
  }

  /** Flights must come in ascending order of ID. Their rows are copied. */
  add({ entry, rows }: TabledFlight): void {
    const { _id } = entry.summary;
    if (_id <= this.#lastId) throw new Error(`flight ${_id} comes after ${this.#lastId}`);
    this.#lastId = _id;
    this.#flightCount++;
    for (const table of POINT_TABLE_NAMES) {
      const points = this.#points[table];
      if (rows[table].timesUs.length === 0) continue;
      points.waiting.set(_id, copyOfRows(POINT_TABLES[table], rows[table]));
      points.rowCount += rows[table].timesUs.length;
      if (points.rowCount >= GROUP_ROWS.first + GROUP_ROWS.growth * points.draft.groupCount) {
        this.#flushPoints(table);
      }
    }
    this.#flights.add(entry);
  }

  /** Ends the files, then reads every flight back from them and compares it with the checksums of what was added. */
  async finish(pause: () => Promise<void>): Promise<void> {
    const files = {} as Record<PointTable, FileDigest>;
    for (const table of POINT_TABLE_NAMES) {
      this.#flushPoints(table);
      files[table] = this.#points[table].draft.finish();
      await pause();
    }
    this.#flights.finish(files);
    for (const table of POINT_TABLE_NAMES) await this.#readBack(table, pause);
  }

  [Symbol.dispose](): void {
    this.#cleanup.dispose();
  }

  /** The tables are read one after another, so that only one row group is in memory. */
  async #readBack(table: PointTable, pause: () => Promise<void>): Promise<void> {
    const drafts = new FolderFiles(this.#folder);
    const written = await DayTables.open((name) => (
      { files: drafts, key: `${name}.draft`, place: this.pathOf(name) }
    ));
    let count = 0;
    let last: Rows | undefined;
    for await (const entry of written?.entries() ?? []) {
      const rows = await written!.rowsOf(table, entry);
      if (rows.timesUs.length > 0) {
        // The flights of a group share its memory, and no group is read twice.
        if (last && last.timesUs.buffer !== rows.timesUs.buffer) releaseRows(last);
        last = rows;
      }
      count++;
      await pause();
    }
    if (count !== this.#flightCount) {
      throw new Failure(`${this.#folder} has ${count} of ${this.#flightCount} flights`);
    }
  }

  #flushPoints(table: PointTable): void {
    const points = this.#points[table];
    if (points.rowCount === 0) return;
    const columns = encodePoints(POINT_TABLES[table], points.waiting);
    points.waiting.forEach(releaseRows);
    points.draft.addGroup(columns);
    for (const column of columns) if ("values" in column) release(column.values);
    points.waiting = new Map();
    points.rowCount = 0;
  }
}

/** Removes a folder of drafts, if it is still there. */
export function removeDrafts(folder: string): void {
  try {
    Deno.removeSync(folder, { recursive: true });
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}
