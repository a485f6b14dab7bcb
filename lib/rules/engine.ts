/**
 * Gives the results of testing every rule after every frame, while most frames test none.
 *
 * A survey of all rules sorts those that do not hold into far ones, which stay false inside a wide envelope
 * around the flight's values, and near ones, which stay false inside a tight one. Leaving the tight envelope
 * tests the near rules again. Leaving the wide one, or a change of identity or of the rules, makes a new survey.
 */
import type { Sighting } from "../protocol/alert.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { US_PER_MS } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { awaitsFirstAnswer } from "../reference/asked.ts";
import { Changed } from "../tracking/observer.ts";
import { TurnMeter } from "./course.ts";
import { Axis, AXIS_COUNT, Envelope, type Reading, UNKNOWN } from "./envelope.ts";
import { type Facts, factsOf, type Firsts, readInto, type RuleSubject } from "./facts.ts";
import { FAR, HOLDS } from "./predicates.ts";
import type { Rule } from "./rule.ts";
import { type CompiledRule, RuleSet } from "./rule_set.ts";
import { sightingOf } from "./sighting.ts";

export interface EngineOptions<Flight> {
  /** The time that `date` conditions see. */
  nowMs(flight: Flight): number;
  station: Coordinates | null;
  /** The ground at the station. Without it, only a `height` that has its own elevation can hold. */
  elevationFt?: number;
  /** For `time_of_day`. UTC if not given. */
  zone?: Zone;
  /** Asked only while a rule has `first_seen`. */
  firstsOf?(flight: Flight): Firsts;
  /** Must add the rule to the flight's `matchedRules`. */
  onMatch(flight: Flight, rule: Rule): void;
}

/** What is kept in a flight's `ruleCache`. */
class Plan {
  /** Null asks for a survey. */
  ruleSet: RuleSet | null = null;
  near: CompiledRule[] = [];
  readonly wide = new Envelope();
  readonly tight = new Envelope();
  readonly turn = new TurnMeter();
  /** Whether the clock alone can take the flight out of its envelopes. */
  timed = false;
  /** A frame at or after this time takes the flight out of its envelopes, whatever else the frame says. */
  untilUs = Infinity;
  /** Once near rules have cost more than a few surveys would, a survey probably finds fewer of them. */
  testsLeft = 0;
  /** The last survey came before the flight's first look-up had answered. */
  awaitedLookUp = false;

  constructor(public facts: Facts) {}
}

const SURVEYS_OF_PATIENCE = 2;

export class RuleEngine<Flight extends RuleSubject> {
  /** A new set applies to each flight from its next frame. */
  ruleSet: RuleSet = new RuleSet();
  /** How many times a rule has been tested. */
  testCount = 0;
  readonly #reading = new Float64Array(AXIS_COUNT);

  constructor(private readonly options: EngineOptions<Flight>) {}

  observe(flight: Flight, changed: number): void {
    const plan = flight.ruleCache as Plan | null;
    if (changed & Changed.VELOCITY) plan?.turn.note(flight.velocityUs ?? flight.lastUs, flight.trackDeg);
    if (plan === null || plan.ruleSet !== this.ruleSet || changed & Changed.IDENTITY) {
      if (this.ruleSet.rules.length > 0) this.#survey(flight, plan);
      return;
    }
    if (changed === 0 && !plan.timed && flight.lastUs < plan.untilUs) return;
    const reading = this.#reading;
    readInto(reading, flight, plan.turn.degPerSecond);
    if (plan.timed) reading[Axis.TIME] = this.options.nowMs(flight);
    if (plan.tight.contains(reading, AXIS_COUNT)) return;

    reading[Axis.TIME] = this.options.nowMs(flight);
    plan.testsLeft -= plan.near.length;
    if (plan.testsLeft < 0 || !plan.wide.contains(reading, AXIS_COUNT)) this.#survey(flight, plan);
    else this.#test(flight, plan, plan.near);
  }

  /** Has the flight's next frame test every rule, because something that the options give has changed. */
  reconsider(flight: Flight): void {
    if (flight.ruleCache !== null) (flight.ruleCache as Plan).ruleSet = null;
  }

  /** Where to look for the aircraft. Call from `onMatch`, or for a flight that has matched before. */
  sightingOf(flight: Flight, rule: Rule): Sighting {
    return sightingOf(rule, flight, (flight.ruleCache as Plan).facts, this.#readingOf(flight));
  }

  /** A rule that the flight has matched, if the rule is still in use and its conditions hold now. */
  stillHolding(flight: Flight, identifier: string): Rule | undefined {
    const compiled = this.ruleSet.byIdentifier.get(identifier);
    const gap = compiled?.predicate.gap((flight.ruleCache as Plan).facts, this.#readingOf(flight));
    return gap === HOLDS ? compiled!.rule : undefined;
  }

  #readingOf(flight: Flight): Reading {
    const reading = new Float64Array(AXIS_COUNT);
    readInto(reading, flight, (flight.ruleCache as Plan).turn.degPerSecond);
    reading[Axis.TIME] = this.options.nowMs(flight);
    return reading;
  }

  #factsOf(flight: Flight): Facts {
    const { station, elevationFt, zone, firstsOf } = this.options;
    const { words, engineCount, station: heardAt } = factsOf(flight, station);
    const firsts = this.ruleSet.asksFirstSeen ? firstsOf?.(flight) : undefined;
    return { words, engineCount, station: heardAt, elevationFt, zone, firsts };
  }

  #survey(flight: Flight, plan: Plan | null): void {
    const { ruleSet } = this;
    const facts = this.#factsOf(flight);
    plan ??= flight.ruleCache = new Plan(facts);
    plan.facts = facts;
    const awaitsLookUp = awaitsFirstAnswer(flight);
    if (awaitsLookUp !== plan.awaitedLookUp) {
      plan.awaitedLookUp = awaitsLookUp;
      if (ruleSet.prerequisites.size > 0) this.#testFirstFrame(flight, plan);
    }
    plan.ruleSet = ruleSet;
    plan.testsLeft = SURVEYS_OF_PATIENCE * ruleSet.rules.length;
    plan.wide.clear();
    readInto(this.#reading, flight, plan.turn.degPerSecond);
    this.#reading[Axis.TIME] = this.options.nowMs(flight);
    this.#test(flight, plan, this.#candidates(flight, awaitsLookUp));
  }

  /**
   * Rules see a flight only after a few frames, and its look-up later still. What the aircraft is was true from
   * its first frame, so it counts as matched earlier: "low, and not one of ours" must not fire for one of ours.
   */
  #testFirstFrame(flight: Flight, plan: Plan): void {
    this.#reading.fill(UNKNOWN);
    this.#reading[Axis.TIME] = this.options.nowMs(flight);
    this.#test(flight, plan, this.#candidates(flight, true));
    plan.facts = this.#factsOf(flight);
  }

  #candidates(flight: Flight, awaitsLookUp: boolean): (CompiledRule | null)[] {
    const { ruleSet } = this;
    const unmatched = ruleSet.rules.map((compiled) =>
      awaitsLookUp && compiled.awaitsLookUp ? null : compiled
    );
    for (const identifier of flight.matchedRules) {
      const matched = ruleSet.byIdentifier.get(identifier);
      if (matched) unmatched[matched.index] = null;
    }
    return unmatched;
  }

  #test(flight: Flight, plan: Plan, rules: readonly (CompiledRule | null)[]): void {
    const reading = this.#reading;
    const near: CompiledRule[] = [];
    const matches: Rule[] = [];
    plan.tight.clear();
    for (const compiled of rules) {
      if (compiled === null) continue;
      const gap = compiled.predicate.gap(plan.facts, reading);
      if (gap === HOLDS) matches.push(compiled.rule);
      else if (gap < FAR) {
        compiled.predicate.keepFalse(plan.tight, reading);
        near.push(compiled);
      } else if (gap !== Infinity) compiled.predicate.keepFalse(plan.wide, reading);
    }
    plan.tight.narrowTo(plan.wide);
    plan.timed = plan.tight.limits(Axis.TIME);
    plan.untilUs = plan.tight.highestOn(Axis.FRAME_TIME) * US_PER_MS;
    plan.near = near;
    this.testCount += rules.length;

    for (const rule of matches) {
      // Other rules see a match from the next frame on.
      if (this.ruleSet.prerequisites.has(rule.identifier)) plan.ruleSet = null;
      this.options.onMatch(flight, rule);
    }
  }
}
