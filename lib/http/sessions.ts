import { join } from "node:path";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { EndedLogins } from "./ended_logins.ts";
import { HttpError } from "./http_error.ts";
import { sha256, sign, tokenMatches } from "./tokens.ts";

const LIFETIME_SECONDS = 7 * 86_400;

/** Logins, as signed cookies: they outlast a restart, and end with a logout or when the token changes. */
export class Sessions {
  readonly #cookie: string;
  readonly #ended: EndedLogins;
  #newestMs: number;

  /** Logouts are kept in `dataDir`. */
  constructor(private readonly token: string, private readonly instance: string, dataDir?: string) {
    this.#ended = new EndedLogins(dataDir ? join(dataDir, "ended_logins.json") : null, expiryFromNowMs());
    this.#newestMs = this.#ended.latestMs;
    // A browser keeps one jar for all the ports of a host, so each instance names its own cookie.
    this.#cookie = `skyfollower_${sha256(instance).slice(0, 8)}`;
  }

  begin(context: Context): void {
    // The expiry tells one login from another, so no two may share one.
    this.#newestMs = Math.max(expiryFromNowMs(), this.#newestMs + 1);
    const value = this.#valueFor(this.#newestMs);
    // Behind a proxy only the browser knows whether it used TLS, and it says so in Origin.
    const secure = context.req.header("origin")?.startsWith("https:") ?? false;
    const options = {
      httpOnly: true,
      sameSite: "Strict",
      path: "/",
      maxAge: LIFETIME_SECONDS,
      secure,
    } as const;
    setCookie(context, this.#cookie, value, options);
  }

  isLoggedIn(context: Context): boolean {
    const expiryMs = this.#expiryOf(context);
    return expiryMs !== null && !this.#ended.has(expiryMs);
  }

  end(context: Context): void {
    const expiryMs = this.#expiryOf(context);
    deleteCookie(context, this.#cookie, { path: "/" });
    try {
      if (expiryMs !== null && !this.#ended.has(expiryMs)) this.#ended.add(expiryMs);
    } catch (error) {
      const remedy = "A copy of this login would work again after a restart, unless ADMIN_TOKEN is changed";
      log.warn(`a logout was not saved: ${messageOf(error)}`);
      throw new HttpError(507, `${messageOf(error)}. ${remedy}`);
    }
  }

  /** Null unless the request has a cookie that this instance signed, and that has not expired. */
  #expiryOf(context: Context): number | null {
    const value = getCookie(context, this.#cookie) ?? "";
    const expiryMs = parseInt(value);
    return expiryMs > Date.now() && tokenMatches(value, this.#valueFor(expiryMs)) ? expiryMs : null;
  }

  #valueFor(expiryMs: number): string {
    return `${expiryMs}.${sign(this.token, "session", this.instance, expiryMs)}`;
  }
}

function expiryFromNowMs(): number {
  return Date.now() + LIFETIME_SECONDS * 1000;
}
