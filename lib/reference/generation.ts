import { Failure } from "../base/errors.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { DATA_PREFIX, readDatasets } from "./datasets.ts";
import { type Entry, SortedRun } from "./sorted_run.ts";

const LEASE_PREFIX = "reference:loading:";
/** Until this runs out, the rows of a load that was killed are not told from those of one under way. */
const LEASE_MS = 10 * 60_000;
const RENEW_AFTER_MS = 60_000;
const ENTRIES_PER_WRITE = 2_000;

/** The hashes that one load writes. Nothing reads them until the list of data sets names them. */
export class Staging {
  /** Short, because SQLite repeats it in every row. */
  readonly #id = crypto.randomUUID().slice(-10);
  readonly #waiting = new Map<string, SortedRun>();
  #renewedAtMs = performance.now();

  private constructor(private readonly state: SharedState) {}

  static async begin(state: SharedState): Promise<Staging> {
    const staging = new Staging(state);
    await state.set(LEASE_PREFIX + staging.#id, "1", LEASE_MS);
    return staging;
  }

  newGeneration(): string {
    const generation = `${this.#id}:${this.#waiting.size}`;
    this.#waiting.set(generation, new SortedRun());
    return generation;
  }

  add(generation: string, entries: readonly Entry[]): void {
    const waiting = this.#waiting.get(generation)!;
    for (const entry of entries) waiting.add(entry);
  }

  /** Writes what has grown to a batch. */
  async keepUp(): Promise<void> {
    for (const [generation, run] of this.#waiting) if (run.isFull) await this.#write(generation, run);
    if (performance.now() - this.#renewedAtMs > RENEW_AFTER_MS) await this.#renew();
  }

  /** Writes the rest, and makes sure that nothing written before has been lost. */
  async complete(): Promise<void> {
    for (const [generation, run] of this.#waiting) await this.#write(generation, run);
    await this.#renew();
  }

  /** From now on, whatever the list of data sets does not name may be removed. */
  async release(): Promise<void> {
    await this.state.delete(LEASE_PREFIX + this.#id);
  }

  async #write(generation: string, run: SortedRun): Promise<void> {
    const batch: Entry[] = [];
    for (const entry of run.drain()) {
      batch.push(entry);
      if (batch.length < ENTRIES_PER_WRITE) continue;
      await this.state.hashSet(DATA_PREFIX + generation, batch.splice(0));
      await yieldToEventLoop();
    }
    if (batch.length > 0) await this.state.hashSet(DATA_PREFIX + generation, batch);
  }

  async #renew(): Promise<void> {
    if (!await this.state.compareAndSet(LEASE_PREFIX + this.#id, "1", "1", LEASE_MS)) {
      throw new Failure(
        `${this.state.health.name} lost the rows written so far, as in a restart: load again`,
      );
    }
    this.#renewedAtMs = performance.now();
  }
}

/** Removes the generations that were replaced, and those of loads that failed. */
export async function removeUnusedGenerations(state: SharedState): Promise<void> {
  for (const key of await state.keys(DATA_PREFIX)) {
    const generation = key.slice(DATA_PREFIX.length);
    // In this order: a load enters its generations in the list before it gives up its lease.
    if (await state.get(LEASE_PREFIX + generation.split(":")[0]) !== null) continue;
    if ((await readDatasets(state)).every((dataset) => dataset.generation !== generation)) {
      await state.delete(key);
    }
  }
}
