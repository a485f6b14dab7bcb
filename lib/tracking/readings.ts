/**
 * A flight's readings. Time is cut into steps of 5 s, and each station has a row for each step, with the last value of
 * each quantity that it confirmed in that step. When the flight is finished the stations' rows are merged, and only
 * the values that have changed are kept. The steps are fixed on the clock, so segments agree on them.
 */
import { offsetOf, POSITIONS, READING_EVERY_US, READINGS } from "../protocol/series.ts";
import type { ReadingSink } from "./gauges.ts";
import type { Rows } from "./points.ts";

const { width: WIDTH } = READINGS;
const ROWS_SEARCHED = 8;
const ALTITUDE = offsetOf(READINGS, "altitude");
const POSITION_ALTITUDE = offsetOf(POSITIONS, "altitude");
/** A position this near in time makes a reading's altitude needless. */
const NEAR_POSITION_US = 10e6;

/** A station dates its rows up to this long before their step ends, by a hash of its name. A prime spreads the hashes. */
export const STATIONS_SPREAD_US = 999_983;

export function endOfStepUs(timeUs: number): number {
  return Math.ceil(timeUs / READING_EVERY_US) * READING_EVERY_US;
}

/** Writes one station's rows. */
export class ReadingWriter implements ReadingSink {
  declare private readonly rows: Rows;
  /** A row is dated this much before its step ends. That orders the stations by name, and not by which came first. */
  readonly #earlierUs: number;

  constructor(rows: Rows, receiver: string) {
    this.rows = rows;
    this.#earlierUs = [...receiver].reduce(
      (hash, letter) => (hash * 31 + letter.codePointAt(0)!) % STATIONS_SPREAD_US,
      0,
    );
  }

  confirmed(quantity: number, value: number, timeUs: number): number {
    const { rows } = this;
    const rowUs = endOfStepUs(timeUs) - this.#earlierUs;
    const earliest = Math.max(0, rows.used - ROWS_SEARCHED * WIDTH);
    let at = rows.used - WIDTH;
    while (at >= earliest && rows.values[at] !== rowUs) at -= WIDTH;
    if (at < earliest) {
      at = rows.append();
      for (let field = 1; field < WIDTH; field++) rows.values[at + field] = NaN;
      rows.values[at] = rowUs;
    }
    // Rows are saved with this precision, and a restart must not change a reading.
    rows.values[at + 1 + quantity] = Math.fround(value);
    return rowUs + this.#earlierUs;
  }
}

/** Merges rows that are in time order into one for each step, in place. The later row's value wins. */
export function mergeSteps(values: Float64Array): Float64Array {
  let kept = -WIDTH;
  for (let at = 0; at < values.length; at += WIDTH) {
    const stepUs = endOfStepUs(values[at]);
    const isNewStep = kept < 0 || values[kept] !== stepUs;
    if (isNewStep) values[kept += WIDTH] = stepUs;
    for (let field = 1; field < WIDTH; field++) {
      if (isNewStep || !Number.isNaN(values[at + field])) values[kept + field] = values[at + field];
    }
  }
  return values.subarray(0, kept + WIDTH);
}

/**
 * Keeps only the values that have changed, and an altitude only away from the positions that have one, in place.
 * `isNeeded` keeps a reading for fields that this release does not know.
 */
export function changesOnly(
  values: Float64Array,
  positions: Float64Array,
  isNeeded?: (at: number) => boolean,
): Float64Array {
  const before = new Float64Array(WIDTH).fill(NaN);
  let kept = 0;
  let position = 0;
  let positionUs = -Infinity;
  for (let at = 0; at < values.length; at += WIDTH) {
    for (; positions[position] <= values[at] + NEAR_POSITION_US; position += POSITIONS.width) {
      if (Number.isNaN(positions[position + POSITION_ALTITUDE])) continue;
      positionUs = positions[position];
      before[ALTITUDE] = NaN;
    }
    if (values[at] - positionUs <= NEAR_POSITION_US) values[at + ALTITUDE] = NaN;
    let isNews = isNeeded?.(at) ?? false;
    values[kept] = values[at];
    for (let field = 1; field < WIDTH; field++) {
      const value = values[at + field];
      const hasChanged = !Number.isNaN(value) && value !== before[field];
      values[kept + field] = hasChanged ? before[field] = value : NaN;
      isNews ||= hasChanged;
    }
    if (isNews) kept += WIDTH;
  }
  return values.subarray(0, kept);
}

/**
 * A flight's last step ends after its last frame, so that step's reading is dated at the frame. If that is too soon
 * after the reading before, it is `pending`: it is in the series only once a later segment has been joined on.
 */
export function endingAt(
  values: Float64Array,
  endUs: number,
): { readings: Float64Array; pending: Float64Array } {
  const last = values.length - WIDTH;
  if (values[last] > endUs) values[last] = endUs;
  const end = values[last] - values[last - WIDTH] < READING_EVERY_US ? last : values.length;
  return { readings: values.subarray(0, end), pending: values.subarray(end) };
}

/** One reading with every setting that holds at that time, dated at the end of the step after. */
export function settingsAfter(values: Float64Array, timeUs: number): Float64Array {
  const row = new Float64Array(WIDTH).fill(NaN);
  row[0] = endOfStepUs(timeUs) + READING_EVERY_US;
  for (let at = 0; values[at] <= row[0]; at += WIDTH) {
    READINGS.columns.forEach(({ isSetting }, index) => {
      if (isSetting && !Number.isNaN(values[at + 1 + index])) row[1 + index] = values[at + 1 + index];
    });
  }
  return row;
}
