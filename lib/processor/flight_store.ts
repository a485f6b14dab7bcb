import { messageOf, NewerFormat, Unusable } from "../base/errors.ts";
import type { Batch } from "../protocol/batch.ts";
import { sumOf } from "../protocol/extremes.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import type { Tracks } from "../protocol/tracks.ts";
import { DamagedFile, Database, type DatabaseFormat, type DatabaseOptions } from "../runtime/database.ts";
import { Spool, type SpooledItem } from "../spool/spool.ts";
import { Airframe } from "../tracking/airframe.ts";
import type { Flight } from "../tracking/flight.ts";
import { TRACKER_STATE_VERSION, upgradeClocks } from "../tracking/saved_state.ts";
import type { SavedClock } from "../tracking/station_clocks.ts";
import { type RawTracks, rawTracksOf } from "../tracking/track.ts";
import { batchesOfEntry, entryOf, salvagedFromEntry } from "./journal_entry.ts";
import { copyLogIntoFile, giveRoomBack, journalSettings } from "./journal_room.ts";
import { rowOfTracks, tracksOfRow, type TracksRow } from "./tracks_row.ts";

const MAX_ALERT_BYTES = 64 * 1024 * 1024;
/** A commit with more is of a backlog or an aggregator. It is written in the quickest way, and not in that which spares a card. */
const BUSY_COMMIT_BYTES = 256 * 1024;

/** The columns of a `TracksRow`. */
const TRACK_COLUMNS = "version, checksum, positions, velocities, details, readings";

const FORMAT: DatabaseFormat = {
  id: "SFaf",
  settings: journalSettings,
  migrations: [
    `CREATE TABLE journal (id INTEGER PRIMARY KEY, batches BLOB NOT NULL) STRICT;
    CREATE TABLE airframes (
      address INTEGER PRIMARY KEY, journal_id INTEGER NOT NULL, is_open INTEGER NOT NULL,
      saved_at_ms INTEGER NOT NULL, state TEXT NOT NULL
    ) STRICT;
    CREATE TABLE tracks (
      id INTEGER PRIMARY KEY, flight_key TEXT NOT NULL, positions BLOB NOT NULL, velocities BLOB NOT NULL
    ) STRICT;
    CREATE INDEX tracks_flight ON tracks (flight_key);
    CREATE TABLE progress (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;
    CREATE TABLE outbox (
      id INTEGER PRIMARY KEY, units INTEGER NOT NULL, added_at_ms INTEGER NOT NULL, key TEXT, body BLOB NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX outbox_key ON outbox (key) WHERE key IS NOT NULL;
    CREATE TABLE alerts (
      id INTEGER PRIMARY KEY, units INTEGER NOT NULL, added_at_ms INTEGER NOT NULL, key TEXT, body BLOB NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX alerts_key ON alerts (key) WHERE key IS NOT NULL;`,
    `ALTER TABLE tracks ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE tracks ADD COLUMN checksum INTEGER;
    ALTER TABLE tracks ADD COLUMN details BLOB;
    ALTER TABLE tracks ADD COLUMN readings BLOB;`,
    "-- The tables stay as they are, but entries of the journal and rows of tracks can be compressed.",
  ],
};

/** The processor's own place in time. */
export interface Progress {
  /** The last journal entry written. */
  journalId: number;
  /** How long the processor has run in all. Unlike the wall clock, it never leaps. */
  ranMs: number;
  clocks: [string, SavedClock][];
}

export interface StoredAirframe {
  airframe: Airframe;
  /** It includes the journal's entries up to this one. */
  journalId: number;
}

export interface Commit {
  progress: Progress;
  batches: readonly Batch[];
  airframes: readonly Airframe[];
  closed: readonly { flight: Flight; summary: FlightSummary | null }[];
  alerts: readonly Uint8Array[];
  /** Journal entries that the saved airframes have made needless. */
  pruneThroughId: number | null;
}

export interface FlightStoreOptions extends DatabaseOptions {
  /**
   * Keeps a closed flight's last points in memory, which spares a write and a read. This suits only input that can be
   * read again, with an outbox that is emptied after each commit.
   */
  holdsClosedInMemory?: boolean;
}

/**
 * active_flights.db. Each commit appends its batches to a journal. An airframe is saved only now and then, with
 * the points added since, and a restart replays the journal over what was saved.
 */
export class FlightStore {
  /** The summaries of closed flights, keyed by the flight whose tracks are still here. */
  readonly outbox: Spool;
  readonly alerts: Spool;
  readonly #db: Database;

  /** With `holdsClosedInMemory`, the last points of each flight in the outbox. */
  readonly #lastPoints = new Map<string, Tracks>();

  constructor(path: string, private readonly options?: FlightStoreOptions) {
    this.#db = new Database(path, FORMAT, options);
    this.outbox = new Spool(this.#db, {
      table: "outbox",
      unit: "flights",
      maxBytes: Number.MAX_SAFE_INTEGER,
    });
    this.alerts = new Spool(this.#db, { table: "alerts", unit: "alerts", maxBytes: MAX_ALERT_BYTES });
  }

  progress(): Progress {
    const row = this.#db.get<{ state: string }>("SELECT state FROM progress");
    const saved = row && this.#unlessDamaged((): Progress => {
      const { version, journalId, ranMs, clocks } = JSON.parse(row.state);
      return { journalId, ranMs, clocks: upgradeClocks(clocks, version) };
    });
    if (saved) return saved;
    // New journal entries must come after every saved airframe, also when this row went with a damaged file.
    const sql =
      "SELECT coalesce(max(journal_id), 0) AS journalId, coalesce(max(saved_at_ms), 0) AS ranMs FROM airframes";
    return { ...this.#db.get<Omit<Progress, "clocks">>(sql)!, clocks: [] };
  }

  openAddresses(): number[] {
    return this.#db.all<{ address: number }>("SELECT address FROM airframes WHERE is_open").map((row) =>
      row.address
    );
  }

  airframe(address: number): StoredAirframe {
    const sql = "SELECT journal_id AS journalId, state FROM airframes WHERE address = ?";
    const row = this.#db.get<{ journalId: number; state: string }>(sql, address);
    const airframe = row && this.#unlessDamaged(() => new Airframe(address, JSON.parse(row.state)));
    return airframe
      ? { airframe, journalId: row.journalId }
      : { airframe: new Airframe(address), journalId: 0 };
  }

  *journal(): Generator<{ id: number; batches: Batch[] }> {
    const sql = "SELECT id, batches FROM journal WHERE id > ? ORDER BY id LIMIT 1";
    const after = (id: number): { id: number; batches: Uint8Array } | undefined => this.#db.get(sql, id);
    for (let row = after(0); row; row = after(row.id)) {
      const { id, batches: stored } = row;
      yield { id, batches: this.#unlessDamaged(() => batchesOfEntry(stored)) ?? salvagedFromEntry(stored) };
    }
  }

  /** Writes everything in one transaction. */
  commit({ progress, batches, airframes, closed, alerts, pruneThroughId }: Commit): void {
    const db = this.#db;
    const sparesCard = !this.options?.isScratch &&
      sumOf(batches, ({ bytes }) => bytes.length) < BUSY_COMMIT_BYTES;
    this.#transaction(() => {
      if (batches.length > 0) {
        db.run("INSERT INTO journal VALUES (?, ?)", progress.journalId, entryOf(batches, sparesCard));
      }
      for (const airframe of airframes) {
        db.run(
          "INSERT OR REPLACE INTO airframes VALUES (?, ?, ?, ?, ?)",
          airframe.address,
          progress.journalId,
          Number(airframe.open.length > 0),
          Math.round(progress.ranMs),
          JSON.stringify(airframe.save()),
        );
        for (const flight of airframe.open) this.#savePoints(flight, sparesCard);
      }
      for (const { flight, summary } of closed) {
        if (!summary) this.#removeTracks(flight.key);
        else {
          if (this.options?.holdsClosedInMemory) this.#lastPoints.set(flight.key, flight.motion.unsaved);
          else this.#savePoints(flight, sparesCard);
          this.outbox.append([{ key: flight.key, body: new TextEncoder().encode(JSON.stringify(summary)) }]);
        }
      }
      if (alerts.length > 0) this.alerts.append(alerts.map((body) => ({ body })));
      if (airframes.length > 0) {
        db.run(
          "INSERT OR REPLACE INTO progress VALUES (1, ?)",
          JSON.stringify({ version: TRACKER_STATE_VERSION, ...progress }),
        );
      }
      if (pruneThroughId === null) return;
      db.run("DELETE FROM journal WHERE id <= ?", pruneThroughId);
      if (sparesCard) giveRoomBack(db);
    });
    if (pruneThroughId !== null && sparesCard) copyLogIntoFile(db);
  }

  tracks(flightKey: string): RawTracks {
    return rawTracksOf(this.trackPieces(flightKey));
  }

  /** In the order in which they were saved. */
  trackPieces(flightKey: string): Tracks[] {
    const sql = `SELECT ${TRACK_COLUMNS} FROM tracks WHERE flight_key = ? ORDER BY id`;
    return this.#db.all<TracksRow>(sql, flightKey).flatMap((row) =>
      this.#unlessDamaged(() => tracksOfRow(row)) ?? []
    ).concat(this.#lastPoints.get(flightKey) ?? []);
  }

  /** The earliest of a flight's saved pieces that has a position. */
  firstPlacedPiece(flightKey: string): Tracks | null {
    const sql = `SELECT id, ${TRACK_COLUMNS} FROM tracks WHERE flight_key = ? AND id > ? ORDER BY id LIMIT 1`;
    const after = (id: number): TracksRow & { id: number } | undefined => this.#db.get(sql, flightKey, id);
    for (let row = after(-1); row; row = after(row.id)) {
      const piece = this.#unlessDamaged(() => tracksOfRow(row!));
      if (piece?.positions.length) return piece;
    }
    return null;
  }

  /** The latest of an open flight's pieces, as many as reach back to a time, in the order in which they were saved. */
  trackPiecesSince(flightKey: string, fromUs: number): Tracks[] {
    const sql =
      `SELECT id, ${TRACK_COLUMNS} FROM tracks WHERE flight_key = ? AND id < ? ORDER BY id DESC LIMIT 1`;
    const before = (id: number): TracksRow & { id: number } | undefined => this.#db.get(sql, flightKey, id);
    const pieces: Tracks[] = [];
    for (let row = before(Number.MAX_SAFE_INTEGER); row; row = before(row.id)) {
      const piece = this.#unlessDamaged(() => tracksOfRow(row!));
      if (piece) pieces.unshift(piece);
      if (piece && piece.positions[0] <= fromUs) break;
    }
    return pieces;
  }

  /** Throws `Unusable` when the row is damaged. */
  summaryOf(item: SpooledItem): FlightSummary {
    try {
      return JSON.parse(new TextDecoder().decode(item.body));
    } catch (cause) {
      throw new Unusable(`a closed flight in ${this.#db.path} is damaged: ${messageOf(cause)}`, { cause });
    }
  }

  /** For flights that the next hop now holds. */
  removeFromOutbox(items: readonly SpooledItem[]): void {
    this.#transaction(() => {
      for (const { key } of items) this.#removeTracks(key!);
      this.outbox.remove(items);
    });
  }

  forgetClosedBefore(ranMs: number): void {
    this.#db.run("DELETE FROM airframes WHERE NOT is_open AND saved_at_ms < ?", ranMs);
  }

  /** For a reader beside the running processor. */
  snapshot<Result>(read: () => Result): Result {
    return this.#db.snapshot(read);
  }

  close(): void {
    this.#db.close();
  }

  #savePoints({ key, motion: { unsaved } }: Flight, maySqueeze: boolean): void {
    if (unsaved.positions.length + unsaved.velocities.length + unsaved.readings.length === 0) return;
    const { version, checksum, positions, velocities, details, readings } = rowOfTracks(unsaved, maySqueeze);
    // An empty array would be bound as NULL.
    this.#db.run(
      `INSERT INTO tracks (flight_key, ${TRACK_COLUMNS})
       VALUES (?, ?, ?, coalesce(?, x''), coalesce(?, x''), coalesce(?, x''), coalesce(?, x''))`,
      ...[key, version, checksum, positions, velocities, details, readings],
    );
  }

  #removeTracks(flightKey: string): void {
    this.#db.run("DELETE FROM tracks WHERE flight_key = ?", flightKey);
    this.#lastPoints.delete(flightKey);
  }

  #transaction(work: () => void): void {
    try {
      this.#db.transaction(work);
    } catch (error) {
      this.outbox.recount();
      this.alerts.recount();
      throw error;
    }
  }

  /**
   * A row that cannot be read back is the file's fault, and never that of the message in hand. With `onDamage`, the
   * store reports the damage and goes on without the row.
   */
  #unlessDamaged<Value>(read: () => Value): Value | undefined {
    const { path } = this.#db;
    try {
      return read();
    } catch (cause) {
      if (cause instanceof NewerFormat) throw cause;
      if (!this.options?.onDamage) throw new DamagedFile(path, cause);
      this.options.onDamage({ path, cause: messageOf(cause), keptAs: null, rowsLost: 1 });
      return undefined;
    }
  }
}
