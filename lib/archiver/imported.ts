/** What a station heard itself outranks what was imported from another program's tracks of the same flight. Pure. */
import type { Segment } from "../protocol/flight.ts";
import { pointsWhere } from "../protocol/series.ts";
import { type PackedFlight, POINT_FIELDS, tracksOf, wholeTracks } from "../protocol/tracks.ts";
import { OWN_OUTRANKS_US } from "../tracking/sources.ts";
import { spanOf } from "./seams.ts";

/** Makes a function that says whether a time lies in one of the segments that were not imported. */
function heardIn(segments: readonly Segment[]): (timeUs: number) => boolean {
  const spans = segments.filter(({ imported_from }) => !imported_from).map(spanOf);
  return (timeUs) => spans.some(([firstUs, lastUs]) => timeUs >= firstUs && timeUs <= lastUs);
}

/** Sets the count of messages to 0 in each imported segment that repeats what a station heard. */
export function withoutImportedRepeats<One extends Segment>(segments: One[]): One[] {
  if (!segments.some(({ imported_from }) => imported_from)) return segments;
  const wasHeard = heardIn(segments);
  return segments.map((segment) => {
    const [firstUs, lastUs] = spanOf(segment);
    return segment.imported_from && wasHeard((firstUs + lastUs) / 2)
      ? { ...segment, total_messages: 0 }
      : segment;
  });
}

/** The flight without its imported points of the times at which `other` was heard. An imported position may fill a gap. */
export function withoutOutranked(flight: PackedFlight, other: PackedFlight): PackedFlight {
  if (!flight.summary.segments.some(({ imported_from }) => imported_from)) return flight;
  const [isOwn, isOthers] = [heardIn(flight.summary.segments), heardIn(other.summary.segments)];
  let next = 0;
  const fillsGap = (timeUs: number): boolean => {
    while (other.positions[next] < timeUs - OWN_OUTRANKS_US) next += POINT_FIELDS;
    return !(other.positions[next] <= timeUs + OWN_OUTRANKS_US);
  };
  const kept = pointsWhere(
    wholeTracks(flight),
    (timeUs, series) => isOwn(timeUs) || !isOthers(timeUs) || (series === "positions" && fillsGap(timeUs)),
  );
  return { ...flight, positionDetails: undefined, ...tracksOf(kept, flight.readings !== undefined) };
}
