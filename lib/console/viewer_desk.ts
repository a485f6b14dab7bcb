/**
 * Answers viewers. A viewer's request never reaches a route directly. This module calls the route in the role's own
 * name, with only the parameters that are open to viewers, and censors the reply. A reply is therefore censored even
 * when it comes from a peer whose release knows nothing of viewers.
 */
import type { Context } from "hono";
import { compress } from "hono/compress";
import { type HttpEnv, HttpError } from "../http/api.ts";
import { SearchLimit } from "../http/search_limit.ts";
import { type OpenRoute, openRouteOf } from "../http/viewer_routes.ts";
import type { Sky } from "../protocol/console.ts";
import type { Role } from "../runtime/role.ts";
import type { Routes } from "../runtime/routes.ts";
import { censoredJson, censoredSky } from "./censor.ts";

/** These routes censor their own replies: the first is a stream, and the second has the position as `lat` and `lon`. */
const SELF_CENSORING = ["/api/events", "/data/receiver.json"];

function queryOf({ path, parameters }: OpenRoute, given: URLSearchParams): URLSearchParams {
  // The files take no parameters, and add-ons append one of their own to get past caches.
  if (path.startsWith("/data/")) return new URLSearchParams();
  const asked = [...given].filter(([, value]) => value.trim() !== "");
  const [closed] = asked.find(([name]) => !parameters.includes(name)) ?? [];
  if (closed) throw new HttpError(403, `${closed}: is not open to viewers`);
  // Each name stands once, so that the route reads the value that was checked here.
  const query = new URLSearchParams(Object.fromEntries(asked));
  // A closest approach is measured from the station unless another place is given.
  const near = query.get("near") ?? (path.endsWith("/closest") ? "station" : "");
  if (/[a-z]/i.test(near)) throw new HttpError(403, "near: must be a latitude and a longitude, for a viewer");
  return query;
}

async function exported(api: Routes, context: Context<HttpEnv>, format: string): Promise<Response> {
  const { EXPORT_FORMATS, exportFlight } = await import("../archive/export.ts");
  const known = EXPORT_FORMATS.find((known) => known === format);
  if (!known) throw new HttpError(422, `format: must be one of ${EXPORT_FORMATS.join(", ")}`);
  const record = await api.ask(context.req.path.replace(/\/export$/, ""));
  const { text, mediaType, fileName } = exportFlight(JSON.parse(censoredJson(record)), known);
  return context.body(text, 200, {
    "content-type": mediaType,
    "content-disposition": `attachment; filename="${fileName}"`,
  });
}

async function answer(
  api: Routes,
  context: Context<HttpEnv>,
  route: OpenRoute,
  query: URLSearchParams,
): Promise<Response> {
  if (route.path.endsWith("/export")) return await exported(api, context, query.get("format") ?? "json");
  const json = (reply: unknown): Response =>
    context.body(censoredJson(reply), 200, { "content-type": "application/json" });
  if (route.path !== "/api/console/aircraft") return json(await api.ask(`${context.req.path}?${query}`));
  // The route's own choice of the most notable aircraft would show which have matched a rule.
  const sky = censoredSky(await api.ask<Sky>(route.path));
  const limit = query.has("limit") ? Math.max(0, Number(query.get("limit")) || 0) : undefined;
  return json({ ...sky, aircraft: sky.aircraft.slice(0, limit) });
}

/** Mount this straight after `Access`, and before any route. */
export function mountViewerDesk({ api }: Role): void {
  const limit = new SearchLimit();
  const compressing = compress();
  api.app.use(async (context, next) => {
    const route = context.get("isViewer") && openRouteOf(context.req.raw);
    if (!route || SELF_CENSORING.includes(route.path)) return await next();
    const query = queryOf(route, new URL(context.req.url).searchParams);
    if (route.isSearch) limit.take(context.env.remoteAddress);
    await compressing(context, async () => {
      context.res = await answer(api, context, route, query).catch((error) => {
        // The cause of an outage names instances and servers.
        if (!(error instanceof HttpError) || error.status < 500) throw error;
        throw new HttpError(error.status, "this cannot be answered just now; try again later");
      });
    });
  });
}
