import { messageOf, Unusable } from "../base/errors.ts";
import type { Alert, DestinationStatus } from "../protocol/alert.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import { Doorbell, sleep } from "../runtime/wait.ts";
import { decodeAlert } from "./body.ts";
import { type Destination, namesOf, RateLimited } from "./destination.ts";
import type { AlertJournal, Fate } from "./journal.ts";

const IDLE_MS = 60_000;
/** During a pause, the alerts that have expired are dropped this often. */
const EXPIRY_CHECK_MS = 1_000;
/** A send under way may finish when the role stops, or the alert would come again after the restart. */
const STOP_GRACE_MS = 2_000;

/** Takes the journal's alerts to one destination: emergencies first, and the others in order. */
export class Courier {
  readonly doorbell: Doorbell = new Doorbell();
  readonly #abandon = new AbortController();
  readonly #running: Promise<void>;
  readonly #totalsAtStart: { sent: number; dropped: number };
  #hasTried = false;
  /** The latest refusal that called for a pause. Both times are on the clock of `performance.now()`. */
  #limit: { reason: string; pausedUntilMs: number; endsAtMs: number } | null = null;

  constructor(
    readonly destination: Destination,
    private readonly journal: AlertJournal,
    private readonly maxWaitMs: number,
    private readonly signal: AbortSignal,
  ) {
    journal.name(destination.key, destination.health.name);
    this.#totalsAtStart = journal.totals(destination.key);
    this.#running = keepRunning(() => this.#deliverNext(), {
      signal,
      idleMs: IDLE_MS,
      doorbell: this.doorbell,
      recovered: destination.recovered,
      backoff: new Backoff(500, 15_000),
      onError: (error) => log.debug(`an alert waits for ${destination.health.name}: ${messageOf(error)}`),
    });
  }

  status(): DestinationStatus {
    const { key, health, recovered } = this.destination;
    const { available, detail } = health.status();
    const { sent, dropped } = this.journal.totals(key);
    return {
      ...namesOf(this.destination),
      available,
      detail,
      waiting: this.journal.waiting(key),
      sent: sent - this.#totalsAtStart.sent,
      dropped: dropped - this.#totalsAtStart.dropped,
      // A destination that keeps a connection has been tried as soon as it connects, even without an alert.
      tried: recovered ? health.hasBeenTried : this.#hasTried,
      sent_total: sent,
      dropped_total: dropped,
    };
  }

  /** Call once the signal has aborted. */
  async stopped(): Promise<void> {
    const timer = setTimeout(() => this.#abandon.abort(), STOP_GRACE_MS);
    await this.#running;
    clearTimeout(timer);
  }

  async #deliverNext(): Promise<"again" | "idle"> {
    const { key, health } = this.destination;
    const item = this.journal.next(key);
    if (!item) {
      // No alert is left to find out that the limit has ended, so the status is cleared here.
      if (this.#limit && this.#limit.endsAtMs <= performance.now()) health.up();
      return "idle";
    }
    if (this.journal.overtaken(key) > 0) this.#warnOfDrop("too many were waiting");
    let fate: Fate = { fate: "sent", detail: null };
    try {
      const alert = decodeAlert(item.body);
      const expiry = this.#expiryOf(alert);
      const pauseMs = this.#pauseMs();
      if (expiry) fate = expiry;
      else if (pauseMs > 0) {
        await sleep(Math.min(pauseMs, EXPIRY_CHECK_MS), this.signal);
        return "again";
      } else {
        await this.destination.send(alert, item.body, this.#abandon.signal);
        this.#hasTried = true;
        health.up();
      }
    } catch (error) {
      if (this.#abandon.signal.aborted) return "idle";
      this.#noteFailure(error);
      if (error instanceof RateLimited) return "again";
      if (!(error instanceof Unusable)) throw error;
      fate = { fate: "refused", detail: error.message };
    }
    if (fate.detail) this.#warnOfDrop(fate.detail);
    this.#settle(item.id, fate);
    return "again";
  }

  #noteFailure(error: unknown): void {
    this.#hasTried = true;
    // A destination that tells when it has recovered reports its own outages, with their causes.
    if (!this.destination.recovered) this.destination.health.down(error);
    if (error instanceof RateLimited) {
      const nowMs = performance.now();
      this.#limit = {
        reason: error.reason,
        pausedUntilMs: nowMs + error.waitMs,
        endsAtMs: nowMs + error.endsInMs,
      };
    } else if (this.#limit) {
      // The status now shows this failure, and the end of the earlier limit must not clear it.
      this.#limit.endsAtMs = Infinity;
    }
  }

  #pauseMs(): number {
    return Math.max(this.destination.pauseMs?.() ?? 0, (this.#limit?.pausedUntilMs ?? 0) - performance.now());
  }

  /** Null while the alert may still be sent. */
  #expiryOf({ alerted_at }: Alert): Fate | null {
    const waitedMs = Date.now() - Date.parse(alerted_at);
    if (!(waitedMs > this.maxWaitMs)) return null;
    const limit = this.#limit;
    const wasHeldUp = limit && limit.pausedUntilMs > performance.now() - waitedMs;
    const cause = wasHeldUp ? `, since the destination took no alerts: ${limit.reason}` : "";
    return { fate: "expired", detail: `the alert waited longer than ALERT_MAX_WAIT_SECONDS${cause}` };
  }

  #warnOfDrop(reason: string): void {
    log.warnRarely(`an alert for ${this.destination.health.name} is dropped: ${reason}`);
  }

  #settle(id: number, fate: Fate): void {
    try {
      this.journal.settle(this.destination.key, id, fate);
    } catch (error) {
      log.warnRarely(`a restart may repeat some alerts: ${messageOf(error)}`);
    }
  }
}
