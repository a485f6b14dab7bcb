import type { ObjectStore } from "../objects/object_store.ts";
import { log } from "../runtime/log.ts";
import { putAside } from "../runtime/salvage.ts";
import { dayOfKey } from "../tables/layout.ts";
import { type Bookmark, type ReindexTotals, usableBookmark } from "./bookmark.ts";
import { DamagedIndex, FlightIndex, indexPath } from "./flight_index.ts";
import { Reindexing, type ReindexOptions } from "./reindexing.ts";
import { indexWaitingPaths } from "./waiting_paths.ts";

/**
 * Brings the index into line with the records, the tables and the notes, in place: search goes on working, and an archiver
 * may go on writing. No object is changed. A run that was cut short is taken up where it stopped.
 */
export async function reindex(
  index: FlightIndex,
  objects: ObjectStore,
  options: ReindexOptions,
): Promise<ReindexTotals> {
  const { doubt } = index;
  const { location } = objects;
  const earlier = options.fromStart ? undefined : usableBookmark(index.bookmark, location, doubt);
  if (earlier) options.onResume?.(earlier.lastKey);
  const nextNumber = earlier?.nextNumber ?? index.nextNumber;
  const run = new Reindexing(index, objects, options, nextNumber, earlier?.totals);
  const mark = (lastKey: string): void => {
    index.bookmark = JSON.stringify(
      { location, doubt, nextNumber, lastKey, totals: run.totals } satisfies Bookmark,
    );
  };
  await run.takeInNotes();
  await run.takeInRecords(earlier?.lastKey, mark);
  // A policy that denies every object is to be mended, and the index is not whole until then.
  if (run.denial && run.totals.read === 0) throw run.denial;
  // The tables come after the records, so that a record which compaction removes meanwhile is found in its tables.
  for await (const day of run.tabledDays(earlier?.lastKey)) await run.takeInTables(day, mark);
  // A day that has lost its `flights` file is noted too, so that compaction reports the loss.
  for await (const key of run.reader.list("tables/paths/")) {
    const day = dayOfKey("paths", key);
    if (day !== null) index.days.add(day);
  }
  run.reconsider();
  await run.dropMissing(earlier?.lastKey);
  // Each object that cannot be read has been reported already.
  await indexWaitingPaths(index, objects, { ...options, onUnreadable: () => {} });
  index.transaction(() => {
    index.bookmark = null;
    index.days.forgetSurveys();
    if (doubt !== null) index.settleDoubt(doubt);
  });
  return run.totals;
}

/** Adds the flights of these objects to the index, and then those of the tables of `day`, if that is given. */
export async function indexObjects(
  index: FlightIndex,
  objects: ObjectStore,
  keys: readonly string[],
  options: ReindexOptions,
  day?: number,
): Promise<void> {
  const run = new Reindexing(index, objects, options, 0);
  await run.takeIn(keys);
  if (day !== undefined) await run.takeInTables(day);
  run.reconsider();
}

export function warnUnreadable(key: string, reason: string): void {
  log.warn(`reindex cannot read ${key}: ${reason}`);
}

export function describeTotals({ read, changed, dropped, superseded, unreadable }: ReindexTotals): string {
  const flights = read - superseded;
  return `${flights} ${flights === 1 ? "flight" : "flights"} indexed: ${changed} added or corrected, ` +
    `${dropped} dropped, ${unreadable} unreadable${
      superseded > 0 ? `, ${superseded} older copies ignored` : ""
    }`;
}

/** Like `reindex`, but a damaged index is moved to another name, which `onMoved` hears, and made anew. */
export async function mendIndex(
  dataDir: string,
  objects: ObjectStore,
  options: ReindexOptions & { onMoved(keptAs: string): void },
): Promise<ReindexTotals> {
  let index: FlightIndex | undefined;
  try {
    try {
      index = new FlightIndex(dataDir);
      index.check();
      return await reindex(index, objects, options);
    } catch (error) {
      if (!(error instanceof DamagedIndex)) throw error;
    }
    // The file is moved before it is closed, since closing would write SQLite's log into the damaged file.
    options.onMoved(putAside(indexPath(dataDir)));
    index ??= new FlightIndex(dataDir);
    return await reindex(index, objects, options);
  } finally {
    index?.close();
  }
}
