import { encodeObject } from "../../../lib/archive/record_writer.ts";
import type { ObjectStore } from "../../../lib/objects/object_store.ts";
import { flightKey, type FlightRecord } from "../../../lib/protocol/flight.ts";
import { formatTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";

export const NOON_US = Date.parse("2026-03-01T12:00:00Z") * 1000;

/** A flight of ten minutes that starts `startSeconds` after noon. */
export function sampleFlight(
  id: string,
  startSeconds = 0,
  changes: Partial<FlightRecord> = {},
): FlightRecord {
  const times = {
    first_message: formatTime(NOON_US + startSeconds * 1e6),
    last_message: formatTime(NOON_US + (startSeconds + 600) * 1e6),
    total_messages: 100,
  };
  return {
    _id: id,
    format_version: 1,
    ...times,
    receiver_sources: ["1090"],
    receivers: ["roof"],
    force_archive: false,
    aircraft: { icao_hex: "A1B2C3" },
    ident: "XAA42",
    operator: null,
    squawk: null,
    squawks: [],
    emergency: null,
    origin: null,
    destination: null,
    matched_rules: [],
    segments: [{ id, ...times }],
    end_reason: "silence",
    positions: [],
    velocities: [],
    ...changes,
  };
}

export async function store(objects: ObjectStore, flight: FlightRecord): Promise<string> {
  await objects.put(flightKey(flight), encodeObject(packFlight(flight)));
  return flightKey(flight);
}
