/** What the state of each hop is worked out from, and the steps that all hops share. */
import { sumOf } from "../protocol/extremes.ts";
import type { Hop, HopName, Problem, ProcessorHealth } from "../protocol/health.ts";
import type { Readings, RoleName } from "../protocol/status.ts";
import { type Peer, readingsOf, type Scene } from "./fleet_view.ts";

export type Verdict = Pick<Hop, "state" | "label">;
/** The hops that are roles of this program. */
export type Stage = Extract<HopName, RoleName>;

export interface Evidence {
  scene: Scene;
  /** Worst first. Problems that share a cause are all here, although only one of them is shown. */
  problems: Problem[];
  processors: ProcessorHealth[] | null;
}

export const UNKNOWN: Verdict = { state: "unknown", label: "Unknown" };

/** Null when there is nothing to add up, or when any part is not known. */
export function total(parts: (number | null | undefined)[]): number | null {
  const known = parts.filter((part) => typeof part === "number");
  return parts.length > 0 && known.length === parts.length ? sumOf(known) : null;
}

export function worstAt(hop: HopName, { problems }: Evidence): Verdict | undefined {
  const worst = problems.find((problem) => problem.hop === hop);
  return worst && { state: worst.severity, label: worst.label };
}

/** What the members pass on each second. A stopped member counts as 0, since its average would take minutes to fall. */
export function flowOf(
  members: Peer[],
  counter: string,
  unit: string,
  isStopped: (status: Readings) => boolean,
): Hop["flow"] {
  const perSecond = total(readingsOf(members).map((status) => isStopped(status) ? 0 : status.rates[counter]));
  return perSecond === null || members.some(({ presence }) => presence === "unheard")
    ? null
    : { per_second: perSecond, unit };
}
