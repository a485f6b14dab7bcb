import { Database, type DatabaseFormat, type DatabaseOptions } from "../../runtime/database.ts";
import { DROP_LEDGER_TABLE, DropLedger } from "../drop_ledger.ts";
import { GroupCommit } from "../../runtime/group_commit.ts";
import { formatIndex, type IndexRange, parseIndex } from "../indices.ts";
import { LATEST_DROPS_TABLE, LatestDrops } from "../latest_drops.ts";
import type { TopicDepth } from "../status.ts";
import { MAX_ITEMS, MAX_STATUS_TOPICS, type Reference } from "../wire.ts";

/** Drops of indices that belong to no store that this relay knows: the latest are remembered. */
export const MAX_STRAY_RANGES = 10_000;
/** The year 2112. Following a clock beyond it could run positions out of exact numbers. */
const ABSURD_POSITION = 2 ** 52;

const FORMAT: DatabaseFormat = {
  id: "SFrl",
  migrations: [
    `
    CREATE TABLE refs (
      serial INTEGER PRIMARY KEY AUTOINCREMENT, series TEXT NOT NULL, number INTEGER NOT NULL,
      store_id TEXT NOT NULL, topic TEXT NOT NULL, position INTEGER NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX refs_index ON refs (series, number);
    CREATE INDEX refs_order ON refs (position);
    CREATE INDEX refs_queue ON refs (store_id, topic, position);
    CREATE TABLE depths (
      topic TEXT NOT NULL, store_id TEXT NOT NULL, depth INTEGER NOT NULL, PRIMARY KEY (topic, store_id)
    ) STRICT, WITHOUT ROWID;
    CREATE TRIGGER reference_added AFTER INSERT ON refs BEGIN
      INSERT INTO depths VALUES (new.topic, new.store_id, 1) ON CONFLICT DO UPDATE SET depth = depth + 1;
    END;
    CREATE TRIGGER reference_dropped AFTER DELETE ON refs BEGIN
      UPDATE depths SET depth = depth - 1 WHERE topic = old.topic AND store_id = old.store_id;
      DELETE FROM depths WHERE topic = old.topic AND store_id = old.store_id AND depth = 0;
    END;
    CREATE TABLE stores (
      instance_id TEXT PRIMARY KEY, address TEXT NOT NULL, seen_on_day INTEGER NOT NULL,
      availability REAL NOT NULL DEFAULT 0, series TEXT
    ) STRICT;
    CREATE TABLE relays (instance_id TEXT PRIMARY KEY, address TEXT NOT NULL, seen_on_day INTEGER NOT NULL) STRICT;
    ${DROP_LEDGER_TABLE}`,
    LATEST_DROPS_TABLE,
  ],
  recount: "DELETE FROM depths; INSERT INTO depths SELECT topic, store_id, count(*) FROM refs GROUP BY 1, 2",
};

/** One file holds a relay's references, its drops and its pools. */
export function openRelayDatabase(path: string, options?: DatabaseOptions): Database {
  return new Database(path, FORMAT, options);
}

const COLUMNS = "serial, series, number, store_id AS storeId, topic, position";
type Row = Omit<Reference, "index"> & { serial: number; series: string; number: number };
export type QueuedReference = Reference & { serial: number };

export interface ReferenceFilter {
  topic?: string;
  storeIds?: readonly string[];
  /** The last of the previous page. */
  after?: QueuedReference;
  limit: number;
}

/** A relay's references, in the order of acceptance. One that was dropped is never added again. */
export class ReferenceQueue {
  readonly drops: DropLedger;
  readonly latestDrops: LatestDrops;
  readonly #commits: GroupCommit;
  #lastPosition: number;

  constructor(private readonly db: Database) {
    this.drops = new DropLedger(db);
    this.latestDrops = new LatestDrops(db);
    this.#commits = new GroupCommit(db);
    this.#lastPosition = db.get<{ last: number | null }>(
      "SELECT max(position) AS last FROM refs WHERE position < ?",
      ABSURD_POSITION,
    )!.last ?? 0;
  }

  /** The first of `count` places behind every reference seen so far, whatever any clock does. */
  reservePositions(count: number): number {
    const first = Math.max(Date.now() * 1000, this.#lastPosition + 1);
    this.#lastPosition = first + count - 1;
    return first;
  }

  /** Resolves, once both are on disk, with how many references were new and how many went. */
  apply(
    added: readonly Reference[],
    dropped: readonly IndexRange[],
  ): Promise<{ added: number; dropped: number }> {
    return this.#commits.run(() => ({
      dropped: dropped.reduce((count, range) => count + this.#drop(range), 0),
      added: added.filter((reference) => this.#add(reference)).length,
    }));
  }

  /** The oldest. A topic is read store by store, so that a long wait for one store does not slow the rest. */
  oldest({ topic, storeIds, after, limit }: ReferenceFilter): QueuedReference[] {
    const page = (where: string, ...values: string[]): QueuedReference[] =>
      this.#select(
        `WHERE ${where} AND (position, serial) > (?, ?) ORDER BY position, serial LIMIT ?`,
        ...values,
        after?.position ?? -1,
        after?.serial ?? 0,
        limit,
      );
    if (topic === undefined) {
      if (!storeIds) return page("TRUE");
      return page("+store_id IN (SELECT value FROM json_each(?))", JSON.stringify(storeIds));
    }
    return this.db.all<{ id: string }>("SELECT store_id AS id FROM depths WHERE topic = ?", topic)
      .filter(({ id }) => storeIds?.includes(id) ?? true)
      .flatMap(({ id }) => page("store_id = ? AND topic = ?", id, topic))
      .sort((a, b) => a.position - b.position || a.serial - b.serial).slice(0, limit);
  }

  writtenAfter(serial: number, limit: number): QueuedReference[] {
    return this.#select("WHERE serial > ? ORDER BY serial LIMIT ?", serial, limit);
  }

  depth({ topic, storeId }: { topic?: string; storeId?: string } = {}): number {
    return this.db.get<{ depth: number }>(
      "SELECT total(depth) AS depth FROM depths WHERE topic = coalesce(?, topic) AND store_id = coalesce(?, store_id)",
      topic ?? null,
      storeId ?? null,
    )!.depth;
  }

  topics(): TopicDepth[] {
    return this.db.all(
      "SELECT topic, sum(depth) AS depth FROM depths GROUP BY topic ORDER BY 2 DESC, topic LIMIT ?",
      MAX_STATUS_TOPICS,
    );
  }

  /**
   * Deletes a store's references, but for those of `keptSeries`, and returns how many. They are not dropped:
   * should that store's data come back, so do they.
   */
  forget(storeId: string, keptSeries: string | null = null): number {
    return this.db.run("DELETE FROM refs WHERE store_id = ? AND series IS NOT ?", storeId, keptSeries)
      .changes;
  }

  trimStrayDrops(): void {
    this.db.run(
      `DELETE FROM dropped WHERE change IN (
        SELECT change FROM dropped WHERE series NOT IN (SELECT series FROM stores WHERE series IS NOT NULL)
        AND NOT EXISTS (SELECT 1 FROM refs WHERE refs.series = dropped.series) ORDER BY change DESC LIMIT -1 OFFSET ?)`,
      MAX_STRAY_RANGES,
    );
  }

  #add({ storeId, index, topic, position }: Reference): boolean {
    const { series, number } = parseIndex(index);
    if (this.drops.has(series, number)) return false;
    if (position < ABSURD_POSITION) this.#lastPosition = Math.max(this.#lastPosition, position);
    // Asked first, because even an insert that is ignored writes the counter of serials.
    if (this.db.get("SELECT 1 FROM refs WHERE series = ? AND number = ?", series, number)) return false;
    this.db.run("INSERT INTO refs VALUES (NULL, ?, ?, ?, ?, ?)", series, number, storeId, topic, position);
    return true;
  }

  #drop(range: IndexRange): number {
    if (!this.drops.add(range)) return 0;
    const { series, first, last } = range;
    const inRange = "WHERE series = ? AND number BETWEEN ? AND ?";
    const latest = this.#select(`${inRange} ORDER BY number DESC LIMIT ?`, series, first, last, MAX_ITEMS);
    // A single index counts even with no reference here, since a peer may have one.
    this.latestDrops.add(
      first === last ? [formatIndex(series, first)] : latest.map((it) => it.index).reverse(),
    );
    return this.db.run(`DELETE FROM refs ${inRange}`, series, first, last).changes;
  }

  #select(clauses: string, ...values: (string | number | null)[]): QueuedReference[] {
    return this.db.all<Row>(`SELECT ${COLUMNS} FROM refs ${clauses}`, ...values).map((row) => {
      const { serial, storeId, topic, position } = row;
      return { serial, storeId, topic, position, index: formatIndex(row.series, row.number) };
    });
  }
}
