/** Counts the movements of a period by airfield and by runway. */
import { sumOf } from "../protocol/extremes.ts";
import { MOVEMENT_KINDS } from "../protocol/flight.ts";
import {
  type AirfieldCount,
  type AirfieldUse,
  HOURLY_USE_DAYS,
  type MovementCounts,
} from "../protocol/statistics.ts";
import * as fromTime from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import type { Logbook } from "./logbook.ts";
import type { Place } from "./movement_digest.ts";
import { eachMovement, type MovementFilters, placesOf, type Visitor } from "./movements.ts";
import type { Period } from "./topic.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { MS_PER_DAY, MS_PER_HOUR } = fromTime;
const KINDS = MOVEMENT_KINDS.length;

/** The movements of each kind at one place. */
interface PlaceCount {
  number: number;
  place: Place;
  byKind: Int32Array;
}

/** The places that had movements. `alsoVisit` sees each movement too. */
async function countByPlace(
  logbook: Logbook,
  filters: MovementFilters,
  alsoVisit?: Visitor,
): Promise<PlaceCount[]> {
  const places = placesOf(logbook, filters);
  const counts = new Int32Array(logbook.index.digests.numberLimit * KINDS);
  await eachMovement(logbook, filters, places, (timeMs, place, which, flightNumber) => {
    counts[place * KINDS + which % KINDS]++;
    alsoVisit?.(timeMs, place, which, flightNumber);
  });
  return [...places].map(([number, place]) => (
    { number, place, byKind: counts.subarray(number * KINDS, (number + 1) * KINDS) }
  )).filter(({ byKind }) => byKind.some((movements) => movements > 0));
}

function totalsOf(places: readonly PlaceCount[]): MovementCounts & { movements: number } {
  const [takeoff, landing, touch_and_go, go_around] = MOVEMENT_KINDS.map((_, kind) =>
    sumOf(places, ({ byKind }) => byKind[kind])
  );
  return {
    movements: takeoff + landing + touch_and_go + go_around,
    takeoff,
    landing,
    touch_and_go,
    go_around,
  };
}

/** The airfields that had movements, the busiest first. */
export async function airfieldsOf(logbook: Logbook, period: Period): Promise<Omit<AirfieldCount, "name">[]> {
  return [...Map.groupBy(await countByPlace(logbook, { period }), ({ place }) => place[0])]
    .map(([airport, places]) => ({ airport, ...totalsOf(places) }))
    .sort((one, other) => other.movements - one.movements);
}

export async function airfieldUseOf(
  logbook: Logbook,
  airport: string,
  period: Period,
  zone: Zone,
): Promise<Omit<AirfieldUse, "timezone" | "name">> {
  const columns = new Map(
    placesOf(logbook, { period, airport }).keys().map((place, column) => [place, column]),
  );
  /** By hour on the wall clock: the movements at each of those places. */
  const hours = new Map<number, number[]>();
  let [hour, counts] = [NaN, [0]];
  const places = await countByPlace(logbook, { period, airport }, (timeMs, place) => {
    const own = Math.floor(zone.wallClockMs(timeMs) / MS_PER_HOUR);
    if (own !== hour) {
      hour = own;
      counts = hours.getOrInsertComputed(hour, () => new Array(columns.size).fill(0));
    }
    counts[columns.get(place)!]++;
  });
  places.sort((one, other) => totalsOf([other]).movements - totalsOf([one]).movements);
  const inOrder = [...hours].sort(([one], [other]) => one - other);
  const spanHours = inOrder.length > 0 ? inOrder.at(-1)![0] - inOrder[0][0] : 0;
  const isHourly = spanHours <= HOURLY_USE_DAYS * 24;
  const stepMs = isHourly ? MS_PER_HOUR : MS_PER_DAY;
  const steps = new Map<number, number[]>();
  for (const [hour, own] of inOrder) {
    const movements = steps.getOrInsertComputed(
      Math.floor(hour * MS_PER_HOUR / stepMs),
      () => places.map(() => 0),
    );
    places.forEach(({ number }, at) => movements[at] += own[columns.get(number)!]);
  }
  return {
    airport,
    ...totalsOf(places),
    runways: places.map((one) => ({ runway: one.place[1], ...totalsOf([one]) })),
    step: isHourly ? "hour" : "day",
    use: [...steps].map(([step, movements]) => (
      { start: new Date(step * stepMs).toISOString().slice(0, isHourly ? 16 : 10), movements }
    )),
  };
}
