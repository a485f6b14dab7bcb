/** Whole tracks: put in time order, rid of copies, and rid of what only hindsight shows to be wrong. */
import type { FlightRecord, Position, Velocity } from "../protocol/flight.ts";
import { formatTime, parseTime } from "../protocol/time.ts";
import { believablePositions, believableVelocities, type Timed } from "./hindsight.ts";
import { SAME_VELOCITY_US } from "./motion.ts";
import { ON_GROUND_FT, POINT_FIELDS } from "./points.ts";
import { SAME_POSITION_US } from "./position_finder.ts";

export type Tracks = Pick<FlightRecord, "positions" | "velocities">;

/** Points as `Points` holds them, in any order. */
export interface RawTracks {
  positions: readonly Float64Array[];
  velocities: readonly Float64Array[];
}

/** Positions and velocities in one flight. Its JSON then stays below RabbitMQ's 16 MiB even uncompressed. */
export const MAX_FLIGHT_POINTS = 120_000;

/** Null for NaN. `steps` is the number of steps to one unit. */
export function rounded(value: number, steps: number): number | null {
  return Number.isFinite(value) ? Math.round(value * steps) / steps : null;
}

function samePosition(a: Position, b: Position): boolean {
  return a.latitude === b.latitude && a.longitude === b.longitude;
}

function sameVelocity(a: Velocity, b: Velocity): boolean {
  return a.velocity === b.velocity && a.heading === b.heading && a.vertical_speed === b.vertical_speed;
}

function tidy<Point>(
  all: Timed<Point>,
  withinUs: number,
  same: (a: Point, b: Point) => boolean,
): Timed<Point> {
  const order = all.timesUs.map((_, index) => index);
  if (all.timesUs.some((timeUs, index) => index > 0 && timeUs < all.timesUs[index - 1])) {
    order.sort((a, b) => all.timesUs[a] - all.timesUs[b]);
  }
  const points: Point[] = [];
  const timesUs: number[] = [];
  for (const index of order) {
    const point = all.points[index];
    const timeUs = all.timesUs[index];
    let isCopy = false;
    // Bounded, for a burst in which a whole track has nearly one time.
    const earliest = Math.max(0, points.length - 64);
    for (let at = points.length - 1; at >= earliest && !isCopy && timeUs - timesUs[at] < withinUs; at--) {
      isCopy = same(points[at], point);
    }
    if (isCopy) continue;
    points.push(point);
    timesUs.push(timeUs);
  }
  return { points, timesUs };
}

function unpack<Point>(
  chunks: readonly Float64Array[],
  toPoint: (values: Float64Array, at: number) => Point,
): Timed<Point> {
  const points: Point[] = [];
  const timesUs: number[] = [];
  for (const values of chunks) {
    for (let at = 0; at < values.length; at += POINT_FIELDS) {
      points.push(toPoint(values, at));
      timesUs.push(values[at]);
    }
  }
  return { points, timesUs };
}

function toPosition(values: Float64Array, at: number): Position {
  const position: Position = {
    timestamp: formatTime(values[at]),
    latitude: Math.round(values[at + 1] * 1e6) / 1e6,
    longitude: Math.round(values[at + 2] * 1e6) / 1e6,
    altitude: rounded(values[at + 3], 1),
  };
  if (values[at + 3] === ON_GROUND_FT) position.on_ground = true;
  return position;
}

function toVelocity(values: Float64Array, at: number): Velocity {
  return {
    timestamp: formatTime(values[at]),
    velocity: rounded(values[at + 1], 10),
    heading: rounded(values[at + 2], 100),
    vertical_speed: rounded(values[at + 3], 1),
  };
}

export function finishTracks(raw: RawTracks): Tracks {
  return {
    positions: believablePositions(tidy(unpack(raw.positions, toPosition), SAME_POSITION_US, samePosition)),
    velocities: believableVelocities(
      tidy(unpack(raw.velocities, toVelocity), SAME_VELOCITY_US, sameVelocity),
    ),
  };
}

export function joinTracks(a: Tracks, b: Tracks): Tracks {
  const timed = <Point extends { timestamp: string }>(points: Point[]): Timed<Point> => (
    { points, timesUs: points.map(({ timestamp }) => parseTime(timestamp)) }
  );
  return {
    positions: tidy(timed([...a.positions, ...b.positions]), SAME_POSITION_US, samePosition).points,
    velocities: tidy(timed([...a.velocities, ...b.velocities]), SAME_VELOCITY_US, sameVelocity).points,
  };
}
