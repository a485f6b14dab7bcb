import type { ContentfulStatusCode } from "hono/utils/http-status";

/** Answered as `{"detail": message}`. */
export class HttpError extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
