import type { FlightIndex } from "../archive/flight_index.ts";
import { decodePacked } from "../archive/packed_record.ts";
import { Failure, NewerFormat, Unusable } from "../base/errors.ts";
import type { PackedFlight } from "../protocol/tracks.ts";
import { enrichedLate } from "../reference/enrichment.ts";
import type { Reference } from "../reference/lookup.ts";
import { formatsHealth, type Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import { Backoff } from "../runtime/retry.ts";
import { type Spool, type SpooledItem, SpoolFull } from "../spool/spool.ts";
import { type Archiver, type Leftover, noOutcomes } from "./archiver.ts";
import { FLIGHTS_AT_ONCE, type Job, Lanes } from "./lanes.ts";
import { spanOf } from "./seams.ts";
import { ttlUsOf } from "./stitch.ts";

/** A policy that denies deleting is not mended in a moment, and each try costs three requests. */
const LONGEST_RESTITCH_PAUSE_MS = 600_000;
/** In unmerged.db, the key of a leftover is that of its object. Other items have their flight's ID. */
const OBJECT_KEY = /^flights\//;
/** About what a stored flight takes in memory, with its object, for each of its messages. */
const STORED_BYTES_PER_MESSAGE = 16;

/** Since when flights have been held back without a break, and the latest cause. */
export interface HoldUp {
  since: Date;
  cause: unknown;
}

export interface WorkerParts {
  archiver: Archiver;
  reference: Reference;
  /** s3.db */
  waiting: Spool;
  /**
   * unmerged.db. It has copies of the flights that were written while the pointers were away, to stitch and enrich when
   * the pointers are back, and copies of the objects that a stitch could not delete.
   */
  unmerged: Spool;
  /** Shows which stored flights a stitch will read, so that they count against the limit on memory. */
  index?: FlightIndex;
  setAside(body: Uint8Array, cause: Unusable): void;
  /** A flight could not be stored, and stays in its spool for a later try. */
  onHeldBack?(cause: unknown): void;
  /** The work on a flight has ended, so another can begin. */
  onRoom?(): void;
}

/** Takes flights from the archiver's two spools to the archive, and counts what becomes of them. */
export class SpoolWorker {
  readonly formats: Health = formatsHealth();
  /** Flights that have left s3.db. */
  finished = 0;
  #holdUp: HoldUp | null = null;
  #lastFailure: { cause: unknown } | null = null;
  readonly #outcomes = noOutcomes();
  readonly #waiting: Lanes;
  readonly #unmerged: Lanes;
  #leftUnmerged = 0;

  constructor(private readonly parts: WorkerParts) {
    const common = { busyAircraft: new Set<string>(), onRoom: () => parts.onRoom?.() };
    this.#waiting = new Lanes({
      ...common,
      spool: parts.waiting,
      backoff: new Backoff(),
      jobFor: (item) => this.#jobFor(item, (flight) => this.#store(flight, item)),
      onFinished: () => {
        this.finished++;
        if (this.heldBack === 0) this.#holdUp = null;
      },
      onHeldBack: (cause) => {
        this.#holdUp = { since: this.#holdUp?.since ?? new Date(), cause };
        this.#noteFailure(cause);
      },
    });
    this.#unmerged = new Lanes({
      ...common,
      spool: parts.unmerged,
      backoff: new Backoff(1_000, LONGEST_RESTITCH_PAUSE_MS),
      jobFor: (item) => this.#jobFor(item, (flight) => this.#restitch(flight, item)),
      onHeldBack: (cause) => this.#noteFailure(cause),
    });
  }

  /** Flights in s3.db that have been tried, and could not be stored. */
  get heldBack(): number {
    return this.#waiting.heldBackCount;
  }

  /** Whether more flights are under way than ordinary traffic brings. */
  get isRushed(): boolean {
    return this.#waiting.underWayCount > FLIGHTS_AT_ONCE.least;
  }

  get holdUp(): HoldUp | null {
    return this.heldBack > 0 ? this.#holdUp : null;
  }

  get counters(): Record<string, number> {
    const outcomes = this.#outcomes;
    return {
      flights_archived: outcomes.new + outcomes.stitched + outcomes.unmerged,
      flights_stitched: outcomes.stitched,
      flights_duplicate: outcomes.unchanged,
      flights_skipped: outcomes.skipped,
      flights_left_unmerged: this.#leftUnmerged,
    };
  }

  /** Begins to store as many flights of s3.db as there is room for. False when there was nothing to do. */
  beginArchiving(): boolean {
    return this.#waiting.begin();
  }

  /** The same for unmerged.db. */
  beginRestitching(): boolean {
    return this.#unmerged.begin();
  }

  /** Resolves once the flights that have been begun are stored or held back. */
  async settled(): Promise<void> {
    await Promise.all([this.#waiting.settled(), this.#unmerged.settled()]);
  }

  /** Stores one flight of s3.db, and waits for it. Rejects when the flight is held back. */
  archiveOldest(): Promise<"again" | "idle"> {
    return this.#takeOne(this.#waiting);
  }

  /** The same for unmerged.db. */
  restitchOldest(): Promise<"again" | "idle"> {
    return this.#takeOne(this.#unmerged);
  }

  /** Has a later restitch try again to delete the object. */
  keepLeftover({ key, bytes }: Leftover): void {
    this.#keepUnmerged(key, bytes);
  }

  async #takeOne(lanes: Lanes): Promise<"again" | "idle"> {
    const failureBefore = this.#lastFailure;
    const hasWorked = lanes.begin(1);
    await lanes.settled();
    if (this.#lastFailure !== failureBefore) throw this.#lastFailure!.cause;
    return hasWorked ? "again" : "idle";
  }

  #jobFor({ body }: SpooledItem, work: (flight: PackedFlight) => Promise<void>): Job | null {
    const setAside = (cause: unknown): void => {
      // A flight from a newer release is not unusable: it waits for an upgrade.
      if (cause instanceof NewerFormat || !(cause instanceof Unusable)) throw cause;
      this.parts.setAside(body, cause);
    };
    try {
      const flight = decodePacked(body);
      return {
        icaoHex: flight.summary.aircraft.icao_hex,
        // The object that is written is about as large as the message.
        bytes: 2 * body.length + this.#trackBytesFor(flight),
        run: () => work(flight).catch(setAside),
      };
    } catch (cause) {
      setAside(cause);
      return null;
    }
  }

  /** The memory for the flight's tracks, and for those of the stored flights that it may be stitched to. */
  #trackBytesFor({ summary, positions, positionDetails, velocities, readings }: PackedFlight): number {
    const { index, archiver } = this.parts;
    const [[firstUs, lastUs], ttlUs] = [spanOf(summary), ttlUsOf(summary, archiver.ttlSeconds)];
    let bytes = 0;
    for (const values of [positions, positionDetails, velocities, readings]) bytes += values?.byteLength ?? 0;
    for (const near of index?.overlapping(summary.aircraft.icao_hex, firstUs - ttlUs, lastUs + ttlUs) ?? []) {
      bytes += near.summary.total_messages * STORED_BYTES_PER_MESSAGE;
    }
    return bytes;
  }

  async #store(flight: PackedFlight, { body }: SpooledItem): Promise<void> {
    const outcome = await this.parts.archiver.store(
      flight,
      () => this.#keepUnmerged(flight.summary._id, body),
    );
    this.#outcomes[outcome]++;
  }

  async #restitch(flight: PackedFlight, { key }: SpooledItem): Promise<void> {
    const { archiver, reference } = this.parts;
    const leftoverKey = key && OBJECT_KEY.test(key) ? key : undefined;
    if (await archiver.restitch(flight, (whole) => enrichedLate(whole, reference), leftoverKey)) return;
    throw new Failure("the stitch pointers cannot be read");
  }

  #noteFailure(cause: unknown): void {
    this.#lastFailure = { cause };
    if (cause instanceof NewerFormat) this.formats.down(cause);
    this.parts.onHeldBack?.(cause);
  }

  #keepUnmerged(key: string, body: Uint8Array): void {
    try {
      this.parts.unmerged.append([{ key, body }]);
    } catch (error) {
      if (!(error instanceof SpoolFull)) throw error;
      this.#leftUnmerged++;
      log.warnRarely(`flights will stay unstitched: ${error.message}`, "unmerged");
    }
  }
}
