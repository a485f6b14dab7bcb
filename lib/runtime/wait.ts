/** Resolves after `ms`, or at once when `signal` aborts. It never rejects: check the signal. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
  });
}

/** Polls `condition` until it holds. False when it has not held within `limitMs`. */
export async function holdsWithin(
  limitMs: number,
  pollMs: number,
  condition: () => boolean | Promise<boolean>,
): Promise<boolean> {
  const endMs = performance.now() + limitMs;
  while (performance.now() < endMs) {
    if (await condition()) return true;
    await sleep(pollMs);
  }
  return false;
}

/** Lets sockets, timers and the console run between two slices of synchronous work. */
export function yieldToEventLoop(): Promise<void> {
  return sleep(0);
}

/** Rejects when `work` takes longer than `ms`. The work itself is not cancelled. */
export function withTimeout<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${what} took more than ${ms / 1000} s`)), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Wakes one waiting loop. A ring that comes while nobody waits ends the next wait at once. */
export class Doorbell {
  #rung = false;
  #waiting: AbortController | null = null;

  ring(): void {
    this.#rung = true;
    this.#waiting?.abort();
  }

  async wait(atMostMs: number, signal?: AbortSignal): Promise<void> {
    if (!this.#rung && !signal?.aborted) {
      const waiting = this.#waiting = new AbortController();
      const stop = (): void => waiting.abort();
      signal?.addEventListener("abort", stop);
      await sleep(atMostMs, waiting.signal);
      signal?.removeEventListener("abort", stop);
      this.#waiting = null;
    }
    this.#rung = false;
  }
}

/** Each turn of the event loop idles for 2 ms, so shorter slices would slow the work noticeably. */
const SLICE_MS = 30;

/** Returns a function for long synchronous work to await often. It lets other work run after each slice. */
export function slicer(): () => Promise<void> | undefined {
  let sliceEndMs = performance.now() + SLICE_MS;
  return () =>
    performance.now() < sliceEndMs
      ? undefined
      : yieldToEventLoop().then(() => void (sliceEndMs = performance.now() + SLICE_MS));
}
