import { MODE_S_LONG_BYTES } from "../protocol/frame.ts";
import { decodeAltitudeFt, decodeCallsign, decodeSquawk } from "./fields.ts";
import type { Report } from "./report.ts";
import { decodeSquitter } from "./squitter.ts";
import { decodeUat } from "./uat.ts";

const COARSE_TIS_B = 18 << 3 | 3;
const CALLSIGN_REGISTER = 0x20;

/** Fills `report` from a frame that `identify` has accepted. */
export function decode(bytes: Uint8Array, start: number, length: number, report: Report): void {
  report.clear();
  if (length > MODE_S_LONG_BYTES) return decodeUat(bytes, start, length, report);
  const df = bytes[start] >> 3;
  if (df === 11 || bytes[start] === COARSE_TIS_B) return;
  if (df === 17 || df === 18) return decodeSquitter(bytes, start + 4, report);

  report.isReply = true;
  const field = (bytes[start + 2] << 8 | bytes[start + 3]) & 0x1fff;
  if (df === 5 || df === 21) report.squawk = decodeSquawk(field);
  else report.altitudeFt = decodeAltitudeFt(field);
  // Register 2,0 names itself. The other Comm-B registers can only be guessed, so they are left alone.
  if (df >= 20 && bytes[start + 4] === CALLSIGN_REGISTER) report.ident = decodeCallsign(bytes, start + 4);
}
