/** A flight's name, route and aircraft in words. */
import type { FlightSummary } from "../../lib/protocol/flight.ts";
import type { BriefFlight } from "../../lib/protocol/statistics.ts";

export function flightName({ ident, aircraft }: Pick<FlightSummary, "ident" | "aircraft">): string {
  return ident ?? aircraft.registration ?? aircraft.icao_hex;
}

export function routeOf(
  { origin, destination }: Pick<FlightSummary, "origin" | "destination">,
): string | null {
  if (origin && destination) return `${origin} → ${destination}`;
  return origin ? `From ${origin}` : destination && `To ${destination}`;
}

/** "British Airways · A319 · G-DBCJ", as far as it is known. */
export function aircraftText({ operator, aircraft, ident }: BriefFlight): string {
  return [operator?.name, aircraft.type_designator, ident && aircraft.registration].filter(Boolean).join(
    " · ",
  );
}
