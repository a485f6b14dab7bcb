/** Reads a row of OurAirports' runways.csv. */
import type { Coordinates } from "../protocol/frame.ts";
import { METRES_PER_FOOT, METRES_PER_NM, metresBetween, travel } from "../protocol/sphere.ts";
import { rounded } from "../protocol/tracks.ts";
import { AIRPORT_IDENT, coordinatesIn, decimalIn, quoted } from "./cells.ts";
import type { StoredRunway, StoredRunwayEnd } from "./entries.ts";
import type { Cells, Layout } from "./rows.ts";
import { runwayField } from "./runways.ts";
import type { Entry } from "./sorted_run.ts";

const ENDS = ["le", "he"] as const;
/** A shorter runway is a helipad, and a longer runway has a wrong coordinate or is a stretch of water. */
const [SHORTEST_M, LONGEST_M] = [100, 8_000];
const MAX_FEET = 100_000;

export const RUNWAY_LAYOUT: Layout = {
  headings: {
    airport: ["airportident"],
    length: ["lengthft"],
    closed: ["closed"],
    ...Object.fromEntries(ENDS.flatMap((end) => [
      [`${end}Ident`, [`${end}ident`]],
      [`${end}Latitude`, [`${end}latitudedeg`]],
      [`${end}Longitude`, [`${end}longitudedeg`]],
      [`${end}Elevation`, [`${end}elevationft`]],
      [`${end}Heading`, [`${end}headingdegt`]],
    ])),
  },
  required: ["airport", ...ENDS.flatMap((end) => [`${end}Ident`, `${end}Latitude`, `${end}Longitude`])],
};

/** A spreadsheet may group the thousands, and no length or elevation has three decimals. */
function feetIn(cell: string): number | null {
  return decimalIn(cell.replace(/(?<=\d)[,.' ](?=\d{3}$)/, ""), MAX_FEET);
}

/** Null for an end without coordinates, and otherwise the place or why there is none. */
function placeOf(cells: Cells, end: string): Coordinates | string | null {
  const [north, east] = [cells[`${end}Latitude`], cells[`${end}Longitude`]];
  return north === "" || east === "" ? null : coordinatesIn(north, east);
}

/** Where the runway ends, if the row has the heading and the length from this end. */
function farEndOf(cells: Cells, end: string, place: Coordinates | null): Coordinates | null {
  const [headingDeg, lengthFt] = [decimalIn(cells[`${end}Heading`], 360), feetIn(cells.length)];
  if (!place || headingDeg === null || lengthFt === null) return null;
  return travel(place, headingDeg, lengthFt * METRES_PER_FOOT / METRES_PER_NM);
}

function storedEnd(cells: Cells, end: string, { latitude, longitude }: Coordinates): StoredRunwayEnd {
  // A spreadsheet drops the zero of 09.
  const ident = cells[`${end}Ident`].toUpperCase().replace(/^\d$/, "0$&").slice(0, 8);
  return [ident, rounded(latitude, 1e6)!, rounded(longitude, 1e6)!, feetIn(cells[`${end}Elevation`])];
}

/** Gives no entry for a runway that is closed or has no coordinates. Most published runways have none. */
export function runwayEntries(cells: Cells): Entry[] | string {
  const airport = cells.airport.toUpperCase();
  if (!AIRPORT_IDENT.test(airport)) return `${quoted(airport)} is not an airport's ident`;
  if (/^(1|true|yes)$/i.test(cells.closed)) return [];
  const [low, high] = ENDS.map((end) => placeOf(cells, end));
  if (typeof low === "string") return low;
  if (typeof high === "string") return high;
  const [one, other] = [low ?? farEndOf(cells, "he", high), high ?? farEndOf(cells, "le", low)];
  if (!one || !other) return [];
  const lengthM = metresBetween(one, other);
  if (lengthM < SHORTEST_M || lengthM > LONGEST_M) return [];
  const runway: StoredRunway = [airport, storedEnd(cells, "le", one), storedEnd(cells, "he", other)];
  return [[runwayField(one), JSON.stringify(runway)]];
}
