/** The hop of one role, such as the processors: its state, what it holds and what it passes on. */
import type { Holding, Hop, ProcessorHealth } from "../protocol/health.ts";
import { capital } from "../protocol/phrases.ts";
import type { Readings } from "../protocol/status.ts";
import { type Evidence, flowOf, type Stage, total, UNKNOWN, type Verdict, worstAt } from "./evidence.ts";
import { secondsSinceRelayedFrames } from "./fleet_problems.ts";
import { isStandby, membersIn, type Peer, readingsOf, type Scene } from "./fleet_view.ts";
import { isHaltedAt, lacksNextHop, OUTPUTS } from "./halts.ts";
import { hopOfSpool, linksTo } from "./hop_names.ts";

/** A stage with no instance on the bus shows only through those that use it. */
function verdictFromAfar(stage: Stage, scene: Scene): Verdict {
  if (stage === "receiver" && secondsSinceRelayedFrames(scene) !== null) {
    return { state: "healthy", label: "Behind the relay" };
  }
  const links = linksTo(stage, readingsOf(scene.members));
  if (links.length === 0) return UNKNOWN;
  return links.some(({ available }) => available)
    ? { state: "healthy", label: "Reachable" }
    : { state: "failing", label: "Unreachable" };
}

/** The state of each of a stage's instances. */
function statesIn(stage: Stage, { scene, processors }: Evidence): ProcessorHealth["state"][] {
  if (stage === "processor" && processors) return processors.map(({ state }) => state);
  return membersIn(scene, stage).map(({ presence, status }) => {
    if (presence !== "current") return presence === "unheard" ? "unknown" : "down";
    if (!status) return "unknown";
    return status.state === "suspended" && !scene.isAllInOne ? "suspended" : "running";
  });
}

function stageVerdict(stage: Stage, evidence: Evidence): Verdict {
  const members = membersIn(evidence.scene, stage);
  const states = statesIn(stage, evidence);
  const running = states.filter((state) => state === "running").length;
  const share = `${running} of ${states.length} running`;
  const worst = worstAt(stage, evidence);
  if (states.includes("unknown")) return worst ?? UNKNOWN;
  if (worst) return running > 0 && running < states.length ? { ...worst, label: share } : worst;
  if (states.length === 0) return verdictFromAfar(stage, evidence.scene);
  if (running === 0 && states.includes("down")) return { state: "failing", label: "Down" };
  // The outage itself is shown at the next hop. This hop shows that its work piles up on disk meanwhile.
  const isWaiting = readingsOf(members).some((status) =>
    status.spools.some(({ name, depth }) => depth > 0 && hopOfSpool(name) === stage) &&
    lacksNextHop(stage, status)
  );
  if (isWaiting) return { state: "warning", label: "Spooling" };
  if (running < states.length) return { state: "warning", label: states.length > 1 ? share : "Held up" };
  const standby = members.filter(isStandby).length;
  if (standby === states.length) return { state: "unknown", label: "Standing by" };
  if (standby > 0) return { state: "healthy", label: `${running - standby} active, ${standby} standby` };
  return { state: "healthy", label: states.length > 1 ? share : "Running" };
}

function holdingsOf(stage: Stage, members: Peer[]): Holding[] {
  if (readingsOf(members).length === 0) return [];
  // What waits on the disk of an instance that is down is not known. A processor that is down tracks nothing.
  const counted = stage === "processor"
    ? members.filter(({ presence }) => presence === "current" || presence === "unheard")
    : members;
  const sum = (pick: (status: Readings) => number | null | undefined): number | null =>
    total(counted.map(({ status }) => status && pick(status)));
  const onDisk = sum(({ spools }) => spools.find(({ name }) => hopOfSpool(name) === stage)?.depth);
  if (stage === "receiver") return [{ count: onDisk, unit: "frames", place: "on disk" }];
  const flights = { count: onDisk, unit: "flights", place: "on disk" };
  if (stage === "archiver") return [flights];
  if (stage === "processor") {
    return [
      { count: sum(({ gauges }) => gauges.active_flights), unit: "aircraft", place: "tracked" },
      ...onDisk ? [flights] : [],
    ];
  }
  if (stage === "store") {
    return [{ count: sum(({ queue }) => queue.depth), unit: "messages", place: "waiting" }];
  }
  // Each store has messages of its own, but all relays and bridges count the same ones.
  const depths = readingsOf(members).flatMap(({ queue }) => queue.depth ?? []);
  const count = depths.length > 0 ? Math.max(...depths) : null;
  return [{ count, unit: "messages", place: "waiting" }];
}

export function stageHop(stage: Stage, evidence: Evidence): Hop {
  const members = membersIn(evidence.scene, stage);
  const [counter, unit] = OUTPUTS[stage];
  return {
    name: stage,
    title: capital(stage) + (statesIn(stage, evidence).length > 1 ? "s" : ""),
    ...stageVerdict(stage, evidence),
    holds: holdingsOf(stage, members),
    flow: flowOf(members, counter, unit, (status) => isHaltedAt(stage, status, evidence)),
  };
}
