/** Tracks as packed numbers. The pipeline keeps them so, since an object for each point costs more than tracking it. */
import { type FlightRecord, type FlightSummary, type Position, summaryOf, type Velocity } from "./flight.ts";
import { formatTime, parseTime } from "./time.ts";

/** A time in microseconds and three values, NaN where unknown. */
export const POINT_FIELDS = 4;
/** Stands in a position's altitude for "on the ground". */
export const ON_GROUND_FT = -Infinity;

export interface Tracks {
  /** Latitude, longitude, altitude. */
  positions: Float64Array;
  /** Speed, track, vertical speed. */
  velocities: Float64Array;
}

export interface PackedFlight extends Tracks {
  summary: FlightSummary;
}

export function countPoints({ positions, velocities }: Tracks): number {
  return (positions.length + velocities.length) / POINT_FIELDS;
}

/** Null for NaN. `steps` is the number of steps to one unit. */
export function rounded(value: number, steps: number): number | null {
  return Number.isFinite(value) ? Math.round(value * steps) / steps + 0 : null;
}

function unpackEach<Point>(values: Float64Array, toPoint: (at: number) => Point): Point[] {
  return Array.from({ length: values.length / POINT_FIELDS }, (_, index) => toPoint(index * POINT_FIELDS));
}

export function unpackPositions(values: Float64Array): Position[] {
  return unpackEach(values, (at) => ({
    timestamp: formatTime(values[at]),
    latitude: rounded(values[at + 1], 1e6)!,
    longitude: rounded(values[at + 2], 1e6)!,
    altitude: rounded(values[at + 3], 1),
    ...values[at + 3] === ON_GROUND_FT ? { on_ground: true as const } : null,
  }));
}

export function unpackTracks(tracks: Tracks): { positions: Position[]; velocities: Velocity[] } {
  const values = tracks.velocities;
  const velocities = unpackEach(values, (at) => ({
    timestamp: formatTime(values[at]),
    velocity: rounded(values[at + 1], 1e6),
    heading: rounded(values[at + 2], 1e6),
    vertical_speed: rounded(values[at + 3], 1),
  }));
  return { positions: unpackPositions(tracks.positions), velocities };
}

export function unpackFlight(flight: PackedFlight): FlightRecord {
  return { ...flight.summary, ...unpackTracks(flight) };
}

function packEach<Point extends { timestamp: string }>(
  points: readonly Point[],
  valuesOf: (point: Point) => (number | null)[],
): Float64Array {
  const values = new Float64Array(points.length * POINT_FIELDS);
  let at = 0;
  for (const point of points) {
    values[at++] = parseTime(point.timestamp);
    for (const value of valuesOf(point)) values[at++] = value ?? NaN;
  }
  return values;
}

export function packFlight(record: FlightRecord): PackedFlight {
  return {
    summary: summaryOf(record),
    positions: packEach(
      record.positions,
      (
        { latitude, longitude, altitude, on_ground },
      ) => [latitude, longitude, on_ground ? ON_GROUND_FT : altitude],
    ),
    velocities: packEach(record.velocities, (point) => [point.velocity, point.heading, point.vertical_speed]),
  };
}
