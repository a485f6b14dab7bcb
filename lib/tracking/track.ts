/** Whole tracks: put in time order, rid of copies, and rid of what only hindsight shows to be wrong. */
import { POINT_FIELDS, type Tracks } from "../protocol/tracks.ts";
import { believablePositions, believableVelocities } from "./hindsight.ts";
import { SAME_VELOCITY_US } from "./motion.ts";
import { same } from "./points.ts";
import { SAME_POSITION_US } from "./position_finder.ts";

/** Pieces of tracks, with their points in any order. */
export interface RawTracks {
  positions: readonly Float64Array[];
  velocities: readonly Float64Array[];
}

/** Positions and velocities in one flight. Its JSON then stays below RabbitMQ's 16 MiB even uncompressed. */
export const MAX_FLIGHT_POINTS = 120_000;

/** A bound for a burst in which a whole track has nearly one time. */
const POINTS_SEARCHED = 64;

function concatenate(pieces: readonly Float64Array[]): Float64Array {
  const all = new Float64Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  pieces.reduce((at, piece) => (all.set(piece, at), at + piece.length), 0);
  return all;
}

function inTimeOrder(values: Float64Array): Float64Array {
  let at = POINT_FIELDS;
  while (at < values.length && values[at] >= values[at - POINT_FIELDS]) at += POINT_FIELDS;
  if (at >= values.length) return values;
  const starts = Array.from({ length: values.length / POINT_FIELDS }, (_, index) => index * POINT_FIELDS)
    .sort((a, b) => values[a] - values[b]);
  return values.map((_, index) => values[starts[Math.floor(index / POINT_FIELDS)] + index % POINT_FIELDS]);
}

/** Rounds each point's first two values to `stepsA` and `stepsB` to the unit, as records have them. */
function tidy(
  pieces: readonly Float64Array[],
  withinUs: number,
  stepsA: number,
  stepsB: number,
): Float64Array {
  const values = inTimeOrder(concatenate(pieces));
  let kept = 0;
  for (let at = 0; at < values.length; at += POINT_FIELDS) {
    const timeUs = values[at];
    const a = Math.round(values[at + 1] * stepsA) / stepsA;
    const b = Math.round(values[at + 2] * stepsB) / stepsB;
    const c = values[at + 3];
    const earliest = Math.max(0, kept - POINTS_SEARCHED * POINT_FIELDS);
    let isCopy = false;
    for (let other = kept - POINT_FIELDS; other >= earliest && !isCopy; other -= POINT_FIELDS) {
      if (timeUs - values[other] >= withinUs) break;
      // An altitude may have been blanked in one copy and not in the other.
      isCopy = same(values[other + 1], a) && same(values[other + 2], b) &&
        (values[other + 3] === c || Number.isNaN(values[other + 3] + c));
    }
    if (isCopy) continue;
    values[kept++] = timeUs;
    values[kept++] = a;
    values[kept++] = b;
    values[kept++] = c;
  }
  return values.subarray(0, kept);
}

export function joinTracks({ positions, velocities }: RawTracks): Tracks {
  return {
    positions: tidy(positions, SAME_POSITION_US, 1e6, 1e6),
    velocities: tidy(velocities, SAME_VELOCITY_US, 10, 100),
  };
}

export function finishTracks(raw: RawTracks): Tracks {
  const { positions, velocities } = joinTracks(raw);
  return { positions: believablePositions(positions), velocities: believableVelocities(velocities) };
}
