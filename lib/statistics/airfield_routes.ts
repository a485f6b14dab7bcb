/** The routes of airfields and their movements. */
import { z } from "zod";
import { optionalField } from "../archive/filters.ts";
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from "../archive/search.ts";
import { type Cell, localTimeOf, tableOf } from "../history/flights_csv.ts";
import { csvReply, CURSOR_FIELD, FORMAT_FIELD, limitField } from "../history/listing.ts";
import { MOVEMENT_KINDS } from "../protocol/flight.ts";
import { AIRFIELD_LIST, AIRFIELD_USE, MOVEMENT_PAGE } from "../protocol/schemas/statistics.ts";
import type { LoggedMovement } from "../protocol/statistics.ts";
import type { Zone } from "../protocol/zone.ts";
import { type Lookups, Reference } from "../reference/lookup.ts";
import type { Routes } from "../runtime/routes.ts";
import * as kind from "../runtime/settings/kinds.ts";
import { airfieldsOf, airfieldUseOf } from "./airfields.ts";
import type { Clerk } from "./clerk.ts";
import { everyMovement, flightsBehind, type MovementFilters, movementPageOf } from "./movements.ts";
import { PERIOD_QUERY } from "./period.ts";

const code = z.string().toUpperCase();
const MOVEMENTS_QUERY = PERIOD_QUERY.extend({
  airport: optionalField(code, "The airport's ICAO code, or its IATA code once airports are loaded"),
  runway: optionalField(code, "Such as 27R"),
  kind: optionalField(kind.oneOf(...MOVEMENT_KINDS), MOVEMENT_KINDS.join(", ")),
  limit: limitField(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE),
  cursor: CURSOR_FIELD,
  format: FORMAT_FIELD,
});

/** Programs read the columns by their place, so a new column goes at the end. */
const COLUMNS: Record<string, (movement: LoggedMovement, zone: Zone) => Cell> = {
  timestamp: ({ timestamp }) => timestamp,
  local_time: ({ timestamp }, zone) => localTimeOf(timestamp, zone),
  kind: ({ kind }) => kind,
  airport: ({ airport }) => airport,
  runway: ({ runway }) => runway,
  estimated: ({ estimated }) => estimated === true,
  icao_hex: ({ flight }) => flight.aircraft.icao_hex,
  ident: ({ flight }) => flight.ident,
  registration: ({ flight }) => flight.aircraft.registration,
  type_designator: ({ flight }) => flight.aircraft.type_designator,
  operator: ({ flight }) => flight.operator?.airline_designator,
  origin: ({ flight }) => flight.origin,
  destination: ({ flight }) => flight.destination,
  flight_id: ({ flight }) => flight._id,
};

export function mountAirfields(api: Routes, clerk: Clerk): void {
  const { logbook, desk } = clerk;
  const { state } = desk.parts;
  const reference = state && new Reference(state);
  /**
   * Null while the shared state is away. The movements need no airport names, so a request does not wait for the
   * server.
   */
  const lookups = async (): Promise<Lookups | null> =>
    reference && state.health.available ? await reference.current() : null;
  const nameOf = async (airport: string): Promise<string | null> =>
    (await (await lookups())?.airport(airport))?.name || null;
  const airportOf = async (typed: string): Promise<string> =>
    logbook.index.digests.hasAirport(typed)
      ? typed
      : (await (await lookups())?.airport(typed))?.icao_code ?? typed;

  api.route(
    {
      method: "GET",
      path: "/api/airfields",
      summary: "The airfields that had movements in a period",
      query: PERIOD_QUERY,
      reply: AIRFIELD_LIST,
    },
    ({ query }) => {
      const { period, zone } = clerk.periodOf(query);
      return clerk.ask(flightsBehind(period), zone, async () => {
        const airfields = (await airfieldsOf(logbook, period))
          .map(async (airfield) => ({ ...airfield, name: await nameOf(airfield.airport) }));
        return {
          airfields: await Promise.all(airfields),
          has_runways: (await lookups())?.has("runways") ?? null,
        };
      });
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/airfields/:airport",
      summary: "An airfield's movements by runway, and the runways in use over time",
      query: PERIOD_QUERY,
      reply: AIRFIELD_USE,
    },
    ({ params, query }) => {
      const { period, zone } = clerk.periodOf(query);
      return clerk.ask(flightsBehind(period), zone, async () => {
        const airport = await airportOf(params.airport.toUpperCase());
        return { ...await airfieldUseOf(logbook, airport, period, zone), name: await nameOf(airport) };
      });
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/movements",
      summary: "Take-offs, landings, touch-and-goes and go-arounds, the latest first",
      query: MOVEMENTS_QUERY,
      reply: MOVEMENT_PAGE,
      otherReplies: { "text/csv": z.string() },
    },
    async ({ query, context }) => {
      const { period, zone } = clerk.periodOf(query);
      const reads = flightsBehind(period);
      const filtersOf = async (): Promise<MovementFilters> => {
        const airport = query.airport && await airportOf(query.airport);
        return { period, airport, runway: query.runway, kind: query.kind };
      };
      if (query.format !== "csv") {
        return clerk.ask(
          reads,
          zone,
          async () => movementPageOf(logbook, await filtersOf(), query.limit, query.cursor),
        );
      }
      const { warning, ...filters } = await clerk.ask(reads, zone, filtersOf);
      const chunks = tableOf(COLUMNS, everyMovement(logbook, filters), zone);
      return csvReply(context, desk.turnstile, { chunks, fileName: "movements.csv", warning });
    },
  );
}
