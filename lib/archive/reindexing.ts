/** One run of `reindex`: how the flights that it reads, from records and from tables, change the index. */
import { Failure, messageOf } from "../base/errors.ts";
import { AccessDenied, type ObjectStore, StoreAway } from "../objects/object_store.ts";
import { concernsOneObject, type PatienceOptions, PatientReader } from "../objects/patient_reader.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { heapTrimmer } from "../runtime/small_heap.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import type { DayTables } from "../tables/day_tables.ts";
import type { FlightEntry } from "../tables/flight_table.ts";
import { dayOfKey, recordsPrefix, tableKey } from "../tables/layout.ts";
import { shownSummary } from "../tables/tabled_flight.ts";
import { Tables } from "../tables/tables.ts";
import type { ReindexTotals } from "./bookmark.ts";
import { type FlightIndex, idsOf, type IndexRow } from "./flight_index.ts";
import { dayFolderOf, MissingFlights } from "./missing_flights.ts";
import { reindexNotes } from "./note_objects.ts";
import { type Path, pathOfOutline } from "./path.ts";
import { type IndexedParts, indexedPartsOf } from "./record_rows.ts";
import type { IndexedFlight } from "./search.ts";
import { withUnchangedRecords } from "./tabled_records.ts";

const FLIGHTS_PER_COMMIT = 500;
const RECORD_KEY = /\.json(\.gz)?$/;
const MAX_REMEMBERED = 2_000;
/** The heap is trimmed only between commits. */
const ENTRIES_PER_COMMIT = 64;
/** Sealing a block of the index takes about 25 MB more, at once. */
const GARBAGE = { growthBytes: 12 * 2 ** 20, freeUpToBytes: 160 * 2 ** 20 };

export interface ReindexOptions extends PatienceOptions {
  /** Reads every object, although an earlier run has come part of the way, or the tables stand for it. */
  fromStart?: boolean;
  /** Does what `indexedPartsOf` does, for a caller that can do that on another thread. */
  decode?(object: Uint8Array): Promise<IndexedParts> | IndexedParts;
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
  readonly #missing: MissingFlights;
  /** By day: the version of its tables, if every flight in them has been taken in. */
  readonly #finishedTables = new Map<number, string>();
  /** Once a policy has denied a whole batch, the bookmark stays before it, so that a later run tries the batch again. */
  #keepsBookmark = true;
  readonly #trimHeap = heapTrimmer(GARBAGE.growthBytes, GARBAGE.freeUpToBytes);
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
    this.#missing = new MissingFlights(
      this.reader,
      this.#tables,
      (key, error) => this.#noteFault(key, error),
    );
  }

  /** Reads these records. */
  async takeIn(keys: readonly string[]): Promise<void> {
    const records = keys.filter((key) => RECORD_KEY.test(key));
    for (let at = 0; at < records.length; at += FLIGHTS_PER_COMMIT) {
      await this.#takeBatch(records.slice(at, at + FLIGHTS_PER_COMMIT));
    }
  }

  /** Takes in every record whose key follows `after`. `mark` hears of each key up to which all has been committed. */
  async takeInRecords(after: string | undefined, mark: (lastKey: string) => void): Promise<void> {
    const tabledDays = new Map<string | undefined, number>();
    for await (const day of this.tabledDays()) tabledDays.set(recordsPrefix(day), day);
    const batch: string[] = [];
    let lastKey: string | undefined;
    let tabledKeys = new Set<string>();
    const flush = (): Promise<void> => this.#takeBatch(batch.splice(0), () => lastKey && mark(lastKey));
    for await (const key of this.reader.list("flights/", after)) {
      const folder = dayFolderOf(key);
      if (tabledDays.has(folder) && folder !== dayFolderOf(lastKey)) {
        await flush();
        const totalsBefore = { ...this.totals };
        tabledKeys = await this.#takeTabledRecords(tabledDays.get(folder)!);
        // The run that stopped within this day has counted the flights of its tables.
        if (folder === dayFolderOf(after)) Object.assign(this.totals, totalsBefore);
      }
      lastKey = key;
      if (RECORD_KEY.test(key) && !tabledKeys.has(key)) batch.push(key);
      if (batch.length === FLIGHTS_PER_COMMIT) await flush();
    }
    await flush();
  }

  /** The days that have a `flights` table whose key follows `after`. */
  async *tabledDays(after?: string): AsyncGenerator<number> {
    for await (const key of this.reader.list("tables/flights/", after)) {
      const day = dayOfKey("flights", key);
      if (day !== null) yield day;
    }
  }

  /** Takes in those of a day's flights that have no record. `mark` is called once the day is done. */
  async takeInTables(day: number, mark?: (lastKey: string) => void): Promise<void> {
    const key = tableKey("flights", day);
    try {
      await this.reader.retrying(() => this.#takeUnrecorded(day));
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

  /** Looks again at the flights that were left out in favour of a copy, since that copy may have proved outdated since. */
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
      this.#stopIfAsked();
      const to = Math.min(from + FLIGHTS_PER_COMMIT, this.#seen.length);
      if (!this.#seen.subarray(from, to).includes(0)) continue;
      const unseen: IndexRow[] = [];
      for (const row of this.index.numbered(from, to)) {
        if (!this.#seen[row.number] && !(row.key <= resumedAfter && await this.#missing.isListed(row.key))) {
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

  /** Takes from a day's tables the flights whose records have not changed since, and returns the keys of those records. */
  async #takeTabledRecords(day: number): Promise<Set<string>> {
    const prefix = recordsPrefix(day);
    const taken = new Set<string>();
    const take = async (): Promise<void> => {
      const numberBefore = this.#beginReading();
      const [md5s, tables] = await Promise.all([this.objects.listMd5s?.(prefix), this.#tables.open(day)]);
      if (!tables) return;
      const trustedMd5s = !this.options.fromStart && md5s || new Map();
      const mayHaveRecord = ({ storage: { key } }: FlightEntry): boolean =>
        key.startsWith(prefix) && !taken.has(key) && (md5s?.has(key) ?? true);
      let entryCount = 0;
      for await (const entries of tables.entryBatches(ENTRIES_PER_COMMIT)) {
        const unchanged = await withUnchangedRecords(entries.filter(mayHaveRecord), trustedMd5s, this.reader);
        await this.#takeEntries(day, tables, unchanged, numberBefore);
        for (const { storage } of unchanged) taken.add(storage.key);
        entryCount += entries.length;
      }
      if (taken.size === entryCount) this.#finishedTables.set(day, tables.version);
    };
    try {
      await this.reader.retrying(take);
    } catch (error) {
      if (error instanceof StoreAway) throw error;
      // The day's other records are read instead.
      this.#noteFault(tableKey("flights", day), error);
    }
    return taken;
  }

  async #takeUnrecorded(day: number): Promise<void> {
    const finished = this.#finishedTables.get(day);
    if (finished && finished === (await this.objects.files!.tail(tableKey("flights", day), 0))?.version) {
      return;
    }
    const numberBefore = this.#beginReading();
    // The listing comes first, so that the tables are at least as new as any record that the listing lacks.
    const prefix = recordsPrefix(day);
    const recorded = new Set(await Array.fromAsync(this.reader.list(prefix)));
    const tables = await this.#tables.open(day);
    if (!tables) return;
    this.index.days.add(day);
    for await (const entries of tables.entryBatches(ENTRIES_PER_COMMIT)) {
      const unrecorded: FlightEntry[] = [];
      for (const entry of entries) {
        const { key } = entry.storage;
        const hasRecord = key.startsWith(prefix) ? recorded.has(key) : await this.objects.get(key);
        const standsIn = this.#unreadable.has(key) && !this.index.find(entry.summary._id);
        if (!hasRecord || standsIn) unrecorded.push(entry);
      }
      await this.#takeEntries(day, tables, unrecorded, numberBefore);
    }
  }

  async #takeEntries(
    day: number,
    tables: DayTables,
    entries: FlightEntry[],
    numberBefore: number,
  ): Promise<void> {
    this.#stopIfAsked();
    const flights: ReadFlight[] = [];
    for (const entry of entries) {
      const path = await tables.rowsOf("paths", entry).then(pathOfOutline, (error) => {
        if (error instanceof StoreAway) throw error;
        return void this.#noteFault(tableKey("paths", day), error);
      });
      flights.push({ summary: shownSummary(entry), key: entry.storage.key, path });
    }
    this.totals.read += flights.length;
    await this.#commit(flights, numberBefore);
    this.#trimHeap();
    await yieldToEventLoop();
  }

  async #takeBatch(keys: string[], mark?: () => void): Promise<void> {
    const numberBefore = this.#beginReading();
    const flights = await this.#read(keys);
    if (keys.length > 0 && flights.length === 0 && this.denial) this.#keepsBookmark = false;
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

  /** The flights of the records that can be read, in the order of the keys. */
  async #read(keys: string[]): Promise<ReadFlight[]> {
    const flights = new Map<string, ReadFlight>();
    const { decode = indexedPartsOf } = this.options;
    await this.reader.readEach(keys, async (key, outcome) => {
      try {
        if ("error" in outcome) throw outcome.error;
        if (!outcome.bytes) return;
        flights.set(key, { ...await decode(outcome.bytes), key });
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

  async #dropIfMissing(rows: IndexRow[], checksDay = false): Promise<void> {
    const missing = await this.#missing.among(rows, checksDay);
    if (missing.length > 0) this.index.transaction(() => missing.forEach((row) => this.index.remove(row)));
    this.totals.dropped += missing.length;
  }

  #stopIfAsked(): void {
    if (this.options.signal?.aborted) throw new Failure(`stopped after ${this.totals.read} flights`);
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
