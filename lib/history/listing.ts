/** What the routes that give a list share: the query's fields for paging, and the reply as a CSV file. */
import type { Context } from "hono";
import { z } from "zod";
import { optionalField } from "../archive/filters.ts";
import { CURSOR_PATTERN } from "../archive/ranking.ts";
import { WARNING_HEADER } from "../protocol/history.ts";
import * as kind from "../runtime/settings/kinds.ts";
import type { Turnstile } from "../runtime/turnstile.ts";

export const CURSOR_FIELD = z.string().regex(CURSOR_PATTERN, "must be the `next` of an earlier reply")
  .or(z.literal("")).optional().describe("The `next` of the page before");

export const FORMAT_FIELD = optionalField(
  kind.oneOf("json", "csv"),
  "csv gives every match as a download, whatever the limit and the cursor",
);

export function limitField(usual: number, greatest: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(greatest).default(usual);
}

/** The rows are made as the client takes them, each batch in a turn of its own. */
export function csvReply(
  context: Context,
  turnstile: Turnstile,
  { chunks, fileName, warning }: { chunks: AsyncGenerator<string>; fileName: string; warning?: string },
): Response {
  const next = (): Promise<IteratorResult<string>> => turnstile.pass(() => chunks.next());
  const body = ReadableStream.from({ [Symbol.asyncIterator]: () => ({ next }) }).pipeThrough(
    new TextEncoderStream(),
  );
  return context.body(body, 200, {
    "Content-Type": "text/csv; charset=utf-8",
    "Content-Disposition": `attachment; filename="${fileName}"`,
    ...warning && { [WARNING_HEADER]: encodeURIComponent(warning) },
  });
}
