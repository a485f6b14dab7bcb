/** The list of loaded reference data. Each data set is one hash, named by its generation. */
import { Failure } from "../base/errors.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import type { SharedState } from "../state/shared_state.ts";

export const MANIFEST_KEY = "reference:datasets";
export const DATA_PREFIX = "reference:data:";
const FORMAT_VERSION = 1;

export const REFERENCE_KINDS = [
  "aircraft",
  "operators",
  "airports",
  "routes",
  "watchlist",
  "runways",
] as const;
export type ReferenceKind = (typeof REFERENCE_KINDS)[number];
/** Aircraft types come with `aircraft`, and describe the aircraft of every source. */
export type DatasetKind = ReferenceKind | "types";

export interface Dataset {
  kind: DatasetKind;
  /** Its source, or the name that the user gave. A load replaces the data set of the same kind and name. */
  name: string;
  generation: string;
  rows: number;
  loaded_at: string;
  /** The absolute paths or URLs that the data set was read from. */
  from: string[];
}

/** The kind of load that gives this data set. */
export function kindOf({ kind }: Pick<Dataset, "kind">): ReferenceKind {
  return kind === "types" ? "aircraft" : kind;
}

export function parseManifest(text: string | null): Dataset[] {
  if (text === null) return [];
  const manifest = parseOrUndefined(text) as { version?: number; datasets?: Dataset[] } | null | undefined;
  if ((manifest?.version ?? 0) > FORMAT_VERSION) {
    throw new Failure("the reference data was loaded by a newer release: upgrade SkyFollower");
  }
  if (!Array.isArray(manifest?.datasets)) {
    throw new Failure(`the key ${MANIFEST_KEY} is damaged: delete it, and load the reference data again`);
  }
  return manifest.datasets;
}

export async function readDatasets(state: SharedState): Promise<Dataset[]> {
  return parseManifest(await state.get(MANIFEST_KEY));
}

/** Switches to the new list in one step. Of two loads at once, neither is lost. */
export async function updateDatasets(
  state: SharedState,
  change: (datasets: Dataset[]) => Dataset[],
): Promise<void> {
  for (;;) {
    const before = await state.get(MANIFEST_KEY);
    const after = JSON.stringify({ version: FORMAT_VERSION, datasets: change(parseManifest(before)) });
    if (await state.compareAndSet(MANIFEST_KEY, before, after)) return;
  }
}

export function isUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

/** A URL's account and query may hold a secret. */
export function shownLocation(location: string): string {
  const url = isUrl(location) ? URL.parse(location) : null;
  return url ? url.origin + url.pathname : location;
}
