import type { Role } from "../../runtime/role.ts";
import { guardRoutes } from "../guard.ts";
import { mountPoolRoutes } from "./pool_routes.ts";
import { mountQueueRoutes } from "./queue_routes.ts";
import { openRelay } from "./relay.ts";
import { reportStatus } from "./report.ts";

const TIDY_EVERY_MS = 60_000;

export async function runRelay(role: Role): Promise<void> {
  const { settings } = role;
  const relay = await openRelay(role);
  const { queue, stores, peers, intake, synchronizer } = relay;
  guardRoutes(role, settings.RELAY_POST_TOKEN);
  mountQueueRoutes(role.api, relay, settings);
  mountPoolRoutes(role.api, relay);
  role.suspendables.push({
    suspend: () => void (intake.suspended = true),
    wake: () => void (intake.suspended = false),
  });
  reportStatus(role, relay);

  // Neither round is awaited: each member keeps its own pace.
  role.every(settings.RELAY_POLL_SECONDS * 1000, "polling the stores", () => {
    for (const store of stores.members) synchronizer.poll(store);
  });
  role.every(settings.RELAY_SYNC_SECONDS * 1000, "syncing with the peers", () => {
    for (const peer of peers.members) synchronizer.sync(peer);
  });
  role.every(TIDY_EVERY_MS, "tidying the pools", () => {
    stores.removeSilent((storeId) => queue.depth({ storeId }) > 0);
    peers.removeSilent();
    queue.trimStrayDrops();
  });
  relay.membership.start();
}
