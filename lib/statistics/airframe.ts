/** One airframe's history. */
import type { FlightIndex } from "../archive/flight_index.ts";
import type { Airframe, Callsign } from "../protocol/statistics.ts";
import { formatTime } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { dateOf } from "../tables/layout.ts";
import type { Visit } from "../archive/airframes.ts";
import { localDayOf } from "./traffic.ts";

/** `visits` must be in the order in which they ended. */
function seenIn(visits: Visit[]): Omit<Callsign, "ident"> {
  return {
    flights: visits.length,
    first_seen: formatTime(
      visits.reduce((earliestUs, { firstUs }) => Math.min(earliestUs, firstUs), Infinity),
    ),
    last_seen: formatTime(visits.at(-1)!.lastUs),
  };
}

/** Null when the archive has no flight of the airframe. */
export function airframeOf(
  index: FlightIndex,
  icaoHex: string,
  zone: Zone,
): Omit<Airframe, "timezone"> | null {
  const visits = index.airframes.visitsOf(icaoHex);
  const [latest] = index.withNumbers(visits.slice(-1).map(({ number }) => number)).values();
  if (!latest) return null;
  const callsigns = [...Map.groupBy(visits, ({ ident }) => ident)]
    .flatMap(([ident, own]) => ident ? [{ ident, ...seenIn(own) }] : []);
  return {
    icao_hex: icaoHex,
    aircraft: latest.summary.aircraft,
    ...seenIn(visits),
    callsigns: callsigns.sort((one, other) =>
      other.flights - one.flights || (one.ident < other.ident ? -1 : 1)
    ),
    visits: [...Map.groupBy(visits, ({ firstUs }) => localDayOf(firstUs, zone))]
      .sort(([one], [other]) => one - other).map(([day, own]) => ({
        date: dateOf(day),
        flights: own.length,
      })),
  };
}
