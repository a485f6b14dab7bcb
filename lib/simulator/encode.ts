/** Encoders for every kind of frame. Each returns new bytes, with the parity in place. */
import { type Coordinates, MODE_S_LONG_BYTES, MODE_S_SHORT_BYTES } from "../protocol/frame.ts";
import { RADIANS } from "../protocol/sphere.ts";
import { BitWriter } from "./bit_writer.ts";
import {
  CAPABILITY_AIRBORNE,
  CAPABILITY_ON_GROUND,
  MESSAGE_AT,
  seal,
  type Sender,
  squitter,
} from "./envelope.ts";
import {
  altitudeField,
  angleField,
  cprFields,
  identityField,
  movementField,
  squitterAltitudeField,
} from "./fields.ts";

export { advisoryBroadcast, advisoryRegister, coordinationMessage } from "./encode_advisory.ts";
export { headingAndSpeed, trackAndTurn, verticalIntention } from "./encode_registers.ts";
export { olderTargetState, operationalStatus, targetState } from "./encode_status.ts";
export { uatDownlink, type UatReport } from "./encode_uat.ts";
export { seal };

export function toHex(bytes: Uint8Array): string {
  return bytes.toHex().toUpperCase();
}

export function fromHex(hex: string): Uint8Array {
  return Uint8Array.fromHex(hex);
}

function putCallsign(bits: BitWriter, callsign: string): BitWriter {
  if (!/^[A-Z0-9 ]{0,8}$/.test(callsign)) throw new RangeError(`"${callsign}" is not a callsign`);
  for (let at = 0; at < 8; at++) bits.put(6, at < callsign.length ? callsign.charCodeAt(at) & 0x3f : 0x20);
  return bits;
}

function putPosition(bits: BitWriter, report: Coordinates & { odd: boolean }, surface: boolean): Uint8Array {
  const [latitude, longitude] = cprFields(report, report.odd, surface);
  return seal(bits.skip(1).flag(report.odd).put(17, latitude).put(17, longitude).bytes);
}

/** Type codes 1 to 4. `category` is a set and a number, from "A0" to "D7". */
export function identification(
  sender: Sender,
  callsign: string,
  category = "A3",
  onGround = false,
): Uint8Array {
  if (!/^[A-D][0-7]$/.test(category)) throw new RangeError(`"${category}" is not an emitter category`);
  const bits = squitter(sender, 4 - "ABCD".indexOf(category[0]), onGround).put(3, Number(category[1]));
  return seal(putCallsign(bits, callsign).bytes);
}

interface AirbornePosition extends Coordinates {
  odd: boolean;
  altitudeFt: number | null;
  gillham?: boolean;
  /** 9 to 18 with barometric altitude (default 11); 20 to 22 with GNSS height. */
  typeCode?: number;
  /** In TIS-B and ADS-R, the IMF bit: the address is not an ICAO address. */
  imf?: boolean;
  /** In ADS-B, the same bit is NIC supplement B. */
  nicSupplementB?: boolean;
}

export function airbornePosition(sender: Sender, report: AirbornePosition): Uint8Array {
  const bits = squitter(sender, report.typeCode ?? 11).skip(2)
    .flag(Boolean(report.imf || report.nicSupplementB))
    .put(12, squitterAltitudeField(report.altitudeFt, report.gillham));
  return putPosition(bits, report, false);
}

interface SurfacePosition extends Coordinates {
  odd: boolean;
  speedKt: number | null;
  trackDeg: number | null;
  /** 5 to 8 (default 7). */
  typeCode?: number;
}

export function surfacePosition(sender: Sender, report: SurfacePosition): Uint8Array {
  const bits = squitter(sender, report.typeCode ?? 7, true).put(7, movementField(report.speedKt))
    .flag(report.trackDeg !== null).put(7, angleField(report.trackDeg ?? 0, 7));
  return putPosition(bits, report, true);
}

/** What every subtype of type code 19 has. */
interface Motion {
  verticalFpm: number | null;
  /** Steps of 4 kt, for speeds above 1,021 kt. */
  supersonic?: boolean;
  /** Default 2. */
  nacV?: number;
  /** The GNSS height less the barometric altitude. */
  gnssMinusBaroFt?: number | null;
}

interface Velocity extends Motion {
  speedKt: number | null;
  trackDeg: number;
}

interface Airspeed extends Motion {
  airspeedKt: number | null;
  /** The airspeed is true, and not indicated. */
  isTrue?: boolean;
  headingDeg: number | null;
}

function putVertical(bits: BitWriter, { verticalFpm, gnssMinusBaroFt = null }: Motion): Uint8Array {
  return seal(bits.flag(true).signed(9, verticalFpm, 64).skip(2).signed(7, gnssMinusBaroFt, 25).bytes);
}

/** Type code 19, subtypes 1 and 2: ground speed, as whole knots east and north. */
export function velocity(sender: Sender, report: Velocity): Uint8Array {
  const { speedKt, supersonic } = report;
  const track = report.trackDeg * RADIANS;
  const stepKt = supersonic ? 4 : 1;
  const bits = squitter(sender, 19).put(3, supersonic ? 2 : 1).skip(2).put(3, report.nacV ?? 2)
    .signed(10, speedKt === null ? null : speedKt * Math.sin(track), stepKt)
    .signed(10, speedKt === null ? null : speedKt * Math.cos(track), stepKt);
  return putVertical(bits, report);
}

/** Type code 19, subtypes 3 and 4: airspeed and heading, which are not ground values. */
export function airspeed(sender: Sender, report: Airspeed): Uint8Array {
  const { airspeedKt, headingDeg, supersonic } = report;
  const bits = squitter(sender, 19).put(3, supersonic ? 4 : 3).skip(2).put(3, report.nacV ?? 2)
    .flag(headingDeg !== null).put(10, angleField(headingDeg ?? 0, 10)).flag(report.isTrue ?? false)
    .put(10, airspeedKt === null ? 0 : Math.round(airspeedKt / (supersonic ? 4 : 1)) + 1);
  return putVertical(bits, report);
}

/** Type code 28, subtype 1. `emergency` is the state: 0 none, 1 general, 4 no radio, 5 interference, ... */
export function emergencyStatus(sender: Sender, squawk: string, emergency = 0, onGround = false): Uint8Array {
  const bits = squitter(sender, 28, onGround).put(3, 1).put(3, emergency).put(13, identityField(squawk));
  return seal(bits.bytes);
}

/** DF11. With an interrogator code (1 to 79) in its parity, it confirms no address. */
export function allCallReply(address: number, interrogator = 0, onGround = false): Uint8Array {
  const capability = onGround ? CAPABILITY_ON_GROUND : CAPABILITY_AIRBORNE;
  return seal(
    new BitWriter(MODE_S_SHORT_BYTES).put(5, 11).put(3, capability).put(24, address).bytes,
    interrogator,
  );
}

export interface ReplyOptions {
  onGround?: boolean;
  gillham?: boolean;
  /** In DF20 and DF21: register 2,0 with this callsign. Without one, register 4,0 (selected altitude). */
  callsign?: string;
  /** In DF16, DF20 and DF21: these seven bytes are the message, in place of either. */
  register?: Uint8Array;
}

function reply(format: number, address: number, field: number, options: ReplyOptions): Uint8Array {
  const bits = new BitWriter(format < 16 ? MODE_S_SHORT_BYTES : MODE_S_LONG_BYTES).put(5, format);
  const onGround = options.onGround ?? false;
  // Air-to-air replies have a vertical status bit where the others have a flight status.
  if (format === 0 || format === 16) bits.flag(onGround).skip(2).put(3, 7).skip(2).put(4, 3).skip(2);
  else bits.skip(2).flag(onGround).skip(11);
  bits.put(13, field);
  if (format >= 16 && options.register) bits.bytes.set(options.register, MESSAGE_AT);
  else if (format >= 20 && options.callsign !== undefined) putCallsign(bits.put(8, 0x20), options.callsign);
  else if (format >= 20) bits.flag(true).put(12, 24_000 / 16).skip(13).flag(true).put(12, 2_132);
  return seal(bits.bytes, address);
}

/** A reply that carries an altitude, with the address hidden in its parity. */
export function altitudeReply(
  format: 0 | 4 | 16 | 20,
  address: number,
  altitudeFt: number | null,
  options: ReplyOptions = {},
): Uint8Array {
  return reply(format, address, altitudeField(altitudeFt, options.gillham), options);
}

/** A reply that carries a squawk, with the address hidden in its parity. */
export function squawkReply(
  format: 5 | 21,
  address: number,
  squawk: string,
  options: ReplyOptions = {},
): Uint8Array {
  return reply(format, address, identityField(squawk), options);
}
