import type { z } from "zod";
import { Access } from "../http/access.ts";
import { bareHost, isLoopback, listenerUrl, listenFailure } from "../http/address.ts";
import { mountAssets } from "../http/assets.ts";
import { mountMonitoring } from "../http/monitoring.ts";
import { securityHeaders } from "../http/security_headers.ts";
import { SAMPLE_INTERVAL_MS, Vitals } from "../http/vitals.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { admitsViewers } from "../runtime/settings/load.ts";
import { sleep } from "../runtime/wait.ts";
import { EVENT_STREAM, mountEvents } from "./events/routes.ts";
import { FleetFlights } from "./fleet_flights.ts";
import { mountForwarding } from "./forwarding.ts";
import { mountMapFile } from "./map_file_routes.ts";
import { mountMergedViews } from "./merged.ts";
import { Peers } from "./peers.ts";
import { mountReadsbFiles } from "./readsb_routes.ts";
import { mountRuleActivity } from "./rule_activity.ts";
import { SettingsKeeper } from "./settings_keeper.ts";
import { mountSettings } from "./settings_routes.ts";
import { mountViewerDesk } from "./viewer_desk.ts";

/** How long requests in progress may take to finish when the role stops. */
const GRACE_MS = 1_000;
const DISK_INTERVAL_MS = 10_000;
/**
 * This route still answers while the role stops, since the command that is asked about may be the one that stops it.
 */
const COMMAND_OUTCOME = /^[^?]*\/api\/commands\/[\w-]+(\?|$)/;

export interface Shell {
  /** Starts answering, once the role has added its routes. */
  open(): void;
}

/** The HTTP server that every role has. It takes the port at once, so that a taken one is found early. */
export async function mountShell(
  role: Role,
  port: number,
  refinements?: readonly z.ZodType[],
): Promise<Shell> {
  const keeper = await SettingsKeeper.open(role);
  const access = new Access(role);
  const vitals = new Vitals();
  role.api.app.use(securityHeaders(role));
  access.mount();
  mountViewerDesk(role);
  mountMonitoring(role, vitals, refinements);
  mountAssets(role.api);
  await mountMapFile(role);
  const peers = new Peers(role);
  mountForwarding(role, peers);
  mountMergedViews(role, peers);
  const flights = new FleetFlights(role, peers);
  mountReadsbFiles(role, flights);
  mountEvents(role, peers, flights);
  mountSettings(role, keeper, peers);
  mountRuleActivity(role, peers);
  role.report((status) => vitals.fill(status));
  role.history = () => vitals.history();

  const opened = Promise.withResolvers<void>();
  const boundPort = listen(role, port, opened.promise);
  role.consoleUrl = role.settings.CONSOLE_URL ?? listenerUrl(bareHost(role.settings.HTTP_HOST), boundPort);
  await vitals.measureDisk(role.dataDir);
  return {
    open(): void {
      role.every(SAMPLE_INTERVAL_MS, "sampling the status", () => vitals.sample(role.status()));
      role.every(DISK_INTERVAL_MS, "measuring the disk", () => vitals.measureDisk(role.dataDir));
      opened.resolve();
      announce(role, access, boundPort);
    },
  };
}

/** Returns the port. Requests wait for `opened`. */
function listen(role: Role, port: number, opened: Promise<void>): number {
  const hostname = bareHost(role.settings.HTTP_HOST);
  const prefix = new URL(role.settings.CONSOLE_URL ?? "http://localhost").pathname.replace(/\/$/, "");
  const answer: Deno.ServeHandler<Deno.NetAddr> = async (request, info) => {
    await opened;
    if (role.signal.aborted && !COMMAND_OUTCOME.test(request.url)) {
      // An EventSource gives up for good at an error status, and comes back after a stream that has ended.
      if (request.headers.get("accept") === EVENT_STREAM) {
        return new Response(": stopping\n\n", { headers: { "content-type": EVENT_STREAM } });
      }
      return Response.json({ detail: `${role.instance} is stopping` }, { status: 503 });
    }
    const inner = prefix === "" ? request : withoutPrefix(request, prefix);
    if (inner instanceof Response) return inner;
    return role.api.app.fetch(inner, { remoteAddress: info.remoteAddr.hostname });
  };
  let server: Deno.HttpServer<Deno.NetAddr>;
  try {
    server = Deno.serve({ hostname, port, onListen: () => {/* `announce` says it. */} }, answer);
  } catch (error) {
    throw listenFailure(error, hostname, port);
  }
  role.onStop(async () => {
    const closed = new AbortController();
    await Promise.race([server.shutdown(), sleep(GRACE_MS, closed.signal)]);
    closed.abort();
  });
  return server.addr.port;
}

/** A proxy may pass the path of CONSOLE_URL on, or take it off. The page's links are relative, and suit both. */
function withoutPrefix(request: Request, prefix: string): Request | Response {
  const url = new URL(request.url);
  if (url.pathname === prefix) {
    return new Response(null, { status: 308, headers: { location: `${prefix}/` } });
  }
  if (!url.pathname.startsWith(`${prefix}/`)) return request;
  url.pathname = url.pathname.slice(prefix.length);
  return new Request(url, { method: request.method, headers: request.headers, body: request.body });
}

function announce({ consoleUrl, settings }: Role, access: Access, port: number): void {
  log.info(`the console is at ${consoleUrl}`);
  if (access.closed) log.info("the console and /api stay closed until ADMIN_TOKEN is set");
  else if (admitsViewers(settings) && !settings.ADMIN_TOKEN) {
    log.info("everyone who opens the console is a viewer, until ADMIN_TOKEN is set");
  } else if (isLoopback(settings.HTTP_HOST) && !settings.CONSOLE_URL) {
    log.info(
      "to reach it from another machine, set HTTP_HOST=0.0.0.0 and ADMIN_TOKEN, " +
        `or run there: ssh -L ${port}:localhost:${port} ${Deno.hostname()}`,
    );
  }
}
