/**
 * The problems that no instance can report about itself: the bus is away, an instance is down, or a role is missing.
 */
import type { Problem, ProcessorHealth } from "../protocol/health.ts";
import { amount, secondsBetween, sentence, shortInstance } from "../protocol/phrases.ts";
import type { RoleName } from "../protocol/status.ts";
import { QUIET_SECONDS } from "./feed_problems.ts";
import { durationSince, type Finding } from "./finding.ts";
import { belongsTo, isDown, isStandby, membersIn, type Peer, readingsOf, type Scene } from "./fleet_view.ts";
import { describeOutage } from "./flow_problems.ts";
import { hopOfRole, linksTo } from "./hop_names.ts";
import { archiveQueueDepth, memberWithId } from "./queues.ts";

const ADD_ONE = "Start one, or add one on the Fleet page.";
const COST_OF_ABSENCE = {
  receiver: "No frames come in.",
  processor: "Frames wait in RabbitMQ, and nothing is tracked.",
  archiver: "Flights wait in RabbitMQ, and nothing is archived.",
};

interface Absence {
  label: string;
  /** Completes a sentence that starts with the instance's name. */
  fact: string;
  advice: string;
}

function absenceOf({ presence, text, node, lastSeenAt }: Peer, { own }: Scene): Absence {
  const lastHeard = lastSeenAt === null ? "" : `, and was last heard ${durationSince(lastSeenAt, own)} ago`;
  switch (presence) {
    case "stopped":
      return { label: "Stopped", fact: "has stopped", advice: `Start it again${node ? ` on ${node}` : ""}.` };
    case "asleep":
      return {
        label: "Asleep",
        fact: "is on a machine that is suspended",
        advice: `Wake ${node} on the Fleet page.`,
      };
    case "restarting":
      return {
        label: "Restarting",
        fact: `is restarting${lastHeard}`,
        advice: sentence(text ?? "it should be back soon"),
      };
    case "crashed":
      return {
        label: "Crashed",
        fact: `has crashed${lastHeard}`,
        advice: sentence(text ?? "see its log"),
      };
    default:
      return {
        label: "Timed out",
        fact: `has timed out${lastHeard}`,
        advice: "The instance has hung, or has lost its power or network. Check its machine and its log.",
      };
  }
}

function problemOf(finding: Finding, member?: Peer): Problem {
  return { ...finding, instance: member?.instance ?? null, node: member?.node ?? null };
}

/** The outage of the bus, unless the instance already reports an outage of RabbitMQ. */
function* busProblems({ own, members: [self], link, silentSince }: Scene): Generator<Problem> {
  const links = linksTo("broker", [own]);
  if (!link || links.some(({ available }) => !available)) return;
  if (silentSince !== null) {
    const title = `RabbitMQ has not answered for ${durationSince(silentSince, own)}`;
    const advice = "The connection looks open, and nothing arrives on it. Check the broker and the network.";
    yield problemOf(
      { kind: "outage", severity: "failing", hop: "broker", label: "No answer", title, advice },
      self,
    );
  } else if (!link.available && links.length === 0) {
    yield problemOf(describeOutage({ ...link, name: "RabbitMQ" }, { ...own, spools: [] }, true), self);
  } else if (!link.available) {
    const awayFor = durationSince(link.since, own);
    const title = `The bus has been away for ${awayFor}, so the other instances cannot be seen`;
    const advice = sentence(link.detail ?? "no cause is known");
    yield problemOf({ kind: "outage", severity: "warning", hop: null, label: "No bus", title, advice }, self);
  }
}

function* processorProblems(scene: Scene, processors: ProcessorHealth[]): Generator<Problem> {
  for (const { id, state, queue_depth: depth } of processors) {
    if (state !== "down") continue;
    const member = memberWithId(scene, id);
    const absence = member && isDown(member) ? absenceOf(member, scene) : null;
    const cause = absence ? `The processor ${absence.fact}. ${absence.advice}` : "Start the processor.";
    const queued = depth ? `; ${amount(depth, "messages")} safe in its queue` : "";
    const wayOut = processors.length > 1 ? ` To give it up, run: retire ${id} --force` : "";
    yield problemOf({
      kind: processors.every((one) => one.state === "down") ? "missing_role" : "lost_instance",
      severity: "failing",
      hop: "processor",
      label: absence?.label ?? "Down",
      title: `Processor ${id} is not running${queued}`,
      advice: `${cause} Its aircraft are not tracked until it is back.${wayOut}`,
    }, member);
  }
}

/** Stations that post to a relay are not on the bus, and show only by what a bridge delivers. */
export function secondsSinceRelayedFrames(scene: Scene): number | null {
  const agesSeconds = readingsOf(membersIn(scene, "bridge")).map(({ detail, now }) => {
    const bridge = detail.bridge as { last_delivery_at?: unknown } | undefined;
    return secondsBetween(String(bridge?.last_delivery_at), now);
  }).filter((seconds) => !Number.isNaN(seconds));
  return agesSeconds.length > 0 ? Math.min(...agesSeconds) : null;
}

/** Whether nobody does a role's work. An archiver that stands by does none. */
function lacks(scene: Scene, role: RoleName): boolean {
  const members = membersIn(scene, role);
  const isKnown = scene.hasHeardAll || members.some(isDown);
  return isKnown && members.every((one) => isDown(one) || isStandby(one));
}

function* missingRole(scene: Scene, role: keyof typeof COST_OF_ABSENCE): Generator<Problem> {
  const members = membersIn(scene, role);
  const lost = members.find(isDown);
  const absence = lost && absenceOf(lost, scene);
  const waiting = role === "archiver" ? archiveQueueDepth(scene) : null;
  const hasStandby = members.some(isStandby);
  const headline = lost ? `No ${role} is running` : `The fleet has no ${role}`;
  const parts = [
    hasStandby ? "No archiver is active" : headline,
    absence ? `: ${shortInstance(lost.instance)} ${absence.fact}` : "",
    waiting ? `; ${amount(waiting, "flights")} safe in RabbitMQ` : "",
  ];
  const remedy = hasStandby
    ? "The standby takes over when the broker lets go of the other's connection."
    : absence?.advice ?? ADD_ONE;
  const label = absence?.label ?? "None";
  yield problemOf({
    kind: "missing_role",
    severity: "failing",
    hop: role,
    label,
    title: parts.join(""),
    advice: `${COST_OF_ABSENCE[role]} ${remedy}`,
  }, lost);
}

function* missingReceiver(scene: Scene): Generator<Problem> {
  const relayedSeconds = secondsSinceRelayedFrames(scene);
  if (relayedSeconds === null) {
    // Frames that still arrive come from a program that is not on the bus.
    const areFramesArriving = membersIn(scene, "receiver").length === 0 &&
      readingsOf(membersIn(scene, "processor")).some(({ rates }) => rates.frames_processed > 0);
    if (!areFramesArriving) yield* missingRole(scene, "receiver");
  } else if (relayedSeconds > QUIET_SECONDS) {
    const title = "No receiver is on the bus, and no frames come through the relay";
    const advice = "The sky may be empty; if not, check the stations that post to the relay.";
    yield problemOf({
      kind: "feed",
      severity: "warning",
      hop: "receiver",
      label: "No frames",
      title,
      advice,
    });
  }
}

/** An instance that was stopped on purpose, or whose work another can do, is a warning. */
function lostInstance(member: Peer, scene: Scene): Problem {
  const { role, presence, instance } = member;
  const { label, fact, advice } = absenceOf(member, scene);
  const hop = role === "standalone" ? "receiver" : hopOfRole(role);
  const isUnplanned = presence === "crashed" || presence === "timed_out";
  const isFailing = hop === "receiver" ? isUnplanned : hop !== null && lacks(scene, role!);
  const title = `${shortInstance(instance)} ${fact}`;
  return problemOf({
    kind: "lost_instance",
    severity: isFailing ? "failing" : "warning",
    hop,
    label,
    title,
    advice,
  }, member);
}

export function fleetProblems(scene: Scene, processors: ProcessorHealth[] | null): Problem[] {
  const problems = [...busProblems(scene)];
  if (!scene.isAllInOne) {
    if (lacks(scene, "receiver")) problems.push(...missingReceiver(scene));
    if (processors?.length === 0 && lacks(scene, "processor")) {
      problems.push(...missingRole(scene, "processor"));
    }
    problems.push(...processorProblems(scene, processors ?? []));
    if (lacks(scene, "archiver")) problems.push(...missingRole(scene, "archiver"));
  }
  const isListed = (member: Peer): boolean => problems.some(belongsTo(member));
  // A processor that is down and on no list has retired, unless its agent is still trying to start it.
  const hasRetired = ({ role, presence, supervised }: Peer): boolean =>
    role === "processor" && !(supervised && (presence === "crashed" || presence === "restarting"));
  const others = scene.members.filter((one) => isDown(one) && !hasRetired(one) && !isListed(one));
  return [...problems, ...others.map((member) => lostInstance(member, scene))];
}
