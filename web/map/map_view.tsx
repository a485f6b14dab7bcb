import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ThemeContext, useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { sentence } from "../app/format.ts";
import type { Children } from "../ui/basics.tsx";
import { BaseLayer } from "./base_layer.ts";
import { addScaleBar, addStation } from "./distances.ts";
import { coordinatesText, MAX_ZOOM } from "./geometry.ts";
import { L } from "./leaflet.ts";
import { MapCorner, wordsFor } from "./map_corner.tsx";
import { MapCredit } from "./map_credit.tsx";
import { chooseStreets, useStreetChoice } from "./street_choice.ts";
import { useStreetLayer } from "./street_layer.ts";

export const STATION_ZOOM = 7;
/** From this zoom on, the built-in map has little to show. */
const STREET_ZOOM = 13;

/** Shows all of `points`, at once. */
export function fitTo(map: L.Map, points: L.LatLngExpression[], maxZoom: number): void {
  if (points.length > 0) {
    map.fitBounds(L.latLngBounds(points), { padding: [30, 30], maxZoom, animate: false });
  }
}

/** A clicked place as "latitude,longitude", the form that the filter `near` takes. */
export function clickedPlace({ latlng }: Pick<L.LeafletMouseEvent, "latlng">): string {
  return coordinatesText({ latitude: latlng.lat, longitude: latlng.wrap().lng });
}

interface MapProps extends Children {
  label: string;
  onReady(map: L.Map): void;
  /** Shows the field of the search, in place of the button that opens it. */
  keepsSearchOpen?: boolean;
}

/** A base map that shows the station. The children are laid over the map. */
export function MapView({ label, onReady, keepsSearchOpen = false, children }: MapProps): VNode {
  const { station } = useShared().site;
  const theme = useContext(ThemeContext);
  const holder = useRef<HTMLDivElement>(null);
  const pointer = useRef<HTMLSpanElement>(null);
  const [map, setMap] = useState<L.Map | null>(null);
  const [isCloseIn, setCloseIn] = useState(false);
  const [baseProblem, setBaseProblem] = useState<string | null>(null);
  useLayoutEffect(() => {
    const map = L.map(holder.current!, {
      attributionControl: false,
      minZoom: 2,
      maxZoom: MAX_ZOOM,
      worldCopyJump: true,
      // The observer below follows the size. Leaflet's own listener sets a timer that fires after the map is removed.
      trackResize: false,
    });
    map.on("zoomend", () => {
      setCloseIn(map.getZoom() >= STREET_ZOOM);
      // The tiles of the new zoom ask again for what was missing.
      setBaseProblem(null);
    });
    map.on("mousemove", ({ latlng }) => {
      const decimals = map.getZoom() >= STREET_ZOOM ? 5 : 3;
      pointer.current!.textContent = `${latlng.lat.toFixed(decimals)}, ${
        latlng.wrap().lng.toFixed(decimals)
      } · `;
    });
    if (station) map.setView([station.latitude, station.longitude], STATION_ZOOM);
    else map.setView([30, 0], 2);
    const resizing = new ResizeObserver(() => map.invalidateSize());
    resizing.observe(holder.current!);
    onReady(map);
    setMap(map);
    return () => {
      resizing.disconnect();
      // Leaflet would otherwise finish a zoom animation on the removed map, and throw.
      map.once("unload", () => Object.assign(map, { _animatingZoom: false })).remove();
    };
  }, []);
  const choice = useStreetChoice();
  const streets = choice.current;
  const streetProblem = useStreetLayer(map, streets, theme);
  const hasPlaces = !("url" in streets) || streetProblem !== null;
  useEffect(() => {
    const base = map && new BaseLayer(hasPlaces, setBaseProblem).addTo(map);
    return () => void base?.remove();
  }, [map, theme, hasPlaces]);
  const { system } = units();
  useEffect(() => map ? addScaleBar(map) : undefined, [map, system]);
  useEffect(() => {
    if (map && station) return addStation(map, station);
  }, [map, system, station?.latitude, station?.longitude]);

  const problem = streetProblem ?? baseProblem;
  const isBare = isCloseIn && streets.kind === "built-in" && !choice.isChosen;
  const offer = isBare && choice.options.find((option) => option.kind === "osm");
  return (
    <div class={isCloseIn ? "map close-in" : "map"}>
      <div ref={holder} role="application" aria-label={label} />
      {children}
      {map && <MapCorner map={map} choice={choice} keepsSearchOpen={keepsSearchOpen} />}
      {problem && <p class="map-hint" role="status">{sentence(problem)}</p>}
      {!problem && offer && "host" in offer && (
        <button
          type="button"
          class="map-hint"
          title={wordsFor(offer)[1]}
          onClick={() => chooseStreets("osm")}
        >
          Show streets from {offer.host}
        </button>
      )}
      <div class="credit">
        <span ref={pointer} aria-hidden="true" />
        <MapCredit streets={streets} hasPlaces={hasPlaces} />
      </div>
    </div>
  );
}
