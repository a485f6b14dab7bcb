/** Why frames or flights do not pass through one instance. */
import type { StatusHistory } from "../protocol/console.ts";
import type { HopName } from "../protocol/health.ts";
import { amount, capital, count, duration, secondsBetween, sentence } from "../protocol/phrases.ts";
import type { DependencyStatus, Readings, Stall } from "../protocol/status.ts";
import { durationSince, type Finding, safeOnDisk, waitingSpools } from "./finding.ts";
import { hopOfDependency, hopOfRole, hopOfSpool } from "./hop_names.ts";
import { secondsOfRoom, secondsToDrain } from "./outlook.ts";

/** A spool that is not behind holds its items for less than this. */
const LINGER_SECONDS = 30;

const SERVER = /^(RabbitMQ|Redis|S3|The relay|A relay)$/;
/** A cause with one of these words came from the server itself, so the server is not called unreachable. */
const ANSWERED = /denied|refused (the|a) |blocks|exist|answered \d|lacks|is held|no store/;

const STALL_WORDS: Partial<Record<HopName, [activity: string, advice: string]>> = {
  receiver: ["Publishing", "The next hop confirms nothing. See this instance's log."],
  relay: ["Storing", "No store takes them. Check the stores."],
  bridge: ["Bridging", "Check that a bridge runs, and that it reaches the stores that hold them."],
  processor: ["Processing", "See the processor's log, and reboot the processor if the log names no cause."],
  archiver: ["Archiving", "The archive does not answer, or is very slow. Check its server or disk."],
};

function activityOf({ hop }: Stall): string {
  return STALL_WORDS[hop]?.[0] ?? "Work";
}

function outages(status: Readings): DependencyStatus[] {
  return status.dependencies.filter(({ available }) => !available);
}

/** Whether a processor cannot commit what it has tracked, and so takes no more frames. */
export function processorLacksDisk(status: Readings): boolean {
  return outages(status).some(({ name }) => name === "The processor's disk");
}

/** Whether one of the outages, which are at the hops `outageHops`, accounts for a stall. */
function isExplained({ hop }: Stall, outageHops: (HopName | null)[], { role }: Readings): boolean {
  // `start` has all the hops, so only an outage of the stalled hop counts, or of the archive for the archiver.
  if (role === "standalone") {
    return outageHops.includes(hop) || (hop === "archiver" && outageHops.includes("archive"));
  }
  // An archiver needs no broker to write the flights that it holds.
  if (hop === "archiver") return outageHops.some((outageHop) => outageHop !== "broker");
  return outageHops.length > 0;
}

function unexplainedStalls(status: Readings): Stall[] {
  const outageHops = outages(status).filter(({ name }) => name !== "Redis").map(hopOfDependency);
  return (status.stalls ?? []).filter((stall) => !isExplained(stall, outageHops, status));
}

/**
 * The parts that make /readyz fail. A relay stays ready while messages wait for a bridge, since holding them is its
 * job.
 */
export function unreadyParts(status: Readings): string[] {
  const stalls = unexplainedStalls(status).filter(({ hop }) =>
    status.role === "standalone" || hop === status.role
  );
  return [...new Set([...outages(status).map(({ name }) => name), ...stalls.map(activityOf)])];
}

/** "3 more days", or "5 h more". */
function moreTimeWords(seconds: number): string {
  const words = duration(seconds);
  return words.endsWith(" days") ? words.replace(" days", " more days") : `${words} more`;
}

/**
 * This instance's own outage (`isOwn`) is laid at the hop that is away. When another instance cannot reach a broker,
 * a relay or a store, the fault may be in that instance's network, so the outage is laid at that instance's hop.
 */
export function describeOutage(outage: DependencyStatus, status: Readings, isOwn: boolean): Finding {
  const name = outage.name.replace(/^(RabbitMQ) \(.*/, "$1");
  const cause = sentence(outage.detail ?? "no cause is known");
  const word = SERVER.test(name) && !ANSWERED.test(cause) ? "unreachable" : "unavailable";
  const target = hopOfDependency(outage);
  // An archive that fails only for some flights goes up and down, so the stall says better when the trouble began.
  const stalledSince = status.stalls?.find(({ hop }) => hop === "archiver" && target === "archive")?.since;
  const since = stalledSince && stalledSince < outage.since ? stalledSince : outage.since;
  const parts = [`${name} ${word} for ${durationSince(since, status)}`];
  if (name === "Redis") {
    const advice = `${cause} Tracking goes on; look-ups, rule changes and stitching wait for Redis.`;
    return {
      kind: "outage",
      severity: "warning",
      hop: hopOfRole(status.role),
      label: "No Redis",
      title: parts[0],
      advice,
    };
  }
  const spools = waitingSpools(status);
  const roomSeconds = Math.min(...spools.map((spool) => secondsOfRoom(spool, status) ?? Infinity));
  if (spools.length > 0) parts.push(safeOnDisk(spools));
  if (roomSeconds < Infinity) parts.push(`room for ${moreTimeWords(roomSeconds)}`);
  const marksTarget = target !== null && (isOwn || !["broker", "relay", "store"].includes(target));
  let label = capital(word);
  if (/disk|data folder/.test(name)) label = /\bfull\b/.test(cause) ? "Disk full" : "Disk failing";
  else if (target && !marksTarget) label = `No ${target}`;
  const hop = marksTarget ? target : hopOfRole(status.role);
  const advice = `${cause} SkyFollower keeps trying.`;
  return { kind: "outage", severity: "failing", hop, label, title: parts.join("; "), advice };
}

function describeStall(stall: Stall, status: Readings): Finding {
  const { hop, cause, held_back: isHeldBack } = stall;
  const waiting = amount(stall.waiting, stall.unit);
  const length = durationSince(stall.since, status);
  return {
    kind: isHeldBack ? "held_back" : "stalled",
    severity: "failing",
    hop,
    label: isHeldBack ? "Holding back" : "Stalled",
    title: isHeldBack
      ? `Archiving has failed for ${length} for ${waiting}, safe on disk`
      : `${activityOf(stall)} has stalled for ${length}; ${waiting} waiting`,
    advice: cause ? `${sentence(cause)} SkyFollower keeps trying.` : STALL_WORDS[hop]?.[1] ?? "See the log.",
  };
}

function* catchingUp(status: Readings, history: () => StatusHistory | null): Generator<Finding> {
  for (const spool of waitingSpools(status)) {
    const oldestSeconds = secondsBetween(spool.oldest_at ?? status.now, status.now);
    if (oldestSeconds <= LINGER_SECONDS) continue;
    const seconds = secondsToDrain(status, history(), `spool.${spool.name}`, spool.depth);
    const outlook = seconds === null ? "" : `; about ${duration(seconds)} to go`;
    yield {
      kind: "catching_up",
      severity: "warning",
      hop: hopOfSpool(spool.name),
      label: "Catching up",
      title: `Catching up: ${safeOnDisk([spool])}${outlook}`,
      advice: "They are passed on oldest first. There is nothing to do.",
    };
  }
}

export function* flowProblems(
  status: Readings,
  isOwn: boolean,
  history: () => StatusHistory | null,
): Generator<Finding> {
  // A role has several connections to one server, such as "RabbitMQ (archive queue)". Only the first outage is listed.
  for (const [first] of Map.groupBy(outages(status), ({ name }) => name.replace(/ \(.*/, "")).values()) {
    yield describeOutage(first, status, isOwn);
  }
  for (const stall of unexplainedStalls(status)) yield describeStall(stall, status);
  if (status.rates.frames_dropped > 0) {
    yield {
      kind: "frames_lost",
      severity: "failing",
      hop: "receiver",
      label: "Losing frames",
      title: `Frames are being lost: ${count(status.counters.frames_dropped)} so far`,
      advice: "The spool or the disk is full. Free some space, or raise SPOOL_MAX_BYTES.",
    };
  }
  if (status.state === "suspended") {
    const spools = waitingSpools(status);
    yield {
      kind: "suspended",
      severity: "warning",
      hop: status.role === "standalone" ? "receiver" : hopOfRole(status.role),
      label: "Suspended",
      title: spools.length > 0 ? `Suspended; ${safeOnDisk(spools)}` : "Suspended",
      advice: "The instance's work waits, and nothing is lost. Wake it on the Fleet page.",
    };
  } else if (outages(status).length === 0 && !status.stalls?.length) yield* catchingUp(status, history);
}
