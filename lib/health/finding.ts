import { sumOf } from "../protocol/extremes.ts";
import type { Problem } from "../protocol/health.ts";
import { amount, duration, secondsBetween } from "../protocol/phrases.ts";
import type { Readings, SpoolStatus } from "../protocol/status.ts";

/** A problem without the instance and the node that have it. */
export type Finding = Omit<Problem, "instance" | "node">;

/** How long ago `time` was, in words. `time` must be from the same instance as the readings, whose clock is used. */
export function durationSince(time: string, { now }: Readings): string {
  return duration(secondsBetween(time, now));
}

/** The spools with frames or flights that have yet to reach the archive. Those in unmerged.db are copies. */
export function waitingSpools({ spools }: Readings): SpoolStatus[] {
  return spools.filter(({ name, depth, unit }) => depth > 0 && unit !== "alerts" && name !== "unmerged.db");
}

export function safeOnDisk(spools: SpoolStatus[]): string {
  const byUnit = Map.groupBy(spools, ({ unit }) => unit);
  const amounts = [...byUnit].map(([unit, some]) => amount(sumOf(some, ({ depth }) => depth), unit));
  return `${amounts.join(" and ")} safe on disk`;
}
