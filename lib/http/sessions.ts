import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { sha256, sign, tokenMatches } from "./tokens.ts";

const LIFETIME_SECONDS = 7 * 86_400;
const MAX_ENDED = 1_000;

/** Logins, as signed cookies: they outlast a restart, need no storage, and end when the token changes. */
export class Sessions {
  readonly #cookie: string;
  readonly #ended = new Set<string>();

  constructor(private readonly token: string, private readonly instance: string) {
    // A browser keeps one jar for all the ports of a host, so each instance names its own cookie.
    this.#cookie = `skyfollower_${sha256(instance).slice(0, 8)}`;
  }

  begin(context: Context): void {
    const value = this.#valueFor(Date.now() + LIFETIME_SECONDS * 1000);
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
    const value = getCookie(context, this.#cookie) ?? "";
    const endsMs = parseInt(value);
    return endsMs > Date.now() && !this.#ended.has(value) && tokenMatches(value, this.#valueFor(endsMs));
  }

  end(context: Context): void {
    if (this.isLoggedIn(context)) this.#ended.add(getCookie(context, this.#cookie)!);
    if (this.#ended.size > MAX_ENDED) this.#ended.delete(this.#ended.values().next().value!);
    deleteCookie(context, this.#cookie, { path: "/" });
  }

  #valueFor(endsMs: number): string {
    return `${endsMs}.${sign(this.token, "session", this.instance, endsMs)}`;
  }
}
