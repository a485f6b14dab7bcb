/** Outlines for /api/openapi.json. `checkRule` and `checkArea` do the checking, since the console shares them. */
import { z } from "zod";
import { CONDITION_TYPES } from "./condition_types.ts";
import { GROUP_TYPES } from "./rule.ts";

const comparison = z.object({
  type: z.enum(Object.keys(CONDITION_TYPES)),
  operator: z.enum(["equals", "minimum", "maximum", "in_list", "not_in_list"]),
  value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
  latitude: z.number().optional().describe("For distance: the point to measure from"),
  longitude: z.number().optional(),
});

const group = z.object({
  type: z.enum(GROUP_TYPES),
  conditions: z.array(z.looseObject({})).min(1).describe("Comparisons or groups"),
});

export const RULE_SCHEMA: z.ZodType = z.object({
  identifier: z.string(),
  name: z.string().optional(),
  description: z.string().optional(),
  enabled: z.boolean(),
  force_archive: z.boolean().optional(),
  notify: z.boolean().optional(),
  conditions: z.array(z.union([comparison, group])).min(1),
});

export const AREA_SCHEMA: z.ZodType = z.looseObject({
  identifier: z.string(),
  name: z.string().optional(),
  locked: z.boolean().optional(),
  geometry: z.object({ type: z.string(), coordinates: z.array(z.unknown()) }).describe("GeoJSON"),
});
