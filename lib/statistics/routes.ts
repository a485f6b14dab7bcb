/** The logbook's routes. */
import { z } from "zod";
import { optionalField, startUsOf, typedTime } from "../archive/filters.ts";
import type { Desk } from "../history/desk.ts";
import { limitField } from "../history/listing.ts";
import { HttpError } from "../http/api.ts";
import { AIRFRAME, STATISTICS, TODAY } from "../protocol/schemas/statistics.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { mountAirfields } from "./airfield_routes.ts";
import { airframeOf } from "./airframe.ts";
import { Clerk } from "./clerk.ts";
import { PERIOD_FIELDS, PERIOD_QUERY } from "./period.ts";
import { mountStations } from "./station_routes.ts";
import { periodBehind, todayOf } from "./today.ts";
import { LISTED, statisticsOf } from "./traffic.ts";

const STATS_QUERY = PERIOD_QUERY.extend({
  limit: limitField(LISTED.usual, LISTED.greatest).describe(
    "How many types, operators, countries and routes",
  ),
});
const ZONE_QUERY = z.strictObject({ timezone: PERIOD_FIELDS.timezone });
const TODAY_QUERY = ZONE_QUERY.extend({
  at: optionalField(typedTime, "A time of the day in question (default: now)"),
});

export function mountLogbook(desk: Desk): void {
  const { api } = desk.role;
  const clerk = new Clerk(desk);
  const { logbook } = clerk;
  api.route(
    {
      method: "GET",
      path: "/api/stats",
      summary: "The flights of a period, counted",
      query: STATS_QUERY,
      reply: STATISTICS,
    },
    ({ query }) => {
      const { period, zone } = clerk.periodOf(query);
      return clerk.ask(period, zone, () => statisticsOf(logbook, period, zone, query.limit));
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/today",
      summary: "Today's flights beside the usual",
      query: TODAY_QUERY,
      reply: TODAY,
    },
    ({ query }) => {
      const { zone } = clerk.periodOf(query);
      const nowUs = query.at ? startUsOf(query.at, zone) : Date.now() * US_PER_MS;
      return clerk.ask(periodBehind(nowUs, zone), zone, () => todayOf(logbook, nowUs, zone));
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/airframes/:icao_hex",
      summary: "One airframe's flights, callsigns and visits",
      query: ZONE_QUERY,
      reply: AIRFRAME,
    },
    ({ params, query }) => {
      const icaoHex = params.icao_hex.toUpperCase();
      if (!/^~?[0-9A-F]{6}$/.test(icaoHex)) throw new HttpError(422, "icao_hex: must be six hex digits");
      const { zone } = clerk.periodOf(query);
      return clerk.ask(null, zone, () => {
        const airframe = airframeOf(logbook.index, icaoHex, zone);
        if (!airframe) throw new HttpError(404, `the archive has no flight of ${icaoHex}`);
        return airframe;
      });
    },
  );
  mountStations(api, clerk);
  mountAirfields(api, clerk);
}
