/** One airframe: what it is, when it came, under which callsigns, and its flights. */
import type { VNode } from "preact";
import type { Sky } from "../../lib/protocol/console.ts";
import type { Aircraft } from "../../lib/protocol/flight.ts";
import type { FlightPage } from "../../lib/protocol/history.ts";
import type { Airframe } from "../../lib/protocol/statistics.ts";
import { api, apiPath, hasStatus } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { ago, amount, capital, count } from "../app/format.ts";
import { useApi, useLingering, useLoad } from "../app/hooks.ts";
import { useKeptScroll, useShownOnChange } from "../app/kept_scroll.ts";
import { daysBefore, localDay, localMinute, zoneOf } from "../app/local_time.ts";
import { href, type Route } from "../app/router.ts";
import { sumOf } from "../app/sum.ts";
import { FlightTable } from "../history/flight_table.tsx";
import { countedHref } from "../history/search.ts";
import { ARCHIVED_LATER, NeedsReference } from "../logbook/hints.tsx";
import { stretchesOf } from "../logbook/stretches.ts";
import { planeOf } from "../map/plane.ts";
import { type Bar, Bars } from "../ui/bars.tsx";
import { Badge, Card, Facts, Incomplete, PageHead } from "../ui/basics.tsx";
import { Figure } from "../ui/figures.tsx";
import { PagedList } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Calendar } from "./calendar.tsx";
import { emitterText } from "./emitter_categories.ts";

const PAGE_SIZE = 25;
const POLL_MS = 15_000;
/** The chart of visits covers at least this many days, so that a single visit does not fill the chart. */
const LEAST_CHARTED_DAYS = 30;

interface Props {
  airframe: Airframe;
}

/** The airframe is null when the archive has none of its flights. */
function loadAirframe(path: string): Promise<{ airframe: Airframe | null }> {
  return api<Airframe>(path).then((airframe) => ({ airframe }), (error) => {
    if (hasStatus(error, 404)) return { airframe: null };
    throw error;
  });
}

function Identity({ aircraft }: { aircraft: Aircraft }): VNode {
  const { type_designator: type, country, powerplant, watchlists } = aircraft;
  return (
    <Card title="The aircraft">
      <Facts
        of={{
          "Address": aircraft.icao_hex,
          "Registration": aircraft.registration,
          "Type": type && <a href={href("history", null, { type })}>{type}</a>,
          "Manufacturer": aircraft.manufacturer,
          "Model": aircraft.manufacturer_model,
          "Engines": [powerplant?.count, powerplant?.type].filter(Boolean).join(" × "),
          "Country": country,
          "Military": aircraft.military && "Yes",
          "Wake category": capital(aircraft.wake_turbulence_category ?? ""),
          "Emitter category": emitterText(aircraft.emitter_category ?? ""),
          "ADS-B version": aircraft.adsb_version,
          "Watch lists": watchlists?.join(", "),
        }}
      />
      {!aircraft.registration && !type && (
        <footer>
          <NeedsReference what="Registrations and types" kind="aircraft" />
        </footer>
      )}
    </Card>
  );
}

function Callsigns({ airframe: { callsigns, icao_hex, timezone } }: Props): VNode {
  return (
    <Card title="Callsigns">
      <div class="capped">
        <Table
          rows={callsigns}
          keyOf={({ ident }) => ident}
          empty={<Empty title="No callsign">None of its flights sent one.</Empty>}
          columns={[
            {
              head: "Callsign",
              cell: ({ ident }) => <a href={countedHref({ icao_hex, ident, timezone })}>{ident}</a>,
            },
            { head: "Flights", class: "number", cell: (one) => count(one.flights) },
            { head: "First", class: "number", cell: (one) => localDay(one.first_seen, timezone) },
            { head: "Last", class: "number", cell: (one) => localDay(one.last_seen, timezone) },
          ]}
        />
      </div>
    </Card>
  );
}

function Flights({ airframe: { icao_hex, timezone, flights }, query }: Props & Pick<Route, "query">): VNode {
  const cursor = query.get("cursor") ?? "";
  const path = apiPath("flights", { icao_hex, cursor, limit: String(PAGE_SIZE) });
  const list = useLingering(useLoad(`${path} ${flights}`, () => api<FlightPage>(path)));
  const hrefAt = (cursor: string): string =>
    href("airframes", icao_hex, { ...Object.fromEntries(query), cursor });
  useKeptScroll(list.data && path);
  const holder = useShownOnChange(cursor);
  return (
    <div ref={holder}>
      <Card
        title="Its flights"
        aside={<a href={countedHref({ icao_hex, timezone })}>On the history's map</a>}
      >
        <Loaded from={list}>
          {(page) => (
            <PagedList page={page} listed={page.flights.length} unit="flights" hrefAt={hrefAt}>
              <FlightTable flights={page.flights} zone={timezone} ofOneAirframe />
            </PagedList>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function Known({ airframe, query }: Props & Pick<Route, "query">): VNode {
  const { now } = useShared();
  const { icao_hex, timezone, visits } = airframe;
  const [today, lastVisit] = [localDay(now, timezone), visits.at(-1)!.date];
  const lastDate = lastVisit > today ? lastVisit : today;
  const earliest = daysBefore(Date.parse(lastDate), LEAST_CHARTED_DAYS - 1, "UTC");
  const firstDate = visits[0].date < earliest ? visits[0].date : earliest;
  const { unit, stretches } = stretchesOf(visits, [firstDate, lastDate]);
  const hrefOf = (from: string, to = from): string => countedHref({ icao_hex, from, to, timezone });
  const bars = stretches.map(({ firstDate, lastDate, name, tick, days }): Bar => {
    const flights = sumOf(days, (day) => day.flights);
    const link = flights > 0 ? hrefOf(firstDate, lastDate) : undefined;
    return { tick, text: `${name}: ${amount(flights, "flights")}`, values: [flights], href: link };
  });
  const seen = (title: string, time: string): VNode => {
    const [date, clock] = localMinute(time, timezone).split(" ");
    return <Figure title={title} note={`${clock}, ${ago(time, now)}`}>{date}</Figure>;
  };
  return (
    <>
      <Incomplete warning={airframe.warning} />
      <div class="tiles">
        <Figure title="Flights" href={countedHref({ icao_hex, timezone })} note="In the archive">
          {count(airframe.flights)}
        </Figure>
        <Figure title="Days seen" note="With a flight">{count(visits.length)}</Figure>
        {seen("First seen", airframe.first_seen)}
        {seen("Last seen", airframe.last_seen)}
      </div>
      <div class="cards">
        <Identity aircraft={airframe.aircraft} />
        <Callsigns airframe={airframe} />
        <Card title="Visits over time">
          <Bars label={`Flights by ${unit}`} bars={bars} unit={`Flights a ${unit}`} />
        </Card>
      </div>
      {visits.length > 1 && <Calendar days={visits} dates={[firstDate, lastDate]} hrefOf={hrefOf} />}
      <Flights airframe={airframe} query={query} />
    </>
  );
}

export function AirframePage({ route: { item, query } }: { route: Route }): VNode {
  const hex = item!.toUpperCase();
  const timezone = zoneOf(useShared().site, query.get("timezone"));
  const path = apiPath(`airframes/${encodeURIComponent(hex)}`, { timezone });
  const loaded = useLoad(path, () => loadAirframe(path), POLL_MS);
  const row = useApi<Sky>("console/aircraft", POLL_MS).data?.aircraft.find(([icaoHex]) => icaoHex === hex);
  const live = row && planeOf(row);
  const aircraft = loaded.data?.airframe?.aircraft;
  const model = aircraft?.manufacturer_model ?? aircraft?.type_designator ?? live?.type;
  return (
    <div class="page">
      <PageHead
        title={aircraft?.registration ?? live?.registration ?? hex}
        about={["Airframe", model, aircraft?.country, timezone].filter(Boolean).join(" · ")}
      >
        {live && (
          <a class="plain" href={href("map", hex)}>
            <Badge tone="info">In view now as {live.name}</Badge>
          </a>
        )}
      </PageHead>
      <Loaded from={loaded}>
        {({ airframe }) =>
          airframe ? <Known key={hex} airframe={airframe} query={query} /> : (
            <div class="card">
              <Empty title="The archive has no flight of this airframe yet">{ARCHIVED_LATER}</Empty>
            </div>
          )}
      </Loaded>
    </div>
  );
}
