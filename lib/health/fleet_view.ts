import type { Problem } from "../protocol/health.ts";
import type { DependencyStatus, Readings, RoleName } from "../protocol/status.ts";

/**
 * "unheard" is an instance whose heartbeats are missing while the fault may be the listener's, so its state is
 * unknown.
 */
export type Presence = "current" | "unheard" | "asleep" | "restarting" | "stopped" | "crashed" | "timed_out";

/** An instance, as the bus describes it. */
export interface Peer {
  instance: string;
  node: string | null;
  /** Null for another program that reports on the bus. */
  role: RoleName | null;
  id: string | number | null;
  presence: Presence;
  /** True when an agent runs the instance. The agent takes a retired instance off the list. */
  supervised?: boolean;
  /** The text that came with the instance's last change of state. */
  text: string | null;
  /** Null when the instance is known only from its agent's reports. */
  lastSeenAt: string | null;
  /** Null unless the presence is "current". */
  status: Readings | null;
}

/** What one instance has heard of the others. */
export interface FleetView {
  peers: Peer[];
  /** The bus's connection to RabbitMQ. Null where none is configured. */
  link: DependencyStatus | null;
  /** Set while that connection looks open, and nothing arrives on it. */
  silentSince: string | null;
  /** True once this instance has listened for so long that any role which it has not heard must be absent. */
  hasHeardAll: boolean;
}

export const ALONE: Readonly<FleetView> = { peers: [], link: null, silentSince: null, hasHeardAll: false };

/** All that health is worked out from. */
export interface Scene extends Omit<FleetView, "peers"> {
  own: Readings;
  /** This instance first, and then its peers. */
  members: Peer[];
  /** The pipeline is that of `start`, in one process: this one, or one that this agent runs. */
  isAllInOne: boolean;
}

const FLEET_STAGES: (RoleName | null)[] = ["receiver", "processor", "archiver", "bridge"];

export function sceneOf(own: Readings, view: FleetView): Scene {
  const { instance, node, role, id, now: lastSeenAt } = own;
  const self: Peer = { instance, node, role, id, presence: "current", text: null, lastSeenAt, status: own };
  // `start` needs nobody else, even where it has joined a fleet's bus.
  const { peers, ...bus } = role === "standalone" ? ALONE : view;
  const members = [self, ...peers];
  const isAllInOne = members.some((one) => one.role === "standalone") &&
    !members.some((one) => FLEET_STAGES.includes(one.role));
  return { ...bus, own, members, isAllInOne };
}

/** The members that do the work of a role. */
export function membersIn({ members, isAllInOne }: Scene, role: RoleName): Peer[] {
  const isInStart = isAllInOne && role !== "bridge" && FLEET_STAGES.includes(role);
  return members.filter((one) => one.role === (isInStart ? "standalone" : role));
}

/** The readings of the members that are current. */
export function readingsOf(members: Peer[]): Readings[] {
  return members.flatMap(({ status }) => status ?? []);
}

/** Whether the instance is known not to be running. */
export function isDown({ presence }: Peer): boolean {
  return presence !== "current" && presence !== "unheard";
}

/** Returns a test for the problems of one instance. */
export function belongsTo(
  { instance, node }: Pick<Peer, "instance" | "node">,
): (problem: Problem) => boolean {
  return (problem) => problem.instance === instance && problem.node === node;
}

export function isStandby({ status }: Pick<Peer, "status">): boolean {
  return status?.detail.standby === true;
}
