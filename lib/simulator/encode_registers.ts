/**
 * The registers of enhanced surveillance (ICAO Doc 9871, appendix A), for the `register` of a DF20 or DF21. Each field
 * follows a status bit. A value that is null or left out has that bit clear, and zeros in its field.
 */
import { BitWriter } from "./bit_writer.ts";
import { putModes, type Selections } from "./encode_status.ts";
import { angleField } from "./fields.ts";

export const REGISTER_BYTES = 7;

type Value = number | null | undefined;

function putUnsigned(bits: BitWriter, width: number, value: Value, step: number, zero = 0): void {
  if (value === null || value === undefined) bits.skip(1 + width);
  else bits.flag(true).put(width, Math.round((value - zero) / step));
}

/** A two's complement, held at its limits. */
function putSigned(bits: BitWriter, width: number, value: Value, step: number): void {
  if (value === null || value === undefined) {
    bits.skip(1 + width);
    return;
  }
  const half = 1 << width - 1;
  const steps = Math.max(-half, Math.min(half - 1, Math.round(value / step)));
  bits.flag(true).put(width, steps & (2 * half - 1));
}

/** A sign and ten bits, from 180° west to 180° east. */
function putAngle(bits: BitWriter, degrees: Value): void {
  if (degrees === null || degrees === undefined) bits.skip(12);
  else bits.flag(true).put(11, angleField(degrees, 11));
}

interface VerticalIntention extends Pick<Selections, "selectedAltitudeFt" | "qnhHpa" | "modes"> {
  computerAltitudeFt?: Value;
  /** Which altitude the aircraft is making for: 0 unknown, 1 its own, 2 the panel's, 3 the computer's. */
  targetSource?: Value;
}

const VERTICAL_MODES = ["vnav", "althold", "approach"] as const;

/** Register 4,0. */
export function verticalIntention(report: VerticalIntention): Uint8Array {
  const bits = new BitWriter(REGISTER_BYTES);
  putUnsigned(bits, 12, report.selectedAltitudeFt, 16);
  putUnsigned(bits, 12, report.computerAltitudeFt, 16);
  putUnsigned(bits, 12, report.qnhHpa, 0.1, 800);
  putModes(bits.skip(8), report, VERTICAL_MODES);
  putUnsigned(bits.skip(2), 2, report.targetSource, 1);
  return bits.bytes;
}

interface TrackAndTurn {
  /** Negative left, as is the rate. */
  rollDeg?: Value;
  trackDeg?: Value;
  speedKt?: Value;
  trackRateDegPerSecond?: Value;
  trueAirspeedKt?: Value;
}

/** Register 5,0. */
export function trackAndTurn(report: TrackAndTurn): Uint8Array {
  const bits = new BitWriter(REGISTER_BYTES);
  putSigned(bits, 10, report.rollDeg, 45 / 256);
  putAngle(bits, report.trackDeg);
  putUnsigned(bits, 10, report.speedKt, 2);
  putSigned(bits, 10, report.trackRateDegPerSecond, 8 / 256);
  putUnsigned(bits, 10, report.trueAirspeedKt, 2);
  return bits.bytes;
}

interface HeadingAndSpeed {
  magneticHeadingDeg?: Value;
  indicatedAirspeedKt?: Value;
  mach?: Value;
  verticalFpm?: Value;
  inertialFpm?: Value;
}

/** Register 6,0. */
export function headingAndSpeed(report: HeadingAndSpeed): Uint8Array {
  const bits = new BitWriter(REGISTER_BYTES);
  putAngle(bits, report.magneticHeadingDeg);
  putUnsigned(bits, 10, report.indicatedAirspeedKt, 1);
  putUnsigned(bits, 10, report.mach, 2.048 / 512);
  putSigned(bits, 10, report.verticalFpm, 32);
  putSigned(bits, 10, report.inertialFpm, 32);
  return bits.bytes;
}
