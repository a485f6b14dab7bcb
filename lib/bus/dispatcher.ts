import { messageOf, Unusable } from "../base/errors.ts";
import { log, redact } from "../runtime/log.ts";
import { type Answer, type Audit, type Heard, showable } from "./audit.ts";
import type { Bus } from "./bus.ts";
import {
  type CommandType,
  type Domain,
  DOMAINS,
  type Key,
  type Keys,
  parseKey,
  splitKey,
  type StatusType,
} from "./key.ts";
import {
  type Body,
  DEFAULT_COMMAND_LIFE_MS,
  isoTime,
  MAX_TEXT_LENGTH,
  type Packet,
  readBody,
  salvageId,
  type Sender,
  timeMs,
} from "./packet.ts";
import { NOBODY } from "./types.ts";

/** A node whose clock is behind by more than this could not tell that a command has expired. */
const MAX_CLOCK_LAG_MS = 60_000;
/**
 * These commands are refused when they were queued while their target was off. A process that has just started would
 * otherwise reboot, suspend or upgrade at once, for a sender who meant its earlier run, and whom the agent may have
 * refused already.
 */
const INTERRUPTING: readonly CommandType[] = ["Reboot", "Suspend", "Upgrade"];

export interface Command {
  key: Keys["Commands"];
  args: Record<string, unknown>;
  /** The sender, as it names itself. */
  from?: Sender;
  /** Tells the sender that work has begun, and that the answer may take up to `withinSeconds`. */
  progress(state: StatusType, target: string, text: string, withinSeconds: number): void;
  /** For work that may end this process: the next run gives this answer, unless this run gives one. */
  answerAfterRestart(answer: Answer): void;
}

/** A command that has passed its checks. A TEST command goes no further. */
export interface Plan {
  /** Completes "it would ...". */
  intent: string;
  /** Null leaves the answer to the next run. `Unusable` refuses, and any other error fails the command. */
  run(): Promise<Answer | null> | Answer | null;
}

/** What carries out one kind of command. */
export interface Handler {
  /** Whether the command is for it, even if it turns out to be malformed. */
  takes(key: Key, args: Record<string, unknown>): boolean;
  /** Changes nothing. Whatever it throws is the reason for a refusal. */
  plan(command: Command): Promise<Plan> | Plan;
}

interface Arrival extends Heard {
  packet: Packet;
  from: Sender | undefined;
  /** False when its ID was made up here, so that no other instance's answer refers to that ID. */
  hasId: boolean;
  sentAtMs: number | undefined;
  /** Why the command cannot be run, whatever it asks for. */
  fault: string | null;
}

/** Sees to it that each command for this instance is audited, run at most once and in time, and answered. */
export class Dispatcher {
  /** The first that takes a command gets it. */
  readonly handlers: Handler[] = [];
  /**
   * Called for each command that no handler takes. A command without an ID is left out, since its answer could not
   * be found.
   */
  onPassedOver: (command: Heard, key: Key) => void = () => {};
  #closed = false;

  /**
   * `stopping` aborts when the instance begins to stop. Stopping can take half a minute, and no command is run
   * meanwhile.
   */
  constructor(
    private readonly bus: Bus,
    private readonly audit: Audit,
    private readonly stopping: AbortSignal,
  ) {}

  start(): void {
    for (const { answer, ...command } of this.audit.unfinished()) {
      const text = `${this.bus.self.instance} stopped before it had finished`;
      this.#settle(command, answer ?? { outcome: "failed", state: "Stopped", text });
    }
    if (this.audit.unfinished(NOBODY).length > 0) {
      this.audit.giveUp(null, `no answer had come when ${this.bus.self.instance} stopped`);
    }
    this.bus.onCommand((packet) => this.#take(packet));
  }

  /** A command that ends after this call is answered by the next run. */
  close(): void {
    this.#closed = true;
  }

  #take(packet: Packet): void {
    const command = arrivalOf(packet);
    const key = splitKey("Commands", packet.key);
    const handler = this.handlers.find((handler) => handler.takes(key, command.args));
    if (!handler && command.hasId) this.onPassedOver(command, key);
    if (!handler || this.#closed) return;
    try {
      if (!this.audit.enter(command)) {
        const earlier = this.audit.answerTo(command);
        if (earlier) this.#answer(command, { ...earlier, args: { ...earlier.args, repeated: true } });
        return;
      }
    } catch (error) {
      return this.#answer(
        command,
        refusal(`the command cannot be entered in the audit list: ${messageOf(error)}`),
      );
    }
    void this.#carryOut(handler, command).then((answer) => answer && this.#settle(command, answer));
  }

  async #carryOut(handler: Handler, arrival: Arrival): Promise<Answer | null> {
    let key: Keys["Commands"];
    let plan: Plan;
    try {
      key = parseKey("Commands", arrival.key);
      if (arrival.fault) throw new Unusable(arrival.fault);
      checkAge(key, arrival);
      plan = await handler.plan(this.#commandOf(key, arrival));
      checkAge(key, arrival);
      if (this.stopping.aborted) throw new Unusable(`${this.bus.self.instance} is stopping`);
    } catch (error) {
      return refusal(messageOf(error));
    }
    if (key.test) return { outcome: "done", state: "Running", text: `test only: it would ${plan.intent}` };
    try {
      return await plan.run();
    } catch (error) {
      if (error instanceof Unusable) return refusal(messageOf(error));
      return { outcome: "failed", state: "Running", text: `cannot ${plan.intent}: ${messageOf(error)}` };
    }
  }

  #commandOf(key: Keys["Commands"], arrival: Arrival): Command {
    return {
      key,
      args: arrival.args,
      from: arrival.from,
      // Not `in_reply_to`, so that a simple client can take the first reply for the answer.
      progress: (type, target, text, withinSeconds) =>
        this.bus.report("Status", { domain: key.domain, type, target }, {
          text,
          args: { command_id: arrival.id, within_seconds: withinSeconds },
        }),
      answerAfterRestart: (answer) => this.audit.bequeath(arrival, answer),
    };
  }

  #settle(command: Pick<Heard, "id" | "key"> & Partial<Heard>, given: Answer): void {
    if (this.#closed) return;
    // A reason may quote the command, and an answer over the size limit would be ignored.
    const answer = { ...given, text: redact(given.text).slice(0, MAX_TEXT_LENGTH) };
    log.info(`${command.key}: ${answer.outcome}: ${answer.text}`);
    try {
      this.audit.settle(command, answer);
    } catch (error) {
      log.error(`cannot enter an answer in the audit list: ${messageOf(error)}`);
    }
    this.#answer(command, answer);
  }

  #answer(command: Pick<Heard, "id" | "key"> & Partial<Heard>, answer: Answer): void {
    const key = splitKey("Commands", command.key);
    const domain = DOMAINS.includes(key.domain as Domain) ? key.domain as Domain : "Process";
    const target = answer.target ?? (key.target || this.bus.self.instance);
    this.bus.report("Status", { test: key.test, domain, type: answer.state, target }, {
      in_reply_to: command.id,
      text: answer.text,
      args: {
        ...answer.args,
        outcome: answer.outcome,
        reason: answer.outcome === "done" ? undefined : answer.text,
        command: { key: command.key, from: command.sender, args: showable(command.args ?? {}) },
      },
    });
  }
}

function refusal(text: string): Answer {
  return { outcome: "refused", state: "Refused", text };
}

function arrivalOf(packet: Packet): Arrival {
  let body: Body;
  let fault: string | null = null;
  try {
    body = readBody(packet);
  } catch (error) {
    body = { id: salvageId(packet.text) };
    fault = messageOf(error);
  }
  const id = body.id ?? packet.id;
  if (id === undefined && packet.redelivered) {
    fault ??= "the command was delivered before and has no id, so it may have run";
  }
  const sentAtMs = timeMs(body.sent_at) ?? packet.sentAtMs;
  return {
    id: id ?? crypto.randomUUID(),
    key: packet.key,
    sender: body.from ? `${body.from.instance} on ${body.from.node}` : null,
    args: body.args ?? {},
    expiresAtMs: timeMs(body.expires_at) ?? (sentAtMs ?? Date.now()) + DEFAULT_COMMAND_LIFE_MS,
    packet,
    from: body.from,
    hasId: id !== undefined,
    sentAtMs,
    fault,
  };
}

function checkAge(key: Keys["Commands"], { packet, sentAtMs, expiresAtMs }: Arrival): void {
  if (Date.now() >= expiresAtMs) throw new Unusable(`the command expired at ${isoTime(expiresAtMs)}`);
  if (sentAtMs !== undefined && sentAtMs > Date.now() + MAX_CLOCK_LAG_MS) {
    throw new Unusable(
      `the command is dated ${isoTime(sentAtMs)}, but the time here is ${isoTime(Date.now())}`,
    );
  }
  if (packet.waited && sentAtMs === undefined) {
    throw new Unusable("the command waited in the queue and has no sent_at, so it may have expired");
  }
  if (packet.waited === "off" && INTERRUPTING.includes(key.type)) {
    throw new Unusable("the command was queued while its target was off");
  }
}
