import type { Database } from "../runtime/database.ts";
import type { IndexRange } from "./indices.ts";

/** This text is a part of released migrations, so it must never change. */
export const DROP_LEDGER_TABLE = `CREATE TABLE dropped (
  change INTEGER PRIMARY KEY AUTOINCREMENT, series TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX dropped_range ON dropped (series, first);`;

export type DroppedRange = IndexRange & { change: number };

/**
 * Remembers dropped indices for good, as ranges that merge when they touch. Between two ranges lies a message
 * that still waits, so a store needs one range more than it holds messages, however many have passed through.
 */
export class DropLedger {
  constructor(private readonly db: Database) {}

  get size(): number {
    return this.db.get<{ size: number }>("SELECT count(*) AS size FROM dropped")!.size;
  }

  has(series: string, number: number): boolean {
    return (this.#startingBy(series, number)?.last ?? -1) >= number;
  }

  /** False when all of it was known, in which case it is no change, and peers do not hear of it again. */
  add({ series, first, last }: IndexRange): boolean {
    const before = this.#startingBy(series, first);
    if (before && before.last >= last) return false;
    const from = before && before.last >= first - 1 ? before.first : first;
    const to = Math.max(last, this.#startingBy(series, last + 1)?.last ?? last);
    this.db.transaction(() => {
      this.db.run("DELETE FROM dropped WHERE series = ? AND first BETWEEN ? AND ?", series, from, to);
      this.db.run("INSERT INTO dropped (series, first, last) VALUES (?, ?, ?)", series, from, to);
    });
    return true;
  }

  /** The ranges that were added or have grown since `change`, in the order of their changes. */
  since(change: number, limit: number): DroppedRange[] {
    return this.db.all("SELECT * FROM dropped WHERE change > ? ORDER BY change LIMIT ?", change, limit);
  }

  #startingBy(series: string, number: number): IndexRange | undefined {
    return this.db.get(
      "SELECT series, first, last FROM dropped WHERE series = ? AND first <= ? ORDER BY first DESC LIMIT 1",
      series,
      number,
    );
  }
}
