/** Reads of very many objects, which run side by side and outlast the faults that any long job meets. */
import { Failure, Unusable } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { Backoff } from "../runtime/retry.ts";
import { sleep } from "../runtime/wait.ts";
import {
  AccessDenied,
  MAX_PARALLEL_READS,
  ObjectChanged,
  type ObjectStore,
  StoreAway,
} from "./object_store.ts";

const MIN_PARALLEL_READS = 4;
const PATIENCE_MS = 300_000;

export interface PatienceOptions {
  signal?: AbortSignal;
  /** How long the store may fail without a break. */
  patienceMs?: number;
}

/** What a read gave: the bytes, null for no object, or the error that no retry will mend. */
export type ReadOutcome = { bytes: Uint8Array | null } | { error: unknown };

/** The next read waits for the promise, if there is one, so that objects do not pile up in memory. */
type Taker = (key: string, outcome: ReadOutcome) => Promise<void> | void;

export class PatientReader {
  readonly #backoff = new Backoff(100, 15_000);
  #parallel = MAX_PARALLEL_READS;
  /** Null until the store has first answered: a fault before that is likely a wrong setting, and is told at once. */
  #answeredAtMs: number | null = null;
  #readableKey: string | null = null;

  constructor(private readonly objects: ObjectStore, private readonly options: PatienceOptions) {}

  /** As `ObjectStore.list`. After a fault it goes on from the last key. */
  async *list(prefix: string, after?: string): AsyncGenerator<string> {
    while (true) {
      try {
        for await (after of this.objects.list(prefix, after)) {
          this.#noteAnswer();
          yield after;
        }
        return this.#noteAnswer();
      } catch (error) {
        if (!(error instanceof StoreAway) || !await this.#waitOut(error)) throw error;
      }
    }
  }

  /** Runs `work` again after an outage, and after a file that it was reading has been replaced. */
  async retrying<Result>(work: () => Promise<Result>): Promise<Result> {
    while (true) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof ObjectChanged || error instanceof StoreAway && await this.#waitOut(error))) {
          throw error;
        }
      }
    }
  }

  /** Calls `take` once for each key, in no particular order. Rejects when `take` throws, or the store stays away. */
  async readEach(keys: readonly string[], take: Taker): Promise<void> {
    const waiting = [...keys];
    while (waiting.length > 0) {
      const failed = await this.#readUntilFault(waiting, take);
      const [fault] = failed.values();
      // Fewer at a time suit both a service that says to slow down and a link that cannot carry them all.
      this.#parallel = fault
        ? Math.max(MIN_PARALLEL_READS, Math.ceil(this.#parallel / 2))
        : Math.min(MAX_PARALLEL_READS, this.#parallel * 2);
      if (!fault || await this.#waitOut(fault)) {
        waiting.push(...failed.keys());
        continue;
      }
      if (!await this.#readsOthers()) throw fault;
      for (const [key, error] of failed) await take(key, { error });
    }
  }

  /** Takes keys off `waiting` until there are none or a read fails. Returns the reads that may succeed later. */
  async #readUntilFault(
    waiting: string[],
    take: Taker,
  ): Promise<Map<string, StoreAway>> {
    const failed = new Map<string, StoreAway>();
    const work = async (): Promise<void> => {
      while (waiting.length > 0 && failed.size === 0) {
        this.#stopIfAsked();
        const key = waiting.shift()!;
        const outcome = await this.objects.get(key).then(
          (bytes) => ({ bytes }),
          (error: unknown) => ({ error }),
        );
        if ("error" in outcome && outcome.error instanceof StoreAway) {
          return void failed.set(key, outcome.error);
        }
        this.#noteAnswer();
        if ("bytes" in outcome) this.#readableKey = key;
        await take(key, outcome);
      }
    };
    const workers = Array.from({ length: this.#parallel }, () =>
      work().catch((error) => {
        waiting.length = 0;
        throw error;
      }));
    // Every worker has ended before an error is passed on.
    await Promise.allSettled(workers);
    await Promise.all(workers);
    return failed;
  }

  /** Tells an outage from objects that the store can never serve, which must not hold up all the rest. */
  async #readsOthers(): Promise<boolean> {
    if (this.#readableKey === null) return false;
    const [outcome] = await Promise.allSettled([this.objects.get(this.#readableKey)]);
    return outcome.status === "fulfilled";
  }

  #noteAnswer(): void {
    this.#answeredAtMs = performance.now();
    this.#backoff.reset();
  }

  /** Pauses before the next try. Returns false, without a pause, when the store has failed for too long. */
  async #waitOut(fault: StoreAway): Promise<boolean> {
    const { patienceMs = PATIENCE_MS, signal } = this.options;
    if (this.#answeredAtMs === null || performance.now() - this.#answeredAtMs > patienceMs) return false;
    log.warnRarely(`${fault.message}; trying again`, "reading the archive");
    await sleep(this.#backoff.nextMs(), signal);
    this.#stopIfAsked();
    return true;
  }

  #stopIfAsked(): void {
    if (this.options.signal?.aborted) throw new Failure(`reading ${this.objects.location} was stopped`);
  }
}

/** A `PatientReader` passes on a `StoreAway` only for an object that keeps failing while others can be read. */
export function concernsOneObject(error: unknown): boolean {
  return error instanceof Unusable || error instanceof AccessDenied || error instanceof StoreAway;
}
