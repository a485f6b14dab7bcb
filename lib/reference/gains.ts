/** What a flight gains from today's reference data. A value that the flight has stays, since registrations change hands. */
import { isDeepStrictEqual } from "node:util";
import type { FlightSummary } from "../protocol/flight.ts";
import { countryOf } from "./address_blocks.ts";
import { withMissingFacts } from "./airframe.ts";
import { answersFor, endsOf } from "./enrichment.ts";
import type { Reference } from "./lookup.ts";
import type { TrackPoint } from "./route_fit.ts";

/** The fields of a summary that reference data gives, each with its whole new value. */
export type Gains = Pick<FlightSummary, "aircraft" | "operator" | "origin" | "destination">;

/** For each flight, its gains or null. `trackOf` is asked only for a flight without a route whose callsign has one. */
export async function gainsOf<Flight extends { summary: FlightSummary }>(
  flights: readonly Flight[],
  reference: Reference,
  trackOf: (flight: Flight) => Promise<readonly TrackPoint[]>,
): Promise<(Gains | null)[]> {
  const answers = await reference.ask((lookups) =>
    answersFor(flights.map(({ summary }) => summary), lookups)
  );
  const gains: (Gains | null)[] = [];
  for (const [at, flight] of flights.entries()) {
    const { aircraft, operator, origin, destination } = flight.summary;
    const { facts, stops, operator: found } = answers[at];
    const isSameOperator = found && (!operator || operator.airline_designator === found.airline_designator);
    const lacksRoute = stops && origin === null && destination === null;
    const gained = {
      aircraft: withMissingFacts(aircraft, { country: countryOf(aircraft.icao_hex) ?? undefined, ...facts }),
      operator: isSameOperator ? { ...found, ...operator } : operator,
      ...(lacksRoute && endsOf(stops, await trackOf(flight))) || { origin, destination },
    };
    gains.push(isDeepStrictEqual(gained, { aircraft, operator, origin, destination }) ? null : gained);
  }
  return gains;
}
