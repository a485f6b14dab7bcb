import { join, resolve } from "node:path";
import type { Status } from "../../lib/protocol/status.ts";
import { Child, type ChildOptions, type Env, type Outcome } from "./child.ts";
import { freePort } from "./ports.ts";
import { tempFolder } from "./temp.ts";

export const ROOT: string = resolve(import.meta.dirname!, "../..");

/** The permissions of the command's own task, so that a test fails when the task grants too few. */
function permissionsOf(command: string): string[] {
  const { tasks } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  return tasks[command]?.command.match(/--allow-\S+/g) ?? ["-A"];
}

interface CommandOptions extends ChildOptions {
  /** A checkout, or the file of a bundle. */
  root?: string;
  /** The loopback ports that the command may use. Deno refuses every other address. */
  onlyPorts?: number[];
}

function commandLine(
  args: readonly (string | number)[],
  { root = ROOT, onlyPorts, ...options }: CommandOptions,
): [string, string[], ChildOptions] {
  const network = onlyPorts ? `--allow-net=${onlyPorts.map((port) => `127.0.0.1:${port}`)}` : "--allow-net";
  const permissions = permissionsOf(String(args[0])).map((flag) => flag === "--allow-net" ? network : flag);
  const deno = ["run", "--no-check", "--no-prompt", ...permissions];
  const program = root.endsWith(".js")
    ? ["--no-config", root]
    : [`--config=${join(root, "deno.json")}`, join(root, "main.ts")];
  return [
    Deno.execPath(),
    [...deno, ...program, ...args.map(String)],
    {
      ...options,
      cwd: options.cwd ?? tempFolder(),
      env: { AWS_EC2_METADATA_DISABLED: "true", DENO_NO_UPDATE_CHECK: 1, ...options.env },
    },
  ];
}

/** Starts `skyfollower ...args` in a clean environment and, unless `cwd` is given, an empty folder. */
export function spawnCommand(
  args: readonly (string | number)[],
  options: CommandOptions = {},
): Child {
  return new Child(...commandLine(args, options));
}

/** Runs `skyfollower ...args` to its end. */
export async function runCommand(
  args: readonly (string | number)[],
  options: ChildOptions & { timeoutMs?: number } = {},
): Promise<Outcome> {
  await using child = spawnCommand(args, options);
  return await child.ended(options.timeoutMs ?? 240_000);
}

/** Calls the console of a role on loopback. `child` is the role's current process, or the agent that runs the role. */
export class ConsoleClient {
  readonly url: string;

  constructor(readonly role: string, readonly port: number, readonly env: Env, public child: Child) {
    this.url = `http://127.0.0.1:${port}`;
  }

  /** A request to its console, with its ADMIN_TOKEN if it has one. */
  fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    if (this.env.ADMIN_TOKEN && !headers.has("authorization")) {
      headers.set("authorization", `Bearer ${this.env.ADMIN_TOKEN}`);
    }
    return fetch(this.url + path, { ...init, headers });
  }

  /** The JSON reply, or null for an empty one. Any status but 2xx throws. */
  async json<Reply>(path: string, method = "GET", body?: unknown): Promise<Reply> {
    const response = await this.fetch(path, {
      method,
      signal: AbortSignal.timeout(60_000),
      ...body === undefined
        ? {}
        : { body: JSON.stringify(body), headers: { "content-type": "application/json" } },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return JSON.parse(text || "null");
  }

  status(): Promise<Status> {
    return this.json("/api/status");
  }

  /** Waits until `holds` is true of its status, and returns that status. */
  untilStatus(what: string, holds: (status: Status) => unknown, timeoutMs?: number): Promise<Status> {
    return this.child.until(`${this.role}: ${what}`, async () => {
      const status = await this.status();
      if (holds(status)) return status;
      throw new Error(`its status was ${JSON.stringify(status)}`);
    }, timeoutMs);
  }

  /** Waits until it serves its status. */
  async serving(): Promise<this> {
    await this.untilStatus("its first status", () => true);
    return this;
  }

  /** Waits until all that it depends on is available. */
  async ready(): Promise<this> {
    await this.untilStatus("its dependencies", (status) => status.dependencies.every((it) => it.available));
    return this;
  }
}

/** A role in a process of its own. It keeps its port and data folder across restarts. */
export class RoleProcess extends ConsoleClient implements AsyncDisposable {
  readonly dataDir: string;

  /** Starts it without waiting. Most tests want `startRole`. `root` is the source that it runs. */
  constructor(
    role: string,
    given: Env = {},
    private readonly args: string[] = [],
    public root: string = ROOT,
  ) {
    const port = Number(given.HTTP_PORT ?? freePort());
    // The default feed address could be a real receiver's.
    const noFeed = ["start", "receiver"].includes(role) && !args.includes("--demo")
      ? { RECEIVER_SOURCES: `127.0.0.1:${freePort()}:1090` }
      : {};
    const env = { ...noFeed, ...given, HTTP_PORT: port, DATA_DIR: String(given.DATA_DIR ?? tempFolder()) };
    super(role, port, env, spawnCommand([role, ...args], { env, root }));
    this.dataDir = env.DATA_DIR;
  }

  /** What the current process has logged. */
  get logs(): string {
    return this.child.stderr;
  }

  waitForLog(pattern: RegExp): Promise<RegExpExecArray> {
    return this.child.waitForLog(pattern);
  }

  /** SIGTERM, and its outcome. */
  stop(): Promise<Outcome> {
    return this.child.stop();
  }

  /** SIGKILL. */
  kill(): Promise<void> {
    return this.child.kill();
  }

  /** Kills it if it runs, and starts it again with `changes` to its settings. */
  async restart(changes: Env = {}): Promise<this> {
    await this.kill();
    this.child = spawnCommand([this.role, ...this.args], {
      env: Object.assign(this.env, changes),
      root: this.root,
    });
    return this.serving();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }
}

/** Starts a role on a free port and a new data folder, unless `env` names them, and waits for its status. */
export async function startRole(role: string, env: Env = {}, args: string[] = []): Promise<RoleProcess> {
  const started = new RoleProcess(role, env, args);
  try {
    return await started.serving();
  } catch (error) {
    await started.kill();
    throw error;
  }
}
