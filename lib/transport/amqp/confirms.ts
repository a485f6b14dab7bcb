import { Buffer } from "node:buffer";
import type { ConfirmChannel, Options } from "amqplib";
import { Failure } from "../../base/errors.ts";
import type { Message } from "../transport.ts";
import type { Session } from "./session.ts";
import { headersFor } from "./trailer.ts";

/** Silence is counted in ticks, so that a pause of this process is not taken for one of the broker. */
const TICK_MS = 500;
const SILENT_TICKS = 9;
/** A large message gets more time, for a slow uplink. */
const BYTES_PER_EXTRA_TICK = 32 * 1024;

/** Where messages go. Without a `routingKey`, each goes by its own key. */
export interface Route {
  exchange: string;
  routingKey?: string;
  properties?: Options.Publish;
  /** Splits a body as it is sent, so that the parts need not be held until the broker confirms them. */
  partsOf?(body: Uint8Array): Omit<Message, "key">;
}

interface Call {
  unconfirmed: number;
  largestBytes: number;
  reject(error: unknown): void;
}

/** Publishes persistent messages on one connection, and tells when the broker holds them. */
export class ConfirmedSender {
  readonly #calls = new Set<Call>();
  #silentTicks = 0;

  static async open(session: Session): Promise<ConfirmedSender> {
    return new ConfirmedSender(session, await session.confirmChannel());
  }

  private constructor(private readonly session: Session, private readonly channel: ConfirmChannel) {
    // A returned message is confirmed too, just afterwards. Reconnecting declares its queue again.
    channel.on("return", ({ fields }) => {
      session.fail(new Failure(`no queue took a message for ${fields.exchange || fields.routingKey}`));
    });
    session.onBlockChange(() => session.blocked && this.#rejectAll(session.blocked));
    const watchdog = setInterval(() => this.#tick(), TICK_MS);
    const end = (): void => {
      clearInterval(watchdog);
      this.#rejectAll(session.signal.reason);
    };
    if (session.signal.aborted) end();
    else session.signal.addEventListener("abort", end);
  }

  /** Resolves once all are confirmed. Rejects when the broker refuses, blocks or falls silent. */
  send({ exchange, routingKey, properties, partsOf }: Route, messages: readonly Message[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const { session } = this;
      const trouble: unknown = session.signal.reason ?? session.blocked;
      if (trouble) return reject(trouble);
      if (messages.length === 0) return resolve();
      const call: Call = { unconfirmed: messages.length, largestBytes: 0, reject };
      const confirmed = (error: Error | null): void => {
        this.#silentTicks = 0;
        // Any other error means that the channel has closed, which ends the session with its cause.
        if (error?.message.includes("nack")) {
          session.fail(new Failure(`${session.address.label} refused a message: a queue is full, or down`));
        } else if (!error && --call.unconfirmed === 0 && this.#calls.delete(call)) resolve();
      };
      const options = { ...properties, persistent: true, mandatory: true };
      const withTrailer: Options.Publish = { ...options };
      this.#calls.add(call);
      try {
        for (const message of messages) {
          const { body, trailer } = partsOf?.(message.body) ?? message;
          call.largestBytes = Math.max(call.largestBytes, body.length);
          const content = Buffer.from(body.buffer, body.byteOffset, body.length);
          if (trailer) withTrailer.headers = headersFor(trailer);
          this.channel.publish(
            exchange,
            routingKey ?? message.key,
            content,
            trailer ? withTrailer : options,
            confirmed,
          );
        }
      } catch (error) {
        session.fail(error);
      }
    });
  }

  #tick(): void {
    const [oldest] = this.#calls;
    if (!oldest) this.#silentTicks = 0;
    else if (++this.#silentTicks >= SILENT_TICKS + Math.floor(oldest.largestBytes / BYTES_PER_EXTRA_TICK)) {
      this.session.fail(new Failure(`${this.session.address.label} has stopped confirming messages`));
    }
  }

  #rejectAll(cause: unknown): void {
    for (const call of this.#calls) call.reject(cause);
    this.#calls.clear();
  }
}
