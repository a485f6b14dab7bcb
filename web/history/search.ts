/** A search as the URL holds it: the filters of /api/flights under their own names, and in the API's units. */
import type { Site } from "../../lib/protocol/console.ts";
import { GREATEST_FT, LEAST_FT, MAX_RADIUS_M } from "../../lib/protocol/history.ts";
import type { Measure } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { chosenZone, zoneOf } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import type { Refusal } from "./answer.ts";

export type Filters = Readonly<Record<string, string>>;

export interface FilterField {
  label: string;
  /**
   * The field's placeholder. A field with fixed choices has none, and the radius takes its placeholder from the
   * units.
   */
  example?: string;
  /** When the form shows the blank field without "More filters": always, or only on a screen wider than a phone. */
  shown?: "always" | "wide";
  /** Marks a figure that is typed in the chosen units. The limits are in the API's unit. */
  figure?: { measure: Measure; least: number; greatest: number };
  isClosedToViewers?: true;
}

const HEIGHT = { measure: "height", least: LEAST_FT, greatest: GREATEST_FT } as const;
const RADIUS = { measure: "distance", least: 1, greatest: MAX_RADIUS_M } as const;

/** Every filter, in the order in which the form shows them. */
export const FIELDS: Record<string, FilterField> = {
  near: { label: "Near", example: "Click map, or 51.5,-0.4", shown: "always" },
  radius_m: { label: "Radius", shown: "always", figure: RADIUS },
  max_altitude: { label: "Highest", figure: HEIGHT, example: "above sea level", shown: "always" },
  from: { label: "From", example: "2026-03-01", shown: "always" },
  to: { label: "To", example: "2026-03-01 18:00", shown: "always" },
  time_of_day: { label: "Hours of the day", example: "22:00-06:00", shown: "wide" },
  timezone: { label: "Time zone", shown: "wide" },
  began: { label: "Began in the period" },
  ident: { label: "Callsign", example: "BAW*", shown: "always" },
  icao_hex: { label: "ICAO address", example: "400F99", shown: "wide" },
  area: { label: "Area", isClosedToViewers: true, shown: "wide" },
  starred: { label: "Starred", isClosedToViewers: true, shown: "always" },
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
  min_altitude: { label: "Lowest", figure: HEIGHT, example: "above sea level" },
  on_ground: { label: "On the ground" },
  military: { label: "Military" },
  emergency: { label: "Emergency" },
  category: { label: "Category", example: "A7, or heavy" },
  country: { label: "Country", example: "France" },
  watchlist: { label: "Watch list", example: "its name" },
  rule: { label: "Rule", isClosedToViewers: true, example: "its identifier" },
  receiver: { label: "Station", isClosedToViewers: true, example: "its name" },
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

/** The filters in a URL that a viewer may not use. A viewer may give a place only as a latitude and a longitude. */
export function closedFiltersOf(query: URLSearchParams, site: Site): string[] {
  if (!site.is_viewer) return [];
  return Object.entries(only(query, (name) => Object.hasOwn(FIELDS, name)))
    .filter(([name, value]) => FIELDS[name].isClosedToViewers || (name === "near" && /[a-z]/i.test(value)))
    .map(([name]) => name);
}

/**
 * The filters of a URL, always with a `timezone`. A link that gives a period but no zone is read in UTC, as the API
 * reads it.
 */
export function filtersOf(query: URLSearchParams, site: Site): Filters {
  const closed = closedFiltersOf(query, site);
  if (closed.includes("near")) closed.push("radius_m");
  const filters = only(query, (name) => Object.hasOwn(FIELDS, name) && !closed.includes(name));
  return { ...filters, timezone: filters.timezone ?? (filters.from || filters.to ? "UTC" : zoneOf(site)) };
}

function namesTime({ from, to, time_of_day }: Filters): boolean {
  return Boolean(from || to || time_of_day);
}

/**
 * The filters to put into a link. The chosen clock's zone is left out unless the search depends on it, so that the
 * page can follow a change of the clock.
 */
export function forLink(filters: Filters): Filters {
  return namesTime(filters) || filters.timezone !== chosenZone() ? filters : { ...filters, timezone: "" };
}

/** What is wrong with a refused filter. The server gives a figure's limits in the API's units, so those are reworded. */
export function problemOf({ field, problem }: Refusal, filters: Filters): string {
  const figure = field && FIELDS[field]?.figure;
  if (!figure || !problem.startsWith("must be a number")) return problem;
  const { measure, least, greatest } = figure;
  const text = (value: number): string =>
    measure === "distance" ? units().distance(value) : units().text(measure, value);
  const amount = Number(filters[field]);
  const given = Number.isFinite(amount) ? text(amount) : `“${filters[field]}”`;
  return `must be a ${measure} from ${text(least)} to ${text(greatest)}, not ${given}`;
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

/** The filters that choose a flight's closest approach. There are none unless the search is for a place. */
export function passFiltersOf(filters: Filters): Filters {
  return only(Object.entries(forLink(filters)), (name) => hasPlace(filters) && OF_A_PASS.test(name));
}

/**
 * The link to the flights behind a count. Statistics count a flight at the time when it began, so the search does
 * too.
 */
export function countedHref(filters: Filters): string {
  return href("history", null, { ...forLink(filters), began: namesTime(filters) ? "true" : "" });
}
