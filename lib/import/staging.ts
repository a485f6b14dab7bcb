/**
 * Decoded tracks that wait for their day to be written. Invariant: no two tracks here overlap, or are parts of one
 * flight. The input can be read again, so the database is deleted while it is open, and nothing is left behind however
 * the import ends.
 */
import { join } from "node:path";
import { Database, type DatabaseFormat } from "../runtime/database.ts";
import { dayOf } from "../tables/layout.ts";
import { importedIdOf } from "./decoded/flight.ts";
import { flightsAmong } from "./decoded/join_tracks.ts";
import { firstUsOf, lastUsOf, type Track } from "./decoded/track.ts";
import { decodeTrack, encodeTrack } from "./decoded/track_codec.ts";

const FORMAT: DatabaseFormat = {
  id: "SFim",
  migrations: [
    `CREATE TABLE tracks (
       id TEXT NOT NULL UNIQUE, day INTEGER, icao_hex TEXT, first_us INTEGER, last_us INTEGER,
       reach_from_us INTEGER, reach_to_us INTEGER, file_number INTEGER, data BLOB);
     CREATE INDEX tracks_by_aircraft ON tracks (icao_hex, last_us);
     CREATE INDEX tracks_by_day ON tracks (day, id);
     CREATE INDEX tracks_by_file ON tracks (file_number);`,
  ],
};

export interface Staged {
  id: string;
  icaoHex: string;
  /** An archived flight within this span may be a part of the same flight. */
  reachFromUs: number;
  reachToUs: number;
}

export class Staging implements Disposable {
  readonly #db: Database;

  /** The file lies on the disk of `dataDir`, since the temporary folder may be in memory. */
  constructor(dataDir: string, private readonly ttlUs: number) {
    const folder = Deno.makeTempDirSync({ dir: dataDir, prefix: ".import-" });
    try {
      this.#db = new Database(join(folder, "tracks.db"), FORMAT, { isScratch: true });
    } finally {
      Deno.removeSync(folder, { recursive: true });
    }
  }

  /** The room that the waiting tracks take. */
  get bytes(): number {
    const sql =
      "SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    return this.#db.get<{ bytes: number }>(sql)!.bytes;
  }

  /** The first file that a waiting track came from, or Infinity. */
  get firstFileNumber(): number {
    return this.#db.get<{ first: number | null }>("SELECT min(file_number) AS first FROM tracks")!.first ??
      Infinity;
  }

  /** Adds the track, joined to any waiting tracks of the same flight. */
  add(track: Track, fileNumber: number): void {
    const db = this.#db;
    const { ttlUs } = this;
    db.transaction(() => {
      const near = db.all<{ data: Uint8Array; fileNumber: number }>(
        "DELETE FROM tracks WHERE icao_hex = ? AND last_us >= ? AND first_us <= ? RETURNING data, file_number AS fileNumber",
        ...[track.aircraft.icao_hex, firstUsOf(track) - ttlUs, lastUsOf(track) + ttlUs],
      );
      const firstFileNumber = Math.min(fileNumber, ...near.map((row) => row.fileNumber));
      for (const flight of flightsAmong([...near.map(({ data }) => decodeTrack(data)), track], ttlUs)) {
        const [firstUs, lastUs] = [firstUsOf(flight), lastUsOf(flight)];
        db.run(
          "INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
          ...[importedIdOf(flight), dayOf(firstUs), flight.aircraft.icao_hex, firstUs, lastUs],
          ...[flight.beginsAnew ? firstUs : firstUs - ttlUs, flight.end ? lastUs : lastUs + ttlUs],
          ...[firstFileNumber, encodeTrack(flight)],
        );
      }
    });
  }

  /** The earliest day from this one on, on which a waiting track begins. */
  firstDayFrom(day: number): number | null {
    return this.#db.get<{ day: number | null }>("SELECT min(day) AS day FROM tracks WHERE day >= ?", day)!
      .day;
  }

  /** The tracks that begin on the day, in ascending order of ID. */
  *on(day: number): Generator<Staged> {
    const sql =
      `SELECT id, icao_hex AS icaoHex, reach_from_us AS reachFromUs, reach_to_us AS reachToUs FROM tracks
                 WHERE day = ? AND id > ? ORDER BY id LIMIT 1`;
    for (
      let next = this.#db.get<Staged>(sql, day, "");
      next;
      next = this.#db.get<Staged>(sql, day, next.id)
    ) yield next;
  }

  read({ id }: Staged): Track {
    return decodeTrack(this.#db.get<{ data: Uint8Array }>("SELECT data FROM tracks WHERE id = ?", id)!.data);
  }

  remove({ id }: Staged): void {
    this.#db.run("DELETE FROM tracks WHERE id = ?", id);
  }

  /** Returns the number of tracks. */
  removeDay(day: number): number {
    return this.#db.run("DELETE FROM tracks WHERE day = ?", day).changes;
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}
