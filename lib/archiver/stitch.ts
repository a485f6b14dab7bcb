/** When two records are one flight, and what their union is. Pure. */
import type { FlightSummary, Segment } from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import { parseTime } from "../protocol/time.ts";
import { countPoints, ON_GROUND_FT, type PackedFlight, POINT_FIELDS } from "../protocol/tracks.ts";
import { addRange, countInRanges, type Ranges } from "../tracking/ranges.ts";
import { joinTracks, MAX_FLIGHT_POINTS } from "../tracking/track.ts";

/** Above the processor's cap, which counts only what it saw itself. */
const MAX_STITCHED_POINTS = MAX_FLIGHT_POINTS * 1.2;
const MAX_SEGMENTS = 2_000;

export function spanOf(
  record: { first_message: string; last_message: string },
): [firstUs: number, lastUs: number] {
  return [parseTime(record.first_message), parseTime(record.last_message)];
}

/** The silence that ends this flight: as its processor had it, else as the archiver has it. */
export function ttlUsOf(record: FlightSummary, fallbackSeconds: number): number {
  return record.segments.reduce((most, { ttl_seconds = fallbackSeconds }) => Math.max(most, ttl_seconds), 0) *
    1e6;
}

function includesAllOf(record: FlightSummary, other: FlightSummary): boolean {
  const ids = new Set(record.segments.map(({ id }) => id));
  return other.segments.every(({ id }) => ids.has(id));
}

/** By its middle, since a station that missed a turnaround can run a little past it. */
function liesWithinSeamsOf(record: FlightSummary, other: FlightSummary): boolean {
  const [firstUs, lastUs] = spanOf(record);
  const middleUs = (firstUs + lastUs) / 2;
  return other.segments.every(({ not_before, not_after }) =>
    !(not_before && middleUs < parseTime(not_before)) && !(not_after && middleUs >= parseTime(not_after))
  );
}

/** A turnaround that no one processor saw: the landing in one record, and a new callsign in the next. */
function turnsAround(earlier: PackedFlight, later: PackedFlight): boolean {
  const [from, to] = [earlier.summary.ident, later.summary.ident];
  return from !== null && to !== null && from !== to &&
    earlier.positions.at(-1) === ON_GROUND_FT && later.positions[POINT_FIELDS - 1] === ON_GROUND_FT &&
    earlier.positions.some((value, at) => (at + 1) % POINT_FIELDS === 0 && value !== ON_GROUND_FT);
}

export function areOneFlight(one: PackedFlight, other: PackedFlight, fallbackTtlSeconds: number): boolean {
  const [earlier, later] = spanOf(one.summary)[0] <= spanOf(other.summary)[0] ? [one, other] : [other, one];
  const [a, b] = [earlier.summary, later.summary];
  if (a.aircraft.icao_hex !== b.aircraft.icao_hex) return false;
  if (a.segments.some(({ id }) => b.segments.some((segment) => segment.id === id))) return true;
  return spanOf(b)[0] - spanOf(a)[1] <=
      Math.max(ttlUsOf(a, fallbackTtlSeconds), ttlUsOf(b, fallbackTtlSeconds)) &&
    liesWithinSeamsOf(a, b) && liesWithinSeamsOf(b, a) && !turnsAround(earlier, later);
}

/** A frame that two segments both counted, as after a resize or a second import, counts once. */
function countFrames(segments: readonly Segment[]): number {
  const union = new Map<string, Ranges>();
  let total = 0;
  for (const { total_messages, frames = {} } of segments) {
    total += total_messages;
    for (const [stream, ranges] of Object.entries(frames)) {
      total -= countInRanges(ranges);
      if (!union.has(stream)) union.set(stream, []);
      for (const [from, to] of ranges) addRange(union.get(stream)!, from, to);
    }
  }
  return [...union.values()].reduce((sum, ranges) => sum + countInRanges(ranges), total);
}

function unique<Value>(a: readonly Value[], b: readonly Value[]): Value[] {
  return [...new Set([...a, ...b])];
}

function known<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Fields;
}

/** The union, under the ID of `kept`. Null when it would be too large for one record. */
export function stitch(kept: PackedFlight, added: PackedFlight): PackedFlight | null {
  if (includesAllOf(kept.summary, added.summary)) return kept;
  const summary = joinSummaries(kept.summary, added.summary);
  const tracks = joinTracks({
    positions: [kept.positions, added.positions],
    velocities: [kept.velocities, added.velocities],
  });
  const fits = countPoints(tracks) <= MAX_STITCHED_POINTS && summary.segments.length <= MAX_SEGMENTS;
  return fits ? { summary, ...tracks } : null;
}

function joinSummaries(kept: FlightSummary, added: FlightSummary): FlightSummary {
  const [[keptFirstUs, keptLastUs], [addedFirstUs, addedLastUs]] = [spanOf(kept), spanOf(added)];
  const [earlier, later] = keptFirstUs <= addedFirstUs ? [kept, added] : [added, kept];
  const [older, newer] = keptLastUs <= addedLastUs ? [kept, added] : [added, kept];
  const segments = [...new Map([...added.segments, ...kept.segments].map((one) => [one.id, one])).values()]
    .sort((a, b) => spanOf(a)[0] - spanOf(b)[0] || (a.id < b.id ? -1 : 1));
  const ident = newer.ident ?? older.ident;
  // Operator and route were looked up by a callsign, and hold only for that one.
  const underIdent = [newer, older].filter((record) => record.ident === ident);
  const route = underIdent.find(({ origin }) => origin !== null);
  const sources = unique(kept.receiver_sources, added.receiver_sources);
  return {
    ...older,
    ...newer,
    _id: kept._id,
    first_message: earlier.first_message,
    total_messages: countFrames(segments),
    receiver_sources: SOURCE_TAGS.filter((tag) => sources.includes(tag)),
    receivers: unique(kept.receivers, added.receivers).sort(),
    force_archive: kept.force_archive || added.force_archive,
    aircraft: { ...older.aircraft, ...known(newer.aircraft) },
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
    end_reason: older.end_reason === "turnaround" || older.end_reason === "size_cap"
      ? older.end_reason
      : newer.end_reason,
  };
}
