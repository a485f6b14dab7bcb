import { log } from "../runtime/log.ts";
import type { ObservedFlight } from "../tracking/observer.ts";
import type { RuleEngine } from "./engine.ts";
import type { RuleStore } from "./store.ts";

export const MAX_PROBLEMS_SHOWN = 20;

/** Has the engine use the store's rules, and logs what is new. */
export function adopt(engine: RuleEngine<ObservedFlight>, { ruleSet }: RuleStore): void {
  if (engine.ruleSet === ruleSet) return;
  const before = engine.ruleSet;
  engine.ruleSet = ruleSet;
  if (ruleSet.rules.length + before.rules.length > 0) log.info(`rules in use: ${ruleSet.rules.length}`);
  const fresh = ruleSet.problems.filter((problem) => !before.problems.includes(problem));
  for (const problem of fresh.slice(0, MAX_PROBLEMS_SHOWN)) log.warn(problem);
}
