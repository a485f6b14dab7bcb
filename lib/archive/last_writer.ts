import { resolve } from "node:path";
import type { SharedState } from "../state/shared_state.ts";
import type { FlightIndex } from "./flight_index.ts";

/** Holds the name of the process that last announced a write. The index of any other process may lack flights. */
const INDEXED_BY_KEY = "archive:indexed_by";

interface Owner {
  node: string;
  dataDir: string;
}

function nameOf({ node, dataDir }: Owner): string {
  return `${node}:${resolve(dataDir)}`;
}

/**
 * Raises the index's doubt if another process wrote last. A reader calls this, since the call leaves other indexes
 * alone.
 */
export async function doubtUnlessLastWriter(
  state: SharedState,
  index: FlightIndex,
  owner: Owner,
): Promise<void> {
  const holder = await state.get(INDEXED_BY_KEY);
  if (holder !== null && holder !== nameOf(owner)) index.raiseDoubt();
}

/**
 * Tells the other writers of a shared archive that the owner of this index writes, and raises the index's doubt if one
 * of them has written since. Returns the name of the last writer, which is null in an emptied Redis.
 */
export async function becomeLastWriter(
  state: SharedState,
  index: FlightIndex,
  owner: Owner,
): Promise<string | null> {
  const self = nameOf(owner);
  while (true) {
    const holder = await state.get(INDEXED_BY_KEY);
    if (holder === self) return holder;
    // The doubt is raised before the change, so that a crash cannot lose the doubt, and again after the change, in case
    // a rebuild began in between.
    if (holder !== null) index.raiseDoubt();
    if (!await state.compareAndSet(INDEXED_BY_KEY, holder, self)) continue;
    if (holder !== null) index.raiseDoubt();
    return holder;
  }
}
