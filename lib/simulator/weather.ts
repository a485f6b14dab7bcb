/**
 * The air of a simulated sky, which is the same everywhere and at all times. A path's altitudes are barometric, so
 * each value here is a function of barometric altitude. No formula is shared with the decoder.
 */
import type { Coordinates } from "../protocol/frame.ts";
import { Random } from "./random.ts";

export interface Conditions {
  qnhHpa: number;
  /** How much warmer than the standard atmosphere the air is, at every altitude. */
  warmerK: number;
  surfaceWindKt: number;
  /** At the tropopause and above. */
  upperWindKt: number;
  /** Where the surface wind comes from. */
  windFromDeg: number;
}

/** What a crew sets above the transition altitude. */
const STANDARD_HPA = 1_013.25;
export const STANDARD_K = 288.15;
const LAPSE_K_PER_FT = 0.0019812;
const TROPOPAUSE_FT = 36_089;
/** The gas constant of air over gravity: the height in which pressure falls by a factor of e, for each kelvin. */
const SCALE_FT_PER_K = 96.034;
/** The wind turns clockwise by this much between the surface and the tropopause. */
const VEER_DEG = 50;

export const STILL_AIR: Conditions = {
  qnhHpa: STANDARD_HPA,
  warmerK: 0,
  surfaceWindKt: 0,
  upperWindKt: 0,
  windFromDeg: 0,
};

/**
 * The pressure is high, which keeps the airports above sea level. The wind is light, which keeps the fastest paths
 * below the speed of sound.
 */
export function conditionsOf(seed: number): Conditions {
  const random = new Random(seed ^ 0x57454154);
  return {
    qnhHpa: random.integer(1_017, 1_031),
    warmerK: random.integer(-5, 10),
    surfaceWindKt: random.integer(6, 14),
    upperWindKt: random.integer(28, 40),
    windFromDeg: random.integer(0, 35) * 10,
  };
}

function standardK(altitudeFt: number): number {
  return STANDARD_K - LAPSE_K_PER_FT * Math.min(altitudeFt, TROPOPAUSE_FT);
}

/** The natural logarithm of the standard pressure at sea level over the pressure at a barometric altitude. */
export function pressureFall(altitudeFt: number): number {
  const kelvin = standardK(altitudeFt);
  return (Math.log(STANDARD_K / kelvin) / LAPSE_K_PER_FT + Math.max(0, altitudeFt - TROPOPAUSE_FT) / kelvin) /
    SCALE_FT_PER_K;
}

function shareOfTroposphere(altitudeFt: number): number {
  return Math.max(0, Math.min(1, altitudeFt / TROPOPAUSE_FT));
}

export class Weather {
  readonly transitionFt: number;
  /** The barometric altitude of the sea's surface. */
  readonly #seaLevelFt: number;
  readonly #seaLevelFall: number;

  constructor(readonly conditions: Conditions, centre: Coordinates) {
    const isInNorthAmerica = centre.latitude > 25 && Math.abs(centre.longitude + 110) < 58;
    this.transitionFt = isInNorthAmerica ? 18_000 : 6_000;
    this.#seaLevelFall = Math.log(STANDARD_HPA / conditions.qnhHpa);
    this.#seaLevelFt = STANDARD_K / LAPSE_K_PER_FT *
      (1 - Math.exp(-this.#seaLevelFall * SCALE_FT_PER_K * LAPSE_K_PER_FT));
  }

  /** The true height above sea level. Warm air is less dense, so each level of pressure lies higher in it. */
  heightMslFt(altitudeFt: number): number {
    const warmthFt = this.conditions.warmerK * SCALE_FT_PER_K *
      (pressureFall(altitudeFt) - this.#seaLevelFall);
    return altitudeFt - this.#seaLevelFt + warmthFt;
  }

  /** What the crew has set on the altimeter. */
  settingHpa(altitudeFt: number): number {
    return this.#isBelowTransition(altitudeFt) ? this.conditions.qnhHpa : STANDARD_HPA;
  }

  /** What the altimeter shows with that setting. */
  altimeterFt(altitudeFt: number): number {
    return this.#isBelowTransition(altitudeFt) ? altitudeFt - this.#seaLevelFt : altitudeFt;
  }

  temperatureK(altitudeFt: number): number {
    return standardK(altitudeFt) + this.conditions.warmerK;
  }

  windKt(altitudeFt: number): number {
    const { surfaceWindKt, upperWindKt } = this.conditions;
    return surfaceWindKt + (upperWindKt - surfaceWindKt) * shareOfTroposphere(altitudeFt);
  }

  windFromDeg(altitudeFt: number): number {
    return (this.conditions.windFromDeg + VEER_DEG * shareOfTroposphere(altitudeFt)) % 360;
  }

  #isBelowTransition(altitudeFt: number): boolean {
    return altitudeFt - this.#seaLevelFt < this.transitionFt;
  }
}
