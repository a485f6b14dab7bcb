import { z } from "zod";
import { HttpError } from "../http/api.ts";
import { describeIssue, exceededJsonLimit, type JsonLimits } from "../protocol/json.ts";
import { whyNotJson } from "../protocol/json_syntax.ts";
import { Position, Topic } from "./wire.ts";

/** How many arrays and objects may lie inside each other in one message. */
export const MAX_NESTING = 64;
/** The body's own object, and its array of messages. */
const ENVELOPE_NESTING = 2;
/** The limits on values are those of a body of this size, and grow in proportion for a larger one. */
const USUAL_BODY_BYTES = 4 * 1024 * 1024;
/** 10,000 messages that are each nested to the limit have 640,000 objects and lists. */
const MAX_CONTAINERS = 750_000;
const MAX_VALUES = 1_500_000;

export const PostingBody = z.object({
  topic: Topic,
  messages: z.array(z.unknown(), "must be an array"),
}, 'the body must be {"topic": "...", "messages": [...]}').meta({ id: "Posting" });

/** A relay tells the store where each message stands in the order of acceptance. */
const WithPositions = PostingBody.extend({ positions: z.array(Position).optional() })
  .refine((body) => !body.positions || body.positions.length === body.messages.length, {
    path: ["positions"],
    message: "must be as many as the messages",
  });

/** One POST /messages. */
export interface Posting {
  topic: string;
  /** The JSON text of each, on one line. */
  messages: string[];
  positions?: number[];
}

/**
 * The JSON limits for a post of up to `maxBodyBytes`. `spareValues` is added to the limits on containers and on
 * values.
 */
export function postingLimits(maxBodyBytes: number, spareValues = 0): JsonLimits {
  const scale = Math.max(1, maxBodyBytes / USUAL_BODY_BYTES);
  return {
    maxDepth: ENVELOPE_NESTING + MAX_NESTING,
    maxContainers: Math.ceil(scale * MAX_CONTAINERS) + spareValues,
    maxValues: Math.ceil(scale * MAX_VALUES) + spareValues,
  };
}

/** Checks a body against every limit but its size, and splits it into messages. */
export function parsePosting(
  bytes: Uint8Array,
  maxMessages: number,
  limits: JsonLimits = postingLimits(bytes.length),
): Posting {
  const text = refusing(
    () => "is not UTF-8",
    () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
  );
  const bounds = findMessages(text, maxMessages);
  const exceeded = exceededJsonLimit(bytes, limits);
  if (exceeded) throw new HttpError(413, `the body ${exceeded}`);
  const result = WithPositions.safeParse(refusing(() => whyNotJson(text), () => JSON.parse(text)));
  if (!result.success) throw new HttpError(400, describeIssue(result.error));
  const { topic, positions } = result.data;
  // Each keeps the text that was posted: writing it anew would round numbers and reorder keys.
  // In valid JSON a line break can only be white space between two tokens.
  const messages = result.data.messages.map((_, at) =>
    text.slice(bounds[at] + 1, bounds[at + 1]).trim().replace(/[\r\n]\s*/g, "")
  );
  return { topic, positions, messages };
}

/**
 * Where the brackets and commas around the messages are, should the text prove to be a posting.
 * It runs before the parser, so that a body beyond the limits costs no memory.
 */
function findMessages(text: string, maxMessages: number): number[] {
  let found: number[] = [];
  let bounds: number[] = [];
  let key = "";
  for (let at = 0, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      const start = at;
      while (++at < text.length && text[at] !== '"') if (text[at] === "\\") at++;
      if (depth === 1) key = text.slice(start, at + 1);
    } else if (character === "[" || character === "{") {
      if (++depth === ENVELOPE_NESTING) bounds = [at];
      if (depth > ENVELOPE_NESTING + MAX_NESTING) {
        throw new HttpError(400, `a message is over the nesting limit of ${MAX_NESTING} levels`);
      }
    } else if (character === "]" || character === "}") {
      if (depth-- === ENVELOPE_NESTING && namesMessages(key, text)) found = [...bounds, at];
      key = depth === 1 ? "" : key;
    } else if (character === "," && depth === ENVELOPE_NESTING && bounds.push(at) > maxMessages) {
      throw new HttpError(413, `the request is over the limit of ${maxMessages} messages`);
    }
  }
  return found;
}

function namesMessages(key: string, body: string): boolean {
  return key !== "" && refusing(() => whyNotJson(body), () => JSON.parse(key)) === "messages";
}

function refusing<T>(problem: () => string, read: () => T): T {
  try {
    return read();
  } catch {
    throw new HttpError(400, `the body ${problem()}`);
  }
}
