/** Statistics as text for a terminal. */
import { amount, count } from "../protocol/phrases.ts";
import { RECORD_NAMES, type RecordName, type Statistics } from "../protocol/statistics.ts";

const UNITS: Record<RecordName, string> = {
  farthest: "m",
  highest: "ft barometric",
  fastest: "kt",
  lowest: "ft above sea level, else barometric",
};

/** Numbers align to the right. Nothing is printed of a table without rows. */
function table(headings: string[], rows: (string | number)[][]): string[] {
  if (rows.length === 0) return [];
  // A terminal would obey control characters.
  const texts = [headings, ...rows].map((row) =>
    row.map((cell) => typeof cell === "number" ? count(cell) : cell.replace(/\p{Cc}/gu, "?"))
  );
  const widths = headings.map((_, column) =>
    texts.reduce((most, row) => Math.max(most, row[column].length), 0)
  );
  const padded = (text: string, column: number): string =>
    typeof rows[0][column] === "number" ? text.padStart(widths[column]) : text.padEnd(widths[column]);
  return ["", ...texts.map((row) => row.map(padded).join("  ").trimEnd())];
}

export function textOf(statistics: Statistics): string {
  const { flights, aircraft, new_aircraft, timezone, by_day, by_hour, records } = statistics;
  if (flights === 0) return "no flight began in that period\n";
  const lines = [
    `${amount(flights, "flights")} of ${count(aircraft)} aircraft, ${count(new_aircraft)} of them new; ` +
    `days and hours in ${timezone}`,
    ...table(
      ["DAY", "FLIGHTS", "AIRCRAFT", "NEW"],
      by_day.map((day) => [day.date, day.flights, day.aircraft, day.new_aircraft]),
    ),
    ...table(
      ["HOUR", "FLIGHTS", "AIRCRAFT"],
      by_hour.map((hour) => [`${String(hour.hour).padStart(2, "0")}:00`, hour.flights, hour.aircraft]),
    ),
    ...table(["TYPE", "FLIGHTS"], statistics.types.map((one) => [one.type, one.flights])),
    ...table(
      ["OPERATOR", "FLIGHTS", "NAME"],
      statistics.operators.map((one) => [one.designator, one.flights, one.name ?? ""]),
    ),
    ...table(["COUNTRY", "FLIGHTS"], statistics.countries.map((one) => [one.country, one.flights])),
    ...table(
      ["ROUTE", "FLIGHTS"],
      statistics.routes.map((one) => [`${one.origin}-${one.destination}`, one.flights]),
    ),
    ...table(
      ["RECORD", "VALUE", "", "ICAO", "IDENT", "ID"],
      RECORD_NAMES.flatMap((name) => {
        const { value, flight } = records[name] ?? {};
        return flight
          ? [[name, value!, UNITS[name], flight.aircraft.icao_hex, flight.ident ?? "-", flight._id]]
          : [];
      }),
    ),
  ];
  return `${lines.join("\n")}\n`;
}
