import { comparable } from "../archive/searched_values.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { Reference } from "../reference/lookup.ts";
import type { Shape } from "../rules/shape.ts";
import { stationOf, timeZoneOf } from "../runtime/settings/load.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { SharedState } from "../state/shared_state.ts";
import { BadQuestion, type Surroundings } from "./question.ts";

/** The newest flights, in which the stations' positions are looked for. */
const FLIGHTS_CONSULTED = 200;

export interface SurroundingsParts {
  settings: Settings;
  index: FlightIndex;
  /** Null where there is none, and so no reference data. */
  state(): Promise<SharedState | null>;
  areas(): Promise<ReadonlyMap<string, Shape>>;
}

/** By name: where each station stood when it last heard a flight. */
async function recordedStations(index: FlightIndex, name?: string): Promise<Map<string, Coordinates>> {
  const stations = new Map<string, Coordinates>();
  for (const { summary } of (await index.search({ receiver: name, limit: FLIGHTS_CONSULTED })).flights) {
    for (const { receiver, station } of summary.reception ?? []) {
      const isWanted = name === undefined ||
        comparable("receiver", receiver) === comparable("receiver", name);
      if (station && isWanted) stations.getOrInsert(receiver, station);
    }
  }
  return stations;
}

/** A fleet's archiver need not have a position of its own, and then goes by what the stations have recorded. */
async function stationNamed({ settings, index }: SurroundingsParts, name?: string): Promise<Coordinates> {
  const own = stationOf(settings);
  if (own && name === undefined) return own;
  const stations = await recordedStations(index, name);
  const places = new Map(
    stations.values().map((station) => [`${station.latitude},${station.longitude}`, station]),
  );
  const station = places.size === 1 ? [...places.values()][0] : own;
  if (station) return station;
  throw new BadQuestion(
    "near",
    places.size === 0
      ? "can be the station only when LATITUDE and LONGITUDE are set"
      : `could be any of the stations ${
        [...stations.keys()].join(", ")
      }: name one as the receiver, or give coordinates`,
  );
}

export function surroundingsOf(parts: SurroundingsParts): Surroundings {
  return {
    timeZone: timeZoneOf(parts.settings),
    station: (name) => stationNamed(parts, name),
    areas: parts.areas,
    async airport(iataCode: string): Promise<string | undefined> {
      const state = parts.index.digests.hasAirport(iataCode) ? null : await parts.state();
      return state
        ? (await new Reference(state).ask((lookups) => lookups.airport(iataCode)))?.icao_code
        : undefined;
    },
  };
}
