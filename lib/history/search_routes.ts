/** The routes that search the archive. */
import type { Context } from "hono";
import { compress } from "hono/compress";
import { z } from "zod";
import { optionalField } from "../archive/filters.ts";
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from "../archive/search.ts";
import { HttpError } from "../http/api.ts";
import type { FlightPage } from "../protocol/history.ts";
import { FLIGHT_PAGE, HEATMAP, OVERFLIGHT_REPORT, PAST_SKY } from "../protocol/schemas/history.ts";
import { type Bounds, parseBounds } from "../protocol/sphere.ts";
import { parseDailyHours } from "../protocol/zone.ts";
import type { Routes } from "../runtime/routes.ts";
import * as kind from "../runtime/settings/kinds.ts";
import type { Desk } from "./desk.ts";
import { csvOf } from "./flights_csv.ts";
import { GREATEST_CELL_DEG, heatmapOf, LEAST_CELL_DEG } from "./heatmap.ts";
import type { Inquiry } from "./inquiry.ts";
import { csvReply, CURSOR_FIELD, FORMAT_FIELD, limitField } from "./listing.ts";
import { dailyHours, QUESTION_FIELDS, type TypedQuestion } from "./question.ts";
import { reportOf } from "./report.ts";
import { MAX_SKY_FLIGHTS, skyOf } from "./sky.ts";

const USUAL_NIGHT = "22:00-06:00";

const bounds = kind.parsed("SOUTH,WEST,NORTH,EAST in degrees", (typed): Bounds | undefined => {
  const parsed = parseBounds(typed);
  if (!parsed) return undefined;
  const [south, , north] = parsed;
  return south < north ? parsed : undefined;
});

// Each is strict, because a misspelt filter would otherwise match everything.
const SEARCH_QUERY = z.strictObject({
  ...QUESTION_FIELDS,
  limit: limitField(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE),
  cursor: CURSOR_FIELD,
  format: FORMAT_FIELD,
});
const SKY_QUERY = z.strictObject({
  ...QUESTION_FIELDS,
  limit: limitField(MAX_SKY_FLIGHTS, MAX_SKY_FLIGHTS),
  cursor: CURSOR_FIELD,
});
const HEATMAP_QUERY = z.strictObject({
  ...QUESTION_FIELDS,
  bounds: optionalField(
    bounds,
    "Only the cells in SOUTH,WEST,NORTH,EAST, which are then as fine as suits that view",
  ),
  cell_deg: optionalField(
    kind.decimal(LEAST_CELL_DEG, GREATEST_CELL_DEG),
    "The least side of a cell, in degrees",
  ),
});
const REPORT_QUERY = z.strictObject({
  ...QUESTION_FIELDS,
  night: optionalField(dailyHours, `The hours that count as night (default: ${USUAL_NIGHT})`),
});

async function pageOf(desk: Desk, inquiry: Inquiry, limit: number, cursor?: string): Promise<FlightPage> {
  const { place } = inquiry.question;
  const { matches, ...counts } = await inquiry.page({ limit, cursor });
  const flights = (await inquiry.flightsOf(matches)).filter((flight) => flight !== undefined);
  return { flights, ...counts, ...place && { place: desk.describe(place) } };
}

async function download(desk: Desk, typed: TypedQuestion, context: Context): Promise<Response> {
  const { inquiry, warning } = await desk.ask(typed, false, (inquiry) => ({ inquiry }));
  const chunks = csvOf(inquiry.all(), inquiry.question.zone);
  return csvReply(context, desk.turnstile, { chunks, fileName: "flights.csv", warning });
}

export function mountSearches(api: Routes, desk: Desk): void {
  api.route(
    {
      method: "GET",
      path: "/api/flights",
      summary: "Searches the archive",
      query: SEARCH_QUERY,
      reply: FLIGHT_PAGE,
      otherReplies: { "text/csv": z.string() },
    },
    ({ query, context }) =>
      query.format === "csv"
        ? download(desk, query, context)
        : desk.ask(query, false, (inquiry) => pageOf(desk, inquiry, query.limit, query.cursor)),
  );
  for (const path of ["/api/sky", "/api/heatmap"]) api.app.use(path, compress({ threshold: 16_384 }));
  api.route(
    {
      method: "GET",
      path: "/api/sky",
      summary: "Every flight's path in a span of time",
      query: SKY_QUERY,
      reply: PAST_SKY,
    },
    ({ query }) => desk.ask(query, true, (inquiry) => skyOf(inquiry, query.limit, query.cursor)),
  );
  api.route(
    {
      method: "GET",
      path: "/api/heatmap",
      summary: "The flights that crossed each cell of the map",
      query: HEATMAP_QUERY,
      reply: HEATMAP,
    },
    ({ query }) => desk.ask(query, true, (inquiry) => heatmapOf(inquiry, query.bounds, query.cell_deg)),
  );
  api.route(
    {
      method: "GET",
      path: "/api/overflights",
      summary: "The passes over a place, counted for a report",
      query: REPORT_QUERY,
      reply: OVERFLIGHT_REPORT,
    },
    ({ query }) => {
      if (!query.near && !query.area) throw new HttpError(422, "near: is required, unless an area is given");
      return desk.ask({ ...query, on_ground: query.on_ground ?? false }, false, async (inquiry) => ({
        place: desk.describe(inquiry.question.place!),
        ...await reportOf(inquiry, query.night ?? parseDailyHours(USUAL_NIGHT)!),
      }));
    },
  );
}
