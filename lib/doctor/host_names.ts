/**
 * Host names that a machine resolves and its containers do not. A container asks only DNS: it has neither the machine's
 * /etc/hosts nor multicast DNS, which answers for names that end in ".local".
 */
import { lookup } from "node:dns/promises";
import { Failure, messageOf } from "../base/errors.ts";
import { readTextIfPresent } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { isLoopback } from "../runtime/network.ts";
import { hostsOf } from "../runtime/settings/from_container.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { check, type Finding } from "./finding.ts";

/** In a node's .env: comma-separated NAME=ADDRESS, each of which becomes a line of every container's /etc/hosts. */
export const HOST_ADDRESSES = "SKYFOLLOWER_HOST_ADDRESSES";
/** Docker's word for the machine itself. */
export const THIS_MACHINE = "host-gateway";

/** Resolves with undefined for a name that is not known. */
export type Resolver = (name: string) => Promise<string | undefined>;

export function parseHostAddresses(text = ""): Map<string, string> {
  return new Map(
    text.split(",").filter(Boolean).map((pair) => {
      const [name, address = ""] = pair.trim().split("=");
      return [name.toLowerCase(), address];
    }),
  );
}

export function isMachineOnly(name: string, hostsFile = readTextIfPresent("/etc/hosts") ?? ""): boolean {
  if (isLoopback(name) || name === "host.docker.internal") return false;
  const listed = hostsFile.toLowerCase().split("\n")
    .flatMap((line) => line.replace(/#.*/, "").trim().split(/\s+/).slice(1));
  return /\.local\.?$/i.test(name) || listed.includes(name.toLowerCase());
}

/** The hosts in the settings that a container cannot resolve by itself. */
export function machineOnlyNames(settings: Settings): string[] {
  return [...new Set(hostsOf(settings).map((name) => name.toLowerCase()))].filter((name) =>
    isMachineOnly(name)
  );
}

/** The address as a container must be given it. Docker's default network has only IPv4. */
export const resolveOnMachine: Resolver = async (name) => {
  try {
    const { address } = await lookup(name, { family: 4 });
    return isLoopback(address) ? THIS_MACHINE : address;
  } catch (error) {
    log.debug(`looking up ${name}: ${messageOf(error)}`);
    return undefined;
  }
};

/** Checks the host names of an instance under Compose. `given` has the address that its container gets for each name. */
export function checkHostNames(
  settings: Settings,
  given: ReadonlyMap<string, string>,
  resolve: Resolver = resolveOnMachine,
): Promise<Finding[]> {
  const mend = "run `skyfollower install --upgrade`, and the commands that it prints";
  return Promise.all(
    machineOnlyNames(settings).map((name) =>
      check(`host name ${name}`, async () => {
        const address = given.get(name);
        if (!address) {
          throw new Failure(`a container cannot look this name up, and has no address for it: ${mend}`);
        }
        const now = await resolve(name) ?? address;
        if (now === address) return `containers are given ${address} for it`;
        return { warning: `it is ${now} now, and containers are given ${address}: ${mend}` };
      })
    ),
  );
}
