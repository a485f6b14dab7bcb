import { join } from "node:path";
import type { Archive } from "../../archive/archive.ts";
import type { FileStore } from "../../objects/object_store.ts";

/** What the steps of compaction work with. */
export interface Workshop {
  archive: Archive;
  files: FileStore;
  /** Long work calls this often. The call lets other work run, and rejects when the job is to stop. */
  pause(): Promise<void>;
  /** Rejects unless this process is still the only one that compacts. */
  confirmLease(): Promise<void>;
}

/**
 * Where tables are written first. In a folder archive a draft can then be renamed into place, which spares an SD card a
 * copy.
 */
export function draftsFolderOf(files: FileStore, dataDir: string): string {
  return files.folder === null ? join(dataDir, "drafts") : join(files.folder, "tables", ".drafts");
}
