/** Walks the index block by block, and finds the rows that fit the filters on a flight's summary. */
import type { Database } from "../runtime/database.ts";
import { slicer } from "../runtime/wait.ts";
import {
  type BlockSpan,
  hasFlightWithin,
  nextNumber,
  openBlock,
  sealedBlock,
  sealedCount,
  sealedSpans,
  type SearchBlock,
} from "./blocks.ts";
import { BLOCK_ROWS, ColumnMatcher, TIMES_PER_ROW } from "./columns.ts";
import type { FlightFilters } from "./filters.ts";
import { US_PER_DAY } from "../tables/layout.ts";
import { firstFlightNumbers } from "./airframes.ts";
import { starredNumbers } from "./notes.ts";
import { COLUMN_NAMES } from "./searched_values.ts";

export interface Scan {
  filters: FlightFilters;
  /** Whether a sealed block can be left out. The block with the newest flight comes first. */
  skips?(span: BlockSpan): boolean;
  /** Flights that are not in the index, in blocks with negative numbers, and the numbers of those that have a star. */
  others?: { blocks: SearchBlock[]; starred: number[] };
  /** `fits[row]` is 1 for each flight that fits. The visitor may change `fits`. */
  visit(block: SearchBlock, fits: Uint8Array, times: Float64Array): void;
}

/** A filter that asks whether a flight is on a list. The result is empty when that filter is not given. */
function listFilter(
  isWanted: boolean | undefined,
  numbers: () => number[],
): { isWanted: boolean; byBlock: Map<number, number[]> }[] {
  if (isWanted === undefined) return [];
  return [{ isWanted, byBlock: Map.groupBy(numbers(), (number) => Math.floor(number / BLOCK_ROWS)) }];
}

/**
 * Calls `visit` for each block that has a fitting flight. The scan works in slices, so that the process stays
 * responsive.
 */
export async function scanBlocks(db: Database, { filters, skips, others, visit }: Scan): Promise<void> {
  const { from: fromUs = -Infinity, to: toUs = Infinity } = filters;
  const matchers = COLUMN_NAMES.flatMap((name) =>
    (filters[name] ?? "") === "" ? [] : [new ColumnMatcher(name, String(filters[name]))]
  );
  // A flight lasts a day at most.
  const firsts = (): number[] => firstFlightNumbers(db, fromUs - US_PER_DAY, toUs);
  const lists = [
    ...listFilter(filters.starred, () => [...starredNumbers(db), ...others?.starred ?? []]),
    ...listFilter(filters.first_seen, firsts),
  ];
  // With `began`, a flight's first time must lie in the period. Otherwise its last time only has to reach the period.
  const endAt = filters.began ? 0 : 1;
  const [fits, listed] = [new Uint8Array(BLOCK_ROWS), new Uint8Array(BLOCK_ROWS)];

  function scan(block: SearchBlock): void {
    const first = block.block * BLOCK_ROWS;
    if (lists.some(({ isWanted, byBlock }) => isWanted && !byBlock.has(block.block))) return;
    fits.fill(1);
    for (const { isWanted, byBlock } of lists) {
      listed.fill(0);
      for (const number of byBlock.get(block.block) ?? []) listed[number - first] = 1;
      for (let row = 0; row < BLOCK_ROWS; row++) if (listed[row] !== Number(isWanted)) fits[row] = 0;
    }
    const failed = matchers.findIndex((each) => !each.narrow(block.column(each.name), fits));
    if (failed >= 0) {
      // The filter that ruled this block out is the likeliest to rule out the next, so that filter moves to the front.
      matchers.unshift(...matchers.splice(failed, 1));
      return;
    }
    for (const number of block.removed()) fits[number - first] = 0;
    const times = block.times();
    for (let row = 0, at = 0; row < BLOCK_ROWS; row++, at += TIMES_PER_ROW) {
      if (!(times[at] <= toUs && times[at + endAt] >= fromUs)) fits[row] = 0;
    }
    if (fits.includes(1)) visit(block, fits, times);
  }

  const pause = slicer();
  const firstOpen = sealedCount(db);
  // Another process can seal a block between the two reads.
  const spans = sealedSpans(db, fromUs, toUs).filter(({ block }) => block < firstOpen);
  for (const span of spans) {
    if (skips?.(span)) continue;
    using block = sealedBlock(db, span.block);
    scan(block);
    await pause();
  }
  // The open blocks are read last, because a flight that was stitched in the meantime has moved into one of them.
  for (let block = firstOpen; block * BLOCK_ROWS < nextNumber(db); block++) {
    if (hasFlightWithin(db, block, fromUs, toUs)) scan(openBlock(db, block));
  }
  others?.blocks.forEach(scan);
}
