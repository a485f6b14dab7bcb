import { join } from "node:path";
import { StorageFailure } from "../base/errors.ts";
import type { Delivery } from "../protocol/alert.ts";
import { Database, type DatabaseOptions } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";
import { Spool, type SpooledItem, type SpoolItem } from "../spool/spool.ts";
import { DestinationProgress } from "./destination_progress.ts";
import { EpisodeLog } from "./episodes.ts";
import { JOURNAL_FORMAT } from "./journal_format.ts";
import { RuleLedger } from "./rule_ledger.ts";

const MAX_ALERTS_KEPT = 10_000;
const MAX_ALERTS_IN_MEMORY = 100;

/** Where an alert is to go, and whether it goes first. */
export interface Routing {
  isUrgent: boolean;
  isFor(destinationKey: string): boolean;
}

export type Fate = Pick<Delivery, "detail"> & { fate: "sent" | "refused" | "expired" };

/** A row of the table `fates`. */
interface FateRow extends Omit<Delivery, "at"> {
  id: number;
  atMs: number;
}

/**
 * The latest alerts, and how far each destination has come through them, so that none waits for another.
 * Alerts stay after they are sent: as the history, and so that one which is added again is recognised.
 */
export class AlertJournal {
  /** Alerts that were waiting for destinations which are no longer configured. */
  abandoned = 0;
  readonly episodes: EpisodeLog;
  readonly rules: RuleLedger;
  readonly #db: Database;
  readonly #spool: Spool;
  readonly #progress = new Map<string, DestinationProgress>();
  /** The alerts that could not be written yet. Each has the ID that it will get in the file. */
  #unsaved: (SpooledItem & { key: string })[] = [];
  #unsavedFates: FateRow[] = [];
  #lastSavedId: number;

  constructor(
    dataDir: string,
    destinationKeys: readonly string[],
    private readonly maxKept = MAX_ALERTS_KEPT,
    options?: DatabaseOptions,
    private readonly routingOf?: (body: Uint8Array) => Routing,
  ) {
    const db = this.#db = new Database(join(dataDir, "alerts.db"), JOURNAL_FORMAT, options);
    // The number of alerts bounds the spool, since each alert is under 16 KB.
    this.#spool = new Spool(db, { unit: "alerts", maxBytes: Infinity });
    this.#lastSavedId = this.#readLastId();
    this.episodes = new EpisodeLog(db);
    this.rules = new RuleLedger(db);
    const sql = "SELECT key, done_id AS doneId, name, sent, dropped FROM destinations";
    for (const { key, doneId, name, sent, dropped } of db.all<DestinationProgress & { key: string }>(sql)) {
      const progress = new DestinationProgress(doneId, name, sent, dropped);
      this.#progress.set(key, progress);
      const sentAhead = "SELECT spool_id AS id FROM fates WHERE spool_id > ? AND destination = ?";
      for (const { id } of db.all<{ id: number }>(sentAhead, doneId, name ?? key)) progress.pass(id);
    }
    this.#route(Math.min(this.#lastId, ...this.#progress.values().map(({ doneId }) => doneId)));
    this.setDestinations(destinationKeys);
    this.#followLostAlerts();
    db.onReplaced(() => this.#followLostAlerts());
  }

  /** A new destination starts after the alerts that are there already. A removed one abandons its waiting alerts. */
  setDestinations(keys: readonly string[]): void {
    for (const key of this.#progress.keys()) if (!keys.includes(key)) this.#abandon(key);
    for (const key of keys.filter((key) => !this.#progress.has(key))) {
      this.#progress.set(key, new DestinationProgress(this.#lastId));
      this.#save(key);
    }
  }

  /** Each item's key is its alert's ID. Beyond `maxKept`, the oldest alerts are pushed out, whether sent or not. */
  add(items: readonly SpoolItem[]): void {
    const routedId = this.#lastId;
    this.#spool.append([...this.#unsaved, ...items]);
    this.#unsaved = [];
    this.#lastSavedId = this.#readLastId();
    for (const key of this.#route(routedId)) this.#save(key);
    const excess = this.#spool.depth - this.maxKept;
    if (excess <= 0) return;
    const oldest = this.#spool.oldest(excess);
    this.#db.run("DELETE FROM fates WHERE spool_id <= ?", oldest.at(-1)!.id);
    this.#spool.remove(oldest);
  }

  /**
   * As `add`, for a new alert that nobody else keeps. The alert may be about the disk itself, so one that cannot be
   * written is sent from memory, and `saveUnsaved` writes it later.
   */
  addEvenUnsaved(key: string, body: Uint8Array): void {
    if (this.#unsaved.length >= MAX_ALERTS_IN_MEMORY) this.saveUnsaved();
    this.#unsaved.push({ id: this.#lastId + 1, key, body, units: 1 });
    this.#route(this.#lastId - 1);
    try {
      this.saveUnsaved();
    } catch (error) {
      if (!(error instanceof StorageFailure)) throw error;
      log.warnRarely(`an alert is sent from memory, and a restart would lose it: ${error.message}`);
    }
  }

  /** Writes the alerts and fates that are only in memory, if there are any. */
  saveUnsaved(): void {
    if (this.#unsaved.length > 0) this.add([]);
    if (this.#unsavedFates.length === 0) return;
    this.#db.transaction(() => {
      for (const key of this.#progress.keys()) this.#save(key);
      for (const { id, destination, fate, atMs, detail } of this.#unsavedFates) {
        this.#db.run("INSERT INTO fates VALUES (?, ?, ?, ?, ?)", id, destination, fate, atMs, detail);
      }
    });
    this.#unsavedFates = [];
  }

  has(key: string): boolean {
    return this.#unsaved.some((item) => item.key === key) ||
      this.#db.get("SELECT 1 FROM spool WHERE key = ?", key) !== undefined;
  }

  /** The oldest emergency that waits, else the oldest alert that waits. */
  next(key: string): SpooledItem | undefined {
    if (this.waiting(key) === 0) return undefined;
    const id = this.#progress.get(key)!.nextAfter(this.#pushedOutId);
    return this.#after(id - 1, 1)[0];
  }

  doneId(key: string): number {
    return this.#progress.get(key)!.doneId;
  }

  /** The mark holds in memory even when the write fails, so that a full disk does not repeat an alert without end. */
  markDone(key: string, id: number): void {
    this.#progress.get(key)!.moveTo(id);
    this.#save(key);
  }

  /** As `markDone`, and records the alert's fate. Earlier alerts that were pushed out unsent count as dropped. */
  settle(key: string, id: number, { fate, detail }: Fate): void {
    const progress = this.#progress.get(key)!;
    if (fate === "sent") progress.sent++;
    else progress.dropped++;
    if (progress.isHurried(id)) progress.pass(id);
    else {
      progress.dropped += progress.openThrough(id - 1);
      progress.moveTo(id);
    }
    this.#unsavedFates.push({ id, destination: progress.name ?? key, fate, atMs: Date.now(), detail });
    this.saveUnsaved();
  }

  /** Sets the name under which a destination's fates are kept. The fates stay when the destination is removed. */
  name(key: string, name: string): void {
    const progress = this.#progress.get(key)!;
    if (progress.name === name) return;
    progress.name = name;
    this.#save(key);
  }

  totals(key: string): { sent: number; dropped: number } {
    const { sent, dropped } = this.#progress.get(key)!;
    return { sent, dropped: dropped + this.overtaken(key) };
  }

  /** What became of an alert at each destination that it was meant for. */
  deliveries(id: number): Delivery[] {
    const sql = "SELECT destination, fate, at_ms AS atMs, detail FROM fates WHERE spool_id = ?";
    const saved = this.#db.all<Omit<FateRow, "id">>(sql, id);
    const unsaved = this.#unsavedFates.filter((row) => row.id === id);
    const deliveries: Delivery[] = [];
    for (const { destination, fate, detail, atMs } of [...saved, ...unsaved]) {
      deliveries.push({ destination, fate, detail, at: new Date(atMs).toISOString() });
    }
    for (const [key, progress] of this.#progress) {
      if (!progress.awaits(id)) continue;
      deliveries.push({ destination: progress.name ?? key, fate: "waiting", at: null, detail: null });
    }
    return deliveries.sort((one, other) => one.destination < other.destination ? -1 : 1);
  }

  waiting(key: string): number {
    return this.#progress.get(key)!.openThrough(this.#lastId) - this.overtaken(key);
  }

  /** How many alerts were pushed out before the destination came to them. */
  overtaken(key: string): number {
    return this.#progress.get(key)!.openThrough(this.#pushedOutId);
  }

  /** Newest first. */
  latest(count: number): SpooledItem[] {
    return this.#after(Math.max(0, this.#lastId - count), count).reverse();
  }

  close(): void {
    this.#db.close();
  }

  get #lastId(): number {
    return this.#lastSavedId + this.#unsaved.length;
  }

  /** The alerts up to this one have been pushed out. */
  get #pushedOutId(): number {
    return this.#lastSavedId - this.#spool.depth;
  }

  /**
   * Marks, for each destination, which of the alerts after `afterId` are urgent and which are not meant for it.
   * Returns the keys of the destinations that have skipped an alert, whose progress must be saved.
   */
  #route(afterId: number): Set<string> {
    const moved = new Set<string>();
    if (!this.routingOf || this.#progress.size === 0) return moved;
    for (const { id, body } of this.#after(afterId, Infinity)) {
      const { isUrgent, isFor } = this.routingOf(body);
      for (const [key, progress] of this.#progress) {
        if (!isFor(key)) {
          progress.pass(id);
          moved.add(key);
        } else if (isUrgent && progress.awaits(id)) progress.hurry(id);
      }
    }
    return moved;
  }

  #after(afterId: number, count: number): SpooledItem[] {
    const unsaved = this.#unsaved.filter(({ id }) => id > afterId);
    return [...this.#spool.oldest(count, Infinity, afterId), ...unsaved].slice(0, count);
  }

  #save(key: string): void {
    const { doneId, name, sent, dropped } = this.#progress.get(key)!;
    this.#db.run("REPLACE INTO destinations VALUES (?, ?, ?, ?, ?)", key, doneId, name, sent, dropped);
  }

  #abandon(key: string): void {
    const progress = this.#progress.get(key)!;
    const ids = this.#db.all<{ id: number }>("SELECT id FROM spool WHERE id > ?", progress.doneId)
      .map(({ id }) => id).filter((id) => progress.awaits(id));
    this.#db.transaction(() => {
      for (const id of ids) {
        const sql = "INSERT INTO fates VALUES (?, ?, 'abandoned', ?, 'the destination was removed')";
        this.#db.run(sql, id, progress.name ?? "A former destination", Date.now());
      }
      this.#db.run("DELETE FROM destinations WHERE key = ?", key);
    });
    this.abandoned += this.waiting(key);
    this.#progress.delete(key);
  }

  /** A damaged file can lose its latest alerts. New alerts then get the same IDs, and must not count as sent. */
  #followLostAlerts(): void {
    const lastId = this.#lastSavedId = this.#readLastId();
    this.#unsaved = this.#unsaved.map((item, index) => ({ ...item, id: lastId + 1 + index }));
    this.#unsavedFates = this.#unsavedFates.filter(({ id }) => id <= lastId);
    for (const [key, progress] of this.#progress) {
      const wasAhead = progress.doneId > lastId;
      progress.forgetAfter(lastId);
      if (wasAhead) this.#save(key);
    }
    this.#db.run("DELETE FROM fates WHERE spool_id > ?", lastId);
  }

  #readLastId(): number {
    return this.#db.get<{ id: number | null }>("SELECT max(id) AS id FROM spool")!.id ?? 0;
  }
}
