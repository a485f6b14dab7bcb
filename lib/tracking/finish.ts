/** A whole flight from its summary and the pieces of its tracks, with the fields of the summary that follow from the tracks. */
import type { FlightSummary } from "../protocol/flight.ts";
import { POSITION_SOURCES, Source } from "../protocol/radio.ts";
import * as fromSeries from "../protocol/series.ts";
import { parseTime } from "../protocol/time.ts";
import {
  type PackedFlight,
  packReadings,
  type Tracks,
  tracksOf,
  type UnknownFields,
  unpackReadings,
  type WholeTracks,
} from "../protocol/tracks.ts";
import { endingAt } from "./readings.ts";
import { withinPositions } from "./reception.ts";
import { finishWholeTracks, type RawTracks } from "./track.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { offsetOf, POSITIONS, READINGS, VELOCITIES } = fromSeries;

const SOURCE = offsetOf(POSITIONS, "source");
const SPEED = offsetOf(VELOCITIES, "velocity");

/** Widens `range`, which is the least and the greatest value so far, by the known values of one column. */
function widen(range: Float64Array, values: Float64Array, offset: number, width: number): void {
  for (let at = offset; at < values.length; at += width) {
    if (!Number.isFinite(values[at])) continue;
    if (values[at] < range[0]) range[0] = values[at];
    if (values[at] > range[1]) range[1] = values[at];
  }
}

function altitudeRange(tracks: WholeTracks): Pick<FlightSummary, "min_altitude" | "max_altitude"> {
  const range = Float64Array.of(Infinity, -Infinity);
  for (const series of [POSITIONS, READINGS]) {
    widen(range, tracks[series.name], offsetOf(series, "altitude"), series.width);
  }
  const [min_altitude, max_altitude] = range;
  return min_altitude <= max_altitude ? { min_altitude, max_altitude } : {};
}

/** The highest speed that three reports in a row reach, so that one wrong report cannot set it. -Infinity for none. */
function topSpeedKt(velocities: Float64Array): number {
  let earlierKt = NaN, lastKt = NaN, topKt = -Infinity;
  for (let at = SPEED; at < velocities.length; at += VELOCITIES.width) {
    if (Number.isNaN(velocities[at])) continue;
    const heldKt = Math.min(earlierKt, lastKt, velocities[at]);
    if (heldKt > topKt) topKt = heldKt;
    earlierKt = lastKt;
    lastKt = velocities[at];
  }
  return topKt;
}

function sourceMaskOf(positions: Float64Array): number {
  let mask = 0;
  for (let at = SOURCE; at < positions.length; at += POSITIONS.width) {
    mask |= 1 << (positions[at] || Source.ADSB);
  }
  return mask;
}

function sourcesOf(positions: Float64Array): FlightSummary["position_sources"] {
  const mask = sourceMaskOf(positions);
  return POSITION_SOURCES.filter((_, index) => mask & 1 << index);
}

/** A finished flight's tracks, with its pending reading back among the others, to be finished again. */
export function reopened(flight: PackedFlight): Tracks {
  const { readings, summary: { pending_reading } } = flight;
  if (!readings || !pending_reading) return flight;
  return { ...flight, readings: Float64Array.from([...readings, ...packReadings([pending_reading])]) };
}

/**
 * Cleans the tracks, and fills in the summary's extremes and sources, unless the flight was recorded without
 * readings.
 */
export function finishFlight<Summary extends FlightSummary>(
  given: Summary,
  raw: RawTracks,
  unknownFields?: UnknownFields,
): PackedFlight & { summary: Summary } {
  const tracks = finishWholeTracks(raw, unknownFields);
  const { readings, pending } = endingAt(tracks.readings, parseTime(given.last_message));
  const hasReadings = Boolean(raw.readings?.length);
  const summary = { ...given };
  if (hasReadings) {
    delete summary.min_altitude;
    delete summary.max_altitude;
    delete summary.max_velocity;
    delete summary.pending_reading;
    if (pending.length > 0) [summary.pending_reading] = unpackReadings(pending, unknownFields);
    const max_velocity = topSpeedKt(tracks.velocities);
    Object.assign(summary, altitudeRange(tracks), max_velocity >= 0 && { max_velocity }, {
      position_sources: sourcesOf(tracks.positions),
    });
  }
  if (tracks.positions.length > 0) delete summary.needs_station;
  if (tracks.wasCorrected && summary.reception) {
    summary.reception = summary.reception.map((one) => withinPositions(one, tracks.positions));
  }
  return {
    summary,
    ...tracksOf({ ...tracks, readings }, hasReadings),
    ...unknownFields?.size ? { unknownFields } : {},
  };
}
