import { type Fields, isFields } from "../protocol/json.ts";
import { type Checked, Checker, numberOf, quote } from "./checked.ts";
import { CONDITION_TYPES, type ConditionOperator, type ConditionType, takesList } from "./condition_types.ts";

export interface Comparison {
  type: ConditionType;
  operator: ConditionOperator;
  value: string | string[];
  /** For `distance`: the point to measure from, in place of the station. */
  latitude?: number;
  longitude?: number;
}

export const GROUP_TYPES = ["all", "any", "not"] as const;

/** `not` holds when every one of its conditions is known to be false. */
export interface Group {
  type: (typeof GROUP_TYPES)[number];
  conditions: Condition[];
}

export type Condition = Comparison | Group;

export interface Rule {
  identifier: string;
  name: string;
  description: string;
  enabled: boolean;
  force_archive: boolean;
  /** False records the match and sends no alert. */
  notify?: false;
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
const DISTANCE_FIELDS = ["type", "operator", "value", "latitude", "longitude"];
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
    return { type, operator, value, ...(type === "distance" ? this.#point(field, input) : {}) };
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

  #point(field: string, input: Fields): { latitude?: number; longitude?: number } {
    // Ignoring "lat" or "unit" would quietly measure something else.
    for (const name of Object.keys(input).filter((name) => !DISTANCE_FIELDS.includes(name))) {
      this.invalid(`${field}.${name}`, `is unknown: a distance has ${DISTANCE_FIELDS.join(", ")}`);
    }
    if ((input.latitude ?? "") === "" && (input.longitude ?? "") === "") return {};
    const degrees = (name: string, limit: number): number => {
      const value = numberOf(input[name]);
      if (!(Math.abs(value) <= limit)) {
        this.refuse(`${field}.${name}`, `a number from -${limit} to ${limit}`, input[name]);
      }
      return value;
    };
    return { latitude: degrees("latitude", 90), longitude: degrees("longitude", 180) };
  }
}

function typedText(type: ConditionType, input: unknown): string | undefined {
  if (typeof input === "string") return input.trim();
  // A squawk saved as a number has lost its leading zeros.
  if (typeof input === "number") return String(input).padStart(type === "squawk" ? 4 : 0, "0");
  if (typeof input === "boolean") return String(input);
  return type === "heading" && Array.isArray(input) ? input.join(",") : undefined;
}
