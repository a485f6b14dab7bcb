/** How strongly the station hears an aircraft. */
import { METRES_PER_FOOT, METRES_PER_NM } from "../protocol/sphere.ts";

/** The level that an aircraft would have at 1 NM, if the receiver could measure so much. */
const AT_ONE_NM_DBFS = { strong: 12, weak: 7 };
const FULL_SCALE_DBFS = -1;
/** A frame's level is up to this far from the mean. */
export const FADING_DB = 1.5;
/** Damaged frames are those that were barely heard. */
export const NOISE_DBFS = -38;

/** In free space, the level falls by 6 dB each time that the slant range doubles. */
export function meanSignalDbfs(rangeNm: number, altitudeFt: number, isStrong: boolean): number {
  const heightNm = altitudeFt * METRES_PER_FOOT / METRES_PER_NM;
  const dbfs = AT_ONE_NM_DBFS[isStrong ? "strong" : "weak"] - 10 * Math.log10(rangeNm ** 2 + heightNm ** 2);
  return Math.min(dbfs, FULL_SCALE_DBFS - FADING_DB);
}

/** Levels are sent in tenths of a decibel, as dump978 gives them. Whole numbers also keep the sums fast. */
export const TENTHS_PER_DB = 10;
const FADING_TENTHS = FADING_DB * TENTHS_PER_DB;
/** Has no factor in common with the number of levels, so that each level comes in turn. */
const FADING_STRIDE = 19;

/** How far the level of a flight's frame number `count` is from the mean. No random number is drawn for this. */
export function fadingTenths(count: number): number {
  return count * FADING_STRIDE % (2 * FADING_TENTHS + 1) - FADING_TENTHS;
}
