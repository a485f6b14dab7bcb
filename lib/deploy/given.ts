import { Option } from "commander";
import { layered, type Texts } from "../agent/launch.ts";
import { readEnvFile } from "../runtime/settings/env_file.ts";
import { flagOf } from "../runtime/settings/load.ts";
import { settingsNamed } from "../runtime/settings/table.ts";

/** A command's options, among which are the flags of all settings. */
export interface SettingOptions {
  envFile?: string;
}

/** The settings that the user gave, as typed and without defaults: flags over variables over --env-file. */
export function givenSettings(options: SettingOptions): Texts {
  const names = settingsNamed("");
  const flags = names.map((name) => {
    return [name, (options as Texts)[new Option(flagOf(name)).attributeName()] ?? ""];
  });
  const file = options.envFile === undefined ? {} : readEnvFile(options.envFile);
  const all = layered(file, Deno.env.toObject(), Object.fromEntries(flags));
  return Object.fromEntries(names.filter((name) => name in all).map((name) => [name, all[name].trim()]));
}
