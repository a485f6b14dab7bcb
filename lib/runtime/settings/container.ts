import * as kind from "./kinds.ts";
import { optional } from "./kinds.ts";

const hostName = kind.parsed("a host name or IPv4 address", (typed) => /^[\w.-]+$/.exec(typed)?.[0]);

/** Running in a container. */
export const CONTAINER_SETTINGS = {
  CONTAINER_HOST: optional(
    hostName,
    "In a container, the name that stands in for loopback in the addresses of feeds and servers",
  ),
};
