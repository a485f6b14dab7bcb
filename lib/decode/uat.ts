/** UAT downlink payloads (ICAO Doc 9861, part I, chapter 2). Bit numbers count from the payload's start. */
import { NON_ICAO, UAT_LONG_BYTES } from "../protocol/frame.ts";
import { bits, cleanCallsign } from "./fields.ts";
import { Encoding, type Report } from "./report.ts";

const DEGREES_PER_STEP = 360 / 2 ** 24;
const ON_GROUND = 2;
/** Codes 37 and 38 mean "not available", and pad a short callsign. */
const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ   #";

/** Qualifiers 0 (ADS-B) and 2 (TIS-B) carry an ICAO address. */
export function uatAddress(bytes: Uint8Array, start: number): number {
  const qualifier = bytes[start] & 7;
  return bits(bytes, start, 9, 24) | (qualifier === 0 || qualifier === 2 ? 0 : NON_ICAO);
}

export function decodeUat(bytes: Uint8Array, start: number, length: number, report: Report): void {
  const type = bytes[start] >> 3;
  if (type > 10) return;
  decodePosition(bytes, start, report);
  decodeVelocity(bytes, start, report);
  const isLong = length === UAT_LONG_BYTES;
  // When the main altitude is GNSS height, the barometric one is in the auxiliary state vector.
  if (bits(bytes, start, 80, 1) === 0) report.altitudeFt = altitudeFt(bits(bytes, start, 81, 12));
  else if (isLong && (type === 1 || type === 2 || type === 5 || type === 6)) {
    report.altitudeFt = altitudeFt(bits(bytes, start, 233, 12));
  }
  if (isLong && (type === 1 || type === 3)) decodeModeStatus(bytes, start, report);
}

function altitudeFt(field: number): number {
  return field === 0 ? NaN : (field - 1) * 25 - 1000;
}

function decodePosition(bytes: Uint8Array, start: number, report: Report): void {
  const latitude = bits(bytes, start, 33, 23) * DEGREES_PER_STEP;
  const longitude = bits(bytes, start, 56, 24) * DEGREES_PER_STEP;
  if (latitude === 0 && longitude === 0 && bits(bytes, start, 93, 4) === 0) return;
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
    // The other kinds of angle are headings.
    if (bits(bytes, start, 111, 2) === 1) report.trackDeg = bits(bytes, start, 113, 9) * 360 / 512;
  } else if (state < ON_GROUND) {
    const stepKt = state === 1 ? 4 : 1;
    report.setGroundVelocity(signed(bytes, start, 111, 10) * stepKt, signed(bytes, start, 100, 10) * stepKt);
    report.verticalFpm = signed(bytes, start, 123, 9) * 64;
  }
}

/** Three 16-bit words of three base-40 digits each: the category, then eight characters. */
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
}
