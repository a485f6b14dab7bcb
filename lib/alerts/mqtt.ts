import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import type { MqttClient } from "mqtt";
import { Failure, messageOf } from "../base/errors.ts";
import type { Alert } from "../protocol/alert.ts";
import { Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { type Settings, settingsNamed } from "../runtime/settings/table.ts";
import { Doorbell, withTimeout } from "../runtime/wait.ts";
import { alertIdOf } from "./body.ts";
import { brokerMarkOf, type Destination } from "./destination.ts";
import { type Device, devicesOf, TOPIC_ROOT, topicText } from "./devices.ts";
import { connect, type Session, TIMEOUT_MS, unlessAborted } from "./mqtt_session.ts";
import { withAirportObjects } from "./python_style.ts";

export const MQTT_SETTING_NAMES = settingsNamed("MQTT_");

const FAREWELL_TIMEOUT_MS = 1_500;
/** A restarted broker has forgotten its subscribers, and discards what is published before they are back. */
const RESUBSCRIBE_MS = 5_000;

/** Rejects with the cause when the broker cannot be used. */
export async function checkMqtt(settings: Settings): Promise<void> {
  const { client } = await connect(settings, {});
  await client.endAsync();
}

/** A device's connection. Each has its own, because a connection has only one last will. */
export class MqttLink {
  readonly recovered: Doorbell = new Doorbell();
  /** Called after each new connection. */
  onConnect: () => void = () => {};
  /** After an outage, alerts wait until this time of `performance.now()`. */
  quietUntilMs = 0;
  /** How many times this link has connected. */
  connections = 0;
  /** The same for every link to this broker. */
  readonly brokerMark: string;
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  readonly #connectListeners: ((client: MqttClient) => void)[] = [];
  #session: Session | null = null;
  #standingBy = false;
  #leaving = false;

  constructor(
    readonly settings: Settings,
    readonly device: Device,
    clientId: string,
    readonly health: Health,
  ) {
    this.brokerMark = brokerMarkOf(settings);
    const backoff = new Backoff();
    let attempts = 0;
    const { signal } = this.#closing;
    const will = {
      topic: `${device.root}/status`,
      payload: Buffer.from("OFFLINE"),
      qos: 1,
      retain: true,
    } as const;
    this.#running = keepRunning(async () => {
      if (this.#standingBy) return;
      attempts++;
      const session = this.#session = await connect(settings, { clientId, will }, signal);
      this.connections++;
      for (const listener of this.#connectListeners) listener(session.client);
      if (attempts > 1) this.quietUntilMs = performance.now() + RESUBSCRIBE_MS;
      try {
        if (device.role === "archiver") this.#defendStatus(session.client);
        await this.publishStatus("ONLINE");
        backoff.reset();
        health.up();
        this.recovered.ring();
        this.onConnect();
        await unlessAborted(new Promise(() => {}), [session.over.signal, signal]);
      } finally {
        this.#session = null;
        session.over.abort();
      }
    }, {
      signal,
      backoff,
      onError: (error) => signal.aborted || this.#standingBy || health.down(error),
    });
  }

  /** Aborts when the link is closed for good. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get connected(): boolean {
    return this.#session !== null;
  }

  get standingBy(): boolean {
    return this.#standingBy;
  }

  /** Archivers share a root, so a standby leaves the broker, and takes its will with it. */
  set standingBy(standingBy: boolean) {
    this.#standingBy = standingBy;
    if (standingBy) this.#session?.client.end();
  }

  /** The will of an archiver that died can come after its successor's ONLINE. */
  #defendStatus(client: MqttClient): void {
    const complain = (error: unknown): void =>
      log.debug(`the status waits for the next interval: ${messageOf(error)}`);
    client.on("message", (_topic, payload, { retain }) => {
      if (!retain && !this.#leaving && String(payload) === "OFFLINE") {
        this.publishStatus("ONLINE").catch(complain);
      }
    });
    client.subscribeAsync(`${this.device.root}/status`).catch(complain);
  }

  /** Resolves when the broker has acknowledged the message. The connection is dropped if the broker stays silent. */
  async publish(
    topic: string,
    payload: string | Uint8Array,
    retain: boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    if (!this.#session) throw new Failure("there is no connection to the MQTT broker");
    const { client, over } = this.#session;
    const timer = setTimeout(() => over.abort(new Failure("the broker stopped answering")), TIMEOUT_MS);
    const acknowledged = client.publishAsync(topic, Buffer.from(payload), { qos: 1, retain });
    await unlessAborted(acknowledged, signal ? [over.signal, signal] : [over.signal])
      .finally(() => clearTimeout(timer));
  }

  /** Hears the retained messages that match, for as long as the present connection lasts. */
  async hearRetained(filter: string, listener: (topic: string) => void): Promise<void> {
    if (!this.#session) throw new Failure("there is no connection to the MQTT broker");
    const { client, over } = this.#session;
    client.on("message", (topic, payload, { retain }) => retain && payload.length > 0 && listener(topic));
    await unlessAborted(client.subscribeAsync(filter), [over.signal]);
  }

  /** Calls `listener` for the present connection, if there is one, and for each later one. */
  whenConnected(listener: (client: MqttClient) => void): void {
    this.#connectListeners.push(listener);
    if (this.#session) listener(this.#session.client);
  }

  /** Hears each message at most once, and only as it is published: never one that the broker has retained. */
  hearLive(topic: string, listener: (payload: string) => void): void {
    this.whenConnected((client) => {
      client.on("message", (heard, payload, { retain }) => {
        if (heard === topic && !retain) listener(String(payload));
      });
      client.subscribeAsync(topic, { qos: 0 }).catch((error) => {
        if (client.connected) log.warnRarely(`the broker does not pass on ${topic}: ${messageOf(error)}`);
      });
    });
  }

  publishStatus(status: "ONLINE" | "OFFLINE"): Promise<void> {
    return this.publish(`${this.device.root}/status`, status, true);
  }

  async close(): Promise<void> {
    this.#leaving = true;
    const client = this.#session?.client;
    if (client && !this.#standingBy) {
      const farewell = this.publishStatus("OFFLINE").then(() => client.endAsync());
      client.once("close", () => this.#closing.abort());
      await withTimeout(farewell, FAREWELL_TIMEOUT_MS, "the goodbye")
        .catch((error) =>
          log.debug(`OFFLINE was not published, so the broker sends the last will: ${messageOf(error)}`)
        );
    }
    this.#closing.abort();
    await this.#running;
  }
}

/** A connection for each of the role's devices, until the role stops. New settings replace the connections. */
export class MqttConnections {
  /** None while MQTT is off. */
  links: MqttLink[] = [];

  /** The role's connections, which are opened if the role has none yet. */
  static of(role: Role): MqttConnections {
    return role.partsOf(MqttConnections)[0] ?? new MqttConnections(role);
  }

  constructor(private readonly role: Role) {
    this.#open();
    role.onChange(MQTT_SETTING_NAMES, async () => {
      await this.#close();
      this.#open();
    });
    role.onStop(() => this.#close());
    role.register(this);
  }

  #open(): void {
    const { role } = this;
    const devices = role.settings.MQTT_HOST === undefined ? [] : devicesOf(role);
    this.links = devices.map((device, index) => {
      // The same after a restart, so that the broker ends the old session, and its will, before the new one starts.
      const clientId = `skyfollower${alertIdOf(role.node, resolve(role.dataDir), device.root).slice(0, 12)}`;
      const health = new Health(index === 0 ? "MQTT" : `MQTT for the ${device.role}`);
      return new MqttLink(role.settings, device, clientId, health);
    });
  }

  async #close(): Promise<void> {
    await Promise.all(this.links.map((link) => link.close()));
  }
}

export function mqttLinksOf(role: Role): MqttLink[] {
  return MqttConnections.of(role).links;
}

function topicOf(alert: Alert): string {
  return alert.kind === "rule"
    ? `${TOPIC_ROOT}/rule/${topicText(alert.rule.identifier)}`
    : `${TOPIC_ROOT}/alert/${alert.kind}`;
}

export function mqttDestination(link: MqttLink): Destination {
  return {
    key: "mqtt",
    kind: "mqtt",
    mark: link.brokerMark,
    health: link.health,
    recovered: link.recovered,
    pauseMs: () => link.quietUntilMs - performance.now(),
    async send(alert, body, signal): Promise<void> {
      const styled = link.settings.MQTT_PYTHON_STYLE ? withAirportObjects(body) : body;
      await link.publish(topicOf(alert), styled, false, signal);
    },
  };
}
