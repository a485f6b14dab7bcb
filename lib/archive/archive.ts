import { isDeepStrictEqual } from "node:util";
import { Failure, NewerFormat, Unusable } from "../base/errors.ts";
import { ObjectChanged, type ObjectStore } from "../objects/object_store.ts";
import { type FlightRecord, type FlightSummary, summaryOf } from "../protocol/flight.ts";
import { parseTime } from "../protocol/time.ts";
import { log } from "../runtime/log.ts";
import { DamagedTable, dayOf } from "../tables/layout.ts";
import { Tables } from "../tables/tables.ts";
import type { FlightIndex, IndexRow } from "./flight_index.ts";
import { decodeRecord } from "./record_codec.ts";
import type { IndexedFlight } from "./search.ts";
import { type FlightExtras } from "../protocol/history.ts";

/** A day's files are replaced one after the other. A read in between meets files that do not match, and is tried again. */
const READ_TRIES = 3;

export class NoSuchFlight extends Failure {}

/** Where a flight can be: under its key, or in the tables of the day on which it began. */
export interface FlightPlace {
  key: string;
  id: string;
  firstUs: number;
}

export interface RecordObject {
  bytes: Uint8Array;
  /** Undefined where the store has no versions. */
  version?: string;
}

export interface FoundFlight {
  record: FlightRecord;
  /** Null when the flight came from the tables, and its key has no object. */
  object: RecordObject | null;
}

export function placeOf({ key, summary }: IndexedFlight): FlightPlace {
  return { key, id: summary._id, firstUs: parseTime(summary.first_message) };
}

/** Whether two summaries are of the same version of a flight, whether each comes from a record or from the tables. */
export function areOneVersion(one: FlightSummary, other: FlightSummary): boolean {
  const [a, b] = [one, other].map((summary) => JSON.stringify({ ...summary, detail: undefined }));
  return a === b || isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
}

/**
 * Finds and reads a flight, whether the archive has its record, its detail or only its outline. A record comes first,
 * since a late segment changes the record before it changes the tables.
 */
export class Archive {
  readonly tables: Tables;

  constructor(readonly index: FlightIndex, readonly objects: ObjectStore) {
    this.tables = new Tables(objects);
  }

  /** The flight that has this ID, that had it while in progress, or that the ID's flight was stitched into. */
  rowOf(id: string): IndexRow | null {
    const { index } = this;
    return index.find(id) ?? index.find(id.toLowerCase()) ?? index.findByProvisionalId(id.toLowerCase());
  }

  /** The flight that `rowOf` gives, with its star and its note. */
  async read(id: string): Promise<FlightRecord & FlightExtras> {
    const row = this.rowOf(id);
    if (!row) throw new NoSuchFlight(`there is no flight ${id} in the archive`);
    const record = await this.recordOf(row);
    if (record) return this.index.notes.annotated(record);
    await this.tables.checkWhole(dayOf(placeOf(row).firstUs));
    throw new NoSuchFlight(
      `flight ${id} is in the index, but ${this.objects.location} has no ${row.key}, and no table with it: ` +
        "check the settings, or run `skyfollower reindex`",
    );
  }

  /**
   * Reads the flight as `find` does. If its record is damaged, the tables stand in, provided that they have the same
   * version.
   */
  async recordOf(flight: IndexedFlight): Promise<FlightRecord | null> {
    const place = placeOf(flight);
    try {
      return (await this.find(place))?.record ?? null;
    } catch (cause) {
      if (!(cause instanceof Unusable) || cause instanceof DamagedTable) throw cause;
      const fault = `${flight.key} in ${this.objects.location} cannot be read: ${cause.message}`;
      const tabled = cause instanceof NewerFormat
        ? null
        : await this.tables.recordOf(dayOf(place.firstUs), place.id);
      if (!tabled || !areOneVersion(summaryOf(tabled), flight.summary)) throw new Unusable(fault, { cause });
      log.warnRarely(`${fault}. Its flight is read from the tables, and the record can be deleted`);
      return tabled;
    }
  }

  /** Null when the flight is in none of its forms. Throws `Unusable` when the flight is there and cannot be read. */
  async find({ key, id, firstUs }: FlightPlace): Promise<FoundFlight | null> {
    for (let tries = 1;; tries++) {
      const found = await this.recordAt(key);
      if (found) return found;
      try {
        const record = await this.tables.recordOf(dayOf(firstUs), id);
        return record && { record, object: null };
      } catch (error) {
        if (tries === READ_TRIES || !(error instanceof ObjectChanged || error instanceof DamagedTable)) {
          throw error;
        }
      }
    }
  }

  /** Reads the record under this key, without looking in the tables. */
  async recordAt(key: string): Promise<(FoundFlight & { object: RecordObject }) | null> {
    const { objects } = this;
    const object = objects.getVersioned
      ? await objects.getVersioned(key)
      : await objects.get(key).then((bytes) => bytes && { bytes });
    return object && { record: decodeRecord(object.bytes), object };
  }
}
