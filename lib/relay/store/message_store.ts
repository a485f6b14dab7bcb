import { Buffer } from "node:buffer";
import { statfsSync } from "node:fs";
import { Failure } from "../../base/errors.ts";
import { sumOf } from "../../protocol/extremes.ts";
import { Database, type DatabaseFormat, type DatabaseOptions } from "../../runtime/database.ts";
import { DROP_LEDGER_TABLE, DropLedger } from "../drop_ledger.ts";
import { GroupCommit } from "../../runtime/group_commit.ts";
import { formatIndex, parseIndex, randomId, rangesOf } from "../indices.ts";
import { LATEST_DROPS_TABLE, LatestDrops } from "../latest_drops.ts";
import type { Posting } from "../posting.ts";
import type { TopicDepth } from "../status.ts";
import { MAX_STATUS_TOPICS } from "../wire.ts";

/** What a row costs besides its topic and text, so that tiny messages fill a store too. */
const ROW_BYTES = 64;
/** Left free on the disk. Removing writes too, so a store that had filled its disk could never be drained. */
export const DISK_RESERVE_BYTES = 64 * 1024 * 1024;

function freeBytesAt(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

const FORMAT: DatabaseFormat = {
  id: "SFms",
  migrations: [
    `
    CREATE TABLE store (
      series TEXT NOT NULL, next_number INTEGER NOT NULL, messages INTEGER NOT NULL, bytes INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE messages (
      number INTEGER PRIMARY KEY, position INTEGER NOT NULL, stored_at_ms INTEGER NOT NULL,
      bytes INTEGER NOT NULL, topic TEXT NOT NULL, body TEXT NOT NULL
    ) STRICT;
    CREATE TABLE topics (topic TEXT PRIMARY KEY, depth INTEGER NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
      UPDATE store SET next_number = new.number + 1, messages = messages + 1, bytes = bytes + new.bytes;
      INSERT INTO topics VALUES (new.topic, 1) ON CONFLICT DO UPDATE SET depth = depth + 1;
    END;
    CREATE TRIGGER message_removed AFTER DELETE ON messages BEGIN
      UPDATE store SET messages = messages - 1, bytes = bytes - old.bytes;
      UPDATE topics SET depth = depth - 1 WHERE topic = old.topic;
      DELETE FROM topics WHERE topic = old.topic AND depth = 0;
    END;
    ${DROP_LEDGER_TABLE}`,
    LATEST_DROPS_TABLE,
  ],
  // Where the row of totals is lost, the messages go on under a new series, and are announced to the relays anew.
  recount: `
    INSERT INTO store SELECT lower(hex(randomblob(6))), 1, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM store);
    UPDATE store SET (next_number, messages, bytes) =
      (SELECT max(store.next_number, coalesce(max(number), 0) + 1), count(*), coalesce(sum(bytes), 0) FROM messages);
    DELETE FROM topics;
    INSERT INTO topics SELECT topic, count(*) FROM messages GROUP BY topic;`,
};

export class StoreFull extends Failure {
  override name = "StoreFull";
}

interface Totals {
  series: string;
  nextNumber: number;
  messages: number;
  bytes: number;
}

interface Held {
  number: number;
  position: number;
  storedAtMs: number;
  topic: string;
}

/** A store's durable topic queues. */
export class MessageStore {
  readonly series: string;
  /** Every index of the series that is no longer, or never was, a message. */
  readonly removed: DropLedger;
  readonly latestRemoved: LatestDrops;
  readonly #db: Database;
  readonly #commits: GroupCommit;

  constructor(
    path: string,
    readonly maxBytes: number,
    onCommit?: (tookMs: number) => void,
    private readonly freeDiskBytes = freeBytesAt,
    options?: DatabaseOptions,
  ) {
    this.#db = new Database(path, FORMAT, options);
    this.#commits = new GroupCommit(this.#db, onCommit);
    this.removed = new DropLedger(this.#db);
    this.latestRemoved = new LatestDrops(this.#db);
    this.series = this.#db.transaction(() => {
      this.#db.run("INSERT INTO store SELECT ?, 1, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM store)", randomId());
      // Numbers jump to the clock at each start. A file restored from a backup would otherwise use numbers
      // again that relays remember as dropped.
      const { series, nextNumber } = this.totals();
      const resumeAt = Date.now() * 1000;
      if (resumeAt > nextNumber) {
        this.removed.add({ series, first: nextNumber, last: resumeAt - 1 });
        this.#db.run("UPDATE store SET next_number = ?", resumeAt);
      }
      return series;
    });
    this.#db.onReplaced(() => this.#db.run("UPDATE store SET series = ?", this.series));
  }

  totals(): Totals {
    return this.#db.get("SELECT series, next_number AS nextNumber, messages, bytes FROM store")!;
  }

  /** How much more it takes: up to its limit, or as far as the disk allows. */
  get roomBytes(): number {
    const { reusable } = this.#db.get<{ reusable: number }>(
      "SELECT freelist_count * page_size AS reusable FROM pragma_freelist_count, pragma_page_size",
    )!;
    const onDisk = this.freeDiskBytes(this.#db.path) + reusable - DISK_RESERVE_BYTES;
    return Math.max(0, Math.min(this.maxBytes - this.totals().bytes, onDisk));
  }

  topics(): TopicDepth[] {
    return this.#db.all(
      "SELECT topic, depth FROM topics ORDER BY depth DESC, topic LIMIT ?",
      MAX_STATUS_TOPICS,
    );
  }

  /** All or nothing. Resolves with the indices once the messages are on disk. */
  async add({ topic, messages, positions }: Posting): Promise<string[]> {
    const sizes = messages.map((text) => Buffer.byteLength(text) + Buffer.byteLength(topic) + ROW_BYTES);
    const bytes = sumOf(sizes);
    const indices = await this.#commits.run(() => {
      if (bytes > this.roomBytes) return null;
      const { nextNumber } = this.totals();
      const nowMs = Date.now();
      return messages.map((text, at) => {
        const values = [nextNumber + at, positions?.[at] ?? nowMs * 1000, nowMs, sizes[at], topic, text];
        this.#db.run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", ...values);
        return formatIndex(this.series, nextNumber + at);
      });
    });
    if (indices) return indices;
    throw new StoreFull(
      this.totals().bytes + bytes > this.maxBytes
        ? `these messages do not fit under the store's limit of ${this.maxBytes} bytes (STORE_MAX_BYTES)`
        : `these messages do not fit on the store's disk, of which it leaves ${DISK_RESERVE_BYTES} bytes free`,
    );
  }

  /** The JSON text of `{"index", "topic", "message"}`. */
  read(index: string): string | undefined {
    const { series, number } = parseIndex(index);
    if (series !== this.series) return undefined;
    const row = this.#db.get<{ topic: string; body: string }>(
      "SELECT topic, body FROM messages WHERE number = ?",
      number,
    );
    return row && `{"index":"${index}","topic":${JSON.stringify(row.topic)},"message":${row.body}}`;
  }

  /** Resolves with how many it held. One that was removed before is noted again, for a relay that still lists it. */
  remove(indices: readonly string[]): Promise<number> {
    return this.#commits.run(() => {
      const { nextNumber, messages } = this.totals();
      const gone = indices.filter((index) => {
        const { series, number } = parseIndex(index);
        return series === this.series && number > 0 && number < nextNumber;
      });
      for (const range of rangesOf(gone)) {
        this.#db.run("DELETE FROM messages WHERE number BETWEEN ? AND ?", range.first, range.last);
        this.removed.add(range);
      }
      this.latestRemoved.add(gone);
      return messages - this.totals().messages;
    });
  }

  /** The messages after `number`, up to the first that is younger than `minAgeMs`. */
  heldAfter(number: number, limit: number, minAgeMs: number): Held[] {
    const rows = this.#db.all<Held>(
      "SELECT number, position, stored_at_ms AS storedAtMs, topic FROM messages WHERE number > ? ORDER BY number LIMIT ?",
      number,
      limit,
    );
    // One from the future was stored before the clock was set back.
    const young = rows.findIndex((row) => Math.abs(Date.now() - row.storedAtMs) < minAgeMs);
    return young < 0 ? rows : rows.slice(0, young);
  }

  close(): void {
    this.#db.close();
  }
}
