/** The routes that join what all processors know of the aircraft in flight. */
import { compress } from "hono/compress";
import { z } from "zod";
import { HttpError } from "../http/api.ts";
import {
  type AircraftRow,
  aircraftRow,
  RowField,
  type Sky,
  type SkyTrails,
  type Trail,
} from "../protocol/console.ts";
import type { FlightRecord, LiveFlight } from "../protocol/flight.ts";
import type { LivePath, LivePaths } from "../protocol/history.ts";
import { FOUND_FLIGHT, SKY_VIEW, TRAILS } from "../protocol/schemas/console.ts";
import { LIVE_PATH_QUERY, LIVE_PATHS } from "../protocol/schemas/history.ts";
import type { Role } from "../runtime/role.ts";
import { sharedAnswer } from "../runtime/shared_answer.ts";
import { gatherFromFleet, gatherFromPeers } from "./gather.ts";
import { isFromPeer, type Peers } from "./peers.ts";

const PATHS_TIMEOUT_MS = 8_000;
/** However many consoles watch, the processors are asked no more often than this. */
const SKY_LIFETIME_MS = 700;
const TRAILS_LIFETIME_MS = 2_000;
const COMPRESS_FROM_BYTES = 16_384;

const SKY = "/api/console/aircraft";
const OWN_AIRCRAFT = "/api/aircraft/live";
const OWN_PATHS = "/api/console/own-paths";
const SKY_TRAILS = "/api/console/trails";
const OWN_TRAILS = "/api/console/own-trails";

const skyReply = z.object({ aircraft: z.custom<AircraftRow[]>(Array.isArray) });
const flightReply = z.custom<LiveFlight & FlightRecord>((reply) =>
  typeof (reply as LiveFlight)?.last_message === "string"
);
const pathsReply = z.object({ flights: z.custom<LivePath[]>(Array.isArray) });
const trailsReply = z.object({ trails: z.custom<Trail[]>(Array.isArray) });

/** After a resize two processors hold the same aircraft for a while; the one that heard it last is right. */
function mergeRows(lists: AircraftRow[][]): AircraftRow[] {
  const rows = new Map<string, AircraftRow>();
  for (const row of lists.flat()) {
    const other = rows.get(row[RowField.ICAO_HEX]);
    if (!other || row[RowField.HEARD_AT] >= other[RowField.HEARD_AT]) rows.set(row[RowField.ICAO_HEX], row);
  }
  return [...rows.values()];
}

/** Emergencies rank highest, and then the other marked aircraft. Within each group, a position ranks higher. */
function notabilityOf(row: AircraftRow): number {
  const mark = row[RowField.MARK];
  const markRank = mark === "emergency" ? 2 : mark ? 1 : 0;
  return 2 * markRank + (row[RowField.LATITUDE] === null ? 0 : 1);
}

function mostNotable(rows: AircraftRow[], limit: number): AircraftRow[] {
  return rows.toSorted((one, other) =>
    notabilityOf(other) - notabilityOf(one) || one[RowField.ICAO_HEX].localeCompare(other[RowField.ICAO_HEX])
  ).slice(0, limit);
}

function mountAircraftList({ api }: Role, peers: Peers): void {
  const ownRows = async (): Promise<AircraftRow[]> =>
    api.has(OWN_AIRCRAFT)
      ? (await api.ask<{ aircraft: LiveFlight[] }>(OWN_AIRCRAFT)).aircraft.map(aircraftRow)
      : [];
  const sky = sharedAnswer(SKY_LIFETIME_MS, async (): Promise<Sky> => {
    const { replies, missing } = await gatherFromPeers(peers, {
      roles: ["processor"],
      path: SKY,
      schema: skyReply,
    });
    const aircraft = mergeRows([await ownRows(), ...replies.map(({ reply }) => reply.aircraft)]);
    return { aircraft, total: aircraft.length, missing };
  });

  api.app.use(SKY, compress({ threshold: COMPRESS_FROM_BYTES }));
  api.route({
    method: "GET",
    path: SKY,
    summary: "Every processor's aircraft, as compact rows",
    reply: SKY_VIEW,
    query: z.object({ limit: z.coerce.number().int().min(0).optional().describe("Only the most notable") }),
  }, async ({ query: { limit }, context }) => {
    if (isFromPeer(context)) {
      const aircraft = await ownRows();
      return { aircraft, total: aircraft.length, missing: [] };
    }
    const whole = await sky();
    return limit === undefined ? whole : { ...whole, aircraft: mostNotable(whole.aircraft, limit) };
  });
}

function mountOneFlight({ api }: Role, peers: Peers): void {
  api.route({
    method: "GET",
    path: `${SKY}/:icao_hex`,
    summary: "One live flight with its track, from any processor",
    reply: FOUND_FLIGHT,
  }, async ({ params, context }) => {
    if (!/^~?[0-9a-f]{6}$/i.test(params.icao_hex)) {
      throw new HttpError(422, "icao_hex: must be six hex digits");
    }
    const path = `${OWN_AIRCRAFT}/${params.icao_hex}`;
    const { replies } = isFromPeer(context)
      ? { replies: [] }
      : await gatherFromPeers(peers, { roles: ["processor"], path, schema: flightReply });
    const flights = replies.map(({ reply }) => reply);
    try {
      flights.push(await api.ask<LiveFlight & FlightRecord>(path));
    } catch (error) {
      if (!(error instanceof HttpError && error.status === 404)) throw error;
    }
    flights.sort((one, other) => Date.parse(other.last_message) - Date.parse(one.last_message));
    return { flight: flights[0] ?? null };
  });
}

function endSecondsOf({ points }: Trail): number {
  const [atSeconds] = points.at(-1)!;
  return atSeconds;
}

function mountTrails(role: Role, peers: Peers): void {
  const trails = sharedAnswer(TRAILS_LIFETIME_MS, async (): Promise<SkyTrails> => {
    const { replies, missing } = await gatherFromFleet(role, peers, {
      roles: ["processor"],
      path: OWN_TRAILS,
      schema: trailsReply,
      timeoutMs: PATHS_TIMEOUT_MS,
      isRequired: true,
    });
    // Of two processors' trails of one aircraft, the one that ends later stays.
    const all = replies.flatMap(({ reply }) => reply.trails).sort((one, other) =>
      endSecondsOf(one) - endSecondsOf(other)
    );
    const byAircraft = new Map(all.map((trail) => [trail.icao_hex, trail]));
    return { trails: [...byAircraft.values()], missing };
  });
  role.api.app.use(SKY_TRAILS, compress({ threshold: COMPRESS_FROM_BYTES }));
  role.api.route({
    method: "GET",
    path: SKY_TRAILS,
    summary: "The last four minutes of every processor's aircraft",
    reply: TRAILS,
  }, trails);
}

function mountPaths(role: Role, peers: Peers): void {
  role.api.route({
    method: "GET",
    path: "/api/console/paths",
    summary: "The paths of every processor's flights in progress",
    query: LIVE_PATH_QUERY,
    reply: LIVE_PATHS,
  }, async ({ context }): Promise<LivePaths> => {
    const { replies, missing } = await gatherFromFleet(role, peers, {
      roles: ["processor"],
      path: OWN_PATHS + new URL(context.req.url).search,
      schema: pathsReply,
      timeoutMs: PATHS_TIMEOUT_MS,
      isRequired: true,
    });
    return { flights: replies.flatMap(({ reply }) => reply.flights), missing };
  });
}

export function mountMergedSky(role: Role, peers: Peers): void {
  mountAircraftList(role, peers);
  mountOneFlight(role, peers);
  mountTrails(role, peers);
  mountPaths(role, peers);
}
