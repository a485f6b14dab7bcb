/** The flags with which the user describes a recording whose layout or timing cannot be detected. */
import type { Command } from "commander";
import { reading, span } from "../runtime/flags.ts";
import { oneOf } from "../runtime/settings/kinds.ts";

/** Each is named as its flag is, so a command's options can be handed on as they are. */
export interface Hints {
  /** How many seconds a recording with no times at all lasted. */
  duration?: number;
  /** A column's name or its number from 1, or a JSON key. "none" says that there is no time. */
  timeColumn?: string;
  frameColumn?: string;
  /** The unit of the time column. "12mhz" and "gps" are for the stamps in Beast and AVR. */
  timeUnit?: "s" | "ms" | "us" | "ns" | "12mhz" | "gps";
}

export function addHintFlags(command: Command): Command {
  return command
    .option("--duration <time>", "How long a recording with no times lasted: 90, 10m, 2h", reading(span(1)))
    .option("--time-column <name>", "The column or JSON key of the times: a name, a number from 1, or none")
    .option("--frame-column <name>", "The column or JSON key of the frames: a name, or a number from 1")
    .option(
      "--time-unit <unit>",
      "s, ms, us or ns for a time column; 12mhz or gps (a Radarcape's) for the stamps in Beast and AVR",
      reading(oneOf("s", "ms", "us", "ns", "12mhz", "gps")),
    );
}
