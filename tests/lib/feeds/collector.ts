import { Frame } from "../../../lib/protocol/frame.ts";

export const LONG = "8D40093F5893F696E3FE74F04E96";
export const SHORT = "5D7C1B17524609";
export const UAT = "00A66EF135445D525A0C0519119021204800";
export const UPLINK = "3514C952".repeat(108);

/** A sink that keeps everything. */
export class Collector {
  hex = [];
  timesUs = [];
  sources = [];
  rejected = [];
  uplinks = [];

  frame({ bytes, start, length, timeUs, source }) {
    this.hex.push(bytes.subarray(start, start + length).toHex().toUpperCase());
    this.timesUs.push(timeUs);
    this.sources.push(source);
  }

  reject(reason) {
    this.rejected.push(reason);
  }

  uplink(hex) {
    this.uplinks.push(hex);
  }
}

export function frameOf(hex, timeUs) {
  const bytes = Uint8Array.fromHex(hex);
  return Object.assign(new Frame(), { bytes, length: bytes.length, timeUs });
}

export function bytesOf(...parts) {
  return Uint8Array.from(
    parts.flatMap((part) => [...typeof part === "string" ? new TextEncoder().encode(part) : part]),
  );
}

/** A Beast record, written out here so that the parser is not checked against our own writer alone. */
export function beast(hex, ticks = 0) {
  const type = { 4: 0x31, 14: 0x32, 28: 0x33 }[hex.length];
  const body = Uint8Array.fromHex(`${ticks.toString(16).padStart(12, "0")}1a${hex}`);
  return [0x1a, type, ...[...body].flatMap((byte) => byte === 0x1a ? [byte, byte] : [byte])];
}

export function timeRecord(timeMs) {
  return [0x1a, 0xe8, ...new Uint8Array(BigInt64Array.of(BigInt(timeMs)).buffer)];
}
