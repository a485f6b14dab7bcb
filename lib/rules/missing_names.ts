/** Finds the watch lists, rules and destinations that a rule names and that do not exist. Pure, and shared with the console. */
import { type DestinationStatus, isNamedBy } from "../protocol/alert.ts";
import { isFields } from "../protocol/json.ts";
import { identifierOf, quote } from "./checked.ts";
import { type Rule, valuesOf } from "./rule.ts";

export type DestinationNames = Pick<DestinationStatus, "name" | "kind" | "mark">;

/** What exists. A list that is absent is not known, and then no name of its kind counts as missing. */
export interface Existing {
  /** Whether each rule is enabled, by its identifier. */
  rules?: ReadonlyMap<string, boolean>;
  watchlists?: readonly string[];
  destinations?: readonly DestinationNames[];
}

export interface MissingName {
  kind: keyof Existing;
  message: string;
}

/** `items` are stored rules, valid or not. */
export function enabledByIdentifier(items: readonly unknown[]): Map<string, boolean> {
  return new Map(items.map((item) => [identifierOf(item) ?? "", isFields(item) && item.enabled !== false]));
}

export function watchlistsAmong(datasets: readonly { kind: string; name: string }[]): string[] {
  return datasets.filter(({ kind }) => kind === "watchlist").map(({ name }) => name);
}

/** A pattern gets the benefit of the doubt: it may mean any list whose name has its plain parts. */
function mayMean(value: string, watchlist: string): boolean {
  const parts = value.toUpperCase().split(/[*?]/);
  const name = watchlist.toUpperCase();
  return parts.length === 1 ? parts[0] === name : parts.every((part) => name.includes(part));
}

function missingWatchlists(rule: Rule, watchlists: readonly string[]): MissingName[] {
  const missing = valuesOf(rule, "watchlist").filter((value) =>
    !watchlists.some((name) => mayMean(value, name))
  );
  return missing.map((value) => ({
    kind: "watchlists",
    message: value === "*" ? "no watch list is loaded" : `the watch list ${quote(value)} is not loaded`,
  }));
}

function missingRules(rule: Rule, rules: ReadonlyMap<string, boolean>): MissingName[] {
  return valuesOf(rule, "matched_rules").filter((identifier) => !rules.get(identifier)).map((identifier) => {
    const state = rules.has(identifier) ? "is turned off" : "does not exist";
    return { kind: "rules", message: `the rule ${quote(identifier)} ${state}, and so never matches` };
  });
}

function missingDestinations(rule: Rule, destinations: readonly DestinationNames[]): MissingName[] {
  if (rule.notify === false) return [];
  return (rule.destinations ?? [])
    .filter((item) => !destinations.some((destination) => isNamedBy(destination, item)))
    .map((item) => ({ kind: "destinations", message: `the destination ${quote(item)} is not set up` }));
}

export function missingNames(rule: Rule, { rules, watchlists, destinations }: Existing): MissingName[] {
  return [
    ...watchlists ? missingWatchlists(rule, watchlists) : [],
    ...rules ? missingRules(rule, rules) : [],
    ...destinations ? missingDestinations(rule, destinations) : [],
  ];
}
