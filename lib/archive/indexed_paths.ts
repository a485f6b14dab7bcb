import { completeBlock, reopenBlock } from "./blocks.ts";
import { addLoosePath, pointsWithin } from "./bundles.ts";
import type { Box } from "./bundling.ts";
import { BLOCK_ROWS } from "./columns.ts";
import { outdateDigests } from "./digests.ts";
import type { UseDatabase } from "./index_format.ts";
import { peaksOf } from "./peaks.ts";
import { extentOf, type Path } from "./path.ts";
import { selectRows, type SummaryRow } from "./summaries.ts";

/** In `flights.traits`, beside the bits of `Trait`. */
const [WAITING, UNREADABLE] = [0, -1];

/** The flights that a search by place cannot find. */
export interface LackingPaths {
  /** Those of an earlier release, whose paths have not been read from the archive yet. */
  waiting: number;
  unreadable: number;
}

/** Which flights have their paths in the index. */
export class IndexedPaths {
  constructor(private readonly use: UseDatabase) {}

  /** Does nothing when the flight has its path already, or has changed since `row` was read. */
  add({ number, summary }: Pick<SummaryRow, "number" | "summary">, path: Path): void {
    this.use((db) =>
      db.transaction(() => {
        const { lowestFt, highestFt, traits } = extentOf(summary, path);
        const { farthest, highest, fastest, lowest } = peaksOf(summary, path);
        const sql = `UPDATE flights SET lowest_ft = ?, highest_ft = ?, traits = ?, ident = ?,
                     farthest = ?, highest = ?, fastest = ?, lowest = ? WHERE number = ? AND traits <= 0`;
        const values = [lowestFt, highestFt, traits, summary.ident, farthest, highest, fastest, lowest];
        if (db.run(sql, ...values, number).changes === 0) return;
        outdateDigests(db, summary);
        addLoosePath(db, number, path);
        reopenBlock(db, Math.floor(number / BLOCK_ROWS), ["extents"]);
      })
    );
  }

  markUnreadable({ number }: SummaryRow): void {
    this.use((db) =>
      db.run("UPDATE flights SET traits = ? WHERE number = ? AND traits <= 0", UNREADABLE, number)
    );
  }

  /** The newest of the flights whose paths are waiting. */
  waiting(limit: number): SummaryRow[] {
    return this.use((db) =>
      selectRows(db, "traits <= 0 AND traits = ? ORDER BY number DESC LIMIT ?", WAITING, limit)
    );
  }

  get lacking(): LackingPaths {
    const countOf = (traits: number): number =>
      this.use((db) =>
        db.get<{ count: number }>(
          "SELECT count(*) AS count FROM flights WHERE traits <= 0 AND traits = ?",
          traits,
        )!.count
      );
    return { waiting: countOf(WAITING), unreadable: countOf(UNREADABLE) };
  }

  /** The full blocks that lack some columns, or have loose paths. A search of such a block is right, but slow. */
  incompleteBlocks(): number[] {
    return this.use((db) => db.all<{ block: number }>("SELECT block FROM blocks WHERE NOT is_complete"))
      .map(({ block }) => block).reverse();
  }

  completeBlock(block: number): void {
    this.use((db) => db.transaction(() => completeBlock(db, block)));
  }

  pointsWithin(box: Box): number {
    return this.use((db) => pointsWithin(db, box));
  }
}
