import { layered, type Texts } from "../agent/launch.ts";
import { flagsOfThisProcess } from "../bus/process_commands.ts";
import { readEnvFile } from "../runtime/settings/env_file.ts";
import { settingsNamed } from "../runtime/settings/table.ts";

/** The option that every command has. */
export interface SettingOptions {
  envFile?: string;
}

/** The settings that the user gave, as typed and without defaults: flags over variables over --env-file. */
export function givenSettings({ envFile }: SettingOptions): Texts {
  const file = envFile === undefined ? {} : readEnvFile(envFile);
  const all = layered(file, Deno.env.toObject(), flagsOfThisProcess());
  const names = settingsNamed("").filter((name) => name in all);
  return Object.fromEntries(names.map((name) => [name, all[name].trim()]));
}
