import { messageOf } from "../base/errors.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import type { FlightIndex } from "./flight_index.ts";
import { describeTotals, reindex, warnUnreadable } from "./reindex.ts";
import { indexWaitingPaths } from "./waiting_paths.ts";
import { amount } from "../protocol/phrases.ts";

const CHECK_MS = 1_000;

const INCOMPLETE_INDEX = "Searches may miss flights until the index has been made again from the archive.";

/** The other archivers of a fleet, which write to the same archive and keep indexes of their own. */
export interface OtherWriters {
  /** One of those archivers is writing now, so a rebuild of this index would never catch up. */
  readonly areActive: boolean;
  /** Why this index may lack their flights although it has no doubt yet, or null. */
  readonly warning: string | null;
  /** Tells those archivers that this one writes. If one of them has written since, this index is marked as in doubt. */
  announceWrite(): Promise<void>;
}

/**
 * Rebuilds a role's index whenever the index may lack flights, and says so in the status meanwhile. The keeper also
 * adds the paths that the index lacks.
 */
export class IndexKeeper {
  others: OtherWriters | null = null;

  constructor(role: Role, readonly index: FlightIndex, objects: ObjectStore) {
    role.every(CHECK_MS, "rebuilding the index", async () => {
      if (this.others?.areActive || !objects.health.available) return;
      const options = { signal: role.signal, onUnreadable: warnUnreadable };
      try {
        if (index.doubt !== null) {
          const totals = await reindex(index, objects, options);
          if (totals.read > 0) log.info(`the index was made again: ${describeTotals(totals)}`);
        }
        const pathCount = await indexWaitingPaths(index, objects, options);
        if (pathCount > 0) log.info(`the index has gained the paths of ${amount(pathCount, "flights")}`);
      } catch (error) {
        if (!role.signal.aborted) throw error;
      }
    });
    role.report(({ detail }) => detail.index_warning = this.warning);
    role.register(this);
  }

  /** Why a search may miss flights, or null. */
  get warning(): string | null {
    try {
      return this.others?.warning ?? (this.index.doubt === null ? null : INCOMPLETE_INDEX);
    } catch (error) {
      return `The index cannot be read: ${messageOf(error)}`;
    }
  }
}
