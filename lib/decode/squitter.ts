/** The 56-bit ME field of an extended squitter (ICAO Doc 9871, appendices A to C). `me` is its offset. */
import * as fromRadio from "../protocol/radio.ts";
import * as fromSeries from "../protocol/series.ts";
import { decodeAdvisory } from "./advisory.ts";
import { bits, decodeAltitudeFt, decodeCallsign, decodeSquawk } from "./fields.ts";
import { type Report, Supplement } from "./report.ts";
import { decodeIntent, decodeOperationalStatus, giveNacV } from "./status.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Source } = fromRadio;
const { Quantity } = fromSeries;

export function decodeSquitter(bytes: Uint8Array, me: number, report: Report): void {
  const typeCode = bytes[me] >> 3;
  const subtype = bytes[me] & 7;
  if (typeCode === 19) decodeVelocity(bytes, me, subtype, report);
  else if (typeCode === 0) decodeAltitude(bytes, me, report);
  else if (typeCode <= 4) decodeIdentification(bytes, me, report);
  else if (typeCode <= 8) decodeSurfacePosition(bytes, me, report);
  else if (typeCode <= 22) {
    // Type codes 20 to 22 carry GNSS height, which is no barometric altitude.
    if (typeCode <= 18) decodeAltitude(bytes, me, report);
    else decodeGnssHeight(bytes, me, report);
    // A ground station uses bit 8 to tell the kind of address.
    if (subtype & 1 && report.source === Source.ADSB) report.nicSupplements = Supplement.B;
    decodeCpr(bytes, me, report);
  } else if (typeCode === 28 && subtype === 1) decodeEmergency(bytes, me, report);
  else if (typeCode === 28 && subtype === 2) report.advisory = decodeAdvisory(bytes, me);
  else if (typeCode === 29) decodeIntent(bytes, me, report);
  else if (typeCode === 31 && subtype <= 1) decodeOperationalStatus(bytes, me, report);
}

/** In TIS-B and ADS-R: whether the IMF bit says that the address is not an ICAO address. */
export function hasOtherAddress(bytes: Uint8Array, me: number): boolean {
  const typeCode = bytes[me] >> 3;
  if (typeCode === 19) return bits(bytes, me, 9, 1) === 1;
  if (typeCode >= 5 && typeCode <= 8) return bits(bytes, me, 21, 1) === 1;
  if (typeCode === 0 || (typeCode >= 9 && typeCode <= 22)) return bits(bytes, me, 8, 1) === 1;
  if (typeCode === 29) return bits(bytes, me, 51, 1) === 1;
  return (bytes[me] === (28 << 3 | 1) || typeCode === 31) && bits(bytes, me, 56, 1) === 1;
}

/** Register 0,8. Type codes 4 to 1 are the category sets A to D. */
function decodeIdentification(bytes: Uint8Array, me: number, report: Report): void {
  report.ident = decodeCallsign(bytes, me);
  report.category = (4 - (bytes[me] >> 3)) * 8 + (bytes[me] & 7);
}

/** Bits 9 to 20: the 13-bit altitude field without its M bit. */
function altitudeFtOf(bytes: Uint8Array, me: number): number {
  const field = bytes[me + 1] << 4 | bytes[me + 2] >> 4;
  return decodeAltitudeFt((field & 0xfc0) << 1 | field & 0x3f);
}

function decodeAltitude(bytes: Uint8Array, me: number, report: Report): void {
  report.altitudeFt = altitudeFtOf(bytes, me);
}

function decodeGnssHeight(bytes: Uint8Array, me: number, report: Report): void {
  const heightFt = altitudeFtOf(bytes, me);
  if (!Number.isNaN(heightFt)) report.give(Quantity.gnss_altitude, heightFt);
}

function decodeCpr(bytes: Uint8Array, me: number, report: Report): void {
  const latitude = bits(bytes, me, 23, 17);
  const longitude = bits(bytes, me, 40, 17);
  // Some transponders without a fix send zeros.
  if (latitude === 0 && longitude === 0) return;
  report.positionType = bytes[me] >> 3;
  report.encoding = bits(bytes, me, 22, 1);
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
function decodeSurfacePosition(bytes: Uint8Array, me: number, report: Report): void {
  report.onGround = true;
  report.speedKt = MOVEMENT_KT[bits(bytes, me, 6, 7)];
  if (bits(bytes, me, 13, 1)) report.trackDeg = bits(bytes, me, 14, 7) * 360 / 128;
  decodeCpr(bytes, me, report);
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
function decodeVelocity(bytes: Uint8Array, me: number, subtype: number, report: Report): void {
  if (subtype < 1 || subtype > 4) return;
  const rate = bits(bytes, me, 38, 9);
  if (rate > 0) report.verticalFpm = (bits(bytes, me, 37, 1) ? 1 - rate : rate - 1) * 64;
  // TIS-B gives these bits other meanings.
  if (report.source !== Source.TISB) {
    report.isGnssRate = rate > 0 && bits(bytes, me, 36, 1) === 0;
    decodeVelocityQuality(bytes, me, report);
  }
  const stepKt = subtype & 1 ? 1 : 4;
  if (subtype > 2) return decodeAirspeed(bytes, me, stepKt, report);
  const east = bits(bytes, me, 15, 10);
  const north = bits(bytes, me, 26, 10);
  if (east === 0 || north === 0) return;
  report.setGroundVelocity(
    (bits(bytes, me, 14, 1) ? 1 - east : east - 1) * stepKt,
    (bits(bytes, me, 25, 1) ? 1 - north : north - 1) * stepKt,
  );
}

/** The largest difference stands for any that is too large to send. */
const DIFFERENCE_TOO_LARGE = 127;

function decodeVelocityQuality(bytes: Uint8Array, me: number, report: Report): void {
  giveNacV(report, bytes[me + 1] >> 3 & 7);
  const difference = bytes[me + 6] & 0x7f;
  if (difference === 0 || difference === DIFFERENCE_TOO_LARGE) return;
  report.give(Quantity.gnss_minus_baro, (bytes[me + 6] & 0x80 ? 1 - difference : difference - 1) * 25);
}

function decodeAirspeed(bytes: Uint8Array, me: number, stepKt: number, report: Report): void {
  if (bits(bytes, me, 14, 1)) report.give(Quantity.magnetic_heading, bits(bytes, me, 15, 10) * 360 / 1024);
  const speed = bits(bytes, me, 26, 10);
  if (speed === 0) return;
  report.give(
    bits(bytes, me, 25, 1) ? Quantity.true_airspeed : Quantity.indicated_airspeed,
    (speed - 1) * stepKt,
  );
}

/** Register 6,1. Version 0 and 1 transponders leave the squawk empty. */
function decodeEmergency(bytes: Uint8Array, me: number, report: Report): void {
  const state = bits(bytes, me, 9, 3);
  if (state < 7) report.emergency = state;
  const field = bits(bytes, me, 12, 13);
  if (field !== 0) report.squawk = decodeSquawk(field);
}
