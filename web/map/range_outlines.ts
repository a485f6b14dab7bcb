/** Draws each station's range on a map. */
import { useEffect } from "preact/hooks";
import { METRES_PER_NM, travel } from "../../lib/protocol/sphere.ts";
import type { StationCoverage } from "../../lib/protocol/statistics.ts";
import { outlineOf } from "../ui/polar.tsx";
import { unwrapped } from "./geometry.ts";
import { L, textElement } from "./leaflet.ts";

/** The number of `.stroke-N` classes in statistics.css, which differ in colour and dash. */
const STROKES = 4;

/** Moves each label down until it is clear of the labels before it, at the map's present zoom. */
function stackLabels(map: L.Map, sites: L.CircleMarker[]): void {
  const taken: L.Bounds[] = [];
  for (const site of sites) {
    const label = site.getTooltip()?.getElement();
    if (!label?.offsetHeight) continue;
    const corner = map.project(site.getLatLng()).round();
    const size = L.point(label.offsetWidth, label.offsetHeight);
    const boxAt = (downPx: number): L.Bounds =>
      L.bounds(corner.add([0, downPx]), corner.add([0, downPx]).add(size));
    let downPx = 0;
    while (taken.some((box) => box.overlaps(boxAt(downPx)))) downPx += size.y;
    taken.push(boxAt(downPx));
    label.style.marginTop = `${downPx}px`;
  }
}

/** The corners of a station's range outline. There are none while the station's position or range is not known. */
export function outlinePlaces({ position, outline_m }: StationCoverage): [number, number][] {
  if (!position || outline_m.every((rangeM) => rangeM === 0)) return [];
  return outlineOf(outline_m).map(([bearingDeg, rangeM]) => {
    const { latitude, longitude } = travel(position, bearingDeg, rangeM / METRES_PER_NM);
    return [latitude, unwrapped(longitude, position.longitude)];
  });
}

/** Keeps the stations' ranges on the map, or only that of the station named `only`. Several stations are labelled. */
export function useRangeOutlines(
  map: L.Map | null,
  stations: StationCoverage[] | undefined,
  only = "",
): void {
  useEffect(() => {
    if (!map || !stations) return;
    const group = L.layerGroup().addTo(map);
    const placed = stations.filter((station) => outlinePlaces(station).length > 0);
    const sites: L.CircleMarker[] = [];
    placed.forEach((station, at) => {
      if (only && station.name !== only) return;
      const className = `range-outline stroke-${at % STROKES}`;
      L.polygon(outlinePlaces(station), { className, interactive: false }).addTo(group);
      if (placed.length === 1) return;
      const { latitude, longitude } = station.position!;
      const site = L.circleMarker([latitude, longitude], {
        className: `${className} site`,
        radius: 3,
        interactive: false,
      })
        .bindTooltip(textElement(station.name), {
          permanent: true,
          direction: "right",
          className: `site-label stroke-${at % STROKES}`,
          pane: "overlayPane",
        }).addTo(group);
      sites.push(site);
    });
    const stack = (): void => stackLabels(map, sites);
    stack();
    map.on("zoomend", stack);
    return () => {
      map.off("zoomend", stack);
      group.remove();
    };
  }, [map, stations, only]);
}
