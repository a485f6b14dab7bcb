import { DESTINATION_KINDS, type Restraints } from "../protocol/alert.ts";
import { type Fields, isFields } from "../protocol/json.ts";
import { type Checked, Checker, numberOf, quote } from "./checked.ts";
import {
  CONDITION_TYPES,
  type ConditionOperator,
  type ConditionType,
  HOURS_EXPECTED,
  readHours,
  readMeasure,
  takesList,
  WITHIN_SECONDS,
} from "./condition_types.ts";

export interface Comparison {
  type: ConditionType;
  operator: ConditionOperator;
  value: string | string[];
  /** For `distance` and `approaching`: the point to measure from, in place of the station. */
  latitude?: number;
  longitude?: number;
  /** For `approaching`: how far to look ahead. */
  within_seconds?: number;
  /** For `height`: the ground in feet above sea level, in place of ELEVATION_FT. */
  elevation?: number;
}

export const GROUP_TYPES = ["all", "any", "not"] as const;

/** `not` holds when every one of its conditions is known to be false. */
export interface Group {
  type: (typeof GROUP_TYPES)[number];
  conditions: Condition[];
}

export type Condition = Comparison | Group;

export interface Rule extends Restraints {
  identifier: string;
  name: string;
  description: string;
  enabled: boolean;
  force_archive: boolean;
  /** False records the match and sends no alert. */
  notify?: false;
  /** Where its alerts go, as `isNamedBy` reads each item. Absent for everywhere. */
  destinations?: string[];
  conditions: Condition[];
}

/** A rule as the API lists it. One with a `problem` was found invalid in storage, and may lack any field. */
export type ListedRule = Rule & { problem?: string };

export interface RuleContext {
  /** The identifiers of the polygon areas. Without it, any identifier is accepted. */
  areas?: { has(identifier: string): boolean };
  /** For a rule that is already in storage: accepts all that the Python engine does. */
  stored?: boolean;
}

export const MAX_RULES = 5_000;
const MAX_CONDITIONS = 200;
const MAX_GROUP_DEPTH = 8;
const MAX_LIST_ITEMS = 5_000;
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 2_000;
const MAX_DESTINATIONS = 50;
const DESTINATION = new RegExp(`^(${DESTINATION_KINDS.join("|")})(:\\w+|( \\d+)? at [^/\\s]{1,260})?$`, "i");
const MAX_COOLDOWN_SECONDS = 30 * 86_400;
/** The fields that a condition may have besides `type`, `operator` and `value`. */
const FURTHER_FIELDS: Partial<Record<ConditionType, string[]>> = {
  distance: ["latitude", "longitude"],
  approaching: ["latitude", "longitude", "within_seconds"],
  height: ["elevation"],
};
/** A wrong value of these is a 422 to scripts written for the Python API, and of any other type a 400. */
const SCHEMA_CHECKED: readonly ConditionType[] = [
  "altitude",
  "velocity",
  "vertical_speed",
  "squawk",
  "receiver_source",
  "aircraft_registration",
  "aircraft_icao_hex",
  "aircraft_powerplant_count",
];

export function isGroup(condition: Condition): condition is Group {
  return "conditions" in condition;
}

export function comparisonsIn(conditions: readonly Condition[]): Comparison[] {
  return conditions.flatMap((condition) =>
    isGroup(condition) ? comparisonsIn(condition.conditions) : condition
  );
}

/** The values of every condition of one type. */
export function valuesOf({ conditions }: Rule, wanted: ConditionType): string[] {
  return [...new Set(comparisonsIn(conditions).flatMap(({ type, value }) => type === wanted ? value : []))];
}

export function usesCondition({ conditions }: Rule, ...types: ConditionType[]): boolean {
  return comparisonsIn(conditions).some(({ type }) => types.includes(type));
}

/** Checks a rule, and gives it in its stored form: types and operators in lower case, values as strings. */
export function checkRule(input: unknown, context: RuleContext = {}): Checked<Rule> {
  const checker = new RuleChecker(context);
  if (!isFields(input)) {
    return { ok: false, problems: [{ field: "", message: "a rule must be a JSON object", shape: true }] };
  }
  const limit = (length: number): number => context.stored ? Infinity : length;
  return checker.result<Rule>({
    identifier: checker.identifier(input.identifier, context.stored ? 256 : undefined),
    name: checker.text("name", input.name, limit(MAX_NAME_LENGTH)),
    description: checker.text("description", input.description, limit(MAX_DESCRIPTION_LENGTH)),
    enabled: checker.flag("enabled", input.enabled),
    force_archive: checker.flag("force_archive", input.force_archive, false),
    ...(checker.flag("notify", input.notify, true) ? {} : { notify: false }),
    ...checker.destinations(input.destinations),
    ...checker.restraints(input),
    conditions: checker.conditions("conditions", input.conditions, 0),
  });
}

/** The areas that a stored rule names, valid or not. */
export function areasNamedBy(input: unknown, depth = 0): string[] {
  if (!isFields(input) || depth > MAX_GROUP_DEPTH + 1) return [];
  if (wordOf(input.type) === "area") return [String(input.value).trim()];
  return Array.isArray(input.conditions)
    ? input.conditions.flatMap((part) => areasNamedBy(part, depth + 1))
    : [];
}

function wordOf(input: unknown): string {
  return typeof input === "string" ? input.trim().toLowerCase() : "";
}

class RuleChecker extends Checker {
  #conditionCount = 0;

  constructor(private readonly context: RuleContext) {
    super();
  }

  conditions(field: string, input: unknown, depth: number): Condition[] {
    if (!Array.isArray(input) || input.length === 0) {
      this.misshapen(field, "must be a list of at least one condition");
    } else if (depth > MAX_GROUP_DEPTH) {
      this.invalid(field, `groups may nest at most ${MAX_GROUP_DEPTH} deep`);
    } else if ((this.#conditionCount += input.length) > MAX_CONDITIONS) {
      this.invalid(
        field,
        `a rule may have at most ${MAX_CONDITIONS} conditions; use in_list for many values`,
      );
    } else return input.flatMap((item, index) => this.#condition(`${field}.${index}`, item, depth) ?? []);
    return [];
  }

  #condition(field: string, input: unknown, depth: number): Condition | void {
    if (!isFields(input)) return this.misshapen(field, "must be an object with a type");
    const word = wordOf(input.type);
    const group = GROUP_TYPES.find((type) => type === word);
    if (group) {
      return { type: group, conditions: this.conditions(`${field}.conditions`, input.conditions, depth + 1) };
    }
    if (!Object.hasOwn(CONDITION_TYPES, word)) {
      const types = [...Object.keys(CONDITION_TYPES), ...GROUP_TYPES];
      return this.refuse(`${field}.type`, `one of ${types.join(", ")}`, input.type, true);
    }
    const type = word as ConditionType;
    const { operators } = CONDITION_TYPES[type];
    const operator = operators.find((operator) => operator === wordOf(input.operator));
    if (!operator) {
      return this.refuse(`${field}.operator`, `${operators.join(" or ")} for ${type}`, input.operator, true);
    }
    const value = takesList(type, operator)
      ? this.#list(`${field}.value`, type, input.value)
      : this.#value(`${field}.value`, type, input.value);
    return { type, operator, value, ...this.#further(field, type, input) };
  }

  #list(field: string, type: ConditionType, input: unknown): string[] {
    const items = Array.isArray(input) ? input : [input];
    if (items.length === 0 || items.length > MAX_LIST_ITEMS) {
      this.misshapen(field, `must list from 1 to ${MAX_LIST_ITEMS} values`);
      return [];
    }
    const values = items.map((item, index) =>
      this.#value(items === input ? `${field}.${index}` : field, type, item)
    );
    return [...new Set(values)];
  }

  #value(field: string, type: ConditionType, input: unknown): string {
    const spec = CONDITION_TYPES[type];
    const typed = typedText(type, input);
    // The Python engine reads every word but "true" as false, which nobody who types "yes" intends.
    const meansFalse = type === "military" && typed !== undefined &&
      (this.context.stored || /^(no|off|0)$/i.test(typed));
    const value = typed === undefined ? undefined : spec.read(typed) ?? (meansFalse ? "false" : undefined);
    if (value === undefined) this.refuse(field, spec.expected, input, SCHEMA_CHECKED.includes(type));
    else if (type === "area" && this.context.areas?.has(value) === false) {
      this.invalid(field, `there is no polygon area ${quote(value)}; save the area first`);
    } else if (spec.input === "text" && value.includes(",") && type !== "watchlist" && !this.context.stored) {
      this.invalid(field, `${quote(value)} looks like several values: use in_list with a JSON list`);
    }
    return value ?? "";
  }

  #further(field: string, type: ConditionType, input: Fields): Partial<Comparison> {
    if (!FURTHER_FIELDS[type]) return {};
    const known = ["type", "operator", "value", ...FURTHER_FIELDS[type]];
    // Ignoring "lat" or "unit" would quietly measure something else.
    for (const name of Object.keys(input).filter((name) => !known.includes(name))) {
      const noun = type === "approaching" ? type : `a ${type}`;
      this.invalid(`${field}.${name}`, `is unknown: ${noun} has ${known.join(", ")}`);
    }
    const within = (name: string, least: number, most: number, value = numberOf(input[name])): number =>
      this.#within(`${field}.${name}`, input[name], value, least, most);
    const isWanted = (name: string): boolean => known.includes(name) && isGiven(input[name]);
    return {
      ...(isWanted("latitude") || isWanted("longitude")) &&
        { latitude: within("latitude", -90, 90), longitude: within("longitude", -180, 180) },
      ...isWanted("within_seconds") &&
        { within_seconds: within("within_seconds", WITHIN_SECONDS.least, WITHIN_SECONDS.most) },
      ...isWanted("elevation") &&
        { elevation: within("elevation", -1_500, 30_000, readMeasure("height", String(input.elevation))) },
    };
  }

  #within(field: string, input: unknown, value: number, least: number, most: number): number {
    if (!(value >= least && value <= most)) this.refuse(field, `a number from ${least} to ${most}`, input);
    return value;
  }

  destinations(input: unknown): Pick<Rule, "destinations"> {
    if (!isGiven(input)) return {};
    const items = Array.isArray(input) ? input : [input];
    const isSound = (item: unknown): boolean => typeof item === "string" && DESTINATION.test(item.trim());
    if (items.length <= MAX_DESTINATIONS && items.every(isSound)) {
      return { destinations: [...new Set(items.map((item) => item.trim()))] };
    }
    const kinds = DESTINATION_KINDS.join(", ");
    const expected = `a list of ${kinds}, or of destinations as /api/alerts names them`;
    // A destination's URL is a secret, and must not be repeated in a message.
    this.invalid("destinations", `must be ${expected}`);
    return {};
  }

  restraints({ quiet_hours: hours, quiet_emergencies, cooldown_seconds: cooldown }: Fields): Restraints {
    const quietHours = typeof hours === "string" ? readHours(hours.trim()) : undefined;
    if (isGiven(hours) && !quietHours) this.refuse("quiet_hours", HOURS_EXPECTED, hours);
    const cooldownSeconds = isGiven(cooldown) &&
      this.#within("cooldown_seconds", cooldown, numberOf(cooldown), 0, MAX_COOLDOWN_SECONDS);
    return {
      ...quietHours && { quiet_hours: quietHours },
      ...this.flag("quiet_emergencies", quiet_emergencies, false) && { quiet_emergencies: true },
      ...cooldownSeconds && { cooldown_seconds: cooldownSeconds },
    };
  }
}

function isGiven(input: unknown): boolean {
  return (input ?? "") !== "";
}

function typedText(type: ConditionType, input: unknown): string | undefined {
  if (typeof input === "string") return input.trim();
  // A squawk saved as a number has lost its leading zeros.
  if (typeof input === "number") return String(input).padStart(type === "squawk" ? 4 : 0, "0");
  if (typeof input === "boolean") return String(input);
  return type === "heading" && Array.isArray(input) ? input.join(",") : undefined;
}
