import { isLoopback } from "./address.ts";
import { HttpError } from "./api.ts";

/**
 * Another site can point its own name at 127.0.0.1 and so become "the same origin". Where no token stands in
 * its way, only the names that we know are answered.
 */
export function checkHost(request: Request, consoleUrl: URL | null): void {
  const host = request.headers.get("host") ?? "";
  const name = URL.parse(`http://${host}`)?.hostname ?? "";
  if (isLoopback(name) || name === consoleUrl?.hostname) return;
  throw new HttpError(403, `this console does not answer to "${host}"; set CONSOLE_URL or ADMIN_TOKEN`);
}

/** Refuses what a page on another site has a browser send, but for following a link. */
export function checkOrigin({ headers, method }: Request, consoleUrl: URL | null): void {
  const site = headers.get("sec-fetch-site");
  if (site === "same-origin" || site === "none") return;
  if (method === "GET" && headers.get("sec-fetch-dest") === "document") return;
  // Browsers send Sec-Fetch-Site only over TLS and to loopback; elsewhere Origin has to tell.
  const origin = headers.get("origin");
  const ours = [headers.get("host"), headers.get("x-forwarded-host"), consoleUrl?.host];
  if (site === null && (origin === null || ours.includes(URL.parse(origin)?.host ?? "unknown"))) return;
  throw new HttpError(403, "requests from other sites are refused; behind a proxy, set CONSOLE_URL");
}
