import { join } from "node:path";
import { UsageError } from "../../base/errors.ts";
import type { Coordinates } from "../../protocol/frame.ts";
import { readEnvFile } from "./env_file.ts";
import { seenFromContainer } from "./from_container.ts";
import { withOurNames } from "./other_names.ts";
import { type SettingName, SETTINGS, type Settings } from "./table.ts";

type Texts = Readonly<Record<string, string | undefined>>;

interface SettingSources {
  flags?: Texts;
  environment?: Texts;
  envFile?: string;
}

export function flagOf(name: SettingName): string {
  return `--${name.toLowerCase().replaceAll("_", "-")}`;
}

/** Checks one value as the user typed it. `origin` says where, for the message. */
export function parseSetting<Name extends SettingName>(
  name: Name,
  typed: string,
  origin = "",
): Settings[Name] {
  const { schema, secret } = SETTINGS[name];
  const result = schema.safeParse(typed);
  if (result.success) return result.data as Settings[Name];
  throw new UsageError(
    `${name}${origin} ${result.error.issues[0].message}${secret ? "" : `, not "${typed}"`}`,
  );
}

/** A flag, else the environment, else the env file, else the default. Blank means unset. */
export function loadSettings({ flags = {}, environment = {}, envFile }: SettingSources): Settings {
  const file = envFile === undefined ? {} : withOurNames(readEnvFile(envFile));
  const variables = withOurNames(environment);
  const entries = (Object.keys(SETTINGS) as SettingName[]).map((name) => {
    const candidates: [string | undefined, string][] = [
      [flags[name], ` (${flagOf(name)})`],
      [variables[name], ""],
      [file[name], ` (in ${envFile})`],
      [SETTINGS[name].fallback, ""],
    ];
    const [typed, origin] = candidates.find(([typed]) => typed?.trim()) ?? [];
    return [name, typed === undefined ? undefined : parseSetting(name, typed.trim(), origin)];
  });
  const settings = Object.fromEntries(entries) as Settings;
  if ((settings.LATITUDE === undefined) !== (settings.LONGITUDE === undefined)) {
    throw new UsageError("LATITUDE and LONGITUDE go together: set both, or neither");
  }
  return seenFromContainer(settings);
}

export function stationOf(settings: Settings): Coordinates | null {
  const { LATITUDE: latitude, LONGITUDE: longitude } = settings;
  return latitude === undefined || longitude === undefined ? null : { latitude, longitude };
}

/** `start` and the one-shot commands share the default folder. */
export function dataDirOf(settings: Settings, folder = "standalone"): string {
  return settings.DATA_DIR ?? join("data", folder);
}

export function receiverNameOf(settings: Settings): string {
  return settings.RECEIVER_NAME ?? Deno.hostname();
}

export function nodeNameOf(settings: Settings): string {
  return settings.NODE_NAME ?? Deno.hostname();
}

export function timeZoneOf(settings: Settings): string {
  return settings.TIMEZONE ?? Temporal.Now.timeZoneId();
}
