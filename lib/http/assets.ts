import { Buffer } from "node:buffer";
import { extname } from "node:path";
import type { Context } from "hono";
import { messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import type { Api } from "./api.ts";

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

const NOT_BUILT = "The console is not built. Run `deno task build`, then start this role again.\n" +
  "The API works without it: see api/status.\n";

/** File name → its gzipped bytes in base64. Loaded at the first visit, and never unpacked for a browser. */
async function builtFiles(wanted: string): Promise<Record<string, string> | null> {
  try {
    // The list of places is spread over several modules, each of which is known by the first file name in it.
    if (wanted.startsWith("places")) {
      const shards = (await import("../../dist/places/shards.js")).default;
      return (await shards.findLast(({ first }) => first <= wanted)?.load())?.default ?? {};
    }
    const app = (await import("../../dist/console.js")).default;
    return Object.hasOwn(app, wanted) ? app : (await import("../../dist/atlas.js")).default;
  } catch (error) {
    log.warnRarely(`the console is not built; run \`deno task build\` (${messageOf(error)})`);
    return null;
  }
}

async function serve(context: Context, name: string, caching: string): Promise<Response> {
  const files = await builtFiles(name);
  if (!files) return context.text(NOT_BUILT, 503);
  if (!Object.hasOwn(files, name)) return context.notFound();
  const gzipped = Buffer.from(files[name], "base64");
  const headers = {
    "content-type": CONTENT_TYPES[extname(name)],
    "cache-control": caching,
    vary: "accept-encoding",
  };
  if (/\bgzip\b/.test(context.req.header("accept-encoding") ?? "")) {
    return context.body(gzipped, 200, { ...headers, "content-encoding": "gzip" });
  }
  return context.body(
    new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip")),
    200,
    headers,
  );
}

/** The console's page and files. A file's name holds a hash of its content, so it can be cached for good. */
export function mountAssets({ app }: Api): void {
  app.get("/", (context) => serve(context, "index.html", "no-cache"));
  // This file lists the hashed names of the other files of places, so its own name is fixed and it is not cached.
  app.get("/assets/places.json", (context) => serve(context, "places.json", "no-cache"));
  app.get(
    "/assets/:name",
    (context) => serve(context, context.req.param("name"), "max-age=31536000, immutable"),
  );
}
