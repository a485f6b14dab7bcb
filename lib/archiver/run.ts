import { join, resolve } from "node:path";
import { FlightIndex } from "../archive/flight_index.ts";
import { IndexKeeper } from "../archive/index_keeper.ts";
import { decodeRecord } from "../archive/record_codec.ts";
import { messageOf } from "../base/errors.ts";
import { mountFlights } from "../history/routes.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { enrichedLate } from "../reference/enrichment.ts";
import { Reference } from "../reference/lookup.ts";
import { withMovements } from "../reference/movements/find.ts";
import { mountDryRun } from "../rules/dry_run.ts";
import { publishFirstTimes } from "../rules/first_times_hash.ts";
import { RuleStore } from "../rules/store.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { reportBacklog } from "../spool/report.ts";
import { SetAside } from "../spool/set_aside.ts";
import { Spool } from "../spool/spool.ts";
import { flightTtlSeconds, followFlightTtl } from "../state/flight_ttl.ts";
import type { SharedState } from "../state/shared_state.ts";
import { mountLogbook } from "../statistics/routes.ts";
import type { Consumer } from "../transport/transport.ts";
import { Archiver } from "./archiver.ts";
import { compactInBackground } from "./compaction/background.ts";
import { enrichInBackground } from "./enrich/background.ts";
import { Inbox } from "./inbox.ts";
import { StitchPointers } from "./pointers.ts";
import { reportStalls } from "./stalls.ts";
import { SpoolWorker } from "./worker.ts";

const IDLE_MS = 1_000;
/** An idle archive is looked at after this many times STALL_SECONDS. S3 charges for each look. */
const IDLE_CHECK_STALLS = 10;
const MAX_UNMERGED_BYTES = 256 * 1024 * 1024;

export interface ArchiverParts {
  /** Delivers the completed flights. */
  consumer: Consumer;
  state: SharedState;
  objects: ObjectStore;
  /** The archiver makes its own `setAside` and `rules` unless it shares them with other parts of the role. */
  setAside?: SetAside;
  rules?: RuleStore;
  /** While this is false, flights wait in s3.db. */
  mayWrite?(): boolean;
}

export interface RunningArchiver {
  keeper: IndexKeeper;
}

/** Writes the consumer's flights to the object store, and serves the archive. */
export async function runArchiver(role: Role, parts: ArchiverParts): Promise<RunningArchiver> {
  const { consumer, state, objects, setAside = SetAside.of(role) } = parts;
  const { settings, dataDir } = role;
  const open = (name: string, maxBytes: number): Spool => {
    const spool = Spool.open(join(dataDir, name), { unit: "flights", maxBytes }, {
      onDamage: role.noteDamage,
    });
    role.onStop(() => spool.close());
    return spool;
  };
  const spool = open("s3.db", settings.SPOOL_MAX_BYTES);
  const unmerged = open("unmerged.db", MAX_UNMERGED_BYTES);
  const index = new FlightIndex(dataDir, { onDamage: role.noteDamage });
  role.onStop(() => index.close());
  const keeper = new IndexKeeper(role, index, objects);
  const { rules = RuleStore.of(role, state) } = parts;
  const announceWrite = (): Promise<void> | undefined => keeper.others?.announceWrite();
  mountLogbook(mountFlights(role, index, objects, () => keeper.warning, { state, rules, announceWrite }));
  mountDryRun(role, state, index, objects, rules);

  const pointers = new StitchPointers(state, `${role.node}:${resolve(dataDir)}`);
  const reference = new Reference(state);
  const archiver = new Archiver(objects, index, pointers, await flightTtlSeconds(settings, state), {
    completeStitched: (flight) => enrichedLate(flight, reference),
    findMovements: (flight) => withMovements(flight, reference),
    announceWrite,
    onLeftover: (leftover) => worker.keepLeftover(leftover),
  });
  followFlightTtl(role, state, archiver.ttlSeconds, (seconds) => archiver.ttlSeconds = seconds);
  const inbox = new Inbox(consumer, spool);
  setAside.onRetry("flights", (body) => {
    decodeRecord(body);
    spool.append([{ body }]);
    inbox.arrived.ring();
  });

  const worker: SpoolWorker = new SpoolWorker({
    archiver,
    reference,
    waiting: spool,
    unmerged,
    setAside: (body, cause) => setAside.add("flights", body, cause),
    index,
    onHeldBack(cause: unknown): void {
      noteFailure(cause);
      // What follows a flight from a newer release is better left in the queue, for an upgraded archiver.
      if (!worker.formats.available) consumer.pause();
    },
    onRoom: () => inbox.arrived.ring(),
  });
  let suspended = false;
  let failing = false;
  let usedAtMs = performance.now();

  const mayWrite = (): boolean => !suspended && parts.mayWrite?.() !== false;

  /** Flights begin only here, so none begins while the store is away, or once the role is stopping. */
  async function step(): Promise<"again" | "idle"> {
    inbox.flush();
    if (suspended) return "idle";
    const isLongIdle = spool.depth === 0 &&
      performance.now() - usedAtMs > IDLE_CHECK_STALLS * settings.STALL_SECONDS * 1_000;
    if (isLongIdle || spool.depth > 0) usedAtMs = performance.now();
    if (isLongIdle || !objects.health.available) await objects.check();
    if (!mayWrite() || role.signal.aborted) return "idle";
    if (spool.depth === 0) failing = false;
    if (spool.depth > 0 && worker.beginArchiving()) return "again";
    return unmerged.depth > 0 && pointers.available && worker.beginRestitching() ? "again" : "idle";
  }

  function noteFailure(error: unknown): void {
    failing = true;
    const waiting = spool.depth > 0 ? "s3.db" : unmerged.depth > 0 && "unmerged.db";
    if (waiting) log.warnRarely(`flights wait in ${waiting}: ${messageOf(error)}`, "archive");
  }

  const loop = keepRunning(step, {
    signal: role.signal,
    idleMs: IDLE_MS,
    doorbell: inbox.arrived,
    backoff: new Backoff(250, Math.min(5_000, settings.MQTT_PUBLISH_INTERVAL_SECONDS * 1000)),
    onError: noteFailure,
  });
  // A flight that was taken while the role stops would wait in s3.db. Left in the queue, it goes to a standby.
  role.signal.addEventListener("abort", () => inbox.stop());
  role.onStop(() => loop.then(() => worker.settled()));
  if (role.name === "archiver") {
    role.suspendables.push({
      suspend(): Promise<void> {
        suspended = true;
        return consumer.pause();
      },
      wake(): void {
        suspended = false;
        if (worker.formats.available) consumer.resume();
      },
    });
  }

  const background = { keeper, objects, state, ttlSeconds: archiver.ttlSeconds, mayWrite };
  compactInBackground(role, background);
  enrichInBackground(role, background);
  publishFirstTimes(role, { keeper, state, rules, mayWork: () => mayWrite() && keeper.warning === null });

  for (const { health } of [consumer, state, objects]) role.dependsOn(health);
  role.isRushed = () => worker.isRushed;
  role.watches(() => worker.formats);
  reportStalls(role, worker, spool, consumer);
  role.report((status) => {
    reportBacklog(status, spool, spool.depth > 0 && (failing || suspended), inbox.disk);
    status.queue.depth = consumer.depth;
    status.broker.available = consumer.health.available;
    status.gauges.unmerged_flights = unmerged.depth;
    status.gauges.flights_held_back = worker.heldBack;
    Object.assign(status.counters, worker.counters);
  });
  return { keeper };
}
