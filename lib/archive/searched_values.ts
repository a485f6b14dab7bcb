/** The values of a flight that the index keeps in columns, and by which a search can filter. Pure. */
import { type FlightSummary, hadEmergency } from "../protocol/flight.ts";

interface TextFilter {
  help: string;
  valuesOf(flight: FlightSummary): readonly (string | null | undefined)[];
}

/** The index has a column for each filter. Adding or changing one needs a migration that marks every block incomplete. */
export const TEXT_FILTERS = {
  icao_hex: { help: "The aircraft's address", valuesOf: (flight) => [flight.aircraft.icao_hex] },
  ident: { help: "The callsign", valuesOf: (flight) => [flight.ident] },
  registration: {
    help: "The registration, with or without its hyphen",
    valuesOf: (flight) => [flight.aircraft.registration],
  },
  type: { help: "The type designator", valuesOf: (flight) => [flight.aircraft.type_designator] },
  operator: {
    help: "The airline's designator, name or radio callsign",
    valuesOf: ({ operator }) => [operator?.airline_designator, operator?.name, operator?.callsign],
  },
  airline: {
    help: "The airline's designator alone",
    valuesOf: ({ operator }) => [operator?.airline_designator],
  },
  rule: { help: "A rule that matched", valuesOf: (flight) => flight.matched_rules },
  receiver: { help: "A station that heard the flight", valuesOf: (flight) => flight.receivers },
  squawk: { help: "A squawk that the flight used", valuesOf: (flight) => [flight.squawk, ...flight.squawks] },
  origin: { help: "The airport that the flight left", valuesOf: (flight) => [flight.origin] },
  destination: {
    help: "The airport that the flight was bound for",
    valuesOf: (flight) => [flight.destination],
  },
  airport: {
    help: "The origin, the destination, or an airport at which the flight took off or landed",
    valuesOf({ origin, destination, movements = [] }) {
      return [origin, destination, ...movements.map(({ airport }) => airport)];
    },
  },
  runway: {
    help: "A runway that the flight used",
    valuesOf: ({ movements = [] }) =>
      movements.flatMap(({ airport, runway }) => runway ? [runway, `${airport}/${runway}`] : []),
  },
  category: {
    help: "The emitter category, such as A7, or the wake category: light, medium or heavy",
    valuesOf: ({ aircraft }) => [aircraft.emitter_category, aircraft.wake_turbulence_category],
  },
  country: { help: "The state of the aircraft's address", valuesOf: (flight) => [flight.aircraft.country] },
  watchlist: {
    help: "A watch list that held the aircraft",
    valuesOf: (flight) => [flight.aircraft.watchlists].flat(),
  },
  source: {
    help:
      "A source of its positions (adsb, mlat, tisb, adsr), the tag of a feed (1090, 978, EXTERNAL), or what it was imported from (readsb, basestation)",
    valuesOf({ position_sources, receiver_sources, imported_from }) {
      return [...position_sources ?? [], ...receiver_sources, imported_from];
    },
  },
} satisfies Record<string, TextFilter>;

export type TextFilterName = keyof typeof TEXT_FILTERS;
export const TEXT_FILTER_NAMES = Object.keys(TEXT_FILTERS) as TextFilterName[];

/** The filters that take true or false. Their values are stored as columns of text too. */
export const FLAG_FILTERS = {
  military: {
    help: "Whether the aircraft is military",
    valuesOf: (flight) => [String(flight.aircraft.military === true)],
  },
  emergency: {
    help: "Whether the flight declared an emergency, or squawked 7500, 7600 or 7700",
    valuesOf: (flight) => [String(hadEmergency(flight))],
  },
} satisfies Record<string, TextFilter>;

export const COLUMNS: Record<ColumnName, TextFilter> = { ...TEXT_FILTERS, ...FLAG_FILTERS };
export type ColumnName = TextFilterName | keyof typeof FLAG_FILTERS;
export const COLUMN_NAMES = Object.keys(COLUMNS) as ColumnName[];

/** The form in which values and patterns are compared. */
export function comparable(name: ColumnName, text: string): string {
  const upper = text.trim().toUpperCase().replace(/\p{Cc}/gu, " ");
  return name === "registration" ? upper.replaceAll("-", "") : upper;
}
