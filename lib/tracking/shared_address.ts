/**
 * Two aircraft can send under one address, such as a transponder's default. Only their positions tell them apart. The
 * second to appear is called the stranger. The flight keeps the track that it had and the callsign from before the
 * stranger came, and takes no other value while both are heard. A stranger that outlasts the first aircraft
 * gets a flight of its own.
 */
import { roughDistanceM } from "./distance.ts";
import { type Fix, levelsDiffer, MAX_REACH_M, type Reach } from "./fix.ts";
import type { Identity } from "./identity.ts";
import { pointsOf, without } from "./hindsight.ts";
import { type Rows } from "./points.ts";

/** A stranger that has sent no position for this long has left. */
export const STRANGER_GONE_US = 60e6;
/** While a stranger is heard, the flight's own aircraft has left after this long without a position. */
const OWN_GONE_US = 30e6;
/** Time for a stranger to send its callsign twice. */
const NAMED_WITHIN_US = 12e6;

/** Plain data, saved as it is. */
export interface Stranger {
  /** Its first position frame, the one that confirmed its track, and its latest. */
  firstUs: number;
  confirmedUs: number;
  lastUs: number;
  /** The first two callsigns that have been heard since, from either aircraft. */
  idents: string[];
}

/**
 * Whether a confirmed fix is another aircraft's than the track that ends at `last`. `alternates` says that this track
 * has gone on between the frames that confirmed the fix.
 */
export function isStrangerTo(
  last: Fix,
  fix: Fix,
  reach: Reach,
  { isProven, alternates }: { isProven: boolean; alternates: boolean },
): boolean {
  const beyondReachM = roughDistanceM(last, fix) - reach.betweenM(last, fix);
  if (alternates && beyondReachM > 0) return true;
  // Without times, nothing else proves anything. A taxi can be in the wrong quadrant, which its take-off then shows.
  if (reach.untimed || last.onGround || fix.onGround) return false;
  // A track in the wrong zone is far off too, but at the same altitude, and is never proven.
  return levelsDiffer(last, fix) ? beyondReachM > 0 : isProven && beyondReachM > MAX_REACH_M;
}

/**
 * Call this for each frame while there is a stranger. It clears a callsign that could be the stranger's, and returns:
 * - "both": both aircraft are still heard;
 * - "gone": the stranger has left;
 * - "remains": only the stranger is left;
 * - "same": only the stranger is left, and no second callsign was heard, so the two are probably one aircraft whose
 *   navigation has jumped.
 */
export function followSharing(
  stranger: Stranger,
  identity: Identity,
  { ident, timeUs, placedUs }: { ident: string | null; timeUs: number; placedUs: number },
): "both" | "gone" | "remains" | "same" {
  const { idents } = stranger;
  for (const heard of [identity.ident, ident]) {
    if (heard !== null && idents.length < 2 && !idents.includes(heard)) idents.push(heard);
  }
  if (identity.identFirstUs >= stranger.firstUs) identity.ident = null;
  if (timeUs - stranger.lastUs > STRANGER_GONE_US) return "gone";
  const isAlone = stranger.lastUs - placedUs > OWN_GONE_US && timeUs - stranger.confirmedUs > NAMED_WITHIN_US;
  return !isAlone ? "both" : idents.length > 1 ? "remains" : "same";
}

/** In place of a velocity's or a reading's first value, this marks a row that takes back the rows before it. */
const TAKEN_BACK = Infinity;

/** Adds a row that takes back those from `timeUs` on, for as long as a stranger can have been heard unnoticed. */
export function takeBackSince(rows: Rows, timeUs: number): void {
  const at = rows.append();
  rows.values.fill(NaN, at, at + rows.width).set([timeUs, TAKEN_BACK], at);
}

/**
 * Removes the marker rows, and the rows that they take back, from rows in their order of arrival. A row can be dated up
 * to `earlyUs` before its values were heard.
 */
export function withoutTakenBack(values: Float64Array, width: number, earlyUs = 0): Float64Array {
  if (!values.includes(TAKEN_BACK)) return values;
  const marksUs: number[] = [];
  const wrong = pointsOf(values, 0, width).reverse().filter((at) => {
    if (values[at + 1] === TAKEN_BACK) marksUs.push(values[at]);
    return marksUs.some((markUs) =>
      values[at] >= markUs - earlyUs && values[at] <= markUs + STRANGER_GONE_US
    );
  });
  return without(values, wrong, width);
}
