import { type SettingName, settingsNamed } from "../runtime/settings/table.ts";

const STORAGE = ["DATA_DIR", "SPOOL_"];
const CONSOLE = ["HTTP_", "ADMIN_TOKEN", "VIEWER_", "PUBLIC_", "CONSOLE_", "MAP_"];
const BUS = [
  "RABBITMQ_",
  "NODE_NAME",
  "INSTANCE_NAME",
  "CUSTOMER",
  "MESSAGE_DESTINATIONS",
  "HEARTBEAT_",
  "STALL_",
];

/** What `--help` lists for a role of the fleet: the settings with its `own` prefixes, and those that every role has. */
export function roleSettings(...own: string[]): SettingName[] {
  return settingsNamed(...own, ...STORAGE, ...CONSOLE, ...BUS, "MQTT_");
}

/** Where a role that raises alerts sends them. */
export const ALERT_PREFIXES = ["WEBHOOK_", "NTFY_", "DISCORD_", "ALERT_", "UNITS"];
