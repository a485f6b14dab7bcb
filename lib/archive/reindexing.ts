/** One run of `reindex`: how the flights that it reads, from records and from tables, change the index. */
import { Failure, messageOf } from "../base/errors.ts";
import { AccessDenied, type ObjectStore, StoreAway } from "../objects/object_store.ts";
import { concernsOneObject, type PatienceOptions, PatientReader } from "../objects/patient_reader.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { parseTime } from "../protocol/time.ts";
import { heapTrimmer } from "../runtime/small_heap.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import { dayOf, recordsPrefix, tableKey } from "../tables/layout.ts";
import { Tables } from "../tables/tables.ts";
import type { ReindexTotals } from "./bookmark.ts";
import { type FlightIndex, idsOf, type IndexRow } from "./flight_index.ts";
import { reindexNotes } from "./note_objects.ts";
import { type Path, pathOfOutline, pathOfPositions } from "./path.ts";
import { rowsOfObject } from "./record_rows.ts";
import type { IndexedFlight } from "./search.ts";
import { shownSummary } from "../tables/tabled_flight.ts";

const FLIGHTS_PER_COMMIT = 500;
const DAY_FOLDER = /^flights\/\d+\/\d+\/\d+\//;
const MAX_LISTED_DAYS = 8;
const MAX_REMEMBERED = 2_000;
/** The heap is trimmed only between commits. */
const ENTRIES_PER_COMMIT = 64;
/** Sealing a block of the index takes about 25 MB more, at once. */
const GARBAGE = { growthBytes: 12 * 2 ** 20, freeUpToBytes: 160 * 2 ** 20 };

export interface ReindexOptions extends PatienceOptions {
  /** Reads every object, although an earlier run has come part of the way. */
  fromStart?: boolean;
  onResume?(lastKey: string): void;
  onProgress?(totals: ReindexTotals): void;
  onUnreadable(key: string, reason: string): void;
}

/** A flight without its path gets one from `indexWaitingPaths`. */
interface ReadFlight extends IndexedFlight {
  path?: Path;
}

export class Reindexing {
  readonly reader: PatientReader;
  denial: AccessDenied | null = null;
  /** For each row that was there at the start, whether its object has been seen. */
  readonly #seen: Uint8Array;
  /** The keys of the days that were listed last. */
  readonly #listed = new Map<string, Set<string>>();
  /** Once a policy has denied a whole batch, the bookmark stays before it, so that a later run tries the batch again. */
  #keepsBookmark = true;
  #trimHeap?: () => void;
  readonly #tables: Tables;
  readonly #unreadable = new Map<string, true>();
  /** By key: the flights that were left out because others had their segments. */
  readonly #passedOver = new Map<string, IndexedFlight>();
  /** The numbers of the rows that this run has written since it began to read the batch or the day in hand. */
  readonly #written = new Set<number>();

  constructor(
    private readonly index: FlightIndex,
    private readonly objects: ObjectStore,
    private readonly options: ReindexOptions,
    rowCount: number,
    readonly totals: ReindexTotals = { read: 0, changed: 0, dropped: 0, superseded: 0, unreadable: 0 },
  ) {
    this.reader = new PatientReader(objects, options);
    this.#seen = new Uint8Array(rowCount);
    this.#tables = new Tables(objects);
  }

  /** `mark` is called within the commit of each full batch. */
  async takeIn(
    keys: AsyncIterable<string> | Iterable<string>,
    mark?: (lastKey: string) => void,
  ): Promise<void> {
    let batch: string[] = [];
    for await (const key of keys) {
      if (!/\.json(\.gz)?$/.test(key) || batch.push(key) < FLIGHTS_PER_COMMIT) continue;
      await this.#takeBatch(batch, () => mark?.(key));
      batch = [];
    }
    if (batch.length > 0) await this.#takeBatch(batch);
  }

  /** Takes in those of a day's flights that have no record. `mark` is called once the day is done. */
  async takeInTables(day: number, mark?: (lastKey: string) => void): Promise<void> {
    const key = tableKey("flights", day);
    try {
      await this.reader.retrying(() => this.#takeTables(day));
    } catch (error) {
      if (error instanceof StoreAway) throw error;
      this.#noteFault(key, error);
      this.index.days.add(day);
    }
    if (this.#keepsBookmark) mark?.(key);
  }

  takeInNotes(): Promise<void> {
    return reindexNotes(this.reader, this.index.notes, (key, error) => this.#noteFault(key, error));
  }

  /** A flight can have been passed over for a copy that only later turned out to be the outdated one. */
  reconsider(): void {
    const byAircraft = Map.groupBy(this.#passedOver.values(), ({ summary }) => summary.aircraft.icao_hex);
    for (const flights of byAircraft.values()) {
      this.index.transaction(() => {
        for (const whole of flights.flatMap((flight) => this.#relativesOf(flight))) {
          const parts = flights.filter((flight) => contains(whole, flight));
          const others = [...this.#relativesOf(whole), ...parts].filter(({ key }) => key !== whole.key);
          if (isSharedOut(whole, others)) this.index.remove(whole);
        }
        for (const flight of flights) {
          const isHeld = flight.summary.segments.every(({ id }) => this.index.hasSegment(id));
          if (!isHeld) this.#put(flight, this.#relativesOf(flight));
        }
      });
    }
  }

  /** An earlier run has read the objects up to `resumedAfter`, and a listing shows more cheaply that they are there. */
  async dropMissing(resumedAfter = ""): Promise<void> {
    for (let from = 0; from < this.#seen.length; from += FLIGHTS_PER_COMMIT) {
      if (this.options.signal?.aborted) throw new Failure(`stopped after ${this.totals.read} flights`);
      const to = Math.min(from + FLIGHTS_PER_COMMIT, this.#seen.length);
      if (!this.#seen.subarray(from, to).includes(0)) continue;
      const unseen: IndexRow[] = [];
      for (const row of this.index.numbered(from, to)) {
        if (!this.#seen[row.number] && !(row.key <= resumedAfter && await this.#isListed(row.key))) {
          unseen.push(row);
        }
      }
      await this.#dropIfMissing(unseen, true);
      this.options.onProgress?.(this.totals);
      await yieldToEventLoop();
    }
  }

  /** Returns the number from which on rows are newer than what is read next. */
  #beginReading(): number {
    this.#written.clear();
    return this.index.nextNumber;
  }

  async #takeTables(day: number): Promise<void> {
    const numberBefore = this.#beginReading();
    // Before the tables are opened, so that those are at least as new as any record that this listing lacks.
    const prefix = recordsPrefix(day);
    const recorded = new Set(await Array.fromAsync(this.reader.list(prefix)));
    const tables = await this.#tables.open(day);
    if (!tables) return;
    this.index.days.add(day);
    for await (const entries of tables.entryBatches(ENTRIES_PER_COMMIT)) {
      if (this.options.signal?.aborted) throw new Failure(`stopped after ${this.totals.read} flights`);
      const unrecorded: ReadFlight[] = [];
      for (const entry of entries) {
        const flight = { summary: shownSummary(entry), key: entry.storage.key };
        const hasRecord = flight.key.startsWith(prefix)
          ? recorded.has(flight.key)
          : await this.objects.get(flight.key);
        const standsIn = this.#unreadable.has(flight.key) && !this.index.find(flight.summary._id);
        if (hasRecord && !standsIn) continue;
        const path = await tables.rowsOf("paths", entry).then(pathOfOutline, (error) => {
          if (error instanceof StoreAway) throw error;
          return void this.#noteFault(tableKey("paths", day), error);
        });
        unrecorded.push({ ...flight, path });
      }
      this.totals.read += unrecorded.length;
      await this.#commit(unrecorded, numberBefore);
      (this.#trimHeap ??= heapTrimmer(GARBAGE.growthBytes, GARBAGE.freeUpToBytes))();
      await yieldToEventLoop();
    }
  }

  async #takeBatch(keys: string[], mark?: () => void): Promise<void> {
    const numberBefore = this.#beginReading();
    const flights = await this.#read(keys);
    if (flights.length === 0 && this.denial) this.#keepsBookmark = false;
    await this.#commit(flights, numberBefore, mark);
  }

  /** The flights were read after the index had reached `numberBefore`. */
  async #commit(
    flights: ReadFlight[],
    numberBefore: number,
    mark?: () => void,
  ): Promise<void> {
    // A row whose object has gone must not pass for the better copy of one that is here.
    await this.#dropIfMissing(
      flights.flatMap((flight) => this.#relativesOf(flight).filter(({ key }) => key !== flight.key)),
    );
    this.index.transaction(() => {
      for (const flight of flights) {
        const relatives = this.#relativesOf(flight);
        // What an archiver wrote while the object was being read is newer.
        if (relatives.some(({ number }) => number >= numberBefore && !this.#written.has(number))) continue;
        this.#put(flight, relatives);
      }
      if (this.#keepsBookmark) mark?.();
    });
    this.options.onProgress?.(this.totals);
  }

  /** A stitch that was cut short, a refused delete and a day's old tables all leave copies of segments behind. */
  #put(flight: ReadFlight, relatives: IndexRow[]): void {
    const others = relatives.filter(({ key }) => key !== flight.key);
    if (others.some((other) => contains(other, flight)) || isSharedOut(flight, others)) {
      for (const row of relatives) if (row.key === flight.key) this.index.remove(row);
      this.totals.superseded++;
      return this.#remember([flight]);
    }
    const parts = others.filter((other) => contains(flight, other));
    this.totals.superseded += parts.filter((part) => part.key < flight.key).length;
    this.#remember(parts);
    const before = this.index.nextNumber;
    this.index.put(flight.summary, flight.key, parts.map(({ summary }) => summary._id), flight.path);
    if (this.index.nextNumber !== before) {
      this.totals.changed++;
      this.#written.add(before);
    }
    for (const { number, key } of relatives) {
      if (key === flight.key && number < this.#seen.length) this.#seen[number] = 1;
    }
  }

  #remember(flights: IndexedFlight[]): void {
    for (const { key, summary } of flights) {
      setBounded(this.#passedOver, key, { key, summary }, MAX_REMEMBERED);
    }
  }

  #relativesOf({ summary }: IndexedFlight): IndexRow[] {
    const rows = [...idsOf(summary)].flatMap((id) => this.index.holdersOf(id));
    return [...new Map(rows.map((row) => [row.number, row])).values()];
  }

  /** In the order of the keys. */
  async #read(keys: string[]): Promise<ReadFlight[]> {
    const flights = new Map<string, ReadFlight>();
    await this.reader.readEach(keys, (key, outcome) => {
      try {
        if ("error" in outcome) throw outcome.error;
        if (!outcome.bytes) return;
        const { summary, positions } = rowsOfObject(outcome.bytes);
        flights.set(key, { summary, key, path: pathOfPositions(positions, summary) });
        this.totals.read++;
      } catch (error) {
        this.#noteFault(key, error);
        if (error instanceof AccessDenied) this.denial = error;
      }
    });
    return keys.flatMap((key) => flights.get(key) ?? []);
  }

  /** Counts and names an object that cannot be read. Any other fault is thrown again. */
  #noteFault(key: string, error: unknown): void {
    if (!concernsOneObject(error)) throw error;
    if (this.#unreadable.has(key)) return;
    setBounded(this.#unreadable, key, true, MAX_REMEMBERED);
    this.totals.unreadable++;
    this.options.onUnreadable(key, messageOf(error));
  }

  async #isListed(key: string): Promise<boolean> {
    const day = DAY_FOLDER.exec(key)?.[0];
    if (!day) return false;
    const keys = this.#listed.get(day) ?? new Set(await Array.fromAsync(this.reader.list(day)));
    setBounded(this.#listed, day, keys, MAX_LISTED_DAYS);
    return keys.has(key);
  }

  /** With `checksDay`, a row also stays when its day's files do not belong together, and one may have its flight. */
  async #dropIfMissing(rows: IndexRow[], checksDay = false): Promise<void> {
    const gone = new Set<string>();
    await this.reader.readEach([...new Set(rows.map(({ key }) => key))], (key, outcome) => {
      // An object that cannot be read is still there.
      if ("error" in outcome && !concernsOneObject(outcome.error)) throw outcome.error;
      if ("bytes" in outcome && !outcome.bytes) gone.add(key);
    });
    const dropped = new Map<number, IndexRow>();
    for (const row of rows) {
      if (gone.has(row.key) && !await this.#mayBeTabled(row, checksDay)) dropped.set(row.number, row);
    }
    if (dropped.size > 0) this.index.transaction(() => dropped.forEach((row) => this.index.remove(row)));
    this.totals.dropped += dropped.size;
  }

  /** Tables that cannot be read are still there. */
  async #mayBeTabled({ summary }: IndexRow, checksDay: boolean): Promise<boolean> {
    const day = dayOf(parseTime(summary.first_message));
    try {
      if (await this.reader.retrying(() => this.#tables.has(day, summary._id))) return true;
      if (checksDay) await this.reader.retrying(() => this.#tables.checkWhole(day));
      return false;
    } catch (error) {
      this.#noteFault(tableKey("flights", day), error);
      return true;
    }
  }
}

function contains(whole: IndexedFlight, part: IndexedFlight): boolean {
  const ids = idsOf(whole.summary);
  return idsOf(part.summary).isSubsetOf(ids) && whole.summary.total_messages >= part.summary.total_messages;
}

/** Whether the flight was cut up, and other flights have all of its segments. Mere parts of it do not show that. */
function isSharedOut(flight: IndexedFlight, others: readonly IndexedFlight[]): boolean {
  const held = new Set(others.flatMap(({ summary }) => summary.segments.map(({ id }) => id)));
  return flight.summary.segments.every(({ id }) => held.has(id)) &&
    others.some((other) => !contains(flight, other));
}
