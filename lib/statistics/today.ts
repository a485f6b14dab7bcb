/** One day's flights beside the usual, and what is remarkable among them. */
import { medianOf, sumOf } from "../protocol/extremes.ts";
import {
  type BriefFlight,
  RARE_DAYS,
  type RareType,
  type Today,
  type UsualDay,
} from "../protocol/statistics.ts";
import { MS_PER_DAY, MS_PER_HOUR, US_PER_MS } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { dateOf } from "../tables/layout.ts";
import type { Logbook } from "./logbook.ts";
import type { Period } from "./topic.ts";
import { flightsIn, HOURS_PER_DAY, localDayOf, TrafficTally } from "./traffic.ts";
import { Row, ROW_WIDTH, ROWS_AT } from "./traffic_digest.ts";

const MAX_LISTED = 10;
const USUAL = { leastDays: 3, mostDays: 14 };
/** A type is rare if it had at most `mostFlights`, provided that enough days and flights are known to tell. */
const RARE = { mostFlights: 2, leastDays: 7, leastTypedFlights: 200 };

function daysFrom(firstDay: number, dayCount: number, zone: Zone): Period {
  const startUs = (day: number): number => zone.timeMsOf(day * MS_PER_DAY, "earlier") * US_PER_MS;
  return { fromUs: startUs(firstDay), toUs: startUs(firstDay + dayCount) - 1 };
}

/** The whole period that `todayOf` reads. */
export function periodBehind(nowUs: number, zone: Zone): Period {
  return daysFrom(localDayOf(nowUs, zone) - RARE_DAYS, RARE_DAYS + 1, zone);
}

function usualOf(before: TrafficTally, hoursIntoDay: number): UsualDay | null {
  const days = [...before.days.values()].slice(-USUAL.mostDays);
  if (days.length < USUAL.leastDays) return null;
  const shareOf = (hour: number): number => Math.max(0, Math.min(1, hoursIntoDay - hour));
  const median = (counts: number[]): number => Math.round(medianOf(counts));
  return {
    days: days.length,
    flights: median(days.map(flightsIn)),
    flights_by_now: median(
      days.map(({ flightsByHour }) =>
        sumOf(flightsByHour.entries(), ([hour, flights]) => flights * shareOf(hour))
      ),
    ),
    by_hour: Array.from(
      { length: HOURS_PER_DAY },
      (_, hour) => median(days.map((day) => day.flightsByHour[hour])),
    ),
  };
}

/** `latestByType` has the number of today's latest flight of each type. */
function rareTypesOf(
  logbook: Logbook,
  before: TrafficTally,
  latestByType: Map<number, number>,
): RareType[] | null {
  const typedFlights = sumOf(before.top("type", Infinity), ({ flights }) => flights);
  if (before.days.size < RARE.leastDays || typedFlights < RARE.leastTypedFlights) return null;
  const rare = logbook.index.digests.wordsOf("type")
    .map(({ number, text }) => ({ type: text, flights_before: before.flightsByWord[number] ?? 0, number }))
    .filter(({ number, flights_before }) => latestByType.has(number) && flights_before <= RARE.mostFlights)
    .sort((one, other) => one.flights_before - other.flights_before).slice(0, MAX_LISTED);
  const flights = logbook.flightsNumbered(rare.map(({ number }) => latestByType.get(number)!));
  return rare.flatMap(({ number, ...type }) => {
    const flight = flights.get(latestByType.get(number)!);
    return flight ? [{ ...type, flight }] : [];
  });
}

/** `numbers` has the earliest flight first. */
function latestOf(logbook: Logbook, numbers: number[]): BriefFlight[] {
  const latest = numbers.slice(-MAX_LISTED).reverse();
  const flights = logbook.flightsNumbered(latest);
  return latest.flatMap((number) => flights.get(number) ?? []);
}

export async function todayOf(logbook: Logbook, nowUs: number, zone: Zone): Promise<Omit<Today, "timezone">> {
  const day = localDayOf(nowUs, zone);
  const period = daysFrom(day, 1, zone);
  const emergencies: number[] = [];
  const latestByType = new Map<number, number>();
  const today = await TrafficTally.of(logbook, period, zone, ({ values }) => {
    for (let at = ROWS_AT; at < values.length; at += ROW_WIDTH) {
      // The lowest bit of `START` marks an emergency.
      if (values[at + Row.START] & 1) emergencies.push(values[at + Row.NUMBER]);
      latestByType.set(values[at + Row.TYPE], values[at + Row.NUMBER]);
    }
  });
  const before = await TrafficTally.of(logbook, daysFrom(day - RARE_DAYS, RARE_DAYS, zone), zone);
  const firsts = logbook.index.airframes.firstFlights(period.fromUs, period.toUs);
  return {
    date: dateOf(day),
    flights: today.flights,
    aircraft: today.aircraftIn(),
    new_aircraft: firsts.length,
    by_hour: [...today.days.get(day)?.flightsByHour ?? new Int32Array(HOURS_PER_DAY)],
    usual: usualOf(before, zone.wallClockMs(Math.floor(nowUs / US_PER_MS)) % MS_PER_DAY / MS_PER_HOUR),
    first_sightings: latestOf(logbook, firsts),
    emergencies: latestOf(logbook, emergencies),
    rare_types: rareTypesOf(logbook, before, latestByType),
    farthest: today.holderOf("farthest"),
  };
}
