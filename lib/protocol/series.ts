/**
 * The series of a flight record and their columns. Packing, JSON, checking and stitching all follow this table.
 * A packed point is its time in microseconds, then one number for each column, NaN where the value is unknown.
 */
import type { Position, Velocity } from "./flight.ts";
import { NAV_MODES, POSITION_SOURCES, type Reading } from "./radio.ts";

export interface Column {
  name: keyof Position | keyof Velocity | keyof Reading;
  /** Steps to one unit: tracks are rounded to these when they are joined. */
  steps: number;
  /** A record whose points lack this value is refused. */
  isRequired?: true;
  /** One copy of a point may lack this value while another copy has it. */
  mayBeBlank?: true;
  /** A field that is true where the packed value is `FLAGGED`. The column's own value is then null. */
  flag?: keyof Position;
  /**
   * A point without this value has no such field, where other columns are null. The value is ignored when copies of a
   * point are compared.
   */
  isOptional?: true;
  /** A reading that holds until it is changed. Any other is a measurement, and soon out of date. */
  isSetting?: true;
  /** The value is one of these texts, and is packed as its index. */
  oneOf?: readonly string[];
  /** The value is a list of some of these texts, and is packed as a bit for each. */
  someOf?: readonly string[];
}

export type SeriesName = "positions" | "velocities" | "readings";

export interface Series {
  name: SeriesName;
  columns: readonly Column[];
  /** The numbers in one packed point. */
  width: number;
  /** Equal points closer in time than this are one transmission, heard twice. */
  copyWithinUs: number;
}

/** The packed value that stands for a column's flag. */
export const FLAGGED = -Infinity;

function series(name: SeriesName, copyWithinUs: number, given: readonly Column[]): Series {
  // Every column gets every field, even an undefined one. Loops over objects of one shape are several times faster.
  const columns = given.map((column) => {
    const { name, steps, isRequired, mayBeBlank, flag, isOptional, isSetting, oneOf, someOf } = column;
    return { name, steps, isRequired, mayBeBlank, flag, isOptional, isSetting, oneOf, someOf };
  });
  return { name, columns, width: 1 + columns.length, copyWithinUs };
}

export const POSITIONS: Series = series("positions", 2e6, [
  { name: "latitude", steps: 1e6, isRequired: true },
  { name: "longitude", steps: 1e6, isRequired: true },
  { name: "altitude", steps: 1, mayBeBlank: true, flag: "on_ground" },
  { name: "altitude_msl", steps: 1, isOptional: true },
  { name: "source", steps: 1, isOptional: true, oneOf: POSITION_SOURCES },
]);

/** Copies come sooner than the shortest time between two velocity squitters. */
export const VELOCITIES: Series = series("velocities", 350_000, [
  { name: "velocity", steps: 10 },
  { name: "heading", steps: 100 },
  { name: "vertical_speed", steps: 1, mayBeBlank: true },
]);

/** The saved rows of a processor store the columns in this order. */
const READING_COLUMNS = {
  altitude: { steps: 1 },
  gnss_altitude: { steps: 1 },
  gnss_minus_baro: { steps: 1 },
  selected_altitude: { steps: 1, isSetting: true },
  selected_heading: { steps: 10, isSetting: true },
  qnh: { steps: 10, isSetting: true },
  nav_modes: { steps: 1, someOf: NAV_MODES, isSetting: true },
  indicated_airspeed: { steps: 1 },
  true_airspeed: { steps: 1 },
  mach: { steps: 1_000 },
  magnetic_heading: { steps: 10 },
  roll: { steps: 10 },
  track_rate: { steps: 100 },
  nic: { steps: 1, isSetting: true },
  nac_p: { steps: 1, isSetting: true },
  nac_v: { steps: 1, isSetting: true },
  sil: { steps: 1, isSetting: true },
  wind_speed: { steps: 1 },
  wind_direction: { steps: 1 },
  temperature: { steps: 1 },
} satisfies Record<Exclude<keyof Reading, "timestamp">, Omit<Column, "name">>;
export type QuantityName = keyof typeof READING_COLUMNS;
export const QUANTITY_NAMES: readonly QuantityName[] = Object.keys(READING_COLUMNS) as QuantityName[];

/** A flight has at most one reading in this time. */
export const READING_EVERY_US = 5e6;

export const READINGS: Series = series(
  "readings",
  READING_EVERY_US,
  QUANTITY_NAMES.map((name) => ({ name, isOptional: true, ...READING_COLUMNS[name] })),
);

/** The index of each column of `READINGS`, by which the decoder and the tracker name a quantity. */
export const Quantity = {
  // Spreading makes a copy whose fields V8 reads faster than those of an object that was filled key by key.
  ...Object.fromEntries(QUANTITY_NAMES.map((name, index) => [name, index])),
} as Readonly<Record<QuantityName, number>>;

/** In the order of a record's JSON. */
export const SERIES: readonly Series[] = [POSITIONS, VELOCITIES, READINGS];

/** Where a column's value lies in a packed point. */
export function offsetOf({ columns }: Series, name: Column["name"]): number {
  return 1 + columns.findIndex((column) => column.name === name);
}

/** An object with one value for each series. */
export function bySeries<Value>(valueOf: (series: Series) => Value): Record<SeriesName, Value> {
  return Object.fromEntries(SERIES.map((one) => [one.name, valueOf(one)])) as Record<SeriesName, Value>;
}

/** Copies the packed points whose times `isKept` accepts. Each series is gone through in its own order. */
export function pointsWhere(
  tracks: Record<SeriesName, Float64Array>,
  isKept: (timeUs: number, series: SeriesName) => boolean,
): Record<SeriesName, Float64Array> {
  return bySeries(({ name, width }) =>
    tracks[name].filter((_, at, values) => isKept(values[at - at % width], name))
  );
}
