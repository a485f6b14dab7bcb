import { useEffect } from "preact/hooks";
import type { Area, ListedArea } from "../../lib/rules/area.ts";
import { isDrawable } from "../areas/usable.ts";
import { L, textElement } from "./leaflet.ts";

export const DEFAULT_AREA_COLOR = "#3b82d6";

export function shapeOf(area: Area, interactive = false): L.GeoJSON {
  const color = area.stroke ?? area.fill ?? area["marker-color"] ?? DEFAULT_AREA_COLOR;
  const style: L.PathOptions = {
    className: "area-shape",
    color,
    weight: area["stroke-width"] ?? 1.5,
    opacity: area["stroke-opacity"] ?? 0.9,
    fillColor: area.fill ?? color,
    fillOpacity: area["fill-opacity"] ?? 0.1,
    interactive,
  };
  return L.geoJSON(area.geometry, {
    style,
    pointToLayer: (_point, at) => L.circleMarker(at, { ...style, radius: 5 }),
  });
}

/** Keeps `areas` on the map. With `onPick`, each area can be clicked and shows its name. */
export function useAreaShapes(
  map: L.Map | null,
  areas: ListedArea[] | null,
  onPick?: (area: Area) => void,
): void {
  useEffect(() => {
    if (!map || !areas) return;
    const shapes = areas.filter(isDrawable).map((area) => {
      const shape = shapeOf(area, onPick !== undefined);
      if (!onPick) return shape;
      return shape.bindTooltip(textElement(area.name || area.identifier), { sticky: true }).on(
        "click",
        () => onPick(area),
      );
    });
    const group = L.layerGroup(shapes).addTo(map);
    return () => void group.remove();
  }, [map, areas, onPick === undefined]);
}
