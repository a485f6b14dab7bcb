import { resolve } from "node:path";
import { layered, readEnvFileIfAny, type Texts } from "../../lib/agent/launch.ts";
import { exists, NodeLayout } from "../../lib/agent/layout.ts";
import { runAgent } from "../../lib/agent/run.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { setLogLevel } from "../../lib/runtime/log.ts";
import { runRole } from "../../lib/runtime/run_role.ts";
import { readEnvFile } from "../../lib/runtime/settings/env_file.ts";
import { loadSettings, nodeNameOf } from "../../lib/runtime/settings/load.ts";
import { SETTINGS, type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";

type Options = { root?: string; envFile?: string } & Record<string, string | undefined>;

export const command: CommandSpec<Options> = {
  configure: (command) =>
    command.option("--root <folder>", "The node's folder: the same as SKYFOLLOWER_ROOT"),
  settings: settingsNamed(
    "SKYFOLLOWER_ROOT",
    "NODE_NAME",
    "CUSTOMER",
    "HEARTBEAT_",
    "HW_",
    "WAKE_",
    "RABBITMQ_",
    "REDIS_",
    "HTTP_",
    "ADMIN_TOKEN",
    "CONSOLE_URL",
  ),
  run({ options, settings: given }) {
    const layout = new NodeLayout(options.root ?? defaultRoot(given));
    const ownFile = options.envFile !== undefined && resolve(options.envFile) === layout.agentEnvFile;
    const sharedFile = options.envFile !== undefined && resolve(options.envFile) === layout.sharedEnvFile;
    const file = options.envFile === undefined || ownFile || sharedFile ? {} : readEnvFile(options.envFile);
    const inherited = layered(file, Deno.env.toObject(), settingFlags(options));
    const files = [layout.sharedEnvFile, layout.agentEnvFile].map(readEnvFileIfAny);
    const settings = loadSettings({ environment: layered(...files, inherited) });
    setLogLevel(settings.LOG_LEVEL);
    const node = nodeNameOf(settings);
    const dataDir = settings.DATA_DIR ?? layout.agentDataDir;
    return runRole(
      { name: "agent", id: node, instance: `skyfollower-agent-${node}`, dataDir, defaultPort: 8093 },
      settings,
      (role) => runAgent(role, layout, inherited),
    );
  },
};

/** Someone who names only a DATA_DIR expects everything to be kept there. */
function defaultRoot({ SKYFOLLOWER_ROOT, DATA_DIR }: Settings): string {
  return SKYFOLLOWER_ROOT ?? (new NodeLayout(".").settingsPaths.some(exists) ? "." : DATA_DIR ?? ".");
}

function settingFlags(options: Options): Texts {
  const camelCase = (name: string): string =>
    name.toLowerCase().replace(/_(.)/g, (_, next) => next.toUpperCase());
  return Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, options[camelCase(name)] ?? ""]));
}
