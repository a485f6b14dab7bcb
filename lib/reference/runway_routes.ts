/** The loaded runways, for a map to draw. */
import { z } from "zod";
import type { Api } from "../http/api.ts";
import type { MappedAirfield } from "../protocol/base_map.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { MAPPED_AIRFIELDS } from "../protocol/schemas/base_map.ts";
import { parseBounds, widthDegOf, wrapDeg } from "../protocol/sphere.ts";
import * as kind from "../runtime/settings/kinds.ts";
import type { Lookups, Reference } from "./lookup.ts";
import type { Runway } from "./runways.ts";

const MAX_SIDE_DEG = 4;

/** A rectangle of the map, by its south-west corner and its sides. */
interface Window extends Coordinates {
  heightDeg: number;
  widthDeg: number;
}

function windowOf(typed: string): Window | undefined {
  const bounds = parseBounds(typed);
  if (!bounds) return undefined;
  const [south, west, north] = bounds;
  const [heightDeg, widthDeg] = [north - south, widthDegOf(bounds)];
  if (Math.max(heightDeg, widthDeg) > MAX_SIDE_DEG) return undefined;
  return { latitude: south, longitude: west, heightDeg, widthDeg };
}

const QUERY = z.object({
  bounds: kind.parsed(`SOUTH,WEST,NORTH,EAST in degrees, with sides of at most ${MAX_SIDE_DEG}`, windowOf)
    .optional(),
  airport: z.string().trim().toUpperCase().min(1).max(16).optional(),
}).refine(({ bounds, airport }) => !bounds !== !airport, "give exactly one of bounds and airport");

/** The ends of each runway, once. `runways` has both directions. */
function endsOf(runways: Runway[]): MappedAirfield["runways"] {
  const pointsEast = ({ start, end }: Runway): boolean =>
    (start.longitude - end.longitude || start.latitude - end.latitude) < 0;
  return runways.filter(pointsEast)
    .map(({ ident, start, oppositeIdent, end }) => [{ ident, ...start }, { ident: oppositeIdent, ...end }]);
}

/** Every airfield that has the end of a runway in the window, with all of its runways. */
async function airfieldsIn(lookups: Lookups, window: Window): Promise<MappedAirfield[]> {
  const steps = (sideDeg: number): number[] => [...Array(Math.ceil(sideDeg)).keys(), sideDeg];
  const grid = steps(window.heightDeg).flatMap((north) =>
    steps(window.widthDeg).map((east) => ({
      latitude: window.latitude + north,
      longitude: window.longitude + east,
    }))
  );
  const isInside = ({ start: { latitude, longitude } }: Runway): boolean =>
    latitude >= window.latitude && latitude <= window.latitude + window.heightDeg &&
    (longitude - window.longitude + 360) % 360 <= window.widthDeg;
  const byAirport = Map.groupBy(await lookups.runwaysNear(grid), ({ airport }) => airport);
  return await Promise.all(
    [...byAirport].filter(([, runways]) => runways.some(isInside)).map(async ([ident, runways]) => {
      const { start, end } = runways[0];
      return {
        ident,
        name: (await lookups.airport(ident))?.name ?? null,
        latitude: (start.latitude + end.latitude) / 2,
        longitude: wrapDeg(start.longitude + wrapDeg(end.longitude - start.longitude) / 2),
        runways: endsOf(runways),
      };
    }),
  );
}

async function airfieldsNamed(lookups: Lookups, code: string): Promise<MappedAirfield[]> {
  const airport = await lookups.airport(code);
  if (!airport) return [];
  const { icao_code: ident, name, latitude, longitude } = airport;
  const runways = (await lookups.runwaysNear([airport])).filter((runway) =>
    [ident, code].includes(runway.airport)
  );
  return [{ ident, name, latitude, longitude, runways: endsOf(runways) }];
}

export function mountRunways(api: Api, reference: Reference): void {
  api.route({
    method: "GET",
    path: "/api/runways",
    summary: "The loaded runways within bounds, or those of one airport",
    query: QUERY,
    reply: MAPPED_AIRFIELDS,
  }, async ({ query: { bounds, airport } }) => ({
    airfields: await reference.ask((lookups) =>
      bounds ? airfieldsIn(lookups, bounds) : airfieldsNamed(lookups, airport!)
    ),
  }));
}
