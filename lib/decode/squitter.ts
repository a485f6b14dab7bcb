/** The 56-bit ME field of an extended squitter (ICAO Doc 9871, appendices A to C). `start` is its offset. */
import * as fromRadio from "../protocol/radio.ts";
import * as fromSeries from "../protocol/series.ts";
import { decodeAdvisory } from "./advisory.ts";
import { bits, decodeAltitudeFt, decodeCallsign, decodeSquawk } from "./fields.ts";
import { Payload } from "./payload.ts";
import { type Report, Supplement } from "./report.ts";
import { decodeIntent, decodeOperationalStatus, giveNacV } from "./status.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Source } = fromRadio;
const { Quantity } = fromSeries;

const payload = new Payload();

export function decodeSquitter(bytes: Uint8Array, start: number, report: Report): void {
  const me = payload.read(bytes, start);
  const typeCode = bytes[start] >> 3;
  const subtype = bytes[start] & 7;
  if (typeCode === 19) decodeVelocity(me, subtype, report);
  else if (typeCode === 0) decodeAltitude(me, report);
  else if (typeCode <= 4) decodeIdentification(bytes, start, report);
  else if (typeCode <= 8) decodeSurfacePosition(me, report);
  else if (typeCode <= 22) {
    // Type codes 20 to 22 carry GNSS height, which is no barometric altitude.
    if (typeCode <= 18) decodeAltitude(me, report);
    else decodeGnssHeight(me, report);
    // A ground station uses bit 8 to tell the kind of address.
    if (subtype & 1 && report.source === Source.ADSB) report.nicSupplements = Supplement.B;
    decodeCpr(me, report);
  } else if (typeCode === 28 && subtype === 1) decodeEmergency(me, report);
  else if (typeCode === 28 && subtype === 2) report.advisory = decodeAdvisory(bytes, start);
  else if (typeCode === 29) decodeIntent(me, report);
  else if (typeCode === 31 && subtype <= 1) decodeOperationalStatus(me, report);
}

/** In TIS-B and ADS-R: whether the IMF bit says that the address is not an ICAO address. */
export function hasOtherAddress(bytes: Uint8Array, start: number): boolean {
  const typeCode = bytes[start] >> 3;
  if (typeCode === 19) return bits(bytes, start, 9, 1) === 1;
  if (typeCode >= 5 && typeCode <= 8) return bits(bytes, start, 21, 1) === 1;
  if (typeCode === 0 || (typeCode >= 9 && typeCode <= 22)) return bits(bytes, start, 8, 1) === 1;
  if (typeCode === 29) return bits(bytes, start, 51, 1) === 1;
  return (bytes[start] === (28 << 3 | 1) || typeCode === 31) && bits(bytes, start, 56, 1) === 1;
}

/** Register 0,8. Type codes 4 to 1 are the category sets A to D. */
function decodeIdentification(bytes: Uint8Array, start: number, report: Report): void {
  report.ident = decodeCallsign(bytes, start);
  report.category = (4 - (bytes[start] >> 3)) * 8 + (bytes[start] & 7);
}

/** Bits 9 to 20: the 13-bit altitude field without its M bit. */
function altitudeFtOf(me: Payload): number {
  const field = me.bits(9, 12);
  return decodeAltitudeFt((field & 0xfc0) << 1 | field & 0x3f);
}

function decodeAltitude(me: Payload, report: Report): void {
  report.altitudeFt = altitudeFtOf(me);
}

function decodeGnssHeight(me: Payload, report: Report): void {
  const heightFt = altitudeFtOf(me);
  if (!Number.isNaN(heightFt)) report.give(Quantity.gnss_altitude, heightFt);
}

function decodeCpr(me: Payload, report: Report): void {
  const latitude = me.bits(23, 17);
  const longitude = me.bits(40, 17);
  // Some transponders without a fix send zeros.
  if (latitude === 0 && longitude === 0) return;
  report.positionType = me.bits(1, 5);
  report.encoding = me.bits(22, 1);
  report.encodedLatitude = latitude;
  report.encodedLongitude = longitude;
}

/** The movement field's bands, from the top: [first code, its speed, the step]. */
const MOVEMENT_BANDS_KT = [[109, 100, 5], [94, 70, 2], [39, 15, 1], [13, 2, 0.5], [9, 1, 0.25], [
  1,
  0,
  0.125,
]];
const MOVEMENT_KT = Float64Array.from({ length: 128 }, (_, code) => {
  const band = code > 124 ? undefined : MOVEMENT_BANDS_KT.find(([first]) => code >= first);
  return band ? band[1] + (code - band[0]) * band[2] : NaN;
});

/** Register 0,6. */
function decodeSurfacePosition(me: Payload, report: Report): void {
  report.onGround = true;
  report.speedKt = MOVEMENT_KT[me.bits(6, 7)];
  if (me.bits(13, 1)) report.trackDeg = me.bits(14, 7) * 360 / 128;
  decodeCpr(me, report);
}

/**
 * Register 0,9. Subtypes 1 and 2 are over the ground, and 3 and 4 through the air. The even ones count in steps of
 * 4 kt. A speed, rate or difference is one more than its steps, and 0 when it is unknown.
 *
 * | Bits  | Field                                                                                        |
 * | ----- | -------------------------------------------------------------------------------------------- |
 * | 11-13 | NACv                                                                                         |
 * | 14-24 | Westward, and the speed east or west. Or: a status bit, and the heading in 1,024ths of a circle |
 * | 25-35 | Southward, and the speed north or south. Or: the airspeed is true, and the airspeed          |
 * | 36    | The vertical rate is barometric, and not by GNSS                                             |
 * | 37-46 | Downward, and the vertical rate in steps of 64 ft/min                                        |
 * | 49-56 | GNSS height is below the barometric altitude, and the difference in steps of 25 ft           |
 */
function decodeVelocity(me: Payload, subtype: number, report: Report): void {
  if (subtype < 1 || subtype > 4) return;
  const rate = me.bits(38, 9);
  if (rate > 0) report.verticalFpm = (me.bits(37, 1) ? 1 - rate : rate - 1) * 64;
  // TIS-B gives these bits other meanings.
  if (report.source !== Source.TISB) {
    report.isGnssRate = rate > 0 && me.bits(36, 1) === 0;
    decodeVelocityQuality(me, report);
  }
  const stepKt = subtype & 1 ? 1 : 4;
  if (subtype > 2) return decodeAirspeed(me, stepKt, report);
  const east = me.bits(15, 10);
  const north = me.bits(26, 10);
  if (east === 0 || north === 0) return;
  report.setGroundVelocity(
    (me.bits(14, 1) ? 1 - east : east - 1) * stepKt,
    (me.bits(25, 1) ? 1 - north : north - 1) * stepKt,
  );
}

/** The largest difference stands for any that is too large to send. */
const DIFFERENCE_TOO_LARGE = 127;

function decodeVelocityQuality(me: Payload, report: Report): void {
  giveNacV(report, me.bits(11, 3));
  const difference = me.bits(50, 7);
  if (difference === 0 || difference === DIFFERENCE_TOO_LARGE) return;
  report.give(Quantity.gnss_minus_baro, (me.bits(49, 1) ? 1 - difference : difference - 1) * 25);
}

function decodeAirspeed(me: Payload, stepKt: number, report: Report): void {
  if (me.bits(14, 1)) report.give(Quantity.magnetic_heading, me.bits(15, 10) * 360 / 1024);
  const speed = me.bits(26, 10);
  if (speed === 0) return;
  report.give(
    me.bits(25, 1) ? Quantity.true_airspeed : Quantity.indicated_airspeed,
    (speed - 1) * stepKt,
  );
}

/** Register 6,1. Version 0 and 1 transponders leave the squawk empty. */
function decodeEmergency(me: Payload, report: Report): void {
  const state = me.bits(9, 3);
  if (state < 7) report.emergency = state;
  const field = me.bits(12, 13);
  if (field !== 0) report.squawk = decodeSquawk(field);
}
