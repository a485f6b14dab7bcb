import { isFields } from "../protocol/json.ts";
import { flattenFeature } from "./area.ts";
import { type Checked, describeProblem, identifierOf } from "./checked.ts";
import { compileConditions, type Shapes } from "./compile.ts";
import type { ConditionType } from "./condition_types.ts";
import type { Predicate } from "./predicates.ts";
import { checkRule, MAX_RULES, type Rule, type RuleContext, usesCondition, valuesOf } from "./rule.ts";
import type { Shape } from "./shape.ts";
import { checkStoredArea, shapeOf } from "./stored_area.ts";

export interface CompiledRule {
  rule: Rule;
  predicate: Predicate;
  /** Its place among the active rules. */
  index: number;
  /**
   * True when this rule names another that needs a look-up. Until that look-up answers, "has not matched" means
   * nothing.
   */
  awaitsLookUp: boolean;
}

const LOOKED_UP_TYPES: readonly ConditionType[] = [
  "military",
  "watchlist",
  "operator_airline_designator",
  "aircraft_type_designator",
  "aircraft_registration",
  "aircraft_powerplant_count",
];

/** The valid polygons among stored features, which must not be changed afterwards. */
export function shapesOf(features: readonly unknown[]): Shapes {
  const shapes = new Map<string, Shape>();
  for (const feature of features) {
    // A fault in its name or style must not stop the rules that use it.
    const flat = flattenFeature(feature);
    const area = checkStoredArea(isFields(flat) && { identifier: flat.identifier, geometry: flat.geometry });
    if (!area.ok || shapes.has(area.value.identifier)) continue;
    const shape = shapeOf(area.value.geometry);
    if (shape) shapes.set(area.value.identifier, shape);
  }
  return shapes;
}

/** Checks each stored rule, alone and against those before it. */
export function checkStoredRules(items: readonly unknown[], areas: RuleContext["areas"]): Checked<Rule>[] {
  const seen = new Set<string | null>();
  return items.map((item, index) => {
    const repeated = seen.has(identifierOf(item));
    seen.add(identifierOf(item));
    const checked = checkRule(item, { areas, stored: true });
    if (!checked.ok || (!repeated && index < MAX_RULES)) return checked;
    const message = repeated
      ? "an earlier rule has the same identifier"
      : `only ${MAX_RULES} rules can be used`;
    return { ok: false, problems: [{ field: "", message, shape: false }] };
  });
}

function rulesNamedBy(rule: Rule): string[] {
  return valuesOf(rule, "matched_rules");
}

/** The enabled rules of storage, compiled. An invalid one is left out and reported, and harms no other. */
export class RuleSet {
  readonly rules: CompiledRule[] = [];
  readonly byIdentifier: Map<string, CompiledRule> = new Map();
  /** The rules whose match other rules depend on. */
  readonly prerequisites: Set<string> = new Set();
  readonly problems: string[] = [];
  readonly asksFirstSeen: boolean;

  constructor(items: readonly unknown[] = [], shapes: Shapes = new Map()) {
    for (const [at, checked] of checkStoredRules(items, shapes).entries()) {
      const item = items[at];
      if (checked.ok) {
        if (checked.value.enabled) this.#add(checked.value, shapes);
      } else if (!isFields(item) || item.enabled !== false) {
        const name = identifierOf(item) ?? `number ${at + 1}`;
        this.problems.push(`rule ${name} is not used: ${describeProblem(checked.problems[0])}`);
      }
    }
    this.asksFirstSeen = this.rules.some(({ rule }) => usesCondition(rule, "first_seen"));
    const lookedUp = new Set(
      this.rules.filter(({ rule }) => usesCondition(rule, ...LOOKED_UP_TYPES))
        .map(({ rule }) => rule.identifier),
    );
    for (const compiled of this.rules) {
      compiled.awaitsLookUp = rulesNamedBy(compiled.rule).some((identifier) => lookedUp.has(identifier));
    }
  }

  #add(rule: Rule, shapes: Shapes): void {
    const compiled = {
      rule,
      predicate: compileConditions(rule.conditions, shapes),
      index: this.rules.length,
      awaitsLookUp: false,
    };
    this.rules.push(compiled);
    this.byIdentifier.set(rule.identifier, compiled);
    for (const identifier of rulesNamedBy(rule)) this.prerequisites.add(identifier);
  }
}
