/** Puts a search's matches in order, and keeps one page of them. Pure. */
import { UsageError } from "../base/errors.ts";

export const CURSOR_PATTERN = /^(-?\d{1,16})_(\d{1,16})$/;

/** A place in the order of results. The greatest key comes first, and then the least tie-break. Both are whole numbers. */
export interface Rank {
  key: number;
  tieBreak: number;
}

/** Negative when the first two arguments come before `rank`. */
function compare(key: number, tieBreak: number, rank: Rank): number {
  return rank.key - key || tieBreak - rank.tieBreak;
}

function parseCursor(cursor: string | undefined): Rank {
  if (!cursor) return { key: Infinity, tieBreak: 0 };
  const match = CURSOR_PATTERN.exec(cursor);
  if (!match) throw new UsageError(`"${cursor}" is not a cursor: pass on the \`next\` of a search`);
  return { key: Number(match[1]), tieBreak: Number(match[2]) };
}

/** The cursor of the matches that follow this one. */
export function cursorAfter({ key, tieBreak }: Rank): string {
  return `${key}_${tieBreak}`;
}

/** Keeps the `count` best-ranked of the matches that are added. */
export class Best<Match extends Rank> {
  readonly #matches: Match[] = [];
  /** No match from this rank on can be among the first. */
  bar: Rank = { key: -Infinity, tieBreak: 0 };

  constructor(private readonly count: number) {}

  wants(key: number, tieBreak: number): boolean {
    return compare(key, tieBreak, this.bar) < 0;
  }

  add(match: Match): void {
    this.#matches.push(match);
    if (this.#matches.length >= 2 * this.count) this.inOrder();
  }

  /** Sorts the matches, drops those beyond `count`, and raises `bar` to the last that is kept. */
  inOrder(): Match[] {
    this.#matches.sort((one, other) => compare(one.key, one.tieBreak, other)).splice(this.count);
    this.bar = this.#matches[this.count - 1] ?? this.bar;
    return this.#matches;
  }
}

export interface RankedPage<Match> {
  matches: Match[];
  total: number;
  /** The matches before the page. */
  offset: number;
  next: string | null;
  /** The cursor of the page before: blank when that page is the first, and null when this page is the first. */
  previous: string | null;
}

/** The page of matches that follows a cursor, with the count of all matches. */
export class Ranking<Match extends Rank> {
  readonly cursor: Rank;
  /**
   * The matches after the cursor. Both lists keep one match more than a page, which shows that another page lies
   * beyond.
   */
  readonly after: Best<Match>;
  /** The matches up to the cursor, with their ranks negated, so that the last comes first. */
  readonly #before: Best<Rank>;
  #total = 0;
  #offset = 0;

  constructor(private readonly limit: number, cursor?: string) {
    this.cursor = parseCursor(cursor);
    this.after = new Best(limit + 1);
    this.#before = new Best(limit + 1);
  }

  /** Counts a match, and says whether the caller is to add the match to `after`. */
  counts(key: number, tieBreak: number): boolean {
    this.#total++;
    if (compare(key, tieBreak, this.cursor) > 0) return this.after.wants(key, tieBreak);
    this.#offset++;
    if (this.#before.wants(-key, -tieBreak)) this.#before.add({ key: -key, tieBreak: -tieBreak });
    return false;
  }

  page(): RankedPage<Match> {
    const { limit } = this;
    const following = this.after.inOrder();
    const earlier = this.#before.inOrder()[limit];
    const previous = earlier ? cursorAfter({ key: -earlier.key, tieBreak: -earlier.tieBreak }) : "";
    return {
      matches: following.slice(0, limit),
      total: this.#total,
      offset: this.#offset,
      next: following.length > limit ? cursorAfter(following[limit - 1]) : null,
      previous: this.#offset > 0 ? previous : null,
    };
  }
}
