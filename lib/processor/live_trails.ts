/** The last minutes of every flight in progress, thinned for the map. The work does not grow with a flight's length. */
import { type Trail, TRAIL_GAP_SECONDS, TRAIL_SECONDS, TRAIL_STEP_SECONDS } from "../protocol/console.ts";
import { offsetOf, POSITIONS } from "../protocol/series.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import { DETAIL_FIELDS, ON_GROUND_FT, POINT_FIELDS, rounded, type Tracks } from "../protocol/tracks.ts";
import { slicer } from "../runtime/wait.ts";
import type { Flight } from "../tracking/flight.ts";
import { finishWholeTracks, rawTracksOf } from "../tracking/track.ts";
import type { Processor } from "./processor.ts";

/** The points of one reply. In a busy sky they lie further apart. */
const MAX_POINTS = 40_000;
const DEGREE_STEPS = 1e5;
const ALTITUDE_MSL = offsetOf(POSITIONS, "altitude_msl");
const NO_VELOCITIES = new Float64Array(0);

/** The positions of a piece from a time on, without the piece's other series. */
function positionsFrom({ positions, positionDetails }: Tracks, fromUs: number): Tracks {
  let first = 0;
  while (positions[first * POINT_FIELDS] < fromUs) first++;
  return {
    positions: positions.subarray(first * POINT_FIELDS),
    positionDetails: positionDetails?.subarray(first * DETAIL_FIELDS),
    velocities: NO_VELOCITIES,
  };
}

/** Oldest first, and back to the latest gap at most. */
function pointsOf(processor: Processor, { key, motion }: Flight, stepSeconds: number): Trail["points"] {
  const fromUs = motion.latest.positionUs - TRAIL_SECONDS * US_PER_SECOND;
  const { unsaved } = motion;
  const saved = unsaved.positions[0] <= fromUs ? [] : processor.store.trackPiecesSince(key, fromUs);
  const pieces = [...saved, unsaved].map((piece) => positionsFrom(piece, fromUs));
  const { positions } = finishWholeTracks(rawTracksOf(pieces));
  const points: Trail["points"] = [];
  let [keptSeconds, laterSeconds] = [Infinity, NaN];
  for (let at = positions.length - POSITIONS.width; at >= 0; at -= POSITIONS.width) {
    const seconds = Math.floor(positions[at] / US_PER_SECOND);
    if (laterSeconds - seconds > TRAIL_GAP_SECONDS) break;
    laterSeconds = seconds;
    if (keptSeconds - seconds < stepSeconds) continue;
    keptSeconds = seconds;
    const [latitude, longitude, altitudeFt] = positions.subarray(at + 1, at + POINT_FIELDS);
    const knownFt = Number.isNaN(altitudeFt) ? positions[at + ALTITUDE_MSL] : altitudeFt;
    const altitude = altitudeFt === ON_GROUND_FT ? "ground" : rounded(knownFt, 1);
    points.push([seconds, rounded(latitude, DEGREE_STEPS)!, rounded(longitude, DEGREE_STEPS)!, altitude]);
  }
  return points.reverse();
}

/** Works in short slices, between which the processor goes on recording. */
export async function liveTrailsOf(processor: Processor): Promise<Trail[]> {
  const flights = processor.liveFlights().filter(({ latitude }) => !Number.isNaN(latitude));
  const stepSeconds = Math.max(TRAIL_STEP_SECONDS, TRAIL_SECONDS * flights.length / MAX_POINTS);
  const trails: Trail[] = [];
  const pause = slicer();
  for (const flight of flights) {
    const points = flight.open ? pointsOf(processor, flight, stepSeconds) : [];
    if (points.length > 0) trails.push({ icao_hex: flight.icaoHex, points });
    await pause();
  }
  return trails;
}
