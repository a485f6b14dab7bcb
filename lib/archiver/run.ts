import { join, resolve } from "node:path";
import { FlightIndex } from "../archive/flight_index.ts";
import { decodeRecord } from "../archive/record_codec.ts";
import { mountFlights } from "../archive/routes.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { packFlight } from "../protocol/tracks.ts";
import { enrichedLate } from "../reference/enrichment.ts";
import { Reference } from "../reference/lookup.ts";
import { mountDryRun } from "../rules/dry_run.ts";
import { messageOf, Unusable } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { SetAside } from "../spool/set_aside.ts";
import { Spool, SpoolFull } from "../spool/spool.ts";
import { followFlightTtl } from "../state/flight_ttl.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { Consumer } from "../transport/transport.ts";
import { Archiver, type Outcome } from "./archiver.ts";
import { Inbox } from "./inbox.ts";
import { StitchPointers } from "./pointers.ts";

const IDLE_MS = 1_000;
const MAX_UNMERGED_BYTES = 256 * 1024 * 1024;

export interface ArchiverParts {
  /** Of completed flights. */
  consumer: Consumer;
  state: SharedState;
  objects: ObjectStore;
}

/** Writes the consumer's flights to the object store, and serves the archive. */
export async function runArchiver(role: Role, { consumer, state, objects }: ArchiverParts): Promise<void> {
  const { settings, dataDir } = role;
  const open = (name: string, maxBytes: number): Spool => {
    const spool = Spool.open(join(dataDir, name), { unit: "flights", maxBytes });
    role.onStop(() => spool.close());
    return spool;
  };
  const spool = open("s3.db", settings.SPOOL_MAX_BYTES);
  /** Copies of the flights written while the pointers were away, to stitch and enrich when they are back. */
  const unmerged = open("unmerged.db", MAX_UNMERGED_BYTES);
  const index = new FlightIndex(dataDir);
  role.onStop(() => index.close());
  mountFlights(role, index, objects);
  mountDryRun(role, state, index, objects);

  const pointers = new StitchPointers(state, `${role.node}:${resolve(dataDir)}`);
  const archiver = new Archiver(objects, index, pointers, 0);
  await followFlightTtl(role, state, (seconds) => archiver.ttlSeconds = seconds);
  const reference = new Reference(state);
  const setAside = SetAside.of(role);
  const inbox = new Inbox(consumer, spool);
  setAside.onRetry("flights", (body) => {
    decodeRecord(body);
    spool.append([{ body }]);
    inbox.arrived.ring();
  });

  const outcomes: Record<Outcome, number> = { new: 0, stitched: 0, unchanged: 0, unmerged: 0, skipped: 0 };
  let leftUnmerged = 0;
  let suspended = false;
  let failing = false;

  async function archive(body: Uint8Array): Promise<void> {
    const record = decodeRecord(body);
    outcomes[await archiver.store(packFlight(record), () => keepUnmerged(record._id, body))]++;
  }

  function keepUnmerged(key: string, body: Uint8Array): void {
    try {
      unmerged.append([{ key, body }]);
    } catch (error) {
      if (!(error instanceof SpoolFull)) throw error;
      leftUnmerged++;
      log.warnRarely(`flights will stay unstitched: ${error.message}`, "unmerged");
    }
  }

  /** Removes the spool's oldest item once `work` has dealt with it, or it has been set aside. */
  async function takeOldest(
    from: Spool,
    work: (body: Uint8Array) => Promise<boolean | void>,
  ): Promise<"again" | "idle"> {
    const [item] = from.oldest();
    try {
      if (await work(item.body) === false) return "idle";
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      setAside.add("flights", item.body, error);
    }
    from.remove([item]);
    return "again";
  }

  async function step(): Promise<"again" | "idle"> {
    inbox.flush();
    if (suspended) return "idle";
    if (!objects.health.available) await objects.check();
    if (spool.depth > 0) return await takeOldest(spool, archive);
    failing = false;
    if (unmerged.depth === 0 || !pointers.available) return "idle";
    return await takeOldest(
      unmerged,
      (body) =>
        archiver.restitch(packFlight(decodeRecord(body)), (flight) => enrichedLate(flight, reference)),
    );
  }

  const loop = keepRunning(step, {
    signal: role.signal,
    idleMs: IDLE_MS,
    doorbell: inbox.arrived,
    backoff: new Backoff(250, Math.min(5_000, settings.MQTT_PUBLISH_INTERVAL_SECONDS * 1000)),
    onError(error: unknown): void {
      failing = true;
      const waiting = spool.depth > 0 ? "s3.db" : unmerged.depth > 0 && "unmerged.db";
      if (waiting) log.warnRarely(`flights wait in ${waiting}: ${messageOf(error)}`, "archive");
    },
  });
  role.onStop(async () => {
    inbox.stop();
    await loop;
  });
  if (role.name === "archiver") {
    role.suspendables.push({
      suspend(): Promise<void> {
        suspended = true;
        return consumer.pause();
      },
      wake(): void {
        suspended = false;
        consumer.resume();
      },
    });
  }

  for (const { health } of [consumer, state, objects]) role.dependsOn(health);
  role.report((status) => {
    const backlog = spool.status();
    const { depth, bytes, oldest_at } = backlog;
    status.queue.depth = consumer.depth;
    status.backlog = { backlogged: depth > 0 && (failing || suspended), depth, bytes, oldest_at };
    status.broker.available = consumer.health.available;
    status.spools.unshift(backlog);
    if (!inbox.disk.available) status.dependencies.push(inbox.disk.status());
    status.gauges.unmerged_flights = unmerged.depth;
    Object.assign(status.counters, {
      flights_archived: outcomes.new + outcomes.stitched + outcomes.unmerged,
      flights_stitched: outcomes.stitched,
      flights_duplicate: outcomes.unchanged,
      flights_skipped: outcomes.skipped,
      flights_left_unmerged: leftUnmerged,
    });
  });
}
