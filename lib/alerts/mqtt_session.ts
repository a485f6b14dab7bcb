/** One connection to the MQTT broker, whose failures name the setting to check. */
import type { IClientOptions, MqttClient } from "mqtt";
import { Failure, messageOf } from "../base/errors.ts";
import { explainUnreachable, trusting } from "../runtime/network.ts";
import type { Settings } from "../runtime/settings/table.ts";

export const TIMEOUT_MS = 10_000;
const KEEPALIVE_SECONDS = 20;
/** CONNACK: bad user name or password, and not authorised. */
const REFUSED_LOGIN_CODES: unknown[] = [4, 5];
const CHECK_ADDRESS = "check MQTT_HOST, MQTT_PORT and MQTT_TLS";

export interface Session {
  client: MqttClient;
  /** Aborts, with the cause, when the connection is over. */
  over: AbortController;
}

function explain(error: Error, address: string): string {
  if ("code" in error && REFUSED_LOGIN_CODES.includes(error.code)) {
    return `${address} refused the login (${messageOf(error)}); check MQTT_USERNAME and MQTT_PASSWORD`;
  }
  return /certificate|issuer/i.test(error.message)
    ? explainUnreachable(error, address, "MQTT_CA_FILE")
    : `${address}: ${messageOf(error)}; ${CHECK_ADDRESS}`;
}

export async function connect(
  settings: Settings,
  options: IClientOptions,
  signal?: AbortSignal,
): Promise<Session> {
  const { default: mqtt } = await import("mqtt");
  signal?.throwIfAborted();
  const address = `${settings.MQTT_HOST}:${settings.MQTT_PORT}`;
  const client = mqtt.connect({
    protocol: settings.MQTT_TLS ? "mqtts" : "mqtt",
    host: settings.MQTT_HOST,
    port: settings.MQTT_PORT,
    username: settings.MQTT_USERNAME,
    password: settings.MQTT_PASSWORD,
    ...settings.MQTT_TLS && trusting("MQTT_CA_FILE", settings.MQTT_CA_FILE),
    keepalive: KEEPALIVE_SECONDS,
    connectTimeout: TIMEOUT_MS,
    timerVariant: "native",
    // The client would otherwise queue and resend by itself, in memory and without bound.
    reconnectPeriod: 0,
    queueQoSZero: false,
    ...options,
  });
  const over = new AbortController();
  over.signal.addEventListener("abort", () => client.end(true));
  client.on("error", (error) => over.abort(new Failure(explain(error, address))));
  // A broker that expects TLS hangs up on a client that speaks none.
  let advice = `; ${CHECK_ADDRESS}`;
  client.once("connect", () => advice = "");
  client.on("close", () => over.abort(new Failure(`${address} closed the connection${advice}`)));
  try {
    const connected = new Promise((resolve) => client.once("connect", resolve));
    await unlessAborted(connected, signal ? [over.signal, signal] : [over.signal]);
    return { client, over };
  } catch (error) {
    over.abort(error);
    throw error;
  }
}

/** Settles as `work` does, or rejects with the reason of the first signal that aborts. */
export function unlessAborted(work: Promise<unknown>, signals: AbortSignal[]): Promise<unknown> {
  const { promise, reject } = Promise.withResolvers<never>();
  const check = (): void => signals.forEach((signal) => signal.aborted && reject(signal.reason));
  for (const signal of signals) signal.addEventListener("abort", check);
  check();
  return Promise.race([work, promise]).finally(() => {
    for (const signal of signals) signal.removeEventListener("abort", check);
  });
}
