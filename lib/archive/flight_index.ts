import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf } from "../base/errors.ts";
import { flightKey, type FlightSummary } from "../protocol/flight.ts";
import { parseTime } from "../protocol/time.ts";
import { DamagedFile, Database, type DatabaseOptions } from "../runtime/database.ts";
import { inodeOf } from "../runtime/files.ts";
import { putAside } from "../runtime/salvage.ts";
import { nextNumber, reopenBlock, sealBlock, sealedBlock, type SearchBlock } from "./blocks.ts";
import { BLOCK_ROWS } from "./columns.ts";
import { IndexedAirframes } from "./airframes.ts";
import { IndexedDigests, outdateDigests } from "./digests.ts";
import { IndexedDays } from "./days.ts";
import type { FlightFilters } from "./filters.ts";
import {
  type IndexedFlight,
  MAX_PAGE_SIZE,
  searchFlights,
  type SearchPage,
  type SearchQuery,
} from "./search.ts";
import { COLUMN_NAMES } from "./searched_values.ts";
import { addSummary, rowsNumbered, selectRows } from "./summaries.ts";
import { ID_TIME_LENGTH, provisionalIdOf } from "../protocol/flight_id.ts";
import { checkBundles, removeLoosePath } from "./bundles.ts";
import { IndexedPaths } from "./indexed_paths.ts";
import { IndexedNotes } from "./notes.ts";
import { type Path } from "./path.ts";
import { type Scan, scanBlocks } from "./scan.ts";
import { INDEX_FORMAT } from "./index_format.ts";
import { dayOf, US_PER_DAY } from "../tables/layout.ts";

export { inodeOf };

/** IDs are read in large pages, because each query for them scans the whole day. */
const [IDS_PER_READ, ROWS_PER_READ] = [500, 25];

interface NearFlight {
  id: string;
  key: string;
  firstUs: number;
  lastUs: number;
}

export interface IndexRow extends IndexedFlight {
  /** Grows with every change to the index. */
  number: number;
  /** Its number when it was first stored. */
  firstNumber: number;
}

export class DamagedIndex extends Failure {}

export function indexPath(dataDir: string): string {
  return join(dataDir, "index.db");
}

/** For a command that only reads, and must create nothing. Null when the folder has no archive. */
export function openExistingIndex(dataDir: string): FlightIndex | null {
  if (inodeOf(indexPath(dataDir)) !== undefined) return new FlightIndex(dataDir);
  if (["flights", "tables"].every((name) => inodeOf(join(dataDir, "archive", name)) === undefined)) {
    return null;
  }
  throw new Failure(`${dataDir} has an archive but no index: \`skyfollower reindex\` makes one`);
}

/** The flight's own ID, and those of its segments. */
export function idsOf(summary: FlightSummary): Set<string> {
  return new Set([summary._id, ...summary.segments.map(({ id }) => id)]);
}

/** Finds archived flights. Several processes may share it, and `reindex` can make it again. */
export class FlightIndex {
  readonly path: string;
  readonly days: IndexedDays = new IndexedDays((work) => this.#use(work));
  readonly paths: IndexedPaths = new IndexedPaths((work) => this.#use(work));
  readonly notes: IndexedNotes = new IndexedNotes((work) => this.#use(work));
  readonly digests: IndexedDigests = new IndexedDigests((work) => this.#use(work));
  readonly airframes: IndexedAirframes = new IndexedAirframes((work) => this.#use(work));
  #db: Database | null = null;
  #inode: number | null | undefined;
  #depth = 0;

  constructor(dataDir: string, private readonly options?: DatabaseOptions) {
    this.path = indexPath(dataDir);
    this.#use(() => {});
  }

  /**
   * Adds or updates a flight, and removes those that were merged into it. A repeat writes nothing. Without `path`, the
   * flight waits for `indexWaitingPaths` to read its path from the archive.
   */
  put(summary: FlightSummary, key: string, replacedIds: readonly string[] = [], path?: Path): void {
    this.transaction(() => {
      const ownRow = (id: string): IndexRow[] => this.holdersOf(id).filter((row) => row.summary._id === id);
      for (const id of replacedIds) if (id !== summary._id) ownRow(id).forEach((row) => this.remove(row));
      const [old] = ownRow(summary._id);
      if (old?.key === key && isDeepStrictEqual(old.summary, JSON.parse(JSON.stringify(summary)))) {
        return path && this.paths.add(old, path);
      }
      if (old) this.remove(old);
      const db = this.#db!;
      const number = nextNumber(db);
      db.run(
        `INSERT INTO flights (number, first_number, id, key, icao_hex, first_us, last_us, is_outline, summary)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, '')`,
        ...[number, old?.firstNumber ?? number, summary._id],
        ...[key === flightKey(summary) ? "" : key, summary.aircraft.icao_hex],
        ...[
          parseTime(summary.first_message),
          parseTime(summary.last_message),
          Number(summary.detail === "outline"),
        ],
      );
      addSummary(db, number, summary);
      if (path) this.paths.add({ number, summary }, path);
      for (const id of idsOf(summary)) db.run("INSERT INTO ids VALUES (?, ?)", id, number);
      if ((number + 1) % BLOCK_ROWS === 0) sealBlock(db, Math.floor(number / BLOCK_ROWS));
    });
  }

  /** Does nothing when the flight has changed since `row` was read. */
  remove(row: IndexRow): void {
    this.transaction(() => {
      const db = this.#db!;
      if (db.run("DELETE FROM flights WHERE number = ?", row.number).changes === 0) return;
      db.run("INSERT INTO removed VALUES (?)", row.number);
      removeLoosePath(db, row.number);
      for (const id of idsOf(row.summary)) {
        db.run("DELETE FROM ids WHERE id = ? AND number = ?", id, row.number);
      }
    });
  }

  /**
   * Gives a flight a summary with the same IDs, key and times, and so keeps its path. Does nothing when the flight has
   * changed since `row` was read.
   */
  amend({ number, summary: old }: IndexRow, summary: FlightSummary): void {
    this.transaction(() => {
      const db = this.#db!;
      if (!db.get("SELECT 1 FROM flights WHERE number = ?", number)) return;
      addSummary(db, number, summary);
      reopenBlock(db, Math.floor(number / BLOCK_ROWS), COLUMN_NAMES);
      outdateDigests(db, summary);
      this.days.noteChange(dayOf(parseTime(old.first_message)));
    });
  }

  /** Notes whether only the flight's outline is left. No search reads that, so the row keeps its number. */
  setDetail({ number }: IndexRow, detail: FlightSummary["detail"]): void {
    this.#use((db) =>
      db.run("UPDATE flights SET is_outline = ? WHERE number = ?", Number(detail === "outline"), number)
    );
  }

  /**
   * Null when the index has every flight of the archive. Otherwise a token, which changes with each new reason for
   * doubt. It is kept in the file, so the doubt outlasts a rebuild that is killed.
   */
  get doubt(): string | null {
    return this.#use((db) => db.get<{ token: string }>("SELECT token FROM doubt")?.token ?? null);
  }

  /** Notes that the archive may have flights which the index lacks. */
  raiseDoubt(): void {
    this.#use((db) => db.run("INSERT OR REPLACE INTO doubt VALUES (1, hex(randomblob(8)))"));
  }

  /** Clears the doubt `token`, once the caller has read the whole archive. A doubt that was raised later stays. */
  settleDoubt(token: string): void {
    this.#use((db) => db.run("DELETE FROM doubt WHERE token = ?", token));
  }

  /** How far an unfinished reindex has come, or null. */
  get bookmark(): string | null {
    return this.#use((db) => db.get<{ text: string }>("SELECT text FROM bookmark")?.text ?? null);
  }

  set bookmark(text: string | null) {
    this.#use((db) =>
      text === null
        ? db.run("DELETE FROM bookmark")
        : db.run("INSERT OR REPLACE INTO bookmark VALUES (1, ?)", text)
    );
  }

  /** One commit for many changes. */
  transaction<T>(work: () => T): T {
    return this.#use((db) => db.transaction(work));
  }

  /** A transaction that does not wait for the disk, for what is made again if a power cut undoes it. */
  hastyTransaction<T>(work: () => T): T {
    return this.#use((db) => db.hastyTransaction(work));
  }

  hasSegment(segmentId: string): boolean {
    return this.#use((db) => db.get("SELECT 1 FROM ids WHERE id = ?", segmentId) !== undefined);
  }

  /** An aircraft's flights that overlap [fromUs, toUs], the one stored first at the front. */
  overlapping(icaoHex: string, fromUs: number, toUs: number): IndexRow[] {
    return this.#rows(
      "icao_hex = ? AND last_us >= ? AND first_us <= ? ORDER BY first_number",
      icaoHex,
      fromUs,
      toUs,
    );
  }

  /** As `overlapping`, with only where each flight lies. */
  near(icaoHex: string, fromUs: number, toUs: number): NearFlight[] {
    return this.overlapping(icaoHex, fromUs, toUs).map(({ summary, key }) => (
      {
        id: summary._id,
        key,
        firstUs: parseTime(summary.first_message),
        lastUs: parseTime(summary.last_message),
      }
    ));
  }

  /** The flight with this ID, or else the one that it was stitched into. */
  find(id: string): IndexRow | null {
    const holders = this.holdersOf(id);
    return holders.find((row) => row.summary._id === id) ?? holders[0] ?? null;
  }

  /** The flight that had this ID while it was in progress. */
  findByProvisionalId(id: string): IndexRow | null {
    const time = id.slice(0, ID_TIME_LENGTH);
    if (time.length < ID_TIME_LENGTH) return null;
    const begunThen = this.#rows(
      "number IN (SELECT number FROM ids WHERE id > ? AND id < ?)",
      time,
      `${time}~`,
    );
    return begunThen.find(({ summary: { aircraft, segments } }) =>
      segments.some(({ first_message }) =>
        provisionalIdOf(aircraft.icao_hex, parseTime(first_message)) === id
      )
    ) ?? null;
  }

  /** Every flight that has this ID, or a segment with it. */
  holdersOf(id: string): IndexRow[] {
    return this.#rows("number IN (SELECT number FROM ids WHERE id = ?)", id);
  }

  /** The flights numbered in [from, to). */
  numbered(from: number, to: number): IndexRow[] {
    return this.#rows("number >= ? AND number < ?", from, to);
  }

  /** By number. A flight that has been removed is left out. */
  withNumbers(numbers: readonly number[]): Map<number, IndexRow> {
    return this.#use((db) => rowsNumbered(db, numbers));
  }

  /** The flights that began on a day, in ascending order of ID, with a few in memory at a time. */
  *flightsOn(day: number): Generator<IndexRow> {
    const sql = `SELECT id, number FROM flights WHERE first_us >= ? AND first_us < ? AND id > ?
                 ORDER BY id LIMIT ${IDS_PER_READ}`;
    const after = (id: string): { id: string; number: number }[] =>
      this.#use((db) => db.all(sql, day * US_PER_DAY, (day + 1) * US_PER_DAY, id));
    for (let some = after(""); some.length > 0; some = after(some.at(-1)!.id)) {
      for (let start = 0; start < some.length; start += ROWS_PER_READ) {
        const ids = some.slice(start, start + ROWS_PER_READ);
        const rows = this.withNumbers(ids.map(({ number }) => number));
        for (const { id, number } of ids) {
          // A stitch may have given the flight a new number since.
          const row = rows.get(number) ?? this.holdersOf(id).find(({ summary }) => summary._id === id);
          if (row && dayOf(parseTime(row.summary.first_message)) === day) yield row;
        }
      }
    }
  }

  /** Whatever is stored from now on gets this number, or a higher one. */
  get nextNumber(): number {
    return this.#use(nextNumber);
  }

  /** One page, newest first. */
  search(query: SearchQuery = {}): Promise<SearchPage> {
    return this.#useInSlices((db) => searchFlights(db, query));
  }

  scan(scan: Scan): Promise<void> {
    return this.#useInSlices((db) => scanBlocks(db, scan));
  }

  /** Damage that `read` finds in the block's bundles is dealt with as any other damage to the index. */
  readBundles<Result>(block: number, read: (block: Pick<SearchBlock, "bundles">) => Result): Result {
    return this.#use((db) => {
      using searched = sealedBlock(db, block);
      return read(searched);
    });
  }

  /** Every match, newest first, with a page in memory at a time. */
  async *searchAll(filters: FlightFilters = {}, limit = Infinity): AsyncGenerator<IndexedFlight> {
    let cursor: string | undefined;
    for (let left = limit; left > 0;) {
      const page = await this.search({ ...filters, cursor, limit: Math.min(left, MAX_PAGE_SIZE) });
      yield* page.flights;
      if (page.next === null) return;
      cursor = page.next;
      left -= page.flights.length;
    }
  }

  /** Reads the whole file, which takes seconds. Throws `DamagedIndex` when a page is unsound. */
  check(): void {
    this.#use((db) => {
      const verdict = db.get<{ quick_check: string }>("PRAGMA quick_check(1)")!.quick_check;
      if (verdict !== "ok") throw this.#damaged(messageOf(verdict));
      checkBundles(db);
    });
  }

  close(): void {
    this.#db?.close();
  }

  #rows(where: string, ...values: (string | number)[]): IndexRow[] {
    return this.#use((db) => selectRows(db, where, ...values));
  }

  async #useInSlices<T>(work: (db: Database) => Promise<T>): Promise<T> {
    try {
      return await this.#use(work);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #use<T>(work: (db: Database) => T): T {
    try {
      if (this.#depth++ === 0) this.#followFile();
      return work(this.#db!);
    } catch (error) {
      // The database mends a damaged file only if the error reaches the transaction around this call unchanged.
      throw this.#depth === 1 ? this.#explain(error) : error;
    } finally {
      this.#depth--;
    }
  }

  /** `reindex` moves a damaged file away under a running role, which must go on with the new one. */
  #followFile(): void {
    if (this.#db && inodeOf(this.path) === this.#inode) return;
    this.#db?.close();
    this.#db = null;
    this.#db = new Database(this.path, INDEX_FORMAT, this.options);
    this.#inode = inodeOf(this.path);
    this.#db.onReplaced(() => this.#inode = inodeOf(this.path));
  }

  #explain(cause: unknown): unknown {
    if (cause instanceof DamagedFile) return this.#damaged(messageOf(cause.cause));
    if (!(cause instanceof SyntaxError)) return cause;
    const { path, options } = this;
    if (!options?.onDamage) return this.#damaged(cause.message);
    // SQLite cannot see damage within a summary or a bundle. The next call finds no file, and makes a new one.
    options.onDamage({ path, cause: cause.message, keptAs: putAside(path), rowsLost: 0 });
    return new Failure(`${path} was damaged, and is being made again: try once more`);
  }

  #damaged(how: string): DamagedIndex {
    return new DamagedIndex(
      `${this.path} is damaged (${how}). It was left as it is: \`skyfollower reindex\` makes a new one`,
    );
  }
}
