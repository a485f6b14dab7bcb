import type { Fleet } from "../../lib/bus/types.ts";
import type { RoleName, Status } from "../../lib/protocol/status.ts";
import { amount, count, rate } from "../app/format.ts";
import { isUp } from "../fleet/state_badge.tsx";

export interface Hop {
  name: string;
  tone: "good" | "warn" | "bad" | "idle";
  state: string;
  /** What it holds just now. */
  holds: string | null;
  /** What it passes to the next hop. */
  flow: string | null;
  /** This console's own role. */
  here: boolean;
}

type Verdict = Pick<Hop, "tone" | "state">;

const UNKNOWN: Verdict = { tone: "idle", state: "Unknown" };
const STORAGE = /^(S3|Archive folder)$/;

function sum(statuses: Status[], pick: (status: Status) => number | null | undefined): number {
  return statuses.reduce((total, status) => total + (pick(status) ?? 0), 0);
}

function flowOf(statuses: Status[], counter: string, unit: string): string | null {
  return statuses.length === 0 ? null : rate(sum(statuses, (status) => status.rates[counter]), unit);
}

function spooled(statuses: Status[], unit: string): number {
  const spools = statuses.flatMap((status) => status.spools);
  return spools.reduce((total, one) => total + (one.unit === unit ? one.depth : 0), 0);
}

function share(up: number, all: number, word: string): Verdict {
  const state = all === 1 ? (up ? word[0].toUpperCase() + word.slice(1) : "Down") : `${up} of ${all} ${word}`;
  return { tone: up === all ? "good" : up === 0 ? "bad" : "warn", state };
}

/** A dependency with no hop of its own marks the hop that needs it. */
function lacking(statuses: Status[], names: RegExp): Verdict | null {
  const down = statuses.flatMap((status) => status.dependencies).find((one) =>
    !one.available && names.test(one.name)
  );
  if (!down) return null;
  return down.name.endsWith("disk")
    ? { tone: "bad", state: "Disk failing" }
    : { tone: "warn", state: down.name === "Redis" ? "No Redis" : "No store" };
}

function feedsHop(receivers: Status[]): Hop {
  const feeds = receivers.flatMap((status) => status.feeds);
  const connected = feeds.filter((feed) => feed.state === "connected").length;
  return {
    name: feeds.length === 1 ? "Feed" : "Feeds",
    ...(feeds.length === 0 ? UNKNOWN : share(connected, feeds.length, "connected")),
    holds: feeds.length === 1 ? feeds[0].address : null,
    flow: flowOf(receivers, "frames_received", "frames"),
    here: false,
  };
}

function storageHop(archivers: Status[]): Hop {
  const stores = archivers.flatMap((status) => status.dependencies).filter(({ name }) => STORAGE.test(name));
  const works: Verdict = stores.every((store) => store.available)
    ? { tone: "good", state: "Available" }
    : { tone: "bad", state: "Unreachable" };
  return {
    name: stores.some(({ name }) => /s3/i.test(name)) ? "S3" : "Archive",
    ...(archivers.length === 0 ? UNKNOWN : works),
    holds: archivers.length === 0
      ? null
      : `${count(sum(archivers, (one) => one.counters.flights_archived))} since start`,
    flow: null,
    here: false,
  };
}

function standaloneHops(status: Status): Hop[] {
  const all = [status];
  const stage = (name: string, isBehind: boolean, holds: string, flow: string | null): Hop => {
    const behind: Verdict = { tone: "warn", state: status.state === "suspended" ? "Suspended" : "Spooling" };
    const disk = lacking(all, new RegExp(`${name === "Receiver" ? "spool" : name}'s disk`, "i"));
    return {
      name,
      ...(disk ?? (isBehind ? behind : { tone: "good", state: "Running" })),
      holds,
      flow,
      here: false,
    };
  };
  const storage = storageHop(all);
  const frames = spooled(all, "frames");
  const flights = spooled(all, "flights");
  return [
    feedsHop(all),
    stage(
      "Receiver",
      frames > 0 || status.state === "suspended",
      frames > 0
        ? `${amount(frames, "frames")} on disk`
        : `${amount(status.queue.depth ?? 0, "frames")} queued`,
      flowOf(all, "frames_published", "frames"),
    ),
    stage(
      "Processor",
      false,
      `${count(status.gauges.active_flights ?? 0)} aircraft`,
      flowOf(all, "flights_completed", "flights"),
    ),
    stage(
      "Archiver",
      flights > 0 && storage.tone === "bad",
      `${amount(flights, "flights")} waiting`,
      flowOf(all, "flights_archived", "flights"),
    ),
    storage,
  ];
}

/** The pipeline as this instance knows it, and the relay's path into it. Without the bus it knows only itself. */
export function pathsOf(own: Status, fleet: Fleet | null): Hop[][] {
  if (own.role === "standalone") return [standaloneHops(own)];
  const informed = fleet?.bus.kind === "rabbitmq" && fleet.bus.available;
  const others = informed ? fleet.instances.filter(({ self }) => !self) : [];

  const running = (role: RoleName): Status[] =>
    [own, ...others.flatMap(({ state, status }) => isUp(state) && status ? [status] : [])]
      .filter((status) => status.role === role);
  const lost = (role: RoleName): number =>
    role === "processor" && informed
      ? fleet.processors.filter(({ alive }) => !alive).length
      : others.filter((other) => other.role === role && !isUp(other.state) && other.state !== "Stopped")
        .length;

  const hop = (role: RoleName, counter: string, unit: string, holds: (up: Status[]) => string): Hop => {
    const up = running(role);
    const all = up.length + lost(role);
    let verdict = all > 0
      ? share(up.length, all, "running")
      : informed
      ? { ...UNKNOWN, state: "None seen" }
      : UNKNOWN;
    if (verdict.tone === "good") {
      const standing = up.filter((status) => status.detail.standby === true).length;
      if (standing > 0) {
        verdict = {
          tone: "good",
          state: all === 1 ? "Standing by" : `${all - standing} active, ${standing} standby`,
        };
      }
      if (up.some((status) => status.state === "suspended")) verdict = { tone: "warn", state: "Suspended" };
      else if (up.some((status) => status.backlog.backlogged)) verdict = { tone: "warn", state: "Spooling" };
      verdict = lacking(up, /disk|Redis|store/) ?? verdict;
    }
    const name = role[0].toUpperCase() + role.slice(1) + (all > 1 ? "s" : "");
    const held = up.length === 0 ? null : holds(up);
    return { name, ...verdict, holds: held, flow: flowOf(up, counter, unit), here: own.role === role };
  };
  const onDisk = (unit: string) => (up: Status[]): string => `${amount(spooled(up, unit), unit)} on disk`;
  const waiting = (up: Status[]): string => `${count(sum(up, (status) => status.queue.depth))} waiting`;

  const relayed = [
    hop("relay", "messages_accepted", "messages", waiting),
    hop("store", "messages_removed", "messages", waiting),
    hop("bridge", "frames_published", "frames", waiting),
  ];
  const relayLink = own.role === "receiver"
    ? own.dependencies.find(({ name }) => /relay/i.test(name))
    : undefined;
  if (relayLink) Object.assign(relayed[0], share(Number(relayLink.available), 1, "reachable"));
  const usesRelay = relayed.some(({ tone }) => tone !== "idle");
  const start = [
    feedsHop(running("receiver")),
    hop("receiver", "frames_published", "frames", onDisk("frames")),
  ];
  // A station behind a relay, or a relay on its own, has no view beyond it.
  if (usesRelay && !informed && own.role !== "bridge") {
    return [relayLink ? [...start, relayed[0]] : relayed.slice(0, 2)];
  }

  const queued = (own.fleet.processors ?? []).reduce(
    (total, { queue_depth }) => total + (queue_depth ?? 0),
    0,
  );
  const brokerUp = own.broker.available ?? informed;
  const broker: Hop = {
    name: "RabbitMQ",
    ...(brokerUp ? { tone: "good", state: "Available" } : { tone: "bad", state: "Unreachable" }),
    holds: brokerUp ? `${amount(queued, "messages")} queued` : null,
    flow: flowOf(running("processor"), "frames_processed", "frames"),
    here: false,
  };
  const main = [
    ...start,
    broker,
    hop(
      "processor",
      "flights_completed",
      "flights",
      (up) => `${count(sum(up, (one) => one.gauges.active_flights))} aircraft`,
    ),
    hop("archiver", "flights_archived", "flights", onDisk("flights")),
    storageHop(running("archiver")),
  ];
  return usesRelay ? [main, [...relayed, broker]] : [main];
}
