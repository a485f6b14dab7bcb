import { Failure } from "../base/errors.ts";
import type { FleetInstance } from "../bus/types.ts";
import { isStandby } from "../health/fleet_view.ts";
import { DEFAULT_MAX_BODY_BYTES, HttpError } from "../http/api.ts";
import { peekBody } from "../http/bounded_body.ts";
import { PEER_HEADER } from "../http/peer_signature.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { WARNING_HEADER } from "../protocol/history.ts";
import type { RoleName } from "../protocol/status.ts";
import type { Role } from "../runtime/role.ts";
import { stationOf } from "../runtime/settings/load.ts";
import { isLost, type PeerReply, type Peers } from "./peers.ts";

/** The media types that a browser does not run. */
const HARMLESS_TYPE =
  /^(application\/(geo\+)?json|application\/vnd\.google-earth\.kml\+xml|text\/csv)(; ?charset=[\w-]+)?$/i;

/** Routes that only some roles can answer. */
interface Service {
  paths: RegExp;
  what: string;
  roles: RoleName[];
  timeoutMs: number;
  /** A role that is not among `roles` answers by itself if it has this route. */
  optionalRoute?: string;
}

/** A request belongs to the first service whose `paths` match. */
const SERVICES: Service[] = [
  { paths: /^\/api\/rules\/dry-run$/, what: "a dry run", roles: ["archiver"], timeoutMs: 60_000 },
  {
    paths: /^\/api\/(flights|sky|heatmap|overflights|loud)(\/|$)/,
    what: "the history",
    roles: ["archiver"],
    timeoutMs: 20_000,
  },
  {
    paths: /^\/api\/(stats|today|airframes|stations|airfields|movements)(\/|$)/,
    what: "the logbook",
    roles: ["archiver"],
    timeoutMs: 20_000,
  },
  {
    paths: /^\/api\/(export\/)?(rules|areas)(\/|$)/,
    what: "the list of rules and areas",
    roles: ["processor", "archiver"],
    timeoutMs: 8_000,
  },
  { paths: /^\/api\/runways$/, what: "the list of runways", roles: ["processor"], timeoutMs: 8_000 },
  { paths: /^\/api\/reference(\/|$)/, what: "the reference data", roles: ["processor"], timeoutMs: 8_000 },
  {
    paths: /^\/api\/alerts\/test$/,
    what: "a test alert",
    roles: ["processor", "receiver"],
    optionalRoute: "/api/alerts",
    timeoutMs: 8_000,
  },
];

/** Answers the routes that this role lacks from a peer that has them. */
export function mountForwarding(role: Role, peers: Peers): void {
  if (role.name === "standalone") return;
  let lastAnswered = "";
  // Lower ranks are asked first: the peer that answered last, then the others, lost ones, and those that stand by.
  const rank = (peer: FleetInstance): number =>
    (isStandby(peer) ? 4 : 0) + (isLost(peer) ? 2 : 0) +
    (peer.instance === lastAnswered ? 0 : 1);

  // An archiver that stands by has indexed nothing, so it forwards to the active archiver while there is one.
  const isOwn = async ({ roles, optionalRoute }: Service): Promise<boolean> => {
    if (!roles.includes(role.name)) return optionalRoute !== undefined && role.api.has(optionalRoute);
    if (roles.length > 1 || role.status().detail.standby !== true) return true;
    return (await peers.inRoles(roles)).every((peer) => isLost(peer) || isStandby(peer));
  };

  role.api.app.use("/api/*", async (context, next) => {
    const service = SERVICES.find(({ paths }) => paths.test(context.req.path));
    const { raw: request } = context.req;
    if (!service || request.headers.has(PEER_HEADER) || await isOwn(service)) return await next();

    const { method } = request;
    const { pathname, search } = withStation(new URL(request.url), stationOf(role.settings));
    const reads = method === "GET" || method === "HEAD";
    const body = reads ? undefined : await peekBody(context, DEFAULT_MAX_BODY_BYTES);
    const headers = pickHeaders(request.headers, ["content-type", "if-match"]);
    const reasons: string[] = [];
    for (const peer of (await peers.inRoles(service.roles)).sort((one, other) => rank(one) - rank(other))) {
      try {
        const { timeoutMs } = service;
        const reply = await peers.call(peer, {
          method,
          path: pathname + search,
          headers,
          body,
          timeoutMs,
          streamsTables: true,
        });
        lastAnswered = peer.instance;
        return relayed(reply);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        reasons.push(`${peer.instance}: ${error.message}`);
        // A change that got no answer may still have been made.
        if (!reads && error.cause instanceof DOMException) break;
      }
    }
    const source = `${service.what} comes from ${service.roles.map(withArticle).join(" or ")}`;
    const cause = reasons.length > 0 ? `none answered. ${reasons.join("; ")}` : "none is known on the bus";
    throw new HttpError(503, `${source}, and ${cause}`);
  });
}

/** Writes this instance's position in place of `near=station`, since the archiver's own station may be elsewhere. */
function withStation(url: URL, station: Coordinates | null): URL {
  const isImplied = /\/(loud|closest)$/.test(url.pathname) && !url.searchParams.get("area");
  const near = url.searchParams.get("near") || (isImplied ? "station" : "");
  if (station && near.trim().toLowerCase() === "station" && !url.searchParams.get("receiver")) {
    url.searchParams.set("near", `${station.latitude.toFixed(6)},${station.longitude.toFixed(6)}`);
  }
  return url;
}

function withArticle(name: string): string {
  return `${name.startsWith("a") ? "an" : "a"} ${name}`;
}

function pickHeaders(headers: Headers, names: string[]): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => names.includes(name)));
}

/** A peer's reply is served from our origin, so it must be unable to act as a page or a script. */
function relayed({ status, headers, body, stream }: PeerReply): Response {
  const passed = pickHeaders(headers, [
    "content-type",
    "content-disposition",
    "etag",
    "retry-after",
    WARNING_HEADER,
  ]);
  const type = passed["content-type"] ?? "";
  if (!HARMLESS_TYPE.test(type)) passed["content-type"] = "application/octet-stream";
  if (!type.includes("json") && !passed["content-disposition"]?.startsWith("attachment")) {
    passed["content-disposition"] = "attachment";
  }
  return new Response(stream ?? (body.length > 0 ? body : null), { status, headers: passed });
}
