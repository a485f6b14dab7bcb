import { messageOf } from "../base/errors.ts";
import { type Alert, type DestinationStatus, isNamedBy } from "../protocol/alert.ts";
import { isEmergency } from "../protocol/console.ts";
import { sumOf } from "../protocol/extremes.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import { log } from "../runtime/log.ts";
import { keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { Doorbell } from "../runtime/wait.ts";
import type { Spool } from "../spool/spool.ts";
import { decodeAlert, encodeAlert } from "./body.ts";
import { Courier } from "./courier.ts";
import { type Destination, DESTINATION_SETTING_NAMES, namesOf } from "./destination.ts";
import type { EpisodeLog } from "./episodes.ts";
import { AlertJournal, type Routing } from "./journal.ts";
import { MqttConnections, mqttDestination } from "./mqtt.ts";
import { mountAlertRoutes } from "./routes.ts";
import type { RuleLedger } from "./rule_ledger.ts";
import { webhooksOf } from "./webhooks.ts";

const DRAIN_BATCH = 200;
const DRAIN_IDLE_MS = 5_000;
const SAVE_RETRY_MS = 2_000;

/** Keeps a role's alerts on disk, and sends each to every destination that it is meant for. */
export class Dispatcher {
  readonly episodes: EpisodeLog;
  readonly rules: RuleLedger;
  readonly #journal: AlertJournal;
  readonly #spools: Spool[] = [];
  #targets: Destination[];
  #couriers: Courier[] = [];
  #couriersStop = new AbortController();
  /** The totals of the couriers that new settings have replaced. */
  readonly #earlierTotals = { sent: 0, dropped: 0 };

  /** The role's dispatcher, which is made if the role has none yet. */
  static of(role: Role, mqtt: MqttConnections = MqttConnections.of(role)): Dispatcher {
    return role.partsOf(Dispatcher)[0] ?? new Dispatcher(role, mqtt);
  }

  constructor(private readonly role: Role, private readonly mqtt: MqttConnections) {
    this.#targets = this.#configured();
    const keys = this.#targets.map(({ key }) => key);
    const options = { onDamage: role.noteDamage };
    const journal = new AlertJournal(
      role.dataDir,
      keys,
      undefined,
      options,
      (body) => this.#routingOf(body),
    );
    this.#journal = journal;
    this.episodes = journal.episodes;
    this.rules = journal.rules;
    this.#startCouriers(0);
    role.onChange([...DESTINATION_SETTING_NAMES, "UNITS", "TIMEZONE"], async () => {
      await this.#stopCouriers();
      const { abandoned } = journal;
      this.#targets = this.#configured();
      journal.setDestinations(this.#targets.map(({ key }) => key));
      this.#startCouriers(abandoned);
    });
    role.onStop(async () => {
      await this.#stopCouriers();
      journal.close();
    });
    role.every(SAVE_RETRY_MS, "saving the alerts that are in memory", () => journal.saveUnsaved());
    role.report((status) => {
      const destinations = this.#destinations();
      const total = (field: "sent" | "dropped"): number =>
        this.#earlierTotals[field] + sumOf(destinations, (destination) => destination[field]);
      status.counters.alerts_sent = total("sent");
      status.counters.alerts_dropped = (status.counters.alerts_dropped ?? 0) + total("dropped") +
        journal.abandoned;
      status.gauges.alerts_waiting = this.waiting;
      status.detail.alerts = { destinations };
      if (role.settings.ALERT_PROBLEM_SECONDS > 0) {
        status.detail.alerts.episodes = journal.episodes.all().map(({ subject }) => subject);
      }
    });
    mountAlertRoutes(role, {
      journal,
      destinations: () => this.#destinations(),
      raise: (alert) => this.raise(alert),
    });
    role.register(this);
  }

  /** Counts an alert once for each destination that has yet to take it, and once while it is still in a spool. */
  get waiting(): number {
    return sumOf(this.#destinations(), ({ waiting }) => waiting) + sumOf(this.#spools, ({ depth }) => depth);
  }

  raise(alert: Alert): void {
    this.#journal.addEvenUnsaved(alert.alert_id, encodeAlert(alert));
    this.#wakeCouriers();
  }

  /** False for an alert that is so old that the journal no longer keeps it. */
  hasRaised(alertId: string): boolean {
    return this.#journal.has(alertId);
  }

  /** Keeps moving the alerts that another database commits. Returns the function that says there are new ones. */
  drain(spool: Spool, complete: (body: Uint8Array) => Promise<Uint8Array>): () => void {
    const doorbell = new Doorbell();
    const loop = keepRunning(async () => {
      const items = spool.depth === 0 ? [] : spool.oldest(DRAIN_BATCH);
      if (items.length === 0) return "idle";
      // After a crash between these two steps, the journal knows the alerts by their IDs.
      this.#add(await Promise.all(items.map(({ body }) => complete(body))));
      spool.remove(items);
      return "again";
    }, {
      signal: this.role.signal,
      idleMs: DRAIN_IDLE_MS,
      doorbell,
      onError: (error) => log.warnRarely(`alerts are held up: ${messageOf(error)}`),
    });
    this.role.onStop(() => loop);
    this.#spools.push(spool);
    return () => doorbell.ring();
  }

  #configured(): Destination[] {
    return [...this.mqtt.links.slice(0, 1).map(mqttDestination), ...webhooksOf(this.role.settings)];
  }

  #routingOf(body: Uint8Array): Routing {
    // A damaged body is routed to every destination, so that each courier reports it in its turn.
    const alert = parseOrUndefined(new TextDecoder().decode(body)) as Alert | undefined;
    const wanted = alert?.kind === "rule" ? alert.rule.destinations : undefined;
    return {
      isUrgent: alert?.kind === "rule" && isEmergency(alert),
      isFor: (key) => {
        const target = this.#targets.find((target) => target.key === key);
        return !wanted || !target || wanted.some((item) => isNamedBy(namesOf(target), item));
      },
    };
  }

  #startCouriers(abandonedBefore: number): void {
    const abandoned = this.#journal.abandoned - abandonedBefore;
    if (abandoned > 0) {
      log.warn(`alerts dropped, since their destination is no longer configured: ${abandoned}`);
    }
    const maxWaitMs = this.role.settings.ALERT_MAX_WAIT_SECONDS * 1_000;
    this.#couriersStop = new AbortController();
    const signal = AbortSignal.any([this.role.signal, this.#couriersStop.signal]);
    this.#couriers = this.#targets.map((target) => new Courier(target, this.#journal, maxWaitMs, signal));
  }

  async #stopCouriers(): Promise<void> {
    this.#couriersStop.abort();
    await Promise.all(this.#couriers.map((courier) => courier.stopped()));
    for (const { sent, dropped } of this.#destinations()) {
      this.#earlierTotals.sent += sent;
      this.#earlierTotals.dropped += dropped;
    }
    this.#couriers = [];
  }

  #add(bodies: Uint8Array[]): void {
    this.#journal.add(bodies.map((body) => ({ body, key: decodeAlert(body).alert_id })));
    this.#wakeCouriers();
  }

  #wakeCouriers(): void {
    for (const { doorbell } of this.#couriers) doorbell.ring();
  }

  #destinations(): DestinationStatus[] {
    return this.#couriers.map((courier) => courier.status());
  }
}
