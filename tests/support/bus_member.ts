import { attachBus } from "../../lib/bus/attach.ts";
import type { CommandProgress, CommandRequest } from "../../lib/bus/types.ts";
import { Api } from "../../lib/http/api.ts";
import { Role } from "../../lib/runtime/role.ts";
import type { Env } from "./child.ts";
import { settingsFrom } from "./settings.ts";
import { tempFolder } from "./temp.ts";

export interface Console {
  json<Reply>(path: string, method?: string, body?: unknown): Promise<Reply>;
}

/** A role in the test's own process, with only the bus and what `wire` gives it. */
export async function startMember(instance: string, env: Env = {}, wire = (_: Role): void => {}) {
  const dataDir = String(env.DATA_DIR ?? tempFolder());
  const settings = settingsFrom({ NODE_NAME: "bench", HEARTBEAT_SECONDS: 1, ...env });
  const role = new Role({ name: "archiver", id: instance, instance, dataDir }, settings, new Api());
  wire(role);
  await attachBus(role);
  return {
    role,
    async json<Reply>(path: string, method = "GET", body?: unknown): Promise<Reply> {
      const response = await role.api.app.request(path, { method, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${response.status} ${text}`);
      return JSON.parse(text || "null");
    },
    async [Symbol.asyncDispose](): Promise<void> {
      role.stop();
      await role.stopRequested;
      await role.cleanUp();
    },
  };
}

/** Sends `Domain.Type` as a console does, and follows it to its outcome. */
export async function order(
  from: Console,
  verb: string,
  target: string,
  args?: Record<string, unknown>,
  more: Partial<CommandRequest> = {},
): Promise<CommandProgress> {
  const [domain, type] = verb.split(".");
  let progress = await from.json<CommandProgress>("/api/commands", "POST", {
    domain,
    type,
    target,
    args,
    ...more,
  });
  while (progress.outcome === "pending") progress = await from.json(`/api/commands/${progress.id}?wait=30`);
  return progress;
}

/** What an agent says of its machine. */
export function nodeReport(more: Record<string, unknown>) {
  const memory = { memory_total_bytes: 1, memory_available_bytes: 1 };
  return {
    hw_commands: [],
    mac: null,
    cpus: 1,
    load_average: 0,
    uptime_seconds: 1,
    children: [],
    ...memory,
    ...more,
  };
}
