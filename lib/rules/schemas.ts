/**
 * Describes rules and areas in /api/openapi.json. `checkRule` and `checkArea` do the checking, since the console
 * shares them.
 */
import { z } from "zod";
import { COMING_PASS } from "../protocol/schemas/alert.ts";
import { FLIGHT_SUMMARY } from "../protocol/schemas/flight.ts";
import { exactly, named, objectOf, time } from "../protocol/schemas/named.ts";
import type { Area, Geometry } from "./area.ts";
import { CONDITION_TYPES, type ConditionType } from "./condition_types.ts";
import type { DailyRate, DryRunMatch, DryRunResult, ImportResult, SavedRule } from "./replies.ts";
import { type Comparison, type Condition, type Group, GROUP_TYPES, type Rule } from "./rule.ts";

const comparisonFields = () => ({
  type: z.enum(Object.keys(CONDITION_TYPES) as ConditionType[]),
  operator: z.enum(["equals", "minimum", "maximum", "in_list", "not_in_list"]),
  value: z.union([z.string(), z.array(z.string())]),
  latitude: z.number().optional().describe("For distance and approaching: the point to measure from"),
  longitude: z.number().optional(),
  within_seconds: z.number().optional().describe("For approaching: how far to look ahead (default: 60)"),
  elevation: z.number().optional().describe("For height: the ground, in feet above sea level"),
});

const COMPARISON: z.ZodType<Comparison> = objectOf("Comparison", comparisonFields);

const GROUP: z.ZodType<Group> = objectOf("Group", () => ({
  type: z.enum(GROUP_TYPES),
  conditions: z.array(CONDITION),
}));

const CONDITION: z.ZodType<Condition> = exactly("Condition", () => z.union([COMPARISON, GROUP]));

const ruleFields = () => ({
  identifier: z.string(),
  name: z.string(),
  description: z.string(),
  enabled: z.boolean(),
  force_archive: z.boolean(),
  notify: z.literal(false).optional(),
  destinations: z.array(z.string()).optional().describe("Each is a kind, KIND:MARK, or a destination's name"),
  quiet_hours: z.string().optional().describe("Such as 22:00-07:00, in TIMEZONE"),
  quiet_emergencies: z.literal(true).optional().describe("The quiet hours hold back emergencies too"),
  cooldown_seconds: z.number().optional().describe("The least time between two alerts for one aircraft"),
  conditions: z.array(CONDITION),
});

export const RULE: z.ZodType<Rule> = objectOf("Rule", ruleFields);

export const SAVED_RULE: z.ZodType<SavedRule> = objectOf("SavedRule", () => ({
  ...ruleFields(),
  warnings: z.array(z.string()).optional().describe(
    "The watch lists, rules and destinations that are missing",
  ),
}));

/** A value may be sent as a number or a boolean too. It comes back as text. */
const CONDITION_INPUT: z.ZodType = named("ConditionInput", () =>
  z.union([
    z.object({
      ...comparisonFields(),
      value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
    }),
    z.object({ type: z.enum(GROUP_TYPES), conditions: z.array(CONDITION_INPUT).min(1) }),
  ]));

const ruleDraft = () =>
  z.object(ruleFields()).partial().extend({
    notify: z.boolean().optional(),
    quiet_emergencies: z.boolean().optional(),
    conditions: z.array(CONDITION_INPUT).min(1),
  });

export const RULE_DRAFT: z.ZodType = named("RuleDraft", ruleDraft);

export const RULE_SCHEMA: z.ZodType = named(
  "RuleInput",
  () => ruleDraft().extend({ identifier: z.string(), enabled: z.boolean() }),
);

export const RULES_FILE: z.ZodType = named("RulesFile", () => z.array(RULE_SCHEMA));

const GEOMETRY: z.ZodType<Geometry> = exactly("Geometry", () => {
  const point = z.tuple([z.number().describe("Longitude"), z.number().describe("Latitude")]);
  const line = z.array(point);
  return z.union([
    z.object({ type: z.literal("Polygon"), coordinates: z.array(line) }),
    z.object({ type: z.literal("MultiPolygon"), coordinates: z.array(z.array(line)) }),
    z.object({ type: z.enum(["LineString", "MultiPoint"]), coordinates: line }),
    z.object({ type: z.literal("MultiLineString"), coordinates: z.array(line) }),
    z.object({ type: z.literal("Point"), coordinates: point }),
  ]);
});

const areaProperties = () => ({
  "identifier": z.string(),
  "name": z.string(),
  "locked": z.boolean(),
  "fill": z.string().optional(),
  "fill-opacity": z.number().optional(),
  "stroke": z.string().optional(),
  "stroke-width": z.number().optional(),
  "stroke-opacity": z.number().optional(),
  "marker-color": z.string().optional(),
  "marker-size": z.string().optional(),
  "marker-symbol": z.string().optional(),
});

export const AREA: z.ZodType<Area> = objectOf("Area", () => ({ ...areaProperties(), geometry: GEOMETRY }));

const givenProperties = () => z.object(areaProperties()).partial({ name: true, locked: true });

export const AREA_SCHEMA: z.ZodType = named(
  "AreaInput",
  () => givenProperties().extend({ geometry: GEOMETRY }),
);

export const AREAS_FILE: z.ZodType = named("AreasFile", () =>
  z.object({
    type: z.literal("FeatureCollection"),
    features: z.array(
      z.object({ type: z.literal("Feature"), properties: givenProperties(), geometry: GEOMETRY }),
    ),
  }));

/** A stored rule or area that is not valid. It may have any fields. */
const INVALID_ITEM = named("InvalidItem", () => z.looseObject({ problem: z.string() }));

export const LISTED_RULE: z.ZodType = named("ListedRule", () => z.union([RULE, INVALID_ITEM]));
export const LISTED_AREA: z.ZodType = named("ListedArea", () => z.union([AREA, INVALID_ITEM]));

export const IMPORT_RESULT: z.ZodType<ImportResult> = objectOf("ImportResult", () => ({
  added: z.int(),
  updated: z.int(),
  unchanged: z.int(),
  removed: z.int(),
  total: z.int(),
  warnings: z.array(z.string()),
}));

const DRY_RUN_MATCH: z.ZodType<DryRunMatch> = objectOf("DryRunMatch", () => ({
  flight: FLIGHT_SUMMARY,
  matched_at: time(),
  latitude: z.number().nullable(),
  longitude: z.number().nullable(),
  altitude: z.number().nullable().describe("Barometric, in feet"),
  altitude_msl: z.number().optional().describe("Feet above sea level"),
  closest: COMING_PASS.optional().describe("What `approaching` would have announced"),
  is_untimed: z.literal(true).optional().describe(
    "The record does not say when its squawk or emergency held",
  ),
}));

const DAILY_RATE: z.ZodType<DailyRate> = objectOf("DailyRate", () => ({
  matches: z.number(),
  alerts: z.number().describe("After quiet hours and cool-downs"),
  hours: z.number().describe("How much of the archive the figures rest on"),
}));

export const DRY_RUN_RESULT: z.ZodType<DryRunResult> = objectOf("DryRunResult", () => ({
  matches: z.array(DRY_RUN_MATCH),
  examined: z.int(),
  unreadable: z.int(),
  outlines: z.int().optional().describe("Flights of which only the outline is left, which has no velocities"),
  per_day: DAILY_RATE.nullable().optional().describe(
    "An estimate from the latest week, on the first page only",
  ),
  next: z.string().nullable().describe("The `cursor` with which to go on to older flights"),
}));
