/** Whether an instance passes anything on to the next hop. */
import type { HopName } from "../protocol/health.ts";
import type { Readings } from "../protocol/status.ts";
import type { Evidence, Stage } from "./evidence.ts";
import type { Peer } from "./fleet_view.ts";
import { processorLacksDisk } from "./flow_problems.ts";
import { hopOfSpool, linksTo } from "./hop_names.ts";

export /** The counter of what each stage passes on, its unit, and the hops without which the stage passes on nothing. */
const OUTPUTS: Record<Stage, [counter: string, unit: string, needs: HopName[]]> = {
  receiver: ["frames_published", "frames", ["broker", "relay"]],
  relay: ["messages_accepted", "messages", ["store"]],
  store: ["messages_removed", "messages", []],
  bridge: ["frames_published", "frames", ["broker", "relay"]],
  processor: ["flights_completed", "flights", ["broker"]],
  archiver: ["flights_archived", "flights", ["archive"]],
};

export function hasStalled(status: Readings, hop: HopName): boolean {
  return status.stalls?.some((stall) => stall.hop === hop && !stall.held_back) ?? false;
}

export function isHaltedAt(stage: Stage, status: Readings, evidence: Evidence): boolean {
  // Suspending `start` suspends its receiver only.
  const isSuspended = status.state === "suspended" && (stage === "receiver" || status.role === stage);
  // A receiver that cannot spool still publishes, and an archiver that cannot still writes what it holds.
  const cannotCommit = stage === "processor" && processorLacksDisk(status);
  const isStarved = stage === "archiver" && hasNothingComing(status, evidence);
  return isSuspended || cannotCommit || isStarved || hasStalled(status, stage) || lacksNextHop(stage, status);
}

/** Whether an archiver has written all that it had, and gets no more from the broker or from any processor. */
function hasNothingComing(
  { role, queue, spools, broker }: Readings,
  { scene, processors }: Evidence,
): boolean {
  const hasWork = (role === "archiver" && Boolean(queue.depth)) ||
    spools.some(({ name, depth }) => depth > 0 && hopOfSpool(name) === "archiver");
  if (hasWork) return false;
  if (broker.available === false || scene.silentSince !== null) return true;
  return processors !== null && processors.length > 0 &&
    processors.every(({ state }) => state !== "running" && state !== "unknown");
}

export function lacksNextHop(stage: Stage, status: Readings): boolean {
  const [, , needs] = OUTPUTS[stage];
  return needs.some((hop) => linksTo(hop, [status]).some(({ available }) => !available));
}

/** Whether an instance passes nothing on. For `start`, that means that no flights reach the archive. */
export function isHalted({ role, status }: Peer, evidence: Evidence): boolean {
  return status !== null && role !== null && role !== "agent" &&
    isHaltedAt(role === "standalone" ? "archiver" : role, status, evidence);
}
