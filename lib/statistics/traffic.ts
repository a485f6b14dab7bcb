/** Counts the flights of a period. */
import type { Digest, Word } from "../archive/digests.ts";
import { sumOf } from "../protocol/extremes.ts";
import {
  type DayCount,
  type FlightRecordHolder,
  RECORD_NAMES,
  type RecordName,
  type Statistics,
} from "../protocol/statistics.ts";
import * as fromTime from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { dateOf } from "../tables/layout.ts";
import type { Logbook } from "./logbook.ts";
import type { Period } from "./topic.ts";
import * as fromDigest from "./traffic_digest.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { beats, ROW_WIDTH, ROWS_AT, TRAFFIC } = fromDigest;
const { START, AIRFRAME, TYPE, OPERATOR, COUNTRY, ROUTE } = fromDigest.Row;
const { MS_PER_DAY, MS_PER_HOUR, US_PER_MS } = fromTime;

export const HOURS_PER_DAY = 24;
/** The length of each list of the most common. */
export const LISTED = { usual: 20, greatest: 1_000 };

/** Days since 1970 on the zone's wall clock. */
export function localDayOf(timeUs: number, zone: Zone): number {
  return zone.dayOf(Math.floor(timeUs / US_PER_MS));
}

export interface DayTally {
  aircraft: number;
  flightsByHour: Int32Array;
}

export function flightsIn({ flightsByHour }: DayTally): number {
  return sumOf(flightsByHour);
}

function grown(values: Int32Array, length: number): Int32Array {
  if (values.length >= length) return values;
  const larger = new Int32Array(length);
  larger.set(values);
  return larger;
}

export class TrafficTally {
  /** By local day, in order. */
  readonly days: Map<number, DayTally> = new Map();
  readonly records: Partial<Record<RecordName, { value: number; number: number }>> = {};
  /** The flights by the number of each word. Words of different kinds never share a number. */
  flightsByWord: Int32Array = new Int32Array(0);
  /**
   * By airframe: a bit for each hour of the day in which the airframe came, and the last day on which it came, plus
   * one.
   */
  #hoursOfAirframe: Int32Array = new Int32Array(0);
  #dayOfAirframe: Int32Array = new Int32Array(0);

  private constructor(private readonly logbook: Logbook, private readonly zone: Zone) {}

  /** `alsoVisit` sees each digest too. */
  static async of(
    logbook: Logbook,
    period: Period,
    zone: Zone,
    alsoVisit?: (digest: Digest) => void,
  ): Promise<TrafficTally> {
    const tally = new TrafficTally(logbook, zone);
    await logbook.read(TRAFFIC, period, (digests) => {
      const { numberLimit } = logbook.index.digests;
      tally.flightsByWord = grown(tally.flightsByWord, numberLimit);
      tally.#hoursOfAirframe = grown(tally.#hoursOfAirframe, numberLimit);
      tally.#dayOfAirframe = grown(tally.#dayOfAirframe, numberLimit);
      for (const digest of digests) {
        tally.#addRecords(digest);
        tally.#addRows(digest);
        alsoVisit?.(digest);
      }
    });
    return tally;
  }

  get flights(): number {
    return sumOf(this.days.values(), flightsIn);
  }

  /** The airframes that came in any of the hours whose bits are set. */
  aircraftIn(hourBits = -1): number {
    const hours = this.#hoursOfAirframe;
    let count = 0;
    for (let airframe = 0; airframe < hours.length; airframe++) if (hours[airframe] & hourBits) count++;
    return count;
  }

  /** The words of a kind that have the most flights, and of equals the first in the alphabet. */
  top(kind: string, limit: number): (Word & { flights: number })[] {
    return this.logbook.index.digests.wordsOf(kind)
      .map((word) => ({ ...word, flights: this.flightsByWord[word.number] ?? 0 }))
      .filter(({ flights }) => flights > 0).sort((one, other) => other.flights - one.flights).slice(0, limit);
  }

  holderOf(name: RecordName): FlightRecordHolder | null {
    const record = this.records[name];
    const flight = record && this.logbook.flightsNumbered([record.number]).get(record.number);
    return flight ? { value: record.value, flight } : null;
  }

  #addRecords({ values }: Digest): void {
    RECORD_NAMES.forEach((name, at) => {
      const [value, number, best] = [values[2 * at], values[2 * at + 1], this.records[name]];
      if (number >= 0 && (!best || beats(name, value, best.value))) this.records[name] = { value, number };
    });
  }

  #addRows({ hour, values }: Digest): void {
    const words = this.flightsByWord, hoursOf = this.#hoursOfAirframe, dayOf = this.#dayOfAirframe;
    for (let at = ROWS_AT; at < values.length;) {
      // The rows up to the end of a local hour. A zone's hours can begin in the middle of those of UTC.
      const offsetMs = values[at + START] >> 1;
      const wallClockMs = this.zone.wallClockMs(hour * MS_PER_HOUR + offsetMs);
      const day = Math.floor(wallClockMs / MS_PER_DAY);
      const hourOfDay = Math.floor(wallClockMs / MS_PER_HOUR) - day * HOURS_PER_DAY;
      const endMs = offsetMs + MS_PER_HOUR - wallClockMs % MS_PER_HOUR;
      const tally = this.days.getOrInsertComputed(day, () => (
        { aircraft: 0, flightsByHour: new Int32Array(HOURS_PER_DAY) }
      ));
      for (; at < values.length && values[at + START] >> 1 < endMs; at += ROW_WIDTH) {
        const airframe = values[at + AIRFRAME];
        tally.flightsByHour[hourOfDay]++;
        if (dayOf[airframe] !== day + 1) tally.aircraft++;
        dayOf[airframe] = day + 1;
        hoursOf[airframe] |= 1 << hourOfDay;
        words[values[at + TYPE]]++;
        words[values[at + OPERATOR]]++;
        words[values[at + COUNTRY]]++;
        words[values[at + ROUTE]]++;
      }
    }
  }
}

/** Each list of the most common has up to `limit` entries. */
export async function statisticsOf(
  logbook: Logbook,
  period: Period,
  zone: Zone,
  limit: number,
): Promise<Omit<Statistics, "timezone">> {
  const tally = await TrafficTally.of(logbook, period, zone);
  const firstTimesUs = logbook.index.airframes.firstTimesUs(period.fromUs, period.toUs);
  const newByDay = Map.groupBy(firstTimesUs, (timeUs) => localDayOf(timeUs, zone));
  return {
    flights: tally.flights,
    aircraft: tally.aircraftIn(),
    new_aircraft: firstTimesUs.length,
    by_hour: Array.from({ length: HOURS_PER_DAY }, (_, hour) => ({
      hour,
      flights: sumOf(tally.days.values(), ({ flightsByHour }) => flightsByHour[hour]),
      aircraft: tally.aircraftIn(1 << hour),
    })),
    by_day: [...tally.days].map(([day, counts]): DayCount => ({
      date: dateOf(day),
      flights: flightsIn(counts),
      aircraft: counts.aircraft,
      new_aircraft: newByDay.get(day)?.length ?? 0,
    })),
    types: tally.top("type", limit).map(({ text, flights }) => ({ type: text, flights })),
    operators: tally.top("operator", limit).map(({ text, label, flights }) => (
      { designator: text, name: label, flights }
    )),
    countries: tally.top("country", limit).map(({ text, flights }) => ({ country: text, flights })),
    routes: tally.top("route", limit).map(({ text, flights }) => {
      const [origin, destination] = JSON.parse(text);
      return { origin, destination, flights };
    }),
    records: {
      farthest: tally.holderOf("farthest"),
      highest: tally.holderOf("highest"),
      fastest: tally.holderOf("fastest"),
      lowest: tally.holderOf("lowest"),
    },
  };
}
