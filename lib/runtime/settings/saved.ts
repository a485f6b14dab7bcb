/**
 * The settings that were saved in the console, in `settings.json` of the data folder.
 *
 * Invariant: each entry has the time at which it was saved, and of two entries for one shared setting the later one
 * wins. So the instances of a fleet come to hold the same shared settings, in whatever order they hear of them.
 */
import { join } from "node:path";
import { z } from "zod";
import { Failure, messageOf, UsageError } from "../../base/errors.ts";
import { sha256Hex } from "../../base/hash.ts";
import { describeIssue, parseOrUndefined } from "../../protocol/json.ts";
import { findSyntaxError } from "../../protocol/json_syntax.ts";
import type { SettingScope } from "../../protocol/settings.ts";
import type { Damage } from "../database.ts";
import { readTextIfPresent, replaceFile } from "../files.ts";
import { log } from "../log.ts";
import { OWNER_ONLY } from "./env_file.ts";
import { seenFromContainer } from "./from_container.ts";
import { checkTogether, originOf, parseSetting } from "./load.ts";
import type { SettingName, Settings } from "./table.ts";

const FORMAT_VERSION = 1;

/** The settings that the console may change. */
export const SCOPES = {
  RECEIVER_SOURCES: "instance",
  LATITUDE: "station",
  LONGITUDE: "station",
  ELEVATION_FT: "station",
  TIMEZONE: "fleet",
  UNITS: "fleet",
  REFERENCE_MIRROR: "fleet",
  REFERENCE_REFRESH_DAYS: "fleet",
  NTFY_URLS: "fleet",
  NTFY_TOKEN: "fleet",
  DISCORD_WEBHOOK_URLS: "fleet",
  WEBHOOK_URLS: "fleet",
  MQTT_HOST: "fleet",
  MQTT_PORT: "fleet",
  MQTT_USERNAME: "fleet",
  MQTT_PASSWORD: "fleet",
  MQTT_TLS: "fleet",
  ALERT_LINK_URL: "fleet",
  ALERT_SUMMARY_TIME: "fleet",
  ARCHIVE_JSON_DAYS: "fleet",
  ARCHIVE_DETAIL_DAYS: "fleet",
  ARCHIVE_MAX_BYTES: "fleet",
  MAP_TILE_URL: "fleet",
  MAP_TILE_CREDIT: "fleet",
  VIEWER_TOKEN: "instance",
  PUBLIC_VIEW: "instance",
} as const satisfies Partial<Record<SettingName, SettingScope>>;

export type SavedName = keyof typeof SCOPES;
export const SAVED_NAMES = Object.keys(SCOPES) as SavedName[];

/** By name, as they were typed. Blank stands for the default. */
export type TypedSettings = Partial<Record<SavedName, string>>;

/** A name may be one of a newer release. Such an entry is kept and passed on, and has no effect here. */
export const ENTRIES = z.record(z.string(), z.object({ value: z.string(), saved_at_ms: z.number() }));
export type Entries = z.output<typeof ENTRIES>;

const FILE = z.object({ version: z.literal(FORMAT_VERSION), own: ENTRIES, shared: ENTRIES });

/** The content of the file at one moment. An instance is never changed: `changed` and `merged` return a new one. */
export class SavedSettings {
  private constructor(
    private readonly path: string,
    /** The entries that apply to this instance alone. */
    readonly own: Entries,
    readonly shared: Entries,
    /** False until something has been saved. */
    readonly exists: boolean,
  ) {}

  /** With `onDamage`, a damaged file is put aside. Without it, the file stays and the damage is thrown. */
  static read(dataDir: string, onDamage?: (damage: Damage) => void): SavedSettings {
    const path = join(dataDir, "settings.json");
    const text = readTextIfPresent(path);
    if (text === null) return new SavedSettings(path, {}, {}, false);
    const found = parseOrUndefined(text) as { version?: number } | null | undefined;
    if ((found?.version ?? 0) > FORMAT_VERSION) {
      throw new Failure(`${path} was written by a newer release: upgrade SkyFollower`);
    }
    const { data, error } = FILE.safeParse(found);
    if (data) return new SavedSettings(path, data.own, data.shared, true);
    // The cause quotes nothing of the file, which holds secrets.
    const cause = found === undefined
      ? `the text is not JSON, from line ${findSyntaxError(text).line}`
      : `the file does not hold settings as the console saves them (${describeIssue(error)})`;
    if (!onDamage) {
      throw new Failure(
        `${path} is damaged: ${cause}. Correct the file, or remove it and save the settings again`,
      );
    }
    const keptAs = `${path}.damaged-${new Date().toISOString().replace(/\W/g, "")}`;
    Deno.renameSync(path, keptAs);
    onDamage({ path, cause, keptAs, rowsLost: 0 });
    return new SavedSettings(path, {}, {}, false);
  }

  /**
   * Differs between two versions of the shared settings. It is made from the times of saving, and so reveals no
   * value.
   */
  get revision(): string {
    const times = Object.entries(this.shared).map(([name, { saved_at_ms }]) => `${name} ${saved_at_ms}`);
    return times.length === 0 ? "" : sha256Hex(times.sort().join()).slice(0, 16);
  }

  /**
   * The entry that applies to an instance. A receiver has a position of its own, and ignores the fleet's shared
   * position.
   */
  entryFor(name: SavedName, isReceiver: boolean): Entries[string] | undefined {
    const takesShared = SCOPES[name] === "fleet" || SCOPES[name] === "station" && !isReceiver;
    return this.own[name] ?? (takesShared ? this.shared[name] : undefined);
  }

  typedFor(isReceiver: boolean): TypedSettings {
    return Object.fromEntries(SAVED_NAMES.flatMap((name) => {
      const entry = this.entryFor(name, isReceiver);
      return entry?.value ? [[name, entry.value]] : [];
    }));
  }

  changed(own: TypedSettings, shared: TypedSettings): SavedSettings {
    // A clock that is behind must not make a change lose to what it replaces.
    const times = Object.values(this.shared).map(({ saved_at_ms }) => saved_at_ms + 1);
    const saved_at_ms = Math.max(Date.now(), ...times);
    const dated = (typed: TypedSettings): Entries =>
      Object.fromEntries(Object.entries(typed).map(([name, value]) => [name, { value, saved_at_ms }]));
    return new SavedSettings(
      this.path,
      { ...this.own, ...dated(own) },
      { ...this.shared, ...dated(shared) },
      true,
    );
  }

  /** Takes each of another instance's shared entries that was saved later than the entry here. */
  merged(theirs: Entries): SavedSettings {
    const later = Object.entries(theirs).filter(([name, { saved_at_ms }]) =>
      saved_at_ms > (this.shared[name]?.saved_at_ms ?? -Infinity)
    );
    return new SavedSettings(this.path, this.own, { ...this.shared, ...Object.fromEntries(later) }, true);
  }

  write(): void {
    const { own, shared } = this;
    replaceFile(
      this.path,
      `${JSON.stringify({ version: FORMAT_VERSION, own, shared }, null, 2)}\n`,
      OWNER_ONLY,
    );
  }
}

/** `given`, with the typed value in place of each default. Throws a `UsageError` that names a wrong value. */
export function withTyped(given: Settings, typed: TypedSettings, origin = ""): Settings {
  const values = SAVED_NAMES.filter((name) => typed[name] && originOf(given, name) === null)
    .map((name) => [name, parseSetting(name, typed[name]!, origin)]);
  const settings = seenFromContainer({ ...given, ...Object.fromEntries(values) });
  checkTogether(settings);
  return settings;
}

/** The saved values that are valid. A wrong value is left out with a warning, so that it cannot stop the recording. */
export function usableAmong(given: Settings, typed: TypedSettings): TypedSettings {
  const usable: TypedSettings = {};
  for (const name of SAVED_NAMES.filter((name) => typed[name])) {
    const together = name === "LATITUDE" || name === "LONGITUDE"
      ? ["LATITUDE", "LONGITUDE"] as const
      : [name];
    const part = Object.fromEntries(together.map((each) => [each, typed[each]]));
    try {
      withTyped(given, part, " (saved in the console)");
      Object.assign(usable, part);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      log.warnRarely(`a saved setting is ignored: ${messageOf(error)}`);
    }
  }
  return usable;
}

/**
 * Adds the saved settings for a command. A user who may read the archive but not `settings.json` gets only a
 * warning.
 */
export function withSavedIn(dataDir: string, given: Settings): Settings {
  try {
    return withTyped(given, usableAmong(given, SavedSettings.read(dataDir).typedFor(false)));
  } catch (error) {
    const cause = error instanceof Failure ? error.cause : null;
    // When the data folder is a file, the command itself reports that.
    if (cause instanceof Deno.errors.NotADirectory) return given;
    if (!(cause instanceof Deno.errors.PermissionDenied)) throw error;
    log.warn(`the settings that were saved in the console are not used: ${messageOf(error)}`);
    return given;
  }
}
