import { Failure } from "../base/errors.ts";
import { Health } from "../runtime/health.ts";
import type { Consumer, Delivery, Message, Publisher } from "./transport.ts";

const CONFIRM_TIMEOUT_MS = 30_000;

interface Confirm {
  /** The number of the publish's last message. */
  through: number;
  resolve(): void;
  reject(error: Error): void;
}

/**
 * A hop within one process. It stores nothing, so a publish is confirmed only when the consumer has
 * acknowledged it: custody passes straight from one part's disk to the other's.
 */
export class InProcessQueue implements Publisher, Consumer {
  readonly health: Health;
  readonly #listeners: (() => void)[] = [];
  #waiting: Uint8Array[] = [];
  #confirms: Confirm[] = [];
  #handler: ((delivery: Delivery) => void) | null = null;
  #paused = false;
  #delivered = 0;
  #acknowledged = 0;

  /** `consumerName` is for messages; `prefetch` bounds the deliveries that await acknowledgement. */
  constructor(private readonly consumerName: string, private readonly prefetch: number) {
    this.health = new Health(consumerName, true);
  }

  get depth(): number {
    return this.#waiting.length;
  }

  get caughtUp(): boolean {
    return this.#handler !== null && !this.#paused && this.#waiting.length === 0;
  }

  publish(messages: readonly Message[]): Promise<void> {
    if (this.#paused) return Promise.reject(new Failure(`${this.consumerName} is not taking messages`));
    if (messages.length === 0) return Promise.resolve();
    for (const { body } of messages) this.#waiting.push(body);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#confirms.push({ through: this.#delivered + this.#waiting.length, resolve, reject });
    const timer = setTimeout(() => this.#refuseAll("has stopped acknowledging messages"), CONFIRM_TIMEOUT_MS);
    this.#deliver();
    return promise.finally(() => clearTimeout(timer));
  }

  onAvailable(listener: () => void): void {
    this.#listeners.push(listener);
  }

  start(handler: (delivery: Delivery) => void): void {
    this.#handler = handler;
    this.#deliver();
  }

  pause(): Promise<void> {
    this.#paused = true;
    if (this.#waiting.length > 0) this.#refuseAll("is not taking messages");
    return Promise.resolve();
  }

  resume(): void {
    this.#paused = false;
    for (const listener of this.#listeners) listener();
  }

  close(): Promise<void> {
    this.#paused = true;
    this.#refuseAll("has stopped");
    return Promise.resolve();
  }

  #deliver(): void {
    if (!this.#handler) return;
    // Taking them one by one would move the whole of a long array each time.
    for (const body of this.#waiting.splice(0, this.prefetch - (this.#delivered - this.#acknowledged))) {
      const number = ++this.#delivered;
      this.#handler({ body, ackThrough: () => this.#acknowledge(number) });
    }
  }

  #acknowledge(through: number): void {
    this.#acknowledged = Math.max(this.#acknowledged, through);
    this.health.up();
    while (this.#confirms[0]?.through <= through) this.#confirms.shift()!.resolve();
    // Not from within the consumer's own call, and not before sockets and the console have had a turn.
    if (this.#waiting.length > 0) setTimeout(() => this.#deliver());
  }

  /** The publisher still holds what was not confirmed, so none of it needs to stay here. */
  #refuseAll(why: string): void {
    const failure = new Failure(`${this.consumerName} ${why}`);
    if (!this.#paused) this.health.down(failure);
    this.#waiting = [];
    for (const confirm of this.#confirms.splice(0)) confirm.reject(failure);
  }
}
