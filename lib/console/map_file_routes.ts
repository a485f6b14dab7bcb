/** The routes of an instance's PMTiles file. None is open to viewers: the bounds of an extract give away a home. */
import { z } from "zod";
import { HttpError } from "../http/http_error.ts";
import { MAP_FILE_STATE } from "../protocol/schemas/base_map.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { MapFileKeeper } from "./map_file.ts";
import type { PmtilesFile } from "./pmtiles_file.ts";

const MEDIA_TYPE = "application/vnd.pmtiles";

/**
 * The bytes that a Range header asks for, without `end`. Null means the whole file: the header is not a single
 * range.
 */
function rangeOf(header: string | null, fileBytes: number): [start: number, end: number] | null {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? "") ?? [];
  if (!first && !last) return null;
  if (!first) return [Math.max(0, fileBytes - Number(last)), fileBytes];
  return [Number(first), last ? Math.min(fileBytes, Number(last) + 1) : fileBytes];
}

function contentOf(file: PmtilesFile, request: Request): Response {
  const etag = `"${file.version}"`;
  const isSameFile = (request.headers.get("if-range") ?? etag) === etag;
  const range = isSameFile ? rangeOf(request.headers.get("range"), file.bytes) : null;
  const [start, end] = range ?? [0, file.bytes];
  const hasBody = start < end && request.method !== "HEAD";
  if (!hasBody) file[Symbol.dispose]();
  if (start >= end) {
    const headers = { "content-range": `bytes */${file.bytes}` };
    throw new HttpError(416, `the range is not within the file's ${file.bytes} bytes`, headers);
  }
  return new Response(hasBody ? file.stream(start, end) : null, {
    status: range ? 206 : 200,
    headers: {
      "content-type": MEDIA_TYPE,
      "content-length": String(end - start),
      "accept-ranges": "bytes",
      etag,
      ...range && { "content-range": `bytes ${start}-${end - 1}/${file.bytes}` },
    },
  });
}

export async function mountMapFile(role: Role): Promise<void> {
  const { api } = role;
  const keeper = new MapFileKeeper(role);
  await keeper.removeDraft();
  const problem = role.settings.MAP_FILE && (await keeper.state()).problem;
  if (problem) log.warn(problem);

  const path = "/api/map-file";
  api.route(
    { method: "GET", path, summary: "This instance's PMTiles file", reply: MAP_FILE_STATE },
    () => keeper.state(),
  );
  api.route(
    {
      method: "PUT",
      path,
      summary: "Upload a PMTiles file",
      streamedBody: MEDIA_TYPE,
      reply: MAP_FILE_STATE,
    },
    async ({ context }) => {
      await keeper.replace(context.req.raw);
      return await keeper.state();
    },
  );
  api.route(
    { method: "DELETE", path, summary: "Remove the uploaded PMTiles file", status: 204 },
    () => keeper.remove(),
  );
  api.route({
    method: "GET",
    path: `${path}/content`,
    summary: "The PMTiles file, or the part of it that a Range header names",
    otherReplies: { [MEDIA_TYPE]: z.string().meta({ format: "binary" }) },
  }, async ({ context }) => {
    const file = await keeper.open();
    if (!file) throw new HttpError(404, "there is no map file; upload one, or set MAP_FILE");
    return contentOf(file, context.req.raw);
  });
}
