/** The rules that take one click. Their figures are round in the units that the user sees. Pure. */
import type { UnitSystem } from "../../lib/protocol/units.ts";
import { type ConditionOperator, type ConditionType, readMeasure } from "../../lib/rules/condition_types.ts";
import type { Comparison, Condition, Rule } from "../../lib/rules/rule.ts";
import { NIGHT_HOURS } from "./draft.ts";
import { identifierFrom } from "./stored.ts";

const HOUR_SECONDS = 3_600;

/** The templates' distances and heights, as round figures in each system of units. */
const SIZES = {
  overhead: { aviation: "0.5", metric: "1 km", imperial: "0.6 mi" },
  house: { aviation: "1", metric: "2 km", imperial: "1.2 mi" },
  earshot: { aviation: "3", metric: "5 km", imperial: "3 mi" },
  district: { aviation: "5", metric: "10 km", imperial: "6 mi" },
  region: { aviation: "25", metric: "50 km", imperial: "30 mi" },
  /** Stands in for the ground while the station's elevation is not set. */
  usualGround: { aviation: "500 ft", metric: "150 m", imperial: "500 ft" },
  low: { aviation: "2,000 ft", metric: "600 m", imperial: "2,000 ft" },
  belowCruise: { aviation: "10,000 ft", metric: "3,000 m", imperial: "10,000 ft" },
} satisfies Record<string, Record<UnitSystem, string>>;

type Size = keyof typeof SIZES;

export interface Template {
  /** What the rule alerts for. */
  about: string;
  rule: Rule;
}

function is(type: ConditionType, value: string, operator: ConditionOperator = "equals"): Comparison {
  return { type, operator, value };
}

function template(name: string, about: string, conditions: Condition[], more: Partial<Rule>): Template {
  const identifier = identifierFrom(name);
  return {
    about,
    rule: { identifier, name, description: "", enabled: true, force_archive: false, ...more, conditions },
  };
}

function byDay(cooldownHours: number): Partial<Rule> {
  return { quiet_hours: NIGHT_HOURS, cooldown_seconds: cooldownHours * HOUR_SECONDS };
}

export function templatesFor(system: UnitSystem, elevationFt: number | null): Template[] {
  const far = (size: Size): string => SIZES[size][system].replace(/\d$/, "$& NM");
  const high = (size: Size): string => SIZES[size][system];
  const feet = (size: Size): number => readMeasure("height", high(size));
  const within = (size: Size): Comparison => is("distance", SIZES[size][system], "maximum");
  // A pressure altitude needs no elevation, and nearly every aircraft sends one.
  const altitudeBelow = (size: Size, groundFt: number): Comparison =>
    is("altitude", String(feet(size) + Math.round(groundFt)), "maximum");
  const low: Condition = {
    type: "any",
    conditions: [
      is("height", String(feet("low")), "maximum"),
      altitudeBelow("low", elevationFt ?? feet("usualGround")),
    ],
  };
  const belowCruise = altitudeBelow("belowCruise", elevationFt ?? 0);
  const inTheAir = is("on_ground", "false");
  return [
    template("Emergency", "Any aircraft in range that declares an emergency, by day or night.", [
      is("emergency", "true"),
    ], { force_archive: true, cooldown_seconds: HOUR_SECONDS }),
    template("Low over my house", `Within ${far("house")}, and at most ${high("low")} up.`, [
      within("house"),
      low,
      inTheAir,
    ], byDay(0.5)),
    template(
      "About to pass overhead",
      `A minute before an aircraft passes within ${far("overhead")}, at most ${high("belowCruise")} up.`,
      [is("approaching", SIZES.overhead[system], "maximum"), belowCruise],
      byDay(0.5),
    ),
    template("Helicopter", `A helicopter in the air within ${far("district")}.`, [
      is("emitter_category", "A7"),
      within("district"),
      inTheAir,
    ], byDay(2)),
    template("Military", `A military aircraft in the air within ${far("region")}.`, [
      is("military", "true"),
      within("region"),
      inTheAir,
    ], byDay(6)),
    template("Watch list", `An aircraft on any watch list, within ${far("region")}.`, [
      is("watchlist", "*"),
      within("region"),
    ], byDay(6)),
    // A new aircraft must be near, because a station hears distant airliners for the first time every few minutes for
    // months.
    template(
      "Never seen before",
      `A new type anywhere in range, or a new aircraft low and within ${far("earshot")}.`,
      [{
        type: "any",
        conditions: [
          is("first_seen", "type"),
          { type: "all", conditions: [is("first_seen", "aircraft"), within("earshot"), belowCruise] },
        ],
      }],
      byDay(24),
    ),
    template(
      "Night flight",
      `From 23:00 to 06:00, within ${far("earshot")} and at most ${high("belowCruise")} up. It can wake you.`,
      [is("time_of_day", "23:00-06:00"), within("earshot"), belowCruise, inTheAir],
      { cooldown_seconds: 2 * HOUR_SECONDS },
    ),
  ];
}

/** The rule with a number after its name and identifier, if the identifier is taken. */
export function withFreeIdentifier(rule: Rule, taken: { has(identifier: string): boolean }): Rule {
  if (!taken.has(rule.identifier)) return rule;
  let number = 2;
  while (taken.has(`${rule.identifier}-${number}`)) number++;
  return { ...rule, identifier: `${rule.identifier}-${number}`, name: `${rule.name} ${number}` };
}
