import { Failure } from "../runtime/errors.ts";
import type { SharedState } from "../state/shared_state.ts";
import { DATA_PREFIX, readDatasets } from "./datasets.ts";

const LEASE_PREFIX = "reference:loading:";
/** Until this runs out, the rows of a load that was killed are not told from those of one under way. */
const LEASE_MS = 10 * 60_000;
const RENEW_AFTER_MS = 60_000;
const ENTRIES_PER_WRITE = 5_000;

export type Entry = readonly [field: string, value: string];

/** The hashes that one load writes. Nothing reads them until the list of data sets names them. */
export class Staging {
  /** Short, because SQLite repeats it in every row. */
  readonly #id = crypto.randomUUID().slice(-10);
  readonly #waiting = new Map<string, Entry[]>();
  #renewedAtMs = performance.now();

  private constructor(private readonly state: SharedState) {}

  static async begin(state: SharedState): Promise<Staging> {
    const staging = new Staging(state);
    await state.set(LEASE_PREFIX + staging.#id, "1", LEASE_MS);
    return staging;
  }

  newGeneration(): string {
    const generation = `${this.#id}:${this.#waiting.size}`;
    this.#waiting.set(generation, []);
    return generation;
  }

  add(generation: string, entries: readonly Entry[]): void {
    this.#waiting.get(generation)!.push(...entries);
  }

  /** Writes what has grown to a batch. */
  async keepUp(): Promise<void> {
    await this.#write(ENTRIES_PER_WRITE);
    if (performance.now() - this.#renewedAtMs > RENEW_AFTER_MS) await this.#renew();
  }

  /** Writes the rest, and makes sure that nothing written before has been lost. */
  async complete(): Promise<void> {
    await this.#write(1);
    await this.#renew();
  }

  /** From now on, whatever the list of data sets does not name may be removed. */
  async release(): Promise<void> {
    await this.state.delete(LEASE_PREFIX + this.#id);
  }

  async #write(atLeast: number): Promise<void> {
    for (const [generation, entries] of this.#waiting) {
      while (entries.length >= atLeast) {
        await this.state.hashSet(DATA_PREFIX + generation, entries.splice(0, ENTRIES_PER_WRITE));
      }
    }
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
