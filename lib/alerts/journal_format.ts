import type { DatabaseFormat } from "../runtime/database.ts";

/** The tables of alerts.db, which `AlertJournal`, `EpisodeLog` and `RuleLedger` share. */
export const JOURNAL_FORMAT: DatabaseFormat = {
  id: "SFal",
  migrations: [
    `CREATE TABLE spool (
       id INTEGER PRIMARY KEY, units INTEGER NOT NULL, added_at_ms INTEGER NOT NULL, key TEXT, body BLOB NOT NULL
     ) STRICT;
     CREATE UNIQUE INDEX spool_key ON spool (key) WHERE key IS NOT NULL;
     CREATE TABLE destinations (key TEXT PRIMARY KEY, done_id INTEGER NOT NULL) STRICT;`,
    `ALTER TABLE destinations ADD COLUMN name TEXT;
     ALTER TABLE destinations ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE destinations ADD COLUMN dropped INTEGER NOT NULL DEFAULT 0;
     CREATE TABLE fates (
       spool_id INTEGER NOT NULL, destination TEXT NOT NULL, fate TEXT NOT NULL, at_ms INTEGER NOT NULL, detail TEXT
     ) STRICT;
     CREATE INDEX fates_alert ON fates (spool_id);
     CREATE TABLE episodes (
       subject TEXT PRIMARY KEY, since_ms INTEGER NOT NULL, is_own INTEGER NOT NULL, free_bytes REAL
     ) STRICT;`,
    `CREATE TABLE sent_alerts (
       rule TEXT NOT NULL, subject TEXT NOT NULL, flight_key TEXT NOT NULL, at_ms REAL NOT NULL, until_ms REAL NOT NULL,
       PRIMARY KEY (rule, subject)
     ) STRICT;
     CREATE TABLE firings (
       rule TEXT NOT NULL, hour INTEGER NOT NULL, matches INTEGER NOT NULL, alerts INTEGER NOT NULL,
       held INTEGER NOT NULL, last_ms REAL NOT NULL, PRIMARY KEY (rule, hour)
     ) STRICT;`,
  ],
};
