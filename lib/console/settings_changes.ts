/** Reads and checks the body of PUT /api/settings. Each refusal is an `HttpError` that names the setting. */
import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { HttpError } from "../http/api.ts";
import type { Role } from "../runtime/role.ts";
import { sourceText } from "../runtime/settings/core.ts";
import { admitsViewers } from "../runtime/settings/load.ts";
import { type SavedName, type TypedSettings, withTyped } from "../runtime/settings/saved.ts";
import { SETTINGS } from "../runtime/settings/table.ts";
import type { SettingsKeeper } from "./settings_keeper.ts";

const MAX_VALUE_LENGTH = 4_000;

const KEPT_ITEM = z.object({
  keep: z.int().min(0).describe("The place of an item in the list as it is, from 0"),
});
const VALUE = z.union(
  [z.string(), z.number(), z.boolean(), z.null(), z.array(z.union([z.string(), KEPT_ITEM]))],
  "must be text, a number, true or false, a list, or null for the default",
);
export const CHANGES = z.record(z.string(), VALUE, "must be an object of NAME: value").meta({
  id: "SettingsChange",
});
export type Changes = z.output<typeof CHANGES>;

/** One value as an env file would hold it. `before` is the saved text, whose items a list can keep. */
function textOf(name: SavedName, value: Changes[string], before: string | undefined): string {
  const keptItem = (at: number): string => {
    const item = before?.split(",").filter((item) => item.trim())[at];
    if (item) return item;
    throw new HttpError(409, `${name} has no item ${at} to keep: load the settings again`);
  };
  const items = Array.isArray(value)
    ? value.map((item) => typeof item === "string" ? item : keptItem(item.keep))
    : [value ?? ""];
  const text = items.map((item) => String(item).trim()).join();
  if (text.length > MAX_VALUE_LENGTH || /\p{Cc}/u.test(text)) {
    throw new HttpError(422, `${name} must be one line of at most ${MAX_VALUE_LENGTH} characters`);
  }
  return text;
}

export class ChangeChecker {
  /** `names` are the settings that this role's console offers. */
  constructor(
    private readonly role: Role,
    private readonly keeper: SettingsKeeper,
    private readonly names: readonly SavedName[],
  ) {}

  /** The changes as an env file would hold them. `before` holds the saved values. */
  accept(changes: Changes, basedOn: string, before: TypedSettings): TypedSettings {
    this.#checkRevisions(basedOn);
    const typed = this.#asTyped(changes, before);
    this.#checkValues(typed);
    return typed;
  }

  /** A list that was edited from an older copy would drop what was added since, or keep the wrong secret. */
  #checkRevisions(basedOn: string): void {
    for (const [given, revision] of basedOn.split(",").filter(Boolean).map((pair) => pair.split(":"))) {
      const name = this.names.find((name) => name === given);
      if (!name) throw new HttpError(422, `based_on: ${given} is not a setting of this console`);
      if (this.keeper.revisionOf(name) === revision) continue;
      throw new HttpError(
        409,
        `${name} has been changed elsewhere, so nothing was saved: make your change again`,
      );
    }
  }

  #asTyped(changes: Changes, before: TypedSettings): TypedSettings {
    const typed: TypedSettings = {};
    for (const [given, value] of Object.entries(changes)) {
      const name = this.names.find((name) => name === given);
      if (!name) {
        const problem = Object.hasOwn(SETTINGS, given)
          ? "cannot be changed in this console"
          : "is not a setting";
        throw new HttpError(422, `${given} ${problem}`);
      }
      const fixedBy = this.keeper.fixedBy(name);
      if (fixedBy) throw new HttpError(409, `${name} is fixed by ${fixedBy}, and can only be changed there`);
      // As text, false would become a password or a host that is called "false".
      if (typeof value === "boolean" && typeof this.role.settings[name] !== "boolean") {
        throw new HttpError(422, `${name} cannot be ${value}: give a value, or null for the default`);
      }
      typed[name] = textOf(name, value, before[name]);
    }
    // The two halves of a position are saved with one time, so that no instance ever holds one half alone.
    if ("LATITUDE" in typed || "LONGITUDE" in typed) {
      return { LATITUDE: before.LATITUDE ?? "", LONGITUDE: before.LONGITUDE ?? "", ...typed };
    }
    return typed;
  }

  #checkValues(typed: TypedSettings): void {
    try {
      const next = withTyped(this.keeper.given, typed);
      const feeds = typed.RECEIVER_SOURCES ? next.RECEIVER_SOURCES.map(sourceText) : [];
      const repeated = feeds.find((feed, at) => feeds.indexOf(feed) < at);
      if (repeated) throw new UsageError(`RECEIVER_SOURCES names ${repeated} twice`);
      if (admitsViewers(next) && !admitsViewers(this.role.settings) && !next.ADMIN_TOKEN) {
        const name = next.PUBLIC_VIEW ? "PUBLIC_VIEW" : "VIEWER_TOKEN";
        throw new UsageError(`${name} needs ADMIN_TOKEN to be set first, or you would be a viewer too`);
      }
    } catch (error) {
      throw error instanceof UsageError ? new HttpError(422, error.message) : error;
    }
  }
}
