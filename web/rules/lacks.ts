/** What a valid rule needs in order to work, and does not have. */
import { MS_PER_DAY, MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import { parseDailyHours } from "../../lib/protocol/zone.ts";
import { type Existing, missingNames } from "../../lib/rules/missing_names.ts";
import { comparisonsIn, isGroup, type Rule, usesCondition, valuesOf } from "../../lib/rules/rule.ts";
import { isWithinHours } from "../app/days.ts";
import { FIRST_WEEK_DAYS, type Surroundings } from "./surroundings.ts";

export interface Lack {
  /** A noun, for a short list. */
  what: string;
  message: string;
  /** The part of the settings page in which the user can supply what is lacking. */
  part?: "position" | "reference" | "alerts";
}

const NAMED: Record<keyof Existing, Omit<Lack, "message">> = {
  watchlists: { what: "a watch list", part: "reference" },
  rules: { what: "another rule" },
  destinations: { what: "a destination", part: "alerts" },
};

export const NO_DESTINATION: Lack = {
  what: "a destination",
  message: "no destination is set up, so alerts appear only in this console",
  part: "alerts",
};

/** For each minute of the day, whether that minute lies within the hours. */
function minutesOf(text: string): boolean[] {
  const hours = parseDailyHours(text)!;
  return Array.from(
    { length: MS_PER_DAY / MS_PER_MINUTE },
    (_, minute) => isWithinHours(hours, minute * MS_PER_MINUTE),
  );
}

/** Whether the rule can match only at times at which its quiet hours hold its alerts back. */
function isAlwaysQuiet(rule: Rule): boolean {
  const { quiet_hours, quiet_emergencies, notify, conditions } = rule;
  const passes = !quiet_emergencies && usesCondition(rule, "emergency", "squawk");
  if (!quiet_hours || notify === false || passes) return false;
  return conditions.some((condition) => {
    if (isGroup(condition) || condition.type !== "time_of_day") return false;
    const quiet = minutesOf(quiet_hours);
    return minutesOf(String(condition.value)).every((holds, minute) => !holds || quiet[minute]);
  });
}

/** Whether the rule accepts either a height or an altitude, as the template "Low over my house" does. */
function fallsBackOnAltitude({ conditions }: Rule): boolean {
  return conditions.some((group) =>
    group.type === "any" &&
    ["height", "altitude"].every((wanted) => group.conditions.some(({ type }) => type === wanted))
  );
}

/**
 * What the rule lacks. Having no destination at all is left to `hasNowhereToSend`, so that a list of rules can say it
 * once.
 */
export function lacksOf(rule: Rule, around: Surroundings): Lack[] {
  const { site, loaded, isInFirstWeek } = around;
  const comparisons = comparisonsIn(rule.conditions);
  const firsts = valuesOf(rule, "first_seen");
  const usesStation = comparisons.some(({ type, latitude }) =>
    (type === "distance" || type === "approaching") && latitude === undefined
  );
  const usesElevation = comparisons.some(({ type, elevation }) =>
    type === "height" && elevation === undefined
  );
  const usesAircraft = firsts.includes("type") ||
    usesCondition(
      rule,
      "military",
      "aircraft_type_designator",
      "aircraft_registration",
      "aircraft_powerplant_count",
    );
  const usesOperators = firsts.includes("operator") || usesCondition(rule, "operator_airline_designator");
  const lacks: (Lack | false | undefined)[] = [
    usesStation && site.station === null && {
      what: "the station's position",
      message: site.role === "standalone"
        ? "the station's position is not set, so no distance from it can be measured"
        : "the position of home is not set, so distances are known only for receivers that have a position",
      part: "position",
    },
    usesElevation && site.elevation_ft === null && {
      what: "the station's elevation",
      message: `the station's elevation is not set, so ${
        fallsBackOnAltitude(rule)
          ? "the rule goes by the altitude alone"
          : "no height above the ground is known"
      }`,
      part: "position",
    },
    usesAircraft && loaded?.has("aircraft") === false && {
      what: "aircraft data",
      message: "no aircraft data is loaded, so types, registrations and what is military are not known",
      part: "reference",
    },
    usesOperators && loaded?.has("operators") === false &&
    {
      what: "airline data",
      message: "no airline data is loaded, so airlines are not known",
      part: "reference",
    },
    firsts.length > 0 && isInFirstWeek && {
      what: "a first week of flights",
      message: `nothing counts as never seen before until the archive goes back ${FIRST_WEEK_DAYS} days`,
    },
    isAlwaysQuiet(rule) && {
      what: "hours that are not quiet",
      message: "the quiet hours cover the rule's whole time of day, so its alerts are held back",
    },
    ...missingNames(rule, around).map(({ kind, message }) => ({ ...NAMED[kind], message })),
  ];
  return lacks.filter((lack): lack is Lack => Boolean(lack));
}

export function hasNowhereToSend({ notify, destinations }: Rule, around: Surroundings): boolean {
  return notify !== false && destinations === undefined && around.destinations?.length === 0;
}
