import { Doorbell } from "../runtime/wait.ts";
import { ALL, type Key, type Keys, sameName, splitKey } from "./key.ts";
import { type Body, DEFAULT_COMMAND_LIFE_MS, isoTime, type StampedBody, timeMs } from "./packet.ts";
import type { CommandProgress, CommandStep, Outcome } from "./types.ts";

/** How long after the first reply others may still speak up, where several can take a command. */
const CHORUS_MS = 1_000;
/** For an answer that left just in time. */
const GRACE_MS = 2_000;
const MAX_STEPS = 500;
const OUTCOMES: readonly Outcome[] = ["failed", "refused", "done"];

/** Follows one command through the replies on Status to its outcome. */
export class Following {
  readonly steps: CommandStep[] = [];
  readonly #parts: Key;
  readonly #expiresAtMs: number;
  /** The latest step of each instance that has taken the command. */
  readonly #latest = new Map<string, CommandStep>();
  readonly #news = new Doorbell();
  #giveUpAtMs: number;
  #completeAtMs = Infinity;

  constructor(readonly key: string, readonly sent: StampedBody) {
    this.#parts = splitKey("Commands", key);
    this.#expiresAtMs = timeMs(sent.expires_at) ?? timeMs(sent.sent_at)! + DEFAULT_COMMAND_LIFE_MS;
    this.#giveUpAtMs = Math.max(this.#expiresAtMs, Date.now()) + GRACE_MS;
  }

  /** Returns the step, if the status is about this command. */
  hear(key: Keys["Status"], body: Body): CommandStep | null {
    const { command_id, within_seconds, outcome, command: _, reason: __, ...args } = body.args ?? {};
    if ((body.in_reply_to ?? command_id) !== this.sent.id || this.steps.length >= MAX_STEPS) return null;
    const step: CommandStep = {
      at: body.sent_at ?? isoTime(Date.now()),
      from: body.from?.instance ?? key.target,
      state: key.type,
      outcome: OUTCOMES.find((known) => known === outcome) ?? null,
      text: body.text ?? key.type,
      args,
    };
    this.steps.push(step);
    this.#latest.set(`${body.from?.node} ${step.from}`, step);
    if (typeof within_seconds === "number") {
      this.#giveUpAtMs = Math.max(this.#giveUpAtMs, Date.now() + within_seconds * 1_000 + GRACE_MS);
    }
    this.#completeAtMs = Math.min(this.#completeAtMs, Date.now() + (this.#hasOneTaker(key) ? 0 : CHORUS_MS));
    this.#news.ring();
    return step;
  }

  progress(): CommandProgress {
    const { id, sent_at } = this.sent;
    return {
      id,
      key: this.key,
      sent_at,
      expires_at: isoTime(this.#expiresAtMs),
      ...this.#verdict(),
      steps: this.steps,
    };
  }

  /** Resolves when the outcome is known, or `signal` aborts. */
  async settled(signal: AbortSignal): Promise<CommandProgress> {
    while (this.#verdict().outcome === "pending" && !signal.aborted) await this.#news.wait(100, signal);
    return this.progress();
  }

  #hasOneTaker(reply: Key): boolean {
    const { domain, target } = this.#parts;
    return domain !== "Task" && !this.#isWake && !sameName(target, ALL) && sameName(reply.target, target);
  }

  get #isWake(): boolean {
    return this.#parts.domain === "HW" && this.#parts.type === "Wake";
  }

  #verdict(): Pick<CommandProgress, "outcome" | "text"> {
    const latest = [...this.#latest.values()];
    const busy = latest.filter((step) => step.outcome === null);
    if (latest.length === 0 || busy.length > 0) {
      if (Date.now() < this.#giveUpAtMs) return { outcome: "pending", text: busy[0]?.text ?? "sent" };
      const text = busy.length > 0
        ? `${busy[0].from} took the command and has not answered`
        : `nothing answered for ${this.#parts.target} before the command expired`;
      return { outcome: "unanswered", text };
    }
    if (Date.now() < this.#completeAtMs) return { outcome: "pending", text: latest[0].text };
    // One packet wakes a node. Any other command is done only if all that took it have done it.
    const order = this.#isWake ? ["done", ...OUTCOMES] as const : OUTCOMES;
    const outcome = order.find((outcome) => latest.some((step) => step.outcome === outcome))!;
    const texts = latest.filter((step) => step.outcome === outcome).map((step) => step.text);
    return { outcome, text: [...new Set(texts)].join("; ") };
  }
}
