import { type Coordinates, UAT_LONG_BYTES, UAT_SHORT_BYTES } from "../protocol/frame.ts";
import { BitWriter } from "./bit_writer.ts";
import { type Accuracy, putModes, putSelections, type Selections } from "./encode_status.ts";
import { angleField } from "./fields.ts";

export interface UatReport extends Accuracy {
  address: number;
  /** 0 ADS-B with an ICAO address (default), 1 self-assigned, 2 TIS-B with ICAO, 3 TIS-B track, 4 vehicle. */
  qualifier?: number;
  position?: Coordinates;
  altitudeFt?: number;
  /** The altitude is a GNSS height. */
  geometric?: boolean;
  onGround?: boolean;
  speedKt?: number;
  trackDeg?: number;
  verticalFpm?: number;
  /** Either makes it a long frame. They share one field, so a frame carries one: the callsign, if given. */
  callsign?: string;
  squawk?: string;
  /** From "A0" to "D7" (default "A1"). */
  category?: string;
  emergency?: number;
  /** Default 9 with a position. */
  nic?: number;
  /** On the ground, what `trackDeg` is: 1 a track (default), 2 a magnetic heading, 3 a true heading. */
  angleKind?: number;
  /** Sent with a callsign or a squawk, as are the emergency and the accuracy. */
  advisoryActive?: boolean;
  /** The auxiliary state vector: the GNSS height, or the barometric altitude if `geometric` is set. */
  otherAltitudeFt?: number;
  targetState?: Selections;
}

const BASE_40 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ ";
const BASE_40_UNUSED = 37;

const TARGET_STATE_MODES = ["autopilot", "vnav", "althold", "approach", "lnav"] as const;

function payloadType(hasModeStatus: boolean, hasTarget: boolean, hasAuxiliary: boolean): number {
  if (!hasTarget) return hasModeStatus ? 1 : hasAuxiliary ? 2 : 0;
  if (hasModeStatus && hasAuxiliary) {
    throw new RangeError("no UAT payload has a callsign or squawk, a target state and a second altitude");
  }
  return hasModeStatus ? 3 : hasAuxiliary ? 6 : 4;
}

/** A UAT downlink payload (RTCA DO-282), of the first type that has room for what the report gives. */
export function uatDownlink(report: UatReport): Uint8Array {
  const { targetState, otherAltitudeFt } = report;
  const text = report.callsign?.padEnd(8) ?? report.squawk;
  const type = payloadType(text !== undefined, targetState !== undefined, otherAltitudeFt !== undefined);
  const bits = new BitWriter(type === 0 ? UAT_SHORT_BYTES : UAT_LONG_BYTES)
    .put(5, type).put(3, report.qualifier ?? 0).put(24, report.address);
  putStateVector(bits, report);
  // Bytes 18 to 29 are the mode status. Type 6 has its target state in the last five of them.
  if (text !== undefined) putModeStatus(bits, report, text);
  else bits.skip(type === 6 ? 56 : 96);
  if (targetState) putModes(putSelections(bits, targetState), targetState, TARGET_STATE_MODES).skip(3);
  if (otherAltitudeFt !== undefined) putAltitude(bits, otherAltitudeFt);
  return bits.bytes;
}

function putAltitude(bits: BitWriter, altitudeFt: number | undefined): BitWriter {
  return bits.put(12, altitudeFt === undefined ? 0 : Math.round((altitudeFt + 1_000) / 25) + 1);
}

function putStateVector(bits: BitWriter, report: UatReport): void {
  const { position, altitudeFt, speedKt, trackDeg } = report;
  bits.put(23, angleField(position?.latitude ?? 0, 24) & 0x7fffff);
  bits.put(24, angleField(position?.longitude ?? 0, 24));
  bits.flag(report.geometric ?? false);
  putAltitude(bits, altitudeFt);
  bits.put(4, report.nic ?? (position ? 9 : 0));
  bits.put(2, report.onGround ? 2 : 0).skip(1);
  if (report.onGround) {
    bits.signed(10, speedKt ?? null, 1);
    bits.put(2, trackDeg === undefined ? 0 : report.angleKind ?? 1);
    bits.put(9, angleField(trackDeg ?? 0, 9)).skip(11);
  } else {
    const track = (trackDeg ?? 0) * Math.PI / 180;
    bits.signed(10, speedKt === undefined ? null : speedKt * Math.cos(track), 1)
      .signed(10, speedKt === undefined ? null : speedKt * Math.sin(track), 1)
      .flag(true).signed(9, report.verticalFpm ?? null, 64);
  }
  // Coupled to UTC.
  bits.put(4, 8);
}

function putModeStatus(bits: BitWriter, report: UatReport, text: string): void {
  if (!/^[A-Z0-9 ]{0,8}$/.test(text)) throw new RangeError(`"${text}" is not a callsign or a squawk`);
  const category = report.category ?? "A1";
  const digits = ["ABCD".indexOf(category[0]) * 8 + Number(category[1])];
  for (let at = 0; at < 8; at++) digits.push(at < text.length ? BASE_40.indexOf(text[at]) : BASE_40_UNUSED);
  for (let at = 0; at < 9; at += 3) bits.put(16, digits[at] * 1600 + digits[at + 1] * 40 + digits[at + 2]);
  // Version 2. The CSID bit is clear for a squawk.
  bits.put(3, report.emergency ?? 0).put(3, 2).put(2, report.sil ?? 3).skip(8)
    .put(4, report.nacP ?? 10).put(3, report.nacV ?? 2).skip(4).flag(report.advisoryActive ?? false).skip(2)
    .flag(report.callsign !== undefined).skip(17);
}
