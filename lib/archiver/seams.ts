/**
 * Where one aircraft's segments part into flights. The answer depends only on which segments there are, and not on
 * which processor made them or in what order they came. Pure.
 */
import {
  type EndReason,
  type FlightSummary,
  type Segment,
  SEGMENT_SUMMARY_FIELDS,
  type SegmentSummary,
} from "../protocol/flight.ts";
import { offsetOf, POSITIONS } from "../protocol/series.ts";
import { parseTime } from "../protocol/time.ts";
import { ON_GROUND_FT, type PackedFlight, POINT_FIELDS } from "../protocol/tracks.ts";
import { FRAMES_TO_BE_AIRBORNE } from "../tracking/motion.ts";

/** A station that missed a change of callsign can go on under the old one for about this long. */
const OVERRUN_US = 60e6;
const ALTITUDE = offsetOf(POSITIONS, "altitude");

/** A turnaround or a size cap. */
export interface Seam {
  atUs: number;
  /** The callsigns show a turnaround here, whether or not a segment states one. */
  isTurnaround: boolean;
}

export function spanOf(
  record: { first_message: string; last_message: string },
): [firstUs: number, lastUs: number] {
  return [parseTime(record.first_message), parseTime(record.last_message)];
}

/** Whether a flight that ended for this reason is followed by a seam. */
export function endsAtSeam(reason: EndReason | null): boolean {
  return reason === "turnaround" || reason === "size_cap";
}

/** The record's segments, each with a summary of its own. A segment that has none is given the record's summary. */
export function describedSegments(record: FlightSummary): (Segment & { summary: SegmentSummary })[] {
  const fields = SEGMENT_SUMMARY_FIELDS.filter((field) => record[field] !== undefined);
  const summary = Object.fromEntries(fields.map((field) => [field, record[field]])) as SegmentSummary;
  return record.segments.map((segment) => ({ ...segment, summary: segment.summary ?? summary }));
}

/** Whether the aircraft was seen to fly in that span. Some transponders send a stray airborne frame while they taxi. */
function flewBetween(flights: readonly PackedFlight[], fromUs: number, toUs: number): boolean {
  return flights.some(({ positions }) => {
    let inARow = 0;
    for (let at = 0; at < positions.length && positions[at] < toUs; at += POINT_FIELDS) {
      inARow = positions[at] > fromUs && positions[at + ALTITUDE] !== ON_GROUND_FT ? inARow + 1 : 0;
      if (inARow >= FRAMES_TO_BE_AIRBORNE) return true;
    }
    return false;
  });
}

/**
 * The callsign with which the segment began on the ground. Older records lack `ground_ident`, so their first position
 * decides.
 */
function groundIdentOf(segment: Segment, { summary, positions }: PackedFlight): string | null {
  if (segment.ground_ident !== undefined) return segment.ground_ident;
  const [firstUs, lastUs] = spanOf(segment);
  let at = 0;
  while (positions[at] < firstUs) at += POINT_FIELDS;
  const beginsOnGround = positions[at] <= lastUs && positions[at + ALTITUDE] === ON_GROUND_FT;
  return beginsOnGround ? (segment.summary ?? summary).ident : null;
}

/** The seams among the records' segments, in order. `ttlUs` is the silence that ends a flight anyway. */
export function seamsAmong(flights: readonly PackedFlight[], ttlUs: number): Seam[] {
  const segments = flights.flatMap((flight) =>
    describedSegments(flight.summary).map((segment) => {
      const [firstUs, lastUs] = spanOf(segment);
      return { segment, firstUs, lastUs, groundIdent: groundIdentOf(segment, flight) };
    })
  ).sort((a, b) => a.lastUs - b.lastUs);
  const stated = segments.flatMap(({ segment }) => [segment.not_before, segment.not_after])
    .flatMap((time) => time ? [{ atUs: parseTime(time), newIdent: null }] : []);
  const possible = segments.flatMap(({ firstUs, groundIdent }) =>
    groundIdent ? [{ atUs: firstUs, newIdent: groundIdent }] : []
  );

  const seams: Seam[] = [];
  for (const { atUs, newIdent } of [...possible, ...stated].sort((a, b) => a.atUs - b.atUs)) {
    const sinceUs = seams.at(-1)?.atUs ?? -Infinity;
    if (newIdent === null) {
      // Two stations, or two processors, see the same turnaround at slightly different times.
      const isRepeat = atUs - sinceUs <= Math.max(ttlUs, OVERRUN_US) && !flewBetween(flights, sinceUs, atUs);
      if (!isRepeat) seams.push({ atUs, isTurnaround: false });
      continue;
    }
    const oldIdent = segments.findLast(({ segment, firstUs, lastUs }) =>
      firstUs < atUs && lastUs > sinceUs && (lastUs <= atUs + OVERRUN_US || segment.not_after) &&
      segment.summary.ident
    )?.segment.summary.ident;
    if (oldIdent && oldIdent !== newIdent && flewBetween(flights, sinceUs, atUs)) {
      seams.push({ atUs, isTurnaround: true });
    }
  }
  return seams;
}

/**
 * How many of the seams lie before the segment. The segment's middle decides, since a segment can run a little past a
 * seam.
 */
export function sideOf(segment: Segment, seams: readonly Seam[]): number {
  const [firstUs, lastUs] = spanOf(segment);
  return seams.filter(({ atUs }) => atUs <= (firstUs + lastUs) / 2).length;
}
