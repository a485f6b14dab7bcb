import { Composer } from "../alerts/composer.ts";
import { Dispatcher } from "../alerts/dispatcher.ts";
import { linkBaseOf } from "../alerts/links.ts";
import type { RuleLedger } from "../alerts/rule_ledger.ts";
import { messageOf } from "../base/errors.ts";
import { isEmergency } from "../protocol/console.ts";
import { OWN_RULE_ACTIVITY } from "../protocol/schemas/alert.ts";
import { US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import type { Spool } from "../spool/spool.ts";
import type { SharedState } from "../state/shared_state.ts";
import { Changed, type FlightHost, type FlightObserver, type ObservedFlight } from "../tracking/observer.ts";
import { adopt, MAX_PROBLEMS_SHOWN } from "./adopt.ts";
import { type EngineOptions, RuleEngine } from "./engine.ts";
import { FirstSeen } from "./first_seen.ts";
import { type Home, homeOf } from "./home.ts";
import { matchOf } from "./match.ts";
import type { Rule } from "./rule.ts";
import { RuleStore } from "./store.ts";

const SAVE_COUNTS_MS = 30_000;

/** For the role's stop. A failure, as on a full disk, is only logged, since the counts are not worth a failed exit. */
function saveCounts(ledger: RuleLedger): void {
  try {
    ledger.save();
  } catch (error) {
    log.warn(`the latest matches are missing from the rules' counts: ${messageOf(error)}`);
  }
}

/** Where the processor commits the alerts that `FlightHost.queueAlert` is given. */
interface CommittedAlerts {
  spool: Spool;
  onCommit(listener: () => void): void;
}

/** Runs the stored rules on a role's live flights, follows changes to them, and sends the alerts. */
export async function attachRules(
  role: Role,
  state: SharedState,
  host: FlightHost,
  alerts: CommittedAlerts,
  dispatcher: Dispatcher = Dispatcher.of(role),
  store: RuleStore = RuleStore.of(role, state),
): Promise<FlightObserver> {
  const composer = new Composer(role.signal);
  alerts.onCommit(dispatcher.drain(alerts.spool, (body) => composer.complete(body)));
  const maxLagUs = role.settings.RULE_NOTIFICATION_MAX_LAG_SECONDS * US_PER_SECOND;
  const counters = { rules_matched: 0, alerts_too_old: 0, alerts_held: 0 };
  const ledger = dispatcher.rules;

  /** Returns what became of the match, for the rule's counts. */
  function raiseAlert(flight: ObservedFlight, rule: Rule): "alerts" | "held" | undefined {
    if (Date.now() * US_PER_MS - flight.lastUs > maxLagUs) {
      counters.alerts_too_old++;
      return undefined;
    }
    if (!ledger.restraint.admits(matchOf(rule, flight, flight.key), options.zone)) return "held";
    host.queueAlert(composer.compose(flight, rule, engine.sightingOf(flight, rule), linkBaseOf(role)));
    return "alerts";
  }

  /** The matches of each flight that were held back, with their times. A restart forgets them. */
  const held = new WeakMap<ObservedFlight, Map<string, number>>();

  /**
   * Tries the held matches again when an emergency becomes known, since an emergency passes quiet hours and
   * cool-downs. A squawk is believed only after some frames, so a rule often matches before the emergency is known.
   */
  function releaseHeld(flight: ObservedFlight): void {
    for (const [identifier, matchedMs] of held.get(flight) ?? []) {
      const rule = engine.stillHolding(flight, identifier);
      if (!rule || rule.notify === false || raiseAlert(flight, rule) !== "alerts") continue;
      held.get(flight)!.delete(identifier);
      ledger.countRelease(identifier, matchedMs);
    }
  }

  const firstSeen = new FirstSeen(role, state, (flight) => engine.reconsider(flight));
  const options: EngineOptions<ObservedFlight> & Home = {
    ...homeOf(role.settings),
    nowMs: Date.now,
    firstsOf: (flight) => firstSeen.firstsOf(flight),
    onMatch(flight, rule): void {
      if (!host.recordMatch(flight, rule.identifier, rule.force_archive)) return;
      counters.rules_matched++;
      const timeMs = flight.lastUs / US_PER_MS;
      const outcome = rule.notify === false ? undefined : raiseAlert(flight, rule);
      ledger.count(rule.identifier, timeMs, outcome);
      if (outcome !== "held") return;
      counters.alerts_held++;
      held.getOrInsertComputed(flight, () => new Map()).set(rule.identifier, timeMs);
    },
  };
  const engine: RuleEngine<ObservedFlight> = new RuleEngine(options);
  role.onChange(["LATITUDE", "LONGITUDE", "ELEVATION_FT", "TIMEZONE"], () => {
    Object.assign(options, homeOf(role.settings));
    for (const flight of host.openFlights()) engine.reconsider(flight);
  });

  role.onStop(() => saveCounts(ledger));
  role.every(SAVE_COUNTS_MS, "saving how often rules have matched", () => ledger.save());
  role.api.route(
    {
      method: "GET",
      path: "/api/console/own-rule-activity",
      summary: "How often each rule has matched here",
      reply: OWN_RULE_ACTIVITY,
    },
    () => ({ rules: ledger.activity(Date.now()) }),
  );

  store.onRefresh = () => adopt(engine, store);
  await store.refresh().catch((error) => log.warn(`starting with the last known rules: ${messageOf(error)}`));
  adopt(engine, store);

  role.report((status) => {
    const { rules, problems } = engine.ruleSet;
    Object.assign(status.counters, counters);
    Object.assign(status.gauges, { rules_active: rules.length, rules_invalid: problems.length });
    const unreadable = [store.rules.problem, store.areas.problem].filter(Boolean);
    status.detail.rules = { problems: [...unreadable, ...problems.slice(0, MAX_PROBLEMS_SHOWN)] };
  });
  return {
    observe(flight, changed): void {
      engine.observe(flight, changed);
      if (changed & Changed.IDENTITY && isEmergency(flight)) releaseHeld(flight);
    },
  };
}
