/** What a decoded track adds to the archive. Pure. */
import { spanOf } from "../archiver/seams.ts";
import type { FlightSummary, Segment } from "../protocol/flight.ts";
import { firstUsOf, lastUsOf, type Track, within } from "./decoded/track.ts";

/**
 * Two programs begin and end one flight at slightly different times, so a part this short beside an archived flight
 * is left out.
 */
const EDGE_US = 60e6;

/** The parts of the track that lie outside the aircraft's archived flights, or that give a flight its first positions. */
export function newPartsOf(track: Track, archived: readonly FlightSummary[]): Track[] {
  const parts: Track[] = [];
  // Beside a segment from the same kind of file even a short part is new, because the file has grown since its import.
  const isNews = (part: Track | null, beside: (Segment | undefined)[]): part is Track =>
    part !== null &&
    (lastUsOf(part) - firstUsOf(part) > EDGE_US ||
      beside.every((segment) => !segment || segment.imported_from === track.format));
  let [fromUs, before] = [-Infinity, undefined as Segment | undefined];
  for (const flight of archived.toSorted((one, other) => spanOf(one)[0] - spanOf(other)[0])) {
    const [firstUs, lastUs] = spanOf(flight);
    const part = within(track, fromUs, firstUs - 1);
    if (isNews(part, [before, flight.segments[0]])) parts.push(part);
    const inside = flight.position_sources?.length === 0 && within(track, firstUs, lastUs);
    if (inside && inside.series.positions.length > 0) parts.push({ ...inside, beginsAnew: false, end: null });
    if (lastUs >= fromUs) {
      [fromUs, before] = [
        lastUs + 1,
        flight.segments.find((segment) => spanOf(segment)[1] === lastUs),
      ];
    }
  }
  const rest = within(track, fromUs, Infinity);
  return isNews(rest, [before]) ? [...parts, rest] : parts;
}
