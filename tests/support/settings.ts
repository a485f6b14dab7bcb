import { loadSettings } from "../../lib/runtime/settings/load.ts";
import type { Settings } from "../../lib/runtime/settings/table.ts";
import type { Env } from "./child.ts";

/** Settings for code under test, from the given variables alone. */
export function settingsFrom(...envs: Env[]): Settings {
  const entries = envs.flatMap((env) => Object.entries(env)).map((
    [name, value],
  ) => [name, value?.toString()]);
  return loadSettings({ environment: Object.fromEntries(entries) });
}
