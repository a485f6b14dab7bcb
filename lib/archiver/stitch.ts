/** When two records are one flight, and what their union is. Pure. */
import {
  type FlightSummary,
  MAX_SUMMARY_LENGTH,
  type Segment,
  withoutLongLists,
} from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import { type Fields, isFields } from "../protocol/json.ts";
import { READING_EVERY_US } from "../protocol/series.ts";
import { parseTime, US_PER_SECOND } from "../protocol/time.ts";
import { countPoints, type PackedFlight } from "../protocol/tracks.ts";
import { disagree, withAirframeOf } from "../reference/airframe.ts";
import { joinAdvisories, joinSquawkChanges } from "../tracking/events.ts";
import { finishFlight, reopened } from "../tracking/finish.ts";
import { countFrames } from "../tracking/frame_counts.ts";
import { countInRanges, type Ranges, withoutRanges } from "../tracking/ranges.ts";
import { settingsAfter } from "../tracking/readings.ts";
import { joinReception } from "../tracking/reception.ts";
import { MAX_FLIGHT_POINTS, rawTracksOf } from "../tracking/track.ts";
import { describedSegments, endsAtSeam, seamsAmong, sideOf, spanOf } from "./seams.ts";
import { withoutImportedRepeats, withoutOutranked } from "./imported.ts";

export { countFrames, spanOf };

/** This is above the processor's cap, since each processor counts only the points that it saw itself. */
const MAX_STITCHED_POINTS = MAX_FLIGHT_POINTS * 1.2;
const MAX_SEGMENTS = 2_000;
/** Leaves room for the seams and the reference data that are added after a stitch. */
const MAX_STITCHED_SUMMARY_LENGTH = MAX_SUMMARY_LENGTH * 0.9;

/**
 * The silence that ends this flight: the longest that its segments state, with `fallbackSeconds` for a segment that
 * states none.
 */
export function ttlUsOf(record: FlightSummary, fallbackSeconds: number): number {
  const seconds = record.segments.reduce(
    (most, { ttl_seconds = fallbackSeconds }) => Math.max(most, ttl_seconds),
    0,
  );
  return seconds * US_PER_SECOND;
}

export function includesAllOf(record: FlightSummary, other: FlightSummary): boolean {
  const ids = new Set(record.segments.map(({ id }) => id));
  return other.segments.every(({ id }) => ids.has(id));
}

export function shareASegment(one: FlightSummary, other: FlightSummary): boolean {
  const ids = new Set(one.segments.map(({ id }) => id));
  return other.segments.some(({ id }) => ids.has(id));
}

/** Whether the two records are of one aircraft, with no silence between them that would end a flight. */
export function areNear(one: FlightSummary, other: FlightSummary, fallbackTtlSeconds: number): boolean {
  const [[oneFirstUs, oneLastUs], [otherFirstUs, otherLastUs]] = [spanOf(one), spanOf(other)];
  const ttlUs = Math.max(ttlUsOf(one, fallbackTtlSeconds), ttlUsOf(other, fallbackTtlSeconds));
  return one.aircraft.icao_hex === other.aircraft.icao_hex &&
    otherFirstUs - oneLastUs <= ttlUs && oneFirstUs - otherLastUs <= ttlUs;
}

/**
 * Whether the two records are one flight, as far as they show. A third record can show a turnaround between them, which
 * `assemble` allows for.
 */
export function areOneFlight(one: PackedFlight, other: PackedFlight, fallbackTtlSeconds: number): boolean {
  if (!areNear(one.summary, other.summary, fallbackTtlSeconds)) return false;
  if (shareASegment(one.summary, other.summary)) return true;
  const seams = seamsAmong([one, other], ttlUsOf(one.summary, fallbackTtlSeconds));
  const segments = [...one.summary.segments, ...other.summary.segments];
  return new Set(segments.map((segment) => sideOf(segment, seams))).size === 1;
}

/** The segment as if it had not counted the frames that `rangesOf` names for each of its streams. */
export function withoutFrames(segment: Segment, rangesOf: (stream: string) => Ranges | undefined): Segment {
  if (!segment.frames) return segment;
  let { total_messages } = segment;
  const frames = Object.entries(segment.frames).map(([stream, ranges]) => {
    const left = withoutRanges(ranges, rangesOf(stream) ?? []);
    total_messages -= countInRanges(ranges) - countInRanges(left);
    return [stream, left];
  });
  return { ...segment, total_messages, frames: Object.fromEntries(frames) };
}

function unique<Value>(a: readonly Value[], b: readonly Value[]): Value[] {
  return [...new Set([...a, ...b])];
}

function known<Given extends object>(fields: Given): Given {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Given;
}

/** The time of an item of a list that this release does not know, or NaN when the item has none. */
export function timeOfItem(item: unknown): number {
  return isFields(item) && typeof item.timestamp === "string" ? parseTime(item.timestamp) : NaN;
}

/**
 * Joins fields without knowing what they mean, which the fields of a newer release need: lists are united, in time
 * order where their items have times, objects are joined field by field, and otherwise the newer value wins.
 */
function joinFields(older: object, newer: object): Fields {
  const joined = new Map<string, unknown>(Object.entries(older));
  for (const [name, value] of Object.entries(newer)) {
    const before = joined.get(name);
    if (Array.isArray(before) && Array.isArray(value)) {
      const items = [...new Map([...before, ...value].map((item) => [JSON.stringify(item), item])).values()];
      joined.set(name, items.sort((a, b) => timeOfItem(a) - timeOfItem(b) || 0));
    } else if (isFields(before) && isFields(value)) joined.set(name, joinFields(before, value));
    else joined.set(name, value ?? before ?? null);
  }
  return Object.fromEntries(joined);
}

/** The union, under the ID of `kept`. Null when it would be too large for one record. */
export function stitch(kept: PackedFlight, added: PackedFlight): PackedFlight | null {
  // The same frames give a track on the ground once the station's position is known.
  const gainsTrack = kept.summary.needs_station && added.positions.length > 0;
  if (includesAllOf(kept.summary, added.summary) && !gainsTrack) return kept;
  [kept, added] = [withoutOutranked(kept, added), withoutOutranked(added, kept)];
  const summary = joinSummaries(kept.summary, added.summary);
  if (JSON.stringify(summary).length > MAX_STITCHED_SUMMARY_LENGTH) return null;
  const unknownFields = new Map([...added.unknownFields ?? [], ...kept.unknownFields ?? []]);
  // A wrong point at the end of a segment can be judged only now that it has neighbours on both sides.
  const flight = finishFlight(
    summary,
    { ...rawTracksOf([kept, added]), readings: readingsOf(kept, added) },
    unknownFields.size > 0 ? unknownFields : undefined,
  );
  if (summary.detail === "outline") Object.assign(flight.summary, extremesOf([flight, kept, added]));
  return countPoints(flight) > MAX_STITCHED_POINTS || summary.segments.length > MAX_SEGMENTS ? null : flight;
}

/** The extremes that the flights' summaries state. An outline can miss the lowest and highest points, and has no speeds. */
function extremesOf(
  flights: PackedFlight[],
): Pick<FlightSummary, "min_altitude" | "max_altitude" | "max_velocity"> {
  const altitudesFt = flights.flatMap(({ summary }) =>
    [summary.min_altitude ?? [], summary.max_altitude ?? []].flat()
  );
  const speedsKt = flights.flatMap(({ summary }) => summary.max_velocity ?? []);
  return {
    ...altitudesFt.length > 0 &&
      { min_altitude: Math.min(...altitudesFt), max_altitude: Math.max(...altitudesFt) },
    ...speedsKt.length > 0 && { max_velocity: Math.max(...speedsKt) },
  };
}

/**
 * The two flights' readings, as pieces to be joined. Where both have readings, the flight that goes on longer wins. A
 * reading omits a setting that has not changed, so that flight's settings are repeated where the shorter flight ends.
 */
function readingsOf(one: PackedFlight, other: PackedFlight): Float64Array[] {
  const [shorter, longer] = [one, other].sort((a, b) => spanOf(a.summary)[1] - spanOf(b.summary)[1]);
  const [earlier, later] = [shorter, longer].map((flight) => reopened(flight).readings);
  const [, endUs] = spanOf(shorter.summary);
  const overlaps = longer.summary.segments.map(spanOf).some(([firstUs, lastUs]) =>
    firstUs < endUs - READING_EVERY_US && lastUs > endUs + READING_EVERY_US
  );
  const repeated = overlaps && later ? settingsAfter(later, endUs) : undefined;
  return [earlier, repeated, later].filter((piece) => piece !== undefined);
}

/** The summary with these segments, and with its own and its stations' counts of frames made to match them. */
export function withSegments(summary: FlightSummary, segments: Segment[]): FlightSummary {
  const counted = { ...summary, segments, total_messages: countFrames(segments) };
  const stations = joinReception(describedSegments(counted));
  const framesOf = (receiver: string): number =>
    stations?.find((one) => one.receiver === receiver)?.frames ?? 0;
  const reception = summary.reception?.map((one) => ({ ...one, frames: framesOf(one.receiver) }));
  return reception ? { ...counted, reception } : counted;
}

/** The union, under the ID of `kept`. */
export function joinSummaries(kept: FlightSummary, added: FlightSummary): FlightSummary {
  const [[keptFirstUs, keptLastUs], [addedFirstUs, addedLastUs]] = [spanOf(kept), spanOf(added)];
  const [earlier, later] = keptFirstUs <= addedFirstUs ? [kept, added] : [added, kept];
  const [older, newer] = keptLastUs <= addedLastUs ? [kept, added] : [added, kept];
  const byId = new Map([added, kept].flatMap(describedSegments).map((one) => [one.id, one]));
  const segments = withoutImportedRepeats([...byId.values()])
    .sort((a, b) => spanOf(a)[0] - spanOf(b)[0] || (a.id < b.id ? -1 : 1));
  const ident = newer.ident ?? older.ident;
  // Operator and route were looked up by a callsign, and hold only for that one.
  // A segment that is added late or imported was looked up in today's data, and so yields to what the flight has.
  const goesOn = addedLastUs > keptLastUs && !added.imported_from;
  const underIdent = (goesOn ? [added, kept] : [kept, added]).filter((record) => record.ident === ident);
  const route = underIdent.find(({ origin }) => origin !== null) ??
    underIdent.find(({ destination }) => destination !== null);
  const aircraft = { ...older.aircraft, ...known(newer.aircraft) };
  const sources = unique(kept.receiver_sources, added.receiver_sources);
  const reception = joinReception(segments);
  const joined = joinFields(withoutLongLists(older), withoutLongLists(newer));
  if (!segments.every(({ imported_from }) => imported_from)) delete joined.imported_from;
  const { squawk_changes, advisories } = joined as Partial<FlightSummary>;
  return {
    ...joined,
    _id: kept._id,
    format_version: newer.format_version,
    first_message: earlier.first_message,
    last_message: newer.last_message,
    total_messages: countFrames(segments),
    receiver_sources: SOURCE_TAGS.filter((tag) => sources.includes(tag)),
    receivers: unique(kept.receivers, added.receivers).sort(),
    force_archive: kept.force_archive || added.force_archive,
    aircraft: disagree(kept.aircraft, added.aircraft) ? withAirframeOf(kept.aircraft, aircraft) : aircraft,
    ident,
    operator: underIdent.find(({ operator }) => operator !== null)?.operator ?? null,
    squawk: newer.squawk ?? older.squawk,
    squawks: unique(earlier.squawks, later.squawks),
    emergency: newer.emergency ?? older.emergency,
    origin: route?.origin ?? null,
    destination: route?.destination ?? null,
    matched_rules: unique(earlier.matched_rules, later.matched_rules),
    segments,
    // Only one station's segment needs to have seen the seam.
    end_reason: endsAtSeam(older.end_reason) ? older.end_reason : newer.end_reason,
    ...squawk_changes && { squawk_changes: joinSquawkChanges(squawk_changes) },
    ...advisories && { advisories: joinAdvisories(advisories) },
    ...reception && { reception },
  };
}
