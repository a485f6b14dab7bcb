/** Makes a flight of a decoded track. Impossible points go, as they do from the tracker's flights. Pure. */
import { FLIGHT_FORMAT_VERSION, type FlightSummary, type Segment } from "../../protocol/flight.ts";
import { uuidOf } from "../../protocol/flight_id.ts";
import { formatTime, US_PER_SECOND } from "../../protocol/time.ts";
import { type PackedFlight, tracksOf } from "../../protocol/tracks.ts";
import { joinSquawkChanges } from "../../tracking/events.ts";
import { finishFlight } from "../../tracking/finish.ts";
import { rawTracksOf } from "../../tracking/track.ts";
import { firstUsOf, lastUsOf, type Track } from "./track.ts";

export function importedIdOf(track: Track): string {
  return uuidOf(firstUsOf(track), [track.aircraft.icao_hex, firstUsOf(track), track.format]);
}

export function flightOf(track: Track, receiver: string, ttlUs: number): PackedFlight {
  const { format: imported_from, end } = track;
  const [first_message, last_message] = [formatTime(firstUsOf(track)), formatTime(lastUsOf(track))];
  const counted = { first_message, last_message, total_messages: track.heardUs.length };
  const segment: Segment = {
    id: importedIdOf(track),
    ...counted,
    ttl_seconds: ttlUs / US_PER_SECOND,
    ...track.beginsAnew && { not_before: first_message },
    ...end && { not_after: formatTime(end.atUs) },
    imported_from,
  };
  const changes = track.squawks.map(([timeUs, squawk]) => ({ timestamp: formatTime(timeUs), squawk }));
  const summary: FlightSummary = {
    _id: segment.id,
    format_version: FLIGHT_FORMAT_VERSION,
    ...counted,
    receiver_sources: ["1090"],
    receivers: [receiver],
    force_archive: false,
    aircraft: track.aircraft,
    ident: track.idents.at(-1)?.[1] ?? null,
    operator: null,
    squawk: changes.at(-1)?.squawk ?? null,
    squawks: [...new Set(changes.map(({ squawk }) => squawk))],
    emergency: track.emergencies.at(-1)?.[1] ?? null,
    origin: null,
    destination: null,
    matched_rules: [],
    segments: [segment],
    end_reason: end?.reason ?? "silence",
    squawk_changes: joinSquawkChanges(changes),
    imported_from,
  };
  return finishFlight(summary, rawTracksOf([tracksOf(track.series, true)]));
}
