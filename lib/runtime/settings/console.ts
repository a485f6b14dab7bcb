import * as kind from "./kinds.ts";
import { optional } from "./kinds.ts";

const consoleUrl = kind.parsed(
  "a URL that starts with http:// or https://, with no password or query",
  (typed) => {
    const url = URL.parse(typed);
    const plain = url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
    return plain ? url.origin + url.pathname.replace(/\/+$/, "") : undefined;
  },
);

/** The host goes into the content security policy, so it is held to plain characters. */
const tileUrl = kind.parsed(
  "an http:// or https:// URL with {z}, {x} and {y} in it",
  (typed) =>
    /^https?:\/\/(\{s\}\.)?[\w.-]+(:\d+)?\/\S*$/.test(typed) &&
      ["{z}", "{x}", "{y}"].every((part) => typed.includes(part))
      ? typed
      : undefined,
);

/** The console. */
export const CONSOLE_SETTINGS = {
  CONSOLE_URL: optional(consoleUrl, "This console's address as others reach it, such as a reverse proxy's"),
  MAP_TILE_URL: optional(tileUrl, "Map tiles, as a URL with {z}, {x} and {y} (default: the built-in map)"),
  MAP_TILE_CREDIT: optional(kind.text, "The credit that the tiles' provider asks for, shown on the map"),
};
