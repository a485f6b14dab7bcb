/**
 * What the archive should hold once a segment has been added to the records around it. The segment can join records,
 * and it can show a turnaround within one, which is then cut in two. Pure.
 */
import { isDeepStrictEqual } from "node:util";
import type { FlightSummary, Segment } from "../protocol/flight.ts";
import { pointsWhere } from "../protocol/series.ts";
import { formatTime } from "../protocol/time.ts";
import { type PackedFlight, tracksOf, wholeTracks } from "../protocol/tracks.ts";
import { finishFlight, reopened } from "../tracking/finish.ts";
import { rawTracksOf } from "../tracking/track.ts";
import { describedSegments, endsAtSeam, type Seam, seamsAmong, sideOf, spanOf } from "./seams.ts";
import {
  areNear,
  includesAllOf,
  joinSummaries,
  shareASegment,
  stitch,
  timeOfItem,
  ttlUsOf,
  withoutFrames,
  withSegments,
} from "./stitch.ts";

export interface Assembled {
  /** When the stored record stays unchanged, this is the same object as `replaces`. */
  flight: PackedFlight;
  /** The stored record whose ID and key the flight keeps. Null for a new record. */
  replaces: PackedFlight | null;
  /** Other stored records, whose IDs are now those of segments of the flight. */
  absorbs: PackedFlight[];
}

/** The segments of one record that lie between the same two seams. */
interface Piece {
  flight: PackedFlight;
  /** How many seams lie before the piece. */
  side: number;
  /** The stored record whose ID this piece carries. */
  stored: PackedFlight | null;
}

/**
 * The flights that `incoming` and the records near it make, in the order in which to write them. `stored` has the
 * record that was stored first in front.
 */
export function assemble(
  incoming: PackedFlight,
  stored: readonly PackedFlight[],
  fallbackTtlSeconds: number,
): Assembled[] {
  const found = new Set(
    stored.filter(({ summary }) => areNear(summary, incoming.summary, fallbackTtlSeconds)),
  );
  // A record that is left over from an earlier stitch can lie further off, and can lead on to the record whose key a
  // cut will give to a new flight. So records that share a segment are added too. The loop also visits the records it
  // adds.
  for (const { summary } of found) {
    for (const other of stored) if (shareASegment(summary, other.summary)) found.add(other);
  }
  const neighbours = stored.filter((record) => found.has(record));
  if (neighbours.length === 0) return [{ flight: incoming, replaces: null, absorbs: [] }];
  const ttlUs = ttlUsOf(incoming.summary, fallbackTtlSeconds);
  const seams = seamsAmong([incoming, ...neighbours], ttlUs);
  const ranked = neighbours.flatMap((record) => piecesOf(record, seams, record));
  const left = [...piecesOf(incoming, seams, null), ...ranked];
  const segments = left.flatMap(({ flight }) => flight.summary.segments);

  const assembled: Assembled[] = [];
  while (left.length > 0) {
    const { flight, pieces } = joinFirstWithOthers(left, fallbackTtlSeconds);
    const records = ranked.flatMap((piece) => pieces.includes(piece) && piece.stored ? [piece.stored] : []);
    // A record that is left over from an earlier stitch never wins, since its writer may be about to delete it.
    const isWithinAnother = (record: PackedFlight): boolean =>
      records.some((other) =>
        includesAllOf(other.summary, record.summary) && !includesAllOf(record.summary, other.summary)
      );
    const replaces = records.find((record) => !isWithinAnother(record)) ?? null;
    const [{ side }] = pieces;
    const earlier = segments.filter((segment) => sideOf(segment, seams) < side);
    const named = { ...flight.summary, _id: (replaces ?? flight).summary._id };
    const summary = marked(withoutFramesOf(named, earlier), seams, side, ttlUs);
    const isAsStored = replaces !== null && isDeepStrictEqual(summary, replaces.summary);
    assembled.push({
      flight: isAsStored ? replaces : { ...flight, summary },
      replaces,
      absorbs: records.filter((record) => record !== replaces),
    });
  }
  return inWritingOrder(assembled);
}

/** A record that gives up a segment comes after the one that gains it, so a crash between the two loses nothing. */
function inWritingOrder(flights: Assembled[]): Assembled[] {
  const has = (flight: PackedFlight | null, id: string): boolean =>
    flight?.summary.segments.some((segment) => segment.id === id) ?? false;
  const givesTo = (one: Assembled, other: Assembled): boolean =>
    one !== other &&
    other.flight.summary.segments.some(({ id }) => has(one.replaces, id) && !has(other.replaces, id));
  const ordered: Assembled[] = [];
  while (flights.length > 0) {
    const ready = flights.findIndex((one) => !flights.some((other) => givesTo(one, other)));
    ordered.push(...flights.splice(Math.max(0, ready), 1));
  }
  return ordered;
}

/** Takes the first piece out of `left`, with every other piece of the same flight for which a record has room. */
function joinFirstWithOthers(
  left: Piece[],
  fallbackTtlSeconds: number,
): { flight: PackedFlight; pieces: Piece[] } {
  const first = left.shift()!;
  const pieces = [first];
  let { flight } = first;
  // A record that has the segment already comes first, so that the segment is never put into a second one.
  const sharesSegment = (piece: Piece): number =>
    Number(shareASegment(piece.flight.summary, first.flight.summary));
  const others = left.filter(({ side }) => side === first.side).sort((a, b) =>
    sharesSegment(b) - sharesSegment(a)
  );
  for (const other of others) {
    if (!areNear(other.flight.summary, flight.summary, fallbackTtlSeconds)) continue;
    const holdsAll = pieces.length > 1 && includesAllOf(flight.summary, other.flight.summary);
    const joined = holdsAll ? flight : stitch(other.flight, flight);
    if (!joined) continue;
    flight = joined;
    pieces.push(...left.splice(left.indexOf(other), 1));
  }
  return { flight, pieces };
}

/** Cuts the record at the seams. `stored` is the record itself when that is in the archive, and otherwise null. */
function piecesOf(record: PackedFlight, seams: readonly Seam[], stored: PackedFlight | null): Piece[] {
  const { summary } = record;
  const sides = [...Map.groupBy(describedSegments(summary), (segment) => sideOf(segment, seams))]
    .sort(([a], [b]) => a - b);
  if (sides.length === 1) return [{ flight: record, side: sides[0][0], stored }];
  const startsUs = sides.map(([, segments]) => Math.min(...segments.map((segment) => spanOf(segment)[0])));
  const named = Math.max(0, sides.findIndex(([, segments]) => segments.some(({ id }) => id === summary._id)));
  const whole = wholeTracks(reopened(record));
  return sides.map(([side, segments], index) => {
    const isWithin = (timeUs: number): boolean =>
      (index === 0 || timeUs >= startsUs[index]) && !(timeUs >= startsUs[index + 1]);
    const raw = rawTracksOf([tracksOf(pointsWhere(whole, isWithin), record.readings !== undefined)]);
    const own = summaryOfSegments(withItemsOf(summary, isWithin), segments);
    const _id = index === named ? summary._id : own._id;
    return {
      flight: finishFlight({ ...own, _id }, raw, record.unknownFields),
      side,
      stored: index === named ? stored : null,
    };
  });
}

/** The summary with only those items of its lists that have no time, or a time that `isWithin` accepts. */
function withItemsOf(summary: FlightSummary, isWithin: (timeUs: number) => boolean): FlightSummary {
  const isKept = (item: unknown): boolean => Number.isNaN(timeOfItem(item)) || isWithin(timeOfItem(item));
  const lists = Object.entries(summary).filter(([, value]) => Array.isArray(value));
  return { ...summary, ...Object.fromEntries(lists.map(([name, items]) => [name, items.filter(isKept)])) };
}

/** The summary of some of a record's segments. */
function summaryOfSegments(record: FlightSummary, segments: readonly Segment[]): FlightSummary {
  return segments.map(({ summary, ...segment }): FlightSummary => {
    const { id: _id, first_message, last_message, total_messages, imported_from } = segment;
    const own = { _id, first_message, last_message, total_messages, ...imported_from && { imported_from } };
    return { ...record, ...summary, ...own, segments: [segment] };
  }).reduce(joinSummaries);
}

/**
 * Two processors that get the same batch can put a frame on different sides of a seam. The frame counts on the earlier
 * side.
 */
function withoutFramesOf(flight: FlightSummary, earlier: readonly Segment[]): FlightSummary {
  if (earlier.length === 0) return flight;
  const segments = flight.segments.map((segment) =>
    earlier.reduce((left, { frames = {} }) => withoutFrames(left, (stream) => frames[stream]), segment)
  );
  return withSegments(flight, segments);
}

/**
 * Gives the flight the end that its seams show. A turnaround is written into the segments beside it, as a processor
 * that saw the whole turnaround does, so that the seam still holds when only one of the two flights is at hand.
 */
function marked(flight: FlightSummary, seams: readonly Seam[], side: number, ttlUs: number): FlightSummary {
  const [before, after] = [seams[side - 1], seams[side]] as (Seam | undefined)[];
  if (!before && !after) return flight;
  const segments = describedSegments(flight);
  const last = segments.reduce((latest, segment) =>
    spanOf(segment)[1] >= spanOf(latest)[1] ? segment : latest
  );
  if (before?.isTurnaround) segments[0].not_before ??= formatTime(before.atUs);
  if (after?.isTurnaround && after.atUs - spanOf(last)[1] <= ttlUs) {
    last.not_after ??= formatTime(after.atUs);
    last.summary = { ...last.summary, end_reason: "turnaround" };
  }
  // Only one station's segment needs to have seen the seam.
  const ending = (after && segments.find(({ summary }) => endsAtSeam(summary.end_reason))) ?? last;
  const { summary: _summary, ...only } = last;
  const wasDescribed = flight.segments.every(({ summary }) => summary);
  if (segments.length > 1 && !wasDescribed && !before?.isTurnaround && !after?.isTurnaround) return flight;
  return {
    ...flight,
    end_reason: ending.summary.end_reason,
    segments: segments.length === 1 ? [only] : segments,
  };
}
