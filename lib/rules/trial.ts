/** One rule that is being tried on the archive, with today's settings and reference data. */
import type { FlightIndex } from "../archive/flight_index.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import type { Coordinates } from "../protocol/frame.ts";
import type { StationReception } from "../protocol/radio.ts";
import { parseTime } from "../protocol/time.ts";
import { asKnownToday } from "../reference/enrichment.ts";
import type { Reference } from "../reference/lookup.ts";
import { fieldsOf, firstsOf, type FirstTimes, firstTimesIn } from "./first_times.ts";
import type { Home } from "./home.ts";
import type { Circumstances } from "./replay.ts";
import type { RuleSet } from "./rule_set.ts";

function firstStationOf({ reception = [], segments }: FlightSummary): Coordinates | undefined {
  const firstHeardUs = ({ receiver }: StationReception): number =>
    segments[0]?.heard_us?.[receiver]?.[0]?.[0] ?? 0;
  const placed = reception.filter(({ station }) => station);
  placed.sort((one, other) => firstHeardUs(one) - firstHeardUs(other));
  return placed[0]?.station;
}

export class Trial {
  #firstTimes: Promise<FirstTimes> | undefined;

  /**
   * `ruleSet` has the one rule. In a fleet, distances are measured from the station that first heard each flight. In
   * `start` they are measured from today's position of the station, if it has one.
   */
  constructor(
    readonly ruleSet: RuleSet,
    readonly home: Home,
    readonly index: FlightIndex,
    private readonly reference: Reference,
    private readonly isFleet: boolean,
  ) {}

  /** Each flight as the rule would see it today. */
  async prepare<Flight extends FlightSummary>(
    flights: readonly Flight[],
  ): Promise<{ flight: Flight; circumstances: Circumstances }[]> {
    const { station, elevationFt, zone } = this.home;
    const times = this.ruleSet.asksFirstSeen
      ? await (this.#firstTimes ??= firstTimesIn(this.index))
      : undefined;
    return (await asKnownToday(flights, this.reference)).map(({ flight, denials }) => {
      const firsts = times && firstsOf(fieldsOf(flight), parseTime(flight.first_message), times);
      const heardAt = this.isFleet || !station ? firstStationOf(flight) : undefined;
      return { flight, circumstances: { elevationFt, zone, denials, firsts, heardAt } };
    });
  }
}
