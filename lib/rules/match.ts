import type { Match } from "../alerts/restraint.ts";
import { isEmergency } from "../protocol/console.ts";
import { US_PER_MS } from "../protocol/time.ts";
import type { RuleSubject } from "./facts.ts";
import { type Rule, usesCondition } from "./rule.ts";

/** A match as `Restraint` judges it. */
export function matchOf(rule: Rule, flight: RuleSubject, flightKey: string): Match {
  return {
    rule,
    usesFirstSeen: usesCondition(rule, "first_seen"),
    icaoHex: flight.icaoHex,
    flightKey,
    isEmergency: isEmergency(flight),
    timeMs: flight.lastUs / US_PER_MS,
  };
}
