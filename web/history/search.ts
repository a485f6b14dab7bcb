/** A search as the URL holds it: the filters of /api/flights under their own names, as they were typed. */
import type { Site } from "../../lib/protocol/console.ts";
import { zoneOf } from "../app/local_time.ts";
import { href } from "../app/router.ts";

export type Filters = Readonly<Record<string, string>>;

export interface FilterField {
  label: string;
  /** Absent for a choice. */
  example?: string;
  /** Whether the form shows the field while it is blank, before "More filters": always, or unless on a phone. */
  shown?: "always" | "wide";
}

/** In the order of the form. */
export const FIELDS: Record<string, FilterField> = {
  near: { label: "Near", example: "Click map, or 51.5,-0.4", shown: "always" },
  radius_m: { label: "Radius (m)", example: "2000", shown: "always" },
  max_altitude: { label: "Highest (ft)", example: "above sea level", shown: "always" },
  from: { label: "From", example: "2026-03-01", shown: "always" },
  to: { label: "To", example: "2026-03-01 18:00", shown: "always" },
  time_of_day: { label: "Hours of the day", example: "22:00-06:00", shown: "wide" },
  timezone: { label: "Time zone", shown: "wide" },
  began: { label: "Began in the period" },
  ident: { label: "Callsign", example: "BAW*", shown: "always" },
  icao_hex: { label: "ICAO address", example: "400F99", shown: "wide" },
  area: { label: "Area", shown: "wide" },
  starred: { label: "Starred", shown: "always" },
  first_seen: { label: "First sighting" },
  registration: { label: "Registration", example: "G-DBCJ" },
  type: { label: "Type", example: "A319" },
  operator: { label: "Operator", example: "BAW, or its name" },
  airline: { label: "Airline designator", example: "BAW" },
  squawk: { label: "Squawk", example: "7700" },
  origin: { label: "Origin", example: "LFBO or TLS" },
  destination: { label: "Destination", example: "EGLL or LHR" },
  airport: { label: "Airport", example: "EGLL or LHR" },
  runway: { label: "Runway", example: "27L" },
  min_altitude: { label: "Lowest (ft)", example: "above sea level" },
  on_ground: { label: "On the ground" },
  military: { label: "Military" },
  emergency: { label: "Emergency" },
  category: { label: "Category", example: "A7, or heavy" },
  country: { label: "Country", example: "France" },
  watchlist: { label: "Watch list", example: "its name" },
  rule: { label: "Rule", example: "its identifier" },
  receiver: { label: "Station", example: "its name" },
  source: { label: "Source", example: "adsb, mlat or 978" },
};

/** The filters that say where, how high and when, and so choose a flight's closest approach. */
const OF_A_PASS = /^(near|radius_m|area|from|to|min_altitude|max_altitude|on_ground|time_of_day|timezone)$/;

function only(filters: Iterable<[string, string]>, isKept: (name: string) => boolean): Filters {
  return Object.fromEntries(
    [...filters].map(([name, value]) => [name, value.trim()]).filter(([name, value]) =>
      value && isKept(name)
    ),
  );
}

/** The zone is always among the result. A link that gives a period and no zone is in UTC, as the API reads it. */
export function filtersOf(query: URLSearchParams, site: Site): Filters {
  const filters = only(query, (name) => Object.hasOwn(FIELDS, name));
  return { ...filters, timezone: filters.timezone ?? (filters.from || filters.to ? "UTC" : zoneOf(site)) };
}

/** Leaves out what is blank, and a radius that has no place. */
export function tidied(typed: Filters): Filters {
  return only(Object.entries(typed), (name) => name !== "radius_m" || Boolean(typed.near?.trim()));
}

export function hasPlace(filters: Filters): boolean {
  return Boolean(filters.near || filters.area);
}

export function isUnfiltered(filters: Filters): boolean {
  return Object.keys(filters).every((name) => name === "timezone");
}

/** Nothing, unless the search is for a place. */
export function passFiltersOf(filters: Filters): Filters {
  return only(Object.entries(filters), (name) => hasPlace(filters) && OF_A_PASS.test(name));
}

/** The search that lists the flights behind a figure of the logbook, which counts a flight when it was first heard. */
export function countedHref(filters: Filters): string {
  const hasPeriod = filters.from || filters.to || filters.time_of_day;
  return href("history", null, { ...filters, began: hasPeriod ? "true" : "" });
}

export function apiPath(route: string, query: Filters): string {
  return `${route}?${new URLSearchParams(only(Object.entries(query), () => true))}`;
}
