/** The warnings for rules that have been saved or imported. A missing name never refuses a rule, since it may come later. */
import { messageOf } from "../base/errors.ts";
import type { Api } from "../http/api.ts";
import type { MergedAlerts } from "../protocol/console.ts";
import { readDatasets } from "../reference/datasets.ts";
import type { SharedState } from "../state/shared_state.ts";
import {
  type DestinationNames,
  enabledByIdentifier,
  missingNames,
  watchlistsAmong,
} from "./missing_names.ts";
import { type Rule, usesCondition } from "./rule.ts";

const MAX_WARNINGS = 50;
const FLEET_ALERTS = "/api/console/alerts";

/** Where to look up the watch lists and the destinations that a rule names. */
export interface NameSources {
  state: SharedState;
  destinations?: DestinationSource;
}

export interface DestinationSource {
  /** Undefined when some destinations are not known, as when an instance does not answer. */
  list(): Promise<readonly DestinationNames[] | undefined>;
  /** Added to each warning about a destination, where the list may differ from that of the running roles. */
  caveat?: string;
}

/** The destinations of this role and of its peers. */
export function destinationsOfFleet(api: Api): DestinationSource {
  return {
    async list(): Promise<DestinationNames[] | undefined> {
      if (!api.has(FLEET_ALERTS)) return undefined;
      const { destinations, missing } = await api.ask<MergedAlerts>(FLEET_ALERTS);
      return missing.length === 0 ? destinations : undefined;
    },
  };
}

/** `stored` are all rules as they are stored now, `saved` included. */
export async function warningsFor(
  saved: readonly Rule[],
  stored: readonly unknown[],
  { state, destinations }: NameSources,
): Promise<string[]> {
  const warnings: string[] = [];
  // The rules are stored by now, so a look-up that fails must not fail the request.
  const unchecked = (what: string) => (error: unknown): undefined =>
    void warnings.push(`the ${what} could not be checked: ${messageOf(error)}`);
  const existing = {
    rules: enabledByIdentifier(stored),
    watchlists: saved.some((rule) => usesCondition(rule, "watchlist"))
      ? await readDatasets(state).then(watchlistsAmong, unchecked("watch lists"))
      : undefined,
    destinations: saved.some((rule) => rule.destinations?.length)
      ? await destinations?.list().catch(unchecked("destinations"))
      : undefined,
  };
  for (const rule of saved) {
    for (const { kind, message } of missingNames(rule, existing)) {
      const caveat = kind === "destinations" && destinations?.caveat ? ` ${destinations.caveat}` : "";
      warnings.push(`rule ${rule.identifier}: ${message}${caveat}`);
    }
  }
  if (warnings.length <= MAX_WARNINGS) return warnings;
  return [...warnings.slice(0, MAX_WARNINGS), `${warnings.length - MAX_WARNINGS} more names are missing`];
}
