/** Fields that several Mode S formats share (ICAO Annex 10, volume IV, 3.1.2.6). */

/** `count` bits, 24 at most, from bit `first` of the field at `start`. Bits count from 1, as in the standards. */
export function bits(bytes: Uint8Array, start: number, first: number, count: number): number {
  const at = start + (first - 1 >> 3);
  // A byte past the end of the array is undefined, which counts as 0.
  const word = bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];
  return word << (first - 1 & 7) >>> 32 - count;
}

/**
 * The identity field, and an altitude in steps of 100 ft, have 13 bits in the order C1 A1 C2 A2 C4 A4 X B1 D1 B2 D2 B4
 * D4. Returns a table that puts the named bits in a row, for `reordered` to look up each half of a field.
 */
function orderOf(names: string): Uint16Array {
  const sent = "D4 B4 D2 B2 D1 B1 X A4 C4 A2 C2 A1 C1".split(" ");
  const places = names.split(" ").map((name) => sent.indexOf(name));
  const table = new Uint16Array(128);
  for (let half = 0; half < table.length; half++) {
    const field = half < 64 ? half : half - 64 << 7;
    for (let at = 0; at < places.length; at++) table[half] = table[half] << 1 | field >> places[at] & 1;
  }
  return table;
}

function reordered(field: number, order: Uint16Array): number {
  return order[field & 63] | order[64 | field >> 7 & 63];
}

const SQUAWK_ORDER = orderOf("A4 A2 A1 B4 B2 B1 C4 C2 C1 D4 D2 D1");
/** Eight bits count the five hundreds of feet, and three the hundreds. Each is a Gray code. */
const GILLHAM_ORDER = orderOf("D2 D4 A1 A2 A4 B1 B2 B4 C1 C2 C4");

/** The 13-bit identity field. */
export function decodeSquawk(field: number): number {
  return reordered(field, SQUAWK_ORDER);
}

/** For a code of up to eight bits. */
function fromGray(code: number): number {
  code ^= code >> 4;
  code ^= code >> 2;
  return code ^ code >> 1;
}

function decodeGillhamFt(field: number): number {
  const codes = reordered(field, GILLHAM_ORDER);
  const fiveHundreds = fromGray(codes >> 3);
  const code = fromGray(codes & 7);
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
