/** The settings that the console may change, as GET and PUT /api/settings give them. */
import type { Missing } from "./console.ts";
import type { RoleName } from "./status.ts";

/**
 * Whom a saved value is for. A `fleet` value reaches every instance, and an `instance` value stays where it was saved.
 * A `station` value is a receiver's own, and one more such value, that of home, is shared by all other instances.
 */
export type SettingScope = "fleet" | "station" | "instance";

export interface ShownSetting {
  /** The value as a user would type it. Null when the setting is unset, and always for a secret. */
  value: string | null;
  /** The setting has been given a value, here or elsewhere, in place of its default. */
  is_set: boolean;
  /** Changes whenever the setting is saved. Blank if the setting was never saved. */
  revision: string;
  secret: boolean;
  /** For a secret list of URLs: the host of each. */
  hosts?: string[];
  default: string | null;
  /** What gives the value, so that the console cannot: "the flag --latitude", "the environment", or a file's path. */
  fixed_by: string | null;
  /** The other instances on which a flag, the environment or a file wins over the shared value. */
  fixed_on: string[];
  scope: SettingScope;
  help: string;
}

export interface SettingsPage {
  instance: string;
  role: RoleName;
  /** By name. */
  settings: Record<string, ShownSetting>;
  /** The fleet's other receivers. `?instance=` reads and changes the settings of each. */
  receivers: string[];
  /** The instances that the shared settings have not reached. Each is tried again until the settings arrive. */
  missing: Missing[];
}

/** `detail.settings` of the status. */
export interface SettingsDetail {
  /** The same on all instances that hold the same shared settings. Blank while there are none. */
  revision: string;
  /** The shared settings that a flag, the environment or a file fixes on this instance. */
  fixed: string[];
}
