import { comparable } from "../archive/searched_values.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { Reference } from "../reference/lookup.ts";
import type { Shape } from "../rules/shape.ts";
import { stationOf, timeZoneOf } from "../runtime/settings/load.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { SharedState } from "../state/shared_state.ts";
import { BadQuestion, type Surroundings } from "./question.ts";

/** The stations' positions are looked for in this many of the newest flights. */
const FLIGHTS_CONSULTED = 200;

export interface SurroundingsParts {
  settings: Settings;
  index: FlightIndex;
  /** Gives null where there is no shared state, and so no reference data. */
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
  if (places.size === 0) {
    throw new BadQuestion("near", "can be the station only when LATITUDE and LONGITUDE are set");
  }
  const names = [...stations.keys()].join(", ");
  throw new BadQuestion(
    "near",
    `could be any of the stations ${names}: name one as the receiver, or give coordinates`,
  );
}

export function surroundingsOf(parts: SurroundingsParts): Surroundings {
  return {
    timeZone: timeZoneOf(parts.settings),
    station: (name) => stationNamed(parts, name),
    areas: parts.areas,
    async airport(iataCode: string): Promise<string | undefined> {
      // Some small airfields have an ident of three letters, and one that the archive knows is taken as it is.
      if (parts.index.digests.hasAirport(iataCode)) return undefined;
      const state = await parts.state();
      if (!state) return undefined;
      const airport = await new Reference(state).ask((lookups) => lookups.airport(iataCode));
      return airport?.icao_code;
    },
  };
}
