/** ACAS resolution advisories (ICAO Annex 10, volume IV, 4.3.8.4.2), in each message that carries one. */
import { BitWriter } from "./bit_writer.ts";
import { REGISTER_BYTES } from "./encode_registers.ts";
import { seal, type Sender, squitter } from "./envelope.ts";

/** Whether each advisory is corrective, downward, of increased rate, and positive rather than a limit. */
const MEANINGS = {
  climb: { corrective: true, down: false, increase: false, positive: true },
  descend: { corrective: true, down: true, increase: false, positive: true },
  increase_climb: { corrective: true, down: false, increase: true, positive: true },
  increase_descent: { corrective: true, down: true, increase: true, positive: true },
  level_off: { corrective: true, down: true, increase: false, positive: false },
  maintain_vertical_speed: { corrective: false, down: false, increase: false, positive: true },
  monitor_vertical_speed: { corrective: false, down: false, increase: false, positive: false },
};
export type AdvisoryKind = keyof typeof MEANINGS;
export const SENDABLE_ADVISORIES = Object.keys(MEANINGS) as readonly AdvisoryKind[];

export interface AdvisoryReport {
  advisory: AdvisoryKind;
  reversal?: boolean;
  crossing?: boolean;
  terminated?: boolean;
  /** There are threats above and below. Such a report cannot say "increase" or "maintain". */
  betweenThreats?: boolean;
  /** The threat's address, or for a threat without Mode S the raw fields of its altitude, range and bearing. */
  threat?: number | { altitudeCode: number; rangeCode: number; bearingCode: number };
}

/** The first seven bits of the field of active advisories. */
function putActive(bits: BitWriter, report: AdvisoryReport): BitWriter {
  const { corrective, down, increase, positive } = MEANINGS[report.advisory];
  const { reversal = false, crossing = false } = report;
  if (!report.betweenThreats) {
    return bits.flag(true).flag(corrective).flag(down).flag(increase)
      .flag(reversal).flag(crossing).flag(positive);
  }
  if (increase || (positive && !corrective)) {
    throw new RangeError(`${report.advisory} cannot be advised between threats`);
  }
  return bits.flag(false).flag(corrective && !down).flag(positive && !down).flag(corrective && down)
    .flag(positive && down).flag(crossing).flag(reversal);
}

function putAdvisory(bits: BitWriter, report: AdvisoryReport): Uint8Array {
  const { threat } = report;
  // Seven bits that ACAS II does not use, and four for what other aircraft have asked of this one.
  putActive(bits, report).skip(11).flag(report.terminated ?? false).flag(report.betweenThreats ?? false);
  if (typeof threat === "number") bits.put(2, 1).put(24, threat);
  else if (threat) {
    bits.put(2, 2).put(13, threat.altitudeCode).put(7, threat.rangeCode).put(6, threat.bearingCode);
  }
  return bits.bytes;
}

/** Type code 28, subtype 2. */
export function advisoryBroadcast(sender: Sender, report: AdvisoryReport): Uint8Array {
  return seal(putAdvisory(squitter(sender, 28).put(3, 2), report));
}

/** Register 3,0, for the `register` of a DF20 or DF21. */
export function advisoryRegister(report: AdvisoryReport): Uint8Array {
  return putAdvisory(new BitWriter(REGISTER_BYTES).put(8, 0x30), report);
}

/** The coordination reply, for the `register` of a DF16. The reply goes to the threat, and so does not name the threat. */
export function coordinationMessage(report: AdvisoryReport): Uint8Array {
  return advisoryRegister({ ...report, threat: undefined });
}
