/** What exists beside a rule: what a form offers to choose from, and what a rule can turn out to lack. */
import type { MergedAlerts, Site } from "../../lib/protocol/console.ts";
import { MS_PER_DAY } from "../../lib/protocol/time.ts";
import type { DatasetList } from "../../lib/reference/schemas.ts";
import type { LEARNING_DAYS } from "../../lib/rules/first_times.ts";
import {
  type DestinationNames,
  enabledByIdentifier,
  type Existing,
  watchlistsAmong,
} from "../../lib/rules/missing_names.ts";
import type { ListedRule } from "../../lib/rules/rule.ts";
import { api } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { useApi, useLoad } from "../app/hooks.ts";

export const POLL_MS = 10_000;
/**
 * A copy of `LEARNING_DAYS`, whose module cannot be loaded in a browser. The type makes sure that the two stay equal.
 */
export const FIRST_WEEK_DAYS: typeof LEARNING_DAYS = 7;

/** A part that is absent is not known. */
export interface Surroundings extends Existing {
  site: Pick<Site, "role" | "station" | "elevation_ft">;
  /** The destinations that can be chosen. Unlike `destinations`, these are given even while a peer does not answer. */
  offeredDestinations: DestinationNames[];
  /** The kinds of reference data that are loaded. */
  loaded?: ReadonlySet<string>;
  isInFirstWeek?: boolean;
  /** The look-ups that failed, each as a sentence. */
  unchecked: string[];
}

async function isInFirstWeek(now: string): Promise<boolean> {
  const weekAgo = new Date(Date.parse(now) - FIRST_WEEK_DAYS * MS_PER_DAY).toISOString();
  const { flights, warning } = await api<{ flights: unknown[]; warning?: string }>(
    `flights?limit=1&to=${weekAgo}`,
  );
  return flights.length === 0 && !warning;
}

export function useSurroundings(rules: ListedRule[] | null): Surroundings {
  const { site, now } = useShared();
  const reference = useApi<DatasetList>("reference", POLL_MS);
  const alerts = useApi<MergedAlerts>("console/alerts", POLL_MS);
  const firstWeek = useLoad("first week", () => isInFirstWeek(now));
  const datasets = reference.data?.datasets;
  // Every processor has the same destinations.
  const byMark = new Map(
    alerts.data?.destinations.map((one) => [`${one.kind}:${one.mark ?? one.name}`, one]),
  );
  const offeredDestinations = [...byMark.values()];
  const errors = {
    "reference data": reference.error,
    "destinations": alerts.error,
    "archive": firstWeek.error,
  };
  return {
    site,
    rules: rules ? enabledByIdentifier(rules) : undefined,
    watchlists: datasets && watchlistsAmong(datasets),
    loaded: datasets && new Set(datasets.map(({ kind }) => kind)),
    offeredDestinations,
    destinations: alerts.data?.missing.length === 0 ? offeredDestinations : undefined,
    isInFirstWeek: firstWeek.data ?? undefined,
    unchecked: Object.entries(errors).flatMap(([what, error]) =>
      error ? `the ${what} could not be checked: ${error}` : []
    ),
  };
}
