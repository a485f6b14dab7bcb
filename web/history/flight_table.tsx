/** The table of flights that the history, the overview and an airframe's page share. */
import type { VNode } from "preact";
import type { FlightSummary } from "../../lib/protocol/flight.ts";
import type { ListedFlight } from "../../lib/protocol/history.ts";
import { count, duration, secondsBetween, UNKNOWN } from "../app/format.ts";
import { chosenZone, localTime } from "../app/local_time.ts";
import { Tags } from "../ui/basics.tsx";
import { type Column, type Pointing, Table } from "../ui/table.tsx";
import { AirframeLink, FlightCell, FlightLink } from "./flight_links.tsx";
import { routeOf } from "./flight_words.ts";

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
