/**
 * The broker's queues, and the processors that read them. The broker does not count what it has handed to a
 * consumer, so the depth of a queue whose consumer has hung is not known until the broker drops that consumer.
 */
import type { ProcessorHealth } from "../protocol/health.ts";
import { isDown, isStandby, membersIn, type Peer, readingsOf, type Scene } from "./fleet_view.ts";
import { processorLacksDisk } from "./flow_problems.ts";
import { linksTo } from "./hop_names.ts";

/** Whether the broker is in reach, so that its latest counts can be believed. */
export function reachesBroker({ own, link, silentSince, isAllInOne }: Scene): boolean {
  if (isAllInOne) return true;
  const links = linksTo("broker", [own]);
  if (link) links.push(link);
  return silentSince === null && links.some(({ available }) => available);
}

/** The instance that has a processor's ID: one that runs, or else the one that was heard last. */
export function memberWithId(scene: Scene, id: number): Peer | undefined {
  const members = membersIn(scene, "processor").filter((one) => scene.isAllInOne || Number(one.id) === id);
  return members.find(({ presence }) => presence === "current") ??
    members.sort((one, other) => (other.lastSeenAt ?? "") > (one.lastSeenAt ?? "") ? 1 : -1)[0];
}

function stateOf(member: Peer | undefined, alive: boolean, isBrokerThere: boolean): ProcessorHealth["state"] {
  if (member?.presence === "current") {
    const { status, role } = member;
    // Suspending `start` suspends its receiver only.
    if (status?.state === "suspended" && role === "processor") return "suspended";
    const isStalled = status && (status.stalls?.some(({ hop }) => hop === "processor") ||
      status.broker.available === false || processorLacksDisk(status));
    return isStalled ? "stalled" : "running";
  }
  if (member && isDown(member)) return "down";
  // Without the broker every processor looks dead.
  if (!isBrokerThere) return "unknown";
  if (!alive) return "down";
  return member ? "unknown" : "running";
}

export function judgeProcessors(scene: Scene): ProcessorHealth[] | null {
  const isBrokerThere = reachesBroker(scene);
  const listed = scene.own.fleet.processors;
  // Without Redis, or before it has bound its queue, a processor is on no list.
  const unlisted = membersIn(scene, "processor")
    .filter(({ presence }) => presence === "current")
    .map(({ id }) => scene.isAllInOne ? 1 : Number(id))
    .filter((id) => Number.isInteger(id) && !listed?.some((one) => one.id === id));
  const all = [
    ...listed ?? [],
    ...[...new Set(unlisted)].map((id) => ({ id, alive: true, queue_depth: null })),
  ];
  if (!listed && all.length === 0) return scene.hasHeardAll ? [] : null;
  return all.map(({ id, alive, queue_depth }) => {
    const member = memberWithId(scene, id);
    const state = stateOf(member, alive, isBrokerThere);
    // The broker still counts this processor as a consumer, so the messages that it was handed are not in the depth.
    const mayHoldMore = alive && (state === "down" || state === "unknown");
    const depth = queue_depth ?? (scene.isAllInOne ? null : member?.status?.queue.depth ?? null);
    return { id, state, queue_depth: isBrokerThere && !mayHoldMore ? depth : null };
  });
}

/** How many flights wait in the queue `archive`, or null when nobody can tell. */
export function archiveQueueDepth(scene: Scene): number | null {
  if (!reachesBroker(scene)) return null;
  const [active] = readingsOf(membersIn(scene, "archiver").filter((one) => !isStandby(one)));
  if (active) return active.queue.depth;
  const counted = readingsOf(scene.members).find(({ fleet }) => fleet.archive_queue)?.fleet.archive_queue;
  return counted?.consumers === 0 ? counted.depth : null;
}
