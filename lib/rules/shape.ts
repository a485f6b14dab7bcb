import type { LonLat } from "./area.ts";

const EDGES_PER_RUN = 24;
/** Farther boundaries make no difference to how long a result is trusted. */
const MAX_CLEARANCE_DEG = 1;

interface Box {
  west: number;
  east: number;
  south: number;
  north: number;
}

/** A stretch of a ring, which its box lets most tests skip. */
interface Run extends Box {
  polygon: number;
  /** Longitude and latitude by turns. */
  points: Float64Array;
}

function boxOf(points: readonly LonLat[]): Box {
  const box = { west: Infinity, east: -Infinity, south: Infinity, north: -Infinity };
  for (const [longitude, latitude] of points) {
    box.west = Math.min(box.west, longitude);
    box.east = Math.max(box.east, longitude);
    box.south = Math.min(box.south, latitude);
    box.north = Math.max(box.north, latitude);
  }
  return box;
}

/** How far outside the box a point is, along the axis on which it is farthest. Negative inside. */
function outsideBy(box: Box, x: number, y: number): number {
  return Math.max(box.west - x, x - box.east, box.south - y, y - box.north);
}

/** Polygons with holes, on the plane of longitude and latitude. A boundary is outside. */
export class Shape {
  /** The result of `locate`. */
  inside = false;
  /** The point can move this far in both longitude and latitude before `inside` can change. */
  clearanceDeg = 0.5;

  readonly #box: Box;
  readonly #runs: Run[] = [];
  #x = NaN;
  #y = NaN;

  constructor(polygons: readonly LonLat[][][]) {
    this.#box = boxOf(polygons.flat(2));
    for (const [polygon, rings] of polygons.entries()) {
      for (const ring of rings) {
        for (let start = 0; start < ring.length - 1; start += EDGES_PER_RUN) {
          const points = ring.slice(start, start + EDGES_PER_RUN + 1);
          this.#runs.push({ ...boxOf(points), polygon, points: Float64Array.from(points.flat()) });
        }
      }
    }
  }

  /** Each edge of each ring. */
  *edges(): Generator<[from: LonLat, to: LonLat]> {
    for (const { points } of this.#runs) {
      for (let at = 2; at < points.length; at += 2) {
        yield [[points[at - 2], points[at - 1]], [points[at], points[at + 1]]];
      }
    }
  }

  locate(longitude: number, latitude: number): void {
    // Many rules share an area, and ask about the same point in turn.
    if (longitude === this.#x && latitude === this.#y) return;
    this.#x = longitude;
    this.#y = latitude;
    const outsideDeg = outsideBy(this.#box, longitude, latitude);
    this.inside = outsideDeg < 0 && this.#contains(longitude, latitude);
    const clearanceDeg = outsideDeg > 0 ? outsideDeg : this.#distance(longitude, latitude) * Math.SQRT1_2;
    // Less than the true clearance by more than any rounding error.
    this.clearanceDeg = Math.max(0, clearanceDeg - 1e-9);
  }

  /** Counts the edges that a ray to the east crosses, for each polygon. */
  #contains(x: number, y: number): boolean {
    let [polygon, odd, onEdge] = [0, false, false];
    for (const run of this.#runs) {
      if (run.polygon !== polygon) {
        if (odd && !onEdge) return true;
        polygon = run.polygon;
        odd = onEdge = false;
      }
      if (y < run.south || y > run.north || x > run.east) continue;
      const { points } = run;
      for (let at = 2; at < points.length; at += 2) {
        const ax = points[at - 2] - x, ay = points[at - 1] - y, bx = points[at] - x, by = points[at + 1] - y;
        const side = ax * by - ay * bx;
        if (side === 0 && ax * bx <= 0 && ay * by <= 0) onEdge = true;
        else if (ay > 0 !== by > 0 && side > 0 === by > 0) odd = !odd;
      }
    }
    return odd && !onEdge;
  }

  #distance(x: number, y: number): number {
    let nearest = MAX_CLEARANCE_DEG;
    for (const run of this.#runs) {
      if (outsideBy(run, x, y) >= nearest) continue;
      const { points } = run;
      for (let at = 2; at < points.length; at += 2) {
        const ax = points[at - 2] - x, ay = points[at - 1] - y;
        const dx = points[at] - points[at - 2], dy = points[at + 1] - points[at - 1];
        const along = Math.min(1, Math.max(0, -(ax * dx + ay * dy) / (dx * dx + dy * dy) || 0));
        nearest = Math.min(nearest, Math.sqrt((ax + along * dx) ** 2 + (ay + along * dy) ** 2));
      }
    }
    return nearest;
  }
}
