import type { VNode } from "preact";
import { isEmergency } from "../../lib/protocol/console.ts";
import type { FlightSummary } from "../../lib/protocol/flight.ts";
import type { ListedFlight } from "../../lib/protocol/history.ts";
import type { BriefFlight } from "../../lib/protocol/statistics.ts";
import { count, duration, secondsBetween, UNKNOWN } from "../app/format.ts";
import { chosenZone, localTime } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { MarkSign } from "../map/mark_sign.tsx";
import { type Children, Tags } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { type Column, type Pointing, Table } from "../ui/table.tsx";
import { OutlineSign } from "./outline.tsx";

export function flightName({ ident, aircraft }: Pick<FlightSummary, "ident" | "aircraft">): string {
  return ident ?? aircraft.registration ?? aircraft.icao_hex;
}

export function routeOf(
  { origin, destination }: Pick<FlightSummary, "origin" | "destination">,
): string | null {
  if (origin && destination) return `${origin} → ${destination}`;
  return origin ? `From ${origin}` : destination && `To ${destination}`;
}

/** "British Airways · A319 · G-DBCJ", as far as it is known. */
export function aircraftText({ operator, aircraft, ident }: BriefFlight): string {
  return [operator?.name, aircraft.type_designator, ident && aircraft.registration].filter(Boolean).join(
    " · ",
  );
}

/** A link to the flight's page, with the flight's signs and its note. `query` is added to the link. */
export function FlightLink(
  { flight, query }: { flight: BriefFlight; query?: Record<string, string> },
): VNode {
  const mark = isEmergency(flight) ? "emergency" : flight.aircraft.military ? "military" : null;
  return (
    <>
      <a href={href("history", flight._id, query)}>{flightName(flight)}</a>{" "}
      {flight.starred && (
        <span class="starred" role="img" aria-label="Starred">
          <Icon name="star" />
        </span>
      )} <MarkSign mark={mark} /> <OutlineSign flight={flight} />{" "}
      {flight.in_progress && <span class="tag position">in progress</span>}
      {flight.note && <div class="note excerpt" title={flight.note}>{flight.note}</div>}
    </>
  );
}

/** A link to the airframe's page. Without children, the link shows the ICAO address. */
export function AirframeLink({ hex, children }: Children & { hex: string }): VNode {
  return <a href={href("airframes", hex)} title="This airframe's page">{children ?? hex}</a>;
}

/** The flight's link, with a line about the aircraft below. A phone has room only for the aircraft's type. */
export function FlightCell(props: Parameters<typeof FlightLink>[0]): VNode {
  return (
    <>
      <FlightLink {...props} />
      <div class="note phone-only">{props.flight.aircraft.type_designator}</div>
      <div class="note extra">{aircraftText(props.flight)}</div>
    </>
  );
}

/**
 * A column marked `full` is left out of a brief table. The class "minor" hides a column first when the table is
 * narrow.
 */
const COLUMNS: (Column<FlightSummary> & { full?: true })[] = [
  {
    head: "For",
    class: "number",
    cell: (one) => duration(secondsBetween(one.first_message, one.last_message)),
  },
  {
    head: "Address",
    class: "extra code address",
    cell: ({ aircraft }) => <AirframeLink hex={aircraft.icao_hex} />,
  },
  { head: "Route", class: "extra", full: true, cell: (flight) => routeOf(flight) ?? UNKNOWN },
  { head: "Squawk", class: "extra code minor", full: true, cell: (flight) => flight.squawk ?? UNKNOWN },
  { head: "Frames", class: "number extra minor", cell: (flight) => count(flight.total_messages) },
  {
    head: "Rules",
    class: "extra",
    full: true,
    cell: ({ matched_rules: names }) => names.length > 0 ? <Tags names={names} /> : UNKNOWN,
  },
];

interface FlightTableProps {
  flights: ListedFlight[];
  zone?: string;
  empty?: VNode;
  /** Makes the table fit half a page, and gives each flight's end in place of its start. */
  brief?: boolean;
  /** Leaves out what every flight of one airframe shares. */
  ofOneAirframe?: boolean;
  pointing?: Pointing;
}

export function FlightTable(
  { flights, zone = chosenZone(), brief, ofOneAirframe, ...table }: FlightTableProps,
): VNode {
  const columns: Column<ListedFlight>[] = [
    {
      head: "Flight",
      class: "text",
      cell: (flight) =>
        brief || ofOneAirframe ? <FlightLink flight={flight} /> : <FlightCell flight={flight} />,
    },
    {
      head: `${brief ? "Last" : "First"} heard (${zone})`,
      class: "heard",
      cell: (flight) => localTime(brief ? flight.last_message : flight.first_message, zone),
    },
    // Without reference data or rules, half of the columns would hold nothing but dashes.
    ...COLUMNS.filter(({ full, cell }) => !full || (!brief && flights.some((one) => cell(one) !== UNKNOWN))),
  ];
  const shown = columns.filter(({ head }) => !ofOneAirframe || head !== "Address");
  return <Table rows={flights} keyOf={(flight) => flight._id} columns={shown} {...table} />;
}
