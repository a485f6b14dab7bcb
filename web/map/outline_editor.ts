import { useLayoutEffect } from "preact/hooks";
import type { LonLat } from "../../lib/rules/area.ts";
import { L } from "./leaflet.ts";

export function cornerAt(place: L.LatLng): LonLat {
  const { lng, lat } = place.wrap();
  return [Number(lng.toFixed(5)), Number(lat.toFixed(5))];
}

/**
 * Lets an outline be drawn: a click on the map adds a corner, a corner can be dragged or double-clicked away,
 * and the middle of an edge dragged out into a new one. Null `corners` turn it off.
 */
export function useOutlineEditor(
  map: L.Map,
  corners: LonLat[] | null,
  color: string,
  onChange: (corners: LonLat[]) => void,
): void {
  useLayoutEffect(() => {
    if (!corners) return;
    const places = corners.map(([longitude, latitude]) => L.latLng(latitude, longitude));
    const outline = L.polygon(places, { color, weight: 2, fillOpacity: 0.15, interactive: false });
    /** `replaced` is 1 for a corner, and 0 for the middle of an edge. */
    const handle = (at: L.LatLng, index: number, replaced: 0 | 1): L.Marker => {
      const icon = L.divIcon({
        className: replaced ? "corner" : "corner middle",
        iconSize: replaced ? [14, 14] : [10, 10],
      });
      const marker = L.marker(at, { icon, draggable: true, keyboard: false });
      marker.on("drag", () => outline.setLatLngs(places.toSpliced(index, replaced, marker.getLatLng())));
      marker.on("dragend", () => onChange(corners.toSpliced(index, replaced, cornerAt(marker.getLatLng()))));
      let clicks = 0;
      // Leaflet passes a click on a marker without a listener on to the map, which would add a corner.
      marker.on("click", (event) => {
        clicks++;
        L.DomEvent.stop(event);
      });
      // The first click of a double-click on the bare map adds a corner, and the second lands on that new corner.
      // Counting the clicks keeps that corner from being removed again.
      return marker.on("dblclick", () => clicks >= 2 && onChange(corners.toSpliced(index, replaced)));
    };
    const middles = places.length < 3
      ? []
      : places.map((place, index) =>
        handle(L.latLngBounds(place, places[(index + 1) % places.length]).getCenter(), index + 1, 0)
      );
    const group = L.layerGroup([
      outline,
      ...middles,
      ...places.map((place, index) => handle(place, index, 1)),
    ]).addTo(map);
    let drawn = corners;
    const add = ({ latlng, originalEvent }: L.LeafletMouseEvent): void => {
      const isSecondClick = originalEvent.detail > 1;
      if (!isSecondClick) onChange(drawn = [...drawn, cornerAt(latlng)]);
    };
    map.on("click", add).doubleClickZoom.disable();
    map.getContainer().classList.add("drawing");
    return () => {
      group.remove();
      map.off("click", add).doubleClickZoom.enable();
      map.getContainer().classList.remove("drawing");
    };
  }, [map, JSON.stringify(corners), color]);
}
