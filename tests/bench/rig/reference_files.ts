import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import { csvOf } from "../../../lib/simulator/airports.ts";
import { referenceFilesOf } from "../../../lib/simulator/demo/files.ts";
import { Region } from "../../../lib/simulator/demo/region.ts";
import { DEFAULT_CENTRE } from "../../../lib/simulator/traffic.ts";
import { tempFolder } from "../../support/temp.ts";
import type { Tape } from "./tape.ts";

const TYPES = [
  "A320;00;AIRBUS A-320",
  "C172;00;CESSNA 172 Skyhawk",
  "B738;00;BOEING 737-800",
  "H60;10;SIKORSKY UH-60",
];

export const hexOf = (row: number): string => formatAddress(0x100000 + row * 19);
export const registrationOf = (row: number): string => `N${row.toString(36).toUpperCase().padStart(5, "1")}`;

/** A file in the layout of tar1090-db's aircraft.csv.gz. Its first rows are for the `known` addresses. */
export function writeAircraft(rows: number, known: readonly string[] = []): string {
  const line = (row: number): string =>
    `${known[row] ?? hexOf(row)};${registrationOf(row)};${TYPES[row % TYPES.length]};${
      1970 + row % 55
    };OWNER ${row} LLC;\n`;
  const path = join(tempFolder(), "aircraft.csv.gz");
  Deno.writeFileSync(path, gzipSync(Array.from({ length: rows }, (_, row) => line(row)).join("")));
  return path;
}

/** The path of a file for each kind of reference data. Every flight of the tape has an aircraft and a route. */
export function writeReferenceFor(tape: Tape, aircraftRows: number): Record<string, string> {
  const region = new Region(DEFAULT_CENTRE);
  const { operators, airports } = referenceFilesOf(region);
  const hexes = tape.flights.map(({ icaoHex }) => icaoHex);
  const route = `${region.stops[0].ident}-${region.stops.at(-1)!.ident}`;
  const write = (name: string, text: string): string => {
    const path = join(tempFolder(), name);
    Deno.writeTextFileSync(path, text);
    return path;
  };
  return {
    aircraft: writeAircraft(aircraftRows, hexes),
    operators: write("airlines.csv", operators["airlines.csv"]),
    airports: write("airports.csv", airports["airports.csv"]),
    runways: write("runways.csv", tape.runwaysCsv),
    routes: write(
      "routes.csv",
      csvOf([["Callsign", "AirportCodes"], ...tape.flights.map(({ callsign }) => [callsign, route])]),
    ),
    watchlist: write("watchlist.txt", hexes.slice(0, 10).join("\n")),
  };
}
