/** One flight: its track, its details, its charts and its exports. */
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { isEmergency } from "../../lib/protocol/console.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import type { FlightExtras } from "../../lib/protocol/history.ts";
import { FlightMovements } from "../airfields/movements.tsx";
import { flightPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { dateTime, duration, secondsBetween } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { secondsOf, zoneOf } from "../app/local_time.ts";
import { href, type Route } from "../app/router.ts";
import { replayHref } from "../replay/link.ts";
import { Badge, Card, PageHead } from "../ui/basics.tsx";
import { Loaded } from "../ui/states.tsx";
import { ClosestCard, useClosest } from "./closest_card.tsx";
import { FlightCharts } from "./flight_charts.tsx";
import { FlightDetails } from "./flight_details.tsx";
import { FlightEvents, FlightReception } from "./flight_radio.tsx";
import { flightName, routeOf } from "./flight_words.ts";
import { OutlineNotice } from "./outline.tsx";
import { RemarkEditor } from "./remark.tsx";
import { type Filters, filtersOf, hasPlace, passFiltersOf } from "./search.ts";
import { NoTrack, TrackMap } from "./track_map.tsx";

const FORMATS = { json: "JSON", geojson: "GeoJSON", kml: "KML", csv: "CSV" };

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
            href={`api/${flightPath(flight._id)}/export?format=${format}`}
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
      <FlightDetails flight={flight} zone={zone} />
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
  const record = useApi<FlightRecord & FlightExtras>(flightPath(route.item ?? ""));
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
