/** A commit, or the answer to a poll, that is no slower than this costs a store nothing. */
const FINE_DELAY_MS = 250;
/** A store that gets no traffic because it was slow is given another chance as the memory of that fades. */
const HALF_LIFE_MS = 10_000;

/** From 0 to 1: the share of room left, scaled down in step with any delay beyond what is fine. */
export function rate(freeShare: number, delayMs: number): number {
  const speed = Math.min(1, FINE_DELAY_MS / delayMs);
  return Math.round(Math.max(0, freeShare) * speed * 1000) / 1000;
}

/** A running average of how long something takes, which fades while nothing is measured. */
export class RecentDelay {
  #delayMs = 0;
  #measuredAtMs = 0;

  at(nowMs: number): number {
    return this.#delayMs * 0.5 ** ((nowMs - this.#measuredAtMs) / HALF_LIFE_MS);
  }

  record(tookMs: number, nowMs: number): void {
    this.#delayMs = 0.75 * this.at(nowMs) + 0.25 * tookMs;
    this.#measuredAtMs = nowMs;
  }
}
