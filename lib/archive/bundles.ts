/**
 * The index's table of paths. Invariant: each leg of an indexed flight is in exactly one bundle of the flight's block.
 * A new flight's bundles hold that flight alone, and are called loose. Once the block is full, the legs of its loose
 * bundles are sorted by place into shared bundles.
 */
import type { Database } from "../runtime/database.ts";
import { checkBundle, type Run, runsIn } from "./bundle_codec.ts";
import { type Box, bundlesOf } from "./bundling.ts";
import { BLOCK_ROWS } from "./columns.ts";
import type { Path } from "./path.ts";

/** Bounds the memory that sorting takes. A block of longer paths is sorted in several parts. */
const MAX_POINTS_SORTED = 150_000;
const EVERY_ROW = new Uint8Array(BLOCK_ROWS).fill(1);
const IN_BOX = `last_ms >= ? AND first_ms <= ? AND max_x >= ? AND min_x <= ? AND max_y >= ? AND min_y <= ?
  AND max_z >= ? AND min_z <= ? AND max_ft >= ? AND min_ft <= ?`;

function insert(db: Database, block: number, looseNumber: number | null, runs: readonly Run[]): void {
  for (const { box, pointCount, bytes } of bundlesOf(runs)) {
    const values = [block, looseNumber, pointCount, ...box, bytes];
    db.run("INSERT INTO bundles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
  }
}

export function addLoosePath(db: Database, number: number, path: Path): void {
  insert(db, Math.floor(number / BLOCK_ROWS), number, [{ row: number % BLOCK_ROWS, points: path }]);
}

/** Legs that are in shared bundles already stay there, and searches pass over their row. */
export function removeLoosePath(db: Database, number: number): void {
  db.run("DELETE FROM bundles WHERE block = ? AND loose_number = ?", Math.floor(number / BLOCK_ROWS), number);
}

export function bundleLoosePaths(db: Database, block: number): void {
  const loose = db.all<{ id: number; points: number }>(
    "SELECT id, points FROM bundles WHERE block = ? AND loose_number IS NOT NULL",
    block,
  );
  const take = (id: number): Uint8Array =>
    db.get<{ data: Uint8Array }>("DELETE FROM bundles WHERE id = ? RETURNING data", id)!.data;
  for (let at = 0; at < loose.length;) {
    const part: Uint8Array[] = [];
    for (let pointCount = 0; at < loose.length && pointCount < MAX_POINTS_SORTED; at++) {
      part.push(take(loose[at].id));
      pointCount += loose[at].points;
    }
    insert(db, block, null, runsIn(part, EVERY_ROW));
  }
}

export function bundlesWithin(db: Database, block: number, box: Box): Uint8Array[] {
  return db.all<{ data: Uint8Array }>(`SELECT data FROM bundles WHERE block = ? AND ${IN_BOX}`, block, ...box)
    .map(({ data }) => data);
}

/** How many points of the full blocks a search of the box has to look at. Only SQLite's index is read. */
export function pointsWithin(db: Database, box: Box): number {
  const sql = `SELECT total(points) AS points FROM blocks CROSS JOIN bundles USING (block)
               WHERE max_last_us >= 1000 * ? AND min_first_us < 1000 * (? + 1) AND ${IN_BOX}`;
  return db.get<{ points: number }>(sql, box[0], box[1], ...box)!.points;
}

/** Throws `SyntaxError` for a bundle that is damaged. */
export function checkBundles(db: Database): void {
  const after = (id: number): { id: number; data: Uint8Array } | undefined =>
    db.get("SELECT id, data FROM bundles WHERE id > ? ORDER BY id LIMIT 1", id);
  for (let bundle = after(0); bundle; bundle = after(bundle.id)) checkBundle(bundle.data);
}
