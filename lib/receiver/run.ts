import { join } from "node:path";
import { Feed } from "../feeds/feed.ts";
import { Gatherer } from "../feeds/gatherer.ts";
import { log } from "../runtime/log.ts";
import { watchProgress } from "../runtime/progress.ts";
import type { Role } from "../runtime/role.ts";
import { receiverNameOf, stationOf } from "../runtime/settings/load.ts";
import { reportBacklog } from "../spool/report.ts";
import { SetAside } from "../spool/set_aside.ts";
import { Spool } from "../spool/spool.ts";
import type { Publisher } from "../transport/transport.ts";
import { Batcher, type IntakeCounters, randomStream } from "./batcher.ts";
import { describeLeap, SystemClockWatch } from "./clock_steps.ts";
import { restoreConfirmations, saveConfirmations } from "./confirmations.ts";
import { Forwarder } from "./forwarder.ts";
import { OpenFeeds } from "./open_feeds.ts";
import { RateKeeper, rejectedIn } from "./rates.ts";

/** On a feed's clock, a shorter leap forwards is taken for a quiet sky. */
const NOTICEABLE_LEAP_US = 3_600e6;
/** Less than the 50 ms for which decoders hold frames back, so that the times of frames are no coarser than with those. */
const LONGEST_GATHERING_MS = 40;

export interface ReceiverParts {
  /** If not given, the role's own. */
  setAside?: SetAside;
  /** Opens a source of frames. If not given, sources are read over TCP. */
  openFeed?(...args: ConstructorParameters<typeof Feed>): Pick<Feed, "run" | "status">;
}

/** Reads the role's feeds and gets their frames to `publisher`, through queue.db when it must. */
export function runReceiver(role: Role, publisher: Publisher, parts: ReceiverParts = {}): void {
  const { settings } = role;
  const { setAside = SetAside.of(role), openFeed = (...args) => new Feed(...args) } = parts;
  // A lock held by another program must not keep the sockets waiting.
  const spool = Spool.open(join(role.dataDir, "queue.db"), {
    unit: "frames",
    maxBytes: settings.SPOOL_MAX_BYTES,
  }, {
    busyTimeoutMs: 20,
    onDamage: role.noteDamage,
  });
  role.onStop(() => spool.close());
  const forwarder = new Forwarder(publisher, spool, (body, cause) => setAside.add("backlog", body, cause));
  setAside.onRetry("backlog", (body) => forwarder.takeBack(body));

  const counters: IntakeCounters = { received: 0, rejected: {} };
  const rates = new RateKeeper(role, counters);
  const systemClock = new SystemClockWatch();
  const onFeedClock = settings.RECEIVER_CLOCK === "feed";
  let feedClockSteps = 0;
  const origin = { receiver: receiverNameOf(settings), untimed: false };
  const newBatcher = (): Batcher =>
    new Batcher({
      origin: { ...origin, station: stationOf(role.settings), stream: randomStream() },
      counters,
      onCut(batches): void {
        rates.hear(batches);
        forwarder.offer(batches);
      },
      onLeap(leapUs: number): void {
        if (!onFeedClock || (leapUs > 0 && leapUs < NOTICEABLE_LEAP_US)) return;
        feedClockSteps++;
        log.warnRarely(`a feed's clock stepped ${describeLeap(leapUs)}`);
      },
    });
  // A batcher follows one clock, and each feed can have its own.
  const sharedBatcher = onFeedClock ? null : newBatcher();
  const gatherer = new Gatherer(Math.min(LONGEST_GATHERING_MS, settings.BATCH_LINGER_MS / 10));
  const feeds = new OpenFeeds({
    signal: role.signal,
    stallMs: settings.STALL_SECONDS * 1_000,
    open: (source, sink) => openFeed(source, settings.RECEIVER_CLOCK, sink, {}, gatherer),
    batcher: () => sharedBatcher ?? newBatcher(),
  });
  void feeds.set(role.settings.RECEIVER_SOURCES);
  const confirmationsPath = join(role.dataDir, "confirmed_addresses.json");
  restoreConfirmations(confirmationsPath, feeds.batchers);
  role.onChange(["RECEIVER_SOURCES"], () => feeds.set(role.settings.RECEIVER_SOURCES));
  role.onChange(["LATITUDE", "LONGITUDE"], () => {
    for (const batcher of feeds.batchers) batcher.moveTo(stationOf(role.settings));
  });

  const cutAll = (): void => feeds.batchers.forEach((batcher) => batcher.cut());
  const linger = setInterval(() => {
    const stepUs = systemClock.stepUs();
    if (stepUs !== 0 && !onFeedClock) sharedBatcher!.gate.followClockStep(stepUs, Date.now() * 1000);
    cutAll();
  }, settings.BATCH_LINGER_MS);

  role.onStop(async () => {
    const { batchers } = feeds;
    await feeds.set([]);
    clearInterval(linger);
    await forwarder.stop();
    saveConfirmations(confirmationsPath, batchers);
  });
  role.suspendables.push(forwarder);
  role.dependsOn(publisher.health);
  role.watches(() => forwarder.formats);
  watchProgress(role, "receiver", "frames", () => ({
    waiting: spool.depth + forwarder.framesInMemory,
    moved: forwarder.counters.frames_published,
  }));
  role.report((status) => {
    reportBacklog(status, spool, forwarder.backlogged, forwarder.disk);
    status.queue.depth = feeds.batchers.reduce(
      (sum, batcher) => sum + batcher.waitingFrames,
      forwarder.framesInMemory,
    );
    status.broker.available = publisher.health.available;
    status.feeds = feeds.statuses();
    Object.assign(status.rejected, counters.rejected);
    Object.assign(status.counters, forwarder.counters, {
      frames_dropped: forwarder.counters.frames_dropped + spool.unitsLost,
      frames_received: counters.received,
      frames_rejected: rejectedIn(counters),
      clock_steps: systemClock.steps + feedClockSteps,
    });
  });
}
