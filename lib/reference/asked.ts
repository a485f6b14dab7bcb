import type { Airport } from "./entries.ts";

/** What a look-up says that an aircraft is not. Rules tell this from "unknown"; records and alerts leave it out. */
export interface Denials {
  military?: false;
  watchlists?: [];
}

/** In a flight's `enrichmentCache`. */
export interface Asked {
  ident: string | null;
  /** For that callsign. */
  answered: boolean;
  stops?: Airport[];
  /** Undefined until the flight's first answer. */
  denials?: Denials;
}

export function askedOf(flight: { enrichmentCache?: unknown }): Asked | null {
  return (flight.enrichmentCache ?? null) as Asked | null;
}

export function awaitsFirstAnswer(flight: { enrichmentCache?: unknown }): boolean {
  const asked = askedOf(flight);
  return asked !== null && asked.denials === undefined;
}
