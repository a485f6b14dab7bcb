import type { Context } from "hono";
import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import type { Session } from "../protocol/console.ts";
import { SESSION } from "../protocol/schemas/console.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { admitsViewers } from "../runtime/settings/load.ts";
import { isLoopback } from "./address.ts";
import { DEFAULT_MAX_BODY_BYTES, type HttpEnv, HttpError } from "./api.ts";
import { peekBody } from "./bounded_body.ts";
import { isSignedByPeer, PEER_HEADER, PEER_SCHEME } from "./peer_signature.ts";
import { checkHost, checkOrigin } from "./same_site.ts";
import { Sessions } from "./sessions.ts";
import { siteOf } from "./site.ts";
import { AttemptLimit, basicPasswordOf, bearerOf, tokenMatches } from "./tokens.ts";
import { openRouteOf } from "./viewer_routes.ts";

const PROBES = /^\/(healthz|readyz)$/;
/** The page holds no data, and has to load in order to ask for the token. */
const BEFORE_LOGIN = /^\/(assets\/[^/]+|api\/session)?$/;
/** These check RELAY_TOKEN themselves. */
export const RELAY_PATHS = /^\/(messages|references|stores|relays|availability)(\/|$)/;

const CLOSED = "this console is closed, because it listens beyond loopback with no ADMIN_TOKEN";

type Rank = "admin" | "viewer";

/**
 * Decides who may use a role's routes. Every route that the patterns above do not match needs a login or a token.
 * Where viewers are admitted and there is no ADMIN_TOKEN, nobody is more than a viewer, since a proxy makes every
 * caller look like a local one.
 */
export class Access {
  readonly #token: string | undefined;
  readonly #admins: Sessions | null;
  #viewers: Sessions | null = null;
  readonly #attempts = new AttemptLimit();
  readonly #publicUrl: URL | null;
  readonly #isRelayOrStore: boolean;
  /** Beyond loopback with RELAY_TOKEN alone: only the relay's routes and the probes answer. */
  readonly closed: boolean;

  constructor(private readonly role: Role) {
    const { ADMIN_TOKEN, CONSOLE_URL, HTTP_HOST, RELAY_TOKEN } = role.settings;
    this.#token = ADMIN_TOKEN;
    this.#admins = ADMIN_TOKEN ? new Sessions(ADMIN_TOKEN, role.instance, role.dataDir) : null;
    this.#publicUrl = CONSOLE_URL ? new URL(CONSOLE_URL) : null;
    this.#isRelayOrStore = role.name === "relay" || role.name === "store";
    this.#followViewerToken();
    role.onChange(["VIEWER_TOKEN"], () => this.#followViewerToken());
    this.closed = !isLoopback(HTTP_HOST) && !ADMIN_TOKEN && !admitsViewers(role.settings);
    if (this.closed && !(this.#isRelayOrStore && RELAY_TOKEN)) {
      const needed = this.#isRelayOrStore ? "RELAY_TOKEN (and ADMIN_TOKEN for the console)" : "ADMIN_TOKEN";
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
        const isViewer = access === "viewer" || access === "public";
        const isAdmitted = isViewer || access === "open" || access === "logged_in";
        return { access, site: isAdmitted ? siteOf(this.role, isViewer) : null };
      },
    );
    const body = z.object({ token: z.string() }).meta({ id: "Login" });
    api.route(
      {
        method: "POST",
        path,
        summary: "Log in with ADMIN_TOKEN or VIEWER_TOKEN",
        body,
        status: 204,
        maxBodyBytes: 4096,
      },
      ({ body, context }) => {
        if (!this.#admins && !this.#viewers) {
          throw new HttpError(409, "no ADMIN_TOKEN is set, so there is no login");
        }
        const rank = this.#rankOfToken(context, body.token.trim());
        (rank === "admin" ? this.#admins : this.#viewers)!.begin(context);
      },
    );
    api.route(
      { method: "DELETE", path, summary: "Log out", status: 204 },
      ({ context }) => {
        this.#admins?.end(context);
        this.#viewers?.end(context);
      },
    );
  }

  /** A new token ends every viewer's login. */
  #followViewerToken(): void {
    const { settings: { VIEWER_TOKEN }, instance } = this.role;
    this.#viewers = VIEWER_TOKEN ? new Sessions(VIEWER_TOKEN, `viewer of ${instance}`) : null;
  }

  /** There is no token of any kind, so whoever can reach the port may do everything. */
  get #isOpen(): boolean {
    return !this.#token && !this.closed && !admitsViewers(this.role.settings);
  }

  #accessOf(context: Context<HttpEnv>): Session["access"] {
    if (this.closed) return "closed";
    if (this.#isOpen) return "open";
    if (this.#admins?.isLoggedIn(context)) return "logged_in";
    if (this.#viewers?.isLoggedIn(context)) return "viewer";
    return this.role.settings.PUBLIC_VIEW ? "public" : "login_needed";
  }

  async #admit(context: Context<HttpEnv>): Promise<void> {
    const { path, raw: request } = context.req;
    if (PROBES.test(path) || context.env?.take) return;
    checkOrigin(request, this.#publicUrl);
    if (this.#isRelayOrStore && RELAY_PATHS.test(path)) {
      return this.role.settings.RELAY_TOKEN ? undefined : this.#admitRelayCall(context);
    }
    if (this.#isOpen) checkHost(request, this.#publicUrl);
    const wanted = request.headers.get(PEER_HEADER);
    if (wanted !== null && wanted !== encodeURIComponent(this.role.instance)) {
      throw new HttpError(421, `${this.role.instance} answers at that address`);
    }
    if (BEFORE_LOGIN.test(path)) return;
    if (this.closed) throw new HttpError(403, CLOSED);
    if (await this.#rankOf(context) === "admin") return;
    if (!openRouteOf(request)) {
      throw new HttpError(403, "a viewer may only read the map, the history and the statistics");
    }
    context.set("isViewer", true);
  }

  /** With no RELAY_TOKEN the relay's routes are for this machine only. */
  #admitRelayCall(context: Context<HttpEnv>): void {
    if (isLoopback(this.role.settings.HTTP_HOST)) return checkHost(context.req.raw, this.#publicUrl);
    throw new HttpError(403, "beyond loopback this route needs RELAY_TOKEN, and none is set");
  }

  async #rankOf(context: Context<HttpEnv>): Promise<Rank> {
    const access = this.#accessOf(context);
    if (access === "open" || access === "logged_in") return "admin";
    const request = context.req.raw;
    // Add-ons for readsb take a URL and no header, so their token comes as the URL's password.
    const token = bearerOf(request) ?? (isForAddOns(context) ? basicPasswordOf(request) : null);
    if (token !== null) return this.#rankOfToken(context, token);
    const authorization = request.headers.get("authorization");
    if (this.#token && authorization?.startsWith(PEER_SCHEME)) {
      await this.#checkSignature(context, authorization);
      return "admin";
    }
    // A peer without a token is refused. It would take a viewer's censored reply for the whole answer.
    const isPublic = access === "public" && openRouteOf(request) && !request.headers.has(PEER_HEADER);
    if (access === "viewer" || isPublic) return "viewer";
    throw unauthorized(context, "log in, or send Authorization: Bearer with ADMIN_TOKEN");
  }

  async #checkSignature(context: Context<HttpEnv>, authorization: string): Promise<void> {
    const request = context.req.raw;
    const { method } = request;
    const { pathname, search } = new URL(request.url);
    const body = await peekBody(context, DEFAULT_MAX_BODY_BYTES);
    const signed = {
      consoleUrl: this.role.consoleUrl!,
      method,
      path: pathname + search,
      body,
    };
    // A peer with another token retries for ever. Its failures are counted apart, so that they lock no user out.
    const isRight = (): boolean => isSignedByPeer(this.#token!, signed, authorization);
    if (!this.#attempts.attempt(`peer ${context.env.remoteAddress}`, isRight)) {
      throw unauthorized(context, "the signature is wrong, or too old");
    }
  }

  #rankOfToken(context: Context<HttpEnv>, given: string): Rank {
    const address = context.env.remoteAddress;
    const { VIEWER_TOKEN } = this.role.settings;
    const matches = (token: string | undefined): boolean => token !== undefined && tokenMatches(given, token);
    // An add-on with an old token polls for ever. Its failures are counted apart, so that they lock no user out.
    const guesser = isForAddOns(context) ? `add-on ${address}` : address;
    if (this.#attempts.attempt(guesser, () => matches(this.#token) || matches(VIEWER_TOKEN))) {
      return matches(this.#token) ? "admin" : "viewer";
    }
    log.warnRarely(`a wrong ADMIN_TOKEN came from ${address}`, "wrong token");
    throw unauthorized(
      context,
      `that is not the ADMIN_TOKEN${VIEWER_TOKEN ? " or the VIEWER_TOKEN" : ""} of this instance`,
    );
  }
}

function isForAddOns(context: Context<HttpEnv>): boolean {
  return context.req.path.startsWith("/data/");
}

/** Some clients, such as wget, send the password of a URL only after they are asked for it. */
function unauthorized(context: Context<HttpEnv>, detail: string): HttpError {
  const challenge = isForAddOns(context) ? 'Basic realm="SkyFollower"' : "Bearer";
  return new HttpError(401, detail, { "www-authenticate": challenge });
}
