/** Finds the movements of a period in the digests, and lists them with their flights. */
import { hourOf } from "../archive/digests.ts";
import { type Rank, Ranking } from "../archive/ranking.ts";
import { type Movement, MOVEMENT_KINDS } from "../protocol/flight.ts";
import type { LoggedMovement, MovementPage } from "../protocol/statistics.ts";
import * as fromTime from "../protocol/time.ts";
import { slicer } from "../runtime/wait.ts";
import type { Logbook } from "./logbook.ts";
import * as fromDigest from "./movement_digest.ts";
import type { Place } from "./movement_digest.ts";
import type { Period } from "./topic.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { HOURS_AFTER, HOURS_BEFORE, MOVEMENTS, PLACE_WORD, ROW_WIDTH } = fromDigest;
const { OFFSET_MS, NUMBER, PLACE, WHICH } = fromDigest.Row;
const { MS_PER_HOUR, US_PER_HOUR, US_PER_MS } = fromTime;
const KINDS = MOVEMENT_KINDS.length;

/** `everyMovement` finds this many with one walk of the digests, and reads the flights of this many at a time. */
const [MOVEMENTS_PER_WALK, MOVEMENTS_PER_READ] = [20_000, 100];

export interface MovementFilters {
  period: Period;
  /** In upper case. */
  airport?: string;
  runway?: string;
  kind?: Movement["kind"];
}

/** The whole hours in which the flights of the period's movements can have begun. */
export function flightsBehind({ fromUs, toUs }: Period): Period {
  return {
    fromUs: (hourOf(fromUs) - HOURS_AFTER) * US_PER_HOUR,
    toUs: (hourOf(toUs) + HOURS_BEFORE + 1) * US_PER_HOUR - 1,
  };
}

/** The airports and runways that fit the filters, by the number under which the digests name each. */
export function placesOf(logbook: Logbook, { airport, runway }: MovementFilters): Map<number, Place> {
  // Lists spell a runway with and without its leading zero.
  const isRunway = (ident: string | null): boolean => ident?.replace(/^0/, "") === runway?.replace(/^0/, "");
  const places = new Map<number, Place>();
  for (const { number, text } of logbook.index.digests.wordsOf(PLACE_WORD)) {
    const place: Place = JSON.parse(text);
    const [ownAirport, ownRunway] = place;
    if (airport !== undefined && ownAirport !== airport) continue;
    if (!runway || isRunway(ownRunway)) places.set(number, place);
  }
  return places;
}

/** `which` is the kind's index, plus four times the movement's index in its flight. */
export type Visitor = (timeMs: number, place: number, which: number, flightNumber: number) => void;

export function eachMovement(
  logbook: Logbook,
  { period, kind }: MovementFilters,
  places: Map<number, Place>,
  visit: Visitor,
): Promise<void> {
  const [fromMs, toMs] = [Math.floor(period.fromUs / US_PER_MS), Math.floor(period.toUs / US_PER_MS)];
  const wantedKind = kind ? MOVEMENT_KINDS.indexOf(kind) : -1;
  const isWanted = new Uint8Array(logbook.index.digests.numberLimit);
  for (const place of places.keys()) isWanted[place] = 1;
  return logbook.read(MOVEMENTS, flightsBehind(period), (digests) => {
    // The rows are read backwards. Otherwise a ranking of the latest would take in every movement, only to drop it.
    for (const { hour, values } of digests.toReversed()) {
      for (let at = values.length - ROW_WIDTH; at >= 0; at -= ROW_WIDTH) {
        const timeMs = hour * MS_PER_HOUR + values[at + OFFSET_MS];
        if (isWanted[values[at + PLACE]] !== 1 || timeMs < fromMs || timeMs > toMs) continue;
        if (wantedKind >= 0 && values[at + WHICH] % KINDS !== wantedKind) continue;
        visit(timeMs, values[at + PLACE], values[at + WHICH], values[at + NUMBER]);
      }
    }
  });
}

interface Found extends Rank {
  flightNumber: number;
  index: number;
}

async function rankMovements(
  logbook: Logbook,
  filters: MovementFilters,
  limit: number,
  cursor?: string,
): Promise<Ranking<Found>> {
  const ranking = new Ranking<Found>(limit, cursor);
  await eachMovement(logbook, filters, placesOf(logbook, filters), (key, _place, which, flightNumber) => {
    if (!ranking.counts(key, flightNumber)) return;
    ranking.after.add({ key, tieBreak: flightNumber, flightNumber, index: Math.floor(which / KINDS) });
  });
  return ranking;
}

async function* withFlights(logbook: Logbook, found: readonly Found[]): AsyncGenerator<LoggedMovement[]> {
  const pause = slicer();
  for (let start = 0; start < found.length; start += MOVEMENTS_PER_READ) {
    const some = found.slice(start, start + MOVEMENTS_PER_READ);
    const flights = logbook.flightsNumbered(some.map(({ flightNumber }) => flightNumber));
    yield some.flatMap(({ flightNumber, index }) => {
      const flight = flights.get(flightNumber);
      return flight?.movements?.[index] ? [{ ...flight.movements[index], flight }] : [];
    });
    await pause();
  }
}

export async function movementPageOf(
  logbook: Logbook,
  filters: MovementFilters,
  limit: number,
  cursor?: string,
): Promise<Omit<MovementPage, "timezone">> {
  const { matches, ...counts } = (await rankMovements(logbook, filters, limit, cursor)).page();
  return { movements: (await Array.fromAsync(withFlights(logbook, matches))).flat(), ...counts };
}

/** Every movement that fits, the latest first, with a few in memory at a time. */
export async function* everyMovement(
  logbook: Logbook,
  filters: MovementFilters,
): AsyncGenerator<LoggedMovement[]> {
  for (let cursor: string | null = ""; cursor !== null;) {
    const ranking: Ranking<Found> = await rankMovements(logbook, filters, MOVEMENTS_PER_WALK, cursor);
    const { matches, next } = ranking.page();
    yield* withFlights(logbook, matches);
    cursor = next;
  }
}
