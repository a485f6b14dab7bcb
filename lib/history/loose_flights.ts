/** Flights that are not in the index, laid out as the index's blocks are, so that one search serves both. Pure. */
import type { SearchBlock } from "../archive/blocks.ts";
import { bundlesOf, overlap } from "../archive/bundling.ts";
import { BLOCK_ROWS, encodeColumn, encodeExtents, encodeTimes } from "../archive/columns.ts";
import { extentOf, type Path } from "../archive/path.ts";
import type { ListedFlight } from "../protocol/history.ts";

export interface LooseFlight {
  summary: ListedFlight;
  path: Path;
}

function blockOf(block: number, flights: readonly LooseFlight[]): SearchBlock {
  const summaries = flights.map(({ summary }) => summary);
  const bundles = bundlesOf(flights.map(({ path }, row) => ({ row, points: path })));
  return {
    block,
    column: (name) => encodeColumn(name, summaries),
    times: () => encodeTimes(summaries),
    extents: () => encodeExtents(flights.map(({ summary, path }, row) => [row, extentOf(summary, path)])),
    bundles: (wanted) => bundles.filter(({ box }) => overlap(box, wanted)).map(({ bytes }) => bytes),
    removed: () => [],
  };
}

/** The flights have negative numbers, which no indexed flight has. */
export class LooseFlights {
  readonly blocks: SearchBlock[] = [];
  readonly starred: number[] = [];
  readonly #byNumber = new Map<number, ListedFlight>();

  constructor(flights: readonly LooseFlight[]) {
    for (let start = 0; start < flights.length; start += BLOCK_ROWS) {
      const block = -1 - this.blocks.length;
      const own = flights.slice(start, start + BLOCK_ROWS);
      this.blocks.push(blockOf(block, own));
      own.forEach(({ summary }, row) => {
        this.#byNumber.set(block * BLOCK_ROWS + row, summary);
        if (summary.starred) this.starred.push(block * BLOCK_ROWS + row);
      });
    }
  }

  withNumber(number: number): ListedFlight | undefined {
    return this.#byNumber.get(number);
  }
}
