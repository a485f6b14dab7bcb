/** A flight's take-offs, landings, touch-and-goes and go-arounds, and the origin and destination that they show. */
import { isDeepStrictEqual } from "node:util";
import {
  type Aircraft,
  type FlightSummary,
  isVehicleOrObstacle,
  type Movement,
  type Position,
} from "../../protocol/flight.ts";
import { parseTime } from "../../protocol/time.ts";
import { type PackedFlight, unpackPositions } from "../../protocol/tracks.ts";
import { endsOf } from "../enrichment.ts";
import type { Lookups, Reference } from "../lookup.ts";
import type { Runway } from "../runways.ts";
import { movementsIn } from "./judge.ts";
import { heightFtOf } from "./slopes.ts";
import { HIGHEST_MOVEMENT_FT, type Valley, valleysOf } from "./valleys.ts";

/** No runway further than this from a valley's bottom, or further below, comes into question. */
const [REACH_M, REACH_FT] = [9_000, 2_000];

/** False where the summary alone shows that the flight made no movement. */
export function mayHaveMovements({ aircraft, min_altitude = 0 }: FlightSummary): boolean {
  return min_altitude < HIGHEST_MOVEMENT_FT && !isVehicleOrObstacle(aircraft);
}

async function runwaysAt({ descent, ground, climb }: Valley, lookups: Lookups): Promise<Runway[]> {
  const bottom = [descent.at(-1), ground[0], ground.at(-1), climb.at(-1)].filter((sample) =>
    sample !== undefined
  );
  return (await lookups.runwaysNear(bottom)).filter((runway) =>
    bottom.some((sample) => runway.distanceM(sample) <= REACH_M && !(heightFtOf(sample, runway) > REACH_FT))
  );
}

/**
 * Whether a flight's whole track can show more than the movements that the flight has, as far as its path tells. A path
 * shows where a flight landed, but not always how.
 */
export async function mayGainMovements(
  { aircraft, movements }: FlightSummary,
  path: readonly Position[],
  lookups: Lookups,
): Promise<boolean> {
  if (movements) {
    return (await findMovements(aircraft, path, lookups)).some(({ airport, runway }) =>
      !movements.some((known) => known.airport === airport && (!runway || known.runway === runway))
    );
  }
  for (const valley of valleysOf(path)) if ((await runwaysAt(valley, lookups)).length > 0) return true;
  return false;
}

/** What today's runways show, and the earlier movements at airports of which they show nothing, such as a closed one. */
export function withEarlier(found: Movement[], earlier: readonly Movement[] = []): Movement[] {
  const kept = earlier.filter(({ airport }) => !found.some((movement) => movement.airport === airport));
  return [...found, ...kept].sort((one, other) => parseTime(one.timestamp) - parseTime(other.timestamp));
}

/** The movements that a track shows, in time order. */
export async function findMovements(
  { emitter_category }: Aircraft,
  positions: readonly Position[],
  lookups: Lookups,
): Promise<Movement[]> {
  const movements: Movement[] = [];
  for (const valley of valleysOf(positions)) {
    const runways = await runwaysAt(valley, lookups);
    if (runways.length > 0) movements.push(...movementsIn(valley, runways, emitter_category === "A7"));
  }
  return movements;
}

/** The origin is null unless the first movement is a take-off, and the destination is null unless the last is a landing. */
export function airportsOf(movements: readonly Movement[]): Pick<FlightSummary, "origin" | "destination"> {
  const [first, last] = [movements[0], movements.at(-1)];
  return {
    origin: first?.kind === "takeoff" ? first.airport : null,
    destination: last?.kind === "landing" ? last.airport : null,
  };
}

/**
 * The flight with the movements of its whole track, or the same object when nothing changes. Where the flight was seen
 * to take off or to land outranks a route list.
 */
export function withMovements(flight: PackedFlight, reference: Reference): Promise<PackedFlight> {
  const { movements: before = [], ...summary } = flight.summary;
  if (!mayHaveMovements(summary)) return Promise.resolve(flight);
  return reference.ask(async (lookups) => {
    if (!lookups.has("runways")) return flight;
    const positions = unpackPositions(flight.positions, flight.positionDetails);
    const movements = await findMovements(summary.aircraft, positions, lookups);
    const seen = airportsOf(movements);
    const endOf = async (end: "origin" | "destination"): Promise<string | null> => {
      // What a part of the track showed need not hold for the whole, as when a lost aircraft turns out to go around.
      const wasSeen = before.some(({ airport }) => airport === summary[end]);
      if (seen[end] !== null || !wasSeen) return seen[end] ?? summary[end];
      const ident = summary.ident ?? "";
      return endsOf((await lookups.routes([ident])).get(ident), positions)?.[end] ?? null;
    };
    const ends = { origin: await endOf("origin"), destination: await endOf("destination") };
    const found = { ...summary, ...ends, ...movements.length > 0 && { movements } };
    return isDeepStrictEqual(found, flight.summary) ? flight : { ...flight, summary: found };
  });
}
