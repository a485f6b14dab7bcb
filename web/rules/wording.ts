import { CONDITION_TYPES, type ConditionOperator } from "../../lib/rules/condition_types.ts";
import { type Condition, type Group, isGroup } from "../../lib/rules/rule.ts";

export const OPERATOR_WORDS: Record<ConditionOperator, string> = {
  equals: "is",
  minimum: "at least",
  maximum: "at most",
  in_list: "is one of",
  not_in_list: "is none of",
};

export const GROUP_WORDS: Record<Group["type"], string> = { all: "All of", any: "Any of", not: "None of" };

const MAX_LISTED = 4;

/** A condition as a phrase: "Altitude at most 10000 ft". */
export function phraseOf(condition: Condition): string {
  if (isGroup(condition)) {
    return `${GROUP_WORDS[condition.type]} (${condition.conditions.map(phraseOf).join("; ")})`;
  }
  const { label, unit } = CONDITION_TYPES[condition.type];
  const values = [condition.value].flat();
  const more = values.length > MAX_LISTED ? ` and ${values.length - MAX_LISTED} more` : "";
  const value = values.slice(0, MAX_LISTED).join(", ") + more;
  return `${label} ${OPERATOR_WORDS[condition.operator]} ${value}${
    unit && /\d$/.test(value) ? ` ${unit}` : ""
  }`;
}
