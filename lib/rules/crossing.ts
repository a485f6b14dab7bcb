/**
 * Finds where a ring crosses itself, in a time proportional to n log n for n edges (Shamos and Hoey's sweep).
 * A line moves from west to east, and a tree keeps the edges that it cuts in order from south to north. Two edges
 * are neighbours in the tree before they cross, so only neighbours are compared. Edges may touch or overlap.
 */
import { AVLTree } from "avl";
import { orient2d } from "robust-predicates";

type Point = readonly [longitude: number, latitude: number];
type Turn = (a: Point, b: Point, c: Point) => number;

/**
 * A hairline crossing (see `#mustLeave`) costs a pass over the ring. With more than this, the ring counts as
 * crossed.
 */
const MAX_HAIRLINE_CROSSINGS = 100;
/** Smaller coordinates count as zero, because their products underflow, and `exactTurn` would not be exact. */
const LEAST_DEG = 1e-100;

interface Edge {
  /** The western end, or the southern end of an edge that runs due north. */
  start: Point;
  end: Point;
  /** Its place among all edges, in the order of their starts. */
  rank: number;
}

/** 1 when the path from `a` through `b` to `c` turns left, -1 when it turns right, and 0 when it is straight. */
export function turn(a: Point, b: Point, c: Point): number {
  return Math.sign((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
}

/** As `turn`, without rounding, which could put the tree out of order. */
function exactTurn(a: Point, b: Point, c: Point): number {
  return -Math.sign(orient2d(a[0], a[1], b[0], b[1], c[0], c[1]));
}

/** The western end of an edge that crosses another. The ring's last point must repeat its first. */
export function findCrossing(ring: readonly Point[]): Point | undefined {
  const edges = edgesOf(ring);
  const byEnd = edges.toSorted((one, other) => comparePoints(one.end, other.end));
  const sweep = new Sweep(edges);
  let started = 0;
  for (const ending of byEnd) {
    // At a point where some edges end and others start, those that end go first.
    while (!sweep.crossing && started < edges.length && comparePoints(edges[started].start, ending.end) < 0) {
      sweep.add(edges[started++]);
    }
    if (sweep.crossing) break;
    sweep.remove(ending);
  }
  return sweep.crossing;
}

function edgesOf(ring: readonly Point[]): Edge[] {
  const flushed = (degrees: number): number => Math.abs(degrees) < LEAST_DEG ? 0 : degrees;
  const points = ring.map(([longitude, latitude]): Point => [flushed(longitude), flushed(latitude)]);
  const edges: Edge[] = [];
  for (let at = 1; at < points.length; at++) {
    const order = comparePoints(points[at - 1], points[at]);
    if (order < 0) edges.push({ start: points[at - 1], end: points[at], rank: 0 });
    if (order > 0) edges.push({ start: points[at], end: points[at - 1], rank: 0 });
  }
  edges.sort((one, other) => comparePoints(one.start, other.start));
  for (const [rank, edge] of edges.entries()) edge.rank = rank;
  return edges;
}

function comparePoints(one: Point, other: Point): number {
  return one[0] - other[0] || one[1] - other[1];
}

/** Positive when `one` lies north of `other`, just after the later of the two has started. */
function compareEdges(one: Edge, other: Edge): number {
  if (one === other) return 0;
  if (one.rank < other.rank) return -compareEdges(other, one);
  return exactTurn(other.start, other.end, one.start) || exactTurn(other.start, other.end, one.end) || 1;
}

/** Whether each edge has its ends on opposite sides of the other. */
function cross({ start: a, end: b }: Edge, { start: c, end: d }: Edge, turnOf: Turn): boolean {
  return c[0] < b[0] && a[0] < d[0] &&
    turnOf(a, b, c) * turnOf(a, b, d) < 0 && turnOf(c, d, a) * turnOf(c, d, b) < 0;
}

/** Until `crossing` is set, no two neighbours in the tree cross, however slightly. That keeps its order true. */
class Sweep {
  crossing: Point | undefined;

  readonly #tree = new AVLTree<Edge, undefined>(compareEdges);
  #hairlineCrossings = 0;

  constructor(private readonly edges: readonly Edge[]) {}

  add(edge: Edge): void {
    this.#tree.insert(edge);
    const [south, north] = this.#neighboursOf(edge);
    if (this.#mustLeave(edge, south) || this.#mustLeave(edge, north)) this.remove(edge);
  }

  /** The edge's neighbours become each other's. An edge that has left already is ignored. */
  remove(edge: Edge): void {
    for (let leaving: Edge | undefined = edge; leaving && !this.crossing;) {
      const [south, north] = this.#neighboursOf(leaving);
      this.#tree.remove(leaving);
      leaving = south && this.#mustLeave(south, north) ? south : undefined;
    }
  }

  #neighboursOf(edge: Edge): [south?: Edge, north?: Edge] {
    const node = this.#tree.find(edge);
    return node ? [this.#tree.prev(node)?.key, this.#tree.next(node)?.key] : [];
  }

  /**
   * Notes a crossing, and tells whether `edge` must leave the tree. A corner that is meant to lie on an edge can be
   * a hair beyond it, since decimals are stored in binary. Only `exactTurn` sees such a hairline crossing. It is no
   * reason to refuse the ring, but would spoil the tree's order, so the edge leaves and is compared with every other
   * edge.
   */
  #mustLeave(edge: Edge, neighbour: Edge | undefined): boolean {
    if (!neighbour || !(cross(edge, neighbour, turn) || cross(edge, neighbour, exactTurn))) return false;
    const crossed = ++this.#hairlineCrossings > MAX_HAIRLINE_CROSSINGS
      ? neighbour
      : this.edges.find((other) => cross(edge, other, turn));
    if (crossed) this.crossing = (crossed.rank < edge.rank ? crossed : edge).start;
    return true;
  }
}
