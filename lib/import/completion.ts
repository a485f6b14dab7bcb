/** What a flight from decoded data gains before it is stored: reference data, and the rules that it matches. */
import type { Position } from "../protocol/flight.ts";
import { type PackedFlight, unpackPositions } from "../protocol/tracks.ts";
import { withMissingFacts } from "../reference/airframe.ts";
import { gainsOf } from "../reference/gains.ts";
import type { Reference } from "../reference/lookup.ts";
import type { Home } from "../rules/home.ts";
import { rulesMatchedBy } from "../rules/replay.ts";
import type { RuleSet } from "../rules/rule_set.ts";

/** Details of the airframe that the file gives are kept only where the reference data has none. */
export async function completed(
  flight: PackedFlight,
  reference: Reference,
  ruleSet: RuleSet,
  home: Home,
): Promise<PackedFlight> {
  const { registration, type_designator, manufacturer_model, military, ...broadcast } =
    flight.summary.aircraft;
  const bare = { ...flight.summary, aircraft: broadcast };
  let positions: Position[] | undefined;
  const track = (): Promise<Position[]> =>
    Promise.resolve(positions ??= unpackPositions(flight.positions, flight.positionDetails));
  const [gains] = await gainsOf([{ summary: bare }], reference, { rough: track, whole: track });
  const summary = { ...bare, ...gains };
  summary.aircraft = withMissingFacts(summary.aircraft, {
    registration,
    type_designator,
    manufacturer_model,
    military,
  });
  const rules = rulesMatchedBy({ ...flight, summary }, ruleSet, home);
  summary.matched_rules = rules.map(({ identifier }) => identifier);
  summary.force_archive = rules.some(({ force_archive }) => force_archive);
  return { ...flight, summary };
}
