import * as fromTracks from "../protocol/tracks.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { POINT_FIELDS } = fromTracks;

/** A copy from a second station arrives within a batch or two. Later copies are dropped when the record is made. */
const POINTS_SEARCHED = 8;
const FIRST_ROWS = 16;
/** Making an array costs more than the room that a small one wastes. */
const QUICK_GROWTH_VALUES = 1_024;
const EMPTY = new Float64Array(0);

/** NaN, which is "unknown", equals itself here. */
export function same(a: number, b: number): boolean {
  return a === b || (a !== a && b !== b);
}

/** The rows of numbers of a series that are not on disk yet, in order of arrival. */
export class Rows {
  declare readonly width: number;
  values: Float64Array = EMPTY;
  used = 0;

  constructor(width: number) {
    this.width = width;
  }

  /** Makes room for a row, and returns its offset in `values`. */
  append(): number {
    const at = this.used;
    this.used += this.width;
    if (this.used > this.values.length) this.#grow();
    return at;
  }

  /** Makes room for that many rows at once. Call this only before the first row. */
  reserve(rowCount: number): void {
    this.values = new Float64Array(rowCount * this.width);
  }

  #grow(): void {
    const { length } = this.values;
    const factor = length < QUICK_GROWTH_VALUES ? 4 : 2;
    const larger = new Float64Array(Math.max(FIRST_ROWS * this.width, length * factor));
    larger.set(this.values);
    this.values = larger;
  }

  get unsaved(): Float64Array {
    return this.values.subarray(0, this.used);
  }

  /** With `keepsRoom`, the next rows overwrite those that `unsaved` gave. */
  markSaved(keepsRoom = false): void {
    if (!keepsRoom) this.values = EMPTY;
    this.used = 0;
  }
}

/** Positions or velocities. */
export class Points extends Rows {
  declare private readonly copyWithinUs: number;
  constructor(copyWithinUs: number) {
    super(POINT_FIELDS);
    this.copyWithinUs = copyWithinUs;
  }

  /** False for a copy of a point just added. */
  add(timeUs: number, a: number, b: number, c: number): boolean {
    const { values, used } = this;
    for (
      let at = used - POINT_FIELDS;
      at >= 0 && at >= used - POINTS_SEARCHED * POINT_FIELDS;
      at -= POINT_FIELDS
    ) {
      const sinceUs = timeUs - values[at];
      if (sinceUs >= this.copyWithinUs) break;
      if (sinceUs >= 0 && same(values[at + 1], a) && same(values[at + 2], b) && same(values[at + 3], c)) {
        return false;
      }
    }
    const at = this.append();
    this.values[at] = timeUs;
    this.values[at + 1] = a;
    this.values[at + 2] = b;
    this.values[at + 3] = c;
    return true;
  }
}
