/** The words for each type of condition, for someone who does not know aviation's codes. */
import { CATEGORY_NAMES } from "../../lib/protocol/categories.ts";
import { POSITION_SOURCES } from "../../lib/protocol/radio.ts";
import type { ConditionOperator, ConditionType } from "../../lib/rules/condition_types.ts";
import type { Group } from "../../lib/rules/rule.ts";
import { SOURCE_MEANINGS, SOURCE_NAMES } from "../map/radio_words.ts";

export const TOPICS = ["Where", "Height and movement", "Which aircraft", "Trouble", "When", "Other"] as const;

interface TypeWords {
  topic: (typeof TOPICS)[number];
  /** A line under the condition. */
  help?: string;
  /** The values to choose from, in words. */
  values?: Readonly<Record<string, string>>;
  /** Marks a type whose values' words are whole phrases, which need no label before them. */
  speaksAlone?: true;
}

/** Every type of condition, in the order in which the editor offers them. */
export const TYPE_WORDS: Record<ConditionType, TypeWords> = {
  approaching: {
    topic: "Where",
    help: "Holds before the aircraft arrives, when its present course will bring it this close.",
  },
  distance: { topic: "Where", help: "Measured over the ground, however high the aircraft is." },
  area: { topic: "Where" },
  height: {
    topic: "Height and movement",
    help: "Some aircraft do not send their true height, and never match. Nearly all send an altitude.",
  },
  altitude: {
    topic: "Height and movement",
    help: "Roughly above sea level. It comes from the air pressure, and so moves with the weather.",
  },
  on_ground: {
    topic: "Height and movement",
    values: { false: "In the air", true: "On the ground" },
    speaksAlone: true,
  },
  velocity: { topic: "Height and movement" },
  vertical_speed: {
    topic: "Height and movement",
    help: "Put a minus sign before a descent. “At least” then means that steep or steeper.",
  },
  heading: {
    topic: "Height and movement",
    help: "Clockwise. North is 0°, east 90°, south 180° and west 270°.",
  },
  emitter_category: { topic: "Which aircraft", values: CATEGORY_NAMES },
  military: {
    topic: "Which aircraft",
    values: { true: "Military", false: "Not military" },
    speaksAlone: true,
  },
  watchlist: { topic: "Which aircraft", values: { "*": "any watch list" } },
  first_seen: {
    topic: "Which aircraft",
    help: "New to the whole archive. The rule sends at most ten alerts an hour.",
    values: {
      aircraft: "An aircraft never seen before",
      type: "A type of aircraft never seen before",
      operator: "An airline never seen before",
    },
    speaksAlone: true,
  },
  ident: {
    topic: "Which aircraft",
    help: "The name of the flight, such as BAW123. A * stands for any characters.",
  },
  aircraft_registration: {
    topic: "Which aircraft",
    help: "As it is painted on the aircraft, with its hyphen.",
  },
  aircraft_type_designator: {
    topic: "Which aircraft",
    help: "The type's code, as a flight's page shows it: A388 is an Airbus A380, and B74* any Boeing 747.",
  },
  operator_airline_designator: {
    topic: "Which aircraft",
    help: "The three letters that begin the airline's callsigns: BAW is British Airways.",
  },
  aircraft_powerplant_count: { topic: "Which aircraft" },
  wake_turbulence_category: { topic: "Which aircraft", help: "Light is under 7 t, and heavy over 136 t." },
  aircraft_icao_hex: {
    topic: "Which aircraft",
    help: "The six characters by which one aircraft's radio is known.",
  },
  emergency: {
    topic: "Trouble",
    values: {
      true: "Any emergency",
      general: "A general emergency",
      medical: "A medical emergency",
      minimum_fuel: "Short of fuel",
      no_communications: "A radio failure",
      unlawful_interference: "A hijacking",
      downed: "A downed aircraft",
      false: "No emergency",
    },
    speaksAlone: true,
  },
  acas_ra: {
    topic: "Trouble",
    help: "The aircraft's own warning system tells the crew to climb or descend, away from another aircraft.",
    values: { true: "Told to avoid a collision", false: "Not told to avoid a collision" },
    speaksAlone: true,
  },
  squawk: {
    topic: "Trouble",
    help: "The code that the crew sets. 7700 is an emergency, 7600 a radio failure and 7500 a hijacking.",
  },
  time_of_day: { topic: "When" },
  date: { topic: "When", help: "A day in UTC, or a time with its zone, such as 2026-03-01T12:00+01:00." },
  position_source: {
    topic: "Other",
    values: Object.fromEntries(
      POSITION_SOURCES.map((source) => [source, `${SOURCE_NAMES[source]} (${SOURCE_MEANINGS[source]})`]),
    ),
  },
  receiver_source: {
    topic: "Other",
    values: { "1090": "a 1090 MHz feed", "978": "a 978 MHz feed (UAT)", "EXTERNAL": "an external feed" },
  },
  matched_rules: { topic: "Other", help: "Earlier in the same flight." },
};

const OPERATOR_WORDS: Record<ConditionOperator, string> = {
  equals: "is",
  minimum: "at least",
  maximum: "at most",
  in_list: "is one of",
  not_in_list: "is none of",
};

export const GROUP_WORDS: Record<Group["type"], string> = { all: "All of", any: "Any of", not: "None of" };

export function operatorWords(type: ConditionType, operator: ConditionOperator): string | undefined {
  if (type === "date" && operator === "minimum") return "from";
  return type === "date" && operator === "maximum" ? "until" : OPERATOR_WORDS[operator];
}

/** The words for a value. An emitter category's code may be stored in lower case. */
export function valueWords(type: ConditionType, value: string): string {
  const { values = {} } = TYPE_WORDS[type];
  const key = type === "emitter_category" ? value.toUpperCase() : value;
  return Object.hasOwn(values, key) ? values[key] : value;
}
