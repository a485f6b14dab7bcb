/** Fields that several Mode S formats share (ICAO Annex 10, volume IV, 3.1.2.6). */

/** `count` bits, 24 at most, from bit `first` of the field at `start`. Bits count from 1, as in the standards. */
export function bits(bytes: Uint8Array, start: number, first: number, count: number): number {
  const at = start + (first - 1 >> 3);
  // A byte past the end of the array is undefined, which counts as 0.
  const word = bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];
  return word << (first - 1 & 7) >>> 32 - count;
}

/** The 13-bit identity field, whose order is C1 A1 C2 A2 C4 A4 X B1 D1 B2 D2 B4 D4. */
export function decodeSquawk(field: number): number {
  const digit = (lowest: number): number =>
    (field >> lowest & 1) | (field >> lowest - 2 & 1) << 1 | (field >> lowest - 4 & 1) << 2;
  return digit(11) << 9 | digit(5) << 6 | digit(12) << 3 | digit(4);
}

function fromGray(field: number, positions: readonly number[]): number {
  let value = 0;
  for (const position of positions) value = value << 1 | (value ^ field >> position) & 1;
  return value;
}

const FIVE_HUNDREDS = [2, 0, 11, 9, 7, 5, 3, 1]; // D2 D4 A1 A2 A4 B1 B2 B4
const HUNDREDS = [12, 10, 8]; // C1 C2 C4

function decodeGillhamFt(field: number): number {
  const fiveHundreds = fromGray(field, FIVE_HUNDREDS);
  const code = fromGray(field, HUNDREDS);
  // The five legal codes of the hundreds are 1 to 4 and 7, and they run backwards in every other band.
  if (code === 0 || code === 5 || code === 6) return NaN;
  const step = Math.min(code, 5);
  return fiveHundreds * 500 + (fiveHundreds & 1 ? 6 - step : step) * 100 - 1300;
}

/** The 13-bit altitude field. NaN when it is empty, illegal or metric. */
export function decodeAltitudeFt(field: number): number {
  if (field & 0x40) return NaN;
  if (!(field & 0x10)) return decodeGillhamFt(field);
  return ((field & 0x1f80) >> 2 | (field & 0x20) >> 1 | field & 0xf) * 25 - 1000;
}

const ALPHABET = "#ABCDEFGHIJKLMNOPQRSTUVWXYZ##### ###############0123456789######";

/** Null for a callsign that is blank, all zeros, or holds a character that no callsign can. */
export function cleanCallsign(text: string): string | null {
  const callsign = text.trim();
  return callsign === "" || callsign === "00000000" || callsign.includes("#") ? null : callsign;
}

/** Eight 6-bit characters in bits 9 to 56 of an ME or MB field. */
export function decodeCallsign(bytes: Uint8Array, start: number): string | null {
  let text = "";
  for (let first = 9; first < 57; first += 6) text += ALPHABET[bits(bytes, start, first, 6)];
  return cleanCallsign(text);
}
