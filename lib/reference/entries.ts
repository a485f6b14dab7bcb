/** What the hash of each kind of data set holds. Values are JSON, and unknown text is "". */

/** Under the address, in aircraft and watch lists. `military` is null where the source does not say. */
export type StoredAircraft = [registration: string, type: string, military: 0 | 1 | null, model: string];
/** Under the designator. The class is that of ICAO Doc 8643, such as L2J. */
export type StoredType = [model: string, typeClass: string];
/** Under the designator. */
export type StoredOperator = [name: string, country: string, callsign: string, iataCode: string];
/** Under `routeField`: airport codes, in the order flown. */
export type StoredRoute = string[];

export type StoredRunwayEnd = [
  ident: string,
  latitude: number,
  longitude: number,
  elevationFt: number | null,
];
/** In a list under `runwayField`. */
export type StoredRunway = [airport: string, one: StoredRunwayEnd, other: StoredRunwayEnd];

/** Stored under its `ident`, without `phonic`. */
export type { Airport } from "../protocol/airport.ts";

/** Holds the airport's `ident`. */
export function airportCodeField(scheme: "icao" | "iata" | "gps", code: string): string {
  return `${scheme}:${code}`;
}

/** As in the VRS standing data, the flight number loses its leading zeros: AFL032 is AFL32. */
export function routeField(ident: string): string {
  return ident.trim().toUpperCase().replace(/^([A-Z]{2,3}|[A-Z]\d|\d[A-Z])0+(?=\d)/, "$1");
}
