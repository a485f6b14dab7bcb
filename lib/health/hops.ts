/** The pipeline hop by hop: the state of each, what it holds and what it passes on. */
import type { Hop } from "../protocol/health.ts";
import type { FeedStatus, Readings } from "../protocol/status.ts";
import { type Evidence, flowOf, type Stage, total, UNKNOWN, type Verdict, worstAt } from "./evidence.ts";
import { isQuiet } from "./feed_problems.ts";
import { isStandby, membersIn, readingsOf, type Scene } from "./fleet_view.ts";
import { hasStalled } from "./halts.ts";
import { linksTo } from "./hop_names.ts";
import { archiveQueueDepth, reachesBroker } from "./queues.ts";
import { stageHop } from "./stage_hop.ts";

/** Whether every feed is connected, and none has sent a frame lately. */
export function isSkyQuiet(scene: Scene): boolean {
  const verdicts = readingsOf(membersIn(scene, "receiver")).flatMap((status) =>
    status.feeds.map((feed) => feed.state === "connected" && isQuiet(feed, status))
  );
  return verdicts.length > 0 && !verdicts.includes(false);
}

function feedsVerdict(feeds: FeedStatus[], evidence: Evidence): Verdict {
  const worst = worstAt("feeds", evidence);
  if (worst) {
    const faultCount = evidence.problems.filter(({ hop }) => hop === "feeds").length;
    return feeds.length > 1
      ? { ...worst, label: `${feeds.length - faultCount} of ${feeds.length} in order` }
      : worst;
  }
  if (isSkyQuiet(evidence.scene)) return { state: "unknown", label: "Quiet" };
  if (feeds.length === 0) return UNKNOWN;
  const connected = feeds.filter(({ state }) => state === "connected").length;
  const state = connected === feeds.length ? "healthy" : "unknown";
  if (feeds.length > 1) return { state, label: `${connected} of ${feeds.length} connected` };
  return { state, label: connected ? "Connected" : "Connecting" };
}

function feedsHop(evidence: Evidence): Hop {
  const receivers = membersIn(evidence.scene, "receiver");
  const feeds = readingsOf(receivers).flatMap((status) => status.feeds);
  const verdict = feedsVerdict(feeds, evidence);
  const flow = flowOf(
    receivers,
    "frames_received",
    "frames",
    ({ feeds }) => feeds.every(({ state }) => state !== "connected"),
  );
  return { name: "feeds", title: feeds.length === 1 ? "Feed" : "Feeds", ...verdict, holds: [], flow };
}

function brokerHop(evidence: Evidence): Hop {
  const { scene, processors } = evidence;
  const isReached = reachesBroker(scene);
  const frames = total(processors?.map(({ queue_depth }) => queue_depth) ?? []);
  const isStopped = (status: Readings): boolean =>
    status.state === "suspended" || status.broker.available === false;
  return {
    name: "broker",
    title: "RabbitMQ",
    ...worstAt("broker", evidence) ?? (isReached ? { state: "healthy", label: "Available" } : UNKNOWN),
    holds: [
      { count: frames, unit: "messages", place: "queued" },
      { count: archiveQueueDepth(scene), unit: "flights", place: "queued" },
    ],
    flow: isReached ? flowOf(membersIn(scene, "processor"), "frames_processed", "frames", isStopped) : null,
  };
}

function archiveHop(evidence: Evidence): Hop {
  const archivers = readingsOf(membersIn(evidence.scene, "archiver").filter((one) => !isStandby(one)));
  const stores = linksTo("archive", archivers);
  // A request that hangs has not failed yet, so a store that looks available proves nothing during a stall.
  const isProven = stores.length > 0 && !archivers.some((status) => hasStalled(status, "archiver"));
  const count = total(archivers.map(({ counters }) => counters.flights_archived));
  return {
    name: "archive",
    title: stores.some(({ name }) => name === "S3") ? "S3" : "Archive",
    ...worstAt("archive", evidence) ?? (isProven ? { state: "healthy", label: "Available" } : UNKNOWN),
    holds: count === null ? [] : [{ count, unit: "flights", place: "since start" }],
    flow: null,
  };
}

/** The ways that frames take to the archive: the main one and, where there are relays, the one through them. */
export function pathsOf(evidence: Evidence): Hop[][] {
  const { scene, problems } = evidence;
  const stages = (...names: Stage[]): Hop[] => names.map((name) => stageHop(name, evidence));
  const isSeen = (stage: Stage): boolean =>
    membersIn(scene, stage).length > 0 || linksTo(stage, readingsOf(scene.members)).length > 0 ||
    problems.some(({ hop }) => hop === stage);
  const start = [feedsHop(evidence), ...stages("receiver")];
  const end = [...stages("processor", "archiver"), archiveHop(evidence)];
  const relayed = (["relay", "store", "bridge"] as const).filter(isSeen);
  if (scene.isAllInOne) return [[...start, ...end]];
  if (!scene.link && linksTo("broker", [scene.own]).length === 0) {
    // Without RabbitMQ an instance sees only its own node, and what that node calls.
    const hops = [
      ...isSeen("receiver") ? start : [],
      ...stages(...relayed),
      ...isSeen("processor") || isSeen("archiver") ? end : [],
    ];
    return hops.length > 0 ? [hops] : [];
  }
  const broker = brokerHop(evidence);
  const main = [...start, broker, ...end];
  return relayed.length > 0 ? [main, [...stages("relay", "store", "bridge"), broker]] : [main];
}
