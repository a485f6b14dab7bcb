/**
 * An ACAS resolution advisory (ICAO Annex 10, volume IV, 4.3.8.4.2). Register 3,0, the air-to-air reply of DF16 and
 * the squitter of type code 28, subtype 2, all have the same fields after their first byte:
 *
 * | Bits  | Field                                                                                               |
 * | ----- | --------------------------------------------------------------------------------------------------- |
 * | 9     | All threats are to be passed on the same side                                                       |
 * | 10-15 | The advisory. In TCAS's layout, its meaning depends on bit 9                                        |
 * | 16-18 | Zero                                                                                                |
 * | 19-20 | ACAS X: which advisories are inhibited near the ground. TCAS: zero                                  |
 * | 21-22 | The layout: 0 for TCAS, and 1 for ACAS X                                                            |
 * | 23-26 | What other aircraft have asked this one not to do                                                   |
 * | 27    | The advisory has ended                                                                              |
 * | 28    | There is more than one threat                                                                       |
 * | 29-30 | TCAS: 0 nothing follows, 1 the threat's address, 2 its place. ACAS X: bit 30 is set for the address |
 * | 31-54 | The threat's address                                                                                |
 */
import { formatAddress } from "../protocol/frame.ts";
import type { ResolutionAdvisory } from "../protocol/radio.ts";
import { bits } from "./fields.ts";

type Sense = Pick<ResolutionAdvisory, "advisory"> & { isReversal: boolean; isCrossing: boolean };
type Flag = (bit: number) => boolean;

/** Bits 10 to 15: corrective, downward, increased rate, reversal, crossing, and positive rather than a limit. */
function oneSense(flag: Flag): Sense {
  const [isCorrective, isDown, isIncrease, isReversal, isCrossing, isPositive] = [10, 11, 12, 13, 14, 15].map(
    flag,
  );
  let advisory: Sense["advisory"] = isDown ? "descend" : "climb";
  if (!isPositive) advisory = isCorrective ? "level_off" : "monitor_vertical_speed";
  else if (isIncrease) advisory = isDown ? "increase_descent" : "increase_climb";
  else if (!isCorrective) advisory = "maintain_vertical_speed";
  return { advisory, isReversal, isCrossing };
}

/** Bits 10 to 15: a correction upward, a climb, a correction downward, a descent, crossing, and reversal. */
function bothSenses(flag: Flag): Sense {
  let advisory: Sense["advisory"] = flag(10) || flag(12) ? "level_off" : "monitor_vertical_speed";
  if (flag(11) || flag(13)) advisory = flag(11) ? "climb" : "descend";
  return { advisory, isReversal: flag(15), isCrossing: flag(14) };
}

/** Null for bits that no TCAS sends. */
function tcasSense(bytes: Uint8Array, at: number, flag: Flag): Sense | null {
  const threatKind = bits(bytes, at, 29, 2);
  if (threatKind === 3 || (threatKind === 0 && bits(bytes, at, 31, 24) !== 0)) return null;
  return flag(9) ? oneSense(flag) : bothSenses(flag);
}

/** The strengths of ACAS X that stand for each advisory. Strength 0 is "clear of conflict", and 12 and 13 are unused. */
const STRENGTHS: [upward: Sense["advisory"], downward: Sense["advisory"], strengths: number[]][] = [
  ["monitor_vertical_speed", "monitor_vertical_speed", [1, 10, 11]],
  ["level_off", "level_off", [2, 3, 9, 14, 15]],
  ["climb", "descend", [4, 5]],
  ["increase_climb", "increase_descent", [6]],
  ["maintain_vertical_speed", "maintain_vertical_speed", [7, 8]],
];
const REVERSING_STRENGTHS = [5, 8, 9, 11];

/** Bits 10 to 15: crossing, downward, and four bits of strength. */
function acasXSense(bytes: Uint8Array, at: number, flag: Flag): Sense | null {
  const strength = bits(bytes, at, 12, 4);
  const advisory = STRENGTHS.find(([, , strengths]) => strengths.includes(strength))?.[flag(11) ? 1 : 0];
  return advisory
    ? { advisory, isReversal: REVERSING_STRENGTHS.includes(strength), isCrossing: flag(10) }
    : null;
}

/** Null when there is no advisory, or when the bits cannot be one. */
export function decodeAdvisory(bytes: Uint8Array, at: number): ResolutionAdvisory | null {
  const flag: Flag = (bit) => bits(bytes, at, bit, 1) === 1;
  const isAcasX = bits(bytes, at, 16, 3) === 0 && bits(bytes, at, 21, 2) === 1;
  if (!(flag(9) || flag(28)) || (!isAcasX && bits(bytes, at, 16, 7) !== 0)) return null;
  const sense = (isAcasX ? acasXSense : tcasSense)(bytes, at, flag);
  return sense && {
    advisory: sense.advisory,
    ...sense.isReversal && { reversal: true },
    ...sense.isCrossing && { crossing: true },
    ...flag(30) && { threat: formatAddress(bits(bytes, at, 31, 24)) },
    ...flag(27) && { terminated: true },
  };
}
