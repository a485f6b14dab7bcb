/** GET and PUT /api/settings. */
import { z } from "zod";
import { SETTINGS_PAGE } from "../protocol/schemas/settings.ts";
import type { Role } from "../runtime/role.ts";
import { isFromPeer, type Peers } from "./peers.ts";
import { CHANGES } from "./settings_changes.ts";
import { SETTINGS_PATH, SettingsDesk } from "./settings_desk.ts";
import type { SettingsKeeper } from "./settings_keeper.ts";

const MAX_BODY_BYTES = 64 * 1024;

const QUERY = z.object({
  instance: z.string().optional().describe("One of `receivers`, in place of this instance"),
});
const CHANGE_QUERY = QUERY.extend({
  based_on: z.string().regex(/^(\w+:[^,]*(,|$))*$/, "must be comma-separated NAME:REVISION").default("")
    .describe(
      "Comma-separated NAME:REVISION. Nothing is saved if one of these settings has another revision",
    ),
});

export function mountSettings(role: Role, keeper: SettingsKeeper, peers: Peers): void {
  const desk = new SettingsDesk(role, keeper, peers);
  const isAnother = (instance?: string): instance is string =>
    Boolean(instance) && instance !== role.instance;
  const shape = { path: SETTINGS_PATH, query: QUERY, reply: SETTINGS_PAGE };
  role.api.route(
    { method: "GET", summary: "The settings that the console may change. Secrets are left out", ...shape },
    ({ query: { instance } }) => isAnother(instance) ? desk.ofReceiver(instance) : desk.page(),
  );
  role.api.route(
    {
      method: "PUT",
      summary: "Saves and applies the named settings, all or none",
      body: CHANGES,
      maxBodyBytes: MAX_BODY_BYTES,
      ...shape,
      query: CHANGE_QUERY,
    },
    ({ query: { instance, based_on }, body, context }) =>
      isAnother(instance)
        ? desk.ofReceiver(instance, body, based_on)
        : desk.change(body, based_on, !isFromPeer(context)),
  );
}
