/** The map of one flight's track, and what is shown for a flight without a track. */
import type { VNode } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import type { ClosestApproach } from "../../lib/protocol/history.ts";
import { ThemeContext } from "../app/context.ts";
import { secondsOf } from "../app/local_time.ts";
import { unwrapped } from "../map/geometry.ts";
import { L } from "../map/leaflet.ts";
import { AltitudeLegend } from "../map/legend.tsx";
import { fitTo, MapView } from "../map/map_view.tsx";
import { usePlaceMark } from "../map/place_mark.ts";
import { type Plane, traitsOf } from "../map/plane.ts";
import { SceneLayer } from "../map/scene_layer.ts";
import { trackOf } from "../map/trails.ts";
import { SettingsLink } from "../settings/link.tsx";
import { Empty } from "../ui/states.tsx";
import { flightName } from "./flight_words.ts";

/** The view of a searched place reaches at least this far from the place. */
const LEAST_REACH_M = 4_000;
const MAX_FITTED_ZOOM = 11;

/** The aircraft as it was at a time, or at the flight's end when the time is null. */
function planeAt(flight: FlightRecord, atSeconds: number | null): Plane {
  const latest = <Point extends { timestamp: string }>(points: Point[]): Point | undefined =>
    atSeconds === null
      ? points.at(-1)
      : points.findLast((point) => secondsOf(point.timestamp) <= atSeconds) ?? points[0];
  const position = latest(flight.positions)!;
  const { timestamp, latitude, longitude, altitude, on_ground, source = null } = position;
  return {
    hex: flight.aircraft.icao_hex,
    name: flightName(flight),
    latitude,
    longitude,
    altitude: on_ground ? "ground" : altitude,
    trackDegrees: latest(flight.velocities)?.heading ?? null,
    speedKt: null,
    verticalFtPerMinute: null,
    ...traitsOf(flight),
    squawk: null,
    mark: null,
    stations: [],
    heardAtSeconds: atSeconds ?? secondsOf(timestamp),
    positionAtSeconds: secondsOf(timestamp),
    source,
    altitudeMslFt: position.altitude_msl ?? null,
  };
}

interface TrackMapProps {
  flight: FlightRecord;
  atSeconds: number | null;
  approach: ClosestApproach | null;
  /** The map opens on the closest approach, and not on the whole track. */
  isOfPlace: boolean;
}

export function TrackMap({ flight, atSeconds, approach, isOfPlace }: TrackMapProps): VNode {
  const theme = useContext(ThemeContext);
  const [layer, setLayer] = useState<SceneLayer | null>(null);
  const [map, setMap] = useState<L.Map | null>(null);
  const track = useMemo(() => trackOf(flight.positions), [flight]);
  useEffect(() => {
    const plane = planeAt(flight, atSeconds);
    layer?.show({ theme, track, planes: [plane], nowSeconds: plane.heardAtSeconds });
  }, [layer, theme, track, atSeconds]);
  usePlaceMark(map, approach?.closest && approach.place, approach?.closest);
  const showPlace = (): void => {
    if (!map || !approach?.closest) return;
    const { place, closest } = approach;
    const reachM = 1.5 * Math.max(LEAST_REACH_M, closest.distance_m);
    map.fitBounds(L.latLng(place.latitude, place.longitude).toBounds(2 * reachM), { animate: false });
  };
  useEffect(() => void (isOfPlace && showPlace()), [map, approach]);
  const showTrack = (map: L.Map): void => {
    const places: L.LatLngTuple[] = [];
    for (const { latitude, longitude } of flight.positions) {
      places.push([latitude, unwrapped(longitude, places.at(-1)?.[1] ?? longitude)]);
    }
    fitTo(map, places, MAX_FITTED_ZOOM);
  };
  const ready = (map: L.Map): void => {
    showTrack(map);
    setMap(map);
    setLayer(new SceneLayer(map));
  };
  return (
    <MapView label="The flight's track" onReady={ready}>
      {approach?.closest && (
        <div class="map-tools">
          <button type="button" class="quiet" onClick={() => showTrack(map!)}>Whole track</button>
          <button type="button" class="quiet" onClick={showPlace}>Closest point</button>
        </div>
      )}
      <AltitudeLegend />
    </MapView>
  );
}

export function NoTrack({ flight }: { flight: FlightRecord }): VNode {
  if (!flight.needs_station) {
    return (
      <Empty title="No track">
        No position was recorded for this flight. Some aircraft send none, and only MLAT can place them.
        Others are heard too briefly or too weakly for their positions to be worked out.
      </Empty>
    );
  }
  return (
    <Empty title="No track">
      <p>
        This aircraft was heard sending positions from the ground, and those cannot be placed without the
        station's own. Pick the place where the antenna stands in{" "}
        <SettingsLink part="position" />, and later flights like this one will have a track.
      </p>
    </Empty>
  );
}
