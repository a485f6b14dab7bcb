/**
 * Holds a role's saved settings, and applies changes to them.
 *
 * Invariant: the role runs with the settings of its flags, environment and env file, and with those of
 * `settings.json` wherever these give none. A change is written to the file before it is applied.
 */
import type { Role } from "../runtime/role.ts";
import { originOf } from "../runtime/settings/load.ts";
import {
  SAVED_NAMES,
  type SavedName,
  SavedSettings,
  SCOPES,
  type TypedSettings,
  usableAmong,
  withTyped,
} from "../runtime/settings/saved.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { Turnstile } from "../runtime/turnstile.ts";

export class SettingsKeeper {
  /** The settings from flags, the environment and the env file. */
  readonly given: Settings;
  readonly #changing = new Turnstile(1, Infinity);
  #saved: SavedSettings;
  #usable: TypedSettings = {};

  /** Call before any part of the role has read a setting that the console may change. */
  static async open(role: Role): Promise<SettingsKeeper> {
    const keeper = new SettingsKeeper(role);
    await keeper.#apply();
    return keeper;
  }

  private constructor(private readonly role: Role) {
    this.given = role.settings;
    this.#saved = SavedSettings.read(role.dataDir, role.noteDamage);
    const fixed = SAVED_NAMES.filter((name) => SCOPES[name] === "fleet" && this.fixedBy(name));
    if (this.isInFleet) {
      role.report(({ detail }) => detail.settings = { revision: this.#saved.revision, fixed });
    }
    // A stop first waits for the change in progress, since the parts that the change restarts must be up to be stopped.
    role.stopRequested.then(() => role.onStop(() => this.#changing.pass(() => Promise.resolve())));
  }

  /** `start` shares nothing, even where it has joined a fleet's bus. */
  get isInFleet(): boolean {
    return this.role.name !== "standalone";
  }

  get saved(): SavedSettings {
    return this.#saved;
  }

  /** The saved values, without those that are ignored as wrong. */
  get usable(): TypedSettings {
    return this.#usable;
  }

  /** Changes each time that the setting is saved. Blank for a setting that was never saved. */
  revisionOf(name: SavedName): string {
    return String(this.#saved.entryFor(name, this.role.name === "receiver")?.saved_at_ms ?? "");
  }

  /** What sets the setting outside the console, such as a flag, and so keeps the console from changing it. */
  fixedBy(name: SavedName): string | null {
    return originOf(this.given, name);
  }

  typedIn(saved: SavedSettings): TypedSettings {
    return saved.typedFor(this.role.name === "receiver");
  }

  /** Changes run one at a time. When `change` throws, or the file cannot be written, the settings stay as they were. */
  update(change: (saved: SavedSettings) => SavedSettings): Promise<void> {
    return this.#changing.pass(async () => {
      const next = change(this.#saved);
      next.write();
      this.#saved = next;
      await this.#apply();
    });
  }

  #apply(): Promise<void> {
    const isUntouched = !this.#saved.exists && !this.fixedBy("RECEIVER_SOURCES") && !this.fixedBy("LATITUDE");
    this.role.isFirstRun = !this.isInFleet && isUntouched;
    this.#usable = usableAmong(this.given, this.typedIn(this.#saved));
    return this.role.changeSettings(withTyped(this.given, this.#usable));
  }
}
