import { setImmediate } from "node:timers/promises";

interface Timer {
  dueMs: number;
  everyMs: number | null;
  run(): void;
}

/** Replaces the timers and `performance.now`, so that minutes pass in a moment and in a fixed order. */
export class VirtualTime implements Disposable {
  readonly #timers = new Map<number, Timer>();
  readonly #working = new Set<Promise<unknown>>();
  readonly #real = { setTimeout, setInterval, clearTimeout, clearInterval };
  #nowMs = Math.ceil(performance.now());
  #lastId = 0;

  constructor() {
    const set = (repeats: boolean) => (run: () => void, ms = 0): number => {
      const delayMs = Math.max(1, ms);
      this.#timers.set(++this.#lastId, {
        dueMs: this.#nowMs + delayMs,
        everyMs: repeats ? delayMs : null,
        run,
      });
      return this.#lastId;
    };
    const clear = (id: number): void => void this.#timers.delete(id);
    Object.assign(globalThis, {
      setTimeout: set(false),
      setInterval: set(true),
      clearTimeout: clear,
      clearInterval: clear,
    });
    performance.now = () => this.#nowMs;
  }

  /** Time stands still until real input or output has finished. */
  standStillFor<Value>(work: Promise<Value>): Promise<Value> {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => this.#working.delete(settled));
    this.#working.add(settled);
    return work;
  }

  /** Runs timers until `work` settles. Rejects when it has not after `limitMs`. */
  async run<Value>(work: Promise<Value>, limitMs: number): Promise<Value> {
    let isSettled = false;
    work.catch(() => {}).then(() => isSettled = true);
    for (const endMs = this.#nowMs + limitMs;; this.#fireNext()) {
      do {
        await Promise.all(this.#working);
        await setImmediate();
      } while (this.#working.size > 0);
      if (isSettled) return work;
      if (this.#nowMs > endMs || this.#timers.size === 0) {
        throw new Error(`stuck for ${limitMs} ms of virtual time`);
      }
    }
  }

  [Symbol.dispose](): void {
    Object.assign(globalThis, this.#real);
    Reflect.deleteProperty(performance, "now");
  }

  #fireNext(): void {
    const [id, timer] = this.#timers.entries().reduce((a, b) => b[1].dueMs < a[1].dueMs ? b : a);
    this.#nowMs = timer.dueMs;
    if (timer.everyMs === null) this.#timers.delete(id);
    else timer.dueMs += timer.everyMs;
    timer.run();
  }
}
