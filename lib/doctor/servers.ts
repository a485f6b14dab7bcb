import { z } from "zod";
import { checkMqtt } from "../alerts/mqtt.ts";
import { Failure } from "../base/errors.ts";
import { declareBusExchanges } from "../bus/amqp_broker.ts";
import { describeProcessors } from "../fleet/view.ts";
import { FRAMES_EXCHANGE } from "../protocol/names.ts";
import { ADSB_TOPIC } from "../relay/adsb.ts";
import { Client } from "../relay/client.ts";
import { hostAndPort } from "../runtime/network.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { hasRedis } from "../state/open.ts";
import { RedisState } from "../state/redis_state.ts";
import { ACCESS_REFUSED, replyCode } from "../transport/amqp/address.ts";
import { hasBroker, type Session, withSession } from "../transport/amqp/link.ts";
import { declareFramesExchange } from "../transport/amqp/topology.ts";
import { check, type Finding, type Verdict } from "./finding.ts";
import type { AccountKind } from "./grants.ts";
import { judgePermissions } from "./permissions.ts";
import { probeRecords } from "./record_probe.ts";

/** The key that the check of Redis writes. */
const PROBE_KEY = ".skyfollower-doctor";

/**
 * For a role that `carriesFrames`, this also declares the frames exchange, as the role would at its start. `kind` is
 * the account that the role needs, where the role is known.
 */
export async function checkBroker(
  settings: Settings,
  carriesFrames: boolean,
  kind?: AccountKind,
): Promise<Finding[]> {
  if (!hasBroker(settings)) return [];
  const checkWith = (subject: string, work: (session: Session) => Promise<Verdict>): Promise<Finding> =>
    check(subject, () => withSession(settings, "doctor", work));
  const broker = await checkWith("RabbitMQ", async (session) => {
    // The next check names a missing permission.
    await declareBusExchanges(session).catch((error) =>
      replyCode(error) === ACCESS_REFUSED || Promise.reject(error)
    );
    const { brokerVersion, address: { label, account } } = session;
    const found = `version ${brokerVersion} at ${label} accepts "${account}"`;
    if (parseFloat(brokerVersion) >= 4.2) return found;
    return { warning: `${found}, but its restart can move aircraft between processors: use 4.2 or later` };
  });
  if (broker.outcome === "failed") return [broker];
  const permissions = await checkWith(
    "RabbitMQ permissions",
    (session) => judgePermissions(session, settings, kind, carriesFrames),
  );
  if (!carriesFrames) return [broker, permissions];
  const plugin = await checkWith("RabbitMQ plugin", async (session) => {
    await declareFramesExchange(session, settings.RABBITMQ_QUEUE_TYPE);
    await session.ask((channel) => channel.checkExchange(FRAMES_EXCHANGE));
    return `the consistent-hash exchange ${FRAMES_EXCHANGE} is there`;
  });
  return [broker, permissions, plugin];
}

/** Throws why Redis cannot be used. */
export async function withRedis<Result>(
  settings: Settings,
  work: (state: RedisState) => Promise<Result>,
): Promise<Result> {
  const state = await RedisState.open(settings);
  try {
    if (!state.health.available) throw new Failure(state.health.status().detail!);
    return await work(state);
  } finally {
    await state.close();
  }
}

export async function checkRedis(settings: Settings): Promise<Finding[]> {
  if (!hasRedis(settings)) return [];
  const finding = await check("Redis", () =>
    withRedis(settings, async (state) => {
      // A replica or a full server answers reads.
      await state.set(PROBE_KEY, "1", 1_000);
      return "takes reads and writes";
    }));
  return [finding];
}

/** A processor that has a queue and does not run holds up its share of the aircraft. */
export function checkProcessors(settings: Settings): Promise<Finding> {
  return check("processors", async () => {
    const processors = await withRedis(settings, (state) => describeProcessors(state, null));
    const stopped = processors.filter(({ alive }) => !alive).map(({ id }) => id);
    if (processors.length === 0) return { warning: "the fleet has none, so frames wait: start processor 1" };
    if (stopped.length === 0) return `all run, in binding order ${processors.map(({ id }) => id).join(", ")}`;
    return { warning: `frames wait for ${stopped.join(", ")}, not running: start each, or \`retire\` it` };
  });
}

export async function checkBucket(settings: Settings): Promise<Finding[]> {
  const bucket = settings.S3_BUCKET;
  if (bucket === undefined) return [];
  // Without keys the SDK would ask the machine's metadata service, which no setting names.
  if (!settings.AWS_ACCESS_KEY_ID && !settings.AWS_SECRET_ACCESS_KEY && !settings.AWS_ENDPOINT_URL) {
    const text = "not tried: set AWS_ACCESS_KEY_ID and its secret, unless this machine has an AWS role";
    return [{ outcome: "warning", subject: "bucket", text }];
  }
  const finding = await check("bucket", () => probeRecords(settings));
  if (finding.outcome === "failed") return [finding];
  const tables = await check(
    "tables",
    async () => (await import("./table_probe.ts")).probeTables(bucket, settings),
  );
  return [finding, tables];
}

export async function checkMqttBroker(settings: Settings): Promise<Finding[]> {
  if (settings.MQTT_HOST === undefined) return [];
  const address = hostAndPort(settings.MQTT_HOST, settings.MQTT_PORT);
  return [await check("MQTT", () => checkMqtt(settings).then(() => `${address} accepts the connection`))];
}

/** A station's token opens only the posting of messages, so a station posts none. */
export function checkRelays(settings: Settings, asStation: boolean): Promise<Finding[]> {
  const { RELAY_URLS = [], RELAY_TOKEN, RELAY_POST_TOKEN, RELAY_CA_FILE } = settings;
  const token = asStation ? RELAY_POST_TOKEN ?? RELAY_TOKEN : RELAY_TOKEN;
  return Promise.all(RELAY_URLS.map((address) =>
    check(`relay ${address}`, async () => {
      const client = new Client({ RELAY_TOKEN: token, RELAY_CA_FILE });
      if (asStation) {
        const body = { topic: ADSB_TOPIC, messages: [] };
        await client.call({ address }, "/messages", { body, reply: z.object({ accepted: z.number() }) });
      } else await client.call({ address }, "/stores", { reply: z.object({ stores: z.array(z.unknown()) }) });
      return "answers, and accepts the token";
    })
  ));
}
