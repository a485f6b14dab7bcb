import { Hono } from "hono";
import { TrieRouter } from "hono/router/trie-router";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { Failure, messageOf } from "../base/errors.ts";
import "../protocol/issue_words.ts";
import { describeIssue, exceededJsonLimit, type JsonLimits } from "../protocol/json.ts";
import { whyNotJson } from "../protocol/json_syntax.ts";
import { log, redact } from "../runtime/log.ts";
import type { Handler, HttpEnv, RouteRequest, Routes, RouteSpec } from "../runtime/routes.ts";
import { type BodyLimits, BodyRoom } from "./body_room.ts";
import { keepBodiesIn, peekBody } from "./bounded_body.ts";
import { HttpError } from "./http_error.ts";

export { HttpError };
export type { HttpEnv, RouteRequest, RouteSpec };

export const DEFAULT_MAX_BODY_BYTES = 2 * 1024 * 1024;

/** The largest rule has 200 lists of 5,000 values, and the largest area 50,000 points. Both fit with room to spare. */
const JSON_LIMITS: JsonLimits = { maxDepth: 64, maxContainers: 250_000, maxValues: 1_100_000 };

/** A refusal names only the first wrong field, and a list of a million wrong items would cost an issue each. */
const FIRST_ISSUE_ONLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** A role's routes. Their schemas check the requests, and describe requests and replies in /api/openapi.json. */
export class Api implements Routes {
  /** TrieRouter takes new routes at any time. Some roles add the routes of alerts only when they get a destination. */
  readonly app: Hono<HttpEnv> = new Hono<HttpEnv>({ router: new TrieRouter() });
  readonly routes: RouteSpec[] = [];

  constructor(bodyLimits?: BodyLimits) {
    this.app.use(keepBodiesIn(new BodyRoom(bodyLimits)));
    this.app.notFound((context) => {
      const { method, path } = context.req;
      const allow = methodsAt(this.routes, path).join(", ");
      return allow === "" || allow.includes(method)
        ? context.json({ detail: `there is no ${path} here` }, 404)
        : context.json({ detail: `${path} takes ${allow}, not ${method}` }, 405, { allow });
    });
    this.app.onError((error, context) => {
      if (error instanceof HttpError) {
        return context.json({ detail: error.message }, error.status, error.headers);
      }
      const outage = error instanceof Failure;
      const request = `${context.req.method} ${context.req.path}`;
      log.warnRarely(`${request} failed: ${outage ? messageOf(error) : error.stack}`, request);
      return context.json({ detail: redact(messageOf(error)) }, outage ? 503 : 500);
    });
  }

  route<Query = undefined, Body = undefined, Reply = unknown>(
    spec: RouteSpec<Query, Body, Reply>,
    handle: Handler<Query, Body, NoInfer<Reply>>,
  ): void {
    this.routes.push(spec);
    this.app.on(spec.method, spec.path, async (context) => {
      const bytes = spec.streamedBody
        ? new Uint8Array()
        : await peekBody(context, spec.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES);
      const invalidStatus = spec.invalidStatus ?? 422;
      const query = spec.query && checked(spec.query, context.req.query(), "the query", invalidStatus);
      const body = spec.body &&
        checked(spec.body, parseJson(bytes, invalidStatus), "the body", invalidStatus);
      const result = await handle({ query: query!, body: body!, params: context.req.param(), context });
      if (result instanceof Response) return result;
      const take = context.env?.take;
      take?.(result);
      if (take || spec.status === 204) return context.body(null, 204);
      return context.json(result ?? {}, spec.status ?? 200);
    });
  }

  has(path: string): boolean {
    return this.routes.some((route) => route.path === path);
  }

  async ask<Reply>(path: string, method: "GET" | "POST" = "GET"): Promise<Reply> {
    let taken: unknown;
    const take = (result: unknown): void => void (taken = result);
    const response = await this.app.request(path, { method }, { remoteAddress: "127.0.0.1", take });
    if (response.ok) return (taken ?? await response.json()) as Reply;
    throw new HttpError(response.status as ContentfulStatusCode, (await response.json()).detail);
  }
}

function methodsAt(routes: readonly RouteSpec[], pathname: string): string[] {
  const fitting = routes.filter(({ path }) =>
    new RegExp(`^${path.replace(/:\w+(\{[^}]*\})?/g, "[^/]+")}$`).test(pathname)
  );
  return [...new Set(fitting.map(({ method }) => method))];
}

function parseJson(bytes: Uint8Array, status: 400 | 422): unknown {
  const exceeded = exceededJsonLimit(bytes, JSON_LIMITS);
  if (exceeded) throw new HttpError(status, `the body ${exceeded}`);
  const text = new TextDecoder().decode(bytes);
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch {
    throw new HttpError(status, `the body ${whyNotJson(text)}`);
  }
}

function checked<Value>(schema: z.ZodType<Value>, input: unknown, whole: string, status: 400 | 422): Value {
  const result = schema.safeParse(input, FIRST_ISSUE_ONLY);
  if (result.success) return result.data;
  const problem = describeIssue(result.error);
  // A problem with the whole query or body starts with its verb, and gets the subject here.
  throw new HttpError(status, /^(must|is|has) /.test(problem) ? `${whole} ${problem}` : problem);
}
