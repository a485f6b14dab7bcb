import type { Backoff } from "../runtime/retry.ts";
import type { Spool, SpooledItem } from "./spool.ts";

/**
 * Chooses the next item of a spool to work on, which is the oldest that has not failed. Failed items stay in the
 * spool and are tried again in turn, with growing pauses, so that one bad item holds up no other.
 */
export class Rota {
  /** The IDs of the failed items, in the order of their next tries. */
  readonly #failed = new Set<number>();
  /** Every item up to this ID that is still in the spool has failed. */
  #triedThroughId = 0;
  #retryAtMs = 0;

  constructor(private readonly spool: Spool, private readonly backoff: Backoff) {}

  get failedCount(): number {
    return this.#failed.size;
  }

  /** `inHand` has the IDs of the items that were given out, and have neither failed nor finished since. */
  next(inHand: ReadonlySet<number>): SpooledItem | undefined {
    const failed = performance.now() >= this.#retryAtMs ? this.#nextFailed(inHand) : undefined;
    if (failed) return failed;
    return this.spool.oldest(1, Infinity, Math.max(this.#triedThroughId, ...inHand))[0];
  }

  fail({ id }: SpooledItem): void {
    const wasRetry = this.#failed.delete(id);
    // The first failure starts a pause, and each failed retry a longer one. Other new failures leave the pause as it is.
    if (wasRetry || this.#failed.size === 0) {
      this.#retryAtMs = performance.now() + this.backoff.nextMs();
    }
    this.#failed.add(id);
    this.#triedThroughId = Math.max(this.#triedThroughId, id);
  }

  /** Removes the item from the spool. */
  finish(item: SpooledItem): void {
    this.spool.remove([item]);
    if (!this.#failed.has(item.id)) return;
    this.#forget(item.id);
    this.backoff.reset();
  }

  /** Forgets the failed items that have left the spool meanwhile. */
  #nextFailed(inHand: ReadonlySet<number>): SpooledItem | undefined {
    for (const id of this.#failed) {
      if (inHand.has(id)) continue;
      const [item] = this.spool.oldest(1, Infinity, id - 1);
      if (item?.id === id) return item;
      this.#forget(id);
    }
    return undefined;
  }

  #forget(id: number): void {
    this.#failed.delete(id);
    // The ID of a spool's last item is given out again once that item has gone.
    if (id === this.#triedThroughId) {
      this.#triedThroughId = this.#failed.values().reduce((a, b) => Math.max(a, b), 0);
    }
  }
}
