/** The map of aircraft with its table and its panel, for the live sky and for the sky of the past. */
import type { ComponentChildren, VNode } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import type { StationList } from "../../lib/protocol/statistics.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { ThemeContext } from "../app/context.ts";
import { count } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { go } from "../app/router.ts";
import { apiPath, type Filters } from "../history/search.ts";
import type { Children } from "../ui/basics.tsx";
import { Checkbox, Select, TextInput } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { useAreaShapes } from "./area_shapes.ts";
import type { L } from "./leaflet.ts";
import { AltitudeLegend, fitTo, MapView, STATION_ZOOM } from "./map_view.tsx";
import type { PanelFlight } from "./panel_facts.tsx";
import { placesOf, type Plane } from "./plane.ts";
import { planeFilter } from "./plane_filter.ts";
import { PlanePanel } from "./plane_panel.tsx";
import { PlaneTable } from "./plane_table.tsx";
import { useRangeOutlines } from "./range_outlines.ts";
import type { Scene } from "./scene.ts";
import { SceneLayer } from "./scene_layer.ts";

const FIT_ZOOM = 9;
const OUTLINE_POLL_MS = 60_000;

/** The sky at one time. `track` is that of the selected aircraft. */
export type Moment = Required<Pick<Scene, "planes" | "nowSeconds" | "trails" | "track">>;

export type MapStart = Coordinates & { zoom: number };

export function showStart(map: L.Map, start?: MapStart | null): void {
  if (start) map.setView([start.latitude, start.longitude], start.zoom, { animate: false });
}

/** Its children lie over the map. */
interface SkyViewProps extends Children {
  title: string;
  /** Null while it loads. */
  moment: Moment | null;
  /** While this is given, the map draws what it returns at every frame. The table and the panel keep to `moment`. */
  moving?(): Moment;
  selected: string | null;
  flight: PanelFlight | null;
  /** The link that selects an aircraft, or none. */
  hrefOf(hex: string | null): string;
  /** Above the panel and the table. */
  head: ComponentChildren;
  /** In place of the table, while there are no aircraft. */
  empty: ComponentChildren;
  /** With one, the map has a layer of the stations' ranges in that period. */
  outlinePeriod?: Filters;
  /** Without one, the view is fitted to the first aircraft. */
  start?: MapStart | null;
  onReady(map: L.Map): void;
  /** While this is given, it takes the clicks on the map. */
  onPlace?(event: L.LeafletMouseEvent): void;
}

export function SkyView(props: SkyViewProps): VNode {
  const { title, moment, moving, selected, flight, hrefOf, outlinePeriod } = props;
  const theme = useContext(ThemeContext);
  const [view, setView] = useState<{ map: L.Map; layer: SceneLayer } | null>(null);
  const [shown, setShown] = useState({ trails: true, labels: true, areas: true, range: true });
  const [station, setStation] = useState("");
  const [search, setSearch] = useState("");
  const areas = useApi<ListedArea[]>(shown.areas ? "areas" : null);
  const ranges = useApi<StationList>(
    outlinePeriod && shown.range ? apiPath("stations", outlinePeriod) : null,
    OUTLINE_POLL_MS,
  );
  const latest = useRef(props);
  latest.current = props;

  const all = useMemo(() => moment?.planes ?? [], [moment]);
  const stations = useMemo(() => [...new Set(all.flatMap((plane) => plane.stations))].sort(), [all]);
  const isWanted = useMemo(() => {
    const fits = planeFilter(search);
    return (plane: Plane): boolean => (station === "" || plane.stations.includes(station)) && fits(plane);
  }, [station, search]);
  const planes = useMemo(() => all.filter(isWanted), [all, isWanted]);
  const plane = all.find((plane) => plane.hex === selected);

  useAreaShapes(view?.map ?? null, areas.data);
  useRangeOutlines(view?.map ?? null, ranges.data?.stations, station);
  useEffect(() => {
    let frame = 0;
    const draw = (): void => {
      const { planes = [], trails = null, nowSeconds = 0, track } = moving?.() ?? moment ?? {};
      const layers = { trails: shown.trails ? trails : null, labels: shown.labels, track };
      view?.layer.show({ theme, planes: planes.filter(isWanted), selected, nowSeconds, ...layers });
      if (moving) frame = requestAnimationFrame(draw);
    };
    draw();
    return () => cancelAnimationFrame(frame);
  }, [view, theme, moment, moving, isWanted, selected, shown]);
  const fitted = useRef(Boolean(props.start));
  useEffect(() => {
    if (!view || fitted.current || placesOf(all).length === 0) return;
    fitted.current = true;
    // Just after a start few aircraft have a position, and the rest would appear outside a close view of them.
    const places = placesOf(all);
    fitTo(view.map, places, places.length < all.length / 2 ? STATION_ZOOM : FIT_ZOOM);
  }, [view, all]);
  const [place] = placesOf(plane ? [plane] : []);
  /** A replay keeps the selected aircraft in view, until the user drags the map. */
  const isFollowing = useRef(true);
  useEffect(() => {
    isFollowing.current = true;
    if (place) view?.map.panInside(place, { padding: [60, 60] });
  }, [selected]);
  useEffect(() => {
    if (!view || !place || !moving || !isFollowing.current) return;
    if (!view.map.getBounds().pad(-0.1).contains(place)) view.map.panTo(place, { animate: false });
  }, [moment]);

  const ready = (map: L.Map): void => {
    const layer = new SceneLayer(map);
    map.on("click", (event) => {
      const { onPlace, hrefOf } = latest.current;
      if (onPlace) onPlace(event);
      else go(hrefOf(layer.planeAt(event.containerPoint)?.hex ?? null), "replace");
    });
    map.on("mousemove", ({ containerPoint }) => {
      const cursor = layer.planeAt(containerPoint) ? "pointer" : "";
      map.getContainer().style.cursor = latest.current.onPlace ? "crosshair" : cursor;
    });
    map.on("dragstart", () => {
      fitted.current = true;
      isFollowing.current = false;
    });
    showStart(map, props.start);
    props.onReady(map);
    setView({ map, layer });
  };
  const toggle = (name: keyof typeof shown, label: string): VNode => (
    <Checkbox
      value={shown[name]}
      onChange={(value) => setShown({ ...shown, [name]: value })}
    >
      {label}
    </Checkbox>
  );
  const options = [...new Set(["", station, ...stations])].map((name) =>
    [name, name || "All stations"] as const
  );
  return (
    <div class="split">
      <h1 class="unseen">{title}</h1>
      <MapView label={`${title}. The table lists the same aircraft.`} onReady={ready}>
        <div class="map-tools row">
          {toggle("trails", "Trails")}
          {toggle("labels", "Labels")}
          <span title={areas.error ?? undefined}>
            {toggle("areas", areas.error ? "Areas (unavailable)" : "Areas")}
          </span>
          {outlinePeriod && (
            <span title={ranges.error ?? "The farthest positions of the last 30 days' archived flights"}>
              {toggle("range", ranges.error ? "Range (unavailable)" : "Range")}
            </span>
          )}
          <button type="button" class="quiet" onClick={() => fitTo(view!.map, placesOf(planes), FIT_ZOOM)}>
            Fit all
          </button>
        </div>
        <AltitudeLegend />
        {props.children}
      </MapView>
      <aside>
        {props.head}
        {selected && moment && (
          <PlanePanel
            hex={selected}
            plane={plane}
            flight={flight}
            nowSeconds={moment.nowSeconds}
            closeHref={hrefOf(null)}
          />
        )}
        <div class="filters">
          <TextInput
            aria-label="Find an aircraft"
            placeholder="Callsign, type, squawk…"
            value={search}
            onChange={setSearch}
          />
          <Select aria-label="Station" value={station} onChange={setStation} options={options} />
        </div>
        {planes.length > 0
          ? <PlaneTable planes={planes} selected={selected} nowSeconds={moment!.nowSeconds} hrefOf={hrefOf} />
          : all.length > 0
          ? <Empty title="No aircraft match">Clear the search, or choose all stations.</Empty>
          : props.empty}
        {moment && (
          <footer>
            {count(planes.length)}
            {planes.length < all.length && ` of ${count(all.length)}`} aircraft ·{" "}
            {count(planes.filter((one) => one.latitude !== null).length)} with a position
          </footer>
        )}
      </aside>
    </div>
  );
}
