/** What reference data says of an airframe, when two sources of it meet. Pure. */
import type { Aircraft } from "../protocol/flight.ts";
import { plainRegistration } from "./registrations.ts";

/**
 * The fields that reference data gives. They are replaced together, so that nothing stays of what a newer load has
 * corrected.
 */
export const LOOKED_UP_FIELDS = [
  "registration",
  "type_designator",
  "manufacturer",
  "manufacturer_model",
  "military",
  "powerplant",
  "data_sources",
];

function differ(one?: string | null, other?: string | null): boolean {
  return Boolean(one && other) && plainRegistration(one!) !== plainRegistration(other!);
}

/**
 * Whether the two describe different airframes. An address can pass to another airframe, and a registration to another
 * owner.
 */
export function disagree(one: Partial<Aircraft>, other: Partial<Aircraft>): boolean {
  return differ(one.registration, other.registration) || differ(one.type_designator, other.type_designator);
}

/** The aircraft with those of the facts that it lacks. Facts about another airframe under the same address add nothing. */
export function withMissingFacts(
  aircraft: Aircraft,
  { military, watchlists, ...facts }: Partial<Aircraft>,
): Aircraft {
  const disagrees = disagree(aircraft, facts);
  // The same registration means the same airframe, even where the sources differ on the type.
  const hasOneRegistration = aircraft.registration && facts.registration &&
    !differ(aircraft.registration, facts.registration);
  if (disagrees && !hasOneRegistration) return aircraft;
  const lists = [...new Set([aircraft.watchlists ?? [], watchlists ?? []].flat())].sort();
  const offered = { ...(disagrees ? {} : facts), military: military || undefined };
  const missing = Object.entries(offered).filter(([name, value]) =>
    value !== undefined && (aircraft[name] ?? "") === ""
  );
  const gained: Aircraft = { ...aircraft, ...Object.fromEntries(missing) };
  if (watchlists?.length) gained.watchlists = lists;
  return gained;
}

/** The aircraft as it was heard, with the airframe of `source` in place of its own. */
export function withAirframeOf(source: Aircraft, aircraft: Aircraft): Aircraft {
  const isOfAirframe = ([name]: [string, unknown]): boolean =>
    LOOKED_UP_FIELDS.includes(name) || name === "watchlists";
  return Object.fromEntries([
    ...Object.entries(aircraft).filter((field) => !isOfAirframe(field)),
    ...Object.entries(source).filter(isOfAirframe),
  ]) as Aircraft;
}
