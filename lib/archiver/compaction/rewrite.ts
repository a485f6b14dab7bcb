/**
 * Writes a day's tables, from its records and from the tables that it had. Invariant: a segment that the old tables have
 * is in the new ones, or has just been read elsewhere in the archive. The index only says where to look.
 */
import { areOneVersion, placeOf } from "../../archive/archive.ts";
import type { IndexRow } from "../../archive/flight_index.ts";
import { tabledObject } from "../../archive/record_rows.ts";
import { indexObjects, warnUnreadable } from "../../archive/reindex.ts";
import { Failure, NewerFormat, Unusable } from "../../base/errors.ts";
import { release } from "../../runtime/release.ts";
import type { FlightRecord, FlightSummary } from "../../protocol/flight.ts";
import { amount } from "../../protocol/phrases.ts";
import type { DayDraft } from "../../tables/day_draft.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";
import { dateOf, DETAIL_TABLES, TABLE_NAMES, tableKey, type TableName } from "../../tables/layout.ts";
import { releaseRows } from "../../tables/point_table.ts";
import { recordOf, shownSummary, type TabledFlight } from "../../tables/tabled_flight.ts";
import { OldTables } from "./old_tables.ts";
import { type Pair, pairsOn } from "./pairs.ts";
import { type Group, groupOf } from "./plan.ts";
import type { Workshop } from "./workshop.ts";
import { MAX_RECORD_BYTES } from "../../archive/record_codec.ts";
import { describeUnreadable } from "./words.ts";

/**
 * The `flights` file says what the other files hold. So that file is replaced after new rows have been written, and
 * before old rows are removed. Every flight can then be read, at whatever point the writer is killed.
 */
const ORDER_WHEN_ADDING: readonly TableName[] = TABLE_NAMES;
const ORDER_WHEN_THINNING: readonly TableName[] = ["paths", "flights", ...DETAIL_TABLES];

/** The day gained or lost a flight while its tables were being written, and nothing was replaced. */
export class DayChanged extends Failure {
  constructor(day: number) {
    super(`flights of ${dateOf(day)} keep changing while its tables are being written`);
  }
}

export interface RewriteOrder {
  day: number;
  /** The day's count of changes, at the time of the day's survey. */
  change: number;
  /** The flights of this group that have no record lose their detail. No record is read, and no flight is added. */
  thins?: Group;
  /** Rows that are damaged, and that no record has, are given up. */
  salvages?: boolean;
  /** Flights that have no record and are not in the index, in ascending order of ID. */
  additions?: AsyncIterator<TabledFlight>;
  /** Stitches a flight from the old tables into the archive again. */
  restore(record: FlightRecord): Promise<void>;
}

export class Rewrite {
  /** The records that had to be left out, in words. */
  readonly #notes: string[] = [];
  readonly #old: OldTables;
  /** The flights that the index has, and that are in no form. */
  #missingCount = 0;
  #mustRepeat = false;
  #nextAddition: IteratorResult<TabledFlight> | undefined;

  constructor(private readonly workshop: Workshop, private readonly order: RewriteOrder) {
    this.#old = new OldTables(workshop, order.day, order.salvages ?? false);
  }

  /** Returns what had to be left out or given up, in words. */
  async run(draft: DayDraft): Promise<string[]> {
    const { archive: { index }, files, pause, confirmLease } = this.workshop;
    const { day, change, thins } = this.order;
    const old = this.#old;
    const versions = await this.#versions();
    await old.open();
    if (thins && old.damage) throw old.damage;
    for await (const pair of pairsOn(day, index, old.tables)) {
      await this.#addUpTo((pair.row ?? pair.entry).summary._id, draft);
      const fresh = await this.#fresh(pair);
      const flight = fresh ?? await this.#kept(pair);
      if (flight) {
        draft.add(flight);
        old.strays.delete(flight.entry.summary._id);
      }
      // Rows from the old tables share their memory with the flights that follow.
      if (fresh) Object.values(fresh.rows).forEach(releaseRows);
      await pause();
    }
    await this.#addUpTo(null, draft);
    for (const id of old.strays) if (await this.#isElsewhere(id)) old.strays.delete(id);
    await draft.finish(pause);
    if (this.#mustRepeat || index.days.changeOf(day) !== change) throw new DayChanged(day);
    if (old.strays.size > 0) old.giveUpStrays(old.strays.size);
    if (this.#missingCount > 0) throw old.damage ?? this.#missingFlights();
    for (const table of thins ? ORDER_WHEN_THINNING : ORDER_WHEN_ADDING) {
      const options = { expected: versions.get(table) ?? null, beforeCommit: confirmLease };
      await files.publish(tableKey(table, day), draft.pathOf(table), options);
    }
    return [...old.losses, ...this.#notes];
  }

  /** Adds the additions whose IDs come before this one, or with null all that are left. */
  async #addUpTo(id: string | null, draft: DayDraft): Promise<void> {
    while (true) {
      const next = this.#nextAddition ??= await this.order.additions?.next();
      if (!next || next.done || id !== null && next.value.entry.summary._id > id) return;
      draft.add(next.value);
      this.#old.strays.delete(next.value.entry.summary._id);
      this.#nextAddition = undefined;
      await this.workshop.pause();
    }
  }

  /**
   * The missing records may come back, as from a disk that is not mounted. Tables that were written without those
   * flights would then pass for the newer version, so the rewrite fails instead.
   */
  #missingFlights(): Failure {
    const flights = amount(this.#missingCount, "flights");
    return new Failure(
      `the index has ${flights} that neither a record nor ${this.#old.placeOf("flights")} holds: ` +
        "put the files back or, if they were deleted on purpose, run `skyfollower reindex`",
    );
  }

  /**
   * The versions of the day's files. They are read first, so that a file which another writer replaces from now on is
   * not overwritten.
   */
  async #versions(): Promise<Map<TableName, string | undefined>> {
    const versions = new Map<TableName, string | undefined>();
    for (const table of TABLE_NAMES) {
      versions.set(table, (await this.workshop.files.tail(tableKey(table, this.order.day), 0))?.version);
    }
    return versions;
  }

  /** The flight as its record has it. Null when there is no readable record, or when the rewrite only thins. */
  async #fresh({ row, entry }: Pair): Promise<TabledFlight | null> {
    const fresh = row && !this.order.thins ? await this.#fromRecord(row, entry) : null;
    if (fresh && entry) await this.#ensureHeld(entry, fresh.entry.summary);
    return fresh;
  }

  /** What is to stay of the flight in the old tables. */
  async #kept({ row, entry }: Pair): Promise<TabledFlight | null> {
    if (!row) {
      await this.#ensureHeld(entry, null);
      return null;
    }
    if (!entry) return null;
    return await (this.order.thins ? this.#thinned(entry) : this.#old.whole(entry));
  }

  async #fromRecord(row: IndexRow, entry?: FlightEntry): Promise<TabledFlight | null> {
    const { archive: { index, objects }, files } = this.workshop;
    try {
      // The record is read through `files`, so that a denial of one record does not mark the whole store as failing.
      const object = await files.tail(row.key, MAX_RECORD_BYTES);
      const flight = object && tabledObject(row.key, object.bytes);
      if (object) release(object.bytes);
      if (flight && areOneVersion(flight.entry.summary, row.summary)) return flight;
      if (flight) {
        await indexObjects(index, objects, [row.key], { onUnreadable: warnUnreadable });
        this.#mustRepeat = true;
      } else if (!entry) this.#missingCount++;
      else if (!areOneVersion(entry.summary, row.summary)) index.put(shownSummary(entry), entry.storage.key);
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      this.#notes.push(
        describeUnreadable(row.key, error.message, entry !== undefined && !(error instanceof NewerFormat)),
      );
    }
    return null;
  }

  async #thinned(entry: FlightEntry): Promise<TabledFlight> {
    const keepsDetail = entry.hasDetail &&
      (groupOf(this.workshop.archive.index.notes.annotated(entry.summary)) !== this.order.thins ||
        await this.workshop.files.tail(entry.storage.key, 0) !== null);
    return await (keepsDetail ? this.#old.whole(entry) : this.#old.outline(entry));
  }

  /** An old entry may go only if each of its segments is in its successor or in another flight. */
  async #ensureHeld(entry: FlightEntry, successor: FlightSummary | null): Promise<void> {
    const { index } = this.workshop.archive;
    const { segments } = entry.summary;
    for (const { id } of segments) {
      if (successor?.segments.some((segment) => segment.id === id) || await this.#isElsewhere(id)) continue;
      const isKnown = segments.some((segment) => index.hasSegment(segment.id));
      if (isKnown) await this.order.restore(recordOf(await this.#old.whole(entry)));
      else index.put(shownSummary(entry), entry.storage.key);
      this.#mustRepeat = true;
      return;
    }
  }

  async #isElsewhere(segmentId: string): Promise<boolean> {
    const { archive } = this.workshop;
    for (const holder of archive.index.holdersOf(segmentId)) {
      const found = await archive.find(placeOf(holder));
      if (found?.record.segments.some(({ id }) => id === segmentId)) return true;
    }
    return false;
  }
}
