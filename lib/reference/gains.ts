/** What a flight gains from today's reference data. A value that the flight has stays, since registrations change hands. */
import { isDeepStrictEqual } from "node:util";
import type { FlightSummary, Position } from "../protocol/flight.ts";
import { countryOf } from "./address_blocks.ts";
import { withMissingFacts } from "./airframe.ts";
import { answersFor, endsOf } from "./enrichment.ts";
import type { Reference } from "./lookup.ts";
import {
  airportsOf,
  findMovements,
  mayGainMovements,
  mayHaveMovements,
  withEarlier,
} from "./movements/find.ts";

/** The fields of a summary that reference data gives, each with its whole new value. */
export type Gains = Pick<FlightSummary, "aircraft" | "operator" | "origin" | "destination" | "movements">;

/** Reads a flight's track. It is asked only where the track can add something. */
export interface TrackReader<Flight> {
  /** Its path will do. */
  rough(flight: Flight): Promise<readonly Position[]>;
  /** Every position that is left, since a path does not show where the station lost the aircraft for a moment. */
  whole(flight: Flight): Promise<readonly Position[]>;
}

/** For each flight, its gains or null. */
export async function gainsOf<Flight extends { summary: FlightSummary }>(
  flights: readonly Flight[],
  reference: Reference,
  tracks: TrackReader<Flight>,
): Promise<(Gains | null)[]> {
  const answers = await reference.ask((lookups) =>
    answersFor(flights.map(({ summary }) => summary), lookups)
  );
  const hasRunways = (await reference.current()).has("runways");
  const gains: (Gains | null)[] = [];
  for (const [at, flight] of flights.entries()) {
    const { aircraft, operator, origin, destination, movements } = flight.summary;
    const { facts, stops, operator: found } = answers[at];
    const isSameOperator = found && (!operator || operator.airline_designator === found.airline_designator);
    let reading: Promise<readonly Position[]> | undefined;
    const rough = (): Promise<readonly Position[]> => reading ??= tracks.rough(flight);
    const isSought = hasRunways && mayHaveMovements(flight.summary) &&
      await reference.ask(async (lookups) => mayGainMovements(flight.summary, await rough(), lookups));
    const made = isSought
      ? await reference.ask(async (lookups) => findMovements(aircraft, await tracks.whole(flight), lookups))
      : [];
    const all = made.length > 0 ? withEarlier(made, movements) : movements;
    // Where a flight was seen to take off or to land outranks what a route list once said.
    const seen = airportsOf(made.length > 0 ? all! : []);
    const known = { origin: seen.origin ?? origin, destination: seen.destination ?? destination };
    const route = stops && (!known.origin || !known.destination) ? endsOf(stops, await rough()) : null;
    const fits = route && route.origin === (known.origin ?? route.origin) &&
      route.destination === (known.destination ?? route.destination);
    const had = { aircraft, operator, origin, destination, ...movements && { movements } };
    const gained = {
      aircraft: withMissingFacts(aircraft, { country: countryOf(aircraft.icao_hex) ?? undefined, ...facts }),
      operator: isSameOperator ? { ...found, ...operator } : operator,
      ...fits ? route : known,
      ...all && { movements: all },
    };
    gains.push(isDeepStrictEqual(gained, had) ? null : gained);
  }
  return gains;
}
