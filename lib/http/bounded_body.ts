import { Buffer } from "node:buffer";
import type { Context } from "hono";
import { HttpError } from "./http_error.ts";

function tooLarge(maxBytes: number): HttpError {
  return new HttpError(413, `the body is over the limit of ${maxBytes} bytes`);
}

/** The whole body of a request or response, or a 413. */
export async function readBounded(
  body: ReadableStream<Uint8Array> | null,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads a request's body, and leaves it there for the handler to read again. */
export async function peekBody({ req }: Context, maxBytes: number): Promise<Uint8Array> {
  const { url, method, headers, body } = req.raw;
  const bytes = await readBounded(body, maxBytes);
  if (body) req.raw = new Request(url, { method, headers, body: bytes });
  return bytes;
}

/** Hono's own limit copies the request's signal, at which Deno prints a warning into the role's log. */
export async function limitBody(context: Context, maxBytes: number): Promise<void> {
  const length = context.req.header("content-length");
  if (length === undefined || context.req.header("transfer-encoding")) await peekBody(context, maxBytes);
  else if (Number(length) > maxBytes) throw tooLarge(maxBytes);
}
