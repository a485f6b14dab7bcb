/** The routes and parameters that are open to viewers. Any route or parameter that is not listed here is closed. */

export interface OpenRoute {
  /** As /api/openapi.json has it. */
  path: string;
  parameters: readonly string[];
  /** The route reads the archive, so it counts towards a viewer's limit. */
  isSearch: boolean;
}

const PERIOD = ["from", "to", "timezone"];
const PLACE = ["near", "radius_m", "min_altitude", "max_altitude", "on_ground", "time_of_day", ...PERIOD];
/**
 * `rule`, `area`, `receiver` and `starred` are left out, since their results would show what is hidden from viewers.
 */
const FILTERS = [
  ...PLACE,
  ...["icao_hex", "ident", "registration", "type", "operator", "airline", "squawk", "origin", "destination"],
  ...["airport", "runway", "category", "country", "watchlist", "source", "military", "emergency"],
  ...["first_seen", "began", "sort"],
];

function live(path: string, ...parameters: string[]): OpenRoute {
  return { path, parameters, isSearch: false };
}

function search(path: string, ...parameters: string[]): OpenRoute {
  return { path, parameters, isSearch: true };
}

/** Each is open for GET only. */
export const OPEN_ROUTES: readonly OpenRoute[] = [
  live("/api/console/aircraft", "limit"),
  live("/api/console/aircraft/{icao_hex}"),
  live("/api/runways", "bounds", "airport"),
  live("/api/console/trails"),
  live("/api/events"),
  live("/data/aircraft.json"),
  live("/data/receiver.json"),
  search("/api/flights", ...FILTERS, "limit", "cursor"),
  search("/api/flights/{id}"),
  search("/api/flights/{id}/export", "format"),
  search("/api/flights/{id}/closest", ...PLACE),
  search("/api/sky", ...FILTERS, "limit", "cursor"),
  search("/api/heatmap", ...FILTERS, "bounds", "cell_deg"),
  search("/api/overflights", ...FILTERS, "night"),
  search("/api/stats", ...PERIOD, "limit"),
  search("/api/today", "timezone", "at"),
  search("/api/airframes/{icao_hex}", "timezone"),
  search("/api/airfields", ...PERIOD),
  search("/api/airfields/{airport}", ...PERIOD),
  search("/api/movements", ...PERIOD, "airport", "runway", "kind", "limit", "cursor"),
];

const PATTERNS = OPEN_ROUTES.map(({ path }) =>
  new RegExp(`^${path.replaceAll(".", "\\.").replace(/\{\w+\}/g, "[\\w~-]+")}$`)
);

export function openRouteOf({ method, url }: Request): OpenRoute | undefined {
  const { pathname } = new URL(url);
  return method === "GET" || method === "HEAD"
    ? OPEN_ROUTES.find((_, at) => PATTERNS[at].test(pathname))
    : undefined;
}
