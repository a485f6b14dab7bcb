/**
 * Takes decoded tracks into the archive, a day at a time. A flight of a day that is due for tables goes straight into
 * them, unless it continues an archived flight. Any other flight is stored as a record, as the archiver would store it.
 */
import type { FlightIndex } from "../archive/flight_index.ts";
import { type Archiver, noOutcomes, type Outcome } from "../archiver/archiver.ts";
import { type Compactor, today } from "../archiver/compaction/compactor.ts";
import { isDue } from "../archiver/compaction/plan.ts";
import { DayChanged } from "../archiver/compaction/rewrite.ts";
import { Unusable } from "../base/errors.ts";
import { ObjectChanged } from "../objects/object_store.ts";
import { release } from "../runtime/release.ts";
import type { PackedFlight } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";
import { dateOf, dayOf } from "../tables/layout.ts";
import { releaseRows } from "../tables/point_table.ts";
import { type TabledFlight, tabledWithoutRecord } from "../tables/tabled_flight.ts";
import { flightOf } from "./decoded/flight.ts";
import { firstUsOf, lastUsOf, type Track } from "./decoded/track.ts";
import { newPartsOf } from "./news.ts";
import type { Staged, Staging } from "./staging.ts";
import { storeOrName } from "./storing.ts";

/**
 * A day is written once this many tracks in a row were of neither that day nor the next. The next day counts because its
 * tracks may continue the day's flights.
 */
const SETTLED_AFTER_TRACKS = 500;
/** Input that is not in order of days may never let a day settle, so days are also written once this much is waiting. */
const MAX_STAGED_BYTES = 2 ** 31;
const LOOK_EVERY_TRACKS = 50;
const WRITE_TRIES = 5;

export interface TrackImporterParts {
  index: FlightIndex;
  archiver: Archiver;
  compactor: Compactor;
  staging: Staging;
  receiver: string;
  ttlUs: number;
  /** Adds reference data, and the rules that match. */
  complete(flight: PackedFlight): Promise<PackedFlight>;
  /** Runs work that writes tables, once no other process does. */
  withTables(day: number, work: () => Promise<void>): Promise<void>;
  pause(): Promise<void>;
}

export class TrackImporter {
  readonly flights: Record<Outcome, number> = noOutcomes();
  /** Flights that belong in an object or a table which cannot be read. */
  flightsRefused = 0;
  #trackCount = 0;
  /** The count of tracks when the days were last looked at. */
  #lookedAt = 0;
  /** By day: the count of tracks when the day last got one. */
  readonly #touchedAt = new Map<number, number>();

  constructor(private readonly parts: TrackImporterParts) {}

  /** Stages the track's new parts, and frees its arrays, so the caller must not use the track again. */
  add(track: Track, fileNumber: number): void {
    this.#touchedAt.set(dayOf(firstUsOf(track)), ++this.#trackCount);
    const parts = this.#newPartsOf(track);
    if (parts.length === 0) this.flights.unchanged++;
    for (const part of parts) this.parts.staging.add(part, fileNumber);
    release(...Object.values(track.series));
  }

  /** Writes the days that the input has left behind, or with `isFinal` every day. True when it wrote one. */
  async writeDays(isFinal: boolean): Promise<boolean> {
    if (!isFinal && this.#trackCount < this.#lookedAt + LOOK_EVERY_TRACKS) return false;
    this.#lookedAt = this.#trackCount;
    const { staging } = this.parts;
    const isQuiet = (day: number): boolean =>
      this.#trackCount - (this.#touchedAt.get(day) ?? -Infinity) >= SETTLED_AFTER_TRACKS;
    let hasWritten = false;
    for (let day = staging.firstDayFrom(0); day !== null; day = staging.firstDayFrom(day + 1)) {
      if (!isFinal && !(isQuiet(day) && isQuiet(day + 1)) && staging.bytes < MAX_STAGED_BYTES) continue;
      await (isDue(day, today()) ? this.#writeTables(day) : this.#storeRecords(day, () => true));
      hasWritten = true;
    }
    return hasWritten;
  }

  #newPartsOf(track: Track): Track[] {
    const archived = this.parts.index.overlapping(track.aircraft.icao_hex, firstUsOf(track), lastUsOf(track));
    return newPartsOf(track, archived.map(({ summary }) => summary));
  }

  #flightOf(track: Track): Promise<PackedFlight> {
    return this.parts.complete(flightOf(track, this.parts.receiver, this.parts.ttlUs));
  }

  async #storeRecords(day: number, isWanted: (staged: Staged) => boolean): Promise<void> {
    const { staging, archiver, pause } = this.parts;
    for (const staged of staging.on(day)) {
      if (!isWanted(staged)) continue;
      // The archive may have gained the flight while the track waited.
      const parts = this.#newPartsOf(staging.read(staged));
      if (parts.length === 0) this.flights.unchanged++;
      for (const part of parts) {
        const outcome = await storeOrName(archiver, await this.#flightOf(part));
        if (outcome) this.flights[outcome]++;
        else this.flightsRefused++;
      }
      staging.remove(staged);
      await pause();
    }
  }

  async *#tabledFlights(day: number): AsyncGenerator<TabledFlight> {
    const { staging } = this.parts;
    for (const staged of staging.on(day)) {
      const track = staging.read(staged);
      const flight = await this.#flightOf(track);
      const tabled = tabledWithoutRecord(flight);
      release(...Object.values(track.series), flight.readings!);
      yield tabled;
      Object.values(tabled.rows).forEach(releaseRows);
    }
  }

  /** A day whose tables are damaged holds up no other day. */
  async #writeTables(day: number): Promise<void> {
    const { index, staging, compactor, withTables } = this.parts;
    const prepare = async (): Promise<AsyncGenerator<TabledFlight> | null> => {
      await this.#storeRecords(
        day,
        ({ icaoHex, reachFromUs, reachToUs }) => index.near(icaoHex, reachFromUs, reachToUs).length > 0,
      );
      return staging.firstDayFrom(day) === day ? this.#tabledFlights(day) : null;
    };
    for (let tries = 1;; tries++) {
      try {
        return await withTables(day, async () => {
          await compactor.addFlights(day, prepare);
          this.flights.new += staging.removeDay(day);
        });
      } catch (error) {
        if ((error instanceof DayChanged || error instanceof ObjectChanged) && tries < WRITE_TRIES) continue;
        if (!(error instanceof Unusable)) throw error;
        this.flightsRefused += staging.removeDay(day);
        return log.error(`the flights of ${dateOf(day)} were left out, because ${error.message}`);
      }
    }
  }
}
