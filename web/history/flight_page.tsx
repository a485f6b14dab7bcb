import type { VNode } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { isEmergency } from "../../lib/protocol/console.ts";
import type { EndReason, FlightRecord } from "../../lib/protocol/flight.ts";
import { ThemeContext } from "../app/context.ts";
import { amount, capital, count, dateTime, duration, measure, secondsBetween, words } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { href, type Route } from "../app/router.ts";
import { unwrapped } from "../map/geometry.ts";
import type { L } from "../map/leaflet.ts";
import { AltitudeLegend, fitTo, MapView } from "../map/map_view.tsx";
import type { Plane } from "../map/plane.ts";
import { SceneLayer } from "../map/scene_layer.ts";
import { trackOf } from "../map/trails.ts";
import { Badge, Card, Facts, PageHead } from "../ui/basics.tsx";
import { Chart } from "../ui/chart.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { flightName, routeOf } from "./flight_table.tsx";

const FORMATS = { json: "JSON", geojson: "GeoJSON", kml: "KML", csv: "CSV" };
const ENDINGS: Record<EndReason, string> = {
  silence: "No longer heard",
  turnaround: "Turned round",
  size_cap: "Reached the size limit",
  handover: "Its processor was retired",
  end_of_recording: "The recording ended",
};

function secondsOf({ timestamp }: { timestamp: string }): number {
  return Date.parse(timestamp) / 1000;
}

/** Where the aircraft was at a time; at its end without one. */
function planeAt(flight: FlightRecord, atSeconds: number | null): Plane {
  const latest = <Point extends { timestamp: string }>(points: Point[]): Point | undefined =>
    atSeconds === null
      ? points.at(-1)
      : points.findLast((point) => secondsOf(point) <= atSeconds) ?? points[0];
  const { latitude, longitude, altitude, on_ground } = latest(flight.positions)!;
  return {
    hex: flight.aircraft.icao_hex,
    name: flightName(flight),
    latitude,
    longitude,
    altitude: on_ground ? "ground" : altitude,
    trackDegrees: latest(flight.velocities)?.heading ?? null,
    speedKt: null,
    verticalFtPerMinute: null,
    registration: null,
    type: null,
    squawk: null,
    mark: null,
    stations: [],
    heardAt: 0,
  };
}

function TrackMap({ flight, atSeconds }: { flight: FlightRecord; atSeconds: number | null }): VNode {
  const theme = useContext(ThemeContext);
  const [layer, setLayer] = useState<SceneLayer | null>(null);
  const track = useMemo(() => trackOf(flight.positions), [flight]);
  useEffect(() => layer?.show({ theme, track, planes: [planeAt(flight, atSeconds)] }), [
    layer,
    theme,
    track,
    atSeconds,
  ]);
  const ready = (map: L.Map): void => {
    let previous = flight.positions[0].longitude;
    fitTo(
      map,
      flight.positions.map((
        { latitude, longitude },
      ) => [latitude, previous = unwrapped(longitude, previous)]),
      11,
    );
    setLayer(new SceneLayer(map));
  };
  return (
    <MapView label="The flight's track" onReady={ready}>
      <AltitudeLegend />
    </MapView>
  );
}

interface ProfileProps<Point> {
  title: string;
  unit: string;
  span: [number, number];
  points: Point[];
  valueOf(point: Point): number | null;
  onCursor(atSeconds: number | null): void;
}

function Profile<Point extends { timestamp: string }>(
  { title, unit, span, points, valueOf, onCursor }: ProfileProps<Point>,
): VNode {
  const { times, values } = useMemo(() => {
    const known = points.filter((point) => valueOf(point) !== null);
    return { times: known.map(secondsOf), values: known.map(valueOf) };
  }, [points]);
  const highest = values.reduce<number>((most, value) => Math.max(most, value!), -Infinity);
  return (
    <Card title={title} aside={times.length > 0 && `Up to ${measure(highest, unit)}`}>
      {times.length > 1
        ? (
          <Chart
            label={`${title} over time`}
            times={times}
            lines={[{ label: unit, values }]}
            span={span}
            sync="flight"
            onCursor={onCursor}
          />
        )
        : <Empty title="Too few readings to draw" />}
    </Card>
  );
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

function Details({ flight }: { flight: FlightRecord }): VNode {
  const { aircraft, operator } = flight;
  return (
    <Card title="Details">
      <Facts
        of={{
          "Address": <a href={href("history", null, { icao_hex: aircraft.icao_hex })}>{aircraft.icao_hex}</a>,
          "Registration": aircraft.registration,
          "Aircraft": [aircraft.type_designator, aircraft.manufacturer_model].filter(Boolean).join(" · "),
          "Operator": operator?.name ?? operator?.airline_designator,
          "Country": aircraft.country,
          "Military": aircraft.military && "Yes",
          "Wake category": capital(aircraft.wake_turbulence_category ?? ""),
          "Route": routeOf(flight),
          "Squawks": flight.squawks.join(", ") || flight.squawk,
          "Emergency": capital(words(flight.emergency ?? "")),
          "First heard": dateTime(flight.first_message),
          "Last heard": dateTime(flight.last_message),
          "Frames": count(flight.total_messages),
          "Positions": count(flight.positions.length),
          "Ended": flight.end_reason && ENDINGS[flight.end_reason],
          "Stitched from": flight.segments.length > 1 && amount(flight.segments.length, "segments"),
          "Sources": flight.receiver_sources.join(", "),
          "Heard by": flight.receivers.length > 0 && (
            <SearchLinks filter="receiver" names={flight.receivers} />
          ),
          "Matched rules": <SearchLinks filter="rule" names={flight.matched_rules} />,
          "Watch lists": aircraft.watchlists?.join(", "),
        }}
      />
    </Card>
  );
}

function Flight({ flight }: { flight: FlightRecord }): VNode {
  const [atSeconds, setAtSeconds] = useState<number | null>(null);
  const span: [number, number] = [
    Date.parse(flight.first_message) / 1000,
    Date.parse(flight.last_message) / 1000,
  ];
  const lasted = duration(secondsBetween(flight.first_message, flight.last_message));
  return (
    <>
      <PageHead
        title={<>{flightName(flight)} {isEmergency(flight) && <Badge tone="bad">Emergency</Badge>}</>}
        about={[routeOf(flight), `${dateTime(flight.first_message)} UTC`, lasted].filter(Boolean).join(" · ")}
      >
        <span class="muted">Export</span>
        {Object.entries(FORMATS).map(([format, label]) => (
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
      <div class="flight">
        <div class="card">
          {flight.positions.length > 0
            ? <TrackMap flight={flight} atSeconds={atSeconds} />
            : <Empty title="No track">This aircraft was heard, but sent no position.</Empty>}
        </div>
        <Details flight={flight} />
      </div>
      <div class="cards">
        <Profile
          title="Altitude"
          unit="ft"
          span={span}
          points={flight.positions}
          valueOf={(point) => point.altitude}
          onCursor={setAtSeconds}
        />
        <Profile
          title="Ground speed"
          unit="kt"
          span={span}
          points={flight.velocities}
          valueOf={(point) => point.velocity}
          onCursor={setAtSeconds}
        />
      </div>
    </>
  );
}

export function FlightPage({ route }: { route: Route }): VNode {
  const record = useApi<FlightRecord>(`flights/${encodeURIComponent(route.item ?? "")}`);
  return (
    <div class="page">
      <Loaded from={record}>{(flight) => <Flight key={flight._id} flight={flight} />}</Loaded>
    </div>
  );
}
