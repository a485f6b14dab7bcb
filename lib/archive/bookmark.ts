import { z } from "zod";
import { parseOrUndefined } from "../protocol/json.ts";

const TOTALS = z.object({
  /** Records, and flights that are only in the tables. */
  read: z.int(),
  /** Flights that were added to the index, or corrected in it. */
  changed: z.int(),
  /** Rows whose objects are gone. */
  dropped: z.int(),
  /** Objects whose flight another object holds too, in full. */
  superseded: z.int(),
  unreadable: z.int(),
});
export type ReindexTotals = z.infer<typeof TOTALS>;

/** How far a reindex has come. The bookmark is committed together with the rows that it counts. */
const BOOKMARK = z.object({
  location: z.string(),
  /** The index's `doubt` token when the reindex began. A later doubt may concern objects that have been read already. */
  doubt: z.string().nullable(),
  /** Rows from this number on were added after the reindex began. */
  nextNumber: z.int(),
  /** Every object up to this key has been dealt with. */
  lastKey: z.string(),
  totals: TOTALS,
});
export type Bookmark = z.infer<typeof BOOKMARK>;

/**
 * The saved bookmark. Undefined when none is saved, or when the saved one belongs to another archive or an earlier
 * doubt.
 */
export function usableBookmark(
  text: string | null,
  location: string,
  doubt: string | null,
): Bookmark | undefined {
  const bookmark = BOOKMARK.safeParse(parseOrUndefined(text ?? "")).data;
  return bookmark?.location === location && bookmark.doubt === doubt ? bookmark : undefined;
}
