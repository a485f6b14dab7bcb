import { z } from "zod";
import { HttpError } from "../http/api.ts";
import { messageOf } from "../runtime/errors.ts";
import { Position, Topic } from "./wire.ts";

/** How many arrays and objects may lie inside each other in one message. */
export const MAX_NESTING = 64;
/** The body's own object, and its array of messages. */
const ENVELOPE_NESTING = 2;

export const PostingBody = z.object({
  topic: Topic,
  messages: z.array(z.unknown(), "must be an array"),
}, 'the body must be {"topic": "...", "messages": [...]}');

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

/** Checks a body against every limit but its size, and splits it into messages. */
export function parsePosting(bytes: Uint8Array, maxMessages: number): Posting {
  const text = refusing(
    "the body is not UTF-8",
    () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
  );
  checkShape(text, maxMessages);
  const result = WithPositions.safeParse(refusing("the body is not JSON", () => parseExactly(text)));
  if (!result.success) {
    const { path, message } = result.error.issues[0];
    throw new HttpError(400, path.length > 0 ? `${path.join(".")}: ${message}` : message);
  }
  const { topic, messages, positions } = result.data;
  return { topic, positions, messages: messages.map((message) => JSON.stringify(message)) };
}

/** Raw JSON is standard, and missing from TypeScript's types. */
const ExactJson = JSON as unknown as {
  parse(text: string, revive: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
};

/** A number that a double would change, such as a 64-bit ID, keeps its digits for JSON.stringify. */
export function parseExactly(text: string): unknown {
  return ExactJson.parse(
    text,
    (_key, value, { source }) =>
      typeof value === "number" && String(value) !== source ? ExactJson.rawJSON(source) : value,
  );
}

/** Runs before the parser, so that a body beyond the limits costs no memory. */
function checkShape(text: string, maxMessages: number): void {
  let depth = 0;
  let commas = 0;
  for (let at = 0, inString = false; at < text.length; at++) {
    const character = text[at];
    if (inString) {
      if (character === "\\") at++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "[" || character === "{") {
      if (++depth === ENVELOPE_NESTING) commas = 0;
      if (depth > ENVELOPE_NESTING + MAX_NESTING) {
        throw new HttpError(400, `a message is over the nesting limit of ${MAX_NESTING} levels`);
      }
    } else if (character === "]" || character === "}") depth--;
    else if (character === "," && depth === ENVELOPE_NESTING && ++commas >= maxMessages) {
      throw new HttpError(413, `the request is over the limit of ${maxMessages} messages`);
    }
  }
}

function refusing<T>(problem: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new HttpError(400, `${problem}: ${messageOf(error)}`);
  }
}
