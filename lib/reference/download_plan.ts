/** What the console's downloads fetch, and when a refresh is due. */
import { MS_PER_DAY, MS_PER_HOUR } from "../protocol/time.ts";
import { type Dataset, isUrl, kindOf, type ReferenceKind } from "./datasets.ts";
import type { Attempt, Attempts } from "./download_state.ts";

/**
 * Aircraft come first, since a user waits for their names. Routes come last: they need the airports, and take the
 * longest.
 */
export const DOWNLOAD_ORDER: readonly ReferenceKind[] = [
  "aircraft",
  "operators",
  "airports",
  "runways",
  "watchlist",
  "routes",
];

const FIRST_RETRY_MS = MS_PER_HOUR;

export interface Download {
  kind: ReferenceKind;
  /** URLs, which are loaded as one. */
  locations: readonly string[];
  /** The data set's name, in place of the source's name. */
  name?: string;
}

/** Each failure in a row doubles the pause, up to a day. No refresh comes within a day of a success. */
function pauseAfterMs({ failures }: Attempt): number {
  return failures === 0 ? MS_PER_DAY : Math.min(MS_PER_DAY, FIRST_RETRY_MS * 2 ** (failures - 1));
}

/** When a data set is to be downloaded again. Infinity for one that came from a file, or while no refresh is set. */
export function refreshAtMs(dataset: Dataset, attempts: Attempts, afterDays: number | undefined): number {
  if (afterDays === undefined || !dataset.from.every(isUrl)) return Infinity;
  const attempt = attempts[kindOf(dataset)];
  return Math.max(
    Date.parse(dataset.loaded_at) + afterDays * MS_PER_DAY,
    attempt ? Date.parse(attempt.at) + pauseAfterMs(attempt) : 0,
  );
}
