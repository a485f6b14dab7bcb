/** The settings of the station's position, with a map to pick it on. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { units } from "../app/display.ts";
import { useAction, useLatest } from "../app/hooks.ts";
import { coordinatesText } from "../map/geometry.ts";
import type { L } from "../map/leaflet.ts";
import { clickedPlace, MapView } from "../map/map_view.tsx";
import { usePlaceMark } from "../map/place_mark.ts";
import { ErrorText } from "../ui/form.tsx";
import { type Draft, type Part, Refusal } from "./draft.ts";
import { TextSetting } from "./fields.tsx";
import type { Changes } from "./source.ts";

const PLACE_ZOOM = 10;
/** A click on a map of the whole world is imprecise, so each click also zooms in by this much for the next. */
const ZOOM_STEP = 3;
const LOCATE_TIMEOUT_MS = 20_000;
const ELEVATION_RANGE_FT = [-1_500, 30_000];
/**
 * A latitude and a longitude pasted together, as map sites copy them. Both need a decimal point, since "51,5" is one
 * number.
 */
const PAIR = /^\s*([+-]?\d+\.\d+)\s*[,\s]\s*([+-]?\d+\.\d+)\s*$/;

function placeIn(draft: Draft): Coordinates | null {
  const [latitude, longitude] = ["LATITUDE", "LONGITUDE"].map((name) =>
    Number(draft.text(name).trim() || NaN)
  );
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : null;
}

function pick(draft: Draft, place: string): void {
  const [LATITUDE, LONGITUDE] = place.split(",");
  draft.edit({ LATITUDE, LONGITUDE });
}

function locate(): Promise<Coordinates> {
  return new Promise((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve(coords),
      ({ code, PERMISSION_DENIED }) => {
        const cause = code === PERMISSION_DENIED ? "may not tell" : "could not find";
        reject(new Error(`the browser ${cause} its location: click the map, or type the position`));
      },
      { enableHighAccuracy: true, timeout: LOCATE_TIMEOUT_MS },
    )
  );
}

function Picker({ draft, isFixed }: { draft: Draft; isFixed: boolean }): VNode {
  const [map, setMap] = useState<L.Map | null>(null);
  const place = placeIn(draft);
  const latest = useLatest({ draft, isFixed });
  const nextZoom = useRef(PLACE_ZOOM);
  usePlaceMark(map, place);
  useEffect(() => {
    if (!map || !place) return;
    const point: L.LatLngTuple = [place.latitude, place.longitude];
    const isInView = map.getZoom() >= PLACE_ZOOM && map.getBounds().contains(point);
    if (!isInView) map.setView(point, nextZoom.current, { animate: false });
    nextZoom.current = Math.max(PLACE_ZOOM, map.getZoom());
  }, [map, place?.latitude, place?.longitude]);
  const onReady = (map: L.Map): void => {
    // The wheel scrolls the page until the map has been clicked.
    map.scrollWheelZoom.disable();
    map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
    map.on("click", (event) => {
      if (latest.current.isFixed) return;
      nextZoom.current = Math.max(map.getZoom(), Math.min(PLACE_ZOOM, map.getZoom() + ZOOM_STEP));
      pick(latest.current.draft, clickedPlace(event));
    });
    setMap(map);
  };
  return (
    <div class={isFixed ? "picker" : "picker open"}>
      <MapView label="The station's position" onReady={onReady} keepsSearchOpen={!isFixed} />
    </div>
  );
}

function Fields({ draft }: { draft: Draft }): VNode {
  const locating = useAction();
  const isFixed = draft.isFixed("LATITUDE") || draft.isFixed("LONGITUDE");
  const type = (name: string) => (typed: string): void => {
    const [, LATITUDE, LONGITUDE] = PAIR.exec(typed) ?? [];
    draft.edit(LATITUDE ? { LATITUDE, LONGITUDE } : { [name]: typed });
  };
  const elevation = draft.text("ELEVATION_FT");
  const isSavedElevation = elevation !== "" && !("ELEVATION_FT" in draft.changes);
  return (
    <>
      <Picker draft={draft} isFixed={isFixed} />
      {!isFixed && (
        <div class="row">
          <button
            type="button"
            disabled={!isSecureContext || locating.busy}
            onClick={() => locating.run(async () => pick(draft, coordinatesText(await locate())))}
          >
            {locating.busy ? "Locating…" : "Use this browser's location"}
          </button>
          <span class="note">
            {isSecureContext
              ? "The browser may ask its maker's location service."
              : "A browser tells its location only over HTTPS, or to localhost."}
          </span>
        </div>
      )}
      <ErrorText error={locating.error} />
      <div class="fields">
        <TextSetting
          draft={draft}
          name="LATITUDE"
          label="Latitude"
          hint="In degrees; south is negative."
          onChange={type("LATITUDE")}
        />
        <TextSetting
          draft={draft}
          name="LONGITUDE"
          label="Longitude"
          hint="In degrees; west is negative."
          onChange={type("LONGITUDE")}
        />
        <TextSetting
          draft={draft}
          name="ELEVATION_FT"
          label={`Elevation (${units().of("height").symbol})`}
          hint="Of the ground, above sea level."
          value={isSavedElevation ? units().figure("height", Number(elevation)) : elevation}
        />
      </div>
    </>
  );
}

function withElevationInFeet(changes: Changes): Changes {
  const typed = String(changes.ELEVATION_FT ?? "").trim();
  if (typed === "") return changes;
  const feet = units().read("height", typed);
  const [lowest, highest] = ELEVATION_RANGE_FT;
  if (feet >= lowest && feet <= highest) return { ...changes, ELEVATION_FT: String(Number(feet.toFixed(1))) };
  const range = `${units().figure("height", lowest)} to ${units().text("height", highest)}`;
  throw new Refusal("ELEVATION_FT", `the elevation must be a height from ${range}, not "${typed}"`);
}

export const POSITION: Part = {
  id: "position",
  title: "Position",
  about:
    "The antenna's place gives distances, range and what flew overhead. Click the map, or type the position.",
  names: ["LATITUDE", "LONGITUDE", "ELEVATION_FT"],
  Fields,
  prepare: withElevationInFeet,
};
