import { z } from "zod";
import "../../protocol/issue_words.ts";
import { zoneNamed } from "../../protocol/zone.ts";

/** One row of the settings table. Each schema reads the text as the user typed it. */
export interface Setting<Value> {
  schema: z.ZodType<Value, string>;
  help: string;
  /** The default, as text. */
  fallback?: string;
  /** Never shown in a message, log or status. */
  secret?: boolean;
}

type Described<Value> = Setting<Value> & { fallback: string };

export function withDefault<Value>(
  schema: z.ZodType<Value, string>,
  fallback: string,
  help: string,
): Described<Value> {
  return { schema, fallback, help };
}

export function optional<Value>(schema: z.ZodType<Value, string>, help: string): Setting<Value> {
  return { schema, help };
}

export function secret<Value>(schema: z.ZodType<Value, string>, help: string): Setting<Value> {
  return { schema, help, secret: true };
}

/** A schema from a function that returns the value, or undefined when the text is not `expected`. */
export function parsed<Value>(
  expected: string,
  parse: (text: string) => Value | undefined,
): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value !== undefined) return value;
    context.addIssue({ code: "custom", message: `must be ${expected}` });
    return z.NEVER;
  });
}

export const text: z.ZodType<string, string> = z.string();

function numberIn(pattern: RegExp, noun: string, min: number, max: number): z.ZodType<number, string> {
  const range = max === Infinity ? `${min} or more` : `from ${min} to ${max}`;
  return parsed(`${noun}, ${range}`, (typed) => {
    const value = Number(typed);
    return pattern.test(typed) && value >= min && value <= max ? value : undefined;
  });
}

export function integer(min: number, max = Infinity): z.ZodType<number, string> {
  return numberIn(/^[+-]?\d{1,15}$/, "a whole number", min, max);
}

export function decimal(min: number, max = Infinity): z.ZodType<number, string> {
  return numberIn(/^[+-]?(\d+\.?\d*|\.\d+)$/, "a number (with a point, not a comma)", min, max);
}

export const port: z.ZodType<number, string> = integer(1, 65_535);

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice, string> {
  return parsed(
    `one of ${choices.join(", ")}`,
    (typed) => choices.find((choice) => choice.toLowerCase() === typed.toLowerCase()),
  );
}

export const yesOrNo: z.ZodType<boolean, string> = parsed("true or false", (typed) => {
  if (/^(true|yes|on|1)$/i.test(typed)) return true;
  return /^(false|no|off|0)$/i.test(typed) ? false : undefined;
});

export const timeZone: z.ZodType<string, string> = parsed(
  "a time zone such as Europe/London or UTC",
  zoneNamed,
);

export const byteSize: z.ZodType<number, string> = parsed(
  "a size such as 1048576, 500MB or 2GiB",
  (typed) => {
    const match = /^(\d+(?:\.\d+)?)\s*(?:([KMGT])(i?))?B?$/i.exec(typed);
    if (!match) return undefined;
    const power = match[2] ? "KMGT".indexOf(match[2].toUpperCase()) + 1 : 0;
    return Math.floor(Number(match[1]) * (match[3] ? 1024 : 1000) ** power) || undefined;
  },
);

export function url(...schemes: string[]): z.ZodType<string, string> {
  return parsed(`a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`, (typed) => {
    const value = URL.parse(typed);
    return value?.hostname && schemes.includes(value.protocol.slice(0, -1)) ? typed : undefined;
  });
}

export function listOf<Item>(item: z.ZodType<Item, string>): z.ZodType<Item[], string> {
  return z.string().transform((typed) => typed.split(",").map((part) => part.trim()).filter(Boolean))
    .pipe(z.array(item));
}
