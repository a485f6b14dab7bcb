/**
 * Works on a spool's flights side by side, with a lane for each aircraft. Invariants: an aircraft has one flight under way
 * at most; its flights begin in the order of the spool; and a flight leaves the spool only once its work has succeeded.
 * A flight that has failed is tried again before a later flight of its aircraft, which passes only if that try fails too.
 */
import { Buffer } from "node:buffer";
import type { Backoff } from "../runtime/retry.ts";
import { Rota } from "../spool/rota.ts";
import type { Spool, SpooledItem } from "../spool/spool.ts";

/** A flight takes two requests, so 32 at once allow 160 flights/s when a request takes 100 ms. */
export const FLIGHTS_AT_ONCE = { least: 4, most: 32 };
/** No further flight is read from the spool while those in memory take this much. */
export const MAX_BYTES_IN_HAND = 16 * 1024 * 1024;
/** A flight that takes longer shows a slow link, on which more at once would all run into their time limits. */
const SLOW_FLIGHT_MS = 5_000;
/** Reading a flight is synchronous, so sockets and the console get a turn after this long. */
const SLICE_MS = 20;

/** The work on one flight. */
export interface Job {
  icaoHex: string;
  /** About how much memory the work takes. */
  bytes: number;
  run(): Promise<void>;
}

export interface LaneParts {
  spool: Spool;
  /** Gives the pauses between the tries of flights that fail. */
  backoff: Backoff;
  /** The aircraft that have a flight under way. The lanes of one writer share the set, since its locks do not part them. */
  busyAircraft: Set<string>;
  /** Null when the item needs no more work. A throw holds the item back. */
  jobFor(item: SpooledItem): Job | null;
  /** The item has left the spool. */
  onFinished?(): void;
  /** The item stays in the spool for a later try. */
  onHeldBack(cause: unknown): void;
  /** The work on a flight has ended, so `begin` may find something to do. */
  onRoom(): void;
}

interface Flight {
  item: SpooledItem;
  job: Job;
  /** Whether the flight may begin although an earlier one of its aircraft is held back. */
  mayPass: boolean;
}

export class Lanes {
  readonly #rota: Rota;
  /** By ID: the flights that have been read from the spool, whether they are under way or wait in their lanes. */
  readonly #inHand = new Map<number, Flight>();
  readonly #underWay = new Set<Promise<void>>();
  /** By aircraft: the IDs of its flights that have failed. */
  readonly #heldBack = new Map<string, Set<number>>();
  /** Grows by one with each flight that goes well, and is halved by each that is slow or fails. */
  #atOnce = FLIGHTS_AT_ONCE.least;

  constructor(private readonly parts: LaneParts) {
    this.#rota = new Rota(parts.spool, parts.backoff);
  }

  get heldBackCount(): number {
    return this.#rota.failedCount;
  }

  get underWayCount(): number {
    return this.#underWay.size;
  }

  /** Begins up to `maxFlights`, without waiting for them. False when there was nothing to do. */
  begin(maxFlights = Infinity): boolean {
    const endMs = performance.now() + SLICE_MS;
    const limit = Math.min(this.#atOnce, this.#underWay.size + maxFlights);
    let hasWorked = false;
    while (this.#underWay.size < limit && !(hasWorked && performance.now() > endMs) && this.#advance()) {
      hasWorked = true;
    }
    return hasWorked;
  }

  /** Resolves once the flights that are under way have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  /** Begins one flight, or reads one from the spool. False when neither can be done. */
  #advance(): boolean {
    const flight = this.#oldestInHand((icaoHex) => !this.parts.busyAircraft.has(icaoHex));
    if (!flight) {
      const item = this.#hasRoom() ? this.#rota.next(new Set(this.#inHand.keys())) : undefined;
      if (item) this.#read(item);
      return item !== undefined;
    }
    const earlier = flight.mayPass ? undefined : this.#heldBackBefore(flight);
    if (!earlier) this.#run(flight);
    else if (!this.#read(earlier)) flight.mayPass = true;
    return true;
  }

  #oldestInHand(isWanted: (icaoHex: string) => boolean): Flight | undefined {
    const flights = [...this.#inHand.values()].filter(({ job }) => isWanted(job.icaoHex));
    return flights.sort((a, b) => a.item.id - b.item.id)[0];
  }

  #hasRoom(): boolean {
    const bytes = this.#inHand.values().reduce((sum, { job }) => sum + job.bytes, 0);
    return this.#inHand.size < 2 * FLIGHTS_AT_ONCE.most && bytes < MAX_BYTES_IN_HAND;
  }

  #heldBackBefore({ item, job }: Flight): SpooledItem | undefined {
    const ids = this.#heldBack.get(job.icaoHex)?.values();
    const oldestId = ids?.reduce((a, b) => Math.min(a, b), item.id) ?? item.id;
    if (oldestId === item.id) return undefined;
    // The ID of a flight that has left the spool can have gone to a flight of another aircraft.
    const earlier = this.#inHand.has(oldestId) ? undefined : this.#stored(oldestId);
    if (!earlier) this.#forgetFailure(job.icaoHex, oldestId);
    return earlier;
  }

  /** Returns whether the item is now in hand. */
  #read(item: SpooledItem): boolean {
    try {
      const job = this.parts.jobFor(item);
      if (job) this.#inHand.set(item.id, { item, job, mayPass: false });
      else this.#finish(item);
    } catch (cause) {
      this.#holdBack(item, cause);
    }
    return this.#inHand.has(item.id);
  }

  #run({ item, job: { icaoHex, run } }: Flight): void {
    const beganMs = performance.now();
    const work = async (): Promise<boolean> => {
      try {
        await run();
        this.#finish(item);
        this.#forgetFailure(icaoHex, item.id);
        return performance.now() - beganMs < SLOW_FLIGHT_MS;
      } catch (cause) {
        this.#noteFailure(icaoHex, item.id);
        this.#holdBack(item, cause);
        return false;
      } finally {
        this.#inHand.delete(item.id);
        this.parts.busyAircraft.delete(icaoHex);
      }
    };
    this.parts.busyAircraft.add(icaoHex);
    const underWay = work().then((wentWell) => {
      const { least, most } = FLIGHTS_AT_ONCE;
      this.#atOnce = wentWell ? Math.min(most, this.#atOnce + 1) : Math.max(least, this.#atOnce >> 1);
      this.#underWay.delete(underWay);
      this.parts.onRoom();
    });
    this.#underWay.add(underWay);
  }

  #finish(item: SpooledItem): void {
    // A spool that was mended after damage can have lost the item, and have given its ID to a new one.
    const stored = this.#stored(item.id);
    if (stored && Buffer.compare(stored.body, item.body) === 0) this.#rota.finish(item);
    this.parts.onFinished?.();
  }

  #holdBack(item: SpooledItem, cause: unknown): void {
    this.#rota.fail(item);
    this.parts.onHeldBack(cause);
  }

  /** A first failure may be the start of an outage, which must not change the order. A second lets the next flight pass. */
  #noteFailure(icaoHex: string, id: number): void {
    this.#inHand.delete(id);
    const ids = this.#heldBack.getOrInsert(icaoHex, new Set());
    const next = this.#oldestInHand((other) => other === icaoHex);
    if (next && ids.has(id)) next.mayPass = true;
    ids.add(id);
  }

  #forgetFailure(icaoHex: string, id: number): void {
    const ids = this.#heldBack.get(icaoHex);
    if (ids?.delete(id) && ids.size === 0) this.#heldBack.delete(icaoHex);
  }

  #stored(id: number): SpooledItem | undefined {
    return this.parts.spool.oldest(1, Infinity, id - 1).find((item) => item.id === id);
  }
}
