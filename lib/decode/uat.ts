/** UAT downlink payloads (ICAO Doc 9861, part I, chapter 2). Bit numbers count from the payload's start. */
import { NON_ICAO, UAT_LONG_BYTES } from "../protocol/frame.ts";
import { Source } from "../protocol/radio.ts";
import { Quantity } from "../protocol/series.ts";
import { bits, cleanCallsign } from "./fields.ts";
import { Encoding, type Report } from "./report.ts";
import { decodeSelections, giveNacP, giveNacV } from "./status.ts";

const DEGREES_PER_STEP = 360 / 2 ** 24;
const ON_GROUND = 2;
const MAX_NIC = 11;
/** Codes 37 and 38 mean "not available", and pad a short callsign. */
const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ   #";

/** Qualifiers 0 (ADS-B) and 2 (TIS-B) carry an ICAO address. */
export function uatAddress(bytes: Uint8Array, start: number): number {
  const qualifier = bytes[start] & 7;
  return bits(bytes, start, 9, 24) | (qualifier === 0 || qualifier === 2 ? 0 : NON_ICAO);
}

/** By the address qualifier. */
const SOURCES = [
  ...[Source.ADSB, Source.ADSB, Source.TISB, Source.TISB],
  ...[Source.ADSB, Source.ADSB, Source.ADSR, Source.OTHER],
];
/** By the payload type: the bit at which its target state begins. */
const TARGET_STATE_BITS: Record<number, number> = { 3: 233, 4: 233, 6: 193 };

export function decodeUat(bytes: Uint8Array, start: number, length: number, report: Report): void {
  const type = bytes[start] >> 3;
  report.source = SOURCES[bytes[start] & 7];
  if (type > 10) return;
  decodePosition(bytes, start, report);
  decodeVelocity(bytes, start, report);
  const isLong = length === UAT_LONG_BYTES;
  decodeAltitudes(bytes, start, isLong && (type === 1 || type === 2 || type === 5 || type === 6), report);
  if (isLong && (type === 1 || type === 3)) decodeModeStatus(bytes, start, report);
  if (isLong && type in TARGET_STATE_BITS) decodeTargetState(bytes, start, TARGET_STATE_BITS[type], report);
}

/** Bit 80 is set when the altitude in bits 81 to 92 is a GNSS height. An auxiliary state vector has the other kind. */
function decodeAltitudes(bytes: Uint8Array, start: number, hasAuxiliary: boolean, report: Report): void {
  const mainFt = altitudeFt(bits(bytes, start, 81, 12));
  const otherFt = hasAuxiliary ? altitudeFt(bits(bytes, start, 233, 12)) : NaN;
  const isGnss = bits(bytes, start, 80, 1) === 1;
  const gnssFt = isGnss ? mainFt : otherFt;
  report.altitudeFt = isGnss ? otherFt : mainFt;
  if (Number.isNaN(gnssFt)) return;
  report.give(Quantity.gnss_altitude, gnssFt);
  if (!Number.isNaN(report.altitudeFt)) report.give(Quantity.gnss_minus_baro, gnssFt - report.altitudeFt);
}

/**
 * From bit `first`: 21 bits of selected altitude and QNH; whether there is a selected heading, its sign, and 8 bits
 * of it; whether the modes are known, and the first five of `NAV_MODES`.
 */
function decodeTargetState(bytes: Uint8Array, start: number, first: number, report: Report): void {
  decodeSelections(bits(bytes, start, first, 21), report);
  // A negative heading could be a magnitude or a two's complement, and no recording at hand settles which.
  if (bits(bytes, start, first + 21, 2) === 0b10) {
    report.give(Quantity.selected_heading, bits(bytes, start, first + 23, 8) * 180 / 256);
  }
  if (!bits(bytes, start, first + 31, 1)) return;
  let modes = 0;
  for (let mode = 0; mode < 5; mode++) modes |= bits(bytes, start, first + 32 + mode, 1) << mode;
  report.give(Quantity.nav_modes, modes);
}

function altitudeFt(field: number): number {
  return field === 0 ? NaN : (field - 1) * 25 - 1000;
}

function decodePosition(bytes: Uint8Array, start: number, report: Report): void {
  const latitude = bits(bytes, start, 33, 23) * DEGREES_PER_STEP;
  const longitude = bits(bytes, start, 56, 24) * DEGREES_PER_STEP;
  const nic = bits(bytes, start, 93, 4);
  if (latitude === 0 && longitude === 0 && nic === 0) return;
  if (nic <= MAX_NIC) report.give(Quantity.nic, nic);
  report.encoding = Encoding.DEGREES;
  report.encodedLatitude = latitude > 90 ? latitude - 180 : latitude;
  report.encodedLongitude = longitude >= 180 ? longitude - 360 : longitude;
}

/** A sign bit, then a magnitude that is one more than the value, or 0 when it is unknown. */
function signed(bytes: Uint8Array, start: number, first: number, magnitudeBits: number): number {
  const magnitude = bits(bytes, start, first + 1, magnitudeBits);
  if (magnitude === 0) return NaN;
  return bits(bytes, start, first, 1) ? 1 - magnitude : magnitude - 1;
}

function decodeVelocity(bytes: Uint8Array, start: number, report: Report): void {
  const state = bits(bytes, start, 97, 2);
  if (state === ON_GROUND) {
    report.onGround = true;
    const speed = bits(bytes, start, 101, 10);
    if (speed > 0) report.speedKt = speed - 1;
    // The angle is 1 a track, 2 a magnetic heading, or 3 a true heading.
    const kind = bits(bytes, start, 111, 2);
    const angleDeg = bits(bytes, start, 113, 9) * 360 / 512;
    if (kind === 1) report.trackDeg = angleDeg;
    else if (kind === 2) report.give(Quantity.magnetic_heading, angleDeg);
  } else if (state < ON_GROUND) {
    const stepKt = state === 1 ? 4 : 1;
    report.setGroundVelocity(signed(bytes, start, 111, 10) * stepKt, signed(bytes, start, 100, 10) * stepKt);
    report.verticalFpm = signed(bytes, start, 123, 9) * 64;
    report.isGnssRate = bits(bytes, start, 122, 1) === 0;
  }
}

/**
 * | Bits    | Field                                                                       |
 * | ------- | --------------------------------------------------------------------------- |
 * | 137-184 | Three words of three base-40 digits each: the category, then eight characters |
 * | 185-192 | The emergency state in 3 bits, the version in 3, and SIL in 2               |
 * | 201-207 | NACp in 4 bits, and NACv in 3                                               |
 * | 212     | From version 2: an ACAS advisory is active                                  |
 * | 215     | CSID                                                                        |
 */
function decodeModeStatus(bytes: Uint8Array, start: number, report: Report): void {
  let text = "";
  for (let first = 137; first < 185; first += 16) {
    const word = bits(bytes, start, first, 16);
    const high = Math.floor(word / 1600);
    if (first === 137) report.category = high < 32 ? high : -1;
    else text += ALPHABET[high] ?? "#";
    text += ALPHABET[Math.floor(word / 40) % 40] + ALPHABET[word % 40];
  }
  // The CSID bit says whether those characters are a callsign or a squawk.
  if (bits(bytes, start, 215, 1)) report.ident = cleanCallsign(text);
  else if (/^[0-7]{4} *$/.test(text)) report.squawk = parseInt(text, 8);
  const emergency = bits(bytes, start, 185, 3);
  if (emergency < 7) report.emergency = emergency;
  report.adsbVersion = bits(bytes, start, 188, 3);
  report.hasTrueHeadings = false;
  report.give(Quantity.sil, bits(bytes, start, 191, 2));
  giveNacP(report, bits(bytes, start, 201, 4));
  giveNacV(report, bits(bytes, start, 205, 3));
  if (report.adsbVersion >= 2 && bits(bytes, start, 212, 1)) report.advisory = { advisory: "unspecified" };
}
