import { sha256Hex } from "../base/hash.ts";

/** The characters at the start of an ID that say in which millisecond its segment began. */
export const ID_TIME_LENGTH = 13;

/** A version 7 UUID whose random bits are a hash, so that the same content always gets the same ID. */
export function uuidOf(timeUs: number, content: unknown): string {
  const hash = sha256Hex(JSON.stringify(content));
  const time = Math.floor(timeUs / 1000).toString(16).padStart(12, "0");
  const variant = "89ab"[parseInt(hash[3], 16) & 3];
  const groups = [
    time.slice(0, 8),
    time.slice(8),
    `7${hash.slice(0, 3)}`,
    variant + hash.slice(4, 7),
    hash.slice(7, 19),
  ];
  return groups.join("-");
}

/** The ID of a flight in progress. The archived segment gives the same ID, so a link to the flight goes on working. */
export function provisionalIdOf(icaoHex: string, firstUs: number): string {
  return uuidOf(firstUs, [icaoHex, firstUs]);
}
