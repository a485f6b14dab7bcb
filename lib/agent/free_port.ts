import { Unusable } from "../base/errors.ts";
import { bareHost, listenFailure } from "../http/address.ts";
import { DEFAULT_PORTS, defaultPortOf } from "../protocol/ports.ts";
import { loadSettings } from "../runtime/settings/load.ts";
import { type Launcher, readEnvFileIfAny, type Texts } from "./launch.ts";
import type { InstanceSpec, NodeLayout } from "./layout.ts";

const LAST_PORT = 65_535;

/**
 * The HTTP_PORT line to add to a new instance's file, which will hold `lines`. If `lines` name a port, that port
 * must be free. Otherwise the port is the first free one, counting up from the port that the instance would take. A
 * port is free when no instance is set to it and no program listens on it.
 */
export function portSetting(layout: NodeLayout, launcher: Launcher, spec: InstanceSpec, lines: Texts): Texts {
  const { HTTP_HOST, HTTP_PORT } = loadSettings({ environment: launcher.settingsOf(spec, lines) });
  const commonPort = launcher.commonSettings.HTTP_PORT;
  const holders = new Map(
    layout.scan().instances.map(({ role, id, instance, envFile }) => [
      Number(readEnvFileIfAny(envFile).HTTP_PORT || commonPort || defaultPortOf(role, id)),
      instance,
    ]),
  );
  const hostname = bareHost(HTTP_HOST);
  // Port 0 lets the system choose. A relay does not inherit that, since stores and bridges must find it again after
  // a restart.
  if (HTTP_PORT === 0 && (lines.HTTP_PORT || spec.role !== "relay")) return {};
  if (lines.HTTP_PORT) {
    const holder = holders.get(HTTP_PORT!) ?? (isFree(hostname, HTTP_PORT!) ? null : "another program");
    if (holder) throw new Unusable(`port ${HTTP_PORT} is taken by ${holder}: give another, or none`);
    return {};
  }
  const first = HTTP_PORT || defaultPortOf(spec.role, spec.id);
  for (let port = first; port <= LAST_PORT; port++) {
    const isDefaultOfAnotherRole = port !== first && Object.values(DEFAULT_PORTS).includes(port);
    if (!holders.has(port) && !isDefaultOfAnotherRole && isFree(hostname, port)) {
      return { HTTP_PORT: String(port) };
    }
  }
  throw new Unusable(`no port from ${first} up is free: give HTTP_PORT`);
}

function isFree(hostname: string, port: number): boolean {
  try {
    Deno.listen({ hostname, port }).close();
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AddrInUse) return false;
    throw listenFailure(error, hostname, port);
  }
}
