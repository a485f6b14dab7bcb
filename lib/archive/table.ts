import type { FlightSummary } from "../protocol/flight.ts";
import { parseTime, US_PER_SECOND } from "../protocol/time.ts";
import { type ListedFlight } from "../protocol/history.ts";

function durationOf(flight: FlightSummary): string {
  const seconds = Math.round(
    (parseTime(flight.last_message) - parseTime(flight.first_message)) / US_PER_SECOND,
  );
  const twoDigits = (value: number): string => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

/** Widths are fixed, so that rows can be printed as they are found. A negative width aligns to the right. */
type Column = [heading: string, width: number, cell: (flight: ListedFlight) => string | null | undefined];

const COLUMNS: Column[] = [
  ["FIRST HEARD (UTC)", 19, (flight) => flight.first_message.slice(0, 19).replace("T", " ")],
  ["DURATION", -8, durationOf],
  ["ICAO", 7, (flight) => flight.aircraft.icao_hex],
  ["IDENT", 8, (flight) => flight.ident],
  ["REG", 10, (flight) => flight.aircraft.registration],
  ["TYPE", 4, (flight) => flight.aircraft.type_designator],
  [
    "ROUTE",
    9,
    ({ origin, destination }) => (origin ?? destination) && `${origin ?? "?"}-${destination ?? "?"}`,
  ],
  ["FRAMES", -7, (flight) => String(flight.total_messages)],
  ["ID", 36, (flight) => flight._id],
  ["RULES", 0, (flight) => flight.matched_rules.join(",")],
];

function heightOf({ closest }: ListedFlight): string | undefined {
  if (closest?.on_ground) return "ground";
  // A barometric altitude is marked, since the weather moves it by hundreds of feet.
  return closest?.altitude_msl?.toString() ?? closest?.altitude?.toString().concat("b");
}

const PASS_COLUMNS: Column[] = [
  ["CLOSEST (UTC)", 19, ({ closest }) => closest?.timestamp.slice(0, 19).replace("T", " ")],
  ["METRES", -7, ({ closest }) => closest?.distance_m.toString()],
  ["BEARING", -7, ({ closest }) => closest?.bearing.toString()],
  ["FEET", -7, heightOf],
  ...COLUMNS.filter(([heading]) => !["FIRST HEARD (UTC)", "DURATION", "FRAMES"].includes(heading)),
];

function line(columns: Column[], textOf: (column: Column) => string): string {
  const padded = columns.map((column) =>
    column[1] < 0 ? textOf(column).padStart(-column[1]) : textOf(column).padEnd(column[1])
  );
  // A terminal would obey control characters.
  return `${padded.join("  ").replace(/\p{Cc}/gu, "?").trimEnd()}\n`;
}

export const TABLE_HEADER: string = line(COLUMNS, ([heading]) => heading);
/** For flights that have `closest`. */
export const PASS_TABLE_HEADER: string = line(PASS_COLUMNS, ([heading]) => heading);

export function tableRow(flight: ListedFlight): string {
  return line(flight.closest ? PASS_COLUMNS : COLUMNS, ([, , cell]) => cell(flight) || "-");
}
