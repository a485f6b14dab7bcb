/** A rule in words, in the chosen units. */
import { isNamedBy } from "../../lib/protocol/alert.ts";
import { CONDITION_TYPES, WITHIN_SECONDS } from "../../lib/rules/condition_types.ts";
import type { DestinationNames } from "../../lib/rules/missing_names.ts";
import {
  checkRule,
  type Comparison,
  type Condition,
  isGroup,
  type ListedRule,
  type Rule,
} from "../../lib/rules/rule.ts";
import { amount, hoursText, sentence } from "../app/format.ts";
import { figureText } from "./figures.ts";
import { GROUP_WORDS, operatorWords, TYPE_WORDS, valueWords } from "./vocabulary.ts";

const MAX_LISTED = 4;

export function listText(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
  return items.slice(0, MAX_LISTED).join(", ") + more;
}

/** A length of time such as "90 s", "30 min" or "2 days". Unlike `duration`, this does not round. */
export function spanText(seconds: number): string {
  if (seconds % 86_400 === 0) return amount(seconds / 86_400, "days");
  if (seconds % 3_600 === 0) return `${seconds / 3_600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

function comparisonPhrase(comparison: Comparison): string {
  const { type, operator, latitude, longitude, elevation, within_seconds = WITHIN_SECONDS.usual } =
    comparison;
  const { label, measure } = CONDITION_TYPES[type];
  const test = operatorWords(type, operator);
  const kept = [comparison.value].flat();
  const value = listText(kept.map((item) => measure ? figureText(measure, item) : valueWords(type, item)));
  const place = latitude === undefined ? "the station" : `${latitude}, ${longitude}`;
  switch (type) {
    case "approaching":
      return `${label} ${value} of ${place} in the next ${spanText(within_seconds)}`;
    case "distance":
      return operator === "maximum" ? `Within ${value} of ${place}` : `At least ${value} from ${place}`;
    case "height": {
      const ground = elevation === undefined ? "" : ` (ground at ${figureText("height", String(elevation))})`;
      return `${label} ${test} ${value}${ground}`;
    }
    case "vertical_speed":
      if (value.startsWith("-")) return `Descending ${test} ${value.slice(1)}`;
      return `${operator === "minimum" ? "Climbing" : "Level, or climbing"} ${test} ${value}`;
    case "heading":
      return `${label} from ${value.replace(",", "° to ")}°`;
    case "time_of_day":
      return `From ${hoursText(value)}`;
    case "position_source":
      return `${label} ${operator === "not_in_list" ? "anything but " : ""}${value}`;
    case "receiver_source":
      return `Heard by ${kept.map((item) => valueWords(type, item)).join(" or ")}`;
    case "watchlist": {
      const lists = listText(
        kept.map((item) => item === "*" ? valueWords(type, item) : `the watch list ${item}`),
      );
      return `${operator === "not_in_list" ? "Not on" : "On"} ${lists}`;
    }
    case "matched_rules":
      return `Has matched ${operator === "in_list" ? "one" : "none"} of the rules ${value}`;
    default:
      return TYPE_WORDS[type].speaksAlone ? value : `${label} ${test} ${value}`;
  }
}

/** A condition as a phrase: "Altitude at most 10,000 ft". */
export function phraseOf(condition: Condition): string {
  return isGroup(condition)
    ? `${GROUP_WORDS[condition.type]} (${condition.conditions.map(phraseOf).join("; ")})`
    : comparisonPhrase(condition);
}

/** Null for a rule that was found invalid in storage. */
export function validRule(listed: ListedRule): Rule | null {
  const checked = checkRule(listed, { stored: true });
  return checked.ok && !listed.problem ? checked.value : null;
}

/** An invalid rule's name may be anything, or absent. */
export function titleOf({ name, identifier }: ListedRule): string {
  return typeof name === "string" && name !== "" ? name : String(identifier ?? "No identifier");
}

export function conditionsText(listed: ListedRule): string {
  return validRule(listed)?.conditions.map(phraseOf).join(" · ") ??
    sentence(listed.problem ?? "its conditions are incomplete");
}

/** Where a rule's alerts go, and what holds them back. Blank for a rule that always alerts everywhere. */
export function deliveryText(rule: Rule, existing: readonly DestinationNames[] = []): string {
  if (rule.notify === false) return "";
  const names = rule.destinations?.flatMap((item) => {
    const named = existing.filter((destination) => isNamedBy(destination, item));
    return named.length > 0 ? named.map(({ name }) => name) : item;
  });
  return [
    names && (names.length > 0 ? `To ${listText([...new Set(names)])}` : "In the console only"),
    rule.quiet_hours &&
    `Quiet ${hoursText(rule.quiet_hours)}${rule.quiet_emergencies ? ", for emergencies too" : ""}`,
    rule.cooldown_seconds && `Once in ${spanText(rule.cooldown_seconds)} for each aircraft`,
  ].filter(Boolean).join(" · ");
}
