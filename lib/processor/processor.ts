/**
 * Invariant: once `commit` has returned, every frame that `accept` took is in a saved airframe or in a journal entry
 * after that airframe's save, and every closed flight is in the outbox. A journal entry is pruned only when every
 * airframe that it changed has been saved since. So a restart rebuilds exactly what was committed.
 */
import { messageOf } from "../base/errors.ts";
import type { Batch } from "../protocol/batch.ts";
import type { EndReason, FlightSummary } from "../protocol/flight.ts";
import type { Tracks } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";
import type { Airframe } from "../tracking/airframe.ts";
import type { Flight } from "../tracking/flight.ts";
import { Changed, type FlightHost, type ObservedFlight } from "../tracking/observer.ts";
import { finishTracks, type RawTracks, rawTracksOf } from "../tracking/track.ts";
import { Tracker } from "../tracking/tracker.ts";
import type { FlightStore } from "./flight_store.ts";

/** Every airframe is saved once the journal is this large or this old, which bounds the replay at a restart. */
const SNAPSHOT_AFTER_BYTES = 16 * 1024 * 1024;
const SNAPSHOT_AFTER_MS = 600_000;
/** With thousands of aircraft the journal may grow by this much for each, or saving them all would never end. */
const JOURNAL_BYTES_PER_AIRFRAME = 8 * 1024;
/** Keeps one commit short. The rest follow in the next ones. */
const AIRFRAMES_PER_COMMIT = 200;
/** In running time. A day is promised; twice that leaves room for a backlog that is a day old when it starts. */
const REMEMBERED_MS = 2 * 86_400_000;
const FORGET_EVERY_MS = 3_600_000;

export interface ProcessorOptions {
  ttlSeconds: number;
  /** False for input that can be read again, which needs no journal. */
  journal: boolean;
}

/** The tracker, made durable: what `accept` has taken is safe once `commit` returns. It has no timers of its own. */
export class Processor implements FlightHost {
  readonly tracker: Tracker;
  readonly counters = { flights_completed: 0, alerts_not_queued: 0 };
  /** Of the batches that await a commit. */
  uncommittedBytes = 0;

  /** Those with an open flight, or with changes not saved yet. */
  readonly #airframes = new Map<number, Airframe>();
  /** Each with the first journal entry that its saved state lacks, oldest first. */
  readonly #unsaved = new Map<Airframe, number>();
  /** Those whose closed flight or matched rule the next commit will make public, which a replay must not repeat. */
  readonly #mustSave = new Set<Airframe>();
  #batches: Batch[] = [];
  #closed: { flight: Flight; summary: FlightSummary | null }[] = [];
  #alerts: Uint8Array[] = [];
  #journalId: number;
  #ranMs: number;
  #journalBytes = 0;
  #snapshotAtMs: number;
  #forgotAtMs = 0;
  /** While a snapshot is under way: the journal entry that it will make needless. */
  #snapshotThroughId: number | null = null;

  constructor(readonly store: FlightStore, private readonly options: ProcessorOptions) {
    this.tracker = new Tracker(options.ttlSeconds * 1e6, (airframe, flight, summary) => {
      this.#closed.push({ flight, summary });
      this.#mustSave.add(airframe);
    });
    this.tracker.onObserverError = (error) =>
      log.warnRarely(
        `rules or look-ups failed for a flight, which is still recorded: ${messageOf(error)}`,
        "observer",
      );
    const progress = store.progress();
    this.#journalId = progress.journalId;
    this.#ranMs = this.#snapshotAtMs = progress.ranMs;
    this.tracker.clocks.restore(progress.clocks);
    this.#recover();
  }

  get hasJournal(): boolean {
    return this.options.journal;
  }

  /** Something waits that should not wait for the next routine commit. */
  get hasAlerts(): boolean {
    return this.#alerts.length > 0;
  }

  /** There is more to write than batches. */
  get hasHousekeeping(): boolean {
    return this.#mustSave.size > 0 || this.#snapshotThroughId !== null;
  }

  accept(batch: Batch): void {
    let airframe = this.#airframes.get(batch.address);
    if (!airframe) this.#airframes.set(batch.address, airframe = this.store.airframe(batch.address).airframe);
    let isNew: boolean;
    try {
      isNew = this.tracker.apply(airframe, batch);
    } catch (error) {
      // A replay would throw again, so what the batch has changed is saved with the airframe and not journalled.
      this.#mustSave.add(airframe);
      throw error;
    }
    if (isNew) {
      this.#markUnsaved(airframe, this.#journalId + 1);
      if (this.options.journal) this.#batches.push(batch);
      this.uncommittedBytes += batch.bytes.length;
    } else this.#releaseIfIdle(airframe);
  }

  /** Time passes. `caughtUp` says that no frames were waiting, which makes it count as silence. */
  elapse(elapsedMs: number, caughtUp: boolean): void {
    this.#ranMs += elapsedMs;
    if (caughtUp) this.tracker.clocks.wait(elapsedMs * 1000);
  }

  closeSilentFlights(): void {
    for (const airframe of this.#airframes.values()) {
      if (this.#closed.length >= AIRFRAMES_PER_COMMIT) return;
      this.tracker.closeSilent(airframe);
    }
  }

  /** Closes as many as suit one commit. False once there are none. */
  closeSomeFlights(reason: EndReason): boolean {
    for (const airframe of this.#airframes.values()) {
      if (this.#closed.length >= AIRFRAMES_PER_COMMIT) break;
      for (const flight of airframe.open.toReversed()) this.tracker.close(airframe, flight, reason);
    }
    return this.#closed.length > 0;
  }

  /** When it throws, nothing is lost or changed, and it can be called again. */
  commit(): void {
    const journalId = this.#journalId + (this.uncommittedBytes > 0 ? 1 : 0);
    this.#startSnapshotIfDue(journalId);
    const airframes = new Set(this.#mustSave);
    const snapshotEnds = this.#addSnapshotSlice(airframes);
    if (this.#batches.length > 0 || airframes.size > 0 || snapshotEnds) {
      this.store.commit({
        progress: { journalId, ranMs: this.#ranMs, clocks: this.tracker.clocks.save() },
        batches: this.#batches,
        airframes: [...airframes],
        closed: this.#closed,
        alerts: this.#alerts,
        pruneThroughId: snapshotEnds ? this.#snapshotThroughId : null,
      });
    }
    this.#journalId = journalId;
    this.#journalBytes += this.uncommittedBytes;
    this.counters.flights_completed += this.#closed.filter(({ summary }) => summary).length;
    this.uncommittedBytes = 0;
    this.#batches = [];
    this.#closed = [];
    this.#alerts = [];
    this.#mustSave.clear();
    if (snapshotEnds) this.#snapshotThroughId = null;
    for (const airframe of airframes) {
      for (const { motion } of airframe.open) motion.markSaved();
      this.#unsaved.delete(airframe);
      this.#releaseIfIdle(airframe);
    }
  }

  /** Forgets aircraft that are long gone. Cheap to call often. */
  forgetOldAirframes(): void {
    if (this.#ranMs - this.#forgotAtMs < FORGET_EVERY_MS) return;
    this.#forgotAtMs = this.#ranMs;
    this.store.forgetClosedBefore(this.#ranMs - REMEMBERED_MS);
  }

  *openFlights(): Generator<Flight> {
    for (const airframe of this.#airframes.values()) {
      for (const flight of airframe.open) if (flight.confirmed) yield flight;
    }
  }

  /** How long ago the oldest open flight was first heard, on its own streams' time. 0 when none is open. */
  oldestFlightSeconds(): number {
    let oldestUs = 0;
    for (const flight of this.openFlights()) {
      const silenceUs = this.tracker.silenceUs(flight);
      oldestUs = Math.max(
        oldestUs,
        flight.lastUs - flight.firstUs + (silenceUs === Infinity ? 0 : silenceUs),
      );
    }
    return Math.round(oldestUs / 1e6);
  }

  /** Each aircraft's latest flight in progress. */
  liveFlights(): Flight[] {
    return [...this.#airframes.keys()].flatMap((address) => this.liveFlight(address) ?? []);
  }

  liveFlight(address: number): Flight | undefined {
    return this.#airframes.get(address)?.open.reduce<Flight | undefined>(
      (latest, flight) => flight.confirmed && !(latest && latest.lastUs > flight.lastUs) ? flight : latest,
      undefined,
    );
  }

  tracksOf(flight: Flight): Tracks {
    return finishTracks(this.rawTracksOf(flight), flight.lastUs);
  }

  /** The result is valid only until the next commit. */
  rawTracksOf({ key, motion }: Flight): RawTracks {
    return rawTracksOf([...this.store.trackPieces(key), motion.unsaved]);
  }

  touch(observed: ObservedFlight): void {
    if (!observed.open) return;
    const flight = observed as Flight;
    this.#markUnsaved(this.#airframes.get(flight.address)!, this.#journalId + 1);
    flight.changed |= Changed.IDENTITY;
    this.tracker.notify(flight);
  }

  recordMatch(observed: ObservedFlight, identifier: string, forceArchive: boolean): boolean {
    const flight = observed as Flight;
    const { state } = flight;
    if (!flight.open || state.matchedRules.includes(identifier)) return false;
    const airframe = this.#airframes.get(flight.address)!;
    state.matchedRules.push(identifier);
    state.forceArchive ||= forceArchive;
    this.#mustSave.add(airframe);
    const neighbours = airframe.segmentsNextTo(flight, this.tracker.ttlUs);
    return !neighbours.some(({ matchedRules }) => matchedRules.includes(identifier));
  }

  queueAlert(body: Uint8Array): void {
    const bytes = this.#alerts.reduce((sum, alert) => sum + alert.length, body.length);
    if (this.store.alerts.hasRoomFor(bytes)) this.#alerts.push(body);
    else this.counters.alerts_not_queued++;
  }

  #recover(): void {
    const savedThroughId = new Map<number, number>();
    const load = (address: number): Airframe => {
      const { airframe, journalId } = this.store.airframe(address);
      this.#airframes.set(address, airframe);
      savedThroughId.set(address, journalId);
      return airframe;
    };
    this.store.openAddresses().forEach(load);
    for (const { id, batches } of this.store.journal()) {
      this.#journalId = Math.max(this.#journalId, id);
      for (const batch of batches) {
        this.#journalBytes += batch.bytes.length;
        const airframe = this.#airframes.get(batch.address) ?? load(batch.address);
        if (id <= savedThroughId.get(batch.address)!) continue;
        this.tracker.apply(airframe, batch);
        this.#markUnsaved(airframe, id);
      }
    }
    for (const airframe of this.#airframes.values()) {
      // Observers have not seen these flights yet.
      for (const flight of airframe.open) {
        flight.changed = Changed.IDENTITY | Changed.POSITION | Changed.VELOCITY;
      }
      this.#releaseIfIdle(airframe);
    }
    this.tracker.resetCounters();
    this.tracker.clocks.expectNewStreams();
  }

  #markUnsaved(airframe: Airframe, journalId: number): void {
    if (!this.#unsaved.has(airframe)) this.#unsaved.set(airframe, journalId);
  }

  #releaseIfIdle(airframe: Airframe): void {
    const isIdle = airframe.open.length === 0 && !this.#unsaved.has(airframe) &&
      !this.#mustSave.has(airframe);
    if (isIdle) this.#airframes.delete(airframe.address);
  }

  #startSnapshotIfDue(journalId: number): void {
    if (this.#snapshotThroughId !== null || this.#journalBytes === 0) return;
    const dueBytes = Math.max(SNAPSHOT_AFTER_BYTES, this.#airframes.size * JOURNAL_BYTES_PER_AIRFRAME);
    if (this.#journalBytes < dueBytes && this.#ranMs - this.#snapshotAtMs < SNAPSHOT_AFTER_MS) {
      return;
    }
    this.#snapshotAtMs = this.#ranMs;
    this.#journalBytes = 0;
    // Without a journal there is no replay to bound, but only the memory that the points take.
    if (this.options.journal || this.#unsavedBytes() >= SNAPSHOT_AFTER_BYTES) {
      this.#snapshotThroughId = journalId;
    }
  }

  #unsavedBytes(): number {
    return this.#unsaved.keys().flatMap(({ open }) => open).flatMap(({ motion }) =>
      Object.values(motion.unsaved)
    )
      .reduce((bytes, rows) => bytes + rows.byteLength, 0);
  }

  /** True when this slice is the snapshot's last. */
  #addSnapshotSlice(airframes: Set<Airframe>): boolean {
    if (this.#snapshotThroughId === null) return false;
    const limit = airframes.size + AIRFRAMES_PER_COMMIT;
    for (const [airframe, sinceId] of this.#unsaved) {
      if (sinceId > this.#snapshotThroughId) break;
      if (airframes.size >= limit) return false;
      airframes.add(airframe);
    }
    return true;
  }
}
