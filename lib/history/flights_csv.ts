/** A search's result as CSV. Programs read the columns by their place, so a new column goes at the end. */
import { stringify } from "csv-stringify/sync";
import { cellText } from "../archive/export_csv.ts";
import type { ListedFlight } from "../protocol/history.ts";
import type { Zone } from "../protocol/zone.ts";

export type Cell = string | number | boolean | null | undefined;

export function localTimeOf(time: string, zone: Zone): string {
  return new Date(zone.wallClockMs(Date.parse(time))).toISOString().slice(0, 19).replace("T", " ");
}

const COLUMNS: Record<string, (flight: ListedFlight, zone: Zone) => Cell> = {
  id: (flight) => flight._id,
  first_message: (flight) => flight.first_message,
  last_message: (flight) => flight.last_message,
  icao_hex: (flight) => flight.aircraft.icao_hex,
  ident: (flight) => flight.ident,
  registration: (flight) => flight.aircraft.registration,
  type_designator: (flight) => flight.aircraft.type_designator,
  operator: (flight) => flight.operator?.airline_designator,
  operator_name: (flight) => flight.operator?.name,
  origin: (flight) => flight.origin,
  destination: (flight) => flight.destination,
  closest_timestamp: (flight) => flight.closest?.timestamp,
  closest_local_time: ({ closest }, zone) => closest && localTimeOf(closest.timestamp, zone),
  closest_distance_m: (flight) => flight.closest?.distance_m,
  closest_bearing: (flight) => flight.closest?.bearing,
  closest_latitude: (flight) => flight.closest?.latitude,
  closest_longitude: (flight) => flight.closest?.longitude,
  closest_altitude: (flight) => flight.closest?.altitude,
  closest_altitude_msl: (flight) => flight.closest?.altitude_msl,
  closest_velocity: (flight) => flight.closest?.velocity,
  closest_on_ground: ({ closest }) => closest && closest.on_ground === true,
  min_altitude: (flight) => flight.min_altitude,
  max_altitude: (flight) => flight.max_altitude,
  squawk: (flight) => flight.squawk,
  emergency: (flight) => flight.emergency,
  military: (flight) => flight.aircraft.military === true,
  emitter_category: (flight) => flight.aircraft.emitter_category,
  country: (flight) => flight.aircraft.country,
  position_sources: (flight) => flight.position_sources?.join(", "),
  receivers: (flight) => flight.receivers.join(", "),
  matched_rules: (flight) => flight.matched_rules.join(", "),
  total_messages: (flight) => flight.total_messages,
  in_progress: (flight) => flight.in_progress === true,
  starred: (flight) => flight.starred === true,
  note: (flight) => flight.note,
};

/** The header, and then the rows of each batch. */
export async function* tableOf<Item>(
  columns: Record<string, (item: Item, zone: Zone) => Cell>,
  batches: AsyncIterable<Item[]>,
  zone: Zone,
): AsyncGenerator<string> {
  yield stringify([Object.keys(columns)]);
  for await (const items of batches) {
    const rows = items.map((item) => Object.values(columns).map((cellOf) => cellOf(item, zone)));
    yield stringify(rows, { cast: { string: cellText, boolean: String } });
  }
}

export function csvOf(batches: AsyncIterable<ListedFlight[]>, zone: Zone): AsyncGenerator<string> {
  return tableOf(COLUMNS, batches, zone);
}
