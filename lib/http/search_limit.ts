import { setBounded } from "../protocol/bounded_map.ts";
import { HttpError } from "./http_error.ts";

/** The searches that one address may make in a minute, and that all may make together. They may all come at once. */
const EACH_PER_MINUTE = 60;
const ALL_PER_MINUTE = 240;
const MAX_ADDRESSES = 1_000;
const WINDOW_MS = 60_000;

/**
 * Limits the searches of each viewer's address, and of all viewers together, so that searches cannot starve
 * recording.
 */
export class SearchLimit {
  /**
   * Each search moves the time at which an allowance is whole again. A search that would move it over a minute ahead
   * is refused.
   */
  readonly #wholeAtMs = new Map<string, number>();
  #allWholeAtMs = 0;

  /** Counts one search, or throws a 429. */
  take(address: string, nowMs: number = performance.now()): void {
    const ownMs = Math.max(nowMs, this.#wholeAtMs.get(address) ?? 0) + WINDOW_MS / EACH_PER_MINUTE;
    const allMs = Math.max(nowMs, this.#allWholeAtMs) + WINDOW_MS / ALL_PER_MINUTE;
    const waitMs = Math.round(Math.max(ownMs, allMs) - nowMs - WINDOW_MS);
    if (waitMs > 0) {
      const seconds = String(Math.ceil(waitMs / 1000));
      throw new HttpError(429, `viewers have searched too often; try again in ${seconds} s`, {
        "retry-after": seconds,
      });
    }
    setBounded(this.#wholeAtMs, address, ownMs, MAX_ADDRESSES);
    this.#allWholeAtMs = allMs;
  }
}
