import { type Archive, type FlightPlace, placeOf, type RecordObject } from "../archive/archive.ts";
import { Unusable } from "../base/errors.ts";
import { aircraftKeyPrefix, type FlightSummary } from "../protocol/flight.ts";
import { type PackedFlight, packFlight } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";
import { dateOf, dayOf, US_PER_DAY } from "../tables/layout.ts";
import type { Pointer } from "./pointers.ts";
import { spanOf } from "./seams.ts";
import { indexUnlistedFlights } from "./unlisted_flights.ts";

/** A record lasts a day at most, and is filed under the day on which one of its segments began. */
const MAX_DAYS_LISTED = 5;

export interface Stored {
  key: string;
  /** Null for a flight that is only in the tables. */
  object: RecordObject | null;
}

/** The stored records that a write has read, and the keys at which it found none or could not read one. */
export class Neighbourhood {
  /** In the order in which they were read. */
  readonly records: Map<PackedFlight, Stored> = new Map();
  /** Objects that exist, and are damaged, in cold storage or from a newer release. */
  readonly unreadable: Map<string, Unusable> = new Map();
  readonly #tried = new Set<string>();

  constructor(private readonly archive: Archive) {}

  /** Reads the flights that may be parts of the same one, the one that was stored first before the others. */
  async readAround(flight: FlightSummary, ttlUs: number, pointer: Pointer | null): Promise<void> {
    const { index, objects } = this.archive;
    const { icao_hex } = flight.aircraft;
    const [firstUs, lastUs] = spanOf(flight);
    const [fromUs, toUs] = [firstUs - ttlUs, lastUs + ttlUs];
    const places = new Map<string, FlightPlace>();
    // The pointer knows only the latest flight, and a backlog can belong to an earlier one.
    const search = (): string[] =>
      index.near(icao_hex, fromUs, toUs).map((place) => {
        places.set(place.key, place);
        return place.key;
      });
    const keys = search();
    // Asked after the search, which may itself have found the index damaged.
    const days = index.doubt === null ? [] : daysBetween(fromUs - US_PER_DAY, toUs);
    if (pointer && pointer.last_message * 1e6 >= fromUs - 1 && pointer.first_message * 1e6 <= toUs + 1) {
      keys.push(pointer.s3_key);
    }
    for (const day of days) {
      await indexUnlistedFlights(index, objects, day);
      const prefix = aircraftKeyPrefix(icao_hex, dateOf(day));
      keys.push(...search(), ...await Array.fromAsync(objects.list(prefix)));
    }
    for (const key of keys) await this.read(key, places.get(key));
    for (const { summary } of [...this.records.keys()]) await this.#readAbsorbed(summary);
  }

  /**
   * A stitch that failed after its write has left the records which it absorbed. They can lie too far off for the search,
   * and indexing the stitched record removes their rows, after which nothing would find and delete them.
   */
  async #readAbsorbed({ _id, segments }: FlightSummary): Promise<void> {
    if (segments.length === 1) return;
    const { index } = this.archive;
    const indexedIds = new Set(index.find(_id)?.summary.segments.map(({ id }) => id));
    for (const { id } of segments.filter(({ id }) => !indexedIds.has(id))) {
      for (const row of index.holdersOf(id)) await this.read(row.key, placeOf(row));
    }
  }

  /** False when the key was tried before, or has no flight. With `place`, the flight may be in the tables. */
  async read(key: string, place?: FlightPlace): Promise<boolean> {
    if (this.#tried.has(key)) return false;
    this.#tried.add(key);
    try {
      const found = await (place ? this.archive.find(place) : this.archive.recordAt(key));
      if (found) this.records.set(packFlight(found.record), { key, object: found.object });
      return found !== null;
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      log.warnRarely(`nothing is stitched to ${key}: ${error.message}`);
      this.unreadable.set(key, error);
      return true;
    }
  }

  /** Whether an object was found at the key, readable or not. */
  has(key: string): boolean {
    return this.unreadable.has(key) || this.records.values().some((stored) => stored.key === key);
  }
}

function daysBetween(fromUs: number, toUs: number): number[] {
  const firstDay = Math.max(0, dayOf(fromUs));
  return Array.from(
    { length: Math.min(MAX_DAYS_LISTED, dayOf(toUs) - firstDay + 1) },
    (_, at) => firstDay + at,
  );
}
