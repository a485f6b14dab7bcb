import { type Coordinates, formatAddress } from "../../../lib/protocol/frame.ts";
import { travel } from "../../../lib/protocol/sphere.ts";
import { FIRST_KINDS } from "../../../lib/rules/condition_types.ts";
import type { Condition } from "../../../lib/rules/rule.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { DEFAULT_CENTRE } from "../../../lib/simulator/traffic.ts";
import type { RoleProcess } from "../../support/process.ts";

/** Uneven rings of 24 points, a few miles across, all over the sky. */
function makeAreas(random: Random, areas: number): object {
  const features = Array.from({ length: areas }, (_, index) => {
    const middle = travel(DEFAULT_CENTRE, random.between(0, 360), random.between(0, 120));
    const ring = Array.from({ length: 24 }, (_, corner) => travel(middle, corner * 15, random.between(3, 6)))
      .map(({ longitude, latitude }) => [longitude, latitude]);
    return {
      type: "Feature",
      properties: { identifier: `area${index}`, name: `Area ${index}` },
      geometry: { type: "Polygon", coordinates: [[...ring, ring[0]]] },
    };
  });
  return { type: "FeatureCollection", features };
}

/** A quarter of them watch an identity, and the others depend on values that change with every position. */
function makeRules(random: Random, rules: number, areas: number): object[] {
  const is = (type: string, operator: string, value: string | number): Condition =>
    ({ type, operator, value: String(value) }) as Condition;
  const area = (): Condition => is("area", "equals", `area${random.integer(0, areas - 1)}`);
  const below = (): Condition => is("altitude", "maximum", random.integer(10, 120) * 100);
  const low = (): Condition => is("height", "maximum", random.integer(10, 120) * 100);
  const place = (): Coordinates => travel(DEFAULT_CENTRE, random.between(0, 360), random.between(0, 120));
  const kinds: (() => Condition[])[] = [
    () => [is("aircraft_icao_hex", "equals", formatAddress(random.integer(0x380000, 0x43ffff)))],
    () => [is("ident", "equals", `${random.pick(["BAW", "DLH", "AFR"])}${random.integer(10, 999)}*`)],
    () => [is("squawk", "equals", random.integer(0o1000, 0o7777).toString(8))],
    () => [is("aircraft_registration", "equals", `N${random.integer(100, 99_999)}`), below()],
    () => [area(), below()],
    () => [{ ...is("distance", "maximum", random.integer(1, 5)), ...place() }, below()],
    () => [
      is("vertical_speed", "maximum", -random.integer(25, 60) * 100),
      is("velocity", "minimum", 250),
      below(),
    ],
    () => [{ type: "any", conditions: [area(), area()] }, is("heading", "equals", "340,20")],
    () => [{ ...is("approaching", "maximum", "1 km"), ...place() }],
    () => [{ ...is("approaching", "maximum", "2 km"), ...place(), within_seconds: 120 }, low()],
    () => [area(), low()],
    () => [is("first_seen", "equals", random.pick(FIRST_KINDS)), area()],
    () => [
      is("time_of_day", "equals", `12:${random.integer(1, 20).toString().padStart(2, "0")}-18:00`),
      area(),
    ],
    () => [is("position_source", "equals", "mlat"), below()],
    () => [is("acas_ra", "equals", "true"), below()],
  ];
  return Array.from({ length: rules }, (_, index) => ({
    identifier: `rule${index}`,
    name: `Rule ${index}`,
    description: "",
    enabled: true,
    conditions: kinds[index % kinds.length](),
  }));
}

/** Gives a role so many areas and rules, which are the same at every call, and waits until the rules apply. */
export async function loadRuleBook(role: RoleProcess, rules: number, areas: number): Promise<void> {
  const random = new Random(1);
  await role.json("/api/areas/import", "POST", makeAreas(random, areas));
  await role.json("/api/rules/import", "POST", makeRules(random, rules, areas));
  await role.untilStatus("the rules to apply", ({ gauges }) => gauges.rules_active === rules);
}
