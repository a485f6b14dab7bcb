/** Reads the paths that the index lacks from the archive, as after an upgrade. */
import { messageOf } from "../base/errors.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { concernsOneObject, type PatienceOptions, PatientReader } from "../objects/patient_reader.ts";
import { parseTime } from "../protocol/time.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import { dayOf } from "../tables/layout.ts";
import { Tables } from "../tables/tables.ts";
import { BLOCK_ROWS } from "./columns.ts";
import type { FlightIndex, IndexRow } from "./flight_index.ts";
import { type Path, pathOfOutline, pathOfPositions } from "./path.ts";
import { rowsOfObject } from "./record_rows.ts";

/** The number is small, since these records are fetched together and then decoded without a pause. */
const FLIGHTS_PER_READ = 8;
const FLIGHTS_PER_COMMIT = 128;

export interface WaitingPathsOptions extends PatienceOptions {
  onUnreadable(key: string, reason: string): void;
}

class PathReader {
  readonly #reader: PatientReader;
  readonly #tables: Tables;

  constructor(objects: ObjectStore, private readonly options: WaitingPathsOptions) {
    this.#reader = new PatientReader(objects, options);
    this.#tables = new Tables(objects);
  }

  /**
   * Adds to `paths`, by key, the rows' paths that can be read. The tables stand in for a record that is gone or
   * damaged.
   */
  async read(rows: readonly IndexRow[], paths: Map<string, Path>): Promise<void> {
    const faults = new Map<string, string>();
    const noteFault = (key: string, error: unknown): null => {
      if (!concernsOneObject(error)) throw error;
      faults.getOrInsert(key, messageOf(error));
      return null;
    };
    await this.#reader.readEach(rows.map(({ key }) => key), (key, outcome) => {
      try {
        if ("error" in outcome) throw outcome.error;
        const record = outcome.bytes && rowsOfObject(outcome.bytes);
        if (record) paths.set(key, pathOfPositions(record.positions, record.summary));
      } catch (error) {
        noteFault(key, error);
      }
    });
    for (const { key, summary } of rows.filter(({ key }) => !paths.has(key))) {
      const day = dayOf(parseTime(summary.first_message));
      const outline = await this.#reader.retrying(() => this.#tables.pathOf(day, summary._id))
        .catch((error) => noteFault(key, error));
      if (outline) {
        paths.set(key, pathOfOutline(outline));
      } else {
        const reason = faults.get(key) ?? "the archive has neither that record nor a table with its flight";
        this.options.onUnreadable(key, reason);
      }
    }
  }
}

/**
 * Indexes the missing paths, the newest flights first, and returns how many were read. A run that is stopped keeps what
 * it committed.
 */
export async function indexWaitingPaths(
  index: FlightIndex,
  objects: ObjectStore,
  options: WaitingPathsOptions,
): Promise<number> {
  const reader = new PathReader(objects, options);
  const pause = async (): Promise<void> => {
    await yieldToEventLoop();
    options.signal?.throwIfAborted();
  };
  let blockInHand: number | null = null;
  for (let readCount = 0;;) {
    for (const block of index.paths.incompleteBlocks()) {
      if (block === blockInHand) continue;
      index.paths.completeBlock(block);
      await pause();
    }
    const rows = index.paths.waiting(FLIGHTS_PER_COMMIT);
    if (rows.length === 0 && blockInHand === null) return readCount;
    const paths = new Map<string, Path>();
    for (let at = 0; at < rows.length; at += FLIGHTS_PER_READ) {
      await reader.read(rows.slice(at, at + FLIGHTS_PER_READ), paths);
      await pause();
    }
    index.transaction(() => {
      for (const row of rows) {
        if (paths.has(row.key)) index.paths.add(row, paths.get(row.key)!);
        else index.paths.markUnreadable(row);
      }
    });
    readCount += rows.filter(({ key }) => paths.has(key)).length;
    blockInHand = rows.length > 0 ? Math.floor(rows.at(-1)!.number / BLOCK_ROWS) : null;
  }
}
