import type { Database } from "../runtime/database.ts";
import { release } from "../runtime/release.ts";
import { bundleLoosePaths, bundlesWithin } from "./bundles.ts";
import type { Box } from "./bundling.ts";
import {
  BLOCK_ROWS,
  type BlockRows,
  columnIn,
  encodeColumn,
  encodeExtents,
  encodeTimes,
  storedColumn,
  tieBreakOf,
  TIMES_PER_ROW,
} from "./columns.ts";
import { compressed, decompressed } from "./compression.ts";
import { COLUMN_NAMES, type ColumnName, type TextFilterName } from "./searched_values.ts";
import type { Extent } from "./path.ts";
import { packSummaries, selectRows } from "./summaries.ts";

/** The span of a block's flights, by which a search can skip the block. */
export interface BlockSpan {
  block: number;
  minFirstUs: number;
  maxFirstUs: number;
  maxLastUs: number;
}

/** The flights numbered from `block * BLOCK_ROWS`, as a search reads them. */
export interface Block {
  readonly block: number;
  column(name: TextFilterName): Uint8Array;
  times(): Float64Array;
  /** The numbers of flights that were removed after the columns were written. */
  removed(): number[];
}

/** A block with what a search by height or by place needs. */
export interface SearchBlock extends Block {
  column(name: ColumnName): Uint8Array;
  extents(): Float32Array;
  /** The bundles of paths that reach into the box. */
  bundles(box: Box): Uint8Array[];
}

/** Gives what `encodeTimes` does, without reading the summaries. */
function timesOf(db: Database, block: number): Float64Array {
  const first = block * BLOCK_ROWS;
  const times = encodeTimes([]);
  const sql = `SELECT number, first_us AS firstUs, last_us AS lastUs, id, icao_hex AS icaoHex FROM flights
               WHERE number >= ? AND number < ?`;
  type Row = { number: number; firstUs: number; lastUs: number; id: string; icaoHex: string };
  for (const { number, firstUs, lastUs, id, icaoHex } of db.all<Row>(sql, first, first + BLOCK_ROWS)) {
    times.set([firstUs, lastUs, tieBreakOf(id, icaoHex)], (number - first) * TIMES_PER_ROW);
  }
  return times;
}

function extentsOf(db: Database, block: number): Float32Array {
  const first = block * BLOCK_ROWS;
  const sql = `SELECT number, lowest_ft AS lowestFt, highest_ft AS highestFt, traits FROM flights
               WHERE number >= ? AND number < ?`;
  const rows = db.all<Extent & { number: number }>(sql, first, first + BLOCK_ROWS);
  return encodeExtents(rows.map((row) => [row.number - first, row]));
}

function rowsOf(db: Database, block: number): BlockRows {
  const first = block * BLOCK_ROWS;
  const rows = Array.from({ length: BLOCK_ROWS }, (): BlockRows[number] => undefined);
  for (const { number, summary } of selectRows(db, "number >= ? AND number < ?", first, first + BLOCK_ROWS)) {
    rows[number - first] = summary;
  }
  return rows;
}

/** Writes the columns of a block whose last row has just been added. */
export function sealBlock(db: Database, block: number): void {
  const rows = rowsOf(db, block);
  const times = encodeTimes(rows);
  const timesUsAt = (offset: number): Float64Array =>
    times.filter((timeUs, at) => at % TIMES_PER_ROW === offset && !Number.isNaN(timeUs));
  const [firstsUs, lastsUs] = [timesUsAt(0), timesUsAt(1)];
  const span = [Math.min(...firstsUs), Math.max(...firstsUs), Math.max(...lastsUs)];
  db.run("INSERT INTO blocks VALUES (?, ?, ?, ?, 0)", block, ...span);
  db.run("INSERT INTO columns VALUES (?, 'times', ?)", block, new Uint8Array(times.buffer));
  completeBlock(db, block, rows);
}

/** Writes the columns that a sealed block lacks, packs its summaries, and sorts its loose paths by place. */
export function completeBlock(db: Database, block: number, rows: BlockRows = rowsOf(db, block)): void {
  const insert = "INSERT OR IGNORE INTO columns VALUES (?, ?, ?)";
  for (const name of COLUMN_NAMES) db.run(insert, block, name, storedColumn(encodeColumn(name, rows)));
  db.run(insert, block, "extents", compressed(new Uint8Array(extentsOf(db, block).buffer)));
  packSummaries(db, block);
  bundleLoosePaths(db, block);
  db.run("UPDATE blocks SET is_complete = 1 WHERE block = ?", block);
}

/**
 * Marks a block as incomplete after one of its flights has changed in place. The columns that the change outdates are
 * made again later.
 */
export function reopenBlock(
  db: Database,
  block: number,
  outdated: readonly (ColumnName | "extents")[],
): void {
  if (db.run("UPDATE blocks SET is_complete = 0 WHERE block = ?", block).changes === 0) return;
  db.run(
    "DELETE FROM columns WHERE name IN (SELECT value FROM json_each(?)) AND block = ?",
    JSON.stringify(outdated),
    block,
  );
}

/**
 * The spans of the sealed blocks with a flight that may overlap [fromUs, toUs]. The block with the newest flight comes
 * first.
 */
export function sealedSpans(db: Database, fromUs = -Infinity, toUs = Infinity): BlockSpan[] {
  return db.all<BlockSpan>(
    `SELECT block, min_first_us AS minFirstUs, max_first_us AS maxFirstUs, max_last_us AS maxLastUs
     FROM blocks WHERE max_last_us >= ? AND min_first_us <= ? ORDER BY max_first_us DESC`,
    fromUs,
    toUs,
  );
}

export function sealedCount(db: Database): number {
  return db.get<{ count: number }>("SELECT count(*) AS count FROM blocks")!.count;
}

/** Whether a flight of the block overlaps [fromUs, toUs]. */
export function hasFlightWithin(db: Database, block: number, fromUs: number, toUs: number): boolean {
  const sql =
    "SELECT 1 FROM flights NOT INDEXED WHERE number >= ? AND number < ? AND last_us >= ? AND first_us <= ?";
  return db.get(sql, block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS, fromUs, toUs) !== undefined;
}

/**
 * A column that an incomplete block lacks is made on the spot. Disposing of the block frees the bytes that were read
 * for the block.
 */
export function sealedBlock(db: Database, block: number): SearchBlock & Disposable {
  const held: Uint8Array[] = [];
  const read = (name: string): Uint8Array | undefined => {
    const row = db.get<{ data: Uint8Array }>(
      "SELECT data FROM columns WHERE name = ? AND block = ?",
      name,
      block,
    );
    if (row) held.push(row.data);
    return row?.data;
  };
  const open = openBlock(db, block);
  return {
    block,
    [Symbol.dispose]: () => held.forEach((bytes) => release(bytes)),
    bundles: (box) => {
      const bundles = open.bundles(box);
      for (const bundle of bundles) held.push(bundle);
      return bundles;
    },
    column: (name) => {
      const stored = read(name);
      return stored ? columnIn(stored) : open.column(name);
    },
    times: () => {
      const bytes = read("times")!;
      return new Float64Array(bytes.buffer, bytes.byteOffset, BLOCK_ROWS * TIMES_PER_ROW);
    },
    extents: () => {
      const bytes = read("extents");
      return bytes ? new Float32Array(decompressed(bytes).buffer) : open.extents();
    },
    removed: () =>
      db.all<{ number: number }>(
        "SELECT number FROM removed WHERE number >= ? AND number < ?",
        block * BLOCK_ROWS,
        (block + 1) * BLOCK_ROWS,
      ).map(({ number }) => number),
  };
}

/** The block that is still filling up, with its columns made on the spot. */
export function openBlock(db: Database, block: number): SearchBlock {
  let rows: BlockRows | undefined;
  return {
    block,
    column: (name) => encodeColumn(name, rows ??= rowsOf(db, block)),
    times: () => timesOf(db, block),
    extents: () => extentsOf(db, block),
    bundles: (box) => bundlesWithin(db, block, box),
    removed: () => [],
  };
}

/** The number for the next flight. Numbers are never used twice, since sealed columns go on naming a removed flight. */
export function nextNumber(db: Database): number {
  return db.get<{ next: number }>(
    `SELECT 1 + max(coalesce((SELECT max(number) FROM flights), -1),
                    coalesce((SELECT max(number) FROM removed), -1)) AS next`,
  )!.next;
}
