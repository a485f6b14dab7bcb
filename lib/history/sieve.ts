/** Applies a question's conditions to one block of flights at a time. Pure. */
import type { SearchBlock } from "../archive/blocks.ts";
import { BundleReader } from "../archive/bundle_codec.ts";
import type { Box } from "../archive/bundling.ts";
import { BLOCK_ROWS, EXTENT_WIDTH, TIMES_PER_ROW } from "../archive/columns.ts";
import * as fromPath from "../archive/path.ts";
import type { Path } from "../archive/path.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { eachSpanWithin } from "../protocol/zone.ts";
import { asksHeight, boxOf, type Conditions, copyMoment, MomentFinder } from "./moments.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { POINT_WIDTH, Trait } = fromPath;
const { TIME_MS } = fromPath.Point;

/** The part of one leg in which a flight was in the place and fitted. */
export interface Stay {
  fromMs: number;
  toMs: number;
  /** Whether the flight began to fit, or ceased to fit, within the leg. */
  isEntered: boolean;
  isLeft: boolean;
  /** The stay's closest moment, and its distance from the centre. The next stay overwrites the array in `moment`. */
  moment: Path;
  chordM: number;
}

export class Sieve {
  /** For each row that passed the place: the flight's closest moment, and its distance from the centre. */
  readonly closest: Path = new Float64Array(BLOCK_ROWS * POINT_WIDTH);
  readonly chordsM: Float64Array = new Float64Array(BLOCK_ROWS);
  readonly #reader = new BundleReader();
  readonly #moment: Path = new Float64Array(POINT_WIDTH);
  readonly #finder: MomentFinder;
  readonly #box: Box;
  #row = 0;

  /** With `needsPoints`, a flight without positions never fits. */
  constructor(
    private readonly conditions: Conditions,
    private readonly options: { needsPoints?: boolean; onStay?(row: number, stay: Stay): void } = {},
  ) {
    this.#finder = new MomentFinder(
      conditions,
      (from, to, low, high) => this.#noteStretch(from, to, low, high),
    );
    this.#box = boxOf(conditions);
  }

  /** Clears `fits[row]` for each flight that does not meet the conditions. */
  narrow(block: SearchBlock, fits: Uint8Array, times: Float64Array): void {
    if (this.conditions.place) return this.#keepPasses(block, fits);
    this.#keepByExtent(block, fits);
    this.#keepByHours(fits, times);
  }

  #keepPasses(block: SearchBlock, fits: Uint8Array): void {
    const chordsM = this.chordsM.fill(Infinity);
    const search = (row: number, end: number): void => {
      this.#row = row;
      this.#finder.search(this.#reader.points, end);
    };
    for (const bundle of block.bundles(this.#box)) this.#reader.eachRun(bundle, fits, search, this.#box);
    for (let row = 0; row < BLOCK_ROWS; row++) if (chordsM[row] === Infinity) fits[row] = 0;
  }

  #noteStretch(from: number, to: number, low: number, high: number): void {
    const { points } = this.#reader;
    const moment = this.#moment, row = this.#row;
    copyMoment(points, from, to, this.#finder.nearestShare(points, from, to, low, high), moment, 0);
    const chordM = this.#finder.chordM(moment, 0);
    const startMs = points[from + TIME_MS], lastsMs = points[to + TIME_MS] - startMs;
    this.options.onStay?.(row, {
      fromMs: startMs + low * lastsMs,
      toMs: startMs + high * lastsMs,
      isEntered: low > 0,
      isLeft: high < 1,
      moment,
      chordM,
    });
    // Legs come in no particular order. Of two moments that are equally near, the earlier counts.
    const bestM = this.chordsM[row];
    if (chordM > bestM) return;
    if (chordM === bestM && moment[TIME_MS] >= this.closest[row * POINT_WIDTH + TIME_MS]) return;
    this.chordsM[row] = chordM;
    copyMoment(moment, 0, 0, 0, this.closest, row * POINT_WIDTH);
  }

  /** An aircraft has been at every height between its lowest and its highest. */
  #keepByExtent(block: SearchBlock, fits: Uint8Array): void {
    const { minFt, maxFt, onGround } = this.conditions;
    const hasRange = asksHeight(this.conditions);
    const traits = (this.options.needsPoints ? Trait.HAS_POINTS : 0) |
      (onGround === undefined ? 0 : onGround ? Trait.ON_GROUND : Trait.IN_THE_AIR);
    if (!hasRange && traits === 0) return;
    const extents = block.extents();
    for (let row = 0, at = 0; row < BLOCK_ROWS; row++, at += EXTENT_WIDTH) {
      const isInRange = !hasRange || extents[at] <= maxFt && extents[at + 1] >= minFt;
      if (!isInRange || (extents[at + 2] & traits) !== traits) fits[row] = 0;
    }
  }

  #keepByHours(fits: Uint8Array, times: Float64Array): void {
    const { hours, zone, fromMs, toMs, isByStart } = this.conditions;
    if (!hours) return;
    let row = 0;
    const keep = (): void => void (fits[row] = 1);
    for (let at = 0; row < BLOCK_ROWS; row++, at += TIMES_PER_ROW) {
      if (fits[row] === 0) continue;
      fits[row] = 0;
      const [firstMs, lastMs] = [Math.floor(times[at] / US_PER_MS), Math.floor(times[at + 1] / US_PER_MS)];
      eachSpanWithin(
        hours,
        zone,
        Math.max(fromMs, firstMs),
        Math.min(toMs, isByStart ? firstMs : lastMs),
        keep,
      );
    }
  }
}
