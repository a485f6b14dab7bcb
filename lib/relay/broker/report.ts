import { Health } from "../../runtime/health.ts";
import { watchProgress } from "../../runtime/progress.ts";
import type { Role } from "../../runtime/role.ts";
import { ADSB_TOPIC } from "../adsb.ts";
import type { PeerStatus, PoolStoreStatus, RelayDetail } from "../status.ts";
import type { PoolMember } from "./pool.ts";
import type { ReferenceQueue } from "./reference_queue.ts";
import type { Relay } from "./relay.ts";

export function reportStatus(role: Role, relay: Relay): void {
  const { queue, intake, failures } = relay;
  const anyStore = new Health("The pool of stores");
  const delivered = (): number => relay.synchronizer.counters.references_dropped;
  watchProgress(role, "relay", "messages", () => ({
    waiting: intake.backlog,
    moved: intake.counters.messages_accepted + intake.counters.messages_failed,
  }));
  // Other topics belong to other programs, which may read them as seldom as they like.
  watchProgress(
    role,
    "bridge",
    "messages",
    () => ({ waiting: queue.depth({ topic: ADSB_TOPIC }), moved: delivered() }),
  );
  role.report((status) => {
    const { outage } = relay.dispatcher;
    if (outage) anyStore.down(outage);
    else anyStore.up();
    status.dependencies.push(anyStore.status());
    if (!intake.disk.available) status.dependencies.push(intake.disk.status());
    status.queue.depth = queue.depth();
    status.gauges.pipe_backlog = intake.backlog;
    Object.assign(status.counters, intake.counters, relay.synchronizer.counters);
    // A reference is dropped when a consumer has taken its message. `references_dropped` sounds like a loss, so the
    // same count is also given under this name.
    status.counters.messages_delivered = delivered();
    const peers = relay.peers.members.map(peerStatus);
    status.detail.relay = {
      instance_id: relay.self.instance_id,
      topics: queue.topics(),
      pipe: {
        backlog: intake.backlog,
        in_flight: intake.inFlight,
        max_in_flight: role.settings.RELAY_MAX_IN_FLIGHT,
        workers: role.settings.RELAY_WORKERS,
      },
      stores: relay.stores.members.map((store) => storeStatus(store, queue)),
      peers,
      relays: relay.membership.links.map((link) => link.status()),
      last_sync_at: peers.flatMap((peer) => peer.last_sync_at ?? []).sort().at(-1) ?? null,
      dropped_ranges: queue.drops.size,
      failure_file: { path: failures.path, bytes: failures.bytes, max_bytes: failures.maxBytes },
    } satisfies RelayDetail;
  });
}

function peerStatus(peer: PoolMember): PeerStatus {
  return {
    ...peer.status(),
    instance_id: peer.instanceId,
    last_sync_at: peer.answeredAt?.toISOString() ?? null,
  };
}

function storeStatus(store: PoolMember, queue: ReferenceQueue): PoolStoreStatus {
  return {
    ...store.status(),
    instance_id: store.instanceId,
    availability: store.availability,
    references: queue.depth({ storeId: store.instanceId }),
    last_poll_at: store.answeredAt?.toISOString() ?? null,
  };
}
