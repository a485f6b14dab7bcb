import { UsageError } from "../../lib/base/errors.ts";
import { ALERT_PREFIXES, roleSettings } from "../../lib/fleet/help.ts";
import { runReceiver } from "../../lib/receiver/run.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import type { Role } from "../../lib/runtime/role.ts";
import { dataDirOf, receiverNameOf } from "../../lib/runtime/settings/load.ts";
import { SetAside } from "../../lib/spool/set_aside.ts";
import { hasBroker } from "../../lib/transport/amqp/address.ts";
import { openFramePublisher } from "../../lib/transport/amqp/publisher.ts";
import type { Publisher } from "../../lib/transport/transport.ts";
import { runRole } from "../run_role.ts";

async function openPublisher({ settings, signal }: Role): Promise<Publisher> {
  if (!settings.RELAY_URLS?.length) return openFramePublisher(settings, signal);
  return (await import("../../lib/relay/producer.ts")).openRelayPublisher(settings);
}

export const command: CommandSpec = {
  settings: roleSettings(
    ...["RECEIVER_", "LATITUDE", "LONGITUDE", "TIMEZONE", "BATCH_", "FEED_ALERT_", ...ALERT_PREFIXES],
    ...["RELAY_URLS", "RELAY_TOKEN", "RELAY_POST_TOKEN", "RELAY_CA_FILE", "RELAY_POLL_"],
  ),

  run({ settings }) {
    if (!settings.RELAY_URLS?.length && !hasBroker(settings)) {
      throw new UsageError(
        "a receiver needs RABBITMQ_HOST, RABBITMQ_URL or RELAY_URLS; `start` runs everything without servers",
      );
    }
    const id = receiverNameOf(settings);
    // The name becomes a folder, and a word of a routing key.
    const instance = `skyfollower-receiver-${id.replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
    const dataDir = dataDirOf(settings, instance);
    return runRole({ name: "receiver", id, instance, dataDir }, settings, async (role) => {
      const publisher = await openPublisher(role);
      role.onStop(() => publisher.close());
      runReceiver(role, publisher, { setAside: new SetAside(role) });
    });
  },
};
