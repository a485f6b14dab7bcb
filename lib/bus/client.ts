/** The bus for a command line: `send` and `watch`. */
import { Failure, messageOf, Unusable, UsageError } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { nodeNameOf } from "../runtime/settings/load.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { AmqpLink, hasBroker, type Session, withSession } from "../transport/amqp/link.ts";
import { declareBusExchanges, listen, publishOn } from "./amqp_broker.ts";
import type { Subscription } from "./bus.ts";
import { Following } from "./follow.ts";
import { checkKeyShape, type Exchange, EXCHANGES, parseKey, sameName } from "./key.ts";
import { BODY_FIELDS, type Packet, readBody, stamp, type StampedBody } from "./packet.ts";
import type { CommandProgress, CommandStep } from "./types.ts";

interface Outgoing {
  exchange: Exchange;
  key: string;
  body: StampedBody;
}

export function exchangeNamed(typed: string): Exchange {
  const exchange = EXCHANGES.find((name) => sameName(name, typed));
  if (!exchange) throw new UsageError(`"${typed}" is not an exchange: use ${EXCHANGES.join(", ")}`);
  return exchange;
}

/** Checks what was typed. A command's verb is left to its target, which answers and audits a wrong one. */
export function compose(exchange: Exchange, key: string, text: string, settings: Settings): Outgoing {
  try {
    const { customer } = exchange === "Commands" ? checkKeyShape(exchange, key) : parseKey(exchange, key);
    // The broker matches it letter for letter, so nobody would hear.
    if (/[a-z]/.test(customer)) {
      throw new Unusable(`write the customer in capitals: ${customer.toUpperCase()}`);
    }
    const body = readBody({ exchange, text });
    const fields = text.trim().startsWith("{") ? Object.keys(JSON.parse(text)) : [];
    const stray = fields.find((field) => !BODY_FIELDS.includes(field));
    if (stray) throw new Unusable(`a body has no field "${stray}": write {"args": {"${stray}": ...}}`);
    if (exchange === "Messages" && !body.text) throw new Unusable("a message needs a text");
    return { exchange, key, body: stamp(body, { instance: "send", node: nodeNameOf(settings) }) };
  } catch (cause) {
    throw cause instanceof Unusable ? new UsageError(cause.message, { cause }) : cause;
  }
}

export function publish(settings: Settings, outgoing: Outgoing): Promise<void> {
  return withSession(withBroker(settings), "send", async (session) => {
    await declareBusExchanges(session);
    await publishIn(session, outgoing);
  });
}

/** Sends a command once, and follows it until it has an outcome or `giveUp` aborts. */
export async function sendCommand(
  settings: Settings,
  outgoing: Outgoing,
  giveUp: AbortSignal,
  onStep: (step: CommandStep) => void,
): Promise<CommandProgress> {
  const following = new Following(outgoing.key, outgoing.body);
  const hear = (packet: Packet): void => {
    try {
      const step = following.hear(parseKey("Status", packet.key), readBody(packet));
      if (step) onStep(step);
    } catch (error) {
      log.debug(`ignored Status ${packet.key}: ${messageOf(error)}`);
    }
  };
  return await withSession(withBroker(settings), "send", async (session) => {
    await declareBusExchanges(session);
    await listen(session, [{ exchange: "Status", pattern: "#" }], hear);
    await publishIn(session, outgoing);
    const progress = await following.settled(AbortSignal.any([giveUp, session.signal]));
    if (progress.outcome !== "pending" || !session.signal.aborted) return progress;
    throw new Failure(
      `the command was sent, but ${messageOf(session.signal.reason)}: its outcome is in the audit list`,
    );
  });
}

/** Hears what matches until `signal` aborts, through outages too. A broker that is away at the start fails it. */
export async function watch(
  settings: Settings,
  wanted: Subscription,
  signal: AbortSignal,
  onPacket: (packet: Packet) => void,
): Promise<void> {
  await withSession(withBroker(settings), "watch", declareBusExchanges);
  const link = new AmqpLink(settings, {
    purpose: "watch",
    async setUp(session: Session): Promise<void> {
      await declareBusExchanges(session);
      await listen(session, [wanted], (packet) => signal.aborted || onPacket(packet));
      log.info(`watching ${wanted.exchange} for ${wanted.pattern}`);
    },
  });
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  await link.close();
}

function withBroker(settings: Settings): Settings {
  if (hasBroker(settings)) return settings;
  throw new UsageError(
    "set RABBITMQ_HOST (or RABBITMQ_URL); without a broker, use a console or its POST /api/commands",
  );
}

async function publishIn(session: Session, { exchange, key, body }: Outgoing): Promise<void> {
  await publishOn(session, await session.confirmChannel(), {
    exchange,
    key,
    text: JSON.stringify(body),
    id: body.id,
  });
}
