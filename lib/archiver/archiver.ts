/**
 * Invariant: a segment that is in the archive stays in it, and counts in one flight. An object is replaced or deleted only by the
 * writer that read that very version, and it loses a segment or is deleted only after another object has the segment.
 * An object that cannot be read is never touched. Each step can be repeated, so after a crash or a pause at any
 * point, storing the same flight again finishes the job.
 */
import { Archive } from "../archive/archive.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import { encodeObject } from "../archive/record_writer.ts";
import { messageOf, Unusable } from "../base/errors.ts";
import { ObjectChanged, type ObjectStore } from "../objects/object_store.ts";
import { flightKey, type FlightSummary } from "../protocol/flight.ts";
import { countPoints, type PackedFlight } from "../protocol/tracks.ts";
import type { GroupCommit } from "../runtime/group_commit.ts";
import { log } from "../runtime/log.ts";
import { assemble, type Assembled } from "./assemble.ts";
import { Neighbourhood, type Stored } from "./neighbourhood.ts";
import { AircraftBusy, type StitchPointers, type Turn } from "./pointers.ts";
import { spanOf } from "./seams.ts";
import { includesAllOf, shareASegment, ttlUsOf } from "./stitch.ts";
import { pathOfFlight } from "../archive/path.ts";

export type Outcome = "new" | "stitched" | "unchanged" | "unmerged" | "skipped";

export function noOutcomes(): Record<Outcome, number> {
  return { new: 0, stitched: 0, unchanged: 0, unmerged: 0, skipped: 0 };
}

/** Adds what could not be looked up earlier. It returns the same object when there is nothing to add. */
type Completion = (flight: PackedFlight) => Promise<PackedFlight>;

export interface Leftover {
  key: string;
  bytes: Uint8Array;
}

export interface ArchiverHooks {
  /** Completes a flight that a stitch has changed. Its route, for one, must fit the whole track. */
  completeStitched?: Completion;
  /** Gives every flight that is written its movements, which only its whole track shows. */
  findMovements?: Completion;
  /** Stands in for `encodeObject`, to have another thread do that work. */
  encode?(flight: PackedFlight): Promise<Uint8Array> | Uint8Array;
  /** Lets the flights that are written side by side share the index's transactions. */
  indexCommits?: GroupCommit;
  /** Called before and after each write that has a turn, to tell other archivers. */
  announceWrite?(): Promise<void> | undefined;
  /** Hears of an object that another now contains, and that could not be deleted. Pass it to `restitch` later. */
  onLeftover?(leftover: Leftover): void;
}

interface WriteOptions {
  /** Completes the incoming flight, whether or not a stitch changes it. */
  complete?: Completion;
  /** Where the flight is stored already. */
  leftoverKey?: string;
}

/** Writes flights to the object store and the index, stitched to what is there. */
export class Archiver {
  readonly #archive: Archive;

  constructor(
    private readonly objects: ObjectStore,
    private readonly index: FlightIndex,
    private readonly pointers: StitchPointers,
    /** For records that do not state their own. */
    public ttlSeconds: number,
    private readonly hooks: ArchiverHooks = {},
  ) {
    this.#archive = new Archive(index, objects);
  }

  /** An archiver like this one, with further hooks. */
  with(hooks: ArchiverHooks): Archiver {
    return new Archiver(this.objects, this.index, this.pointers, this.ttlSeconds, {
      ...this.hooks,
      ...hooks,
    });
  }

  /**
   * "unmerged" means written while the pointers were away: call `restitch` for it later. `beforeUnmerged` can
   * note that durably, since after a crash the flight would pass for a mere copy. Throws `AircraftBusy` when another
   * writer is in the way, and `Unusable` when the flight belongs in an object that cannot be read.
   */
  async store(incoming: PackedFlight, beforeUnmerged?: () => void): Promise<Outcome> {
    const turn = await this.pointers.takeTurn(incoming.summary.aircraft.icao_hex);
    if (turn) return await this.#writeInTurn(incoming, turn, {});
    // This is called for a copy too, since an earlier try may have written the flight and then lost the pointers.
    beforeUnmerged?.();
    if (incoming.summary.segments.every(({ id }) => this.index.hasSegment(id))) return "unchanged";
    return await this.#write(incoming, null, {}) === "skipped" ? "skipped" : "unmerged";
  }

  /**
   * Stitches a flight that was written unmerged, and has it completed. False while the pointers are still away.
   * With `leftoverKey`, it rejects for as long as that object cannot be deleted.
   */
  async restitch(record: PackedFlight, complete?: Completion, leftoverKey?: string): Promise<boolean> {
    const turn = await this.pointers.takeTurn(record.summary.aircraft.icao_hex);
    if (turn) await this.#writeInTurn(record, turn, { complete, leftoverKey });
    return turn !== null;
  }

  async #writeInTurn(incoming: PackedFlight, turn: Turn, options: WriteOptions): Promise<Outcome> {
    try {
      await this.hooks.announceWrite?.();
      const outcome = await this.#write(incoming, turn, options);
      await this.hooks.announceWrite?.();
      return outcome;
    } finally {
      await turn.end();
    }
  }

  async #write(incoming: PackedFlight, turn: Turn | null, options: WriteOptions): Promise<Outcome> {
    const around = new Neighbourhood(this.#archive);
    const { summary } = incoming;
    if (turn) await around.readAround(summary, ttlUsOf(summary, this.ttlSeconds), turn.pointer);
    if (options.leftoverKey) await around.read(options.leftoverKey);
    const flights = await this.#plan(incoming, around);
    const own = flights.find(({ flight }) => shareASegment(flight.summary, summary))!;
    const isAlone = !own.replaces && includesAllOf(summary, own.flight.summary);
    if (isAlone && isExternalOnly(summary)) return "skipped";
    if (addsNothing(incoming, own)) return "unchanged";

    for (const one of flights) {
      const isStitched = one.flight !== one.replaces && !(one === own && isAlone);
      const complete = (one === own && options.complete) ||
        (turn && isStitched && this.hooks.completeStitched);
      if (complete) one.flight = await complete(one.flight);
      const { findMovements } = this.hooks;
      if (findMovements && turn && (complete || one.flight !== one.replaces)) {
        one.flight = await findMovements(one.flight);
      }
    }
    await this.#carryOut(flights, around, turn, options.leftoverKey);
    return !own.replaces ? "new" : own.flight === own.replaces ? "unchanged" : "stitched";
  }

  /** The flights to store. Whatever lies under the key of a new one has been read, and is part of the plan. */
  async #plan(incoming: PackedFlight, around: Neighbourhood): Promise<Assembled[]> {
    // What is under the flight's own key may have grown since, and must not be overwritten.
    for (let newKeys = [flightKey(incoming.summary)];;) {
      for (const key of newKeys) await around.read(key);
      this.#refuseUnreadable(incoming.summary, newKeys, around);
      const flights = assemble(incoming, [...around.records.keys()], this.ttlSeconds);
      newKeys = flights.filter(({ replaces }) => !replaces).map(({ flight }) => flightKey(flight.summary));
      const found = await Promise.all(newKeys.map((key) => around.read(key)));
      if (found.includes(true)) continue;
      const taken = newKeys.find((key) => around.has(key));
      if (taken) {
        throw new Unusable(
          `${taken} holds a flight that this one cannot be joined to, and was left as it is`,
        );
      }
      return flights;
    }
  }

  /** A flight that is in an unreadable object would overwrite that object, or be in the archive twice. */
  #refuseUnreadable(flight: FlightSummary, keys: readonly string[], { unreadable }: Neighbourhood): void {
    if (unreadable.size === 0) return;
    const holders = flight.segments.flatMap(({ id }) => this.index.holdersOf(id)).map(({ key }) => key);
    const key = [...keys, ...holders].find((key) => unreadable.has(key));
    if (key === undefined) return;
    const cause = unreadable.get(key)!;
    throw new Unusable(
      `the flight belongs in ${key}, which cannot be read and was left as it is: ${cause.message}`,
      { cause },
    );
  }

  async #carryOut(
    flights: Assembled[],
    around: Neighbourhood,
    turn: Turn | null,
    leftoverKey?: string,
  ): Promise<void> {
    const keyOf = ({ flight, replaces }: Assembled): string =>
      replaces ? around.records.get(replaces)!.key : flightKey(flight.summary);
    for (const one of flights) {
      const { flight, replaces, absorbs } = one;
      if (flight !== replaces) {
        const replaced = replaces && around.records.get(replaces)!.object;
        await this.#put(keyOf(one), flight, replaced && replaced.version, turn);
      }
      if (absorbs.length === 0) await this.#index(flight, keyOf(one));
    }
    for (const one of flights.filter(({ absorbs }) => absorbs.length > 0)) {
      for (const record of one.absorbs) await this.#delete(around.records.get(record)!, turn, leftoverKey);
      // Only now, since the rows of absorbed records are how a repeat after a crash finds their objects.
      await this.#index(one.flight, keyOf(one));
    }
    if (!turn) return;
    // After a pause, another writer may have added a neighbour that this turn never saw. A repeat stitches the two.
    await turn.confirm();
    const latest = flights.reduce((a, b) =>
      spanOf(b.flight.summary)[1] > spanOf(a.flight.summary)[1] ? b : a
    );
    const { pointer } = turn;
    const isLatest = !pointer || spanOf(latest.flight.summary)[1] >= Math.round(pointer.last_message * 1e6);
    const wasPointedAt = ({ replaces, absorbs }: Assembled): boolean =>
      [replaces, ...absorbs].some((record) => record && around.records.get(record)!.key === pointer?.s3_key);
    if (isLatest || flights.some(wasPointedAt)) await turn.pointAt(latest.flight.summary, keyOf(latest));
  }

  /** The store checks `expected` if it can. Where it cannot, only `turn.confirm` keeps out another writer. */
  async #put(
    key: string,
    flight: PackedFlight,
    expected: string | null | undefined,
    turn: Turn | null,
  ): Promise<void> {
    const bytes = await (this.hooks.encode ?? encodeObject)(flight);
    await turn?.confirm();
    try {
      await this.objects.put(key, bytes, expected);
    } catch (cause) {
      throw cause instanceof ObjectChanged ? new AircraftBusy(cause.message, { cause }) : cause;
    }
  }

  /** A flight that is only in the tables leaves them when its day is written again. */
  async #delete({ key, object }: Stored, turn: Turn | null, leftoverKey?: string): Promise<void> {
    if (!object) return;
    await turn?.confirm();
    try {
      await this.objects.delete(key, { isOptional: true, expected: object.version });
    } catch (error) {
      // After a pause, another writer's cut may have put a flight under that key again.
      if (error instanceof ObjectChanged) throw new AircraftBusy(error.message, { cause: error });
      if (key === leftoverKey) throw error;
      log.warnRarely(
        `${key} is now part of another flight, and cannot be deleted: ${messageOf(error)}`,
        "leftover",
      );
      this.hooks.onLeftover?.({ key, bytes: object.bytes });
    }
  }

  /** Absorbed records are named by the flight's segments, which still works after a crash between the steps. */
  #index(flight: PackedFlight, key: string): Promise<void> | void {
    const { summary } = flight;
    const path = pathOfFlight(flight);
    const put = (): void => this.index.put(summary, key, summary.segments.map(({ id }) => id), path);
    return this.hooks.indexCommits ? this.hooks.indexCommits.run(put) : put();
  }
}

function isExternalOnly({ receiver_sources, force_archive }: FlightSummary): boolean {
  return !force_archive && receiver_sources.length > 0 && receiver_sources.every((tag) => tag === "EXTERNAL");
}

/**
 * A segment has no frames when `import` found all of them in the archive already. Such a segment is stored only if it
 * adds points to the flight. Points that retention has removed are not brought back.
 */
function addsNothing({ summary }: PackedFlight, { flight, replaces, absorbs }: Assembled): boolean {
  return summary.total_messages === 0 && replaces !== null && absorbs.length === 0 &&
    (replaces.summary.detail === "outline" || countPoints(flight) <= countPoints(replaces));
}
