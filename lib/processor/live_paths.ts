/** The paths of the flights in progress, for questions about a place or about the sky of a moment ago. */
import { join } from "node:path";
import type { LivePath, LivePathQuery } from "../protocol/history.ts";
import { POSITIONS } from "../protocol/series.ts";
import { distanceNm, METRES_PER_NM } from "../protocol/sphere.ts";
import { US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { POINT_FIELDS } from "../protocol/tracks.ts";
import { exists } from "../runtime/files.ts";
import { pathOf } from "../tables/outline.ts";
import { pointsOf, positionRowsOf } from "../tables/rows.ts";
import { finishFlight } from "../tracking/finish.ts";
import type { Flight } from "../tracking/flight.ts";
import { openSummaryOf } from "../tracking/summary.ts";
import { FlightStore } from "./flight_store.ts";
import { Processor } from "./processor.ts";

/** Positions this long before and after the span are taken too, since legs and speeds need them. */
const MARGIN_US = 120 * US_PER_SECOND;
/** A pass between two positions is never further than this from both. */
const HALF_LONGEST_LEG_M = 25_000;
const NO_READINGS = [new Float64Array(0)];

/** A quick look at positions that hindsight has not checked. The search itself decides whether the flight passed. */
function hasWantedPoint(
  positions: Float64Array,
  fromUs: number,
  toUs: number,
  query: LivePathQuery,
): boolean {
  const { latitude = NaN, longitude = NaN, radius_m = NaN } = query;
  const [place, point] = [{ latitude, longitude }, { latitude: 0, longitude: 0 }];
  const reachNm = (radius_m + HALF_LONGEST_LEG_M) / METRES_PER_NM;
  for (let at = 0; at < positions.length; at += POINT_FIELDS) {
    if (positions[at] < fromUs || positions[at] > toUs) continue;
    point.latitude = positions[at + 1];
    point.longitude = positions[at + 2];
    if (!(distanceNm(place, point) > reachNm)) return true;
  }
  return false;
}

/** Null when the query does not want the flight. A flight that is asked for by its ID comes without positions. */
export function livePathOf(processor: Processor, flight: Flight, query: LivePathQuery): LivePath | null {
  if (query.id !== undefined) {
    const summary = openSummaryOf(flight);
    return summary._id === query.id ? { ...summary, positions: [] } : null;
  }
  const fromUs = (query.from_ms ?? -Infinity) * US_PER_MS - MARGIN_US;
  const toUs = (query.to_ms ?? Infinity) * US_PER_MS + MARGIN_US;
  if (flight.lastUs < fromUs || flight.firstUs > toUs) return null;
  const raw = processor.rawTracksOf(flight);
  if (!raw.positions.some((piece) => hasWantedPoint(piece, fromUs, toUs, query))) return null;
  const first = raw.positions.findIndex((piece) => hasWantedPoint(piece, fromUs, Infinity, {}));
  const summary = openSummaryOf(flight);
  const finished = finishFlight(summary, {
    positions: raw.positions.slice(first),
    positionDetails: raw.positionDetails?.slice(first),
    velocities: [],
    readings: NO_READINGS,
  });
  const { position_sources } = finished.summary;
  return { ...summary, position_sources, positions: pointsOf(POSITIONS, pathOf(positionRowsOf(finished))) };
}

/** For a command: the flights that the processor in this data folder has committed, whether or not it is running. */
export function livePathsIn(dataDir: string, query: LivePathQuery): LivePath[] {
  const path = join(dataDir, "active_flights.db");
  if (!exists(path)) return [];
  const store = new FlightStore(path);
  try {
    return store.snapshot(() => {
      // No flight is closed here, so the silence that would close one can be as long as any setting allows.
      const processor = new Processor(store, { ttlSeconds: 86_400, journal: true });
      return [...processor.openFlights()].flatMap((flight) => livePathOf(processor, flight, query) ?? []);
    });
  } finally {
    store.close();
  }
}
