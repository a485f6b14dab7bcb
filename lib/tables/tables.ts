import { AccessDenied, type ObjectStore } from "../objects/object_store.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import type { FlightRecord } from "../protocol/flight.ts";
import type { DayAddresses, DayTables } from "./day_tables.ts";
import { DamagedTable, POINT_TABLE_NAMES, tableKey, tablePrefix } from "./layout.ts";
import { type Rows } from "./rows.ts";

/** A search's flights can straddle midnight. */
const DAYS_KEPT_OPEN = 2;

type Reader = typeof import("./day_tables.ts");

/** The tables of one archive. */
export class Tables {
  static #reader: Promise<Reader> | undefined;
  readonly #open = new Map<number, DayTables>();

  /** The Parquet library is loaded only once an archive turns out to have tables. */
  static loadReader(): Promise<Reader> {
    return Tables.#reader ??= import("./day_tables.ts");
  }

  constructor(private readonly objects: ObjectStore) {}

  addressesOf(day: number): DayAddresses {
    const files = this.objects.files!;
    return (table) => ({
      files,
      key: tableKey(table, day),
      place: `${this.objects.location}/${tableKey(table, day)}`,
    });
  }

  /** The day as it is now, or null when it has no tables. */
  async open(day: number): Promise<DayTables | null> {
    return await this.#versionOf(day) === null ? null : await this.#read(day);
  }

  /** Null when the day's tables lack the flight. */
  recordOf(day: number, flightId: string): Promise<FlightRecord | null> {
    return this.#use(day, async (tables) => {
      const entry = await tables.find(flightId);
      return entry && await tables.recordOf(entry);
    });
  }

  /** The flight's path. Null when the day's tables lack the flight. */
  pathOf(day: number, flightId: string): Promise<Rows | null> {
    return this.#use(day, async (tables) => {
      const entry = await tables.find(flightId);
      return entry && await tables.rowsOf("paths", entry);
    });
  }

  async has(day: number, flightId: string): Promise<boolean> {
    return await this.#use(day, (tables) => tables.find(flightId)) !== null;
  }

  /** Throws when the day has files, and they are not the five that were written together. */
  async checkWhole(day: number): Promise<void> {
    const tables = await this.open(day);
    for (const table of POINT_TABLE_NAMES) {
      const sizes = await this.objects.files?.sizes(tablePrefix(table, day));
      if (sizes?.get(tableKey(table, day)) === tables?.digests[table].bytes) continue;
      const { place } = this.addressesOf(day)("flights");
      throw new DamagedTable(
        place,
        tables ? `does not belong with the day's file of ${table}` : "is missing",
      );
    }
  }

  /** Keeps the day's footers and last row groups for the next call, unless this one fails. */
  async #use<Result>(
    day: number,
    work: (tables: DayTables) => Promise<Result | null>,
  ): Promise<Result | null> {
    const version = await this.#versionOf(day);
    if (version === null) return null;
    try {
      const kept = this.#open.get(day);
      const tables = kept?.version === version ? kept : await this.#read(day);
      if (!tables) return null;
      setBounded(this.#open, day, tables, DAYS_KEPT_OPEN);
      return await work(tables);
    } catch (error) {
      this.#open.delete(day);
      throw error;
    }
  }

  async #read(day: number): Promise<DayTables | null> {
    const { DayTables } = await Tables.loadReader();
    return await DayTables.open(this.addressesOf(day));
  }

  async #versionOf(day: number): Promise<string | null> {
    const { files } = this.objects;
    try {
      return (await files?.tail(tableKey("flights", day), 0))?.version ?? null;
    } catch (error) {
      // A policy from before there were tables grants nothing under `tables/`, and must go on working.
      if (error instanceof AccessDenied && (await files!.sizes(tablePrefix("flights", day))).size === 0) {
        return null;
      }
      throw error;
    }
  }
}
