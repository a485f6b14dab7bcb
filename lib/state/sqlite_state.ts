import { Database, type DatabaseFormat, type DatabaseOptions } from "../runtime/database.ts";
import { GroupCommit } from "../runtime/group_commit.ts";
import { Health } from "../runtime/health.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import type { SharedState } from "./shared_state.ts";

const FORMAT: DatabaseFormat = {
  id: "SFst",
  migrations: [`
    CREATE TABLE value (key TEXT PRIMARY KEY, expires_at_ms INTEGER, value TEXT NOT NULL) STRICT;
    CREATE INDEX value_expiry ON value (expires_at_ms) WHERE expires_at_ms IS NOT NULL;
    CREATE TABLE hash (
      key TEXT NOT NULL, field TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (key, field)
    ) STRICT, WITHOUT ROWID;`],
};

const FIELDS_PER_DELETE = 10_000;
const UNEXPIRED = "(expires_at_ms IS NULL OR expires_at_ms > ?)";
/** Sorts after every character, so that a prefix becomes a range of the index. */
const LAST_CHARACTER = "\u{10FFFF}";

/** node:sqlite cuts text at a NUL when it reads, so values are read as bytes. */
const VALUE = "CAST(value AS BLOB) AS value";
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export interface SqliteStateOptions extends DatabaseOptions {
  /** For many flights that are written side by side: their locks and pointers share transactions. */
  sharesCommits?: boolean;
}

interface ValueRow {
  value: Uint8Array;
}

function textOf(row: ValueRow | undefined): string | null {
  return row ? decoder.decode(row.value) : null;
}

/** Shared state in a file, which several processes on one machine can use at once. */
export class SqliteState implements SharedState {
  readonly health: Health = new Health("Shared state", true);
  readonly #db: Database;
  readonly #hastyCommits?: GroupCommit;

  constructor(path: string, options?: SqliteStateOptions) {
    const db = this.#db = new Database(path, FORMAT, options);
    if (options?.sharesCommits) {
      this.#hastyCommits = GroupCommit.ofOneTurn({ transaction: (work) => db.hastyTransaction(work) });
    }
  }

  get(key: string): Promise<string | null> {
    return Promise.try(() => this.#read(key));
  }

  set(key: string, value: string, ttlMs?: number): Promise<void> {
    return this.#change(() => this.#write(key, value, ttlMs), ttlMs);
  }

  compareAndSet(
    key: string,
    expected: string | null,
    value: string | null,
    ttlMs?: number,
  ): Promise<boolean> {
    return this.#change(() => {
      if (this.#read(key) !== expected) return false;
      this.#write(key, value, ttlMs);
      return true;
    }, ttlMs);
  }

  /** A large hash goes in slices, so that it holds up neither this process nor another. */
  async delete(key: string): Promise<void> {
    const slice = `DELETE FROM hash WHERE key = ?1 AND field <=
      (SELECT field FROM hash WHERE key = ?1 ORDER BY field LIMIT 1 OFFSET ${FIELDS_PER_DELETE})`;
    while (this.#db.run(slice, key).changes > 0) await yieldToEventLoop();
    await this.#change(() => this.#write(key, null));
  }

  keys(prefix: string): Promise<string[]> {
    return Promise.try(() => {
      const end = prefix + LAST_CHARACTER;
      const keys = this.#db.all<{ key: string }>(
        `SELECT key FROM value WHERE key >= ? AND key < ? AND ${UNEXPIRED}`,
        prefix,
        end,
        Date.now(),
      ).map((row) => row.key);
      // One seek for each hash, which may hold a million fields.
      const next = (comparison: string, from: string): string | undefined =>
        this.#db.get<{ key: string }>(
          `SELECT key FROM hash WHERE key ${comparison} ? AND key < ? ORDER BY key LIMIT 1`,
          from,
          end,
        )?.key;
      for (let key = next(">=", prefix); key !== undefined; key = next(">", key)) keys.push(key);
      return keys.sort();
    });
  }

  hashGet(key: string, fields: readonly string[]): Promise<(string | null)[]> {
    const sql = `SELECT ${VALUE} FROM hash WHERE key = ? AND field = ?`;
    return Promise.try(() => fields.map((field) => textOf(this.#db.get<ValueRow>(sql, key, field))));
  }

  hashSet(key: string, entries: readonly (readonly [string, string])[]): Promise<void> {
    return this.#change(() => {
      for (const [field, value] of entries) {
        this.#db.run("INSERT OR REPLACE INTO hash VALUES (?, ?, ?)", key, field, value);
      }
    });
  }

  close(): Promise<void> {
    return Promise.try(() => this.#db.close());
  }

  #read(key: string): string | null {
    const sql = `SELECT ${VALUE} FROM value WHERE key = ? AND ${UNEXPIRED}`;
    return textOf(this.#db.get<ValueRow>(sql, key, Date.now()));
  }

  #write(key: string, value: string | null, ttlMs?: number): void {
    const nowMs = Date.now();
    this.#db.run("DELETE FROM value WHERE expires_at_ms <= ?", nowMs);
    this.#db.run("DELETE FROM hash WHERE key = ?", key);
    if (value === null) return void this.#db.run("DELETE FROM value WHERE key = ?", key);
    const expiresAtMs = ttlMs === undefined ? null : nowMs + Math.ceil(ttlMs);
    const sql =
      "INSERT INTO value VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET expires_at_ms = ?2, value = ?3";
    this.#db.run(sql, key, expiresAtMs, value);
  }

  /**
   * What expires anyway need not survive a power cut, which spares the card three syncs for each flight.
   * A failed write leaves the health alone: reading still works, and nothing else would mend it.
   */
  #change<Result>(work: () => Result, ttlMs?: number): Promise<Result> {
    if (ttlMs !== undefined && this.#hastyCommits) return this.#hastyCommits.run(work);
    return Promise.try(() =>
      ttlMs === undefined ? this.#db.transaction(work) : this.#db.hastyTransaction(work)
    );
  }
}
