/**
 * Keeps the view of a sky in the URL. A link that is followed sets the view, and from then on the URL follows the view.
 * The URL is only ever replaced, so one visit to the map is one entry in the browser's history.
 */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { useShared } from "../app/context.ts";
import { useLatest } from "../app/hooks.ts";
import { go, type Route } from "../app/router.ts";
import type { L } from "./leaflet.ts";
import { clickedPlace } from "./map_view.tsx";
import { type PlaneFilters, planeFiltersOf, queryOfFilters } from "./plane_filter.ts";

/** Browsers limit how often the URL may be written. */
const URL_STEP_MS = 500;
export const PLACE_ZOOM = 11;

export type MapStart = Coordinates & { zoom: number };

const LAYERS = ["trails", "labels", "areas", "range"] as const;
export type Layer = typeof LAYERS[number];

interface Choices {
  filters: PlaneFilters;
  hidden: Layer[];
  /** The id of the column that sorts the table, after a minus for the descending order. Blank sorts by name. */
  sort: string;
  /** The map keeps the selected aircraft at its centre. */
  isFollowing: boolean;
  /** The map draws no other aircraft than the selected one. */
  isIsolated: boolean;
}

export interface SkyUrl extends Choices {
  /** The parameters of the link that was last followed. */
  query: URLSearchParams;
  selected: string | null;
  /** The flight of the selected aircraft that the link named. */
  flightId: string | null;
  start: MapStart | null;
  map: L.Map | null;
  setMap(map: L.Map): void;
  change(changes: Partial<Choices>): void;
  /** The link that selects an aircraft, or none, and leaves the map where it is. */
  hrefOf(hex: string | null): string;
  /** The link to all that is shown. */
  linkOf(): string;
}

/** "51.47,-0.45", and then perhaps a zoom. */
export function mapStartOf(text: string | null): MapStart | null {
  const [latitude, longitude, zoom] = (text ?? "").split(",").map(Number);
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180
    ? { latitude, longitude, zoom: Number.isFinite(zoom) ? zoom : PLACE_ZOOM }
    : null;
}

export function showStart(map: L.Map, start?: MapStart | null): void {
  if (start) map.setView([start.latitude, start.longitude], start.zoom, { animate: false });
}

/** The attributes of a link whose plain click adds no entry to the browser's history. */
export function replacing(href: string): { href: string; onClick(event: MouseEvent): void } {
  const onClick = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(href, "replace");
  };
  return { href, onClick };
}

/** `pageHrefOf` makes the page's link from the selected aircraft and the view's parameters. */
export function useSkyUrl(
  route: Route,
  pageHrefOf: (hex: string | null, query: Record<string, string>) => string,
): SkyUrl {
  const { is_viewer: isViewer } = useShared().site;
  const selected = route.item?.toUpperCase() ?? null;
  const linked = useMemo(() => {
    // The URL is read directly, because `route` lacks what this hook has written into the URL since.
    const query = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
    const flightId = selected && (query.get("flight") || null);
    const choices: Choices = {
      filters: { ...planeFiltersOf(query), ...isViewer && { station: "" } },
      hidden: LAYERS.filter((layer) => query.get("hide")?.split(",").includes(layer)),
      sort: query.get("sort") ?? "",
      isFollowing: selected !== null &&
        (query.get("follow") === "true" || (flightId !== null && !query.has("view"))),
      isIsolated: selected !== null && query.get("isolate") === "true",
    };
    return { query, flightId, start: mapStartOf(query.get("view")), choices };
  }, [route]);
  const [changed, setChanged] = useState<{ since: typeof linked; choices: Choices } | null>(null);
  const choices = changed?.since === linked ? changed.choices : linked.choices;
  const [map, setMap] = useState<L.Map | null>(null);
  /** Blank until the map has been placed by a link, by its aircraft or by the user. */
  const view = useRef(linked.start ? linked.query.get("view")! : "");

  const hrefOf = (hex: string | null, viewText = ""): string =>
    pageHrefOf(hex, {
      flight: hex === selected ? linked.flightId ?? "" : "",
      ...queryOfFilters(choices.filters),
      hide: choices.hidden.join(","),
      sort: choices.sort,
      follow: hex && choices.isFollowing ? "true" : "",
      isolate: hex && choices.isIsolated ? "true" : "",
      view: viewText,
    });
  const viewNow = (): string => map ? `${clickedPlace({ latlng: map.getCenter() })},${map.getZoom()}` : "";
  const latest = useLatest({ hrefOf, choices });

  useLayoutEffect(() => void (map && showStart(map, linked.start)), [linked]);
  useLayoutEffect(() => {
    const note = (): void => {
      // While an aircraft is followed, only a zoom is written to the URL. The centre would give a new URL every
      // second, and some browsers list each URL among the pages visited.
      const isSameZoom = view.current.endsWith(`,${map!.getZoom()}`);
      if (!(latest.current.choices.isFollowing && isSameZoom)) view.current = viewNow();
    };
    if (map && view.current) note();
    map?.on("moveend", note);
    return () => void map?.off("moveend", note);
  }, [map, choices.isFollowing]);
  useEffect(() => {
    let written = location.hash;
    const timer = setInterval(() => {
      const wanted = latest.current.hrefOf(selected, view.current);
      // If the hash is not the one last written, a link was just followed, and must not be overwritten.
      if (location.hash !== written || wanted === written) return;
      history.replaceState(null, "", wanted);
      written = location.hash;
    }, URL_STEP_MS);
    return () => clearInterval(timer);
  }, [route]);

  return {
    ...choices,
    query: linked.query,
    selected,
    flightId: linked.flightId,
    start: linked.start,
    map,
    setMap,
    change: (changes) => setChanged({ since: linked, choices: { ...latest.current.choices, ...changes } }),
    hrefOf: (hex) => hrefOf(hex),
    linkOf: () => hrefOf(selected, viewNow()),
  };
}
