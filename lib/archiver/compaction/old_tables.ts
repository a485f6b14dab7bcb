import { amount } from "../../protocol/phrases.ts";
import { DayTables } from "../../tables/day_tables.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";
import {
  DamagedTable,
  POINT_TABLE_NAMES,
  POINT_TABLES,
  type PointTable,
  type TableName,
} from "../../tables/layout.ts";
import { emptyRows, type Rows } from "../../tables/rows.ts";
import { asOutline, type TabledFlight, withDetail } from "../../tables/tabled_flight.ts";
import type { Workshop } from "./workshop.ts";

/** The files that a day had before it is written again, in whatever state they are. */
export class OldTables {
  /** Null when the `flights` file is missing or damaged. */
  tables: DayTables | null = null;
  /** Why the `flights` file cannot be used, if that file exists and is damaged. */
  damage: DamagedTable | null = null;
  /** The flights that have rows in the other files, and that the `flights` file does not name. */
  readonly strays: Set<string> = new Set();
  /** For each damaged file, the number of flights whose rows were given up. */
  readonly #givenUp = new Map<string, number>();

  /** With `salvages`, rows that are damaged are given up. */
  constructor(
    private readonly workshop: Workshop,
    private readonly day: number,
    private readonly salvages: boolean,
  ) {}

  /** What was given up, in words. */
  get losses(): string[] {
    return [...this.#givenUp].map(([place, count]) =>
      `the rows of ${amount(count, "flights")} in ${place} were given up`
    );
  }

  placeOf(table: TableName): string {
    return this.workshop.archive.tables.addressesOf(this.day)(table).place;
  }

  async open(): Promise<void> {
    const { archive, pause } = this.workshop;
    let firstDamage: DamagedTable | undefined;
    for (const table of POINT_TABLE_NAMES) {
      const ids = DayTables.flightIdsIn(
        archive.tables.addressesOf(this.day)(table),
        (damage) => firstDamage ??= damage,
      );
      for await (const id of ids) {
        this.strays.add(id);
        await pause();
      }
    }
    try {
      const tables = await archive.tables.open(this.day);
      // Every entry is decoded once first, so that a damaged file is found before any of its flights is trusted.
      for await (const _entry of tables?.entries() ?? []) await pause();
      for await (const { summary } of tables?.entries() ?? []) this.strays.delete(summary._id);
      this.tables = tables;
    } catch (error) {
      if (!(error instanceof DamagedTable)) throw error;
      this.damage = error;
    }
    // Without the `flights` file, nothing says which flights had rows in the damaged file.
    if (!this.tables && firstDamage && !this.salvages) throw firstDamage;
  }

  /** Gives up the strays that are nowhere else in the archive. Throws unless the run salvages. */
  giveUpStrays(count: number): void {
    if (!this.tables) throw this.damage ?? new DamagedTable(this.placeOf("flights"), "is missing");
    const fault = `lacks ${amount(count, "flights")} that the day's other files have`;
    if (!this.salvages) throw new DamagedTable(this.placeOf("flights"), fault);
    this.#givenUp.set(`the files beside ${this.placeOf("flights")}`, count);
  }

  /** All that is left of the flight. A flight whose positions are given up gets its path in their place. */
  async whole(entry: FlightEntry): Promise<TabledFlight> {
    if (!entry.hasDetail) return asOutline(entry, await this.#salvaged("paths", entry));
    const [velocities, readings] = [
      await this.#salvaged("velocities", entry),
      await this.#salvaged("readings", entry),
    ];
    const positions = await this.#salvaged("positions", entry);
    if (positions.timesUs.length === entry.storage.rows.positions[0]) {
      return withDetail(entry, { positions, velocities, readings });
    }
    const marked: FlightEntry = { ...entry, summary: { ...entry.summary, detail: "outline" } };
    return withDetail(marked, { positions: await this.#salvaged("paths", entry), velocities, readings });
  }

  /** The flight's outline. The detail is read only if the path is damaged, to make the path again. */
  async outline(entry: FlightEntry): Promise<TabledFlight> {
    const path = await this.tables!.rowsOf("paths", entry).catch(async (error) => {
      if (!(error instanceof DamagedTable)) throw error;
      return (await this.whole(entry)).rows.paths;
    });
    return asOutline(entry, path);
  }

  async #salvaged(table: PointTable, entry: FlightEntry): Promise<Rows> {
    try {
      return await this.tables!.rowsOf(table, entry);
    } catch (error) {
      if (!(error instanceof DamagedTable && this.salvages)) throw error;
      this.#givenUp.set(error.place, (this.#givenUp.get(error.place) ?? 0) + 1);
      return emptyRows(POINT_TABLES[table], 0);
    }
  }
}
