import type { FlightIndex } from "../archive/flight_index.ts";
import { KEY_WITHOUT_AIRCRAFT } from "../archive/python_record.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { recordsPrefix } from "../tables/layout.ts";

const MAX_DAYS_REMEMBERED = 1_000;
/** Short, since the archiver tries a flight again by itself, and cannot stop while it waits here. */
const PATIENCE_MS = 3_000;

/** For each index, the days that have been or are being indexed here, with the index's `doubt` token at that time. */
const indexedDays = new WeakMap<FlightIndex, Map<number, { doubt: string; done: Promise<void> }>>();

/**
 * Indexes those of a day's flights that no listing by aircraft finds, without waiting for the rebuild: the records
 * whose keys lack the aircraft, and the flights that are only in tables. A day is read only once for each doubt.
 */
export async function indexUnlistedFlights(
  index: FlightIndex,
  objects: ObjectStore,
  day: number,
): Promise<void> {
  const { doubt } = index;
  if (doubt === null) return;
  const days = indexedDays.getOrInsert(index, new Map());
  if (days.get(day)?.doubt !== doubt) {
    setBounded(days, day, { doubt, done: indexDay(index, objects, day) }, MAX_DAYS_REMEMBERED);
  }
  await days.get(day)!.done.catch((error) => {
    days.delete(day);
    throw error;
  });
}

async function indexDay(index: FlightIndex, objects: ObjectStore, day: number): Promise<void> {
  const keys = (await Array.fromAsync(objects.list(recordsPrefix(day)))).filter((key) =>
    KEY_WITHOUT_AIRCRAFT.test(key)
  );
  const { indexObjects, warnUnreadable } = await import("../archive/reindex.ts");
  await indexObjects(index, objects, keys, { onUnreadable: warnUnreadable, patienceMs: PATIENCE_MS }, day);
}
