/** How low and how high a flight went, for its page and for the map's panel. Pure. */
import { extremesOf } from "../../lib/protocol/extremes.ts";
import type { FlightSummary } from "../../lib/protocol/flight.ts";

/** A pressure altitude must lie this far beyond the positions that have a true height to count as an extreme. */
const SAME_LEVEL_FT = 100;

/** The two heights of one moment, in feet. */
export interface Heights {
  /** Barometric. */
  altitude: number | null;
  altitude_msl?: number | null;
  on_ground?: boolean;
}

type Flown = Pick<FlightSummary, "min_altitude" | "max_altitude"> & { positions: readonly Heights[] };

/** A range is null when the flight has no height of that kind. */
export function heightRangesOf(
  { min_altitude, max_altitude, positions }: Flown,
): Record<"barometric" | "aboveSea", ReturnType<typeof extremesOf>> {
  // A record of the first release has its altitudes only in its positions.
  const altitudes = [min_altitude, max_altitude, ...positions.map((one) => one.altitude)];
  return {
    barometric: extremesOf(altitudes, (feet) => feet),
    aboveSea: extremesOf(positions, (one) => one.altitude_msl),
  };
}

/**
 * The flight's lowest and highest height. Each is above sea level, unless the flight went further at a time for which
 * only its pressure altitude is known.
 */
export function extremeHeightsOf(flight: Flown): Record<"lowest" | "highest", Heights | null> {
  const { barometric, aboveSea } = heightRangesOf(flight);
  const covered = extremesOf(flight.positions, (one) => one.altitude_msl == null ? null : one.altitude);
  const extreme = (end: "lowest" | "highest", outwards: number): Heights | null => {
    const pressure = barometric && { altitude: barometric[end] };
    if (!aboveSea) return pressure;
    const isBeyond = pressure !== null &&
      outwards * (pressure.altitude - aboveSea[end]) > 0 &&
      outwards * (pressure.altitude - (covered ?? aboveSea)[end]) > SAME_LEVEL_FT;
    return isBeyond ? pressure : { altitude: null, altitude_msl: aboveSea[end] };
  };
  return { lowest: extreme("lowest", -1), highest: extreme("highest", 1) };
}
