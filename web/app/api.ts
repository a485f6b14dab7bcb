/** Calls the server's API. Paths are relative to the page, so that the console works under a proxy's prefix. */

import { amount } from "../../lib/protocol/phrases.ts";

const DEFAULT_TIMEOUT_MS = 25_000;

/** Fired when the server refuses this browser, whose login may have ended. */
export const LOGGED_OUT = "skyfollower:logged-out";

/** Fired when settings have been saved, so that every page gets the new `Site`. */
export const SITE_CHANGED = "skyfollower:site-changed";

class ApiError extends Error {
  /** `status` is 0 when nothing answered. */
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  /** A Blob is sent unchanged, and anything else as JSON. */
  body?: unknown;
  ifMatch?: string | null;
  timeoutMs?: number;
}

function tooOftenText(path: string, { headers }: Response): string {
  const seconds = Number(headers.get("retry-after"));
  const what = path === "session"
    ? "there have been too many wrong tokens"
    : "this station is busy with searches just now";
  return `${what}. Please try again in ${seconds > 0 ? amount(seconds, "seconds") : "a minute"}`;
}

export async function request(path: string, call: Call = {}): Promise<Response> {
  const { method, body, ifMatch, timeoutMs = DEFAULT_TIMEOUT_MS } = call;
  const response = await fetch(`api/${path}`, {
    method,
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: {
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(ifMatch && { "if-match": ifMatch }),
    },
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new ApiError(0, "this instance does not answer");
  });
  if (response.ok) return response;
  // An owner whose login has ended gets 403, and not 401, while the browser still has a viewer's login.
  if ([401, 403].includes(response.status) && path !== "session") dispatchEvent(new Event(LOGGED_OUT));
  if (response.status === 429) throw new ApiError(429, tooOftenText(path, response));
  // A proxy's error page is not JSON, so only the status can be reported.
  const reply = await response.json().catch(() => null);
  throw new ApiError(response.status, reply?.detail ?? `the server answered with status ${response.status}`);
}

export async function api<Reply = void>(path: string, call: Call = {}): Promise<Reply> {
  const response = await request(path, call);
  return response.status === 204 ? undefined as Reply : await response.json();
}

/** A route with its query. Values are trimmed, and blank ones are left out. */
export function apiPath(route: string, query: Readonly<Record<string, string>>): string {
  const given = Object.entries(query).map(([name, value]) => [name, value.trim()]).filter(([, value]) =>
    value
  );
  return `${route}?${new URLSearchParams(given)}`;
}

export function flightPath(id: string): string {
  return `flights/${encodeURIComponent(id)}`;
}

/** Whether the server answered with one of the statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
