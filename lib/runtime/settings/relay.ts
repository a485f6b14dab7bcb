import * as kind from "./kinds.ts";
import { optional, secret } from "./kinds.ts";

/** Relays, stores, the bridge and the stations that use them. */
export const RELAY_SETTINGS = {
  RELAY_URLS: optional(kind.listOf(kind.url("http", "https")), "Comma-separated addresses of relays"),
  RELAY_TOKEN: secret(kind.text, "Opens every route of relays and stores"),
};
