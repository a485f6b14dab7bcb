import type { MiddlewareHandler } from "hono";
import { OSM_TILE_URL } from "../protocol/base_map.ts";
import type { Role } from "../runtime/role.ts";

/** Images may come from one other origin: that of MAP_TILE_URL, or else OpenStreetMap's, which a user can choose. */
function policyOf(tileUrl: string = OSM_TILE_URL): string {
  const tiles = tileUrl.split("/", 3).join("/").replace("{s}", "*");
  return "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
    `img-src 'self' data: ${tiles}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;
}

/** The headers of every reply. */
export function securityHeaders(role: Role): MiddlewareHandler {
  return async (context, next) => {
    await next();
    const { headers } = context.res;
    headers.set("content-security-policy", policyOf(role.settings.MAP_TILE_URL));
    headers.set("cross-origin-resource-policy", "same-origin");
    headers.set("referrer-policy", "strict-origin");
    headers.set("x-content-type-options", "nosniff");
    if (!headers.has("cache-control")) headers.set("cache-control", "no-store");
  };
}
