import { setImmediate } from "node:timers/promises";
import { type Archiver, noOutcomes, type Outcome } from "../archiver/archiver.ts";
import { Failure, StorageFailure } from "../base/errors.ts";
import { closedFlight } from "../processor/outbox.ts";
import type { Processor } from "../processor/processor.ts";
import type { Batch } from "../protocol/batch.ts";
import type { IntakeCounters } from "../receiver/batcher.ts";
import type { Recording } from "../recordings/recording.ts";
import { FlightWrites } from "./flight_writes.ts";
import type { Overlap } from "./overlap.ts";
import type { RecordingEdges } from "./recording_batcher.ts";
import { storeOrName } from "./storing.ts";
import { type FrameWindow, type HeardBy, readWindows, type WindowSink } from "./windows.ts";

const COMMIT_AT_BYTES = 1024 * 1024;

function fallWithin(batches: readonly Batch[], { earliest, latest }: RecordingEdges): boolean {
  return batches.some(({ baseUs, lastUs }) => lastUs > earliest.timeUs && baseUs < latest.timeUs);
}

/** Rethrows a failure of the archive or of the shared state as one that cannot pass for damage in the recording. */
function throwAsStorageFailure(cause: unknown): never {
  const isUnmarked = cause instanceof Failure && !(cause instanceof StorageFailure);
  throw isUnmarked ? new StorageFailure(cause.message, { cause }) : cause;
}

/** Runs recordings through the receiver's, the processor's and the archiver's code, on the recordings' clock. */
export class Importer {
  readonly frames: IntakeCounters = { received: 0, rejected: {} };
  readonly flights: Record<Outcome, number> = noOutcomes();
  /** Flights that belong in an object that cannot be read. */
  flightsRefused = 0;
  /** Flights with no track, because their surface positions cannot be placed without the station's. */
  flightsNeedingStation = 0;
  readonly #writes = new FlightWrites();
  /** The earlier recordings whose flights may still be open. */
  #unfinished: RecordingEdges[] = [];

  constructor(
    private readonly processor: Processor,
    private readonly archiver: Archiver,
    readonly heardBy: HeardBy,
    private readonly overlap?: Overlap,
    /** Is called after each step that leaves much garbage. */
    private readonly keepMemory: () => void = () => {},
  ) {}

  /** Tracks a whole recording. `hasTrueTimes` says that any other import of the same frames gives them the same times. */
  read(
    recording: Recording,
    name: string,
    onProgress: () => void,
    hasTrueTimes: boolean = recording.timing === "recorded",
  ): Promise<void> {
    const { heardBy, frames: counters } = this;
    return this.track(
      (sink) =>
        readWindows(recording, { name, heardBy, counters }, (windows) => sink(windows).then(onProgress)),
      hasTrueTimes,
    );
  }

  /**
   * Tracks a recording that is read elsewhere, such as in another thread. `read` gives the windows of frames to its
   * sink.
   */
  async track(read: (sink: WindowSink) => Promise<void>, hasTrueTimes: boolean): Promise<void> {
    this.processor.tracker.clocks.expectNewStreams();
    // `Overlap` keeps this object, and reads the edges from it whenever a flight closes.
    let edges: RecordingEdges | undefined;
    try {
      await read(async (windows) => {
        for (const window of windows) {
          edges = Object.assign(edges ?? {}, window.edges);
          await this.#accept({ batches: window.batches, edges }, hasTrueTimes).catch(throwAsStorageFailure);
        }
      });
    } finally {
      // The next recording looks in the archive for frames that it shares with this one, even if a fault cut this one short.
      if (edges) this.#unfinished.push(edges);
      await this.#writes.untilIdle().catch(throwAsStorageFailure);
    }
  }

  /** Closes and archives every flight. */
  async finish(): Promise<void> {
    try {
      do await this.#commit(); while (this.processor.closeSomeFlights("end_of_recording"));
      await this.#writes.untilIdle();
    } catch (error) {
      throwAsStorageFailure(error);
    }
    this.#unfinished = [];
    this.overlap?.forgetLookUps();
  }

  async #accept({ batches, edges }: FrameWindow, hasTrueTimes: boolean): Promise<void> {
    const { processor } = this;
    // Frames are recognised in the archive, so the flights of a recording that this one overlaps must be there.
    if (this.overlap && this.#unfinished.some((earlier) => fallWithin(batches, earlier))) await this.finish();
    this.overlap?.note(batches, edges, hasTrueTimes);
    // A processor with a journal holds on to the batches, whose bytes are about to be overwritten.
    for (const batch of batches) {
      processor.accept(processor.hasJournal ? { ...batch, bytes: batch.bytes.slice() } : batch);
    }
    // Waiting for the look-ups lets rules see an aircraft's details as early as they would in a live flight.
    for (const observer of processor.tracker.observers) await observer.settled?.();
    // Reading a file never waits, so the writes would not get on without this turn of the event loop.
    if (!this.#writes.isIdle) await setImmediate();
    if (processor.uncommittedBytes < COMMIT_AT_BYTES) return;
    processor.closeSilentFlights();
    await this.#commit();
  }

  /** A flight leaves the outbox before it is written, since an import that fails is simply run again. */
  async #commit(): Promise<void> {
    const { processor } = this;
    processor.commit();
    this.keepMemory();
    const items = processor.store.outbox.oldest(Infinity);
    for (const item of items) {
      await this.#writes.untilRoom();
      const flight = await closedFlight(processor, item);
      if (flight.summary.needs_station) this.flightsNeedingStation++;
      this.overlap?.settle(flight.summary);
      this.#writes.start(flight.summary.aircraft.icao_hex, async () => {
        const outcome = await storeOrName(this.archiver, flight);
        if (outcome) this.flights[outcome]++;
        else this.flightsRefused++;
        this.keepMemory();
      });
    }
    if (items.length > 0) processor.store.removeFromOutbox(items);
  }
}
