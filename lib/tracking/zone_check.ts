/**
 * Goes on checking a track against fresh even/odd pairs. Two stale pairs can agree on the wrong zone, and each later
 * frame then decodes, near the fix before it, to a place in that zone too. Only a new pair can show the mistake.
 */
import { decodePair } from "../decode/cpr.ts";
import { Encoding } from "../decode/report.ts";
import { roughDistanceM } from "./distance.ts";
import {
  copyOf,
  type Fix,
  locate,
  MAX_INDEPENDENT_REACH_M,
  MAX_REACH_M,
  PLACED_FIELDS,
  type Reach,
  restoreFix,
  type SavedFix,
  saveFix,
} from "./fix.ts";

/** In a wrong zone, even and odd frames land about 10 km apart. So a step this short between the two bears the zone out. */
const SHORT_STEP_M = 2_500;
const STEPS_TO_BE_PROVEN = 8;
const MAX_FIXES_ON_TRIAL = 256;
/** The pairs in a row, ending in even and odd frames by turns, that must agree on another zone. */
const PAIRS_TO_OVERTURN = { onTrial: 3, proven: 7 };

export interface SavedZoneCheck {
  shortSteps: number;
  onTrial: SavedFix[];
  rival: SavedFix | null;
  rivalPairs: number;
}

export class ZoneCheck {
  declare private readonly reach: Reach;
  #shortSteps = 0;
  /** The fixes of a track that is not proven yet, which may have to be placed again. */
  #onTrial: Fix[] = [];
  /** The latest fix from a pair that contradicted the track. */
  #rival: Fix | null = null;
  #rivalPairs = 0;

  constructor(reach: Reach) {
    this.reach = reach;
  }

  get isProven(): boolean {
    return this.#shortSteps >= STEPS_TO_BE_PROVEN;
  }

  /** Takes a fix that was placed `stepM` from `before`. Returns its true place once pairs show the zone to be wrong. */
  judge(fix: Fix, before: Fix, stepM: number): Fix | null {
    // Steps on the ground say nothing of the quadrant, which only pairs in the air can show.
    if (before.onGround && !fix.onGround) this.#shortSteps = 0;
    const isPair = fix.encoding + before.encoding === Encoding.EVEN + Encoding.ODD && before.encoding >= 0;
    if (!isPair && fix.encoding !== Encoding.DEGREES) return null;
    if (stepM <= SHORT_STEP_M) {
      if (this.#shortSteps < STEPS_TO_BE_PROVEN) this.#shortSteps++;
      this.#rival = null;
      return null;
    }
    return isPair && !fix.onGround && !before.onGround ? this.#tryPair(fix, before) : null;
  }

  #tryPair(fix: Fix, before: Fix): Fix | null {
    const { reach } = this;
    const isFresh = reach.untimed || Math.abs(fix.timeUs - before.timeUs) <= reach.pairWindowUs(fix);
    const paired = copyOf(fix);
    if (!isFresh || !decodePair(fix, before, null, paired)) return null;
    if (roughDistanceM(paired, fix) <= MAX_REACH_M) return this.#rival = null;
    const rival = this.#rival;
    // Stale pairs err one way when the even frame is the later one, and the other way when the odd is.
    const isRepeat = rival !== null && roughDistanceM(paired, rival) <= MAX_INDEPENDENT_REACH_M;
    this.#rivalPairs = !isRepeat ? 1 : this.#rivalPairs + Number(rival.encoding !== fix.encoding);
    this.#rival = paired;
    return this.#rivalPairs >= PAIRS_TO_OVERTURN[this.isProven ? "proven" : "onTrial"] ? paired : null;
  }

  /** Hears of every fix that is placed. */
  note(fix: Fix): void {
    if (this.#onTrial.length >= MAX_FIXES_ON_TRIAL) this.#shortSteps = STEPS_TO_BE_PROVEN;
    if (!this.isProven) this.#onTrial.push(copyOf(fix));
    else if (this.#onTrial.length > 0) this.#onTrial = [];
  }

  /**
   * Starts the track again at a fix that does not follow from the earlier ones. Returns the earlier fixes that were in
   * the wrong zone: placed near the new fix, their frames land far from where they were put.
   */
  startOver(confirmed: Fix): Fix[] {
    const onTrial = this.#onTrial;
    this.#onTrial = [];
    this.#shortSteps = 0;
    this.#rival = null;
    if (onTrial.length === 0) return [];
    const last = onTrial[onTrial.length - 1];
    const moved = copyOf(last);
    const isWrong = locate(moved, confirmed) && roughDistanceM(moved, confirmed) <= MAX_REACH_M &&
      roughDistanceM(moved, last) > MAX_REACH_M;
    return isWrong ? onTrial : [];
  }

  save(): SavedZoneCheck {
    return {
      shortSteps: this.#shortSteps,
      onTrial: this.#onTrial.map((fix) => saveFix(fix, PLACED_FIELDS)),
      rival: this.#rival && saveFix(this.#rival, PLACED_FIELDS),
      rivalPairs: this.#rivalPairs,
    };
  }

  restore({ shortSteps, onTrial, rival, rivalPairs }: SavedZoneCheck): void {
    this.#shortSteps = shortSteps;
    this.#onTrial = onTrial.map((fix) => restoreFix(fix, PLACED_FIELDS));
    this.#rival = rival && restoreFix(rival, PLACED_FIELDS);
    this.#rivalPairs = rivalPairs;
  }
}
