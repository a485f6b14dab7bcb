/** The scale bar, and the range rings round the station, in the units that the user has chosen. */
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { METRES_PER_DEG } from "../../lib/protocol/sphere.ts";
import { units } from "../app/display.ts";
import { count } from "../app/format.ts";
import { metresPerPx, worldPxAt } from "./geometry.ts";
import { L, textElement } from "./leaflet.ts";

const MAX_BAR_PX = 100;
const INNER_RINGS = [1, 2, 5, 10, 25];
const OUTER_RINGS = { aviation: [50, 100, 150], metric: [50, 100, 200, 300], imperial: [50, 100, 150, 200] };
/** The least radius at which a ring has room for its label, and the least radius at which an inner ring is drawn. */
const [MIN_LABELLED_PX, MIN_INNER_PX] = [36, 70];
/** A browser takes seconds to dash a circle that is far larger than the screen. */
const MAX_RING_PX = 5_000;

/** Returns the function that removes the bar. */
export function addScaleBar(map: L.Map): () => void {
  const holder = L.DomUtil.create("div", "leaflet-control-scale");
  const bar = L.DomUtil.create("div", "leaflet-control-scale-line", holder);
  const update = (): void => {
    const perPx = metresPerPx(worldPxAt(map.getZoom()), map.getCenter().lat);
    const roomM = MAX_BAR_PX * perPx;
    const { size, symbol } = units().of(roomM < units().of("distance").size ? "nearby" : "distance");
    const power = 10 ** Math.floor(Math.log10(roomM / size));
    const length = power * ([5, 2].find((step) => step * power * size <= roomM) ?? 1);
    bar.style.width = `${Math.round(length * size / perPx)}px`;
    bar.textContent = `${count(length)} ${symbol}`;
  };
  const control = Object.assign(new L.Control({ position: "bottomright" }), { onAdd: () => holder }).addTo(
    map,
  );
  map.on("moveend", update);
  update();
  return () => {
    map.off("moveend", update);
    control.remove();
  };
}

/** Shows the station, with the rings that suit the zoom. Returns the function that removes them. */
export function addStation(map: L.Map, { latitude, longitude }: Coordinates): () => void {
  const group = L.layerGroup().addTo(map);
  const draw = (): void => {
    const { size, symbol } = units().of("distance");
    const options = { className: "range-ring", interactive: false };
    group.clearLayers();
    for (const ring of [...INNER_RINGS, ...OUTER_RINGS[units().system]]) {
      const radiusPx = ring * size / metresPerPx(worldPxAt(map.getZoom()), latitude);
      if (radiusPx > MAX_RING_PX || (INNER_RINGS.includes(ring) && radiusPx < MIN_INNER_PX)) continue;
      L.circle([latitude, longitude], { ...options, radius: ring * size }).addTo(group);
      if (radiusPx < MIN_LABELLED_PX) continue;
      L.tooltip({ permanent: true, direction: "center", className: "ring-label", pane: "overlayPane" })
        .setLatLng([latitude + ring * size / METRES_PER_DEG, longitude])
        .setContent(textElement(`${ring} ${symbol}`)).addTo(group);
    }
    L.circleMarker([latitude, longitude], { ...options, className: "station", radius: 4 }).addTo(group);
  };
  map.on("zoomend", draw);
  draw();
  return () => {
    map.off("zoomend", draw);
    group.remove();
  };
}
