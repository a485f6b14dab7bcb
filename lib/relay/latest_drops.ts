import type { Database } from "../runtime/database.ts";
import { MAX_ITEMS } from "./wire.ts";

/** This text is a released migration, so it must never change. */
export const LATEST_DROPS_TABLE =
  "CREATE TABLE latest_drops (serial INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT";

/** The latest dropped indices one by one, as many as fit in a request, for programs that know no ranges. */
export class LatestDrops {
  constructor(private readonly db: Database) {}

  add(indices: readonly string[]): void {
    if (indices.length === 0) return;
    const insert = "INSERT INTO latest_drops (name) SELECT value FROM json_each(?)";
    const { lastId } = this.db.run(insert, JSON.stringify(indices));
    this.db.run("DELETE FROM latest_drops WHERE serial <= ?", lastId - MAX_ITEMS);
  }

  /** Those after `serial`, and the `serial` of the next call. */
  after(serial: number): { indices: string[]; serial: number } {
    const rows = this.db.all<{ serial: number; name: string }>(
      "SELECT serial, name FROM latest_drops WHERE serial > ? ORDER BY serial",
      serial,
    );
    return { indices: rows.map((row) => row.name), serial: rows.at(-1)?.serial ?? serial };
  }
}
