import * as kind from "./kinds.ts";
import { optional, secret, withDefault } from "./kinds.ts";

/** MQTT and webhooks. */
export const ALERT_SETTINGS = {
  MQTT_HOST: optional(kind.text, "The MQTT broker for alerts and statistics; blank is off"),
  MQTT_PORT: withDefault(kind.port, "1883", "Its port"),
  MQTT_USERNAME: optional(kind.text, "The MQTT account"),
  MQTT_PASSWORD: secret(kind.text, "Its password"),
  RULE_NOTIFICATION_MAX_LAG_SECONDS: withDefault(
    kind.integer(1),
    "30",
    "A match on a frame older than this is recorded and not sent",
  ),
};
