/** The filters of the map's aircraft, and their form in a URL. */
import { POSITION_SOURCES, type PositionSource } from "../../lib/protocol/radio.ts";
import { type Plane, shownAltitude } from "./plane.ts";
import { shapeOf } from "./shape_of.ts";
import { CATEGORIES, type Category, SHAPES } from "./shapes.ts";

/** As the watch list of a filter, this stands for every list. */
export const ANY_WATCHLIST = "*";

/** Blank, null and empty let every aircraft pass. */
export interface PlaneFilters {
  text: string;
  minAltitudeFt: number | null;
  maxAltitudeFt: number | null;
  categories: Category[];
  /** "none" is for aircraft without a position. */
  source: PositionSource | "none" | "";
  isMilitary: boolean;
  watchlist: string;
  station: string;
}

/** Reads the filters from a URL. A value that cannot be read is dropped, so the form shows that filter as not set. */
export function planeFiltersOf(query: URLSearchParams): PlaneFilters {
  const feetOf = (name: string): number | null => {
    const feet = Number(query.get(name)?.trim() || NaN);
    return Number.isFinite(feet) ? feet : null;
  };
  const categories = query.get("category")?.split(",") ?? [];
  return {
    text: query.get("find") ?? "",
    minAltitudeFt: feetOf("min_altitude"),
    maxAltitudeFt: feetOf("max_altitude"),
    categories: (Object.keys(CATEGORIES) as Category[]).filter((name) => categories.includes(name)),
    source: [...POSITION_SOURCES, "none" as const].find((name) => name === query.get("source")) ?? "",
    isMilitary: query.get("military") === "true",
    watchlist: query.get("watchlist") ?? "",
    station: query.get("station") ?? "",
  };
}

export const NO_FILTERS: PlaneFilters = planeFiltersOf(new URLSearchParams());

/** The filters as parameters of a URL. A filter that is not set is blank. */
export function queryOfFilters(filters: PlaneFilters): Record<string, string> {
  return {
    find: filters.text,
    min_altitude: String(filters.minAltitudeFt ?? ""),
    max_altitude: String(filters.maxAltitudeFt ?? ""),
    category: filters.categories.join(","),
    source: filters.source,
    military: filters.isMilitary ? "true" : "",
    watchlist: filters.watchlist,
    station: filters.station,
  };
}

function comparable(text: string): string {
  return text.trim().toUpperCase().replaceAll("-", "");
}

/** Whether the text begins with the first part, ends with the last, and has the others in order between them. */
function fitsParts(text: string, [first, ...others]: string[]): boolean {
  let at = text.startsWith(first) ? first.length : Infinity;
  for (const part of others.slice(0, -1)) {
    const found = text.indexOf(part, at);
    at = found < at ? Infinity : found + part.length;
  }
  return at <= text.length - others.at(-1)!.length && text.endsWith(others.at(-1)!);
}

/**
 * The test for the typed text, which ignores case and hyphens. Plain text may match any part of a value, and text
 * with a `*` must match the whole value.
 */
export function planeFilter(typed: string): (plane: Plane) => boolean {
  const wanted = comparable(typed);
  const parts = wanted.includes("*") ? wanted.split("*") : ["", wanted, ""];
  return ({ name, hex, registration, type, squawk }) =>
    wanted === "" ||
    [name, hex, registration, type, squawk].some((text) =>
      text !== null && fitsParts(comparable(text), parts)
    );
}

/** A row of the first release names no source, and that release knew ADS-B alone. */
export function sourceOf({ latitude, source }: Plane): PositionSource | "none" {
  return latitude === null ? "none" : source ?? "adsb";
}

/** An aircraft on the ground counts as being at 0 ft. An aircraft of unknown altitude fails any limit. */
function isBetween(
  plane: Plane,
  { minAltitudeFt, maxAltitudeFt }: PlaneFilters,
): boolean {
  const altitude = shownAltitude(plane);
  const feet = altitude === "ground" ? 0 : altitude ?? NaN;
  return (minAltitudeFt === null || feet >= minAltitudeFt) &&
    (maxAltitudeFt === null || feet <= maxAltitudeFt);
}

/** The test for all filters together: an aircraft must pass every one. */
export function passing(filters: PlaneFilters): (plane: Plane) => boolean {
  const { categories, source, isMilitary, watchlist, station } = filters;
  const fitsText = planeFilter(filters.text);
  return (plane) =>
    isBetween(plane, filters) &&
    (categories.length === 0 || categories.includes(SHAPES[shapeOf(plane)].category)) &&
    (source === "" || sourceOf(plane) === source) &&
    (!isMilitary || plane.isMilitary) &&
    (watchlist === "" ||
      plane.watchlists.some((name) => watchlist === ANY_WATCHLIST || name === watchlist)) &&
    (station === "" || plane.stations.includes(station)) &&
    fitsText(plane);
}
