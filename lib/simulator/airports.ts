/** The simulated airports. Each has one runway, which is used in one direction. */
import type { Coordinates } from "../protocol/frame.ts";
import { bearingDeg, METRES_PER_FOOT, METRES_PER_NM, travel } from "../protocol/sphere.ts";
import type { Weather } from "./weather.ts";

export interface Airport {
  ident: string;
  /** Where the runway begins. */
  threshold: Coordinates;
  /** From true north: 10, 20, and so on to 360. */
  runwayDeg: number;
  /** Barometric, as a path's altitudes are. */
  elevationFt: number;
  lengthFt: number;
  widthFt: number;
}

/** A place `aheadNm` along the runway's line from its threshold, and `asideNm` to the right of that. */
export function beside(airport: Airport, aheadNm: number, asideNm = 0): Coordinates {
  return travel(travel(airport.threshold, airport.runwayDeg, aheadNm), airport.runwayDeg + 90, asideNm);
}

/** A runway's number, from "01" to "36". */
export function runwayIdent(headingDeg: number): string {
  return String(headingDeg / 10 % 36 || 36).padStart(2, "0");
}

const END_COLUMNS = [
  "ident",
  "latitude_deg",
  "longitude_deg",
  "elevation_ft",
  "heading_degT",
  "displaced_threshold_ft",
];
const COLUMNS = [
  ...["id", "airport_ref", "airport_ident", "length_ft", "width_ft", "surface", "lighted", "closed"],
  ...["le", "he"].flatMap((end) => END_COLUMNS.map((column) => `${end}_${column}`)),
];

type Cell = string | number | null;

/** The cells of both ends. The end with the lower number comes first. */
function endCells(airport: Airport, weather: Weather): Cell[] {
  const { threshold, runwayDeg } = airport;
  const farEnd = beside(airport, airport.lengthFt * METRES_PER_FOOT / METRES_PER_NM);
  const cellsOf = (from: Coordinates, to: Coordinates, nominalDeg: number): Cell[] => [
    runwayIdent(nominalDeg),
    Number(from.latitude.toFixed(6)),
    Number(from.longitude.toFixed(6)),
    Math.round(weather.heightMslFt(airport.elevationFt)),
    Math.round((bearingDeg(from, to) + 360) * 10) % 3_600 / 10 || 360,
    null,
  ];
  const inUse = cellsOf(threshold, farEnd, runwayDeg);
  const opposite = cellsOf(farEnd, threshold, runwayDeg + 180);
  return runwayDeg <= 180 ? [...inUse, ...opposite] : [...opposite, ...inUse];
}

/** In the layout of OurAirports' runways.csv. The weather gives the elevations above sea level. */
export function runwaysCsv(airports: readonly Airport[], weather: Weather): string {
  const rows = airports.map((airport, at): Cell[] => {
    const { ident, lengthFt, widthFt } = airport;
    return [at + 1, at + 1, ident, lengthFt, widthFt, "ASP", 1, 0, ...endCells(airport, weather)];
  });
  return csvOf([COLUMNS, ...rows]);
}

/** Writes CSV without escaping, which will do for the simulator's own texts: none has a quotation mark. */
export function csvOf(rows: readonly (readonly Cell[])[]): string {
  const textOf = (cell: Cell): string => typeof cell === "string" ? `"${cell}"` : String(cell ?? "");
  return rows.map((cells) => `${cells.map(textOf).join(",")}\n`).join("");
}
