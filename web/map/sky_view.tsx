/** The map of aircraft with its table and its panel, for the live sky and for the sky of the past. */
import type { ComponentChildren, VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { StationList } from "../../lib/protocol/statistics.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { apiPath } from "../app/api.ts";
import { ThemeContext, useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { count } from "../app/format.ts";
import { useApi, useLatest } from "../app/hooks.ts";
import { go } from "../app/router.ts";
import type { Filters } from "../history/search.ts";
import type { Children } from "../ui/basics.tsx";
import { Checkbox } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { useAreaShapes } from "./area_shapes.ts";
import { Camera } from "./camera.ts";
import type { L } from "./leaflet.ts";
import { AltitudeLegend } from "./legend.tsx";
import { ListTools } from "./list_tools.tsx";
import { MapView } from "./map_view.tsx";
import type { PanelFlight } from "./panel_facts.tsx";
import type { Plane } from "./plane.ts";
import { useColumns } from "./plane_columns.ts";
import { passing } from "./plane_filter.ts";
import { PlanePanel } from "./plane_panel.tsx";
import { PlaneTable } from "./plane_table.tsx";
import { useRangeOutlines } from "./range_outlines.ts";
import { labelOf, type Scene } from "./scene.ts";
import { SceneLayer } from "./scene_layer.ts";
import { type Layer, type MapStart, showStart, type SkyUrl } from "./sky_url.ts";

const OUTLINE_POLL_MS = 60_000;

/** The sky at one time. `track` is that of the selected aircraft. */
export type Moment = Required<Pick<Scene, "planes" | "nowSeconds" | "trails" | "track">>;

/** The children are laid over the map. */
interface SkyViewProps extends Children {
  title: string;
  /** Null while the sky is loading. */
  moment: Moment | null;
  /**
   * If this is given, the map calls it at every animation frame and draws the result. The table and the panel still
   * show `moment`.
   */
  moving?(): Moment;
  url: SkyUrl;
  flight: PanelFlight | null;
  /** Shown above the panel and the table. */
  head: ComponentChildren;
  /** Shown in place of the table while there are no aircraft. */
  empty: ComponentChildren;
  /** If this is given, the map has a layer with the stations' ranges in that period. */
  outlinePeriod?: Filters;
  /** The first view, for a URL that has none. Without either, the view is fitted to the first aircraft. */
  start?: MapStart | null;
  /** If this is given, a click on the map calls it and selects no aircraft. */
  onPlace?(event: L.LeafletMouseEvent): void;
}

/** On a wide screen the panel lies over the left of the map. */
function coveredPxOf(side: HTMLElement): number {
  const panel = side.querySelector<HTMLElement>(".panel");
  return panel && getComputedStyle(panel).position === "absolute" ? panel.offsetWidth : 0;
}

export function SkyView(props: SkyViewProps): VNode {
  const { title, moment, moving, url, flight, outlinePeriod } = props;
  const { selected, filters, hidden, isFollowing, isIsolated, map } = url;
  const { site } = useShared();
  const theme = useContext(ThemeContext);
  const [view, setView] = useState<{ layer: SceneLayer; camera: Camera } | null>(null);
  const shows = (layer: Layer): boolean => !hidden.includes(layer);
  const columns = useColumns(site);
  const areas = useApi<ListedArea[]>(shows("areas") && !site.is_viewer ? "areas" : null);
  const ranges = useApi<StationList>(
    outlinePeriod && shows("range") ? apiPath("stations", outlinePeriod) : null,
    OUTLINE_POLL_MS,
  );
  const side = useRef<HTMLElement>(null);
  const latest = useLatest(props);

  const all = useMemo(() => moment?.planes ?? [], [moment]);
  const isWanted = useMemo(() => passing(filters), [filters]);
  const planes = useMemo(() => all.filter(isWanted), [all, isWanted]);
  const isSelected = ({ hex }: Plane): boolean => hex === selected;
  const isDrawn = (one: Plane): boolean => isSelected(one) || (!isIsolated && isWanted(one));
  const plane = all.find(isSelected);

  // A new link may move the map, which must not count as the user taking the map from a followed aircraft.
  useLayoutEffect(() => view?.camera.follow(undefined), [url.query]);
  useAreaShapes(map, areas.data);
  useRangeOutlines(map, ranges.data?.stations, filters.station);
  useEffect(() => {
    const hasOpened = view?.camera.open(
      planes.length > 0 ? all.filter(isDrawn) : all,
      isFollowing ? plane : undefined,
    );
    if (hasOpened) view!.camera.reveal(plane, coveredPxOf(side.current!));
    if (moving && !isFollowing) view?.camera.keepInView(plane);
  }, [view, moment]);
  useEffect(() => {
    let frame = 0;
    const draw = (): void => {
      const { planes = [], trails = null, nowSeconds = 0, track } = moving?.() ?? moment ?? {};
      const layers = { trails: shows("trails") ? trails : null, labels: shows("labels"), track };
      view?.camera.follow(latest.current.url.isFollowing ? planes.find(isSelected) : undefined);
      view?.layer.show({ theme, planes: planes.filter(isDrawn), selected, nowSeconds, ...layers });
      if (moving) frame = requestAnimationFrame(draw);
    };
    draw();
    return () => cancelAnimationFrame(frame);
  }, [view, theme, moment, moving, isWanted, selected, isFollowing, isIsolated, hidden, units().system]);
  useEffect(() => {
    if (!isFollowing) view?.camera.reveal(plane, coveredPxOf(side.current!));
    // The row that was tapped may be far below the panel.
    if (selected) side.current!.scrollTo(0, 0);
  }, [selected]);

  const ready = (map: L.Map): void => {
    const start = url.start ?? props.start;
    showStart(map, start);
    const layer = new SceneLayer(map);
    const camera = new Camera(map, Boolean(start), () => latest.current.url.change({ isFollowing: false }));
    map.on("click", (event) => {
      const { onPlace, url } = latest.current;
      if (onPlace) onPlace(event);
      else go(url.hrefOf(layer.planeAt(event.containerPoint)?.hex ?? null), "replace");
    });
    map.on("mousemove", ({ containerPoint, originalEvent }) => {
      if (originalEvent.buttons !== 0) return;
      const pointed = layer.planeAt(containerPoint);
      map.getContainer().style.cursor = latest.current.onPlace ? "crosshair" : pointed ? "pointer" : "";
      map.getContainer().title = pointed ? labelOf(pointed, true).join("\n") : "";
    });
    url.setMap(map);
    setView({ layer, camera });
  };
  const fitAll = (): void => {
    url.change({ isFollowing: false });
    view!.camera.fit(all.filter(isDrawn));
  };
  const toggle = (name: Layer, label: string, error?: string | null, about?: string): VNode => (
    <span title={error ?? about}>
      <Checkbox
        value={shows(name)}
        onChange={(isShown) =>
          url.change({
            hidden: isShown
              ? hidden.filter((one) => one !== name)
              : [...hidden, name],
          })}
      >
        {error ? `${label} (unavailable)` : label}
      </Checkbox>
    </span>
  );
  return (
    <div class="split sky-view" style={{ "--table-width": `${columns.widthPx}px` }}>
      <h1 class="unseen">{title}</h1>
      <MapView label={`${title}. The table lists the same aircraft.`} onReady={ready}>
        <AltitudeLegend />
        {props.children}
      </MapView>
      <aside ref={side}>
        {props.head}
        {selected && moment && (
          <PlanePanel
            key={selected}
            hex={selected}
            plane={plane}
            flight={flight}
            nowSeconds={moment.nowSeconds}
            url={url}
          />
        )}
        <div class="sky-layers row" role="group" aria-label="On the map">
          {toggle("trails", "Trails")}
          {toggle("labels", "Labels")}
          {!site.is_viewer && toggle("areas", "Areas", areas.error)}
          {outlinePeriod &&
            toggle(
              "range",
              "Range",
              ranges.error,
              "The farthest positions of the last 30 days' archived flights",
            )}
          <button type="button" class="quiet last" onClick={fitAll}>Fit all</button>
        </div>
        <ListTools
          planes={all}
          filters={filters}
          onChange={(filters) => url.change({ filters })}
          columns={columns}
        />
        {planes.length > 0
          ? <PlaneTable planes={planes} columns={columns} nowSeconds={moment!.nowSeconds} url={url} />
          : all.length > 0
          ? <Empty title="No aircraft match">Clear the search or the filters.</Empty>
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
