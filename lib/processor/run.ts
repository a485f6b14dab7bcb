import { join } from "node:path";
import { Dispatcher } from "../alerts/dispatcher.ts";
import { attachEnrichment } from "../reference/attach.ts";
import { attachRules } from "../rules/attach.ts";
import type { RuleStore } from "../rules/store.ts";
import { watchProgress } from "../runtime/progress.ts";
import type { Role } from "../runtime/role.ts";
import { stationOf } from "../runtime/settings/load.ts";
import { sleep, yieldToEventLoop } from "../runtime/wait.ts";
import { reportBacklog } from "../spool/report.ts";
import { SetAside } from "../spool/set_aside.ts";
import { Spool } from "../spool/spool.ts";
import { flightTtlSeconds, followFlightTtl } from "../state/flight_ttl.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { Consumer, Publisher } from "../transport/transport.ts";
import { FlightSender } from "./flight_sender.ts";
import { FlightStore } from "./flight_store.ts";
import { Intake } from "./intake.ts";
import { liveGaugesOf } from "./live_gauges.ts";
import { mountLive } from "./live_routes.ts";
import { Processor } from "./processor.ts";
import { PythonFrames } from "./python_frames.ts";

export interface ProcessorParts {
  /** Of frames. */
  consumer: Consumer;
  /** Of completed flights. */
  publisher: Publisher;
  state: SharedState;
  /** Each of the rest is the role's own if it is not given. */
  setAside?: SetAside;
  alerts?: Dispatcher;
  rules?: RuleStore;
}

export interface RunningProcessor {
  /** Closes every open flight, and resolves once the next hop has confirmed them all. */
  handOver(): Promise<void>;
  /** Commits and acknowledges what has been delivered. */
  commit(): void;
  /** Since the last delivery. */
  readonly idleMs: number;
  readonly activeFlights: number;
  readonly waitingAlerts: number;
  readonly messagesSetAside: number;
}

/** Turns the consumer's frames into flights for the publisher, and into alerts. */
export async function runProcessor(role: Role, parts: ProcessorParts): Promise<RunningProcessor> {
  const { consumer, publisher, state, setAside = SetAside.of(role), alerts = Dispatcher.of(role) } = parts;
  const { settings, dataDir } = role;
  const store = new FlightStore(join(dataDir, "active_flights.db"), { onDamage: role.noteDamage });
  role.onStop(() => store.close());
  const completed = Spool.open(join(dataDir, "completed_flights.db"), {
    unit: "flights",
    maxBytes: settings.SPOOL_MAX_BYTES,
  }, { onDamage: role.noteDamage });
  role.onStop(() => completed.close());

  const ttlSeconds = await flightTtlSeconds(settings, state);
  const processor = new Processor(store, { ttlSeconds, journal: true });
  followFlightTtl(role, state, ttlSeconds, (seconds) => processor.tracker.ttlUs = seconds * 1e6);
  mountLive(role.api, processor);
  const commitListeners: (() => void)[] = [];
  processor.tracker.observers = [
    attachEnrichment(role, state, processor),
    await attachRules(
      role,
      state,
      processor,
      {
        spool: store.alerts,
        onCommit: (listener) => void commitListeners.push(listener),
      },
      alerts,
      parts.rules,
    ),
  ];

  const sender = new FlightSender(
    processor,
    publisher,
    completed,
    settings.MQTT_PUBLISH_INTERVAL_SECONDS * 1000,
    (body, cause) => setAside.add("outbox", body, cause),
  );
  role.onStop(() => sender.stop());
  commitListeners.push(() => sender.nudge());

  const pythonFrames = new PythonFrames(stationOf(role.settings));
  role.onChange(["LATITUDE", "LONGITUDE"], () => pythonFrames.moveTo(stationOf(role.settings)));
  for (const { address, lastUs } of processor.openFlights()) pythonFrames.gate.confirm(address, lastUs);
  const intake = new Intake({
    processor,
    consumer,
    pythonFrames,
    setAside: (body, cause) => setAside.add("frames", body, cause),
    onCommit: () => commitListeners.forEach((listener) => listener()),
  });
  role.onStop(() => intake.stop());
  role.signal.addEventListener("abort", () => intake.hurry());
  setAside.onRetry("frames", (body) => {
    intake.accept(body);
    intake.commit();
  });
  // Where the receiver is in the same process, suspending it is enough, and it must go first.
  if (role.name === "processor") role.suspendables.push(intake);

  for (const { health } of [consumer, publisher, state]) role.dependsOn(health);
  role.watches(() => intake.formats);
  watchProgress(role, "processor", "messages", () => ({ waiting: consumer.depth, moved: intake.taken }));
  watchProgress(role, "processor", "flights", () => ({
    waiting: sender.waitingFlights,
    moved: sender.sentFlights,
  }));
  const liveGauges = liveGaugesOf(processor);
  role.report((status) => {
    reportBacklog(status, completed, completed.depth > 0, intake.disk);
    status.queue.depth = consumer.depth;
    status.broker.available = consumer.health.available && publisher.health.available;
    Object.assign(status.gauges, liveGauges());
    status.gauges.outbox_flights = store.outbox.depth;
    Object.assign(status.rejected, pythonFrames.rejected);
    Object.assign(status.counters, processor.tracker.counters, processor.counters);
  });

  return {
    commit: () => intake.commit(),
    get idleMs(): number {
      return intake.idleMs;
    },
    get activeFlights(): number {
      return processor.liveFlights().length;
    },
    get waitingAlerts(): number {
      return alerts.waiting;
    },
    get messagesSetAside(): number {
      return setAside.count;
    },
    async handOver(): Promise<void> {
      while (processor.closeSomeFlights("handover")) {
        intake.commit();
        await yieldToEventLoop();
      }
      while (sender.waitingFlights > 0) {
        role.signal.throwIfAborted();
        await sleep(50);
      }
    },
  };
}
