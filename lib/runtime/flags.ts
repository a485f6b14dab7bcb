import { InvalidArgumentError } from "commander";
import type { z } from "zod";
import { parseTime } from "../protocol/time.ts";
import { parsed } from "./settings/kinds.ts";

const SECONDS_IN = { "": 1, s: 1, m: 60, h: 3_600, d: 86_400 };

/** Lets a command's own flag be read as a setting is. */
export function reading<Value>(schema: z.ZodType<Value>): (typed: string) => Value {
  return (typed) => {
    const result = schema.safeParse(typed);
    if (!result.success) throw new InvalidArgumentError(`It ${result.error.issues[0].message}.`);
    return result.data;
  };
}

/** A length of time, in seconds. */
export function span(leastSeconds: number): z.ZodType<number, string> {
  return parsed(`${leastSeconds} s or more, written as 90, 90s, 10m, 2h or 1d`, (typed) => {
    const match = /^(\d+(?:\.\d+)?)([smhd]?)$/.exec(typed);
    const seconds = match ? Number(match[1]) * SECONDS_IN[match[2] as keyof typeof SECONDS_IN] : 0;
    return seconds >= leastSeconds ? seconds : undefined;
  });
}

/** Times real time; Infinity is flat out. */
export const speed: z.ZodType<number, string> = parsed("a number above 0, or max", (typed) => {
  if (typed === "max") return Infinity;
  return Number(typed) > 0 ? Number(typed) : undefined;
});

/** Microseconds since 1970. */
export const time: z.ZodType<number, string> = parsed(
  "a time from 2000 to 2099, such as 2026-03-01T12:00:00Z",
  (typed) => typed.startsWith("20") && parseTime(typed) || undefined,
);
