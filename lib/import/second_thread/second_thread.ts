/**
 * A second thread for an import of recordings. The thread reads ahead in a recording, and turns closed flights into
 * gzipped JSON. Tracking, and every database and object, stay with the main thread, so the archive is the same.
 * `reindex` uses the thread to decode records.
 */
import { proxy, type Remote, wrap } from "comlink";
import { type IndexedParts, indexedPartsOf } from "../../archive/record_rows.ts";
import { encodeObject } from "../../archive/record_writer.ts";
import { Failure } from "../../base/errors.ts";
import { splitBatches } from "../../protocol/batch.ts";
import type { PackedFlight } from "../../protocol/tracks.ts";
import type { Settings } from "../../runtime/settings/table.ts";
import type { FrameWindow, HeardBy } from "../windows.ts";
import type { JOBS, Parcel, ReadOrder } from "./jobs.ts";

/** With this many flights waiting for the second thread, the main thread does the next one itself. */
const MAX_WAITING_FLIGHTS = 12;

/** Gets a recording's next windows, and how far the reading had come after them. */
type ParcelSink = (windows: FrameWindow[], progress: Omit<Parcel, "windows">) => Promise<void>;

function windowsIn({ windows }: Parcel, heardBy: HeardBy): FrameWindow[] {
  return windows.map(({ joinedBatches, edges }) => {
    const batches = splitBatches(joinedBatches);
    // A batch's bytes have the station's position only to about a metre, so the exact one is put back.
    const origin = { ...batches[0].origin, ...heardBy };
    for (const batch of batches) {
      batch.origin = origin;
      batch.isChecked = true;
    }
    return { batches, edges };
  });
}

export class SecondThread implements Disposable {
  // lib/release/bundle.ts puts the thread's bundled code in the place of this address.
  readonly #worker = new Worker(import.meta.resolve("./thread_main.ts"), { type: "module" });
  readonly #jobs: Remote<typeof JOBS> = wrap(this.#worker);
  #waitingFlights = 0;

  constructor(private readonly logLevel: Settings["LOG_LEVEL"]) {}

  /** Reads a whole recording. The next call of `sink` waits for the one before. */
  async read(order: ReadOrder, sink: ParcelSink): Promise<void> {
    await this.#jobs.setLogLevel(this.logLevel);
    let taken = Promise.resolve();
    const deliver = (parcel: Parcel): Promise<void> =>
      taken = taken.then(() => sink(windowsIn(parcel, order.heardBy), parcel));
    // The sink's own error is thrown here, in place of the copy that has been to the other thread and back.
    const fault = await this.#jobs.read(order, proxy(deliver)).finally(() => taken);
    if (fault !== null) throw new Failure(fault);
  }

  /** As `encodeObject`. */
  async encode(flight: PackedFlight): Promise<Uint8Array> {
    return await this.#unlessBusy(() => this.#jobs.encode(flight)) ?? encodeObject(flight);
  }

  /** As `indexedPartsOf`. A record that fails is decoded again here, since an error loses its class between threads. */
  async decode(object: Uint8Array): Promise<IndexedParts> {
    const job = (): Promise<IndexedParts | null> => this.#jobs.indexedPartsOf(object).catch(() => null);
    return await this.#unlessBusy(job) ?? indexedPartsOf(object);
  }

  async #unlessBusy<Result>(job: () => Promise<Result>): Promise<Result | null> {
    if (this.#waitingFlights >= MAX_WAITING_FLIGHTS) return null;
    this.#waitingFlights++;
    try {
      return await job();
    } finally {
      this.#waitingFlights--;
    }
  }

  [Symbol.dispose](): void {
    this.#worker.terminate();
  }
}
