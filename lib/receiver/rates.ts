/** Counts a receiver's frames, aircraft and rejected input for its history, and watches for a drop in reception. */
import { messageOf } from "../base/errors.ts";
import type { Batch } from "../protocol/batch.ts";
import { RATES_BY_STATION, RATES_QUERY } from "../protocol/schemas/statistics.ts";
import type { ReceptionDrop } from "../protocol/status.ts";
import { Zone } from "../protocol/zone.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { receiverNameOf, timeZoneOf } from "../runtime/settings/load.ts";
import { RateHistory, type RateSample } from "../statistics/rate_history.ts";
import type { IntakeCounters } from "./batcher.ts";

const SAMPLE_EVERY_MS = 10_000;
/** Five minutes' worth, which is what a kill can lose. Each write costs the card about 20 KB. */
const SAMPLES_PER_WRITE = 30;
/** An hour's worth waits in memory for a disk that is full. */
const MAX_WAITING_SAMPLES = 360;
const IN_VIEW_MS = 60_000;

export function rejectedIn({ rejected }: IntakeCounters): number {
  return Object.values(rejected).reduce((sum, count) => sum + count, 0);
}

export class RateKeeper {
  readonly #waiting: RateSample[] = [];
  /** By address: the time of the last sample before the aircraft was last heard. */
  readonly #heardAtMs = new Map<number, number>();
  #sampled = { atMs: performance.now(), frames: 0, rejected: 0 };
  #history?: RateHistory;
  #drop: ReceptionDrop | null = null;

  constructor(private readonly role: Role, private readonly counters: IntakeCounters) {
    role.onStop(() => this.#close());
    role.every(SAMPLE_EVERY_MS, "keeping the history of rates", () => {
      this.#sample();
      if (this.#waiting.length >= SAMPLES_PER_WRITE) this.#write();
    });
    role.report(({ detail }) => this.#drop && (detail.reception_drop = this.#drop));
    role.api.route(
      {
        method: "GET",
        path: "/api/console/own-rates",
        summary: "This receiver's frames, aircraft and rejected input over time",
        query: RATES_QUERY,
        reply: RATES_BY_STATION,
      },
      ({ query: { from_ms = -Infinity, to_ms = Infinity } }) => {
        this.#sample();
        this.#writeOrWarn();
        const rates = this.#open().rates(from_ms / 1000, to_ms / 1000, Date.now() / 1000);
        return { stations: [{ name: receiverNameOf(role.settings), rates }] };
      },
    );
  }

  hear(batches: readonly Batch[]): void {
    for (const { address } of batches) this.#heardAtMs.set(address, this.#sampled.atMs);
  }

  #sample(): void {
    const before = this.#sampled;
    const now = {
      atMs: performance.now(),
      frames: this.counters.received,
      rejected: rejectedIn(this.counters),
    };
    const seconds = (now.atMs - before.atMs) / 1000;
    if (seconds < 1) return;
    for (const [address, atMs] of this.#heardAtMs) {
      if (before.atMs - atMs > IN_VIEW_MS - SAMPLE_EVERY_MS) this.#heardAtMs.delete(address);
    }
    this.#sampled = now;
    this.#waiting.push({
      atSeconds: Date.now() / 1000 - seconds / 2,
      seconds,
      frames: now.frames - before.frames,
      rejected: now.rejected - before.rejected,
      aircraft: this.#heardAtMs.size,
    });
    if (this.#waiting.length > MAX_WAITING_SAMPLES) this.#waiting.shift();
  }

  /** A lock held by another program must not keep the sockets waiting. */
  #open(): RateHistory {
    return this.#history ??= new RateHistory(this.role.dataDir, {
      busyTimeoutMs: 20,
      onDamage: this.role.noteDamage,
    });
  }

  #write(): void {
    this.#open().add(this.#waiting);
    this.#waiting.length = 0;
    this.#drop = this.#open().dropAt(Date.now() / 1000, new Zone(timeZoneOf(this.role.settings)));
  }

  #writeOrWarn(): void {
    try {
      this.#write();
    } catch (error) {
      log.warnRarely(`the latest rates were not saved: ${messageOf(error)}`, "rates");
    }
  }

  #close(): void {
    this.#sample();
    this.#writeOrWarn();
    this.#history?.close();
  }
}
