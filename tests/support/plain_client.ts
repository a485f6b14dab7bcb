import { Buffer } from "node:buffer";
import { connect, type Options } from "amqplib";
import { until } from "./wait.ts";

// deno-lint-ignore no-explicit-any
type Heard = { key: string; body: any };

/** What any AMQP program can do, with none of SkyFollower's code. */
export async function plainClient(url: string) {
  const connection = await connect(url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  for (const name of ["Commands", "Status", "Measurements", "Messages"]) {
    await channel.assertExchange(name, "topic", { durable: true });
  }

  async function subscribe(exchange: string, pattern: string) {
    const heard: Heard[] = [];
    const { queue } = await channel.assertQueue("", { exclusive: true });
    await channel.bindQueue(queue, exchange, pattern);
    await channel.consume(queue, (message) => {
      heard.push({ key: message!.fields.routingKey, body: JSON.parse(message!.content.toString() || "{}") });
    }, { noAck: true });
    const next = (key: string, holds = (_: Heard): unknown => true) =>
      until(key, () => heard.find((it) => it.key === key && holds(it)), {
        explain: () => [...new Set(heard.map(({ key }) => key))].join("\n"),
      });
    return { heard, next };
  }

  async function publish(exchange: string, key: string, body: unknown = "", options?: Options.Publish) {
    channel.publish(
      exchange,
      key,
      Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
      options,
    );
    await channel.waitForConfirms();
  }

  const status = await subscribe("Status", "#");
  const answersTo = (id: string) => status.heard.filter(({ body }) => body.in_reply_to === id);
  const answerTo = (id: string, nth = 0) => until(`the answer to ${id}`, () => answersTo(id)[nth]);

  /** Sends a command, and returns its first answer. */
  async function ask(key: string, more: Record<string, unknown> = {}) {
    const body = { id: crypto.randomUUID(), sent_at: new Date().toISOString(), ...more };
    const earlier = answersTo(body.id).length;
    await publish("Commands", key, body);
    return await answerTo(body.id, earlier);
  }

  return {
    channel,
    subscribe,
    publish,
    status,
    ask,
    answerTo,
    answersTo,
    [Symbol.asyncDispose]: () => connection.close(),
  };
}
