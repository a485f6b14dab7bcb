import { join } from "node:path";
import { Health } from "../../runtime/health.ts";
import type { Role } from "../../runtime/role.ts";
import { Client } from "../client.ts";
import { guardRoutes } from "../guard.ts";
import { introductionOf, Membership } from "../membership.ts";
import type { PeerStatus, PoolStoreStatus, RelayDetail } from "../status.ts";
import type { Join } from "../wire.ts";
import { Dispatcher } from "./dispatcher.ts";
import { FailureFile } from "./failure_file.ts";
import { Intake } from "./intake.ts";
import { LinePipe } from "./pipe.ts";
import { Pool, type PoolMember } from "./pool.ts";
import { mountPoolRoutes } from "./pool_routes.ts";
import { mountQueueRoutes } from "./queue_routes.ts";
import { openRelayDatabase, ReferenceQueue } from "./reference_queue.ts";
import { Synchronizer } from "./synchronizer.ts";

const TIDY_EVERY_MS = 60_000;

export interface Relay {
  self: Join;
  queue: ReferenceQueue;
  stores: Pool;
  peers: Pool;
  intake: Intake;
  dispatcher: Dispatcher;
  synchronizer: Synchronizer;
  membership: Membership;
  failures: FailureFile;
}

export async function runRelay(role: Role): Promise<void> {
  const { settings } = role;
  const relay = await assemble(role);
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

async function assemble(role: Role): Promise<Relay> {
  const { settings, dataDir } = role;
  const db = openRelayDatabase(join(dataDir, "relay.db"));
  role.onStop(() => db.close());
  const queue = new ReferenceQueue(db);
  const [stores, peers] = [new Pool(db, "stores"), new Pool(db, "relays")];
  const client = new Client(settings, role.signal);
  const synchronizer = new Synchronizer(client, queue, stores, peers);
  role.onStop(() => synchronizer.settled());

  const pipe = await LinePipe.create(join(dataDir, "relay.pipe"));
  role.onStop(() => pipe.remove());
  const failures = new FailureFile(join(dataDir, "failures.ndjson"), settings.RELAY_FAILURE_MAX_BYTES);
  // With a client of its own, because messages under way are finished when the role stops.
  const dispatcher = new Dispatcher(new Client(settings), stores);
  const parts = { pipe, queue, dispatcher, failures };
  const intake = new Intake(parts, settings.RELAY_WORKERS, settings.RELAY_MAX_IN_FLIGHT);
  role.onStop(() => intake.stop());

  const self = introductionOf(role, String(role.id));
  const membership = new Membership(role, client, "/relays", self, ({ instanceId, address }) => {
    const peer = peers.joinPeer(instanceId, address);
    peer.configured = true;
    if (!peer.reachable) synchronizer.sync(peer);
  });
  return { self, queue, stores, peers, intake, dispatcher, synchronizer, membership, failures };
}

function reportStatus(role: Role, relay: Relay): void {
  const { queue, intake, failures } = relay;
  const anyStore = new Health("The pool of stores");
  role.report((status) => {
    const { outage } = relay.dispatcher;
    if (outage) anyStore.down(outage);
    else anyStore.up();
    status.dependencies.push(anyStore.status());
    if (!intake.disk.available) status.dependencies.push(intake.disk.status());
    status.queue.depth = queue.depth();
    status.gauges.pipe_backlog = intake.backlog;
    Object.assign(status.counters, intake.counters, relay.synchronizer.counters);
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
