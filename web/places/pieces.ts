/** How the world's towns and airports are cut into small files. The build and the browser both follow this. Pure. */
import type { Coordinates } from "../../lib/protocol/frame.ts";

export interface Place extends Coordinates {
  name: string;
  /** Ten times the logarithm of a town's population: 30 is a thousand people. An airport has a town's rank. */
  rank: number;
  /** An airport's ICAO and IATA codes, with a space between them. Blank for a town. */
  codes: string;
  /** A town's state, or the town that an airport serves. */
  region: string;
  /** ISO 3166-1. */
  country: string;
}

/** The index is the only file whose name has no hash of its content. */
export const INDEX_FILE = "places.json";

export interface PlaceIndex {
  version: string;
  /** The keys of the map's pieces, followed by those of the search's pieces. An empty piece has no key and no file. */
  keys: string[];
}

export function fileOf(version: string, key: string): string {
  return `places-${version}-${key}.json`;
}

/**
 * A place belongs to the first tier whose `minRank` it reaches. A tier of less important places has smaller squares.
 */
export const TIERS = [
  { minRank: 55, squareDeg: 360 },
  { minRank: 42, squareDeg: 20 },
  { minRank: 0, squareDeg: 5 },
];

function keyOf(tier: number, row: number, column: number): string {
  return `map${tier}-${row}-${column}`;
}

export function mapKeyOf({ rank, latitude, longitude }: Place): string {
  const tier = TIERS.findIndex(({ minRank }) => rank >= minRank);
  const { squareDeg } = TIERS[tier];
  return keyOf(
    tier,
    Math.floor((latitude + 90) / squareDeg),
    Math.floor((longitude + 180) % 360 / squareDeg),
  );
}

/** In degrees. West and east may lie beyond the antimeridian. */
export interface Box {
  south: number;
  west: number;
  north: number;
  east: number;
}

/** The squares that a box touches, counted from the south pole and the antimeridian. */
export function squaresIn(box: Box, squareDeg: number): [row: number, column: number][] {
  const columns = 360 / squareDeg;
  const [firstRow, lastRow] = [box.south, box.north].map((degrees) => Math.floor((degrees + 90) / squareDeg));
  const [first, last] = [box.west, box.east].map((degrees) => Math.floor((degrees + 180) / squareDeg));
  const squares: [number, number][] = [];
  for (let row = firstRow; row <= lastRow; row++) {
    for (let column = first; column <= Math.min(last, first + columns - 1); column++) {
      squares.push([row, (column % columns + columns) % columns]);
    }
  }
  return squares;
}

/** The pieces that have every place in the box from `minRank` up. */
export function mapKeysIn(box: Box, minRank: number): string[] {
  const lastTier = TIERS.findIndex((tier) => minRank >= tier.minRank);
  return TIERS.slice(0, lastTier + 1).flatMap(({ squareDeg }, tier) =>
    squaresIn(box, squareDeg).map(([row, column]) => keyOf(tier, row, column))
  );
}

/** The tier of a piece of the map, and the middle of its square. */
export function squareOf(key: string): Coordinates & { tier: number } {
  const [tier, row, column] = key.match(/\d+/g)!.map(Number);
  const { squareDeg } = TIERS[tier];
  return { tier, latitude: (row + 0.5) * squareDeg - 90, longitude: (column + 0.5) * squareDeg - 180 };
}

/**
 * A piece as it is stored. Each field has its own list, and each position is the difference from the place before,
 * because gzip packs that form best.
 */
export type Columns = [
  names: string[],
  stepsNorth: number[],
  stepsEast: number[],
  ranks: number[],
  codes: string[],
  regions: string[],
  countries: string[],
];

/** With this step, a position is accurate to about 200 m. */
const STEPS_PER_DEGREE = 250;

export function columnsOf(unsorted: Place[]): Columns {
  const places = unsorted.toSorted((one, other) => one.latitude - other.latitude);
  const stepsOf = (side: keyof Coordinates): number[] =>
    places.map((place) => Math.round(place[side] * STEPS_PER_DEGREE))
      .map((steps, at, all) => steps - (all[at - 1] ?? 0));
  return [
    places.map(({ name }) => name),
    stepsOf("latitude"),
    stepsOf("longitude"),
    places.map(({ rank }) => rank),
    places.map(({ codes }) => codes),
    places.map(({ region }) => region),
    places.map(({ country }) => country),
  ];
}

export function placesOf([names, stepsNorth, stepsEast, ranks, codes, regions, countries]: Columns): Place[] {
  let [north, east] = [0, 0];
  return names.map((name, at) => {
    north += stepsNorth[at];
    east += stepsEast[at];
    return {
      name,
      latitude: north / STEPS_PER_DEGREE,
      longitude: east / STEPS_PER_DEGREE,
      rank: ranks[at],
      codes: codes[at],
      region: regions[at],
      country: countries[at],
    };
  });
}
