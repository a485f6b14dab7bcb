/**
 * The field codings of Mode S (ICAO Annex 10, volume IV, and Doc 9871). They share nothing with the decoder,
 * so that a round trip tests both.
 */
import type { Coordinates } from "../protocol/frame.ts";

/** The 13-bit identity field of a four-digit octal code: C1 A1 C2 A2 C4 A4 X B1 D1 B2 D2 B4 D4. */
export function identityField(squawk: string): number {
  if (!/^[0-7]{4}$/.test(squawk)) throw new RangeError(`"${squawk}" is not a squawk`);
  const code = parseInt(squawk, 8);
  return interleave(code >> 9, code >> 6 & 7, code >> 3 & 7, code & 7);
}

function interleave(a: number, b: number, c: number, d: number): number {
  const spread = (digit: number): number => (digit & 1) << 4 | (digit & 2) << 1 | digit >> 2;
  return spread(c) << 8 | spread(a) << 7 | spread(b) << 1 | spread(d);
}

const MAX_25_FT_ALTITUDE_FT = 50_175;

/** The 13-bit altitude field: steps of 25 ft, or of 100 ft in Gillham code when asked for or too high. */
export function altitudeField(altitudeFt: number | null, gillham = false): number {
  if (altitudeFt === null) return 0;
  if (!(altitudeFt >= (gillham ? -1_200 : -1_000) && altitudeFt <= 126_700)) {
    throw new RangeError(`${altitudeFt} ft cannot be encoded`);
  }
  if (gillham || altitudeFt > MAX_25_FT_ALTITUDE_FT) return gillhamField(altitudeFt);
  const steps = Math.round((altitudeFt + 1_000) / 25);
  return (steps & 0x7e0) << 2 | (steps & 0x10) << 1 | 0x10 | steps & 0xf;
}

/** C1 C2 C4 as an octal digit, for each 100 ft within 500. The order reverses in every second 500. */
const GILLHAM_HUNDREDS = [4, 6, 2, 3, 1];

function gillhamField(altitudeFt: number): number {
  const hundreds = Math.round((altitudeFt + 1_200) / 100);
  const fiveHundreds = Math.floor(hundreds / 5);
  const c = GILLHAM_HUNDREDS[fiveHundreds & 1 ? 4 - hundreds % 5 : hundreds % 5];
  // From the top: D2 D4 A1 A2 A4 B1 B2 B4.
  const gray = fiveHundreds ^ fiveHundreds >> 1;
  const digit = (bits: number): number => (bits & 1) << 2 | bits & 2 | (bits & 4) >> 2;
  return interleave(digit(gray >> 3), digit(gray), c, digit(gray >> 6));
}

/** A squitter's 12-bit altitude is the reply's field without its M bit. */
export function squitterAltitudeField(altitudeFt: number | null, gillham = false): number {
  const field = altitudeField(altitudeFt, gillham);
  return (field & 0x1f80) >> 1 | field & 0x3f;
}

/** The surface speed bands: first code, its speed and the step, in knots. */
const MOVEMENT_BANDS = [
  [109, 100, 5],
  [94, 70, 2],
  [39, 15, 1],
  [13, 2, 0.5],
  [9, 1, 0.25],
  [1, 0, 0.125],
];

export function movementField(speedKt: number | null): number {
  if (speedKt === null) return 0;
  for (const [code, fromKt, stepKt] of MOVEMENT_BANDS) {
    if (speedKt >= fromKt) return Math.min(124, code + Math.floor((speedKt - fromKt) / stepKt));
  }
  throw new RangeError(`${speedKt} kt is not a speed`);
}

/** An angle in `width` bits of a full circle. */
export function angleField(degrees: number, width: number): number {
  return Math.round(degrees / 360 * (1 << width)) & (1 << width) - 1;
}

const CPR_STEPS = 1 << 17;
const ZONE_CONSTANT = 1 - Math.cos(Math.PI / 30);

function longitudeZones(latitude: number): number {
  if (Math.abs(latitude) >= 87) return Math.abs(latitude) > 87 ? 1 : 2;
  const cosine = Math.cos(latitude * Math.PI / 180);
  return Math.min(59, Math.floor(2 * Math.PI / Math.acos(1 - ZONE_CONSTANT / (cosine * cosine))));
}

/** Compact position reporting (Doc 9871, C.2.6): the two 17-bit fields. */
export function cprFields(place: Coordinates, odd: boolean, surface: boolean): [number, number] {
  const span = surface ? 90 : 360;
  const parity = odd ? 1 : 0;
  const latitudeStep = span / (60 - parity) / CPR_STEPS;
  const latitudeSteps = Math.round(place.latitude / latitudeStep);
  // The zone count follows the latitude that the receiver will see, not the true one.
  const zones = Math.max(1, longitudeZones(latitudeSteps * latitudeStep) - parity);
  const longitudeSteps = Math.round(place.longitude / (span / zones / CPR_STEPS));
  return [latitudeSteps & CPR_STEPS - 1, longitudeSteps & CPR_STEPS - 1];
}
