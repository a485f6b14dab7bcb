/** What stands out today: new airframes, rare types and emergencies. */
import type { ComponentChildren, VNode } from "preact";
import { EMERGENCY_SQUAWKS } from "../../lib/protocol/flight.ts";
import { type BriefFlight, RARE_DAYS, type RareType, type Today } from "../../lib/protocol/statistics.ts";
import { amount, capital, count, words } from "../app/format.ts";
import type { Polled } from "../app/hooks.ts";
import { localMinute } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { AirframeLink, FlightLink } from "../history/flight_links.tsx";
import { aircraftText, flightName } from "../history/flight_words.ts";
import { countedHref, type Filters } from "../history/search.ts";
import { NeedsReference } from "../logbook/hints.tsx";
import type { Plane } from "../map/plane.ts";
import { Badge, Card } from "../ui/basics.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { type Column, Noted, Table } from "../ui/table.tsx";
import { dayFiltersOf } from "./traffic.tsx";

interface Props {
  today: Polled<Today>;
}

/**
 * Shows the children once today's figures are loaded. The reason for a failure is left to the card "Flights by hour",
 * so that it is given only once.
 */
function OfToday({ today, children }: Props & { children(today: Today): ComponentChildren }): VNode {
  if (today.data) return <>{children(today.data)}</>;
  return today.error ? <Empty title="Not known just now" /> : <Loading />;
}

function timeColumn<Row>(zone: string, flightOf: (row: Row) => BriefFlight): Column<Row> {
  return {
    head: "Heard",
    class: "number",
    cell: (row) => localMinute(flightOf(row).first_message, zone).slice(11),
  };
}

function searchLink(today: Today, filters: Filters, text: string): VNode {
  return <a href={countedHref({ ...dayFiltersOf(today), ...filters })}>{text}</a>;
}

export function FirstSightings({ today }: Props): VNode {
  const all = today.data?.new_aircraft
    ? searchLink(today.data, { first_seen: "true" }, `All ${count(today.data.new_aircraft)}`)
    : null;
  const airframe = ({ aircraft, operator }: BriefFlight): VNode => (
    <>
      <AirframeLink hex={aircraft.icao_hex}>{aircraft.registration}</AirframeLink>{" "}
      <span class="note">
        {[aircraft.type_designator, operator?.name ?? aircraft.country].filter(Boolean).join(" · ")}
      </span>
    </>
  );
  return (
    <Card title="First sightings" aside={all}>
      <OfToday today={today}>
        {({ first_sightings: flights, timezone }) => (
          <Table
            rows={flights}
            keyOf={(flight) => flight._id}
            empty={
              <Empty title="None today so far">
                An airframe is listed here when its first flight is archived.
              </Empty>
            }
            columns={[
              { head: "Airframe", class: "text", cell: airframe },
              { head: "Flight", class: "text", cell: (flight) => <FlightLink flight={flight} /> },
              timeColumn(timezone, (flight: BriefFlight) => flight),
            ]}
          />
        )}
      </OfToday>
    </Card>
  );
}

export function RareTypes({ today }: Props): VNode {
  const { first_sightings = [], emergencies = [], farthest } = today.data ?? {};
  const hasTypes = [...first_sightings, ...emergencies, farthest?.flight]
    .some((flight) => flight?.aircraft.type_designator);
  const waiting = (
    <Empty title="Too early to tell">
      <p>This list waits for a week of flights, of which a few hundred have a known type.</p>
      {!hasTypes && <NeedsReference what="Types" kind="aircraft" />}
    </Empty>
  );
  return (
    <Card title="Rare types">
      <OfToday today={today}>
        {({ rare_types: types, timezone }) => (
          <Table
            rows={types ?? []}
            keyOf={({ type }) => type}
            empty={types
              ? (
                <Empty title="None today so far">
                  A type is listed here if it hardly came in the last {RARE_DAYS} days.
                </Empty>
              )
              : waiting}
            columns={[
              {
                head: "Type",
                class: "text",
                cell: ({ type, flight }) => (
                  <Noted note={flight.aircraft.manufacturer_model}>
                    <a href={href("history", null, { type })}>{type}</a>
                  </Noted>
                ),
              },
              { head: "Flight", class: "text", cell: ({ flight }) => <FlightLink flight={flight} /> },
              {
                head: `${RARE_DAYS} days before`,
                class: "number heard",
                cell: ({ flights_before: flights }) => flights > 0 ? amount(flights, "flights") : "None",
              },
              timeColumn(timezone, ({ flight }: RareType) => flight),
            ]}
          />
        )}
      </OfToday>
    </Card>
  );
}

/** "Squawk 7700, medical". */
export function emergencyText(squawks: (string | null)[], declared?: string | null): string {
  const codes = EMERGENCY_SQUAWKS.filter((code) => squawks.includes(code));
  const parts = [codes.length > 0 && `squawk ${codes.join(" and ")}`, declared && words(declared)];
  return capital(parts.filter(Boolean).join(", ") || "declared by ADS-B");
}

export function Emergencies({ today, live }: Props & { live: Plane[] }): VNode {
  const { data } = today;
  const rows = [
    ...live.map((plane) => ({
      link: href("map", plane.hex),
      name: plane.name,
      about: plane.type,
      what: emergencyText([plane.squawk]),
      when: <Badge tone="bad">Now</Badge>,
    })),
    ...data?.emergencies.map((flight) => ({
      link: href("history", flight._id),
      name: flightName(flight),
      about: aircraftText(flight),
      what: emergencyText([flight.squawk, ...flight.squawks], flight.emergency),
      when: localMinute(flight.first_message, data.timezone).slice(11),
    })) ?? [],
  ];
  const none = (
    <OfToday today={today}>
      {() => (
        <Empty title="None today">
          A flight that declares one, or squawks 7500, 7600 or 7700, appears here at once.
        </Empty>
      )}
    </OfToday>
  );
  return (
    <Card
      title="Emergencies"
      aside={Boolean(data?.emergencies.length) && searchLink(data!, { emergency: "true" }, "In the history")}
    >
      <Table
        rows={rows}
        keyOf={({ link }) => link}
        empty={none}
        columns={[
          {
            head: "Flight",
            class: "text",
            cell: (row) => (
              <Noted note={row.about}>
                <a href={row.link}>{row.name}</a>
              </Noted>
            ),
          },
          { head: "Emergency", class: "text", cell: (row) => row.what },
          { head: "Heard", class: "number", cell: (row) => row.when },
        ]}
      />
    </Card>
  );
}
