import { join } from "node:path";
import type { Settings } from "../runtime/settings/table.ts";
import type { SharedState } from "./shared_state.ts";
import type { SqliteStateOptions } from "./sqlite_state.ts";

export function hasRedis(settings: Settings): boolean {
  return settings.REDIS_URL !== undefined || settings.REDIS_HOST !== undefined;
}

/** Redis when it is configured, else SQLite. A Redis that is away is no error: its health says why. */
export async function openSharedState(
  settings: Settings,
  dataDir: string,
  file?: SqliteStateOptions,
): Promise<SharedState> {
  if (hasRedis(settings)) return await (await import("./redis_state.ts")).RedisState.open(settings);
  return new (await import("./sqlite_state.ts")).SqliteState(join(dataDir, "shared_state.db"), file);
}
