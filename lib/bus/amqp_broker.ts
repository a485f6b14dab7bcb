import { Buffer } from "node:buffer";
import { Failure } from "../base/errors.ts";
import { MS_PER_DAY } from "../protocol/time.ts";
import type { Health } from "../runtime/health.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { holdsWithin } from "../runtime/wait.ts";
import { ACCESS_REFUSED, explain, replyCode } from "../transport/amqp/address.ts";
import {
  AmqpLink,
  type ConfirmChannel,
  type ConsumeMessage,
  type Options,
  type Session,
} from "../transport/amqp/link.ts";
import type { Broker, Subscription } from "./bus.ts";
import { type Exchange, EXCHANGES } from "./key.ts";
import { MAX_BODY_BYTES, type Packet, type Sender } from "./packet.ts";

/** Every queue of the bus starts with this, so that one pattern grants an account all that it needs. */
const BUS_QUEUE_PREFIX = "skyfollower-bus.";
/** The broker removes an instance's queue when that instance has been gone for this long. */
const UNUSED_LIFE_MS = { Commands: MS_PER_DAY, Messages: 30 * MS_PER_DAY };
const QUEUE_ARGUMENTS = { "x-queue-type": "classic", "x-max-length": 1_000 };
const PREFETCH = 50;
const FIRST_ATTEMPT_MS = 3_000;
const FIRST_ATTEMPT_POLL_MS = 20;

type OnPacket = (packet: Packet) => void;

export async function declareBusExchanges(session: Session): Promise<void> {
  for (const exchange of EXCHANGES) {
    try {
      await session.ask((channel) => channel.assertExchange(exchange, "topic", { durable: true }));
    } catch (error) {
      if (replyCode(error) !== ACCESS_REFUSED) throw error;
      // An account that may not declare the exchange can still use it, once another account has declared it.
      await session.ask((channel) => channel.checkExchange(exchange)).catch(() => Promise.reject(error));
    }
  }
}

/** Hears what matches from now until the session ends, through a queue that ends with it. */
export async function listen(session: Session, wanted: Subscription[], onPacket: OnPacket): Promise<void> {
  const channel = await session.channel();
  const queue = `${BUS_QUEUE_PREFIX}live.${crypto.randomUUID()}`;
  await session.answer(
    channel.assertQueue(queue, { exclusive: true, durable: false, arguments: QUEUE_ARGUMENTS }),
  );
  for (const { exchange, pattern } of wanted) {
    await session.answer(channel.bindQueue(queue, exchange, pattern));
  }
  await session.answer(channel.consume(queue, (message) => {
    if (message) onPacket(packetOf(message));
    else session.fail(new Failure(`the queue ${queue} was deleted`));
  }, { noAck: true }));
}

/** Resolves once the broker has confirmed the packet. A refusal ends the session. */
export function publishOn(session: Session, channel: ConfirmChannel, packet: Packet): Promise<void> {
  return session.answer(
    new Promise((resolve, reject) => {
      channel.publish(...publication(packet), (error) => {
        // One listener's queue went with its connection, or is full. The others have the report.
        const missedOne = error?.message.includes("nack") && !isKept(packet.exchange);
        if (error && !missedOne) reject(error);
        else resolve();
      });
    }),
  );
}

/**
 * An instance's two connections to the bus. A broker that is short of memory or disk blocks connections that
 * publish, so the instance listens on a connection of its own.
 */
export class BusBroker implements Broker {
  readonly #listening: AmqpLink;
  readonly #publishing: AmqpLink;
  #channel: ConfirmChannel | null = null;
  #connectedBefore = false;

  constructor(settings: Settings, private readonly self: Sender, private readonly onPacket: OnPacket) {
    const pattern = `#.${settings.CUSTOMER}.#`;
    this.#listening = new AmqpLink(settings, {
      purpose: `bus of ${self.instance}, listening`,
      healthName: "The bus",
      setUp: async (session) => {
        await declareBusExchanges(session);
        await listen(
          session,
          [{ exchange: "Status", pattern }, { exchange: "Measurements", pattern }],
          onPacket,
        );
        await this.#consume(session, "Messages", pattern);
        await this.#consume(session, "Commands", pattern);
        this.#connectedBefore = true;
      },
    });
    this.#publishing = new AmqpLink(settings, {
      purpose: `bus of ${self.instance}, publishing`,
      healthName: "Publishing on the bus",
      setUp: async (session) => {
        await declareBusExchanges(session);
        this.#channel = await session.confirmChannel();
        // A deleted exchange took its bindings with it, and only a publisher is told that it is gone.
        this.#channel.on("error", (error) => this.#listening.session?.fail(error));
      },
    });
  }

  get health(): Health {
    const { health } = this.#listening;
    return health.available && !this.#publishing.health.available ? this.#publishing.health : health;
  }

  /** Resolves when the first attempt to connect has succeeded or failed, or after a few seconds. */
  async firstAttempt(): Promise<void> {
    await holdsWithin(FIRST_ATTEMPT_MS, FIRST_ATTEMPT_POLL_MS, () => this.health.hasBeenTried);
  }

  async publish(packet: Packet): Promise<void> {
    const { session } = this.#publishing;
    if (!session?.isOpen) throw this.#publishing.unavailable();
    if (session.blocked) throw session.blocked;
    if (packet.exchange !== "Commands") return await publishOn(session, this.#channel!, packet);
    // A receiver's account may not send commands, and being told so must not cost it the connection.
    try {
      await session.ask((channel) => {
        channel.publish(...publication(packet));
        return channel.checkExchange(packet.exchange);
      });
    } catch (cause) {
      if (replyCode(cause) !== ACCESS_REFUSED) throw explain(cause, session.address);
      const { account } = session.address;
      throw new Failure(`the RabbitMQ account "${account}" may not send commands: use another console`, {
        cause,
      });
    }
  }

  onAvailable(listener: () => void): void {
    for (const link of [this.#listening, this.#publishing]) {
      link.onAvailable(() => this.health.available && listener());
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#listening.close(), this.#publishing.close()]);
  }

  /** A durable queue of the instance's own, which keeps what is sent while it is away. */
  async #consume(session: Session, exchange: keyof typeof UNUSED_LIFE_MS, pattern: string): Promise<void> {
    const queue = `${BUS_QUEUE_PREFIX}${exchange.toLowerCase()}.${this.self.node}.${this.self.instance}`;
    const channel = await session.channel();
    const options = {
      durable: true,
      arguments: { ...QUEUE_ARGUMENTS, "x-expires": UNUSED_LIFE_MS[exchange] },
    };
    let { messageCount: backlogCount } = await session.answer(channel.assertQueue(queue, options));
    const absence = this.#connectedBefore ? "away" : "off";
    await session.answer(channel.bindQueue(queue, exchange, pattern));
    await session.answer(channel.prefetch(PREFETCH));
    await session.answer(channel.consume(queue, (message) => {
      if (!message) return session.fail(new Failure(`the queue ${queue} was deleted`));
      if (!session.isOpen) return;
      const { redelivered } = message.fields;
      const waited = backlogCount > 0 || redelivered ? absence : undefined;
      backlogCount--;
      this.onPacket({ ...packetOf(message), waited, redelivered });
      channel.ack(message);
    }));
  }
}

/**
 * Whether this exchange's packets wait for an instance that is away. Other packets reach only those that listen now.
 */
function isKept(exchange: Exchange): boolean {
  return exchange in UNUSED_LIFE_MS;
}

function publication({ exchange, key, text, id }: Packet): [string, string, Buffer, Options.Publish] {
  // Heartbeats go only to queues in memory, so they never reach the broker's disk.
  const persistent = isKept(exchange);
  return [exchange, key, Buffer.from(text), { contentType: "application/json", messageId: id, persistent }];
}

function packetOf({ fields, properties: { messageId, timestamp }, content }: ConsumeMessage): Packet {
  // AMQP counts seconds, and some clients put milliseconds there.
  const sentAtMs = timestamp > 0 && timestamp < 1e14 ? timestamp * (timestamp < 1e11 ? 1_000 : 1) : undefined;
  return {
    exchange: fields.exchange as Exchange,
    key: fields.routingKey,
    // One byte over the limit is enough to have it refused.
    text: content.toString("utf8", 0, MAX_BODY_BYTES + 1),
    id: messageId || undefined,
    sentAtMs,
  };
}
