import type { Database, DatabaseFormat } from "../runtime/database.ts";

/** Runs `work` on the index's database. `FlightIndex` hands one such function to each of its parts. */
export type UseDatabase = <Result>(work: (db: Database) => Result) => Result;

/**
 * A flight whose track changes is removed, and added under a new number. Adding a flight
 * touches a page each of `flights` and `bundles` with their indexes, `fresh`, `days`, and `ids`, which holds flight and
 * segment IDs. Triggers keep each airframe's first flight, and note the hours whose digests a change outdates.
 */
export const INDEX_FORMAT: DatabaseFormat = {
  id: "SFix",
  isDerived: true,
  migrations: [
    `CREATE TABLE flights (
       number INTEGER PRIMARY KEY, first_number INTEGER NOT NULL, id TEXT NOT NULL, key TEXT NOT NULL,
       icao_hex TEXT NOT NULL, first_us INTEGER NOT NULL, last_us INTEGER NOT NULL, summary TEXT NOT NULL);
     CREATE INDEX flights_by_aircraft ON flights (icao_hex, last_us, first_us);
     CREATE TABLE ids (id TEXT NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (id, number)) WITHOUT ROWID;
     CREATE TABLE removed (number INTEGER PRIMARY KEY);
     CREATE TABLE blocks (block INTEGER PRIMARY KEY, min_first_us REAL, max_first_us REAL, max_last_us REAL);
     CREATE TABLE columns (block INTEGER NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL,
       PRIMARY KEY (name, block));`,
    // The row in `doubt` says that the index may lack flights. An index without a flight is new, and the archive may
    // not be.
    `CREATE TABLE doubt (only INTEGER PRIMARY KEY CHECK (only = 1), token TEXT NOT NULL);
     INSERT INTO doubt SELECT 1, hex(randomblob(8)) WHERE NOT EXISTS (SELECT 1 FROM flights);`,
    "CREATE TABLE bookmark (only INTEGER PRIMARY KEY CHECK (only = 1), text TEXT NOT NULL)",
    `ALTER TABLE flights ADD COLUMN is_outline INTEGER NOT NULL DEFAULT 0;
     CREATE TABLE fresh (number INTEGER PRIMARY KEY, text TEXT NOT NULL);
     CREATE TABLE packs (pack INTEGER PRIMARY KEY, data BLOB NOT NULL);
     CREATE INDEX flights_by_day ON flights (first_us / 86400000000, id);
     CREATE TABLE days (day INTEGER PRIMARY KEY, change INTEGER NOT NULL, survey TEXT);
     INSERT INTO days SELECT DISTINCT first_us / 86400000000, 0, NULL FROM flights;
     CREATE TRIGGER day_gains AFTER INSERT ON flights BEGIN
       INSERT INTO days VALUES (new.first_us / 86400000000, 0, NULL) ON CONFLICT DO UPDATE SET change = change + 1;
     END;
     CREATE TRIGGER day_loses AFTER DELETE ON flights BEGIN
       UPDATE days SET change = change + 1 WHERE day = old.first_us / 86400000000;
     END;`,
    `ALTER TABLE flights ADD COLUMN lowest_ft INTEGER;
     ALTER TABLE flights ADD COLUMN highest_ft INTEGER;
     ALTER TABLE flights ADD COLUMN traits INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE flights ADD COLUMN ident TEXT;
     ALTER TABLE flights ADD COLUMN farthest INTEGER;
     ALTER TABLE flights ADD COLUMN highest INTEGER;
     ALTER TABLE flights ADD COLUMN fastest INTEGER;
     ALTER TABLE flights ADD COLUMN lowest INTEGER;
     DROP INDEX flights_by_day;
     CREATE INDEX flights_by_start ON flights (first_us);
     CREATE INDEX flights_without_path ON flights (traits) WHERE traits <= 0;
     ALTER TABLE blocks ADD COLUMN is_complete INTEGER NOT NULL DEFAULT 0;
     DELETE FROM columns WHERE name = 'operator';
     CREATE TABLE bundles (
       id INTEGER PRIMARY KEY, block INTEGER NOT NULL, loose_number INTEGER, points INTEGER NOT NULL,
       first_ms INTEGER, last_ms INTEGER, min_x INTEGER, max_x INTEGER, min_y INTEGER, max_y INTEGER,
       min_z INTEGER, max_z INTEGER, min_ft INTEGER, max_ft INTEGER, data BLOB NOT NULL);
     CREATE INDEX bundles_by_box ON bundles (
       block, loose_number, points, first_ms, last_ms, min_x, max_x, min_y, max_y, min_z, max_z, min_ft, max_ft);
     CREATE TABLE marks (
       icao_hex TEXT NOT NULL, at_us INTEGER NOT NULL, starred INTEGER NOT NULL, note TEXT NOT NULL,
       PRIMARY KEY (icao_hex, at_us));
     CREATE TABLE airframes (number INTEGER PRIMARY KEY, icao_hex TEXT NOT NULL UNIQUE, first_us INTEGER);
     CREATE INDEX airframes_by_start ON airframes (first_us) WHERE icao_hex < '~';
     INSERT INTO airframes SELECT NULL, icao_hex, min(first_us) FROM flights GROUP BY icao_hex;
     CREATE TABLE words (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL, label TEXT,
       UNIQUE (kind, text));
     CREATE TABLE digests (topic TEXT NOT NULL, hour INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (topic, hour));
     CREATE TABLE stale_hours (hour INTEGER PRIMARY KEY);
     INSERT INTO stale_hours SELECT DISTINCT first_us / 3600000000 FROM flights;
     CREATE TRIGGER logbook_gains AFTER INSERT ON flights BEGIN
       INSERT INTO stale_hours VALUES (new.first_us / 3600000000) ON CONFLICT DO NOTHING;
       INSERT INTO airframes VALUES (NULL, new.icao_hex, new.first_us)
         ON CONFLICT DO UPDATE SET first_us = new.first_us WHERE first_us IS NULL OR first_us > new.first_us;
     END;
     CREATE TRIGGER logbook_loses AFTER DELETE ON flights BEGIN
       INSERT INTO stale_hours VALUES (old.first_us / 3600000000) ON CONFLICT DO NOTHING;
       UPDATE airframes SET first_us = (SELECT min(first_us) FROM flights WHERE icao_hex = old.icao_hex)
         WHERE icao_hex = old.icao_hex AND first_us = old.first_us;
     END;`,
  ],
};
