/** The plain search: by a flight's summary, newest first. `lib/history` has the searches that need paths or a total. */
import type { FlightSummary } from "../protocol/flight.ts";
import type { Database } from "../runtime/database.ts";
import { BLOCK_ROWS, TIMES_PER_ROW } from "./columns.ts";
import type { FlightFilters } from "./filters.ts";
import { CURSOR_PATTERN, type Rank, Ranking } from "./ranking.ts";
import { scanBlocks } from "./scan.ts";
import { rowsNumbered } from "./summaries.ts";

export { CURSOR_PATTERN };
export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1_000;

export interface SearchQuery extends FlightFilters {
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface IndexedFlight {
  summary: FlightSummary;
  /** The key of the flight's record. */
  key: string;
}

export interface SearchPage {
  flights: IndexedFlight[];
  next: string | null;
}

/** One page of matches, newest first. */
export async function searchFlights(db: Database, query: SearchQuery): Promise<SearchPage> {
  const ranking = new Ranking<Rank & { number: number }>(query.limit ?? DEFAULT_PAGE_SIZE, query.cursor);
  await scanBlocks(db, {
    filters: query,
    skips: ({ minFirstUs, maxFirstUs }) =>
      minFirstUs > ranking.cursor.key || maxFirstUs < ranking.after.bar.key,
    visit({ block }, fits, times): void {
      for (let row = 0, at = 0; row < BLOCK_ROWS; row++, at += TIMES_PER_ROW) {
        if (fits[row] === 0 || !ranking.counts(times[at], times[at + 2])) continue;
        ranking.after.add({ key: times[at], tieBreak: times[at + 2], number: block * BLOCK_ROWS + row });
      }
    },
  });
  const { matches, next } = ranking.page();
  const rows = rowsNumbered(db, matches.map(({ number }) => number));
  const flights = matches.flatMap(({ number }) => rows.get(number) ?? []);
  return { flights: flights.map(({ summary, key }) => ({ summary, key })), next };
}
