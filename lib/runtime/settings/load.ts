import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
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

/** The settings hold the origin of each given value under this symbol, which a spread copies and JSON leaves out. */
const ORIGINS = Symbol("origins");
type Traced = Settings & { [ORIGINS]?: Partial<Record<SettingName, string>> };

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
  const origins: Partial<Record<SettingName, string>> = {};
  const entries = (Object.keys(SETTINGS) as SettingName[]).map((name) => {
    const candidates: [typed: string | undefined, inMessages: string, origin?: string][] = [
      [flags[name], ` (${flagOf(name)})`, `the flag ${flagOf(name)}`],
      [variables[name], "", "the environment"],
      [file[name], ` (in ${envFile})`, envFile],
      [SETTINGS[name].fallback, ""],
    ];
    const [typed, inMessages, origin] = candidates.find(([typed]) => typed?.trim()) ?? [];
    if (origin) origins[name] = origin;
    return [name, typed === undefined ? undefined : parseSetting(name, typed.trim(), inMessages)];
  });
  const settings: Traced = { ...Object.fromEntries(entries), [ORIGINS]: origins };
  checkTogether(settings);
  return seenFromContainer(settings);
}

/** Refuses settings that are each valid, but not side by side. */
export function checkTogether(settings: Settings): void {
  if ((settings.LATITUDE === undefined) !== (settings.LONGITUDE === undefined)) {
    throw new UsageError("LATITUDE and LONGITUDE go together: set both, or neither");
  }
  if (settings.VIEWER_TOKEN !== undefined && settings.VIEWER_TOKEN === settings.ADMIN_TOKEN) {
    throw new UsageError(
      "VIEWER_TOKEN must differ from ADMIN_TOKEN, or every viewer could change everything",
    );
  }
}

/** Where a setting's value came from, such as "the environment". Null when the setting has its default. */
export function originOf(settings: Settings, name: SettingName): string | null {
  const origin = (settings as Traced)[ORIGINS]?.[name];
  if (origin) return origin;
  // `start --demo`, or a program that runs a role, sets values after they were read.
  const { fallback } = SETTINGS[name];
  const usual = { ...settings, [name]: fallback && parseSetting(name, fallback) };
  return isDeepStrictEqual(settings[name], seenFromContainer(usual)[name]) ? null : "the command";
}

export function admitsViewers({ VIEWER_TOKEN, PUBLIC_VIEW }: Settings): boolean {
  return PUBLIC_VIEW || VIEWER_TOKEN !== undefined;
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
