import { join } from "node:path";
import type { RoleName } from "../protocol/status.ts";
import { readTextIfPresent, replaceFile } from "../runtime/files.ts";
import type { Role } from "../runtime/role.ts";
import { receiverNameOf } from "../runtime/settings/load.ts";
import { VERSION } from "../runtime/version.ts";

export const TOPIC_ROOT = "SkyFollower";

/** A role as MQTT and Home Assistant know it. */
export interface Device {
  role: Exclude<RoleName, "standalone">;
  /** Its status and statistics are below this topic. */
  root: string;
  /** Home Assistant's identifier, which also starts that of each sensor. */
  id: string;
  name: string;
}

/** Percent-encodes what a broker would take for a wildcard, or would close the connection over. */
export function topicText(text: string): string {
  return text.toWellFormed().replace(/[+#\p{Cc}\p{Noncharacter_Code_Point}]/gu, encodeURIComponent);
}

/** Home Assistant ignores a discovery topic with any other character. */
export function discoveryText(text: string): string {
  return text.replace(/[^\w-]/g, "_");
}

function sensorId(device: Device, statistic: string): string {
  return `${device.id}_${discoveryText(statistic)}`;
}

export function discoveryTopic(device: Device, statistic: string, component = "sensor"): string {
  return `homeassistant/${component}/${sensorId(device, statistic)}/config`;
}

/** The topic and the body that make Home Assistant create an entity. `own` has the fields of this entity alone. */
export function entityConfig(
  device: Device,
  component: "sensor" | "button",
  key: string,
  own: Record<string, unknown>,
  consoleUrl: string | null,
): [string, string] {
  const id = sensorId(device, key);
  const config = {
    ...own,
    unique_id: id,
    object_id: id,
    // Home Assistant reads this in place of `object_id` from 2025.10.
    default_entity_id: `${component}.${id.toLowerCase().replace(/[-_]+/g, "_")}`,
    availability_topic: `${device.root}/status`,
    payload_available: "ONLINE",
    payload_not_available: "OFFLINE",
    device: {
      identifiers: [device.id],
      name: device.name,
      manufacturer: "SkyFollower",
      model: device.role,
      sw_version: VERSION,
      configuration_url: consoleUrl ?? undefined,
    },
  };
  return [discoveryTopic(device, key, component), JSON.stringify(config)];
}

export function statisticTopic(device: Device, statistic: string): string {
  return `${device.root}/statistic/${topicText(statistic)}`;
}

function device(role: Device["role"], levels: string[], name: string): Device {
  return {
    role,
    root: [TOPIC_ROOT, ...levels.map((level) => topicText(level).replaceAll("/", "%2F"))].join("/"),
    id: discoveryText([TOPIC_ROOT, levels[0].replace("-", "_"), ...levels.slice(1)].join("_")),
    name: `SkyFollower ${name}`,
  };
}

/** Kept in the same file as the Python receiver's, so that a copy of that file keeps its topics. */
function receiverIdOf(dataDir: string): string {
  const path = join(dataDir, "receiver_id");
  const kept = readTextIfPresent(path)?.trim();
  if (kept) return kept;
  const id = crypto.randomUUID();
  replaceFile(path, id);
  return id;
}

/** `start` appears as the three roles that it stands for, so that automations work with either. */
export function devicesOf(role: Role): Device[] {
  const { settings } = role;
  const parts: Device["role"][] = role.name === "standalone"
    ? ["processor", "receiver", "archiver"]
    : [role.name];
  return parts.map((part) => {
    if (part === "receiver") {
      return device(part, [part, receiverIdOf(role.dataDir)], receiverNameOf(settings));
    }
    if (part === "archiver") return device(part, ["archive"], "Archive");
    if (part !== "processor") return device(part, [part, String(role.id)], `${part} ${role.id}`);
    const id = String(settings.MESSAGE_PROCESSOR_ID ?? 1);
    return device(part, ["message-processor", id], `Message Processor ${id}`);
  });
}
