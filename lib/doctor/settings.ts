import type { InstanceSpec } from "../agent/layout.ts";
import { Failure } from "../base/errors.ts";
import { isLoopback } from "../http/address.ts";
import { checkTokens } from "../relay/guard.ts";
import { relayUrlsOf } from "../relay/producer.ts";
import { readEnvFile } from "../runtime/settings/env_file.ts";
import { admitsViewers } from "../runtime/settings/load.ts";
import { withOurNames } from "../runtime/settings/other_names.ts";
import { type SettingName, SETTINGS, type Settings } from "../runtime/settings/table.ts";
import { hasRedis } from "../state/open.ts";
import { brokerAddress, hasBroker } from "../transport/amqp/address.ts";
import { check, type Finding } from "./finding.ts";

export type CheckedRole = InstanceSpec["role"];

export const WITHOUT_REDIS = "without Redis, roles share no rules and `retire` cannot work";

/** Libraries or Compose read these variables, so they are not misspelt settings. */
const FOREIGN_NAME = /^(AWS_|COMPOSE_|DENO_|NODE_EXTRA_CA_CERTS$|TZ$)/;

/** Whether the settings are enough for the role. Each one alone has been checked when it was read. */
export function checkSettings(role: CheckedRole | undefined, settings: Settings): Promise<Finding> {
  return check("settings", () => {
    const { HTTP_HOST, ADMIN_TOKEN, RELAY_URLS } = settings;
    if (role === "relay" || role === "store") checkTokens(settings);
    else if (!isLoopback(HTTP_HOST) && !ADMIN_TOKEN && !admitsViewers(settings)) {
      throw new Failure(`HTTP_HOST ${HTTP_HOST} is not loopback: set ADMIN_TOKEN`);
    }
    if (role === "store" || role === "bridge") relayUrlsOf(settings, `a ${role}`);
    if (role === "receiver" && !hasBroker(settings) && !RELAY_URLS?.length) {
      throw new Failure("a receiver has nowhere to send frames: set RABBITMQ_HOST or RELAY_URLS");
    }
    if (role === "processor" || role === "archiver" || role === "bridge") brokerAddress(settings);
    if (role === "processor" && settings.MESSAGE_PROCESSOR_ID === undefined) {
      throw new Failure("a processor needs its number in the fleet: set MESSAGE_PROCESSOR_ID");
    }
    if ((role === "processor" || role === "archiver") && !hasRedis(settings)) {
      return { warning: `${WITHOUT_REDIS}: set REDIS_HOST` };
    }
    return "valid";
  });
}

/** A misspelt name is otherwise ignored without a word. */
export function checkEnvFile(path: string): Promise<Finding> {
  return check(path, () => {
    const values = withOurNames(readEnvFile(path));
    const names = Object.keys(values);
    const unknown = names.filter((name) => !(name in SETTINGS) && !FOREIGN_NAME.test(name));
    if (unknown.length > 0) {
      return { warning: `no setting is called ${unknown.join(", ")}: check the spelling` };
    }
    const hasSecret = names.some((name) => SETTINGS[name as SettingName]?.secret && values[name]);
    const { mode } = Deno.statSync(path);
    if (hasSecret && Deno.build.os !== "windows" && (mode! & 0o077) !== 0) {
      return { warning: `other users can read its secrets: run \`chmod 600 ${path}\`` };
    }
    return "well formed";
  });
}
