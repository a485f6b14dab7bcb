/** Publishes a device's statistics on MQTT, and announces each to Home Assistant as a sensor. */
import { messageOf } from "../base/errors.ts";
import type { Status } from "../protocol/status.ts";
import { log } from "../runtime/log.ts";
import { keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { Doorbell } from "../runtime/wait.ts";
import { type Device, entityConfig, statisticTopic } from "./devices.ts";
import type { MqttLink } from "./mqtt.ts";
import { withHyphenatedFeeds } from "./python_style.ts";
import { clearRemovedFeeds } from "./removed_feeds.ts";
import { type Statistic, Statistics } from "./statistics.ts";

export type Sampler = (status: Status) => void;

/** Publishes until the link closes. Call the returned function with the status every second or so. */
export function publishStatistics(role: Role, link: MqttLink): Sampler {
  const { device } = link;
  const signal = AbortSignal.any([role.signal, link.signal]);
  const statistics = new Statistics(device.role);
  const announced = new Set<string>();
  const doorbell = new Doorbell();
  let hasSweptFeeds = false;
  link.onConnect = () => {
    hasSweptFeeds = false;
    // The broker may have lost what was retained.
    announced.clear();
    doorbell.ring();
  };

  const styled = (status: Status): Status =>
    role.settings.MQTT_PYTHON_STYLE ? withHyphenatedFeeds(status) : status;
  const publishAll = async (): Promise<void> => {
    const status = styled(role.status());
    link.standingBy = status.detail.standby === true;
    if (!link.connected || link.standingBy) return;
    const messages = new Map([[`${device.root}/status`, "ONLINE"]]);
    for (const statistic of statistics.take(status)) {
      const topic = statisticTopic(device, statistic.name);
      if (!announced.has(topic)) messages.set(...discoveryOf(device, statistic, topic, role.consoleUrl));
      announced.add(topic);
      if (statistic.value !== null) messages.set(topic, textOf(statistic.value));
    }
    await Promise.all([...messages].map(([topic, text]) => link.publish(topic, text, true, signal)));
    // The feeds are known once the receiver has started.
    if (device.role === "receiver" && !hasSweptFeeds && "frames_received" in status.counters) {
      hasSweptFeeds = true;
      clearRemovedFeeds(link, status.feeds);
    }
  };
  const loop = keepRunning(publishAll, {
    signal,
    idleMs: role.settings.MQTT_PUBLISH_INTERVAL_SECONDS * 1_000,
    doorbell,
    onError(error): void {
      // The link reports a lost connection itself.
      if (link.connected && !signal.aborted) {
        log.warnRarely(`statistics are not published: ${messageOf(error)}`);
      }
    },
  });
  role.onStop(() => loop);
  let lastShape = "";
  return (status) => {
    link.standingBy = status.detail.standby === true;
    statistics.sample(styled(status));
    // A role's parts start after its connection. When a part adds figures, they are published without waiting for
    // the interval.
    const shape = [Object.keys(status.counters).length, status.dependencies.length].join();
    if (shape !== lastShape) doorbell.ring();
    lastShape = shape;
  };
}

function textOf(value: string | number | boolean): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  return String(value);
}

/** The topic and the body that make Home Assistant create a sensor. */
function discoveryOf(
  device: Device,
  statistic: Statistic,
  topic: string,
  consoleUrl: string | null,
): [string, string] {
  const { name, kind, unit } = statistic;
  return entityConfig(device, "sensor", name, {
    name: statistic.label ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " "),
    state_topic: topic,
    unit_of_measurement: unit,
    [kind === "timestamp" ? "device_class" : "state_class"]: kind,
  }, consoleUrl);
}
