import type { FlightIndex } from "../archive/flight_index.ts";
import type { Archiver } from "../archiver/archiver.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import type { Reference } from "../reference/lookup.ts";
import type { Progress } from "../runtime/output.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { SharedState } from "../state/shared_state.ts";

/** What an import of any kind of file works with. */
export interface ImportParts {
  settings: Settings;
  objects: ObjectStore;
  state: SharedState;
  index: FlightIndex;
  archiver: Archiver;
  reference: Reference;
  ttlSeconds: number;
  /** This process's name in the archive's locks. */
  writer: string;
  announceWrite(): Promise<void>;
  progress: Progress;
}
