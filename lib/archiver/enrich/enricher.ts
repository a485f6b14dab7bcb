/**
 * Applies today's reference data to archived flights, a day at a time. A flight changes in its record, in its day's
 * `flights` table, and last in the index, so a run that is stopped anywhere leaves the rest for the next one to find.
 */
import { isDeepStrictEqual } from "node:util";
import { Archive, areOneVersion } from "../../archive/archive.ts";
import type { FlightIndex, IndexRow } from "../../archive/flight_index.ts";
import { decodeRecord } from "../../archive/record_codec.ts";
import { tabledObject } from "../../archive/record_rows.ts";
import { encodeObject } from "../../archive/record_writer.ts";
import { Failure, messageOf, Unusable } from "../../base/errors.ts";
import { ObjectChanged, type ObjectStore } from "../../objects/object_store.ts";
import { type Position, summaryOf } from "../../protocol/flight.ts";
import { amount, count } from "../../protocol/phrases.ts";
import { POSITIONS } from "../../protocol/series.ts";
import { packFlight } from "../../protocol/tracks.ts";
import { type Gains, gainsOf } from "../../reference/gains.ts";
import { Reference } from "../../reference/lookup.ts";
import type { SharedState } from "../../state/shared_state.ts";
import type { DayTables } from "../../tables/day_tables.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";
import { dateOf, dayOf } from "../../tables/layout.ts";
import { pointsOf } from "../../tables/rows.ts";
import { Lease, whenFree } from "../compaction/lease.ts";
import { draftsFolderOf } from "../compaction/workshop.ts";
import { AircraftBusy, StitchPointers, whenAircraftIsFree } from "../pointers.ts";
import { spanOf } from "../seams.ts";
import { amendTables } from "./amend_tables.ts";

const FLIGHTS_PER_LOOKUP = 200;

export interface EnricherParts {
  index: FlightIndex;
  objects: ObjectStore;
  state: SharedState;
  dataDir: string;
  /** A name that no other running writer has. */
  writer: string;
  announceWrite(): Promise<void> | undefined;
  /** Long work calls this often. The call lets other work run, and throws when the work is to stop. */
  pause(): Promise<void>;
  /** Is told why the work waits for another process, and throws when the work is to stop. */
  onWait(reason: string): void;
  onProblem(problem: string): void;
}

export interface EnrichTotals {
  examined: number;
  changed: number;
  /** Flights and days that could not be read. */
  unreadable: number;
}

/** How a flight's entry in the tables is to change. `record` is the entry for its new record, if one was written. */
interface Amendment {
  row: IndexRow["number"];
  gains: Gains;
  record?: FlightEntry;
}

export function describeEnrichment({ examined, changed, unreadable }: EnrichTotals): string {
  const fault = unreadable > 0 ? `; ${unreadable} could not be read` : "";
  return `${count(changed)} of ${amount(examined, "archived flights")} gained reference data${fault}`;
}

export class Enricher {
  readonly totals: EnrichTotals = { examined: 0, changed: 0, unreadable: 0 };
  /** The date of the day in hand. */
  workingOn = "";
  readonly #archive: Archive;
  readonly #reference: Reference;
  readonly #pointers: StitchPointers;

  constructor(private readonly parts: EnricherParts) {
    this.#archive = new Archive(parts.index, parts.objects);
    this.#reference = new Reference(parts.state);
    this.#pointers = new StitchPointers(parts.state, parts.writer);
  }

  /** Enriches the flights that overlap the span, the newest day first. */
  async run(fromUs = -Infinity, toUs = Infinity): Promise<EnrichTotals> {
    const { index, onProblem } = this.parts;
    for (const { day } of index.days.all().reverse()) {
      // A flight lasts a day at most.
      if (day < dayOf(fromUs) - 1 || day > dayOf(toUs)) continue;
      this.workingOn = dateOf(day);
      try {
        await this.#enrichDay(day, await this.#findGains(day, fromUs, toUs));
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        this.totals.unreadable++;
        onProblem(`the flights of ${dateOf(day)} were left as they are, because ${error.message}`);
      }
      for (const block of index.paths.incompleteBlocks()) index.paths.completeBlock(block);
    }
    return this.totals;
  }

  /** What each flight of the day gains, by flight ID. A flight that gains nothing is left out. */
  async #findGains(day: number, fromUs: number, toUs: number): Promise<Map<string, Amendment>> {
    const found = new Map<string, Amendment>();
    const rows = this.parts.index.flightsOn(day).filter(({ summary }) =>
      spanOf(summary)[1] >= fromUs && spanOf(summary)[0] <= toUs
    );
    for (let isLast = false; !isLast;) {
      const some: IndexRow[] = [];
      while (some.length < FLIGHTS_PER_LOOKUP && !isLast) {
        const next = rows.next();
        if (next.done) isLast = true;
        else some.push(next.value);
      }
      const gains = await gainsOf(some, this.#reference, {
        rough: (row) => this.#trackOf(row, day),
        whole: (row) => this.#trackOf(row, null),
      });
      for (const [at, { number, summary }] of some.entries()) {
        const gained = gains[at];
        if (gained) found.set(summary._id, { row: number, gains: gained });
      }
      this.totals.examined += some.length;
      await this.parts.pause();
    }
    return found;
  }

  /**
   * The flight's positions. With `day`, a flight that was never stitched is given its path from the tables, which is
   * far faster to read.
   */
  async #trackOf(row: IndexRow, day: number | null): Promise<Position[]> {
    await this.parts.pause();
    try {
      const path = day !== null && row.summary.segments.length === 1 &&
        await this.#archive.tables.pathOf(day, row.summary._id);
      return path ? pointsOf(POSITIONS, path) : (await this.#archive.recordOf(row))?.positions ?? [];
    } catch (error) {
      this.#noteUnreadable(row, error);
      return [];
    }
  }

  async #enrichDay(day: number, amendments: Map<string, Amendment>): Promise<void> {
    if (amendments.size === 0) return;
    const { index, state, writer, announceWrite, onWait } = this.parts;
    await announceWrite();
    await whenFree(state, async () => {
      // The lease also keeps compaction from writing the whole day again for the sake of the changed records.
      const hasTables = await this.#archive.tables.open(day) !== null;
      await using lease = hasTables ? await Lease.take(state, writer) : null;
      // The tables are opened again, since another process may have replaced them before the lease was taken.
      const tables = lease && await this.#archive.tables.open(day);
      const unrecorded: string[] = [];
      for (const [id, amendment] of amendments) {
        const row = this.#rowOf(amendment);
        const outcome = row &&
          await whenAircraftIsFree(() => this.#amendRecord(row, amendment, tables !== null))
            .catch((error) => this.#noteUnreadable(row, error));
        if (outcome === "absent") unrecorded.push(id);
        else if (outcome !== "amended") amendments.delete(id);
        await this.parts.pause();
      }
      const tabled = lease && tables ? await this.#amendTables(day, tables, lease, amendments) : new Set();
      index.transaction(() => {
        for (const id of unrecorded) this.#amendUnrecorded(amendments.get(id)!, tabled.has(id));
        index.days.noteChange(day);
      });
    }, onWait);
    await announceWrite();
  }

  /** Undefined when a stitch has changed the flight since. The stitch has then applied the reference data itself. */
  #rowOf({ row }: Amendment): IndexRow | undefined {
    return this.parts.index.withNumbers([row]).get(row);
  }

  async #amendRecord(
    row: IndexRow,
    amendment: Amendment,
    hasTables: boolean,
  ): Promise<"amended" | "absent" | "changed"> {
    const { objects, index } = this.parts;
    if (!await objects.files!.tail(row.key, 0)) return "absent";
    const turn = await this.#pointers.takeTurn(row.summary.aircraft.icao_hex);
    if (!turn) throw new Failure("the shared state is away");
    try {
      const object = await objects.getVersioned!(row.key);
      if (!object) return "absent";
      const record = { ...decodeRecord(object.bytes), ...amendment.gains };
      const summary = { ...row.summary, ...amendment.gains };
      if (!areOneVersion(summaryOf(record), summary)) return "changed";
      const bytes = encodeObject(packFlight(record));
      await turn.confirm();
      await objects.put(row.key, bytes, object.version);
      index.amend(row, summary);
      this.totals.changed++;
      if (hasTables) amendment.record = tabledObject(row.key, bytes).entry;
      return "amended";
    } catch (cause) {
      throw cause instanceof ObjectChanged ? new AircraftBusy(cause.message, { cause }) : cause;
    } finally {
      await turn.end();
    }
  }

  #amendUnrecorded(amendment: Amendment, isTabled: boolean): void {
    const row = this.#rowOf(amendment);
    if (!row) return;
    if (!isTabled) {
      return this.#noteUnreadable(row, new Unusable(`${this.parts.objects.location} has no such flight`));
    }
    this.parts.index.amend(row, { ...row.summary, ...amendment.gains });
    this.totals.changed++;
  }

  /** Returns the IDs of the flights whose entries were amended. */
  async #amendTables(
    day: number,
    tables: DayTables,
    lease: Lease,
    amendments: Map<string, Amendment>,
  ): Promise<Set<string>> {
    const { objects: { files }, dataDir, pause } = this.parts;
    const amendedIds = new Set<string>();
    const amended = (entry: FlightEntry): FlightEntry => {
      const { gains, record } = amendments.get(entry.summary._id) ?? {};
      if (!gains) return entry;
      const summary = { ...entry.summary, ...gains };
      // An entry that lags behind its record must not get the record's hashes, since `reindex` and retention would take
      // the entry for the record. Compaction writes such a day again anyway.
      const lags = record &&
        !(areOneVersion(record.summary, summary) &&
          isDeepStrictEqual(record.storage.rows, entry.storage.rows));
      if (lags) return entry;
      amendedIds.add(summary._id);
      const { record_sha256, record_md5 } = (record ?? entry).storage;
      return { ...entry, summary, storage: { ...entry.storage, record_sha256, record_md5 } };
    };
    const workshop = { archive: this.#archive, files: files!, pause, confirmLease: () => lease.confirm() };
    await amendTables(workshop, draftsFolderOf(files!, dataDir), day, tables, amended);
    return amendedIds;
  }

  /** Counts and reports an unreadable flight. Any other error is thrown again. */
  #noteUnreadable({ key }: IndexRow, error: unknown): undefined {
    if (!(error instanceof Unusable)) throw error;
    this.totals.unreadable++;
    this.parts.onProblem(`${key} was left as it is: ${messageOf(error)}`);
  }
}
