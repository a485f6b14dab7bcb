import { Api } from "../http/api.ts";
import { mountShell } from "../http/shell.ts";
import { reportFailure } from "./command.ts";
import { lockDataFolder } from "./lock.ts";
import { log } from "./log.ts";
import { Role, type RoleIdentity } from "./role.ts";
import type { Settings } from "./settings/table.ts";
import { VERSION } from "./version.ts";

export interface RoleSpec extends RoleIdentity {
  defaultPort: number;
}

/**
 * The life of every long-running role: lock the data folder, take the port, let `wire` start the parts,
 * serve until SIGTERM, SIGINT or `role.stop`, and clean up. Returns the exit code.
 */
export async function runRole(
  spec: RoleSpec,
  settings: Settings,
  wire: (role: Role) => Promise<void> | void,
): Promise<number> {
  const role = new Role(spec, settings, new Api());
  for (const signal of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(signal, () => role.stop());
  // A bug in a background task still gets the clean shutdown that saves what is in memory.
  globalThis.addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    role.stop(reportFailure(event.reason));
  });
  globalThis.addEventListener("error", (event) => {
    event.preventDefault();
    role.stop(reportFailure(event.error));
  });
  try {
    role.onStop(lockDataFolder(spec.dataDir, role.instance));
    const shell = await mountShell(role, settings.HTTP_PORT ?? spec.defaultPort);
    await wire(role);
    log.info(`SkyFollower ${VERSION} runs as ${role.instance}, with its data in ${spec.dataDir}`);
    shell.open();
  } catch (error) {
    await role.cleanUp();
    throw error;
  }
  const exitCode = await role.stopRequested;
  log.info("stopping");
  return await role.cleanUp() ? exitCode : exitCode || 1;
}
