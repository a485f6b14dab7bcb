/** The map beside a search. The map shows the flights that were found, and a click chooses the place to search for. */
import type { VNode } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FlightPage, Heatmap, SearchedPlace } from "../../lib/protocol/history.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { ThemeContext } from "../app/context.ts";
import { amount, count } from "../app/format.ts";
import { useLatest } from "../app/hooks.ts";
import { go, href } from "../app/router.ts";
import { isDrawable } from "../areas/usable.ts";
import { shapeOf, useAreaShapes } from "../map/area_shapes.ts";
import { unwrapped, worldPxAt, worldX, worldY } from "../map/geometry.ts";
import { L, textElement } from "../map/leaflet.ts";
import { AltitudeLegend } from "../map/legend.tsx";
import { clickedPlace, fitTo, MapView } from "../map/map_view.tsx";
import { usePlaceMark } from "../map/place_mark.ts";
import { type Painter, SceneLayer } from "../map/scene_layer.ts";
import { Incomplete } from "../ui/basics.tsx";
import { ErrorText } from "../ui/form.tsx";
import type { Pointing } from "../ui/table.tsx";
import { flightName } from "./flight_words.ts";
import { type FoundTrack, type FoundTracks, useFoundTracks } from "./found_tracks.ts";
import { drawHeat, HeatLegend, useHeatmap } from "./heat.tsx";
import { type Filters, passFiltersOf } from "./search.ts";
import { drawMarked, drawTracks, trackAt } from "./track_canvas.ts";

const SHOWS = { "": "This page", tracks: "All tracks", heat: "Heat map" };
const REACH_PX = 6;
/** The width of the view of a searched place, in radii of the search. */
const RADII_IN_VIEW = 4;
const [PLACE_ZOOM, TRACKS_ZOOM] = [15, 11];

interface SearchMapProps {
  filters: Filters;
  /** The list's `sort` and `cursor`. */
  order: Filters;
  page: FlightPage | null;
  area: ListedArea | undefined;
  show: string;
  pointing: Pointing;
  onShow(show: string): void;
  onPick(near: string): void;
}

/** Moves the map to the search's circle, unless the circle is already in view and large enough to be seen. */
function showCircle(map: L.Map, { latitude, longitude, radius_m }: SearchedPlace): void {
  const centre = L.latLng(latitude, longitude);
  const wanted = centre.toBounds(RADII_IN_VIEW * radius_m!);
  const isSeen = map.getBounds().contains(centre.toBounds(2 * radius_m!)) &&
    map.getZoom() >= Math.min(PLACE_ZOOM, map.getBoundsZoom(wanted)) - 1;
  if (!isSeen) fitTo(map, [wanted.getSouthWest(), wanted.getNorthEast()], PLACE_ZOOM);
}

function showTracks(map: L.Map, tracks: FoundTrack[]): void {
  const positions = tracks.flatMap(({ flight }) => flight.positions);
  const near = positions[0].longitude;
  fitTo(map, positions.map(({ latitude, longitude }) => [latitude, unwrapped(longitude, near)]), TRACKS_ZOOM);
}

function tracksText({ tracks: { length }, state }: FoundTracks): string {
  if (state === "loading") return length > 0 ? `${amount(length, "tracks")} so far…` : "Loading the tracks…";
  return state === "whole"
    ? amount(length, "tracks")
    : `The first ${amount(length, "tracks")}. The heat map takes in the whole search`;
}

function heatText(heat: Heatmap | null): string {
  if (!heat) return "Loading the heat map…";
  if (heat.total > 0 && heat.cells.length === 0) return "No flight crossed this view";
  return (heat.counted < heat.total ? `A sample of ${count(heat.counted)} of ` : "") +
    amount(heat.total, "flights");
}

export function SearchMap(props: SearchMapProps): VNode {
  const { filters, order, page, area, pointing, onShow } = props;
  const show = Object.hasOwn(SHOWS, props.show) ? props.show : "";
  const theme = useContext(ThemeContext);
  // The marked track has a canvas of its own, so that pointing does not draw thousands of others again.
  const [view, setView] = useState<{ map: L.Map; all: SceneLayer; marked: SceneLayer } | null>(null);
  const map = view?.map ?? null;
  const found = useFoundTracks({ ...filters, ...order }, page, show === "tracks" ? "all" : "listed");
  const heat = useHeatmap(map, show === "heat" && page ? filters : null);
  const marked = found.tracks.find(({ flight }) => flight._id === pointing.key);
  const place = page?.place;
  const about = show === "heat" ? heatText(heat.data) : tracksText(found);
  const latest = useLatest({ ...props, tracks: show === "heat" ? [] : found.tracks });

  useAreaShapes(map, useMemo(() => area ? [area] : null, [area]));
  usePlaceMark(map, place, marked?.flight.closest);
  useEffect(() => {
    const painter: Painter = show === "heat"
      ? (pen, view) => heat.data && drawHeat(pen, view, heat.data, theme)
      : (pen, view) => drawTracks(pen, view, found.tracks, theme);
    view?.all.paint(
      show === "heat" ? `Heat map: ${about}` : `${amount(found.tracks.length, "tracks")} drawn`,
      painter,
    );
  }, [view, theme, show, found, heat.data]);
  useEffect(() => {
    view?.marked.paint(
      marked ? `The track of ${flightName(marked.flight)} is marked` : "No track is marked",
      (pen, view) => marked && drawMarked(pen, view, marked, theme),
    );
  }, [view, theme, marked]);

  const fittedSearch = useRef("");
  useEffect(() => {
    const search = JSON.stringify(filters);
    if (!map || !page || fittedSearch.current === search) return;
    if (place?.radius_m) showCircle(map, place);
    else if (place && area && isDrawable(area)) {
      map.fitBounds(shapeOf(area).getBounds().pad(0.3), { animate: false });
    } else if (!place && found.tracks.length > 0) showTracks(map, found.tracks);
    else return;
    fittedSearch.current = search;
  }, [map, page, area, found]);

  const ready = (map: L.Map): void => {
    const label = L.tooltip({ direction: "top", offset: [0, -8] });
    const under = ({ latlng }: L.LeafletMouseEvent, part: "spot" | "line"): FoundTrack | null => {
      const at = { x: worldX(latlng.lng), y: worldY(latlng.lat) };
      return trackAt(latest.current.tracks, at, REACH_PX / worldPxAt(map.getZoom()), part);
    };
    const point = (track: FoundTrack | null, at: L.LatLng): void => {
      latest.current.pointing.onPoint(track?.flight._id ?? null);
      if (track) label.setContent(textElement(flightName(track.flight))).setLatLng(at).addTo(map);
      else label.remove();
    };
    map.on("mousemove", (event) => {
      const spot = under(event, "spot");
      map.getContainer().style.cursor = spot ? "pointer" : "crosshair";
      point(spot ?? under(event, "line"), event.latlng);
    });
    map.on("mouseout", (event) => point(null, event.latlng));
    map.on("click", (event) => {
      const spot = under(event, "spot");
      point(null, event.latlng);
      if (spot) go(href("history", spot.flight._id, passFiltersOf(latest.current.filters)));
      else latest.current.onPick(clickedPlace(event));
    });
    // A double click would search for a place twice before it zoomed.
    map.doubleClickZoom.disable();
    setView({ map, all: new SceneLayer(map, "overlayPane"), marked: new SceneLayer(map) });
  };
  const { warning, error } = show === "heat" ? { ...heat.data, error: heat.error } : found;
  return (
    <section class="card search-map" aria-label="Map of the search">
      <MapView label="The flights that were found. Click to search for a place." onReady={ready}>
        <div class="map-tools" role="group" aria-label="What the map shows">
          {Object.entries(SHOWS).map(([name, label]) => (
            <button
              key={name}
              type="button"
              class="quiet"
              aria-pressed={name === show}
              onClick={() => onShow(name)}
            >
              {label}
            </button>
          ))}
        </div>
        {show !== "heat"
          ? <AltitudeLegend />
          : heat.data?.cells.length
          ? <HeatLegend heat={heat.data} />
          : null}
      </MapView>
      {warning !== page?.warning && <Incomplete warning={warning} />}
      <footer class="row">
        {error ? <ErrorText error={error} /> : page && <strong>{about}</strong>}
        <span>
          {place && show !== "heat"
            ? "Click a dot to open its flight, or elsewhere to move the place."
            : "Click a place to see what flew over it."}
        </span>
      </footer>
    </section>
  );
}
