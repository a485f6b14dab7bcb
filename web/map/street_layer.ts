import { useEffect, useState } from "preact/hooks";
import { errorText } from "../app/api.ts";
import type { Theme } from "../app/theme.ts";
import { MAX_ZOOM } from "./geometry.ts";
import { L } from "./leaflet.ts";
import type { Streets } from "./street_choice.ts";

/** Streets lie over the built-in map, which shows through wherever a tile cannot be had. */
const OVER_BUILT_IN = { zIndex: 2, maxZoom: MAX_ZOOM };

/** As OpenStreetMap's tile usage policy asks: a Referer, and only the tiles of a view that has come to rest. */
const OSM_OPTIONS: L.TileLayerOptions = {
  referrerPolicy: "strict-origin",
  updateWhenIdle: true,
  updateWhenZooming: false,
  className: "osm-tiles",
};

async function layerOf(
  streets: Streets,
  theme: Theme,
  onProblem: (problem: string | null) => void,
): Promise<L.Layer | null> {
  if (streets.kind === "built-in") return null;
  if (streets.kind === "file") {
    const { fileLayer } = await import("./file_layer.ts");
    return fileLayer(streets.file, theme, OVER_BUILT_IN, onProblem);
  }
  const layer = L.tileLayer(streets.url, { ...OVER_BUILT_IN, ...streets.kind === "osm" && OSM_OPTIONS });
  // A server may lack single tiles, so a problem is reported only when no tile of a view arrived.
  let tiles = 0;
  return layer.on("loading", () => tiles = 0).on("tileload", () => tiles++)
    .on("load", () => onProblem(tiles > 0 ? null : `No streets came from ${streets.host}`));
}

/** Keeps the chosen streets on the map. Returns why they cannot be seen, or null. */
export function useStreetLayer(map: L.Map | null, streets: Streets, theme: Theme): string | null {
  const [problem, setProblem] = useState<string | null>(null);
  useEffect(() => {
    if (!map) return;
    let isWanted = true;
    let shown: L.Layer | undefined;
    const report = (problem: string | null): void => void (isWanted && setProblem(problem));
    const end = (): void => {
      isWanted = false;
      shown?.remove();
      map.off("unload", end);
    };
    map.on("unload", end);
    report(null);
    layerOf(streets, theme, report).then(
      (layer) => shown = isWanted ? layer?.addTo(map) : undefined,
      (error) => report(`The streets cannot be shown: ${errorText(error)}`),
    );
    return end;
  }, [map, JSON.stringify(streets), streets.kind === "file" && theme]);
  return problem;
}
