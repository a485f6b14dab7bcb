import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "../base/errors.ts";
import { AGENT_VARIABLE } from "../bus/agent_link.ts";
import { type Fallbacks, fallbacksOf } from "../bus/reconfigure.ts";
import { exists } from "../runtime/files.ts";
import { readEnvFile } from "../runtime/settings/env_file.ts";
import { loadSettings } from "../runtime/settings/load.ts";
import { withOurNames } from "../runtime/settings/other_names.ts";
import { SETTINGS } from "../runtime/settings/table.ts";
import type { InstanceSpec, NodeLayout } from "./layout.ts";

export type Texts = Record<string, string>;

/** What a program needs from its surroundings. Nothing else of the agent's environment is passed on. */
const SYSTEM_VARIABLE =
  /^(PATH|HOME|USER|LANG|LC_\w+|TZ|NO_COLOR|XDG_CACHE_HOME|DENO_\w+|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY|SYSTEMROOT|LOCALAPPDATA)$/i;
/** The agent's own, even when its children inherit the rest. */
const AGENT_ONLY =
  /^(DATA_DIR|HTTP_PORT|CONSOLE_URL|INSTANCE_(NAME|ID)|MESSAGE_PROCESSOR_ID|SKYFOLLOWER_\w+|HW_\w+|WAKE_\w+)$/;
const ARCHIVE = /^(AWS|S3)_/;
const ARCHIVE_AND_STATE = /^(AWS|S3|REDIS)_/;
/** The settings that name a server or an account on it. */
export const SERVER_SETTING = /^(AWS|S3|REDIS|RABBITMQ)_/;
/** Servers that a role never uses, whose passwords it therefore never gets. */
const WITHHELD: Partial<Record<InstanceSpec["role"], RegExp>> = {
  processor: ARCHIVE,
  receiver: ARCHIVE_AND_STATE,
  relay: ARCHIVE_AND_STATE,
  store: ARCHIVE_AND_STATE,
  bridge: ARCHIVE_AND_STATE,
};

/** Read once: after an upgrade has replaced the file, Linux adds " (deleted)" to a running program's path. */
const PROGRAM_PATH = Deno.execPath().replace(/ \(deleted\)$/, "");

export function readEnvFileIfAny(path: string): Texts {
  return exists(path) ? readEnvFile(path) : {};
}

/** Later layers win. A server's URL would win over its host and account, so it yields to a later layer's. */
export function layered(...layers: Texts[]): Texts {
  const merged: Texts = {};
  for (const layer of layers) {
    const given = Object.entries(withOurNames(layer)).filter(([, typed]) => typed.trim() !== "");
    for (const [name] of given) {
      const [, server, part] = /^(RABBITMQ|REDIS)_(HOST|PASSWORD)$/.exec(name) ?? [];
      const url = URL.parse(merged[`${server}_URL`] ?? "");
      if (!url) continue;
      if (part === "HOST") delete merged[`${server}_URL`];
      else if (url.password) {
        merged[`${server}_URL`] = Object.assign(url, { username: "", password: "" }).href;
      }
    }
    Object.assign(merged, Object.fromEntries(given));
  }
  return merged;
}

export function systemEnvironment(): Texts {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => SYSTEM_VARIABLE.test(name)),
  );
}

/** Works out how each child is started. The env files are read anew each time. */
export class Launcher {
  /** `inherited`: the settings that the agent itself was given, which come between the two files. */
  constructor(
    private readonly layout: NodeLayout,
    private readonly node: { name: string; customer: string },
    private readonly inherited: Texts,
  ) {}

  /** What every child has unless its own file says otherwise. */
  get commonSettings(): Texts {
    return layered(readEnvFileIfAny(this.layout.sharedEnvFile), this.#passedOn);
  }

  /** As `commonSettings`, with the source of each value. */
  get fallbacks(): Fallbacks {
    return fallbacksOf(
      ["shared.env", readEnvFileIfAny(this.layout.sharedEnvFile)],
      ["the agent's command line or environment", this.#passedOn],
    );
  }

  get #passedOn(): Texts {
    return Object.fromEntries(
      Object.entries(this.inherited)
        .filter(([name]) => (name in SETTINGS || ARCHIVE.test(name)) && !AGENT_ONLY.test(name)),
    );
  }

  /** Checked, with `changes` applied to the instance's file. Throws what the instance would. */
  settingsOf(spec: InstanceSpec, changes: Texts = {}): Texts {
    const common = this.commonSettings;
    const own = { ...readEnvFileIfAny(spec.envFile), ...changes };
    const lacksBucket = spec.role === "archiver" && !layered(common, own).S3_BUCKET;
    const needed = Object.entries(common).filter(([name]) =>
      name !== "DATA_DIR" && !WITHHELD[spec.role]?.test(name)
    );
    const settings = layered(
      { DATA_DIR: spec.dataDir },
      Object.fromEntries(needed),
      lacksBucket ? this.#serversOfArchiverWithBucket() : {},
      own,
      { ...spec.identity, NODE_NAME: this.node.name, CUSTOMER: this.node.customer },
    );
    loadSettings({ environment: settings });
    return settings;
  }

  /** Settings travel in the environment, since anyone can read a process's arguments. */
  spawn(spec: InstanceSpec, settings: Texts): Deno.ChildProcess {
    const temporary = join(settings.DATA_DIR, "tmp");
    Deno.mkdirSync(resolve(this.layout.root, temporary), { recursive: true });
    return new Deno.Command(PROGRAM_PATH, {
      args: [...this.#runtimeArguments(spec, settings.DATA_DIR), spec.command],
      cwd: this.layout.root,
      clearEnv: true,
      env: { ...systemEnvironment(), ...settings, NO_COLOR: "1", TMPDIR: temporary, [AGENT_VARIABLE]: "1" },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  }

  /**
   * The server settings of the node's archiver that has a bucket. They are for an archiver whose own file names no
   * bucket, which would otherwise keep a second archive in its folder.
   */
  #serversOfArchiverWithBucket(): Texts {
    const file = this.layout.scan().instances.filter(({ role }) => role === "archiver")
      .map(({ envFile }) => layered(readEnvFileIfAny(envFile))).find(({ S3_BUCKET }) => S3_BUCKET);
    return Object.fromEntries(Object.entries(file ?? {}).filter(([name]) => SERVER_SETTING.test(name)));
  }

  /** A compiled binary is its own runtime, and its permissions were fixed when it was built. */
  #runtimeArguments(spec: InstanceSpec, dataDir: string): string[] {
    if (Deno.build.standalone) return [];
    // Deno splits these lists at every comma, and relative paths keep any in the root's own name out.
    const { root, settingsPaths } = this.layout;
    const inRoot = (path: string): string => relative(root, resolve(root, path)) || ".";
    if (inRoot(dataDir).includes(",")) {
      throw new Failure(`DATA_DIR cannot hold a comma under an agent: ${dataDir}`);
    }
    return [
      "run",
      "--no-prompt",
      "--allow-read",
      `--deny-read=${settingsPaths.map(inRoot).join(",")}`,
      `--allow-write=${inRoot(dataDir)}`,
      "--allow-env",
      "--allow-net",
      "--allow-sys",
      ...spec.role === "relay" ? ["--allow-run=mkfifo"] : [],
      Deno.mainModule.startsWith("file:") ? fileURLToPath(Deno.mainModule) : Deno.mainModule,
    ];
  }
}
