/** A rule as the editor holds it. A value keeps its stored form until the user changes that value. */
import {
  CONDITION_TYPES,
  type ConditionOperator,
  type ConditionType,
  takesList,
} from "../../lib/rules/condition_types.ts";
import {
  type Comparison,
  type Condition,
  type Group,
  isGroup,
  type ListedRule,
} from "../../lib/rules/rule.ts";
import { GROUP_WORDS, TYPE_WORDS } from "./vocabulary.ts";

export const NIGHT_HOURS = "22:00-07:00";

const FURTHER_FIELDS = ["latitude", "longitude", "within_seconds", "elevation"] as const;

/** A list that is being typed is one text with commas. */
export type DraftComparison =
  & Pick<Comparison, "type" | "operator" | "value">
  & Partial<Record<(typeof FURTHER_FIELDS)[number], string>>;

export type Draft = DraftComparison | { type: Group["type"]; conditions: Draft[] };

export interface DraftRule {
  identifier: string;
  name: string;
  description: string;
  enabled: boolean;
  force_archive: boolean;
  notify: boolean;
  /** Null sends the alerts to every destination. */
  destinations: string[] | null;
  /** Blank means no quiet hours, and a blank `cooldown_seconds` means no cool-down. */
  quiet_hours: string;
  quiet_emergencies: boolean;
  cooldown_seconds: string;
  conditions: Draft[];
}

const FIRST_VALUES: Partial<Record<ConditionType, string>> = {
  time_of_day: NIGHT_HOURS,
  wake_turbulence_category: "heavy",
};

export function newCondition(type: ConditionType = "altitude"): DraftComparison {
  const { operators, measure } = CONDITION_TYPES[type];
  const offered = type === "emitter_category" ? "A7" : Object.keys(TYPE_WORDS[type].values ?? {})[0];
  return {
    type,
    operator: measure === "height" ? "maximum" : operators[0],
    value: FIRST_VALUES[type] ?? offered ?? "",
  };
}

/** Accepts any stored conditions, however broken, so that the user can correct them in the form. */
function draftsOf(conditions: Condition[] | undefined): Draft[] {
  return (Array.isArray(conditions) ? conditions : []).map((condition) => {
    if (Object.hasOwn(GROUP_WORDS, condition?.type) && isGroup(condition)) {
      return { type: condition.type, conditions: draftsOf(condition.conditions) };
    }
    if (!Object.hasOwn(CONDITION_TYPES, condition?.type) || isGroup(condition)) return newCondition();
    const { type, operator, value } = condition;
    const further = FURTHER_FIELDS.filter((name) => name in condition).map((
      name,
    ) => [name, textOf(condition[name])]);
    const isList = Array.isArray(value) && takesList(type, operator);
    return {
      type,
      operator,
      value: isList ? value.map(textOf) : textOf(value),
      ...Object.fromEntries(further),
    };
  });
}

function textOf(stored: unknown): string {
  return String(stored ?? "");
}

/** `area` gives a new rule its first condition. */
export function draftOf(rule: Partial<ListedRule> | undefined, area: string | null = null): DraftRule {
  return {
    identifier: textOf(rule?.identifier),
    name: textOf(rule?.name),
    description: textOf(rule?.description),
    enabled: rule?.enabled ?? true,
    force_archive: rule?.force_archive ?? false,
    notify: rule?.notify ?? true,
    destinations: rule?.destinations ? [rule.destinations].flat().map(textOf) : null,
    quiet_hours: textOf(rule?.quiet_hours),
    quiet_emergencies: rule?.quiet_emergencies ?? false,
    cooldown_seconds: textOf(rule?.cooldown_seconds),
    conditions: rule
      ? draftsOf(rule.conditions)
      : [area ? { ...newCondition("area"), value: area } : newCondition()],
  };
}

export function itemsOf(value: string | string[]): string[] {
  return Array.isArray(value) ? value : value.split(",").map((item) => item.trim()).filter(Boolean);
}

/**
 * Changes the operator. If the new operator takes one value, only the first of several ticked values is kept. Typed
 * values all stay, for the user to correct.
 */
export function withOperator(
  draft: DraftComparison,
  operator: ConditionOperator,
  isTyped: boolean,
): DraftComparison {
  if (takesList(draft.type, operator) || !Array.isArray(draft.value)) return { ...draft, operator };
  return { ...draft, operator, value: isTyped ? draft.value.join(", ") : draft.value[0] ?? "" };
}

function conditionsOf(drafts: Draft[]): unknown[] {
  return drafts.map((draft) => {
    if ("conditions" in draft) return { ...draft, conditions: conditionsOf(draft.conditions) };
    if (!takesList(draft.type, draft.operator)) return draft;
    const items = itemsOf(draft.value);
    return { ...draft, value: items.length > 0 ? items : "" };
  });
}

/** The draft in the shape that `checkRule` reads. */
export function inputOf(draft: DraftRule): Record<string, unknown> {
  return { ...draft, conditions: conditionsOf(draft.conditions) };
}
