/** Draws the instance's PMTiles file. This module and its libraries are fetched only when there is such a file. */
import { namedFlavor } from "@protomaps/basemaps";
import { PMTiles, type RangeResponse } from "pmtiles";
import { labelRules, leafletLayer, paintRules } from "protomaps-leaflet";
import type { MapFile } from "../../lib/protocol/base_map.ts";
import { errorText } from "../app/api.ts";
import { type Theme, themeColor } from "../app/theme.ts";
import { L } from "./leaflet.ts";

/** Reports a tile that cannot be read. The vector layer would silently leave that tile blank. */
class WatchedTiles extends PMTiles {
  constructor(private readonly onProblem: (problem: string) => void) {
    super("api/map-file/content");
  }

  override async getZxy(
    z: number,
    x: number,
    y: number,
    signal?: AbortSignal,
  ): Promise<RangeResponse | undefined> {
    try {
      return await super.getZxy(z, x, y, signal);
    } catch (error) {
      if (signal?.aborted) throw error;
      this.onProblem(`A part of the map file cannot be read: ${errorText(error)}`);
      return undefined;
    }
  }
}

class RasterLayer extends L.GridLayer {
  constructor(private readonly tiles: PMTiles, options: L.GridLayerOptions) {
    super({ ...options, className: "picture-tiles" });
  }

  protected override createTile({ z, x, y }: L.Coords, done: L.DoneCallback): HTMLElement {
    const canvas = document.createElement("canvas");
    // A picture goes through a canvas, since the content security policy admits no blob: URL.
    const draw = async (tile: RangeResponse | undefined): Promise<void> => {
      if (!tile) return;
      const picture = await createImageBitmap(new Blob([tile.data]));
      Object.assign(canvas, { width: picture.width, height: picture.height });
      canvas.getContext("2d")!.drawImage(picture, 0, 0);
      picture.close();
    };
    this.tiles.getZxy(z, x, y).then(draw).then(() => done(undefined, canvas), (error) => done(error, canvas));
    return canvas;
  }
}

export function fileLayer(
  file: MapFile,
  theme: Theme,
  options: L.GridLayerOptions,
  onProblem: (problem: string) => void,
): L.Layer {
  const tiles = new WatchedTiles(onProblem);
  if (file.kind === "raster") {
    return new RasterLayer(tiles, { ...options, minZoom: file.min_zoom, maxNativeZoom: file.max_zoom })
      .on(
        "tileerror",
        ({ error }) => onProblem(`A picture of the map file cannot be shown: ${errorText(error)}`),
      );
  }
  // The layer is given no background, so that the built-in map goes on where the file ends.
  const flavor = {
    ...namedFlavor(theme),
    earth: themeColor("map-street-land"),
    water: themeColor("map-street-water"),
    roads_label_major: themeColor("map-town"),
    roads_label_minor: themeColor("map-town"),
    city_label: themeColor("muted"),
  };
  const layer = leafletLayer({
    ...options,
    url: tiles,
    maxDataZoom: file.max_zoom,
    paintRules: paintRules(flavor),
    labelRules: labelRules(flavor, navigator.language.split("-")[0]),
  });
  // The library's types leave out that its layer extends Leaflet's own.
  return layer as unknown as L.Layer;
}
