import type { Context } from "hono";
import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import type { Session, Site } from "../protocol/console.ts";
import { SESSION } from "../protocol/schemas/console.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { stationOf, timeZoneOf } from "../runtime/settings/load.ts";
import { isLoopback } from "./address.ts";
import { DEFAULT_MAX_BODY_BYTES, type HttpEnv, HttpError } from "./api.ts";
import { peekBody } from "./bounded_body.ts";
import { isSignedByPeer, PEER_HEADER, PEER_SCHEME } from "./peer_signature.ts";
import { checkHost, checkOrigin } from "./same_site.ts";
import { Sessions } from "./sessions.ts";
import { AttemptLimit, bearerOf, tokenMatches } from "./tokens.ts";

const PROBES = /^\/(healthz|readyz)$/;
/** The page holds no data, and has to load in order to ask for the token. */
const BEFORE_LOGIN = /^\/(assets\/[^/]+|api\/session)?$/;
/** These check RELAY_TOKEN themselves. */
export const RELAY_PATHS = /^\/(messages|references|stores|relays|availability)(\/|$)/;

const CLOSED = "this console is closed, because it listens beyond loopback with no ADMIN_TOKEN";

/** Who may use a role's routes. Whatever is not named above is closed. */
export class Access {
  readonly #token: string | undefined;
  readonly #sessions: Sessions | null;
  readonly #attempts = new AttemptLimit();
  readonly #publicUrl: URL | null;
  readonly #relays: boolean;
  /** Beyond loopback with RELAY_TOKEN alone: only the relay's routes and the probes answer. */
  readonly closed: boolean;

  constructor(private readonly role: Role) {
    const { ADMIN_TOKEN, CONSOLE_URL, HTTP_HOST, RELAY_TOKEN } = role.settings;
    this.#token = ADMIN_TOKEN;
    this.#sessions = ADMIN_TOKEN ? new Sessions(ADMIN_TOKEN, role.instance, role.dataDir) : null;
    this.#publicUrl = CONSOLE_URL ? new URL(CONSOLE_URL) : null;
    this.#relays = role.name === "relay" || role.name === "store";
    this.closed = !isLoopback(HTTP_HOST) && !ADMIN_TOKEN;
    if (this.closed && !(this.#relays && RELAY_TOKEN)) {
      const needed = this.#relays ? "RELAY_TOKEN (and ADMIN_TOKEN for the console)" : "ADMIN_TOKEN";
      throw new UsageError(`HTTP_HOST ${HTTP_HOST} is not loopback, so ${needed} must be set`);
    }
  }

  /** Comes before every route. */
  mount(): void {
    const { api } = this.role;
    api.app.use(async (context, next) => {
      await this.#admit(context);
      await next();
    });
    const path = "/api/session";
    api.route(
      { method: "GET", path, summary: "Whether the caller is logged in", reply: SESSION },
      ({ context }): Session => {
        const access = this.#accessOf(context);
        return { access, site: access === "open" || access === "logged_in" ? siteOf(this.role) : null };
      },
    );
    const body = z.object({ token: z.string() }).meta({ id: "Login" });
    api.route(
      { method: "POST", path, summary: "Log in with ADMIN_TOKEN", body, status: 204, maxBodyBytes: 4096 },
      ({ body, context }) => {
        if (!this.#sessions) throw new HttpError(409, "no ADMIN_TOKEN is set, so there is no login");
        this.#checkToken(context, body.token.trim());
        this.#sessions.begin(context);
      },
    );
    api.route(
      { method: "DELETE", path, summary: "Log out", status: 204 },
      ({ context }) => this.#sessions?.end(context),
    );
  }

  #accessOf(context: Context<HttpEnv>): Session["access"] {
    if (!this.#sessions) return this.closed ? "closed" : "open";
    return this.#sessions.isLoggedIn(context) ? "logged_in" : "login_needed";
  }

  async #admit(context: Context<HttpEnv>): Promise<void> {
    const { path, raw: request } = context.req;
    if (PROBES.test(path) || context.env?.take) return;
    checkOrigin(request, this.#publicUrl);
    if (this.#relays && RELAY_PATHS.test(path)) {
      return this.role.settings.RELAY_TOKEN ? undefined : this.#admitRelayCall(context);
    }
    if (!this.#token && !this.closed) checkHost(request, this.#publicUrl);
    const wanted = request.headers.get(PEER_HEADER);
    if (wanted !== null && wanted !== encodeURIComponent(this.role.instance)) {
      throw new HttpError(421, `${this.role.instance} answers at that address`);
    }
    if (BEFORE_LOGIN.test(path)) return;
    if (this.closed) throw new HttpError(403, CLOSED);
    await this.#authenticate(context);
  }

  /** With no RELAY_TOKEN the relay's routes are for this machine only. */
  #admitRelayCall(context: Context<HttpEnv>): void {
    if (isLoopback(this.role.settings.HTTP_HOST)) return checkHost(context.req.raw, this.#publicUrl);
    throw new HttpError(403, "beyond loopback this route needs RELAY_TOKEN, and none is set");
  }

  async #authenticate(context: Context<HttpEnv>): Promise<void> {
    if (!this.#token || this.#sessions?.isLoggedIn(context)) return;
    const request = context.req.raw;
    const bearer = bearerOf(request);
    if (bearer !== null) return this.#checkToken(context, bearer);
    const authorization = request.headers.get("authorization");
    if (!authorization?.startsWith(PEER_SCHEME)) {
      throw unauthorized("log in, or send Authorization: Bearer with ADMIN_TOKEN");
    }
    const { method } = request;
    const { pathname, search } = new URL(request.url);
    const body = await peekBody(context, DEFAULT_MAX_BODY_BYTES);
    const signed = {
      consoleUrl: this.role.consoleUrl!,
      method,
      path: pathname + search,
      body,
    };
    // A peer with another token retries for ever; counted apart, it cannot lock out the login of its machine.
    const isRight = (): boolean => isSignedByPeer(this.#token!, signed, authorization);
    if (!this.#attempts.attempt(`peer ${context.env.remoteAddress}`, isRight)) {
      throw unauthorized("the signature is wrong, or too old");
    }
  }

  #checkToken(context: Context<HttpEnv>, given: string): void {
    const address = context.env.remoteAddress;
    if (this.#attempts.attempt(address, () => tokenMatches(given, this.#token!))) return;
    log.warnRarely(`a wrong ADMIN_TOKEN came from ${address}`, "wrong token");
    throw unauthorized("that is not the ADMIN_TOKEN of this instance");
  }
}

function unauthorized(detail: string): HttpError {
  return new HttpError(401, detail, { "www-authenticate": "Bearer" });
}

function siteOf({ name, instance, settings }: Role): Site {
  return {
    role: name,
    instance,
    station: stationOf(settings),
    elevation_ft: settings.ELEVATION_FT ?? null,
    timezone: timeZoneOf(settings),
    tile_url: settings.MAP_TILE_URL ?? null,
    tile_credit: settings.MAP_TILE_CREDIT ?? null,
  };
}
