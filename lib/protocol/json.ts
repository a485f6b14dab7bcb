import type { ZodError } from "zod";

export type Fields = Record<string, unknown>;

export function isFields(input: unknown): input is Fields {
  return typeof input === "object" && input !== null && !Array.isArray(input);
}

/** Undefined, which no JSON stands for, when the text is not JSON. */
export function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** "field.inner: what is wrong", for the first field that a schema refused. `within` names the whole. */
export function describeIssue(error: ZodError, ...within: string[]): string {
  const { path, message } = error.issues[0];
  const field = [...within, ...path].join(".");
  return field ? `${field}: ${message}` : message;
}
