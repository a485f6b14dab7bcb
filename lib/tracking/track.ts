/** Whole tracks: put in time order, rid of copies, and rid of what only hindsight shows to be wrong. */
import { offsetOf, POSITIONS, READINGS, type Series, VELOCITIES } from "../protocol/series.ts";
import {
  pointKey,
  type Tracks,
  tracksOf,
  type UnknownFields,
  wholePositions,
  type WholeTracks,
} from "../protocol/tracks.ts";
import { fillBriefGapsInHeights } from "./height.ts";
import { believableVelocities, wrongAltitudes } from "./hindsight.ts";
import { same } from "./points.ts";
import { changesOnly, endingAt, mergeSteps, STATIONS_SPREAD_US } from "./readings.ts";
import { believableBySource, withoutRetracted } from "./sources.ts";
import { withoutTakenBack } from "./shared_address.ts";
import { repliesAgree } from "./distance.ts";

/** Pieces of tracks, with their points in any order. */
export interface RawTracks {
  positions: readonly Float64Array[];
  velocities: readonly Float64Array[];
  /** For each piece of `positions`. */
  positionDetails?: readonly (Float64Array | undefined)[];
  /** Absent, or with no piece, for a flight that was recorded without readings. */
  readings?: readonly Float64Array[];
}

export function rawTracksOf(pieces: readonly Tracks[]): RawTracks {
  return {
    positions: pieces.map(({ positions }) => positions),
    positionDetails: pieces.map(({ positionDetails }) => positionDetails),
    velocities: pieces.map(({ velocities }) => velocities),
    readings: pieces.flatMap(({ readings }) => readings ? [readings] : []),
  };
}

/** Positions and velocities in one flight. Its JSON then stays below RabbitMQ's 16 MiB even uncompressed. */
export const MAX_FLIGHT_POINTS = 120_000;

/** Bounds the search for copies, since in a burst a whole track can have nearly the same time. */
const POINTS_SEARCHED = 64;

/** A position can lie exactly between two steps, and must round alike whichever arithmetic placed it. */
const TIE_BREAK = 1e-6;

export function concatenate(pieces: readonly Float64Array[]): Float64Array {
  const all = new Float64Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}

function inTimeOrder(values: Float64Array, width: number): Float64Array {
  let at = width;
  while (at < values.length && values[at] >= values[at - width]) at += width;
  if (at >= values.length) return values;
  const starts = Array.from({ length: values.length / width }, (_, index) => index * width)
    .sort((a, b) => values[a] - values[b]);
  return values.map((_, index) => values[starts[Math.floor(index / width)] + index % width]);
}

/** Whether the points at two offsets have the same values. */
function areAlike({ columns }: Series, values: Float64Array, one: number, other: number): boolean {
  for (let field = 1; field <= columns.length; field++) {
    const a = values[one + field];
    const b = values[other + field];
    if (same(a, b)) continue;
    const { mayBeBlank, isOptional } = columns[field - 1];
    if (!isOptional && !(mayBeBlank && Number.isNaN(a + b))) return false;
  }
  return true;
}

function roundColumn(values: Float64Array, offset: number, width: number, steps: number): void {
  for (let at = offset; at < values.length; at += width) {
    values[at] = Math.floor(values[at] * steps + (0.5 + TIE_BREAK)) / steps;
  }
}

/** One series in time order, and rounded as records have it. It may change `values`. */
function sortAndRound({ columns, width }: Series, unsorted: Float64Array): Float64Array {
  const values = inTimeOrder(unsorted, width);
  columns.forEach(({ steps }, index) => roundColumn(values, 1 + index, width, steps));
  return values;
}

/** Moves the points that are no copies to the front, and returns where they end. */
function dropCopies(series: Series, values: Float64Array): number {
  const { width, copyWithinUs } = series;
  let kept = 0;
  for (let at = 0; at < values.length; at += width) {
    const earliest = Math.max(0, kept - POINTS_SEARCHED * width);
    let isCopy = false;
    for (let other = kept - width; other >= earliest && !isCopy; other -= width) {
      if (values[at] - values[other] >= copyWithinUs) break;
      // Nearly all points differ in their first value, which no copy lacks.
      isCopy = !(Math.abs(values[at + 1] - values[other + 1]) > 0) && areAlike(series, values, other, at);
    }
    if (isCopy) continue;
    if (kept < at) { for (let field = 0; field < width; field++) values[kept + field] = values[at + field]; }
    kept += width;
  }
  return kept;
}

/** As `sortAndRound`, and without copies. */
function tidy(series: Series, unsorted: Float64Array): Float64Array {
  const values = sortAndRound(series, unsorted);
  return values.subarray(0, dropCopies(series, values));
}

/** `wasCorrected` says that the tracker took positions back. */
function join(raw: RawTracks): WholeTracks & { wasCorrected: boolean } {
  const copies = raw.positions.map((piece, at) => wholePositions(piece, raw.positionDetails?.[at]));
  const placed = copies.length === 1 ? copies[0] : concatenate(copies);
  const positions = withoutRetracted(placed);
  const readings = withoutTakenBack(concatenate(raw.readings ?? []), READINGS.width, STATIONS_SPREAD_US);
  return {
    positions: tidy(POSITIONS, positions),
    velocities: tidy(VELOCITIES, withoutTakenBack(concatenate(raw.velocities), VELOCITIES.width)),
    readings: mergeSteps(sortAndRound(READINGS, readings)),
    wasCorrected: positions.length < placed.length,
  };
}

export function joinTracks(raw: RawTracks): Tracks {
  return tracksOf(join(raw), Boolean(raw.readings?.length));
}

/** `wasCorrected` says that wrong positions were taken out. */
export function finishWholeTracks(
  raw: RawTracks,
  unknown?: UnknownFields,
): WholeTracks & { wasCorrected: boolean } {
  const joined = join(raw);
  const pieces = believableBySource(joined.positions);
  const positions = pieces.length === 1 ? pieces[0] : inTimeOrder(concatenate(pieces), POSITIONS.width);
  fillBriefGapsInHeights(positions);
  const { readings } = joined;
  const altitude = offsetOf(READINGS, "altitude");
  for (const at of wrongAltitudes(readings, altitude, READINGS.width, repliesAgree)) {
    readings[at + altitude] = NaN;
  }
  const isNeeded = unknown && ((at: number): boolean => unknown.has(pointKey(READINGS, readings, at)));
  return {
    positions,
    velocities: believableVelocities(joined.velocities),
    readings: changesOnly(readings, positions, isNeeded),
    wasCorrected: joined.wasCorrected || positions.length < joined.positions.length,
  };
}

/** `endUs` is the time of the flight's last frame. */
export function finishTracks(raw: RawTracks, endUs = Infinity): Tracks {
  const whole = finishWholeTracks(raw);
  return tracksOf(
    { ...whole, readings: endingAt(whole.readings, endUs).readings },
    Boolean(raw.readings?.length),
  );
}
