/** The Mode S generator polynomial (ICAO Annex 10, volume IV, 3.1.2.3.3). */
const GENERATOR = 0xfff409;

const TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 16;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x800000 ? (crc << 1) ^ GENERATOR : crc << 1;
  return crc & 0xffffff;
});

/**
 * The frame's computed parity, XORed with the parity that it carries in its last three bytes:
 * 0 for a clean squitter, and the aircraft's address for a clean reply.
 */
export function crcRemainder(bytes: Uint8Array, start: number, length: number): number {
  const end = start + length - 3;
  let crc = 0;
  for (let at = start; at < end; at++) crc = ((crc << 8) & 0xffffff) ^ TABLE[(crc >> 16) ^ bytes[at]];
  return crc ^ (bytes[end] << 16 | bytes[end + 1] << 8 | bytes[end + 2]);
}
