import { layered, type Texts } from "../agent/launch.ts";
import { flagsOfThisProcess } from "../bus/process_commands.ts";
import { readEnvFile } from "../runtime/settings/env_file.ts";
import { settingsNamed } from "../runtime/settings/table.ts";

/** The option that every command has. */
export interface SettingOptions {
  envFile?: string;
}

/** Deno reads these variables itself, so they are not in the table of settings. Each names a file of certificate authorities. */
const AUTHORITY_VARIABLES = ["DENO_CERT", "NODE_EXTRA_CA_CERTS"];

export function namesAuthorityFile(name: string): boolean {
  return name.endsWith("_CA_FILE") || AUTHORITY_VARIABLES.includes(name);
}

function givenOf(names: readonly string[], { envFile }: SettingOptions): Texts {
  const file = envFile === undefined ? {} : readEnvFile(envFile);
  const all = layered(file, Deno.env.toObject(), flagsOfThisProcess());
  return Object.fromEntries(names.filter((name) => name in all).map((name) => [name, all[name].trim()]));
}

/** The settings that the user gave, as typed and without defaults: flags over variables over --env-file. */
export function givenSettings(options: SettingOptions): Texts {
  return givenOf(settingsNamed(""), options);
}

/** The certificate authorities that the installer's own checks trust, and that the instances must therefore trust too. */
export function givenAuthorities(options: SettingOptions): Texts {
  return givenOf(AUTHORITY_VARIABLES, options);
}
