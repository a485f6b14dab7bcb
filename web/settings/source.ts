/** Loads and saves an instance's settings. */
import { useState } from "preact/hooks";
import type { SettingsPage } from "../../lib/protocol/settings.ts";
import { api, SITE_CHANGED } from "../app/api.ts";
import { type Polled, useApi } from "../app/hooks.ts";

const POLL_MS = 5_000;
/** A save waits for every instance of a fleet. */
const SAVE_TIMEOUT_MS = 60_000;

/** An item of a list. `keep` stands for a saved secret, by its place in the saved list. */
export type Item = string | { keep: number };
/** Null and blank stand for the default. */
export type Value = string | Item[] | null;
export type Changes = Record<string, Value>;

export interface Source extends Polled<SettingsPage> {
  /**
   * `basedOn` lists NAME:REVISION pairs. The server refuses the save if someone else has changed one of those
   * settings.
   */
  save(changes: Changes, basedOn?: string[]): Promise<void>;
}

/** The settings of this instance, or of the receiver that is named. Null loads nothing. */
export function useSettings(receiver: string | null = ""): Source {
  const path = receiver ? `settings?instance=${encodeURIComponent(receiver)}` : "settings";
  const polled = useApi<SettingsPage>(receiver === null ? null : path, POLL_MS);
  const [saved, setSaved] = useState<{ path: string; page: SettingsPage; atMs: number } | null>(null);
  return {
    ...polled,
    data: saved?.path === path && saved.atMs >= polled.atMs ? saved.page : polled.data,
    async save(body, basedOn = []): Promise<void> {
      const target = `${path}${receiver ? "&" : "?"}based_on=${basedOn.join()}`;
      const page = await api<SettingsPage>(basedOn.length > 0 ? target : path, {
        method: "PUT",
        body,
        timeoutMs: SAVE_TIMEOUT_MS,
      });
      setSaved({ path, page, atMs: Date.now() });
      // Refreshing drops any poll that began before the save, whose answer would be out of date.
      polled.refresh();
      dispatchEvent(new Event(SITE_CHANGED));
    },
  };
}
