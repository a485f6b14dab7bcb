/** Tracks as packed numbers. The pipeline keeps them so, since an object for each point costs more than tracking it. */
import { type FlightRecord, type FlightSummary, type Position, summaryOf } from "./flight.ts";
import type { Fields } from "./json.ts";
import type { Reading } from "./radio.ts";
import * as fromSeries from "./series.ts";
import type { Column, Series, SeriesName } from "./series.ts";
import { formatTime, parseTime } from "./time.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { bySeries, FLAGGED, POSITIONS, READING_EVERY_US, READINGS } = fromSeries;

/** The numbers in one point of `Tracks.positions` and of `Tracks.velocities`, on which released programs rely. */
export const POINT_FIELDS = 4;
/** The numbers that `Tracks.positionDetails` has for each position. */
export const DETAIL_FIELDS: number = POSITIONS.width - POINT_FIELDS;
/** Stands in a position's altitude for "on the ground". */
export const ON_GROUND_FT = FLAGGED;

/** A record's numbers have at most six decimals. */
const JSON_STEPS = 1e6;

/** Laid out as series.ts says, except that a position's columns are split between two arrays. */
export interface Tracks {
  positions: Float64Array;
  velocities: Float64Array;
  /** For each position, its columns after the first `POINT_FIELDS` numbers. Absent when none is known. */
  positionDetails?: Float64Array;
  /** Absent in a flight that was recorded without readings. */
  readings?: Float64Array;
}

/** Each series with every column of a point in one place, exactly as series.ts says. */
export type WholeTracks = Record<SeriesName, Float64Array>;

/** The fields of points that no column holds, because a newer release or another program wrote them. */
export type UnknownFields = Map<string, Fields>;

export interface PackedFlight extends Tracks {
  summary: FlightSummary;
  /** By `pointKey`. Absent when there are none. */
  unknownFields?: UnknownFields;
}

/** Positions and velocities. Readings are bounded by a flight's duration. */
export function countPoints({ positions, velocities }: Tracks): number {
  return (positions.length + velocities.length) / POINT_FIELDS;
}

/** Copies a column of numbers from every point of one layout to every point of another. */
function copyColumn(
  from: Float64Array,
  fromAt: number,
  fromWidth: number,
  to: Float64Array,
  toAt: number,
  toWidth: number,
): void {
  for (; toAt < to.length; fromAt += fromWidth, toAt += toWidth) to[toAt] = from[fromAt];
}

/** Puts the two parts of each position together. */
export function wholePositions(positions: Float64Array, details?: Float64Array): Float64Array {
  const { width } = POSITIONS;
  const whole = new Float64Array(positions.length / POINT_FIELDS * width);
  if (!details) whole.fill(NaN);
  for (let field = 0; field < width; field++) {
    if (field < POINT_FIELDS) copyColumn(positions, field, POINT_FIELDS, whole, field, width);
    else if (details) copyColumn(details, field - POINT_FIELDS, DETAIL_FIELDS, whole, field, width);
  }
  return whole;
}

export function wholeTracks({ positions, positionDetails, velocities, readings }: Tracks): WholeTracks {
  return {
    positions: wholePositions(positions, positionDetails),
    velocities,
    readings: readings ?? new Float64Array(0),
  };
}

/** The reverse of `wholeTracks`. */
export function tracksOf(whole: WholeTracks, hasReadings: boolean): Tracks {
  const { width } = POSITIONS;
  const count = whole.positions.length / width;
  const positions = new Float64Array(count * POINT_FIELDS);
  const positionDetails = new Float64Array(count * DETAIL_FIELDS);
  for (let field = 0; field < width; field++) {
    if (field < POINT_FIELDS) copyColumn(whole.positions, field, width, positions, field, POINT_FIELDS);
    else copyColumn(whole.positions, field, width, positionDetails, field - POINT_FIELDS, DETAIL_FIELDS);
  }
  return {
    positions,
    velocities: whole.velocities,
    ...!positionDetails.every(Number.isNaN) && { positionDetails },
    ...hasReadings && { readings: whole.readings },
  };
}

/** Null for NaN. `steps` is the number of steps to one unit. */
export function rounded(value: number, steps: number): number | null {
  return Number.isFinite(value) ? Math.round(value * steps) / steps + 0 : null;
}

/** Names the point at `at`. The name stays the same when the point is rounded, or loses a value to hindsight. */
export function pointKey({ name, columns }: Series, values: Float64Array, at: number): string {
  // A flight's last reading moves to the end of its step when a later segment is joined on.
  if (name === "readings") return `${name} ${Math.ceil(values[at] / READING_EVERY_US)}`;
  const lasting = columns.map(({ steps, mayBeBlank, isOptional }, index) =>
    mayBeBlank || isOptional || rounded(values[at + 1 + index], steps)
  );
  return `${name} ${values[at]} ${lasting.join()}`;
}

/** A packed value as JSON has it. `steps` is the number of steps to one unit, to which a number is rounded. */
export function unpackValue({ oneOf, someOf }: Column, value: number, steps = JSON_STEPS): unknown {
  if (oneOf) return oneOf[value] ?? null;
  return someOf && value >= 0 ? someOf.filter((_, bit) => value & 1 << bit) : rounded(value, steps);
}

/** NaN for a value that is unknown, or that the column cannot hold because a newer release wrote it. */
export function packValue({ oneOf, someOf }: Column, value: unknown): number {
  if (oneOf) return oneOf.includes(value as string) ? oneOf.indexOf(value as string) : NaN;
  if (!someOf) return typeof value === "number" ? value : NaN;
  if (!Array.isArray(value) || !value.every((text) => someOf.includes(text))) return NaN;
  return value.reduce((bits, text) => bits | 1 << someOf.indexOf(text), 0);
}

function unpack<Point>(series: Series, values: Float64Array, unknown?: UnknownFields): Point[] {
  const points: Fields[] = [];
  for (let at = 0; at < values.length; at += series.width) {
    const point: Fields = { timestamp: formatTime(values[at]) };
    series.columns.forEach((column, index) => {
      const value = values[at + 1 + index];
      if (column.isOptional && Number.isNaN(value)) return;
      point[column.name] = unpackValue(column, value);
      if (column.flag && value === FLAGGED) point[column.flag] = true;
    });
    points.push(unknown ? Object.assign(point, unknown.get(pointKey(series, values, at))) : point);
  }
  return points as Point[];
}

export function unpackPositions(values: Float64Array, details?: Float64Array): Position[] {
  return unpack(POSITIONS, wholePositions(values, details));
}

export function unpackReadings(values: Float64Array, unknown?: UnknownFields): Reading[] {
  return unpack(READINGS, values, unknown);
}

export function unpackTracks(
  tracks: Tracks & Pick<PackedFlight, "unknownFields">,
): Pick<FlightRecord, SeriesName> {
  const whole = wholeTracks(tracks);
  const { readings, ...others } = bySeries((series) =>
    unpack<never>(series, whole[series.name], tracks.unknownFields)
  );
  return tracks.readings ? { ...others, readings } : others;
}

export function unpackFlight(flight: PackedFlight): FlightRecord {
  return { ...flight.summary, ...unpackTracks(flight) };
}

/** Adds to `unknown` what the series has no column for. */
function pack(series: Series, points: readonly object[], unknown: UnknownFields): Float64Array {
  const { columns, width } = series;
  // A column's offset, or its negative for the column's flag.
  const offsets = new Map<string, number>([["timestamp", 0]]);
  columns.forEach(({ name, flag }, index) => {
    offsets.set(name, 1 + index);
    if (flag) offsets.set(flag, -1 - index);
  });
  const values = new Float64Array(points.length * width).fill(NaN);
  let at = 0;
  for (const point of points as Fields[]) {
    let others: [string, unknown][] | undefined;
    for (const field in point) {
      const value = point[field];
      const offset = offsets.get(field);
      if (offset === undefined) (others ??= []).push([field, value]);
      else if (offset === 0) values[at] = parseTime(value as string);
      else if (offset < 0) values[at - offset] = value ? FLAGGED : values[at - offset];
      else if (value != null && values[at + offset] !== FLAGGED) {
        values[at + offset] = packValue(columns[offset - 1], value);
        if (Number.isNaN(values[at + offset])) (others ??= []).push([field, value]);
      }
    }
    if (others) unknown.set(pointKey(series, values, at), Object.fromEntries(others));
    at += width;
  }
  return values;
}

export function packReadings(readings: readonly Reading[]): Float64Array {
  return pack(READINGS, readings, new Map());
}

export function packFlight(record: FlightRecord): PackedFlight {
  const unknownFields: UnknownFields = new Map();
  const whole = bySeries((series) => pack(series, record[series.name] ?? [], unknownFields));
  const tracks = tracksOf(whole, record.readings !== undefined);
  return { summary: summaryOf(record), ...tracks, ...unknownFields.size > 0 && { unknownFields } };
}
