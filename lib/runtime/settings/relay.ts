import * as kind from "./kinds.ts";
import { optional, secret, withDefault } from "./kinds.ts";

export const INSTANCE_ID_PATTERN = /^[\w.:@-]{1,64}$/;
export const INSTANCE_ID_RULE = "1 to 64 letters, digits or any of _ . : @ -";
export const ADDRESS_RULE = "a URL that starts with http:// or https://, with no password or query";

/** The address of a relay or store, to which a route's path can be added. Undefined when it is none. */
export function parseAddress(typed: string): string | undefined {
  const url = URL.parse(typed);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) return undefined;
  return url.origin + url.pathname.replace(/\/+$/, "");
}

const address = kind.parsed(ADDRESS_RULE, parseAddress);
const token = kind.parsed(
  "plain ASCII with no spaces, since it travels in an HTTP header",
  (typed) => /^[!-~]+$/.test(typed) ? typed : undefined,
);
const instanceId = kind.parsed(
  INSTANCE_ID_RULE,
  (typed) => INSTANCE_ID_PATTERN.test(typed) ? typed : undefined,
);
const seconds = kind.decimal(0.05, 3_600);

/** Relays, stores, the bridge and the stations that use them. */
export const RELAY_SETTINGS = {
  RELAY_URLS: optional(kind.listOf(address), "Comma-separated addresses of relays"),
  RELAY_TOKEN: secret(token, "Opens every route of relays and stores; required beyond loopback"),
  RELAY_POST_TOKEN: secret(token, "For stations: opens only a relay's POST /messages"),
  RELAY_CA_FILE: optional(kind.text, "A PEM file of the authority behind an https:// relay's certificate"),
  RELAY_ADDRESS: optional(
    address,
    "Where relays reach this relay or store (default: the address that it calls from, and its port)",
  ),
  INSTANCE_ID: optional(instanceId, "A relay's or store's name in the pool (default: kept in DATA_DIR)"),
  RELAY_WORKERS: withDefault(kind.integer(1, 64), "4", "How many workers carry messages from pipe to store"),
  RELAY_POLL_SECONDS: withDefault(seconds, "5", "How often stores are polled and relays are joined again"),
  RELAY_SYNC_SECONDS: withDefault(seconds, "5", "How often a relay merges its peers' references"),
  RELAY_MAX_BODY_BYTES: withDefault(kind.byteSize, "4MiB", "The largest POST /messages"),
  RELAY_MAX_IN_FLIGHT: withDefault(
    kind.integer(1, 1_000_000),
    "20000",
    "The most messages that a relay holds on their way to a store",
  ),
  RELAY_FAILURE_MAX_BYTES: withDefault(kind.byteSize, "16MiB", "The most that a relay's failure files hold"),
  STORE_MAX_BYTES: withDefault(kind.byteSize, "2GiB", "The most that a store holds"),
  STORE_ORPHAN_SECONDS: withDefault(
    seconds,
    "10",
    "How old a message is when its store offers it to relays that have no reference to it",
  ),
};
