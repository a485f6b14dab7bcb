/** The squitters that tell what an aircraft intends and how good its data is (ICAO Doc 9871, B.2.3.9 and C.2.3.9 to C.2.3.10). */
import * as fromSeries from "../protocol/series.ts";
import type { Payload } from "./payload.ts";
import { type Report, Supplement } from "./report.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Quantity } = fromSeries;

const MAX_NAC_P = 11;
const MAX_NAC_V = 4;

export function giveNacP(report: Report, category: number): void {
  if (category <= MAX_NAC_P) report.give(Quantity.nac_p, category);
}

export function giveNacV(report: Report, category: number): void {
  if (category <= MAX_NAC_V) report.give(Quantity.nac_v, category);
}

/**
 * The 21 bits that 1090 and UAT lay out alike: 1 bit that is set when the altitude is the flight
 * computer's and not the panel's, 11 bits of altitude in steps of 32 ft, and 9 bits of QNH in steps of 0.8 hPa from
 * 800. Each number is one more than its steps, and 0 when it is unknown.
 */
export function decodeSelections(selections: number, report: Report): void {
  const altitude = selections >> 9 & 0x7ff;
  if (altitude > 0 && selections >> 20 === 0) report.give(Quantity.selected_altitude, (altitude - 1) * 32);
  const pressure = selections & 0x1ff;
  if (pressure > 0) report.give(Quantity.qnh, (8_000 + (pressure - 1) * 8) / 10);
}

/**
 * Register 6,2, type code 29, subtype 1 (version 2).
 *
 * | Bits  | Field                                                                              |
 * | ----- | ---------------------------------------------------------------------------------- |
 * | 9-29  | The selected altitude and the QNH                                                  |
 * | 30-39 | Whether there is a selected heading; the heading, in 512ths of a circle            |
 * | 40-46 | NACp in 4 bits, NICbaro, and SIL in 2                                              |
 * | 47-54 | Whether the modes are known; autopilot, VNAV, altitude hold, -, approach, TCAS, LNAV |
 */
function decodeTargetState(me: Payload, report: Report): void {
  decodeSelections(me.bits(9, 21), report);
  if (me.bits(30, 1)) report.give(Quantity.selected_heading, me.bits(31, 9) * 360 / 512);
  if (!me.bits(47, 1)) return;
  let modes = 0;
  for (let mode = 0; mode < MODE_BITS.length; mode++) modes |= me.bits(MODE_BITS[mode], 1) << mode;
  report.give(Quantity.nav_modes, modes);
}

/** In the order of `NAV_MODES`. */
const MODE_BITS = [48, 49, 50, 52, 54, 53];
const FROM_THE_PANEL = 1;

/**
 * Register 6,2, type code 29, subtype 0 (version 1).
 *
 * | Bits  | Field                                                           |
 * | ----- | --------------------------------------------------------------- |
 * | 8-9   | Where the target altitude comes from                            |
 * | 16-25 | The target altitude, in steps of 100 ft from -1,000             |
 * | 26-27 | Where the target heading comes from                             |
 * | 28-37 | The target heading in degrees; a bit that is set for a track    |
 * | 40-46 | As in subtype 1                                                 |
 */
function decodeOlderTargetState(me: Payload, report: Report): void {
  const altitude = me.bits(16, 10);
  if (me.bits(8, 2) === FROM_THE_PANEL && altitude <= 1_010) {
    report.give(Quantity.selected_altitude, altitude * 100 - 1_000);
  }
  const headingDeg = me.bits(28, 9);
  if (me.bits(26, 2) === FROM_THE_PANEL && headingDeg < 360 && !me.bits(37, 1)) {
    report.give(Quantity.selected_heading, headingDeg);
  }
}

/** Type code 29. Version 0 gave it another meaning, which a set bit 11 in subtype 0 shows. */
export function decodeIntent(me: Payload, report: Report): void {
  const subtype = me.bits(6, 2);
  if (subtype === 1) decodeTargetState(me, report);
  else if (subtype === 0 && !me.bits(11, 1)) decodeOlderTargetState(me, report);
  else return;
  giveNacP(report, me.bits(40, 4));
  report.give(Quantity.sil, me.bits(45, 2));
}

/**
 * Register 6,5, type code 31. Subtype 0 is sent in the air, and 1 on the ground. Version 0 has only its number.
 *
 * | Bits  | Field                                                    |
 * | ----- | -------------------------------------------------------- |
 * | 17-20 | On the ground, from version 2: NACv, and NIC supplement C |
 * | 41-44 | The version, and NIC supplement A                        |
 * | 45-48 | NACp                                                     |
 * | 51-52 | SIL                                                      |
 * | 54    | Headings are from magnetic north, and not from true north |
 */
export function decodeOperationalStatus(me: Payload, report: Report): void {
  const version = report.adsbVersion = me.bits(41, 3);
  report.hasTrueHeadings = version > 0 && !me.bits(54, 1);
  if (version === 0) return;
  if (me.bits(44, 1)) report.nicSupplements |= Supplement.A;
  giveNacP(report, me.bits(45, 4));
  report.give(Quantity.sil, me.bits(51, 2));
  if (version < 2 || me.bits(6, 3) === 0) return;
  giveNacV(report, me.bits(17, 3));
  if (me.bits(20, 1)) report.nicSupplements |= Supplement.C;
}

/** By type code, from 5, when no supplement is set. Type code 19 is no position. */
const NIC_OF_TYPE = [11, 10, 8, 0, 11, 10, 8, 7, 6, 5, 4, 2, 1, 0, NaN, 11, 10, 0];

/**
 * The integrity category of a position. Four type codes each stand for two or three categories, between which the
 * supplements choose. `version` is -1 while it is unknown, and the result is NaN when that leaves the choice open.
 */
export function nicOf(positionType: number, version: number, supplements: number): number {
  const lowest = NIC_OF_TYPE[positionType - 5];
  const hasA = version > 0 && (supplements & Supplement.A) !== 0;
  if (positionType === 7) return hasA ? 9 : lowest;
  if (positionType === 8) {
    const hasC = (supplements & Supplement.C) !== 0;
    return version < 2 || !(hasA || hasC) ? lowest : hasA && hasC ? 7 : 6;
  }
  if (positionType !== 11 && positionType !== 16) return lowest;
  // Before version 2, the bit of supplement B says that the aircraft has one antenna.
  const hasB = (supplements & Supplement.B) !== 0;
  if (version < 0) return hasB ? NaN : lowest;
  return hasA && (hasB || version === 1) ? lowest + 1 : lowest;
}
