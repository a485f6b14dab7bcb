import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import type { Texts } from "../agent/launch.ts";
import { flagOf, loadSettings, parseSetting } from "../runtime/settings/load.ts";
import { type SettingName, SETTINGS, type Settings } from "../runtime/settings/table.ts";
import type { Dialog } from "./dialog.ts";
import { namesAuthorityFile } from "./given.ts";

export interface Asking {
  required?: boolean;
  /** Offered when there is no earlier answer, in place of the setting's default. */
  fallback?: string;
  /** As `fallback`, but the user may leave the setting blank. */
  proposed?: string;
  /** A secret that is made up when none is given. */
  generated?: boolean;
  /** For a setting whose help makes sense only beside its neighbours. */
  note?: string;
}

/** 192 bits, in characters that need no quoting anywhere. */
export function generateSecret(): string {
  return randomBytes(24).toString("hex");
}

/** Moves accounts out of URLs, so that roles can share a server's address and keep their own accounts. */
function normalized(texts: Texts): Texts {
  const result = { ...texts };
  for (const server of ["RABBITMQ", "REDIS"]) {
    const url = URL.parse(result[`${server}_URL`] ?? "");
    if (url?.password) result[`${server}_PASSWORD`] = unescape(url.password);
    if (url?.username && server === "RABBITMQ") {
      result.RABBITMQ_USERNAME = unescape(url.username);
      url.username = "";
    }
    if (url) result[`${server}_URL`] = Object.assign(url, { password: "" }).href;
  }
  for (const name of Object.keys(result).filter(namesAuthorityFile)) result[name] = resolve(result[name]);
  return result;
}

/** One role's settings, as text, while they are being asked for. Questions and checks come from the table. */
export class Answers {
  /** What is to be written. Blank removes a setting. */
  readonly values: Texts;
  #earlier: Texts = {};
  readonly #settled: Set<string>;

  /** The user is not asked for a setting that is in `given`. */
  constructor(readonly dialog: Dialog, given: Texts) {
    this.values = normalized(given);
    for (const server of ["RABBITMQ", "REDIS"]) {
      // A URL wins over a host, so the one that is given now must remove the other.
      if (this.values[`${server}_URL`]) this.values[`${server}_HOST`] = this.values[`${server}_PORT`] = "";
      else if (this.values[`${server}_HOST`]) this.values[`${server}_URL`] = "";
    }
    this.#settled = new Set(Object.keys(this.values));
  }

  /** The answers that are offered from now on. */
  offer(earlier: Texts): void {
    this.#earlier = normalized(earlier);
  }

  /** The answer, else the earlier one, else blank. */
  get(name: SettingName): string {
    return this.values[name] ?? this.#earlier[name] ?? "";
  }

  get settings(): Settings {
    return loadSettings({ environment: { ...this.#earlier, ...this.values } });
  }

  isSettled(name: SettingName): boolean {
    return this.#settled.has(name);
  }

  /** Has `ask` ask for these settings again, even if they were given. */
  reopen(names: readonly SettingName[]): void {
    for (const name of names) this.#settled.delete(name);
  }

  clear(...names: SettingName[]): void {
    for (const name of names) this.values[name] = "";
  }

  async ask(name: SettingName, asking: Asking = {}): Promise<string> {
    if (this.#settled.has(name)) return this.get(name);
    const { help, secret, fallback } = SETTINGS[name];
    const known = this.get(name);
    const offered = known ||
      (asking.generated ? generateSecret() : asking.fallback ?? asking.proposed ?? fallback);
    const onEnter = secret && offered ? ` (Enter ${known ? "keeps the earlier one" : "generates one"})` : "";
    const answer = await this.dialog.ask({
      message: `${name}: ${asking.note ?? help}${onEnter}`,
      flag: secret ? `${name} in the environment or in --env-file` : `${flagOf(name)} or ${name}`,
      offered,
      required: asking.required || Boolean(asking.fallback ?? fallback),
      secret,
      check: (typed) => void parseSetting(name, typed),
    });
    this.#settled.add(name);
    Object.assign(this.values, normalized({ [name]: answer }));
    return answer;
  }
}
