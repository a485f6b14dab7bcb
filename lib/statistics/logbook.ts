/** Keeps the index's digests up to date, and reads those of a period. */
import { type Digest, hourOf } from "../archive/digests.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import { withoutLongLists } from "../protocol/flight.ts";
import { amount } from "../protocol/phrases.ts";
import type { BriefFlight } from "../protocol/statistics.ts";
import { release } from "../runtime/release.ts";
import { slicer, yieldToEventLoop } from "../runtime/wait.ts";
import { MOVEMENTS } from "./movement_digest.ts";
import { reachTopic, STATION_WORD, stationsOf, stationTopic } from "./station_digest.ts";
import type { Period, Topic } from "./topic.ts";
import { TRAFFIC } from "./traffic_digest.ts";
import { US_PER_HOUR } from "../protocol/time.ts";

const COMMIT_AFTER_MS = 30;
const DIGESTS_PER_READ = 96;

export const ALL_TIME: Period = { fromUs: -Infinity, toUs: Infinity };

export class Logbook {
  constructor(readonly index: FlightIndex) {}

  /** Every station that has ever heard a flight, in the order of their names. */
  get stations(): string[] {
    return this.index.digests.wordsOf(STATION_WORD).map(({ text }) => text);
  }

  /** Why records and callsigns may be missing, or null. */
  get pathWarning(): string | null {
    const { waiting } = this.index.paths.lacking;
    if (waiting === 0) return null;
    return `Records and callsigns miss ${amount(waiting, "older flights")} until ` +
      "`start`, an archiver or `reindex` has indexed their paths.";
  }

  /**
   * Makes the digests of the period's stale hours again, the latest first. `goesOn` is asked after each commit, with the
   * number of hours that are left. Returns that number.
   */
  async catchUp(
    { fromUs, toUs }: Period,
    goesOn: (hoursLeft: number) => boolean = () => true,
  ): Promise<number> {
    const { index } = this;
    const hours = index.digests.staleHours(hourOf(fromUs), hourOf(toUs));
    for (let done = 0; done < hours.length; await yieldToEventLoop()) {
      if (done > 0 && !goesOn(hours.length - done)) return hours.length - done;
      const commitAtMs = performance.now() + COMMIT_AFTER_MS;
      index.hastyTransaction(() => {
        do {
          this.#digest(hours[done]);
          done++;
        } while (done < hours.length && performance.now() < commitAtMs);
      });
    }
    return 0;
  }

  /**
   * Hands `visit` the digests of the flights that began in the period, the earliest first and some at a time. The digests
   * are valid only during the call. Where only a part of an hour lies in the period, that part is digested on the spot.
   */
  async read(topic: Topic, { fromUs, toUs }: Period, visit: (digests: Digest[]) => void): Promise<void> {
    const { digests } = this.index;
    const visitPart = (partFromUs: number, partToUs: number): void => {
      const hour = hourOf(partFromUs);
      const values = partFromUs <= partToUs &&
        topic.digestOf(digests.flightsBegun(partFromUs, partToUs), hour, digests);
      if (values) visit([{ hour, values }]);
    };
    const [firstHour, endHour] = [Math.ceil(fromUs / US_PER_HOUR), hourOf(toUs + 1)];
    if (firstHour > endHour) return visitPart(fromUs, toUs);
    if (Number.isFinite(fromUs)) visitPart(fromUs, firstHour * US_PER_HOUR - 1);
    const pause = slicer();
    for (let hour = firstHour;; await pause()) {
      const some = digests.read(topic.name, hour, endHour - 1, DIGESTS_PER_READ);
      if (some.length === 0) break;
      visit(some);
      release(some[0].values);
      hour = some.at(-1)!.hour + 1;
    }
    if (Number.isFinite(toUs)) visitPart(endHour * US_PER_HOUR, toUs);
  }

  /** The flights with these numbers. A flight that a stitch has replaced since its digest was read is left out. */
  flightsNumbered(numbers: readonly number[]): Map<number, BriefFlight> {
    const { index } = this;
    const flights = new Map<number, BriefFlight>();
    for (const { number, summary } of index.withNumbers(numbers).values()) {
      flights.set(number, withoutLongLists(index.notes.annotated(summary)));
    }
    return flights;
  }

  #digest(hour: number): void {
    const { digests } = this.index;
    const flights = digests.flightsBegun(hour * US_PER_HOUR, (hour + 1) * US_PER_HOUR - 1);
    for (const station of new Set(flights.flatMap(({ summary }) => [...stationsOf(summary)]))) {
      digests.numberOf(STATION_WORD, station);
    }
    const topics = [
      TRAFFIC,
      MOVEMENTS,
      ...this.stations.flatMap((name) => [stationTopic(name), reachTopic(name)]),
    ];
    digests.replace(hour, topics.map((topic) => [topic.name, topic.digestOf(flights, hour, digests)]));
  }
}
