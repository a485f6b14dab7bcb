import { POINT_FIELDS } from "../protocol/tracks.ts";

/** A copy from a second station arrives within a batch or two. Later ones go when the record is made. */
const POINTS_SEARCHED = 8;
const EMPTY = new Float64Array(0);

/** NaN, which is "unknown", equals itself here. */
export function same(a: number, b: number): boolean {
  return a === b || (a !== a && b !== b);
}

/** The part of a track that is not on disk yet, in order of arrival. */
export class Points {
  #values = EMPTY;
  #used = 0;

  constructor(private readonly copyWithinUs: number) {}

  /** False for a copy of a point just added. */
  add(timeUs: number, a: number, b: number, c: number): boolean {
    let values = this.#values;
    const used = this.#used;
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
    if (used === values.length) {
      values = new Float64Array(Math.max(16 * POINT_FIELDS, used * 2));
      values.set(this.#values);
      this.#values = values;
    }
    values[used] = timeUs;
    values[used + 1] = a;
    values[used + 2] = b;
    values[used + 3] = c;
    this.#used = used + POINT_FIELDS;
    return true;
  }

  get unsaved(): Float64Array {
    return this.#values.subarray(0, this.#used);
  }

  markSaved(): void {
    this.#values = EMPTY;
    this.#used = 0;
  }
}
