import { messageOf } from "../base/errors.ts";
import type { FleetView } from "../health/fleet_view.ts";
import type { Readings } from "../protocol/status.ts";
import { log } from "../runtime/log.ts";
import { RESTART, type Role } from "../runtime/role.ts";
import { withTimeout } from "../runtime/wait.ts";
import { hasBroker } from "../transport/amqp/link.ts";
import { type AgentLink, followAgent } from "./agent_link.ts";
import { BusBroker } from "./amqp_broker.ts";
import { Audit } from "./audit.ts";
import { Bus } from "./bus.ts";
import { Dispatcher } from "./dispatcher.ts";
import { FollowedCommands } from "./followed_commands.ts";
import { Heartbeat, TICK_MS } from "./heartbeat.ts";
import { Inbox } from "./inbox.ts";
import { ProcessCommands } from "./process_commands.ts";
import { allowanceMsFor, Roster } from "./roster.ts";
import { mountCommands, mountFleet, mountMessages } from "./routes.ts";
import { Notes, openBusStore } from "./store.ts";
import { TaskRunner } from "./tasks.ts";

const TASKS_STOP_LIMIT_MS = 5_000;

/** Joins the role to the bus: RabbitMQ when that is configured, else its own process and node. */
export function attachBus(role: Role): Promise<void> {
  return busOf(role).start();
}

/**
 * For a role with commands of its own, which adds its handlers without awaiting anything in between.
 * What it sets up after this call stops before the bus does.
 */
export function busOf(role: Role): RoleBus {
  return role.partsOf(RoleBus)[0] ?? new RoleBus(role);
}

/** Everything that a role has of the bus. */
export class RoleBus {
  readonly bus: Bus;
  readonly roster: Roster;
  readonly audit: Audit;
  readonly followed: FollowedCommands;
  readonly notes: Notes;
  readonly dispatcher: Dispatcher;
  readonly heartbeat: Heartbeat;
  readonly processCommands: ProcessCommands;
  readonly #tasks: TaskRunner;
  readonly #broker: BusBroker | null;
  readonly #agent: AgentLink | null;
  #exitCode: number | null = null;
  #addsHeardProcessors = true;

  constructor(private readonly role: Role) {
    const self = { instance: role.instance, node: role.node };
    const db = openBusStore(role.dataDir, { onDamage: role.noteDamage });
    const bus = this.bus = new Bus(self, role.settings.CUSTOMER);
    const roster = this.roster = new Roster(self);
    const inbox = new Inbox(db, role.settings.MESSAGE_DESTINATIONS);
    this.#broker = hasBroker(role.settings)
      ? new BusBroker(role.settings, self, (it) => bus.receive(it))
      : null;
    if (this.#broker) bus.useBroker(this.#broker);
    this.#agent = followAgent(role);
    const supervised = this.#agent !== null;
    this.audit = new Audit(db, role.instance);
    this.followed = new FollowedCommands(bus, this.audit);
    this.notes = new Notes(db);
    this.dispatcher = new Dispatcher(bus, this.audit, role.signal);
    this.#tasks = new TaskRunner(role.tasks, bus, this.notes);
    this.heartbeat = new Heartbeat(role, bus, roster, {
      supervised,
      ownStatus: () => this.#ownStatus(),
      tasks: () => this.#tasks.reports(),
    });
    this.processCommands = new ProcessCommands(role, {
      supervised,
      nodeHasAgent: () => roster.hasAgentOn(role.node),
      isAloneOnNode: () => roster.isAloneOnNode(),
      announce: () => this.heartbeat.beat(),
    });

    bus.on("Status", (key, body) => roster.hearStatus(key, body, Date.now()) && this.heartbeat.beatSoon());
    bus.on("Measurements", (key, body) => roster.hearLoad(key, body));
    bus.on("Messages", (key, body, packet) => inbox.hear(key, body, packet));
    mountFleet(role, bus, roster);
    mountCommands(role, bus, roster, this.audit, this.followed);
    mountMessages(role, bus, inbox);
    role.register(this);
    void role.stopRequested.then((exitCode) => this.#exitCode = exitCode);
    role.onStop(async () => {
      await this.#stop();
      db.close();
    });
  }

  async start(): Promise<void> {
    const { role, bus, heartbeat } = this;
    this.dispatcher.handlers.push(this.#tasks, this.processCommands);
    role.report((status) => {
      if (this.#addsHeardProcessors) status.fleet.processors ??= this.roster.processorStatuses();
      status.detail.bus = bus.broker?.health.status() ?? null;
    });
    role.fleetView = () => this.#view();
    this.dispatcher.start();
    // Whoever hears the first heartbeat may send a command at once, so its queue should be there by then.
    await this.#broker?.firstAttempt();
    this.#agent?.join(bus);
    this.#broker?.onAvailable(() => heartbeat.beat());
    role.every(TICK_MS, "reporting on the bus", () => {
      heartbeat.tick();
      bus.retryUnsent();
      this.#tasks.tick();
      this.followed.tick();
    });
  }

  #view(): FleetView {
    const nowMs = Date.now();
    const peers = this.roster.peers(nowMs);
    const link = this.bus.broker?.health.status();
    if (!link) return { peers, link: null, silentSince: null, hasHeardAll: false };
    const allowanceMs = allowanceMsFor(this.role.settings.HEARTBEAT_SECONDS);
    const linkedAtMs = Date.parse(link.since);
    // The broker returns this instance's own heartbeats, so a working one is never silent for long.
    const heardAtMs = Math.max(this.bus.heardAtMs, linkedAtMs);
    const isSilent = link.available && nowMs - heardAtMs > allowanceMs;
    return {
      peers,
      link,
      silentSince: isSilent ? new Date(heardAtMs).toISOString() : null,
      hasHeardAll: link.available && !isSilent && nowMs - linkedAtMs > allowanceMs,
    };
  }

  /**
   * The readings without the list of processors that came from the bus. A stale list could otherwise circulate for
   * ever.
   */
  #ownStatus(): Readings {
    this.#addsHeardProcessors = false;
    try {
      return this.role.readings();
    } finally {
      this.#addsHeardProcessors = true;
    }
  }

  async #stop(): Promise<void> {
    const { role: { instance, node }, bus } = this;
    await withTimeout(this.#tasks.stop(), TASKS_STOP_LIMIT_MS, "ending the tasks")
      .catch((error) => log.warn(messageOf(error)));
    await this.followed.lingerForOwnDeletion();
    this.dispatcher.close();
    // An agent reports how its children end.
    if (!this.#agent?.alive && this.#exitCode !== null && this.#exitCode !== RESTART) {
      const crashed = this.#exitCode !== 0;
      const text = crashed ? `${instance} on ${node} has crashed: see its log` : `${instance} has stopped`;
      bus.report("Status", { domain: "Process", type: crashed ? "Crashed" : "Stopped", target: instance }, {
        text,
      });
      if (crashed) bus.tellAdmins(text);
    }
    await bus.close();
  }
}
