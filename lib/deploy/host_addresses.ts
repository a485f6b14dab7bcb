/** Gives containers the addresses of the hosts whose names only the machine can resolve. */
import { isIP } from "node:net";
import { layered } from "../agent/launch.ts";
import { UsageError } from "../base/errors.ts";
import {
  HOST_ADDRESSES,
  isMachineOnly,
  machineOnlyNames,
  parseHostAddresses,
  resolveOnMachine,
  type Resolver,
  THIS_MACHINE,
} from "../doctor/host_names.ts";
import { parsed } from "../runtime/settings/kinds.ts";
import { loadSettings } from "../runtime/settings/load.ts";
import type { Draft } from "./draft.ts";
import type { Job } from "./job.ts";

function isAddress(typed: string): boolean {
  return isIP(typed) !== 0 || typed === THIS_MACHINE;
}

export const HOST_ADDRESS = parsed("NAME=ADDRESS, such as pi.local=192.168.1.20", (typed) => {
  const [, name, address] = /^([\w.-]+)=(.+)$/.exec(typed) ?? [];
  return name && isAddress(address) ? typed : undefined;
});

function namesInUse(draft: Draft): Set<string> {
  const shared = draft.get(draft.layout.sharedEnvFile);
  const names = draft.instances.flatMap(({ envFile }) => {
    // Only the hosts are read, so that a mistake in another setting does not hold up an upgrade.
    const values = Object.entries(layered(shared, draft.get(envFile)));
    const hosts = values.filter(([name]) => /_(HOST|URLS?|SOURCES)$/.test(name));
    return machineOnlyNames(loadSettings({ environment: Object.fromEntries(hosts) }));
  });
  // The consoles of one node reach each other at its address.
  const own = draft.get(draft.path(".env")).SKYFOLLOWER_ADDRESS?.toLowerCase();
  return new Set(own && isMachineOnly(own) ? [...names, own] : names);
}

/**
 * Finds an address for each such host, and notes it in the node's .env. The settings keep the hosts' names, since
 * certificates and Home Assistant's sensors go by them.
 */
export async function planHostAddresses(
  { draft, dialog, options }: Job,
  resolve: Resolver = resolveOnMachine,
): Promise<void> {
  const envFile = draft.path(".env");
  const flagged = parseHostAddresses(options.hostAddress?.join());
  const addresses = new Map([...parseHostAddresses(draft.get(envFile)[HOST_ADDRESSES]), ...flagged]);
  for (const name of namesInUse(draft)) {
    if (flagged.has(name)) continue;
    const earlier = addresses.get(name);
    const found = options.check ? await resolve(name) : undefined;
    if (earlier && (found ?? earlier) === earlier) continue;
    dialog.tell(
      "note",
      `a container cannot look up ${name}, since it has neither multicast DNS nor this machine's /etc/hosts. ` +
        "The container is given the address instead, so have the router keep that address fixed",
    );
    const address = await dialog.ask({
      message: `The address of ${name}`,
      flag: `--host-address ${name}=ADDRESS`,
      offered: found,
      check(typed): void {
        if (!isAddress(typed)) {
          throw new UsageError(`It must be an IP address, or ${THIS_MACHINE} for this machine.`);
        }
      },
    });
    if (address) addresses.set(name, address);
    else dialog.tell("warning", `containers will not reach ${name}: add --host-address ${name}=ADDRESS`);
  }
  draft.set(envFile, { [HOST_ADDRESSES]: [...addresses].map((pair) => pair.join("=")).join() });
}
