import * as kind from "./kinds.ts";
import { optional } from "./kinds.ts";

/** The console. */
export const CONSOLE_SETTINGS = {
  CONSOLE_URL: optional(kind.url("http", "https"), "This console's address as others reach it"),
};
