/** The relay addresses and tokens that a new receiver, relay, store or bridge is lent. */
import { randomBytes } from "node:crypto";
import { Unusable } from "../base/errors.ts";
import { isLoopback } from "../http/address.ts";
import type { Texts } from "./launch.ts";
import {
  installAdvice,
  type Lender,
  lendersInRoles,
  type Newcomer,
  only,
  type RoleName,
  urlsIn,
} from "./lenders.ts";

const POOL: RoleName[] = ["relay", "store", "bridge"];

/** The roles to borrow from, best first. A receiver borrows from the pool only when the command names a relay. */
function kinOf(role: RoleName, namesRelay: boolean): RoleName[] {
  if (role !== "receiver") return POOL;
  return namesRelay ? [role, ...POOL] : [role];
}

export function relaySettingsFor(
  { spec: { role }, relayUrls: named, fleet }: Newcomer,
  all: Lender[],
  common: Texts,
): Texts {
  if (role !== "receiver" && !POOL.includes(role)) {
    if (named.length > 0) throw new Unusable(`relay_urls does not apply to the role ${role}`);
    return {};
  }
  // A receiver goes through a relay only where it is told to, or where all the node's other receivers do.
  const isDirect = (lender: Lender): boolean => lender.role === "receiver" && lender.relayUrls.length === 0;
  if (role === "receiver" && named.length === 0 && all.some(isDirect)) return {};
  const lenders = lendersInRoles(all, kinOf(role, named.length > 0))
    .filter(({ own, relayUrls }) => relayUrls.length > 0 || own.RELAY_TOKEN);
  const lender = lenders.find(({ relayUrls }) => named.some((url) => isAmong(url, relayUrls))) ??
    lenders.at(0);
  const samePool = lenders.filter(({ own }) => own.RELAY_TOKEN === lender?.own.RELAY_TOKEN);
  const urls = named.length > 0 ? named : relayUrlsFor(role, samePool);
  const lent = only(lender?.own ?? {}, /^RELAY_(TOKEN|POST_TOKEN|CA_FILE)$/);
  // A station gets the lesser token where there are both.
  if (role === "receiver" && lent.RELAY_POST_TOKEN) delete lent.RELAY_TOKEN;
  if (role === "store" || role === "bridge") delete lent.RELAY_POST_TOKEN;
  if (urls.length > 0) lent.RELAY_URLS = [...new Set(urls)].join(",");

  const { RELAY_TOKEN, RELAY_POST_TOKEN, RELAY_URLS, HTTP_HOST = "127.0.0.1" } = { ...common, ...lent };
  const known = [
    ...urlsIn(common.RELAY_URLS),
    ...all.flatMap(({ relayUrls }) => relayUrls),
    ...fleet.flatMap(({ role, console_url }) => role === "relay" && console_url ? [console_url] : []),
  ];
  const stranger = named.find((url) => !isAmong(url, known));
  if (stranger && (RELAY_TOKEN || RELAY_POST_TOKEN)) {
    throw new Unusable(
      `${stranger} is not a relay that this node or the fleet knows, so this node's relay token is not sent there. ` +
        installAdvice(role),
    );
  }
  // The first relay that other machines can reach starts a new pool, and so gets new tokens.
  const foundsPool = role === "relay" && !RELAY_URLS && !RELAY_TOKEN && !isLoopback(HTTP_HOST);
  return foundsPool ? { ...lent, RELAY_TOKEN: newToken(), RELAY_POST_TOKEN: newToken() } : lent;
}

/** An instance may have been deleted for its wrong address, so the addresses of deleted ones are a last resort. */
function relayUrlsFor(role: RoleName, pool: Lender[]): string[] {
  const current = pool.filter(({ runs }) => runs).flatMap(({ relayUrls }) => relayUrls);
  if (current.length > 0) return current;
  // A relay works without peers, so it takes old addresses only from a deleted relay.
  const lenders = role === "relay" ? pool.filter((lender) => lender.role === "relay") : pool;
  return lenders.flatMap(({ relayUrls }) => relayUrls);
}

function isAmong(url: string, urls: string[]): boolean {
  return urls.some((other) => URL.parse(other)?.origin === new URL(url).origin);
}

function newToken(): string {
  return randomBytes(24).toString("hex");
}
