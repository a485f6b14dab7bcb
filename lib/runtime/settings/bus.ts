import * as kind from "./kinds.ts";
import { withDefault } from "./kinds.ts";

/** The command bus and the agent. */
export const BUS_SETTINGS = {
  CUSTOMER: withDefault(kind.text, "SYS", "Whose commands this instance obeys"),
  MESSAGE_DESTINATIONS: withDefault(
    kind.listOf(kind.text),
    "ADMINS",
    "The groups and users whose messages this console shows, besides ALL",
  ),
};
