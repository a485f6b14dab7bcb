import type { FlightSummary } from "../protocol/flight.ts";
import { parseTime, US_PER_SECOND } from "../protocol/time.ts";

function durationOf(flight: FlightSummary): string {
  const seconds = Math.round(
    (parseTime(flight.last_message) - parseTime(flight.first_message)) / US_PER_SECOND,
  );
  const twoDigits = (value: number): string => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

/** Widths are fixed, so that rows can be printed as they are found. A negative one aligns to the right. */
const COLUMNS: [
  heading: string,
  width: number,
  cell: (flight: FlightSummary) => string | null | undefined,
][] = [
  ["FIRST HEARD (UTC)", 19, (flight) => flight.first_message.slice(0, 19).replace("T", " ")],
  ["DURATION", -8, durationOf],
  ["ICAO", 7, (flight) => flight.aircraft.icao_hex],
  ["IDENT", 8, (flight) => flight.ident],
  ["REG", 10, (flight) => flight.aircraft.registration],
  ["TYPE", 4, (flight) => flight.aircraft.type_designator],
  ["ROUTE", 9, (flight) => flight.origin && `${flight.origin}-${flight.destination}`],
  ["FRAMES", -7, (flight) => String(flight.total_messages)],
  ["ID", 36, (flight) => flight._id],
  ["RULES", 0, (flight) => flight.matched_rules.join(",")],
];

function line(cells: string[]): string {
  const padded = COLUMNS.map(([, width], at) =>
    width < 0 ? cells[at].padStart(-width) : cells[at].padEnd(width)
  );
  // A terminal would obey control characters.
  return `${padded.join("  ").replace(/\p{Cc}/gu, "?").trimEnd()}\n`;
}

export const TABLE_HEADER: string = line(COLUMNS.map(([heading]) => heading));

export function tableRow(flight: FlightSummary): string {
  return line(COLUMNS.map(([, , cell]) => cell(flight) || "-"));
}
