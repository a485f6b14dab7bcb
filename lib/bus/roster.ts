import type { Peer, Presence } from "../health/fleet_view.ts";
import { processorName } from "../protocol/names.ts";
import type { ProcessorStatus } from "../protocol/status.ts";
import { log } from "../runtime/log.ts";
import { type Keys, sameName, type StatusType } from "./key.ts";
import { type Body, isoTime, type Sender } from "./packet.ts";
import { HEARTBEAT_SECONDS, INSTANCE_REPORT, type InstanceReport, LOAD, NODE_REPORT } from "./reports.ts";
import type { FleetInstance, FleetNode, FleetProcessor, Load, NodeReport } from "./types.ts";

const MAX_MEMBERS = 1_000;
const MISSED_HEARTBEATS = 3;
const LATENESS_MS = 2_000;
/** An instance or a node that has said that it is restarting gets this long to come back. */
const RESTART_ALLOWANCE_MS = 300_000;
const FORGET_AFTER_MS: Partial<Record<StatusType, number>> = {
  Stopped: 3_600_000,
  Crashed: 86_400_000,
  Timedout: 86_400_000,
};
const UP: readonly StatusType[] = ["Running", "Restart-Success", "Suspended"];

const PRESENCES: Partial<Record<StatusType, Presence>> = {
  Stopped: "stopped",
  Crashed: "crashed",
  Timedout: "timed_out",
  Rebooting: "restarting",
  Restarting: "restarting",
};

/** How long an instance with this heartbeat may be silent. */
export function allowanceMsFor(heartbeatSeconds: number): number {
  return heartbeatSeconds * 1_000 * MISSED_HEARTBEATS + LATENESS_MS;
}

/** A node (HW) or an instance (Process). */
export interface Member {
  domain: "HW" | "Process";
  name: string;
  node: string | null;
  state: StatusType;
  text: string | null;
  sinceMs: number;
  lastSeenMs: number;
  /** False while the member is known only from the reports of others. */
  wasHeard: boolean;
  /** When any report last named the member. An agent goes on reporting a child that is down. */
  lastMentionedMs: number;
  /** Silence counts from here, which is later than `lastSeenMs` when it is this instance that was cut off. */
  silentSinceMs: number;
  /** The `sent_at` of the member's last status. It gives the message about a time-out the same ID in every instance. */
  lastMark: string;
  /** True once the member's time-out has been announced on the bus. */
  mourned: boolean;
  report: InstanceReport;
  agent: NodeReport | null;
  load: Load | null;
}

/** The fleet as its reports describe it. It has no I/O, and takes the time from its caller. */
export class Roster {
  readonly #members = new Map<string, Member>();

  constructor(private readonly self: Sender) {}

  /** Returns true when the sender is new or is back, and so does not know the fleet yet. */
  hearStatus(key: Keys["Status"], body: Body, nowMs: number): boolean {
    // An answer tells what became of a command, and may be the copy of an old one.
    if (key.test || key.domain === "Task" || key.type === "Refused" || body.in_reply_to) return false;
    const args = body.args ?? {};
    const node = key.domain === "HW" ? key.target : nodeOf(body);
    if (args.removed === true) {
      this.#members.delete(idOf(key.domain, key.target, node));
      return false;
    }
    const member = this.#member(key.domain, key.target, node, nowMs);
    if (!member) return false;
    const wasUp = member.lastMark !== "" && UP.includes(member.state);
    const startedAt = member.report.status?.started_at;
    setState(member, key.type, body.text ?? null, nowMs);
    member.mourned = key.type === "Timedout";
    if (member.mourned) return false;
    const isFromAnother = key.domain === "Process" && !UP.includes(key.type) && body.from !== undefined &&
      !sameName(body.from.instance, key.target);
    mention(member, nowMs);
    if (!isFromAnother) Object.assign(member, { lastSeenMs: nowMs, wasHeard: true });
    member.lastMark = body.sent_at ?? String(nowMs);
    if (key.domain === "Process" && "heartbeat_seconds" in args) member.report = INSTANCE_REPORT.parse(args);
    if (key.domain === "HW" && "heartbeat_seconds" in args) this.#hearNode(member, args, nowMs);
    return UP.includes(key.type) && (!wasUp || startedAt !== member.report.status?.started_at);
  }

  hearLoad(key: Keys["Measurements"], body: Body): void {
    if (key.test || key.domain !== "Process" || key.type !== "Load") return;
    const member = this.#members.get(idOf("Process", key.target, nodeOf(body)));
    if (member) member.load = LOAD.parse(body.args ?? {});
  }

  /** This instance could not listen until now, so the silence so far says nothing about the others. */
  excuseSilence(nowMs: number): void {
    for (const member of this.#members.values()) member.silentSinceMs = nowMs;
  }

  /** Marks those that have fallen silent, and returns the ones that this instance is to announce. */
  sweep(nowMs: number): Member[] {
    for (const [id, member] of this.#members) {
      // When its machine wakes, each instance needs a moment to connect again.
      if (this.#machineOf(member.node)?.state === "Suspended") member.silentSinceMs = nowMs;
      if (nowMs - member.lastMentionedMs > (FORGET_AFTER_MS[member.state] ?? Infinity)) {
        this.#members.delete(id);
      } else if (nowMs - member.silentSinceMs > this.#allowanceMs(member)) {
        setState(member, "Timedout", `nothing has been heard since ${isoTime(member.lastSeenMs)}`, nowMs);
        member.mourned = false;
      }
    }
    // Every instance notices a time-out, and only the first by name announces it. If that one fails too, the next does.
    const [speaker] = this.#instances().filter(({ state, report }) => UP.includes(state) && report.role);
    if (!speaker || !this.#isSelf(speaker)) return [];
    return [...this.#members.values()].filter(({ state, mourned }) => state === "Timedout" && !mourned);
  }

  hasAgentOn(node: string): boolean {
    const machine = this.#machineOf(node);
    return machine !== undefined && !isGone(machine);
  }

  isAloneOnNode(): boolean {
    return this.#instances().every((it) => it.node !== this.self.node || this.#isSelf(it) || isGone(it));
  }

  isOnThisNode(target: string): boolean {
    return sameName(target, this.self.node) ||
      this.#instances().some(({ name, node }) => node === this.self.node && sameName(name, target));
  }

  instances(): FleetInstance[] {
    return this.#instances().map((member) => {
      const { heartbeat_seconds: _, ...report } = member.report;
      const { name: instance, node, state, text, load } = member;
      const times = { since: isoTime(member.sinceMs), last_seen_at: isoTime(member.lastSeenMs) };
      return { instance, node, state, text, ...times, self: this.#isSelf(member), load, ...report };
    });
  }

  /** The other instances, for working out health. */
  peers(nowMs: number): Peer[] {
    return this.#instances().filter((member) => !this.#isSelf(member)).map((member) => {
      const { name: instance, node, text, report: { role, id, status, supervised } } = member;
      const presence = this.#presenceOf(member, nowMs);
      const lastSeenAt = member.wasHeard ? isoTime(member.lastSeenMs) : null;
      return {
        instance,
        node,
        role,
        id,
        presence,
        supervised,
        text,
        lastSeenAt,
        status: presence === "current" ? status : null,
      };
    });
  }

  nodes(): FleetNode[] {
    const byNode = Map.groupBy(this.#members.values(), ({ node }) => node?.toLowerCase());
    byNode.delete(undefined);
    return [...byNode.values()].map((members) => {
      const own = members.find(({ domain }) => domain === "HW");
      const [latest] = members.toSorted((one, other) => other.lastSeenMs - one.lastSeenMs);
      const state = own?.state ??
        (members.some(({ state }) => UP.includes(state)) ? "Running" : latest.state);
      return {
        name: latest.node!,
        state,
        last_seen_at: isoTime(latest.lastSeenMs),
        agent: own?.agent ?? null,
      };
    }).sort((one, other) => one.name.localeCompare(other.name));
  }

  /** In binding order, from the freshest report that has it, else by ID. Null while none is known. */
  processorStatuses(): ProcessorStatus[] | null {
    const [witness] = this.#instances()
      .filter(({ state, report }) => UP.includes(state) && report.status?.fleet.processors)
      .sort((one, other) => other.lastSeenMs - one.lastSeenMs);
    if (witness) return witness.report.status!.fleet.processors;
    const heard = this.#processors().map(({ state, report }) => ({
      id: Number(report.id),
      alive: UP.includes(state),
      queue_depth: UP.includes(state) ? report.status?.queue.depth ?? null : null,
    }));
    return heard.length > 0 ? heard.sort((one, other) => one.id - other.id) : null;
  }

  /** Adds the name and node of each. */
  locate(processors: ProcessorStatus[]): FleetProcessor[] {
    const members = this.#processors().sort((one, other) => other.lastSeenMs - one.lastSeenMs);
    return processors.map((processor) => {
      const member = members.find(({ report }) => Number(report.id) === processor.id);
      return {
        ...processor,
        instance: member?.name ?? processorName(processor.id),
        node: member?.node ?? null,
      };
    });
  }

  #instances(): Member[] {
    return [...this.#members].filter(([, { domain }]) => domain === "Process")
      .sort(([one], [other]) => one < other ? -1 : 1).map(([, member]) => member);
  }

  #processors(): Member[] {
    return this.#instances().filter(({ report }) => report.role === "processor");
  }

  #isSelf({ domain, name, node }: Member): boolean {
    return node === this.self.node && (domain === "HW" || name === this.self.instance);
  }

  #machineOf(node: string | null): Member | undefined {
    return this.#members.get(idOf("HW", node ?? "", node));
  }

  #presenceOf({ state, node, lastSeenMs, report }: Member, nowMs: number): Presence {
    const told = PRESENCES[state];
    if (told) return told;
    if (nowMs - lastSeenMs <= allowanceMsFor(report.heartbeat_seconds)) return "current";
    const machine = this.#machineOf(node)?.state;
    return machine === "Suspended" ? "asleep" : machine === "Rebooting" ? "restarting" : "unheard";
  }

  #allowanceMs(member: Member): number {
    if (isGone(member) || (member.domain === "Process" && this.#isSelf(member))) return Infinity;
    const rebooting = this.#machineOf(member.node)?.state === "Rebooting";
    if (rebooting || !UP.includes(member.state)) return RESTART_ALLOWANCE_MS;
    return allowanceMsFor(member.report.heartbeat_seconds);
  }

  /** An agent's report also gives the state of its children that are down, and so cannot report. */
  #hearNode(node: Member, args: Record<string, unknown>, nowMs: number): void {
    node.report.heartbeat_seconds = HEARTBEAT_SECONDS.parse(args.heartbeat_seconds);
    node.agent = NODE_REPORT.parse(args.agent);
    for (const { instance, role, id, state, last_error } of node.agent?.children ?? []) {
      const child = UP.includes(state) ? null : this.#member("Process", instance, node.name, nowMs);
      if (!child || (state === "Restarting" && child.lastMark !== "" && UP.includes(child.state))) continue;
      child.report = { ...child.report, role, id, supervised: true };
      // The error is that of the last crash, and does not explain a later stop or reboot.
      setState(child, state, state === "Crashed" || state === "Restarting" ? last_error : null, nowMs);
      mention(child, nowMs);
    }
  }

  #member(domain: Member["domain"], name: string, node: string | null, nowMs: number): Member | undefined {
    const id = idOf(domain, name, node);
    if (this.#members.has(id)) return this.#members.get(id);
    // An instance that has moved, or whose container has a new host name, replaces its old entry.
    for (const [oldId, old] of this.#members) {
      if (old.domain === domain && old.name === name && isGone(old)) this.#members.delete(oldId);
    }
    if (this.#members.size >= MAX_MEMBERS) {
      return void log.warnRarely(`the fleet list is full at ${MAX_MEMBERS}, so newcomers are left out`);
    }
    const times = { sinceMs: nowMs, lastSeenMs: nowMs, lastMentionedMs: nowMs, silentSinceMs: nowMs };
    const unknown = { text: null, lastMark: "", wasHeard: false, mourned: false, agent: null, load: null };
    const report = INSTANCE_REPORT.parse({});
    const member: Member = { domain, name, node, state: "Running", report, ...times, ...unknown };
    this.#members.set(id, member);
    return member;
  }
}

function isGone({ state }: Member): boolean {
  return state in FORGET_AFTER_MS;
}

function idOf(domain: string, name: string, node: string | null): string {
  return JSON.stringify([domain, name, node]).toLowerCase();
}

/** `args.node` is for a report about an instance on another node. */
function nodeOf({ args, from }: Body): string | null {
  if (args?.node === null) return null;
  return typeof args?.node === "string" ? args.node : from?.node ?? null;
}

function setState(member: Member, state: StatusType, text: string | null, nowMs: number): void {
  if (member.state !== state) Object.assign(member, { state, text, sinceMs: nowMs });
  else member.text = text ?? member.text;
}

function mention(member: Member, nowMs: number): void {
  member.lastMentionedMs = member.silentSinceMs = nowMs;
}
