import { type Archiver, noOutcomes, type Outcome } from "../archiver/archiver.ts";
import { closedFlight } from "../processor/outbox.ts";
import type { Processor } from "../processor/processor.ts";
import type { Batch, Origin } from "../protocol/batch.ts";
import type { IntakeCounters } from "../receiver/batcher.ts";
import { describeLeap } from "../receiver/clock_steps.ts";
import type { Recording } from "../recordings/recording.ts";
import { log } from "../runtime/log.ts";
import { heapTrimmer } from "../runtime/small_heap.ts";
import type { Overlap, RecordingEdges } from "./overlap.ts";
import { RecordingBatcher } from "./recording_batcher.ts";
import { storeOrName } from "./storing.ts";

const COMMIT_AT_BYTES = 1024 * 1024;
const FLIGHTS_AT_ONCE = 16;
/** About a million frames. A shorter recording ends before its garbage matters. */
const COMMITS_PER_TRIM = 20;
/** A shorter leap forwards is a quiet night. */
const NOTICEABLE_LEAP_US = 86_400e6;

function fallWithin(batches: readonly Batch[], { earliest, latest }: RecordingEdges): boolean {
  return batches.some(({ baseUs, lastUs }) => lastUs > earliest.timeUs && baseUs < latest.timeUs);
}

/** Runs recordings through the receiver's, the processor's and the archiver's code, on the recordings' clock. */
export class Importer {
  readonly frames: IntakeCounters = { received: 0, rejected: {} };
  readonly flights: Record<Outcome, number> = noOutcomes();
  /** Flights that belong in an object that cannot be read. */
  flightsRefused = 0;
  /** Flights with no track, because their surface positions cannot be placed without the station's. */
  flightsNeedingStation = 0;
  readonly #windows: Batch[][] = [];
  /** The earlier recordings whose flights may still be open. */
  #unfinished: RecordingEdges[] = [];
  #commits = 0;
  #trimHeap?: () => void;

  constructor(
    private readonly processor: Processor,
    private readonly archiver: Archiver,
    private readonly heardBy: Pick<Origin, "receiver" | "station">,
    private readonly overlap?: Overlap,
  ) {}

  /** `hasTrueTimes` says that the times are those which any other import of the same frames gives them. */
  async read(
    recording: Recording,
    name: string,
    onProgress: () => void,
    hasTrueTimes: boolean = recording.timing === "recorded",
  ): Promise<void> {
    this.processor.tracker.clocks.expectNewStreams();
    const batcher = new RecordingBatcher({
      origin: { ...this.heardBy, untimed: recording.timing === "none" },
      counters: this.frames,
      onCut: (batches) => this.#windows.push(batches),
      onLeap(leapUs: number): void {
        if (leapUs < 0 || leapUs > NOTICEABLE_LEAP_US) {
          log.warnRarely(`${name}: its clock steps ${describeLeap(leapUs)}`);
        }
      },
    });
    await recording.read(batcher, async () => {
      await this.#process(batcher, hasTrueTimes);
      onProgress();
    });
    batcher.end();
    await this.#process(batcher, hasTrueTimes);
    this.#unfinished.push({ earliest: batcher.earliest, latest: batcher.latest });
  }

  /** Closes and archives every flight. */
  async finish(): Promise<void> {
    do await this.#commit(); while (this.processor.closeSomeFlights("end_of_recording"));
    this.#unfinished = [];
  }

  async #process(batcher: RecordingBatcher, hasTrueTimes: boolean): Promise<void> {
    const { processor } = this;
    for (const batches of this.#windows.splice(0)) {
      // Frames are recognised in the archive, so the flights of a recording that this one overlaps must be there.
      if (this.overlap && this.#unfinished.some((earlier) => fallWithin(batches, earlier))) {
        await this.finish();
      }
      this.overlap?.note(batches, batcher, hasTrueTimes);
      for (const batch of batches) processor.accept(batch);
      // So that rules see an aircraft's details as early in its flight as they would live.
      for (const observer of processor.tracker.observers) await observer.settled?.();
      if (processor.uncommittedBytes < COMMIT_AT_BYTES) continue;
      processor.closeSilentFlights();
      await this.#commit();
      if (++this.#commits % COMMITS_PER_TRIM === 0) (this.#trimHeap ??= heapTrimmer())();
    }
  }

  async #commit(): Promise<void> {
    const { processor } = this;
    processor.commit();
    while (processor.store.outbox.depth > 0) {
      const items = processor.store.outbox.oldest(FLIGHTS_AT_ONCE);
      // Different aircraft go side by side, which hides a bucket's delay and lets a folder's syncs be shared.
      const byAircraft = Map.groupBy(items, (item) => processor.store.summaryOf(item).aircraft.icao_hex);
      const outcomes = await Promise.allSettled(
        byAircraft.values().map(async (itsItems) => {
          for (const item of itsItems) {
            const flight = await closedFlight(processor, item);
            if (flight.summary.needs_station) this.flightsNeedingStation++;
            this.overlap?.settle(flight.summary);
            const outcome = await storeOrName(this.archiver, flight);
            if (outcome) this.flights[outcome]++;
            else this.flightsRefused++;
          }
        }),
      );
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
      processor.store.removeFromOutbox(items);
    }
  }
}
