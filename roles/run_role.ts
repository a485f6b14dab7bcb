import { Dispatcher } from "../lib/alerts/dispatcher.ts";
import { MqttConnections } from "../lib/alerts/mqtt.ts";
import { attachTelemetry } from "../lib/alerts/telemetry.ts";
import { followAgent } from "../lib/bus/agent_link.ts";
import { busOf, type RoleBus } from "../lib/bus/attach.ts";
import { mountShell } from "../lib/console/shell.ts";
import { Api } from "../lib/http/api.ts";
import { defaultPortOf } from "../lib/protocol/ports.ts";
import { reportFailure } from "../lib/runtime/command.ts";
import { lockDataFolder, watchDataFolder } from "../lib/runtime/lock.ts";
import { log } from "../lib/runtime/log.ts";
import { Role, type RoleIdentity } from "../lib/runtime/role.ts";
import type { Settings } from "../lib/runtime/settings/table.ts";
import { heapTrimmer } from "../lib/runtime/small_heap.ts";
import { VERSION } from "../lib/runtime/version.ts";
import { STATUS_DETAIL } from "./status_detail.ts";

const TRIM_EVERY_MS = 500;
/** Trimming slows the next few searches by half, which a role as small as this need not pay for. */
const UNTRIMMED_BYTES = 125e6;
/** A backlog of flights makes garbage so fast that the role would be trimmed every time, at half its speed. */
const UNTRIMMED_WHEN_RUSHED_BYTES = 300e6;
const STOP_SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** What every role can have. Each is made at the first call, since a role that needs none keeps no file for it. */
export interface RoleServices {
  alerts(): Dispatcher;
  /** What the role sets up after the first call stops before the bus does. */
  bus(): RoleBus;
}

/**
 * The life of every long-running role: lock the data folder, take the port, let `wire` start the parts,
 * serve until SIGTERM, SIGINT or `role.stop`, and clean up. Returns the exit code.
 */
export async function runRole(
  spec: RoleIdentity,
  settings: Settings,
  wire: (role: Role, services: RoleServices) => Promise<void> | void,
): Promise<number> {
  const role = new Role(spec, settings, new Api());
  const stopListening = stopOnSignalsAndBugs(role);
  try {
    followAgent(role);
    role.onStop(lockDataFolder(spec.dataDir, role.instance));
    role.watches(watchDataFolder(spec.dataDir));
    const shell = await mountShell(role, settings.HTTP_PORT ?? defaultPortOf(spec.name, spec.id), [
      STATUS_DETAIL,
    ]);
    const mqtt = new MqttConnections(role);
    const services: RoleServices = { alerts: () => Dispatcher.of(role, mqtt), bus: () => busOf(role) };
    attachTelemetry(role, mqtt, services.alerts);
    await wire(role, services);
    await services.bus().start();
    // Starting leaves garbage, whatever the role's size.
    heapTrimmer()();
    const trim = heapTrimmer(undefined, UNTRIMMED_BYTES);
    const trimLate = heapTrimmer(undefined, UNTRIMMED_WHEN_RUSHED_BYTES);
    role.every(TRIM_EVERY_MS, "trimming the heap", () => role.isRushed() ? trimLate() : trim());
    log.info(`SkyFollower ${VERSION} runs as ${role.instance}, with its data in ${spec.dataDir}`);
    shell.open();
    const exitCode = await role.stopRequested;
    log.info("stopping");
    return await role.cleanUp() ? exitCode : exitCode || 1;
  } finally {
    await role.cleanUp();
    stopListening();
  }
}

/** A bug in a background task still gets the clean shutdown that saves what is in memory. */
function stopOnSignalsAndBugs(role: Role): () => void {
  const stop = (): void => role.stop();
  const fail = (event: ErrorEvent | PromiseRejectionEvent): void => {
    event.preventDefault();
    role.stop(reportFailure("reason" in event ? event.reason : event.error));
  };
  const listening = new AbortController();
  for (const signal of STOP_SIGNALS) Deno.addSignalListener(signal, stop);
  globalThis.addEventListener("unhandledrejection", fail, { signal: listening.signal });
  globalThis.addEventListener("error", fail, { signal: listening.signal });
  return () => {
    for (const signal of STOP_SIGNALS) Deno.removeSignalListener(signal, stop);
    listening.abort();
  };
}
