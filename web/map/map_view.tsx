import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { ThemeContext, useShared } from "../app/context.ts";
import { short } from "../app/format.ts";
import type { Children } from "../ui/basics.tsx";
import { placeOnScale, SCALES, TOP_OF_SCALE_FT } from "./altitude_colors.ts";
import { BaseLayer } from "./base_layer.ts";
import { coordinatesText } from "./geometry.ts";
import { L, textElement } from "./leaflet.ts";

const RANGE_RINGS_NM = [50, 100, 150];
const METRES_PER_NM = 1_852;
export const STATION_ZOOM = 7;
const RING_LABEL_ZOOM = 6;
const LEGEND_MARKS_FT = [0, 2_000, 10_000, 20_000, TOP_OF_SCALE_FT];

function drawStation(map: L.Map, { latitude, longitude }: Coordinates): void {
  const options = { className: "range-ring", interactive: false };
  for (const radiusNm of RANGE_RINGS_NM) {
    L.circle([latitude, longitude], { ...options, radius: radiusNm * METRES_PER_NM }).addTo(map);
    L.tooltip({ permanent: true, direction: "center", className: "ring-label", pane: "overlayPane" })
      .setLatLng([latitude + radiusNm / 60, longitude]).setContent(textElement(`${radiusNm} NM`)).addTo(map);
  }
  L.circleMarker([latitude, longitude], { ...options, className: "station", radius: 4 }).addTo(map);
}

/** Shows all of `points`, at once. */
export function fitTo(map: L.Map, points: L.LatLngExpression[], maxZoom: number): void {
  if (points.length > 0) {
    map.fitBounds(L.latLngBounds(points), { padding: [30, 30], maxZoom, animate: false });
  }
}

/** As the filter `near` takes it. */
export function clickedPlace({ latlng }: Pick<L.LeafletMouseEvent, "latlng">): string {
  return coordinatesText({ latitude: latlng.lat, longitude: latlng.wrap().lng });
}

/** A base map with the station on it. Its children lie over it. */
export function MapView(
  { label, onReady, children }: Children & { label: string; onReady(map: L.Map): void },
): VNode {
  const { station, tile_url: tileUrl, tile_credit: credit } = useShared().site;
  const theme = useContext(ThemeContext);
  const holder = useRef<HTMLDivElement>(null);
  const pointer = useRef<HTMLSpanElement>(null);
  const [base] = useState(() => new BaseLayer());
  useLayoutEffect(() => {
    const map = L.map(holder.current!, {
      attributionControl: false,
      minZoom: 2,
      maxZoom: 16,
      worldCopyJump: true,
    });
    map.on("zoomend", () => map.getContainer().classList.toggle("far", map.getZoom() < RING_LABEL_ZOOM));
    // The built-in map has no towns, so the place under the pointer is given in degrees.
    map.on(
      "mousemove",
      ({ latlng }) =>
        pointer.current!.textContent = `${latlng.lat.toFixed(3)}, ${latlng.wrap().lng.toFixed(3)} · `,
    );
    L.control.scale({ position: "bottomright", imperial: false }).addTo(map);
    if (station) map.setView([station.latitude, station.longitude], STATION_ZOOM);
    else map.setView([30, 0], 2);
    const resizing = new ResizeObserver(() => map.invalidateSize());
    resizing.observe(holder.current!);
    onReady(map);
    // Tiles lie over the built-in map, which shows through wherever one cannot be had.
    base.addTo(map);
    if (tileUrl) L.tileLayer(tileUrl, { zIndex: 2 }).addTo(map);
    if (station) drawStation(map, station);
    return () => {
      resizing.disconnect();
      // A zoom that is under way would end on a map that is gone.
      map.once("unload", () => Object.assign(map, { _animatingZoom: false })).remove();
    };
  }, []);
  useEffect(() => void base.redraw(), [theme]);
  return (
    <div class="map">
      <div ref={holder} role="application" aria-label={label} />
      {children}
      <div class="credit">
        <span ref={pointer} aria-hidden="true" />
        {(tileUrl && credit) || "Natural Earth"}
      </div>
    </div>
  );
}

interface LegendProps {
  title?: string;
  /** What the legend says, for those who cannot see it. */
  label: string;
  colors: string[];
  /** Each has its place on the scale, from 0 to 1. */
  marks: [place: number, text: string][];
}

export function Legend({ title, label, colors, marks }: LegendProps): VNode {
  return (
    <div class="legend" role="img" aria-label={label}>
      {title && <p>{title}</p>}
      <div style={{ background: `linear-gradient(to right, ${colors.join(",")})` }}>
        {marks.map(([place, text]) => <span key={text} style={{ left: `${place * 100}%` }}>{text}</span>)}
      </div>
    </div>
  );
}

export function AltitudeLegend(): VNode {
  return (
    <Legend
      label="Colours run from orange at sea level to violet at 40,000 feet"
      colors={SCALES[useContext(ThemeContext)]}
      marks={LEGEND_MARKS_FT.map((feet) => [placeOnScale(feet), feet === 0 ? "0 ft" : short(feet)])}
    />
  );
}
