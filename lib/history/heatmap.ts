/** Counts, for each cell of the map, the flights of a search that crossed the cell. */
import { BLOCK_ROWS } from "../archive/columns.ts";
import { type Path, Point } from "../archive/path.ts";
import { sumOf } from "../protocol/extremes.ts";
import type { HeatCell, Heatmap } from "../protocol/history.ts";
import {
  type Bounds,
  coordinatesOf,
  distanceNm,
  METRES_PER_NM,
  widthDegOf,
  wrapDeg,
} from "../protocol/sphere.ts";
import { rounded } from "../protocol/tracks.ts";
import { slicer } from "../runtime/wait.ts";
import type { Inquiry } from "./inquiry.ts";
import { boxOf, MomentFinder } from "./moments.ts";
import { circleAt, type Place } from "./place.ts";
import { Sieve } from "./sieve.ts";

export const [LEAST_CELL_DEG, GREATEST_CELL_DEG] = [0.0005, 10];
const USUAL_CELL_DEG = 0.01;
/** With bounds, the cells are made so that about this many lie side by side. */
const CELLS_ACROSS = 120;
/** Cells are made larger until there are no more than this. */
const MAX_CELLS = 20_000;
/** A wider search is sampled evenly. */
const [MAX_FLIGHTS, MAX_BLOCKS] = [20_000, 500];

/** A circle that holds the bounds. Null where the bounds are so wide that a circle would leave out little. */
function circleAround(bounds: Bounds): Place | null {
  const [south, west, north] = bounds;
  if (widthDegOf(bounds) > 90) return null;
  const centre = { latitude: (south + north) / 2, longitude: wrapDeg(west + widthDegOf(bounds) / 2) };
  const cornersNm = [south, north].map((latitude) => distanceNm(centre, { latitude, longitude: west }));
  return circleAt(centre, 1.1 * Math.max(...cornersNm) * METRES_PER_NM);
}

class Grid {
  /** A number for the flight in hand. Each cell remembers the last one, so that a flight counts once in a cell. */
  flight = 0;
  readonly #cells = new Map<number, { flights: number; lastFlight: number }>();
  readonly #columns: number;

  constructor(readonly cellDeg: number, private readonly bounds?: Bounds) {
    this.#columns = Math.ceil(360 / cellDeg);
  }

  get size(): number {
    return this.#cells.size;
  }

  /** Walks from cell to cell along a stretch of a leg. */
  cross(points: Path, from: number, to: number, low: number, high: number): void {
    const [start, end] = [low, high].map((share) => {
      const at = (axis: number): number =>
        points[from + axis] + (points[to + axis] - points[from + axis]) * share;
      return coordinatesOf(at(Point.X), at(Point.Y), at(Point.Z));
    });
    const { cellDeg } = this;
    const [x, y] = [(start.longitude + 180) / cellDeg, (start.latitude + 90) / cellDeg];
    const [east, north] = [
      wrapDeg(end.longitude - start.longitude) / cellDeg,
      (end.latitude - start.latitude) / cellDeg,
    ];
    let [column, row] = [Math.floor(x), Math.floor(y)];
    while (true) {
      this.#count(column, row);
      const eastShare = east === 0 ? Infinity : (column + Number(east > 0) - x) / east;
      const northShare = north === 0 ? Infinity : (row + Number(north > 0) - y) / north;
      if (Math.min(eastShare, northShare) >= 1 || this.size > MAX_CELLS) return;
      if (eastShare < northShare) column += Math.sign(east);
      else row += Math.sign(north);
    }
  }

  cells(): HeatCell[] {
    return [...this.#cells].map(([key, { flights }]) => ({
      latitude: rounded((Math.floor(key / this.#columns) + 0.5) * this.cellDeg - 90, 1e6)!,
      longitude: rounded((key % this.#columns + 0.5) * this.cellDeg - 180, 1e6)!,
      flights,
    }));
  }

  #count(unwrapped: number, row: number): void {
    const { bounds, cellDeg } = this;
    const column = (unwrapped + this.#columns) % this.#columns;
    if (bounds) {
      const eastOfWestDeg = ((column + 1) * cellDeg + 180 - bounds[1]) % 360;
      const northDeg = (row + 1) * cellDeg - 90;
      if (
        northDeg < bounds[0] || northDeg - cellDeg > bounds[2] || eastOfWestDeg > widthDegOf(bounds) + cellDeg
      ) return;
    }
    const key = row * this.#columns + column;
    const cell = this.#cells.get(key);
    if (!cell) this.#cells.set(key, { flights: 1, lastFlight: this.flight });
    else if (cell.lastFlight !== this.flight) {
      cell.flights++;
      cell.lastFlight = this.flight;
    }
  }
}

/** At most `count` of the items, evenly spaced. */
function evenly<Item>(items: readonly Item[], count: number): readonly Item[] {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, at) => items[Math.floor((at + 0.5) * items.length / count)]);
}

type BlockFits = [block: number, fits: Uint8Array];
type BlockRows = [block: number, rows: readonly number[]];

function countOf(blocks: readonly BlockFits[]): number {
  let count = 0;
  for (const [, fits] of blocks) for (let row = 0; row < BLOCK_ROWS; row++) count += fits[row];
  return count;
}

/**
 * Counts the sample's flights in the grid, and returns false if that takes too many cells. A flight is drawn wherever
 * it fits the question's heights and times.
 */
async function draw(
  inquiry: Inquiry,
  sample: readonly BlockRows[],
  grid: Grid,
  bounds?: Bounds,
): Promise<boolean> {
  const conditions = { ...inquiry.question, place: bounds ? circleAround(bounds) : null };
  const box = boxOf(conditions);
  let points: Path;
  const finder = new MomentFinder(
    conditions,
    (from, to, low, high) => grid.cross(points, from, to, low, high),
  );
  const pause = slicer();
  for (const [block, rows] of sample) {
    for (const runs of Map.groupBy(inquiry.runsOf(block, rows, box), ({ row }) => row).values()) {
      grid.flight++;
      for (const run of runs) {
        points = run.points;
        finder.search(points, points.length);
      }
      if (grid.size > MAX_CELLS) return false;
      await pause();
    }
    await pause();
  }
  return true;
}

export async function heatmapOf(inquiry: Inquiry, bounds?: Bounds, wantedCellDeg?: number): Promise<Heatmap> {
  const blocks: BlockFits[] = [];
  await inquiry.scan(new Sieve(inquiry.question, { needsPoints: true }), ({ block }, fits) => {
    if (fits.includes(1)) blocks.push([block, fits.slice()]);
  });
  const read = evenly(blocks, MAX_BLOCKS);
  const share = Math.min(1, MAX_FLIGHTS / countOf(read));
  let seen = 0;
  const sample = read.map(([block, fits]): BlockRows => {
    const rows: number[] = [];
    for (let row = 0; row < BLOCK_ROWS; row++) {
      if (fits[row] === 0) continue;
      // A flight is taken whenever the running total of the shares passes a whole number.
      if (Math.floor(seen * share) < Math.floor((seen + 1) * share)) rows.push(row);
      seen++;
    }
    return [block, rows];
  });
  const spanDeg = bounds && Math.max(bounds[2] - bounds[0], widthDegOf(bounds));
  // The size is the usual one doubled or halved, so that the cells stay where they are while a map is dragged.
  const doublings = spanDeg ? Math.ceil(Math.log2(spanDeg / CELLS_ACROSS / USUAL_CELL_DEG)) : 0;
  const fittingDeg = USUAL_CELL_DEG * 2 ** doublings;
  let grid = new Grid(wantedCellDeg ?? Math.max(USUAL_CELL_DEG / 16, fittingDeg), bounds);
  while (!await draw(inquiry, sample, grid, bounds)) grid = new Grid(grid.cellDeg * 2, bounds);
  const counted = sumOf(sample, ([, rows]) => rows.length);
  return { cells: grid.cells(), cell_deg: grid.cellDeg, total: countOf(blocks), counted };
}
