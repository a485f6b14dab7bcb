/** One question, put to the index and to the flights in progress. */
import type { BlockSpan, SearchBlock } from "../archive/blocks.ts";
import { type Run, runsIn } from "../archive/bundle_codec.ts";
import type { Box } from "../archive/bundling.ts";
import { BLOCK_ROWS, EXTENT_WIDTH, TIMES_PER_ROW } from "../archive/columns.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import {
  heightFtOf,
  ON_GROUND,
  type Path,
  pathOfOutline,
  Point,
  POINT_WIDTH,
  Trait,
} from "../archive/path.ts";
import { type Rank, type RankedPage, Ranking } from "../archive/ranking.ts";
import type { Scan } from "../archive/scan.ts";
import type { ListedFlight, LivePath, LivePathQuery } from "../protocol/history.ts";
import { amount } from "../protocol/phrases.ts";
import { POSITIONS } from "../protocol/series.ts";
import { parseTime, US_PER_MS } from "../protocol/time.ts";
import { slicer, yieldToEventLoop } from "../runtime/wait.ts";
import { rowsOf } from "../tables/rows.ts";
import { type LooseFlight, LooseFlights } from "./loose_flights.ts";
import { asksHeight } from "./moments.ts";
import { closestOf } from "./points.ts";
import type { Question } from "./question.ts";
import { Sieve } from "./sieve.ts";

/** Keys for sorting by altitude: the ground comes before every height, and an unknown height after all. */
const [GROUND_KEY, UNKNOWN_KEY] = [1e10, -1e10];
/** `all` finds this many matches with one walk of the index, and reads the summaries of this many at a time. */
const [MATCHES_PER_WALK, SUMMARIES_PER_READ] = [20_000, 100];

export interface Match extends Rank {
  number: number;
  /** The flight's closest moment, in a search for a place. */
  moment?: Path;
}

export interface PageOrder {
  limit: number;
  cursor?: string;
  /** Leaves out flights without positions. */
  needsPoints?: boolean;
  /** The page's counts and `previous` are not wanted, so that blocks which cannot reach the page need not be read. */
  skipsCounting?: boolean;
}

/** The greatest key comes first, so heights and distances are negated. Subtracting from 0 avoids a key of -0. */
export function lowestFirstKey(heightFt: number, isOnGround: boolean): number {
  return isOnGround ? GROUND_KEY : Number.isNaN(heightFt) ? UNKNOWN_KEY : 0 - Math.round(heightFt);
}

export function nearestFirstKey(chordM: number): number {
  return 0 - Math.round(chordM * 1_000);
}

/** Which flights in progress a question can concern. */
export function livePathQueryOf({ place, fromMs, toMs }: Question): LivePathQuery {
  return {
    ...fromMs > -Infinity && { from_ms: fromMs },
    ...toMs < Infinity && { to_ms: toMs },
    ...place && { ...place.centre, radius_m: place.radiusM ?? place.reachM * Math.PI / 2 },
  };
}

/**
 * Prepares the live flights for a search. One that was archived while the processors were being asked is left out,
 * since the index has that flight.
 */
export function flightsInProgress(index: FlightIndex, live: readonly LivePath[]): LooseFlight[] {
  return live.flatMap(({ positions, ...summary }) => {
    const [firstUs, lastUs] = [parseTime(summary.first_message), parseTime(summary.last_message)];
    if (index.near(summary.aircraft.icao_hex, lastUs, firstUs).length > 0) return [];
    const path = pathOfOutline(rowsOf(POSITIONS, positions));
    return [{ summary: { ...index.notes.annotated(summary), in_progress: true }, path }];
  });
}

export class Inquiry {
  readonly #loose: LooseFlights;

  constructor(readonly index: FlightIndex, readonly question: Question, others: readonly LooseFlight[] = []) {
    this.#loose = new LooseFlights(others);
  }

  /** Whether the answer needs the flights' paths, apart from any drawing of the paths. */
  get needsPaths(): boolean {
    const { question } = this;
    return question.place !== null || asksHeight(question) || question.onGround !== undefined ||
      question.sort === "altitude";
  }

  /** Why an answer that needs paths may lack flights, or null. */
  get pathWarning(): string | null {
    const { waiting, unreadable } = this.index.paths.lacking;
    if (waiting > 0) {
      return `Searches by place or height miss ${amount(waiting, "older flights")} for now. ` +
        "`start` or an archiver indexes their paths in the background, and `reindex` does so too.";
    }
    return unreadable === 0
      ? null
      : `Searches by place or height miss ${amount(unreadable, "flights")} that could not be read: ` +
        "`skyfollower reindex` tries again, and names the files.";
  }

  /** Calls `visit` for each block, with the rows that meet the question. */
  scan(sieve: Sieve, visit: Scan["visit"], skips?: Scan["skips"]): Promise<void> {
    return this.index.scan({
      filters: this.question.filters,
      others: this.#loose,
      skips,
      visit(block, fits, times): void {
        sieve.narrow(block, fits, times);
        visit(block, fits, times);
      },
    });
  }

  async page({ limit, cursor, needsPoints, skipsCounting }: PageOrder): Promise<RankedPage<Match>> {
    const { place, sort } = this.question;
    const ranking = new Ranking<Match>(limit, cursor);
    const sieve = new Sieve(this.question, { needsPoints });
    // Whichever time the flights are sorted by lies within the block's span.
    const isBeyondPage = ({ minFirstUs, maxLastUs }: BlockSpan): boolean =>
      minFirstUs - US_PER_MS > ranking.cursor.key || maxLastUs + US_PER_MS < ranking.after.bar.key;
    const isByTime = sort === "time" || sort === "end";
    await this.scan(sieve, (block, fits, times) => {
      const keyOf = this.#keysOf(block, times, sieve);
      for (let row = fits.indexOf(1); row >= 0 && row < BLOCK_ROWS; row++) {
        if (fits[row] === 0) continue;
        const key = keyOf(row), tieBreak = times[row * TIMES_PER_ROW + 2];
        if (!ranking.counts(key, tieBreak)) continue;
        const moment = place ? sieve.closest.slice(row * POINT_WIDTH, (row + 1) * POINT_WIDTH) : undefined;
        ranking.after.add({ key, tieBreak, number: block.block * BLOCK_ROWS + row, moment });
      }
    }, skipsCounting && isByTime ? isBeyondPage : undefined);
    return ranking.page();
  }

  /** The flight of each match, or undefined for one that a stitch has replaced since. */
  async flightsOf(matches: readonly Omit<Match, keyof Rank>[]): Promise<(ListedFlight | undefined)[]> {
    const { index, question: { place } } = this;
    const flights: (ListedFlight | undefined)[] = [];
    const pause = slicer();
    for (let start = 0; start < matches.length; start += SUMMARIES_PER_READ) {
      const some = matches.slice(start, start + SUMMARIES_PER_READ);
      const rows = index.withNumbers(some.map(({ number }) => number));
      for (const { number, moment } of some) {
        const row = rows.get(number);
        const flight = row ? index.notes.annotated(row.summary) : this.#loose.withNumber(number);
        flights.push(
          flight && place && moment ? { ...flight, closest: closestOf(moment, place.centre) } : flight,
        );
      }
      await pause();
    }
    return flights;
  }

  /** Every match in order, with a few summaries in memory at a time. */
  async *all(limit = Infinity): AsyncGenerator<ListedFlight[]> {
    let cursor: string | undefined;
    for (let left = limit; left > 0;) {
      const { matches, next } = await this.page({
        limit: Math.min(left, MATCHES_PER_WALK),
        cursor,
        skipsCounting: true,
      });
      for (let start = 0; start < matches.length; start += SUMMARIES_PER_READ) {
        const flights = await this.flightsOf(matches.slice(start, start + SUMMARIES_PER_READ));
        yield flights.filter((flight) => flight !== undefined);
        await yieldToEventLoop();
      }
      if (next === null) return;
      cursor = next;
      left -= matches.length;
    }
  }

  /** The runs of some flights of one block, from the bundles that reach into the box. */
  runsOf(block: number, rows: Iterable<number>, box: Box): Run[] {
    const wanted = new Uint8Array(BLOCK_ROWS);
    for (const row of rows) wanted[row] = 1;
    const read = (source: Pick<SearchBlock, "bundles">): Run[] => runsIn(source.bundles(box), wanted);
    return block < 0 ? read(this.#loose.blocks[-1 - block]) : this.index.readBundles(block, read);
  }

  #keysOf(block: SearchBlock, times: Float64Array, { closest, chordsM }: Sieve): (row: number) => number {
    const { place, sort } = this.question;
    if (sort === "end") return (row) => times[row * TIMES_PER_ROW + 1];
    if (sort === "distance") return (row) => nearestFirstKey(chordsM[row]);
    if (sort === "time") {
      return place
        ? (row) => Math.round(closest[row * POINT_WIDTH + Point.TIME_MS]) * US_PER_MS
        : (row) => times[row * TIMES_PER_ROW];
    }
    if (place) {
      return (row) =>
        lowestFirstKey(
          heightFtOf(closest, row * POINT_WIDTH),
          (closest[row * POINT_WIDTH + Point.KIND] & ON_GROUND) !== 0,
        );
    }
    const extents = block.extents();
    return (row) => {
      const [lowestFt, traits] = [extents[row * EXTENT_WIDTH], extents[row * EXTENT_WIDTH + 2]];
      return lowestFirstKey(lowestFt, Number.isNaN(lowestFt) && (traits & Trait.ON_GROUND) !== 0);
    };
  }
}
