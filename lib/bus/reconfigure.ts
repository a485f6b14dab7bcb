import { z } from "zod";
import { Unusable } from "../base/errors.ts";
import type { RoleName } from "../protocol/status.ts";
import { sourceText } from "../runtime/settings/core.ts";
import { envLine } from "../runtime/settings/env_file.ts";
import { parseSetting } from "../runtime/settings/load.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { checked } from "./packet.ts";
import { REMOTE_SETTINGS } from "./types.ts";

const CHANGES = z.record(
  z.string(),
  z.union([z.string().max(1_000), z.number(), z.null()], "must be text or a number"),
  "must be an object of NAME: value",
).nullish();

/** A command's `args.settings`, as lines of an env file would hold them. Blank unsets. Throws the reason. */
export function requestedSettings(args: Record<string, unknown>): Record<string, string> {
  const misplaced = REMOTE_SETTINGS.find((name) => name in args);
  if (misplaced) throw new Unusable(`${misplaced} belongs in args.settings`);
  const entries = Object.entries(checked(CHANGES, args.settings, "args.settings") ?? {});
  return Object.fromEntries(entries.map(([given, value]) => {
    const name = REMOTE_SETTINGS.find((name) => name === given);
    if (!name) throw new Unusable(`${given} cannot be set over the bus, only ${REMOTE_SETTINGS.join(", ")}`);
    const typed = String(value ?? "").trim();
    if (/[\p{Cc}\p{Zl}\p{Zp}]/u.test(typed)) {
      throw new Unusable(`${name} cannot hold a line break or a control character`);
    }
    if (typed !== "") parseSetting(name, typed);
    // This throws for a value that an env file cannot hold.
    envLine(name, typed);
    return [name, typed];
  }));
}

/** Settings that an instance has whenever its own file lacks them. */
export type Fallbacks = Record<string, { value: string; source: string } | undefined>;

export type Layer = [source: string, values: Record<string, string>];

/** The values of `layers`, each with the name of its source. Later layers win. */
export function fallbacksOf(...layers: Layer[]): Fallbacks {
  const fallbacks: Fallbacks = {};
  for (const [source, values] of layers) {
    for (const [name, value] of Object.entries(values)) if (value.trim()) fallbacks[name] = { value, source };
  }
  return fallbacks;
}

/**
 * Refuses to clear a setting that comes from the node and not from an instance's own file, since nothing would
 * change.
 */
export function checkClearable(
  changes: Record<string, string>,
  ownFiles: Record<string, string>[],
  fallbacks: Fallbacks,
): void {
  for (const [name, typed] of Object.entries(changes)) {
    const fallback = fallbacks[name];
    if (typed !== "" || !fallback || ownFiles.some((own) => own[name]?.trim())) continue;
    throw new Unusable(
      `${name} cannot be cleared for one instance, because ${fallback.source} sets it to ${fallback.value} ` +
        "for the whole node: remove it there, or give another value here",
    );
  }
}

/** " with A=1, B unset, C=3 from shared.env", or nothing. */
export function describeChanges(changes: Record<string, string>, fallbacks: Fallbacks = {}): string {
  const parts = Object.entries(changes).map(([name, typed]) => {
    const fallback = fallbacks[name];
    if (typed) return `${name}=${typed}`;
    return fallback ? `${name}=${fallback.value} from ${fallback.source}` : `${name} unset`;
  });
  return parts.length > 0 ? ` with ${parts.join(", ")}` : "";
}

/** The settings that the bus may change, as one would type them. */
export function remoteSettingsOf(role: RoleName, settings: Settings): Record<string, string> {
  const sources = settings.RECEIVER_SOURCES.map(sourceText);
  const readsFeeds = role === "receiver" || role === "standalone";
  const values = { ...settings, RECEIVER_SOURCES: readsFeeds ? sources : undefined };
  return Object.fromEntries(
    REMOTE_SETTINGS.filter((name) => values[name] !== undefined).map((name) => [name, String(values[name])]),
  );
}
