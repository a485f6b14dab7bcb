/**
 * The Comm-B registers 4,0, 5,0 and 6,0 (ICAO Doc 9871, tables A-2-64, A-2-80 and A-2-96). A reply does not name its
 * register. So each register is tested against its status bits, against physics and against the aircraft's own
 * track, and a reply gives values only when exactly one register fits. A register that has too few of its fields to
 * be believed gives no values, but still fits, so that it is not taken for another.
 */
import * as fromSeries from "../protocol/series.ts";
import { wrapDeg } from "../protocol/sphere.ts";
import { indicatedAirspeedKt } from "./atmosphere.ts";
import { Payload } from "./payload.ts";
import type { Report } from "./report.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Quantity } = fromSeries;

/** What is known of the aircraft from its other frames, lately. NaN is unknown, and contradicts nothing. */
export interface OwnTrack {
  altitudeFt: number;
  speedKt: number;
  trackDeg: number;
  verticalFpm: number;
}

/** A bit for each quantity that one of the registers can give. */
export const COMM_B_QUANTITIES: number = 1 << Quantity.selected_altitude | 1 << Quantity.qnh |
  1 << Quantity.roll | 1 << Quantity.track_rate | 1 << Quantity.true_airspeed |
  1 << Quantity.magnetic_heading | 1 << Quantity.indicated_airspeed | 1 << Quantity.mach;

/** Stands for a field that has bits set although its status bit is clear, which no register has. */
const MALFORMED = Infinity;

/** The `count` bits after the status bit at `status`. NaN when the status bit says that there is no value. */
function unsigned(mb: Payload, status: number, count: number): number {
  const field = mb.bits(status, count + 1);
  return field >> count ? field - (1 << count) : field === 0 ? NaN : MALFORMED;
}

/** As `unsigned`, for a field in two's complement. */
function signed(mb: Payload, status: number, count: number): number {
  const field = mb.bits(status, count + 1);
  return field >> count ? field << 32 - count >> 32 - count : field === 0 ? NaN : MALFORMED;
}

/** False for NaN, so that an unknown value fails no test. */
function isOutside(value: number, lowest: number, highest: number): boolean {
  return value < lowest || value > highest;
}

function differs(one: number, other: number, byMoreThan: number): boolean {
  return Math.abs(one - other) > byMoreThan;
}

function turnsFrom(oneDeg: number, otherDeg: number, byMoreThanDeg: number): boolean {
  return Math.abs(wrapDeg(oneDeg - otherDeg)) > byMoreThanDeg;
}

function giveIfKnown(report: Report, quantity: number, value: number): void {
  if (!Number.isNaN(value)) report.give(quantity, value);
}

/**
 * Register 4,0: the selected vertical intention. Each field begins with its status bit.
 *
 * | Bits  | Field                                               |
 * | ----- | --------------------------------------------------- |
 * | 1-13  | The altitude on the panel, in steps of 16 ft        |
 * | 14-26 | The flight computer's altitude, in steps of 16 ft   |
 * | 27-39 | The QNH, in steps of 0.1 hPa from 800               |
 * | 40-47 | Zero                                                |
 * | 48-51 | Three modes                                         |
 * | 52-53 | Zero                                                |
 * | 54-56 | Which altitude is the target                        |
 */
function decodeIntention(mb: Payload, report: Report): boolean {
  if (mb.bits(40, 8) !== 0 || mb.bits(52, 2) !== 0) return false;
  if (unsigned(mb, 48, 3) === MALFORMED || unsigned(mb, 54, 2) === MALFORMED) return false;
  const panelFt = unsigned(mb, 1, 12) * 16;
  const computerFt = unsigned(mb, 14, 12) * 16;
  const qnhHpa = (8_000 + unsigned(mb, 27, 12)) / 10;
  if (panelFt > 51_000 || computerFt > 51_000 || isOutside(qnhHpa, 900, 1_100)) return false;
  // The lists of capabilities have few bits set too. Without a QNH, only a round altitude tells this register from them.
  if (Number.isNaN(qnhHpa) && !(panelFt > 0 && Math.abs(panelFt - Math.round(panelFt / 500) * 500) < 16)) {
    return false;
  }
  giveIfKnown(report, Quantity.selected_altitude, panelFt);
  giveIfKnown(report, Quantity.qnh, qnhHpa);
  return true;
}

/** A transponder holds the rate of turn at this value when it has a larger one, or a wrong one. */
const FASTEST_TURN_STEPS = 511;

/**
 * Register 5,0: the track and turn report. Each field begins with its status bit.
 *
 * | Bits  | Field                                               |
 * | ----- | --------------------------------------------------- |
 * | 1-11  | The roll, signed, in steps of 45/256 degrees        |
 * | 12-23 | The track, in 2,048ths of a circle                  |
 * | 24-34 | The ground speed, in steps of 2 kt                  |
 * | 35-45 | The track's rate, signed, in 32nds of a degree a second |
 * | 46-56 | The true airspeed, in steps of 2 kt                 |
 */
function decodeTrackAndTurn(mb: Payload, own: OwnTrack, report: Report): boolean {
  const rollDeg = signed(mb, 1, 10) * 45 / 256;
  const trackDeg = unsigned(mb, 12, 11) * 360 / 2_048;
  const speedKt = unsigned(mb, 24, 10) * 2;
  if (Math.abs(rollDeg) > 50 || trackDeg === MALFORMED || speedKt > 750) return false;
  const rateSteps = signed(mb, 35, 10);
  const airspeedKt = unsigned(mb, 46, 10) * 2;
  if (rateSteps === MALFORMED || isOutside(airspeedKt, 2, 650) || differs(airspeedKt, speedKt, 220)) {
    return false;
  }
  // The track of an aircraft that hardly moves means little.
  if (differs(speedKt, own.speedKt, 30) || (speedKt > 30 && turnsFrom(trackDeg, own.trackDeg, 30))) {
    return false;
  }
  if (Number.isNaN(airspeedKt) && Number.isNaN(own.speedKt)) return false;
  if (Number.isNaN(rollDeg + trackDeg + speedKt)) return true;
  report.give(Quantity.roll, rollDeg);
  if (Math.abs(rateSteps) < FASTEST_TURN_STEPS) report.give(Quantity.track_rate, rateSteps / 32);
  giveIfKnown(report, Quantity.true_airspeed, airspeedKt);
  return true;
}

/**
 * Register 6,0: the heading and speed report. Each field begins with its status bit.
 *
 * | Bits  | Field                                                        |
 * | ----- | ------------------------------------------------------------ |
 * | 1-12  | The magnetic heading, in 2,048ths of a circle                |
 * | 13-23 | The indicated airspeed, in knots                             |
 * | 24-34 | The Mach number, in steps of 0.004                           |
 * | 35-45 | The barometric vertical rate, signed, in steps of 32 ft/min  |
 * | 46-56 | The inertial vertical rate, likewise                         |
 */
function decodeHeadingAndSpeed(mb: Payload, own: OwnTrack, report: Report): boolean {
  const headingDeg = unsigned(mb, 1, 11) * 360 / 2_048;
  const airspeedKt = unsigned(mb, 13, 10);
  const mach = unsigned(mb, 24, 10) / 250;
  if (headingDeg === MALFORMED || isOutside(airspeedKt, 1, 600) || mach === 0 || mach >= 1) return false;
  const baroFpm = signed(mb, 35, 10) * 32;
  const inertialFpm = signed(mb, 46, 10) * 32;
  if (Math.abs(baroFpm) > 8_000 || Math.abs(inertialFpm) > 8_000 || differs(baroFpm, inertialFpm, 2_500)) {
    return false;
  }
  if (differs(baroFpm, own.verticalFpm, 2_500) || differs(inertialFpm, own.verticalFpm, 2_500)) return false;
  // The wind and the declination together turn the heading from the track, the more so the slower the aircraft is.
  if (own.speedKt > 60 && turnsFrom(headingDeg, own.trackDeg, 60)) return false;
  const altitudeFt = Number.isNaN(report.altitudeFt) ? own.altitudeFt : report.altitudeFt;
  const fits = Number.isNaN(altitudeFt)
    ? !isOutside(airspeedKt, indicatedAirspeedKt(mach, 51_000), indicatedAirspeedKt(mach, -2_000) + 5)
    : !differs(airspeedKt, indicatedAirspeedKt(mach, altitudeFt), 15);
  if (!fits) return false;
  if (Number.isNaN(headingDeg + airspeedKt + mach)) return true;
  report.give(Quantity.magnetic_heading, headingDeg);
  report.give(Quantity.indicated_airspeed, airspeedKt);
  report.give(Quantity.mach, mach);
  return true;
}

const payload = new Payload();

/** Adds the values of the reply's register to `report`, if only one register fits. */
export function inferCommB(own: OwnTrack, report: Report): void {
  const { given } = report;
  const mb = payload.read(report.commBBytes, report.commBAt);
  let fitting = 0;
  if (decodeIntention(mb, report)) fitting++;
  if (decodeTrackAndTurn(mb, own, report)) fitting++;
  if (decodeHeadingAndSpeed(mb, own, report)) fitting++;
  if (fitting > 1) report.given = given;
}
