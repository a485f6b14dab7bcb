/**
 * The one place where health is worked out. Invariant: the state is "healthy" only while no problem is known and
 * every hop from the receivers to the archive is known to work. What cannot be seen is "unknown", and its figures
 * are null.
 */
import type { StatusHistory } from "../protocol/console.ts";
import type { HealthReport, Hop, InstanceHealth, Problem } from "../protocol/health.ts";
import { shortInstance } from "../protocol/phrases.ts";
import type { Readings, Status } from "../protocol/status.ts";
import type { Evidence } from "./evidence.ts";
import { feedProblems } from "./feed_problems.ts";
import { fleetProblems } from "./fleet_problems.ts";
import {
  belongsTo,
  type FleetView,
  isDown,
  isStandby,
  membersIn,
  type Peer,
  type Scene,
  sceneOf,
} from "./fleet_view.ts";
import { flowProblems, unreadyParts } from "./flow_problems.ts";
import { isHalted } from "./halts.ts";
import { isSkyQuiet, pathsOf } from "./hops.ts";
import { judgeProcessors } from "./queues.ts";
import { upkeepProblems } from "./upkeep_problems.ts";

type History = () => StatusHistory | null;

const NO_HISTORY: History = () => null;

/** What one instance's own readings show. */
function problemsOf(member: Peer, scene: Scene, history: History): Problem[] {
  const { status, instance, node, role } = member;
  if (!status) return [];
  const isOwn = status === scene.own;
  const findings = [
    ...flowProblems(status, isOwn, isOwn ? history : NO_HISTORY),
    ...feedProblems(status),
    ...upkeepProblems(status),
  ];
  // No frame of the fleet passes through a standby, or through a `start` that has joined the fleet's bus.
  const isOffPath = isStandby(member) || (role === "standalone" && !scene.isAllInOne);
  return findings.map((finding) => ({
    ...finding,
    instance,
    node,
    ...isOffPath && { severity: "warning" as const, hop: null },
  }));
}

/**
 * The problems as they are shown. A cause that several instances share is listed once, and a problem that another
 * instance has reported about itself gets that instance's name before its title.
 */
function forDisplay(problems: Problem[], selfReported: Set<Problem>, { own }: Scene): Problem[] {
  const listedCauses = new Set<string>();
  const listed: Problem[] = [];
  for (const problem of problems) {
    const { kind, title, advice } = problem;
    if (kind === "outage" || kind === "disk_filling" || kind === "destination") {
      const cause = `${title.split(" ")[0]} ${advice}`;
      if (listedCauses.has(cause)) continue;
      listedCauses.add(cause);
    }
    const isOfPeer = selfReported.has(problem) && !belongsTo(own)(problem);
    listed.push(
      isOfPeer ? { ...problem, title: `${shortInstance(problem.instance!)}: ${title}` } : problem,
    );
  }
  return listed;
}

function instanceHealth(member: Peer, evidence: Evidence): InstanceHealth {
  const { instance, node, presence, status } = member;
  const worst = evidence.problems.find(belongsTo(member));
  const state = worst?.severity ?? (status && !isDown(member) ? "healthy" : "unknown");
  return {
    instance,
    node,
    state,
    current: presence === "current",
    halted: isHalted(member, evidence),
    label: worst?.label ?? null,
    problem: worst?.title ?? null,
  };
}

/** Says what this instance cannot see, and so cannot call healthy. Null when it sees the whole pipeline. */
function blindSpotOf(scene: Scene, [main = []]: Hop[][]): string | null {
  if (!scene.isAllInOne && !main.some(({ name }) => name === "broker")) {
    return "This instance has no RabbitMQ, so it cannot see whether flights reach the archive. A console in the fleet can.";
  }
  // The feeds of a station behind the relay are that station's to watch.
  const hasReceivers = membersIn(scene, "receiver").length > 0;
  const unseen = main.filter(({ name, state }) => state === "unknown" && (name !== "feeds" || hasReceivers));
  if (unseen.length === 0) return null;
  if (unseen.every(({ name }) => name === "feeds") && isSkyQuiet(scene)) {
    return "Every feed is connected, and no frames arrive. The sky may be empty; if not, check the antenna and the decoder.";
  }
  return `The state of these is not known just now: ${unseen.map(({ title }) => title).join(", ")}.`;
}

/** `history` is asked only for the time that a backlog takes to drain. */
export function assess(own: Readings, view: FleetView, history: History = NO_HISTORY): Status {
  const scene = sceneOf(own, view);
  const processors = judgeProcessors(scene);
  const [mine, ...theirs] = scene.members.map((member) => problemsOf(member, scene, history));
  const selfReported = new Set([...mine, ...theirs.flat()]);
  const problems = [...mine, ...fleetProblems(scene, processors), ...theirs.flat()]
    .sort((one, other) => Number(other.severity === "failing") - Number(one.severity === "failing"));
  const evidence = { scene, problems, processors };
  const paths = pathsOf(evidence);
  const blindSpot = blindSpotOf(scene, paths);
  const health: HealthReport = {
    state: problems[0]?.severity ?? (blindSpot ? "unknown" : "healthy"),
    blind_spot: blindSpot,
    unready: unreadyParts(own),
    problems: forDisplay(problems, selfReported, scene),
    paths,
    processors,
    instances: scene.members.map((member) => instanceHealth(member, evidence)),
  };
  // The broker and Redis take half a minute to notice a hung processor, so `fleet.processors` is corrected here.
  const listed = own.fleet.processors?.map(({ id, alive }) => {
    const { state, queue_depth } = processors!.find((one) => one.id === id)!;
    return { id, alive: alive && state !== "down", queue_depth };
  });
  return { ...own, fleet: { ...own.fleet, processors: listed ?? null }, health };
}
