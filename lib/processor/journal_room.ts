/**
 * Keeps the journal from being written to the card twice. SQLite writes each page to its log, and later copies it into the
 * file, unless the file has shrunk below that page by then. So the log is long enough for a whole journal, and is copied
 * just after the journal has been pruned and its room given back. None of this changes what a commit makes safe.
 */
import { messageOf } from "../base/errors.ts";
import type { Database } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";

/** A full journal and the snapshot that ends it, in pages of 4 KiB. */
const CYCLE_PAGES = 6_000;
/** A snapshot's pages stay in memory until they have been moved to the front of the file, and so are logged once. */
const UNSPILLED_PAGES = 2_000;
/** SQLite's number for a file that gives room back when it is told to. */
const INCREMENTAL = 2;

export function journalSettings(isNew: boolean): string {
  return `${isNew ? `PRAGMA auto_vacuum = ${INCREMENTAL};` : ""}
    PRAGMA wal_autocheckpoint = ${CYCLE_PAGES}; PRAGMA cache_spill = ${UNSPILLED_PAGES};`;
}

/** Call this in the transaction that has pruned the journal. */
export function giveRoomBack(db: Database): void {
  // The pragma gives back one page for each row that is read from it.
  db.all(`PRAGMA incremental_vacuum(${CYCLE_PAGES})`);
}

/** Call this after that transaction. A failure loses nothing, so it is only logged. */
export function copyLogIntoFile(db: Database): void {
  try {
    // A file that an earlier release made can give room back only once it has been written anew.
    if (db.get<{ auto_vacuum: number }>("PRAGMA auto_vacuum")!.auto_vacuum !== INCREMENTAL) {
      db.exec(`PRAGMA auto_vacuum = ${INCREMENTAL}; VACUUM`);
    }
    db.exec("PRAGMA wal_checkpoint(PASSIVE)");
  } catch (error) {
    log.warnRarely(`${db.path} could not be tidied: ${messageOf(error)}`);
  }
}
