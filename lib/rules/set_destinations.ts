import { brokerMarkOf, namesOf } from "../alerts/destination.ts";
import { webhooksOf } from "../alerts/webhooks.ts";
import { dataDirOf } from "../runtime/settings/load.ts";
import { withSavedIn } from "../runtime/settings/saved.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { DestinationNames } from "./missing_names.ts";
import type { DestinationSource } from "./warnings.ts";

/** The destinations in a command's own settings and in those saved in its data folder. A command has no role to ask. */
export function destinationsSetIn(given: Settings): DestinationSource {
  const list = (): DestinationNames[] => {
    const settings = withSavedIn(dataDirOf(given), given);

    const webhooks = webhooksOf(settings).map(namesOf);
    if (settings.MQTT_HOST === undefined) return webhooks;
    // A broker's destination cannot be made without connecting to the broker.
    return [{ name: "MQTT", kind: "mqtt", mark: brokerMarkOf(settings) }, ...webhooks];
  };
  return { list: () => Promise.try(list), caveat: "in the settings that this command has" };
}
