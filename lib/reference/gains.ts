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

/** Reads a flight's track. The reader is asked only where the track can add something. */
export interface TrackReader<Flight> {
  /** The flight's path, or its positions where those are as quick to read. */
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
    let reading: Promise<readonly Position[]> | undefined;
    const rough = (): Promise<readonly Position[]> => reading ??= tracks.rough(flight);

    // The whole track is read only if the rough one promises a movement that the flight lacks.
    const mayGain = hasRunways && mayHaveMovements(flight.summary) &&
      await reference.ask(async (lookups) => mayGainMovements(flight.summary, await rough(), lookups));
    const newMovements = mayGain
      ? await reference.ask(async (lookups) => findMovements(aircraft, await tracks.whole(flight), lookups))
      : [];
    const allMovements = newMovements.length > 0 ? withEarlier(newMovements, movements) : movements;

    // Where a flight was seen to take off or to land outranks what a route list once said.
    const seen = airportsOf(newMovements.length > 0 ? allMovements! : []);
    const known = { origin: seen.origin ?? origin, destination: seen.destination ?? destination };
    const route = stops && (!known.origin || !known.destination) ? endsOf(stops, await rough()) : null;
    const routeFits = route && route.origin === (known.origin ?? route.origin) &&
      route.destination === (known.destination ?? route.destination);

    const isSameOperator = found && (!operator || operator.airline_designator === found.airline_designator);
    const had = { aircraft, operator, origin, destination, ...movements && { movements } };
    const gained = {
      aircraft: withMissingFacts(aircraft, { country: countryOf(aircraft.icao_hex), ...facts }),
      operator: isSameOperator ? { ...found, ...operator } : operator,
      ...routeFits ? route : known,
      ...allMovements && { movements: allMovements },
    };
    gains.push(isDeepStrictEqual(gained, had) ? null : gained);
  }
  return gains;
}
