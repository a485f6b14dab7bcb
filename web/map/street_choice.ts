/** Which map lies under the aircraft. The choice belongs to the browser, and holds for every map of the console. */
import { useState } from "preact/hooks";
import { type MapFile, type MapFileState, OSM_TILE_URL } from "../../lib/protocol/base_map.ts";
import { useShared } from "../app/context.ts";
import { type Polled, useApi, useWindowEvent } from "../app/hooks.ts";
import { storage } from "../app/storage.ts";

const KEY = "skyfollower-base-map";
const CHOICE_CHANGED = "skyfollower:base-map-chosen";
/** Fired when the map file has been uploaded or removed. */
export const MAP_FILE_CHANGED = "skyfollower:map-file-changed";

export type Streets =
  | { kind: "built-in" }
  | { kind: "osm" | "server"; url: string; host: string; credit: string | null }
  | { kind: "file"; file: MapFile };

let chosen = storage()?.getItem(KEY) ?? null;

export function chooseStreets(kind: Streets["kind"]): void {
  chosen = kind;
  storage()?.setItem(KEY, kind);
  dispatchEvent(new Event(CHOICE_CHANGED));
}

/** The state of the map file. A viewer may not use the file, and so never gets data. */
export function useMapFile(): Polled<MapFileState> {
  const state = useApi<MapFileState>(useShared().site.is_viewer ? null : "map-file");
  useWindowEvent(MAP_FILE_CHANGED, state.refresh);
  return state;
}

export interface StreetChoice {
  options: Streets[];
  current: Streets;
  /** False until the user has picked one of the options. */
  isChosen: boolean;
  /** Why the map file is not among the options. */
  fileProblem: string | null;
}

export function useStreetChoice(): StreetChoice {
  const { tile_url: ownUrl, tile_credit: credit } = useShared().site;
  const { file, problem } = useMapFile().data ?? {};
  const [kind, setKind] = useState(chosen);
  useWindowEvent(CHOICE_CHANGED, () => setKind(chosen));
  const url = ownUrl ?? OSM_TILE_URL;
  const options: Streets[] = [
    { kind: "built-in" },
    { kind: ownUrl ? "server" : "osm", url, host: url.split("/")[2].replace("{s}.", ""), credit },
    ...file ? [{ kind: "file", file } as const] : [],
  ];
  // OpenStreetMap is never a default, because the browser may contact that server only by the user's own choice.
  const usual = options.find(({ kind }) => kind === "server" || kind === "file") ?? options[0];
  const picked = options.find((option) => option.kind === kind);
  return { options, current: picked ?? usual, isChosen: picked !== undefined, fileProblem: problem ?? null };
}
