/** One flight: its track, its details, its charts and its exports. */
import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isEmergency } from "../../lib/protocol/console.ts";
import { extremesOf } from "../../lib/protocol/extremes.ts";
import type { EndReason, FlightRecord, ImportFormat } from "../../lib/protocol/flight.ts";
import type { ClosestApproach, FlightExtras } from "../../lib/protocol/history.ts";
import { FlightMovements } from "../airfields/movements.tsx";
import { ThemeContext, useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { amount, capital, count, dateTime, duration, secondsBetween, words } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { zoneOf } from "../app/local_time.ts";
import { href, type Route } from "../app/router.ts";
import { unwrapped } from "../map/geometry.ts";
import { L } from "../map/leaflet.ts";
import { AltitudeLegend, fitTo, MapView } from "../map/map_view.tsx";
import { type Plane, secondsOf, traitsOf } from "../map/plane.ts";
import { usePlaceMark } from "../map/place_mark.ts";
import { SOURCE_NAMES } from "../map/radio_words.ts";
import { SceneLayer } from "../map/scene_layer.ts";
import { trackOf } from "../map/trails.ts";
import { replayHref } from "../replay/link.ts";
import { SettingsLink } from "../settings/link.tsx";
import { Badge, Card, Facts, PageHead } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ClosestCard, useClosest } from "./closest_card.tsx";
import { FlightCharts } from "./flight_charts.tsx";
import { FlightEvents, FlightReception } from "./flight_radio.tsx";
import { AirframeLink, flightName, routeOf } from "./flight_table.tsx";
import { OutlineNotice } from "./outline.tsx";
import { RemarkEditor } from "./remark.tsx";
import { type Filters, filtersOf, hasPlace, passFiltersOf } from "./search.ts";

const FORMATS = { json: "JSON", geojson: "GeoJSON", kml: "KML", csv: "CSV" };
/** The view of a searched place reaches at least this far from the place. */
const LEAST_REACH_M = 4_000;
const ENDINGS: Record<EndReason, string> = {
  silence: "No longer heard",
  turnaround: "Turned round",
  size_cap: "Reached the size limit",
  handover: "Its processor was retired",
  end_of_recording: "The recording ended",
};

/** For each imported format, `counts` names what a flight's `total_messages` counts. */
const IMPORTS: Record<ImportFormat, { name: string; counts: string }> = {
  readsb: { name: "readsb's traces", counts: "Points in the trace" },
  basestation: { name: "A BaseStation log", counts: "Lines in the log" },
};

/** The aircraft as it was at a time, or at the flight's end when the time is null. */
function planeAt(flight: FlightRecord, atSeconds: number | null): Plane {
  const latest = <Point extends { timestamp: string }>(points: Point[]): Point | undefined =>
    atSeconds === null
      ? points.at(-1)
      : points.findLast((point) => secondsOf(point.timestamp) <= atSeconds) ?? points[0];
  const { timestamp, latitude, longitude, altitude, on_ground, source = null } = latest(flight.positions)!;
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
    heardAt: atSeconds ?? secondsOf(timestamp),
    positionAt: secondsOf(timestamp),
    source,
    altitudeMslFt: null,
  };
}

interface TrackMapProps {
  flight: FlightRecord;
  atSeconds: number | null;
  approach: ClosestApproach | null;
  /** The map opens on the closest approach, and not on the whole track. */
  isOfPlace: boolean;
}

function TrackMap({ flight, atSeconds, approach, isOfPlace }: TrackMapProps): VNode {
  const theme = useContext(ThemeContext);
  const [layer, setLayer] = useState<SceneLayer | null>(null);
  const [map, setMap] = useState<L.Map | null>(null);
  const track = useMemo(() => trackOf(flight.positions), [flight]);
  useEffect(() => {
    const plane = planeAt(flight, atSeconds);
    layer?.show({ theme, track, planes: [plane], nowSeconds: plane.heardAt });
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
    let previous = flight.positions[0].longitude;
    fitTo(
      map,
      flight.positions.map((
        { latitude, longitude },
      ) => [latitude, previous = unwrapped(longitude, previous)]),
      11,
    );
  };
  const ready = (map: L.Map): void => {
    showTrack(map);
    setMap(map);
    setLayer(new SceneLayer(map));
  };
  return (
    <MapView label="The flight's track" onReady={ready}>
      {approach?.closest && (
        <div class="map-tools choices">
          <button type="button" class="quiet" onClick={() => showTrack(map!)}>Whole track</button>
          <button type="button" class="quiet" onClick={showPlace}>Closest point</button>
        </div>
      )}
      <AltitudeLegend />
    </MapView>
  );
}

function NoTrack({ flight }: { flight: FlightRecord }): VNode {
  if (!flight.needs_station) {
    return <Empty title="No track">This aircraft was heard, but sent no position.</Empty>;
  }
  return (
    <Empty title="No track">
      <p>
        This aircraft sent its positions only from the ground, and those cannot be placed without the
        station's own. Pick the place where the antenna stands in{" "}
        <SettingsLink part="position" />, and later flights like this one will have a track.
      </p>
    </Empty>
  );
}

/** "75 to 34,050 ft". */
function heightsText(heights: ReturnType<typeof extremesOf>): string | null {
  if (!heights) return null;
  const { lowest, highest } = heights;
  return (lowest < highest ? `${units().figure("height", lowest)} to ` : "") +
    units().text("height", highest);
}

function SearchLinks({ filter, names }: { filter: string; names: string[] }): VNode {
  return (
    <span class="tags">
      {names.map((name) => (
        <a key={name} class="tag" href={href("history", null, { [filter]: name })}>{name}</a>
      ))}
      {names.length === 0 && "None"}
    </span>
  );
}

function Details({ flight, zone }: { flight: FlightRecord; zone: string }): VNode {
  const { is_viewer } = useShared().site;
  const { aircraft, operator } = flight;
  const [barometric, aboveSea] = useMemo(() => {
    // A record of the first release has its altitudes only in its positions.
    const altitudes = [
      flight.min_altitude,
      flight.max_altitude,
      ...flight.positions.map((one) => one.altitude),
    ];
    return [extremesOf(altitudes, (feet) => feet), extremesOf(flight.positions, (one) => one.altitude_msl)];
  }, [flight]);
  return (
    <Card title="Details">
      <Facts
        of={{
          "Address": <AirframeLink hex={aircraft.icao_hex} />,
          "Registration": aircraft.registration && (
            <AirframeLink hex={aircraft.icao_hex}>{aircraft.registration}</AirframeLink>
          ),
          "Aircraft": [aircraft.type_designator, aircraft.manufacturer_model].filter(Boolean).join(" · "),
          "Operator": operator?.name ?? operator?.airline_designator,
          "Country": aircraft.country,
          "Military": aircraft.military && "Yes",
          "Wake category": capital(aircraft.wake_turbulence_category ?? ""),
          "Route": routeOf(flight),
          "Squawks": flight.squawks.join(", ") || flight.squawk,
          "Emergency": capital(words(flight.emergency ?? "")),
          "Barometric altitude": heightsText(barometric),
          "Above sea level": heightsText(aboveSea),
          "Greatest ground speed": flight.max_velocity !== undefined &&
            units().text("speed", flight.max_velocity),
          "First heard": `${dateTime(flight.first_message, zone)} ${zone}`,
          "Last heard": `${dateTime(flight.last_message, zone)} ${zone}`,
          "Imported from": flight.imported_from && IMPORTS[flight.imported_from].name,
          [flight.imported_from ? IMPORTS[flight.imported_from].counts : "Frames"]: count(
            flight.total_messages,
          ),
          [flight.detail === "outline" ? "Points in the outline" : "Positions"]: count(
            flight.positions.length,
          ),
          "Positions from": flight.position_sources?.map((source) => SOURCE_NAMES[source] ?? source).join(
            ", ",
          ),
          "Ended": flight.end_reason && ENDINGS[flight.end_reason],
          "Stitched from": flight.segments.length > 1 && amount(flight.segments.length, "segments"),
          "Sources": flight.receiver_sources.join(", "),
          "Heard by": flight.receivers.length > 0 && (
            <SearchLinks filter="receiver" names={flight.receivers} />
          ),
          "Matched rules": !is_viewer && <SearchLinks filter="rule" names={flight.matched_rules} />,
          "Watch lists": aircraft.watchlists?.join(", "),
        }}
      />
    </Card>
  );
}

interface FlightProps {
  flight: FlightRecord & FlightExtras;
  search: Filters;
  zone: string;
}

function Flight({ flight, search, zone }: FlightProps): VNode {
  const { is_viewer } = useShared().site;
  const closest = useClosest(flight, search);
  const [atSeconds, setAtSeconds] = useState<number | null>(null);
  const lasted = duration(secondsBetween(flight.first_message, flight.last_message));
  return (
    <>
      <PageHead
        title={
          <>
            {flightName(flight)} {isEmergency(flight) && <Badge tone="bad">Emergency</Badge>}{" "}
            {flight.in_progress && <Badge tone="info">In progress</Badge>}
          </>
        }
        about={[routeOf(flight), `${dateTime(flight.first_message, zone)} ${zone}`, lasted].filter(Boolean)
          .join(" · ")}
      >
        {flight.positions.length > 0 && (
          <a
            class="button"
            href={replayHref(
              flight.aircraft.icao_hex,
              Math.ceil(secondsOf(flight.positions[0].timestamp)) * 1000,
            )}
          >
            Replay
          </a>
        )}
        <a class="button extra" href={href("airframes", flight.aircraft.icao_hex)}>Airframe</a>
        <span class="muted">Export</span>
        {Object.entries(FORMATS).filter(([format]) => !is_viewer || format !== "csv").map((
          [format, label],
        ) => (
          <a
            key={format}
            class="button"
            download
            href={`api/flights/${encodeURIComponent(flight._id)}/export?format=${format}`}
          >
            {label}
          </a>
        ))}
      </PageHead>
      <OutlineNotice flight={flight} />
      <div class={is_viewer && !closest ? "flight alone" : "flight"}>
        <div class="card">
          {flight.positions.length > 0
            ? (
              <TrackMap
                flight={flight}
                atSeconds={atSeconds}
                approach={closest?.data ?? null}
                isOfPlace={hasPlace(search)}
              />
            )
            : <NoTrack flight={flight} />}
        </div>
        <div class="stack">
          <ClosestCard flight={flight} search={search} zone={zone} answer={closest} />
          {!is_viewer && (
            <Card title="Star and note">
              <RemarkEditor flight={flight} />
            </Card>
          )}
        </div>
      </div>
      <Details flight={flight} zone={zone} />
      <div class="cards">
        <FlightCharts flight={flight} zone={zone} atSeconds={atSeconds} onCursor={setAtSeconds} />
        <FlightMovements flight={flight} zone={zone} />
        <FlightEvents flight={flight} zone={zone} />
        <FlightReception flight={flight} />
      </div>
    </>
  );
}

export function FlightPage({ route }: { route: Route }): VNode {
  const record = useApi<FlightRecord & FlightExtras>(`flights/${encodeURIComponent(route.item ?? "")}`);
  const { site } = useShared();
  const filters = filtersOf(route.query, site);
  const [search, zone] = [passFiltersOf(filters), zoneOf(site, filters.timezone)];
  // The link that led here was often far down a list, and the page would keep that scroll position.
  useLayoutEffect(() => document.querySelector("main")!.scrollTo(0, 0), [route.item]);
  return (
    <div class="page flight-page">
      <Loaded from={record}>
        {(flight) => <Flight key={flight._id} flight={flight} search={search} zone={zone} />}
      </Loaded>
    </div>
  );
}
