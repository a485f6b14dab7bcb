import { type Doorbell, sleep } from "./wait.ts";

/** Doubling delays with jitter, so that a fleet does not come back in step. */
export class Backoff {
  #failures = 0;

  constructor(private readonly firstMs = 250, private readonly longestMs = 5_000) {}

  nextMs(): number {
    const delayMs = Math.min(this.longestMs, this.firstMs * 2 ** this.#failures++);
    return delayMs * (0.75 + Math.random() / 4);
  }

  reset(): void {
    this.#failures = 0;
  }
}

interface LoopOptions {
  signal: AbortSignal;
  /** Hears every failure. */
  onError(error: unknown): void;
  backoff?: Backoff;
  /** The pause after a step that found nothing to do. */
  idleMs?: number;
  /** Cuts a pause short: there is new work. */
  doorbell?: Doorbell;
  /** Cuts the pause after a failure short: the peer is back. */
  recovered?: Doorbell;
}

/**
 * The one retry loop. Runs `step` until the signal aborts: again at once when it returns "again",
 * after a pause when it returns anything else, and after a growing delay when it throws.
 */
export async function keepRunning(
  step: () => Promise<"again" | "idle" | void> | "again" | "idle" | void,
  options: LoopOptions,
): Promise<void> {
  const { signal, onError, backoff = new Backoff(), idleMs = 1_000 } = options;
  const pause = (ms: number, bell?: Doorbell): Promise<void> =>
    bell ? bell.wait(ms, signal) : sleep(ms, signal);
  while (!signal.aborted) {
    try {
      const outcome = await step();
      backoff.reset();
      await (outcome === "again" ? sleep(0) : pause(idleMs, options.doorbell));
    } catch (error) {
      onError(error);
      await pause(backoff.nextMs(), options.recovered);
    }
  }
}
