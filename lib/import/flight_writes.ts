/**
 * The flights that an import is writing to the archive while it reads on. Different aircraft go side by side, which
 * hides a bucket's delay and lets a folder's syncs be shared. Invariant: one aircraft's writes run in the order in which
 * they were started, and once a write has failed, every later wait throws its error.
 */
const WRITES_AT_ONCE = 16;

export class FlightWrites {
  readonly #running = new Set<Promise<void>>();
  /** By address: the write that was started last, while it runs. */
  readonly #latest = new Map<string, Promise<void>>();
  readonly #errors: unknown[] = [];

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** Waits until another write may be started. */
  async untilRoom(): Promise<void> {
    if (this.#running.size >= WRITES_AT_ONCE) await Promise.race(this.#running);
    if (this.#errors.length > 0) await this.untilIdle();
  }

  async untilIdle(): Promise<void> {
    await Promise.all(this.#running);
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  start(icaoHex: string, write: () => Promise<void>): void {
    const running = Promise.resolve(this.#latest.get(icaoHex)).then(write)
      .catch((error) => void this.#errors.push(error))
      .finally(() => {
        this.#running.delete(running);
        if (this.#latest.get(icaoHex) === running) this.#latest.delete(icaoHex);
      });
    this.#running.add(running);
    this.#latest.set(icaoHex, running);
  }
}
