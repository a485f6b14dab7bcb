import * as fromFrame from "../protocol/frame.ts";
import type { Frame } from "../protocol/frame.ts";
import * as fromRadio from "../protocol/radio.ts";
import { decodeAdvisory } from "./advisory.ts";
import { decodeAltitudeFt, decodeCallsign, decodeSquawk } from "./fields.ts";
import type { Report } from "./report.ts";
import { decodeSquitter } from "./squitter.ts";
import { decodeUat } from "./uat.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { MODE_S_LONG_BYTES } = fromFrame;
const { Source } = fromRadio;

const COARSE_TIS_B = 18 << 3 | 3;
/** The registers that begin with their own number: the data link's capabilities, the callsign, and ACAS's advisory. */
const [CAPABILITY_REGISTER, CALLSIGN_REGISTER, ADVISORY_REGISTER] = [0x10, 0x20, 0x30];
/** By the control field of DF18. */
const DF18_SOURCES = [
  Source.ADSB,
  Source.ADSB,
  Source.TISB,
  Source.TISB,
  Source.OTHER,
  Source.TISB,
  Source.ADSR,
];
/** The type code of a position of no stated accuracy, which is how mlat-client sends its results. */
const MLAT_POSITION_TYPE = 18;

/** From the first byte of a reply. DF0 and DF16 have a bit for the ground, and DF4 and DF20 the flight statuses 1 and 3. */
function saysOnGround(firstByte: number): boolean {
  return firstByte & 0x20 ? (firstByte & 5) === 1 : (firstByte & 4) !== 0;
}

/** Fills `report` from a frame that `identify` has accepted. */
export function decode(bytes: Uint8Array, start: number, length: number, report: Report): void {
  report.clear();
  if (length > MODE_S_LONG_BYTES) return decodeUat(bytes, start, length, report);
  const df = bytes[start] >> 3;
  report.isBare = df === 11;
  if (report.isBare) return;
  if (df === 18) report.source = DF18_SOURCES[bytes[start] & 7];
  if (bytes[start] === COARSE_TIS_B) return;
  if (df === 17 || df === 18) return decodeSquitter(bytes, start + 4, report);

  report.isReply = true;
  const field = (bytes[start + 2] << 8 | bytes[start + 3]) & 0x1fff;
  if (df === 5 || df === 21) report.squawk = decodeSquawk(field);
  else {
    report.altitudeFt = decodeAltitudeFt(field);
    report.isGroundReply = saysOnGround(bytes[start]) && !Number.isNaN(report.altitudeFt);
  }
  if (df < 16) return;
  const register = bytes[start + 4];
  if (register === ADVISORY_REGISTER) report.advisory = decodeAdvisory(bytes, start + 4);
  else if (df === 16) return;
  else if (register === CALLSIGN_REGISTER) report.ident = decodeCallsign(bytes, start + 4);
  else if (register !== CAPABILITY_REGISTER) {
    if (report.commBBytes !== bytes) report.commBBytes = bytes;
    report.commBAt = start + 4;
  }
}

/**
 * As `decode`, with what the feed said of the frame. `mayHideMlat` says that the frame came in a format without the
 * mark of MLAT. An unmarked MLAT result cannot be told from TIS-B, so such a position gets the source `OTHER`.
 */
export function decodeFrame(frame: Frame, report: Report, mayHideMlat = false): void {
  decode(frame.bytes, frame.start, frame.length, report);
  if (frame.isMlat) report.source = Source.MLAT;
  else report.signalDbfs = frame.signalDbfs;
  if (mayHideMlat && report.source === Source.TISB && report.positionType === MLAT_POSITION_TYPE) {
    report.source = Source.OTHER;
  }
}
