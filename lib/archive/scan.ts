/** Walks the index block by block, and finds the rows that fit the filters on a flight's summary. */
import type { Database } from "../runtime/database.ts";
import { slicer } from "../runtime/wait.ts";
import {
  type BlockSpan,
  nextNumber,
  openBlock,
  sealedBlock,
  sealedSpans,
  type SearchBlock,
} from "./blocks.ts";
import { BLOCK_ROWS, ColumnMatcher, TIMES_PER_ROW } from "./columns.ts";
import { COLUMN_NAMES, type FlightFilters } from "./filters.ts";
import { starredNumbers } from "./notes.ts";

export interface Scan {
  filters: FlightFilters;
  /** Whether a sealed block can be left out. The block with the newest flight comes first. */
  skips?(span: BlockSpan): boolean;
  /** Flights that are not in the index, in blocks with negative numbers, and the numbers of those that have a star. */
  others?: { blocks: SearchBlock[]; starred: number[] };
  /** `fits[row]` is 1 for each flight that fits. The visitor may change `fits`. */
  visit(block: SearchBlock, fits: Uint8Array, times: Float64Array): void;
}

/** Works in slices, so that the process stays responsive. */
export async function scanBlocks(db: Database, { filters, skips, others, visit }: Scan): Promise<void> {
  const { from: fromUs = -Infinity, to: toUs = Infinity } = filters;
  const matchers = COLUMN_NAMES.flatMap((name) =>
    (filters[name] ?? "") === "" ? [] : [new ColumnMatcher(name, String(filters[name]))]
  );
  const starred = filters.starred === undefined ? [] : [...starredNumbers(db), ...others?.starred ?? []];
  const starredByBlock = Map.groupBy(starred, (number) => Math.floor(number / BLOCK_ROWS));
  const fits = new Uint8Array(BLOCK_ROWS);

  function scan(block: SearchBlock): void {
    const first = block.block * BLOCK_ROWS;
    if (filters.starred && !starredByBlock.has(block.block)) return;
    fits.fill(filters.starred ? 0 : 1);
    for (const number of starredByBlock.get(block.block) ?? []) {
      fits[number - first] = Number(filters.starred);
    }
    const failed = matchers.findIndex((each) => !each.narrow(block.column(each.name), fits));
    // The filter that ruled this block out is the likeliest to rule out the next.
    if (failed >= 0) return void matchers.unshift(...matchers.splice(failed, 1));
    for (const number of block.removed()) fits[number - first] = 0;
    const times = block.times();
    for (let row = 0, at = 0; row < BLOCK_ROWS; row++, at += TIMES_PER_ROW) {
      if (!(times[at] <= toUs && times[at + 1] >= fromUs)) fits[row] = 0;
    }
    if (fits.includes(1)) visit(block, fits, times);
  }

  const pause = slicer();
  const spans = sealedSpans(db);
  for (const span of spans) {
    if (span.maxLastUs < fromUs || span.minFirstUs > toUs || skips?.(span)) continue;
    using block = sealedBlock(db, span.block);
    scan(block);
    await pause();
  }
  // Last, because a flight that was stitched in the meantime has moved here.
  for (let block = spans.length; block * BLOCK_ROWS < nextNumber(db); block++) scan(openBlock(db, block));
  others?.blocks.forEach(scan);
}
