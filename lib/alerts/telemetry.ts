import type { Role } from "../runtime/role.ts";
import { receiverNameOf } from "../runtime/settings/load.ts";
import { Dispatcher } from "./dispatcher.ts";
import { DESTINATION_SETTING_NAMES } from "./destination.ts";
import { FeedWatch } from "./feed_watch.ts";
import { HealthWatch } from "./health_watch.ts";
import { MQTT_SETTING_NAMES, MqttConnections } from "./mqtt.ts";
import { publishStatistics, type Sampler } from "./statistics_publisher.ts";
import { webhooksOf } from "./webhooks.ts";

const SAMPLE_MS = 1_000;

/** A role's status, statistics and discovery on MQTT, and its alerts about dead feeds and its health. */
export function attachTelemetry(
  role: Role,
  mqtt: MqttConnections = MqttConnections.of(role),
  alerts: () => Dispatcher = () => Dispatcher.of(role),
): void {
  const publish = (): Sampler[] => mqtt.links.map((link) => publishStatistics(role, link));
  let publishers = publish();
  role.onChange(MQTT_SETTING_NAMES, () => void (publishers = publish()));
  const samplers: Sampler[] = [];
  if (role.name === "receiver" || role.name === "standalone") {
    const dispatcher = alerts();
    const patienceMs = role.settings.FEED_ALERT_SECONDS * 1_000;
    const watch = new FeedWatch(
      receiverNameOf(role.settings),
      patienceMs,
      (alert) => dispatcher.raise(alert),
    );
    if (patienceMs > 0) samplers.push((status) => watch.check(status, Date.now()));
  }
  const { ALERT_PROBLEM_SECONDS, STALL_SECONDS } = role.settings;
  let watchesHealth = false;
  const startHealthWatch = (): void => {
    // Any other role opens a journal of alerts only once it has a destination.
    const raisesAlerts = ["standalone", "receiver", "processor"].includes(role.name) ||
      mqtt.links.length > 0 ||
      webhooksOf(role.settings).length > 0;
    if (watchesHealth || !raisesAlerts || ALERT_PROBLEM_SECONDS === 0) return;
    watchesHealth = true;
    const dispatcher = alerts();
    const times = { patienceMs: ALERT_PROBLEM_SECONDS * 1_000, steadyMs: 1.5 * STALL_SECONDS * 1_000 };
    const watch = new HealthWatch(dispatcher.episodes, times, (alert) => dispatcher.raise(alert));
    samplers.push((status) => watch.check(status, role.fleetView().peers, Date.now()));
  };
  startHealthWatch();
  role.onChange(DESTINATION_SETTING_NAMES, startHealthWatch);
  role.every(SAMPLE_MS, "watching the status", () => {
    if (samplers.length + publishers.length === 0) return;
    const status = role.status();
    for (const sample of [...publishers, ...samplers]) sample(status);
  });
}
