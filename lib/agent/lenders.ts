/** The instances of a node, as lenders of settings to a new instance. */
import type { FleetInstance } from "../bus/types.ts";
import { bareHost, listenerUrl } from "../http/address.ts";
import { DEFAULT_PORTS } from "../protocol/ports.ts";
import { layered, readEnvFileIfAny, type Texts } from "./launch.ts";
import type { InstanceSpec, NodeLayout } from "./layout.ts";

export type RoleName = InstanceSpec["role"];

export interface Lender {
  role: RoleName;
  /** False for a deleted instance. */
  runs: boolean;
  /** The lines of the instance's own env file. */
  own: Texts;
  /** The relays that the instance calls, and its own address if it is a relay. */
  relayUrls: string[];
}

export interface Newcomer {
  spec: InstanceSpec;
  /** The relays that the command names. */
  relayUrls: string[];
  /** The fleet as the bus tells it. */
  fleet: FleetInstance[];
}

/** The node's instances, and after them the deleted ones, so that a role can be deleted and added again. */
export function lendersOn(layout: NodeLayout, common: Texts): Lender[] {
  const present = layout.scan().instances.map(({ role, envFile }) => ({ role, envFile, runs: true }));
  const deleted = layout.deletedFiles().map((file) => ({ ...file, runs: false }));
  return [...present, ...deleted].map(({ role, envFile, runs }) => {
    const own = layered(readEnvFileIfAny(envFile));
    const { HTTP_HOST = "127.0.0.1", HTTP_PORT = DEFAULT_PORTS.relay, RELAY_URLS } = { ...common, ...own };
    const host = ["0.0.0.0", "::"].includes(bareHost(HTTP_HOST)) ? "127.0.0.1" : bareHost(HTTP_HOST);
    const address = role === "relay" && runs && Number(HTTP_PORT)
      ? [listenerUrl(host, Number(HTTP_PORT))]
      : [];
    return { role, runs, own, relayUrls: [...address, ...urlsIn(RELAY_URLS)] };
  });
}

/** The lenders that have these roles, in the order of the roles. */
export function lendersInRoles(lenders: Lender[], roles: RoleName[]): Lender[] {
  return roles.flatMap((role) => lenders.filter((lender) => lender.role === role));
}

export function installAdvice(role: RoleName): string {
  return `Secrets do not travel on the bus, so run \`skyfollower install --role ${role}\` on the node`;
}

export function only(values: Texts, names: RegExp): Texts {
  return Object.fromEntries(
    Object.entries(values).filter(([name]) => names.test(name)),
  );
}

export function urlsIn(list = ""): string[] {
  return list.split(",").map((url) => url.trim()).filter(Boolean);
}
