import { statfsSync } from "node:fs";
import { basename } from "node:path";
import { Failure, messageOf } from "../base/errors.ts";
import type { SpoolStatus } from "../protocol/status.ts";
import { Database, type DatabaseFormat, type DatabaseOptions } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";

const MIB = 1024 * 1024;
/** SQLite needs room even to delete, so a backlog that filled its disk could never drain. */
const DISK_RESERVE_BYTES = 32 * MIB;
/** What passes through in ordinary use is let in whatever the reserve. */
const ALWAYS_ALLOWED_BYTES = MIB;
const SHRINK_AT_BYTES = 16 * MIB;

export interface SpoolItem {
  body: Uint8Array;
  /** How many frames, flights or alerts the body holds; 1 if not given. */
  units?: number;
  /** An item whose key is already waiting is not added again. */
  key?: string;
}

export interface SpooledItem {
  id: number;
  body: Uint8Array;
  units: number;
  key: string | null;
}

export class SpoolFull extends Failure {
  override name = "SpoolFull";
}

/** The SQL for a spool's table as it is today. A released migration holds a copy of the text, not this call. */
export function spoolTable(table: string): string {
  // The body comes last, so that counting never has to read it.
  return `CREATE TABLE ${table} (
    id INTEGER PRIMARY KEY, units INTEGER NOT NULL, added_at_ms INTEGER NOT NULL, key TEXT, body BLOB NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX ${table}_key ON ${table} (key) WHERE key IS NOT NULL;`;
}

const SPOOL_FORMAT: DatabaseFormat = {
  id: "SFsp",
  migrations: [
    `CREATE TABLE spool (
      id INTEGER PRIMARY KEY, units INTEGER NOT NULL, added_at_ms INTEGER NOT NULL, key TEXT, body BLOB NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX spool_key ON spool (key) WHERE key IS NOT NULL;`,
  ],
  // A row that was sent and deleted can share its number with a later one.
  addStrayRow: `INSERT OR IGNORE INTO spool VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET (units, added_at_ms, key, body) =
      (excluded.units, excluded.added_at_ms, excluded.key, excluded.body) WHERE excluded.added_at_ms > added_at_ms`,
};

export interface SpoolOptions {
  /** What the items count, for the status page. */
  unit: string;
  maxBytes: number;
  table?: string;
}

/** A bounded, durable, first-in first-out queue with one owner. Remove an item only once it is confirmed. */
export class Spool {
  readonly #table: string;
  #depth = 0;
  #bytes = 0;
  #unitsLost = 0;
  #ownsFile = false;

  /** A spool in a file of its own. It leaves a reserve on the disk, and shrinks when it has drained. */
  static open(path: string, options: SpoolOptions, file?: DatabaseOptions): Spool {
    const spool = new Spool(new Database(path, SPOOL_FORMAT, file), options);
    spool.#ownsFile = true;
    return spool;
  }

  constructor(private readonly db: Database, private readonly options: SpoolOptions) {
    this.#table = options.table ?? "spool";
    this.recount();
    db.onReplaced(() => {
      const depthBefore = this.#depth;
      this.recount();
      this.#unitsLost += Math.max(0, depthBefore - this.#depth);
    });
  }

  /** How many units were lost with a damaged file, as far as they had been counted before the damage was found. */
  get unitsLost(): number {
    return this.#unitsLost;
  }

  get depth(): number {
    return this.#depth;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get roomBytes(): number {
    return this.options.maxBytes - this.#bytes;
  }

  hasRoomFor(bytes: number): boolean {
    return bytes <= this.roomBytes;
  }

  /** All or nothing. Throws `SpoolFull` at the limit. */
  append(items: readonly SpoolItem[]): void {
    const bytes = items.reduce((sum, item) => sum + item.body.length, 0);
    if (!this.hasRoomFor(bytes)) {
      throw new SpoolFull(`${this.db.path} has reached its limit of ${this.options.maxBytes} bytes`);
    }
    if (this.#wouldTakeReserve(bytes)) {
      const reserve = `its last ${DISK_RESERVE_BYTES / MIB} MiB are kept free`;
      throw new SpoolFull(`cannot add to ${this.db.path}: the disk is nearly full, and ${reserve}`);
    }
    const added = this.db.transaction(() =>
      items.filter(({ body, units = 1, key = null }) =>
        this.db.run(
          `INSERT OR IGNORE INTO ${this.#table} (units, added_at_ms, key, body) VALUES (?, ?, ?, coalesce(?, x''))`,
          units,
          Date.now(),
          key,
          body,
        ).changes > 0
      )
    );
    for (const { body, units = 1 } of added) {
      this.#depth += units;
      this.#bytes += body.length;
    }
  }

  /** The oldest items after `afterId`: at least one if there is any, and no more once `maxBytes` is reached. */
  oldest(maxItems = 1, maxBytes = Infinity, afterId = 0): SpooledItem[] {
    const items: SpooledItem[] = [];
    for (let bytes = 0; items.length < maxItems && bytes < maxBytes;) {
      const item = this.db.get<SpooledItem>(
        `SELECT id, body, units, key FROM ${this.#table} WHERE id > ? ORDER BY id LIMIT 1`,
        items.at(-1)?.id ?? afterId,
      );
      if (!item) break;
      items.push(item);
      bytes += item.body.length;
    }
    return items;
  }

  remove(items: readonly SpooledItem[]): void {
    const removed = this.db.transaction(() =>
      items.filter(({ id }) => this.db.run(`DELETE FROM ${this.#table} WHERE id = ?`, id).changes > 0)
    );
    for (const { body, units } of removed) {
      this.#depth -= units;
      this.#bytes -= body.length;
    }
    this.#shrinkIfDrained();
  }

  /** Removes every item up to and including `id`. */
  removeThrough(id: number): void {
    const removed = this.db.transaction(() => {
      const totals = this.#totals(id);
      this.db.run(`DELETE FROM ${this.#table} WHERE id <= ?`, id);
      return totals;
    });
    this.#depth -= removed.depth;
    this.#bytes -= removed.bytes;
    this.#shrinkIfDrained();
  }

  /** Call after rolling back a larger transaction in which this spool was changed. */
  recount(): void {
    ({ depth: this.#depth, bytes: this.#bytes } = this.#totals(Number.MAX_SAFE_INTEGER));
  }

  #wouldTakeReserve(bytes: number): boolean {
    if (!this.#ownsFile || this.#bytes < ALWAYS_ALLOWED_BYTES || this.#unusedBytes() >= bytes) return false;
    const { bavail, blocks, bsize } = statfsSync(this.db.path);
    // Some network file systems report no size.
    return blocks > 0 && bavail * bsize - bytes < DISK_RESERVE_BYTES;
  }

  /** Room inside the file, which removed items have left. */
  #unusedBytes(): number {
    const sql = "SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count, pragma_page_size";
    return this.db.get<{ bytes: number }>(sql)!.bytes;
  }

  #shrinkIfDrained(): void {
    if (!this.#ownsFile || this.#bytes > 0) return;
    try {
      if (this.#unusedBytes() >= SHRINK_AT_BYTES) this.db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    } catch (error) {
      log.warnRarely(`an empty spool keeps its size for now: ${messageOf(error)}`);
    }
  }

  #totals(throughId: number): { depth: number; bytes: number } {
    const sql =
      `SELECT total(units) AS depth, total(length(body)) AS bytes FROM ${this.#table} WHERE id <= ?`;
    return this.db.get(sql, throughId)!;
  }

  status(): SpoolStatus {
    const oldest = this.db.get<{ ms: number }>(
      `SELECT added_at_ms AS ms FROM ${this.#table} ORDER BY id LIMIT 1`,
    );
    return {
      name: basename(this.db.path),
      unit: this.options.unit,
      depth: this.#depth,
      bytes: this.#bytes,
      max_bytes: this.options.maxBytes,
      oldest_at: oldest ? new Date(oldest.ms).toISOString() : null,
    };
  }

  close(): void {
    this.db.close();
  }
}
