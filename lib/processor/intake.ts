import { messageOf, NewerFormat, StorageFailure, Unusable } from "../base/errors.ts";
import { looksLikeBatch, readBatchHeader } from "../protocol/batch.ts";
import { formatsHealth, Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import { type Consumer, type Delivery, FRAMES_PREFETCH } from "../transport/transport.ts";
import type { Processor } from "./processor.ts";
import type { PythonFrames } from "./python_frames.ts";

const TICK_MS = 250;
/** Each commit costs a few pages beyond its frames, so rarer ones wear a card less. */
const COMMIT_EVERY_MS = 2_000;
const COMMIT_AT_BYTES = 512 * 1024;
/** Looking for silent flights goes through every aircraft, and a heavy load brings dozens of commits a second. */
const CLOSE_SILENT_EVERY_MS = TICK_MS / 2;
/** What a failing disk may leave in memory before deliveries are paused. */
const MAX_UNCOMMITTED_BYTES = 32 * 1024 * 1024;
/** The outbox grows only while completed_flights.db is full. Then frames are better left in the queue. */
const MAX_OUTBOX_FLIGHTS = 20_000;

export interface IntakeParts {
  processor: Processor;
  consumer: Consumer;
  pythonFrames: PythonFrames;
  /** Keeps an unusable message, durably. */
  setAside(body: Uint8Array, cause: Unusable): void;
  onCommit(): void;
}

/** Feeds deliveries to a processor, decides when to commit, and acknowledges only what a commit has made safe. */
export class Intake {
  readonly disk: Health = new Health("The processor's disk", true);
  readonly formats: Health = formatsHealth();
  /** Deliveries that the processor has taken or set aside. */
  taken = 0;
  readonly #ticker: ReturnType<typeof setInterval>;
  /** Taken from the consumer, but not yet by the processor, because its disk failed or the first is too new. */
  #held: Delivery[] = [];
  #lastTaken: Delivery | null = null;
  #unacknowledged = 0;
  #tickAtMs = performance.now();
  #commitAtMs = performance.now();
  #deliveryAtMs = performance.now();
  #closeSilentAtMs = 0;
  #commitIsScheduled = false;
  #hurried = false;
  #suspended = false;
  #paused = false;
  #stopped = false;

  constructor(private readonly parts: IntakeParts) {
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
    parts.consumer.start((delivery) => this.#receive(delivery));
  }

  /** Since the last delivery. */
  get idleMs(): number {
    return performance.now() - this.#deliveryAtMs;
  }

  /** Throws `Unusable`. */
  accept(body: Uint8Array): void {
    const batch = looksLikeBatch(body) ? readBatchHeader(body) : this.parts.pythonFrames.read(body);
    if (batch) this.parts.processor.accept(batch);
  }

  /** Commits and acknowledges, or throws. */
  commit(): void {
    this.#commitAtMs = performance.now();
    this.parts.processor.commit();
    this.#lastTaken?.ackThrough();
    this.#lastTaken = null;
    this.#unacknowledged = 0;
    this.parts.onCommit();
  }

  /** From now on every delivery is committed at once, since its sender is waiting to stop. */
  hurry(): void {
    this.#hurried = true;
    this.#commitSoon();
  }

  async suspend(): Promise<void> {
    this.#suspended = true;
    await this.#followPressure();
    this.#commitSoon();
  }

  wake(): Promise<void> {
    this.#suspended = false;
    return this.#followPressure();
  }

  /** Later deliveries are ignored, and so stay with their sender. */
  stop(): void {
    this.#stopped = true;
    clearInterval(this.#ticker);
    this.commit();
  }

  #receive(delivery: Delivery): void {
    if (this.#stopped) return;
    this.#deliveryAtMs = performance.now();
    if (this.#held.length > 0 || !this.#take(delivery)) {
      this.#held.push(delivery);
      return;
    }
    const { processor } = this.parts;
    const isDue = processor.uncommittedBytes >= COMMIT_AT_BYTES ||
      this.#unacknowledged >= FRAMES_PREFETCH / 2;
    if (this.disk.available && (isDue || processor.hasAlerts || this.#hurried)) this.#commitSoon();
  }

  /**
   * False when the delivery must wait: for the disk, whose failure says nothing about the message, or for an upgrade.
   * Whatever else goes wrong would go wrong again, so the message is set aside.
   */
  #take(delivery: Delivery): boolean {
    try {
      try {
        this.accept(delivery.body);
      } catch (error) {
        if (error instanceof StorageFailure || error instanceof NewerFormat) throw error;
        const cause = error instanceof Unusable
          ? error
          : new Unusable(`tracking its frames failed: ${messageOf(error)}`, { cause: error });
        this.parts.setAside(delivery.body, cause);
      }
    } catch (error) {
      (error instanceof NewerFormat ? this.formats : this.disk).down(error);
      return false;
    }
    this.#lastTaken = delivery;
    this.#unacknowledged++;
    this.taken++;
    return true;
  }

  /** After the deliveries that arrived together. */
  #commitSoon(): void {
    if (this.#commitIsScheduled) return;
    this.#commitIsScheduled = true;
    queueMicrotask(() => {
      this.#commitIsScheduled = false;
      if (!this.#stopped) this.#tryToCommit();
    });
  }

  #tryToCommit(): void {
    try {
      this.#closeSilentFlightsIfDue();
      this.commit();
      this.parts.processor.forgetOldAirframes();
      if (this.#held.length === 0 || !this.formats.available) this.disk.up();
    } catch (error) {
      this.disk.down(error);
    }
  }

  #closeSilentFlightsIfDue(): void {
    const { processor } = this.parts;
    if (performance.now() < this.#closeSilentAtMs && !this.#hurried) return;
    processor.closeSilentFlights();
    this.#closeSilentAtMs = performance.now() + CLOSE_SILENT_EVERY_MS;
  }

  #tick(): void {
    const { processor, consumer } = this.parts;
    const nowMs = performance.now();
    // A process that was frozen has not been waiting.
    const elapsedMs = Math.min(nowMs - this.#tickAtMs, 4 * TICK_MS);
    this.#tickAtMs = nowMs;
    processor.elapse(elapsedMs, consumer.caughtUp && this.disk.available);

    const everyMs = Math.min(COMMIT_EVERY_MS, processor.tracker.ttlUs / 1000 / 4);
    const isUrgent = this.disk.available && (processor.hasAlerts || processor.hasHousekeeping);
    if (isUrgent || nowMs - this.#commitAtMs >= everyMs - TICK_MS / 2) {
      while (this.#held.length > 0 && this.#take(this.#held[0])) this.#held.shift();
      this.#tryToCommit();
    }
    this.#followPressure().catch((error) => log.warnRarely(`cannot pause deliveries: ${messageOf(error)}`));
  }

  async #followPressure(): Promise<void> {
    const { processor, consumer } = this.parts;
    const isOverfull = processor.store.outbox.depth > MAX_OUTBOX_FLIGHTS ||
      processor.uncommittedBytes > MAX_UNCOMMITTED_BYTES || this.#held.length > 0;
    if (isOverfull && this.formats.available) {
      log.warnRarely("frames are left in the queue until this processor has room on its disk");
    }
    const paused = this.#suspended || isOverfull;
    if (paused === this.#paused) return;
    this.#paused = paused;
    if (paused) await consumer.pause();
    else consumer.resume();
  }
}
