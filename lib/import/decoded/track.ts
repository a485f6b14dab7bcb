/** One aircraft's decoded values over a stretch of time, as another program left them. Pure. */
import type { Aircraft, Emergency, EndReason, ImportFormat } from "../../protocol/flight.ts";
import { bySeries, POSITIONS, VELOCITIES } from "../../protocol/series.ts";
import { MS_PER_DAY, US_PER_MS } from "../../protocol/time.ts";
import type { WholeTracks } from "../../protocol/tracks.ts";
import { concatenate, MAX_FLIGHT_POINTS } from "../../tracking/track.ts";

export const LONGEST_FLIGHT_US = MS_PER_DAY * US_PER_MS;

export type Change<Value> = [timeUs: number, value: Value];

export interface Track {
  format: ImportFormat;
  aircraft: Aircraft;
  /** The time of each point or line, in order. There is at least one. */
  heardUs: Float64Array;
  series: WholeTracks;
  idents: Change<string>[];
  squawks: Change<string>[];
  emergencies: Change<Emergency>[];
  /** A new flight begins with the track, however short the silence before it. */
  beginsAnew: boolean;
  /** The aircraft's next flight begins at this time, although the silence before that is short. */
  end: { atUs: number; reason: EndReason } | null;
}

export const firstUsOf = ({ heardUs }: Track): number => heardUs[0];
export const lastUsOf = ({ heardUs }: Track): number => heardUs[heardUs.length - 1];

function pointCountOf({ series }: Track): number {
  return series.positions.length / POSITIONS.width + series.velocities.length / VELOCITIES.width;
}

/** The part of the track from `fromUs` to `toUs`, or null when it has none. */
export function within(track: Track, fromUs: number, toUs: number): Track | null {
  if (firstUsOf(track) >= fromUs && lastUsOf(track) <= toUs) return track;
  const heardUs = track.heardUs.filter((timeUs) => timeUs >= fromUs && timeUs <= toUs);
  if (heardUs.length === 0) return null;
  const [firstUs, lastUs] = [heardUs[0], heardUs[heardUs.length - 1]];
  // The value that was set last before the part still holds at its start.
  const changesIn = <Value>(changes: Change<Value>[]): Change<Value>[] =>
    changes.filter(([timeUs], at) => timeUs <= lastUs && !(changes[at + 1]?.[0] <= firstUs))
      .map(([timeUs, value]) => [Math.max(timeUs, firstUs), value]);
  return {
    ...track,
    heardUs,
    series: bySeries(({ name, width }) =>
      track.series[name].filter((_, at, values) =>
        values[at - at % width] >= firstUs && values[at - at % width] <= lastUs
      )
    ),
    idents: changesIn(track.idents),
    squawks: changesIn(track.squawks),
    emergencies: track.emergencies.filter(([timeUs]) => timeUs >= firstUs && timeUs <= lastUs),
    beginsAnew: track.beginsAnew && firstUs === firstUsOf(track),
    end: lastUs === lastUsOf(track) ? track.end : null,
  };
}

function joined(earlier: Track, later: Track): Track {
  return {
    ...earlier,
    aircraft: { ...earlier.aircraft, ...later.aircraft },
    heardUs: concatenate([earlier.heardUs, later.heardUs]),
    series: bySeries(({ name }) => concatenate([earlier.series[name], later.series[name]])),
    idents: [...earlier.idents, ...later.idents],
    squawks: [...earlier.squawks, ...later.squawks],
    emergencies: [...earlier.emergencies, ...later.emergencies],
    end: later.end,
  };
}

/** One aircraft's tracks as its flights, such as those of two days' files. Of a time that two tracks have, the first counts. */
export function flightsAmong(tracks: readonly Track[], ttlUs: number): Track[] {
  const flights: Track[] = [];
  for (const track of tracks.toSorted((one, other) => firstUsOf(one) - firstUsOf(other))) {
    const last = flights.at(-1);
    const rest = last ? within(track, lastUsOf(last) + 1, Infinity) : track;
    if (!rest) continue;
    if (!last || last.end || firstUsOf(rest) - lastUsOf(last) > ttlUs) {
      flights.push(last?.end ? { ...rest, beginsAnew: true } : rest);
      continue;
    }
    const isTooLong = pointCountOf(last) + pointCountOf(rest) > MAX_FLIGHT_POINTS ||
      lastUsOf(rest) - firstUsOf(last) > LONGEST_FLIGHT_US;
    const end = { atUs: firstUsOf(rest), reason: rest.beginsAnew ? "turnaround" : "size_cap" } as const;
    flights.splice(
      -1,
      1,
      ...rest.beginsAnew || isTooLong
        ? [{ ...last, end }, { ...rest, beginsAnew: true }]
        : [joined(last, rest)],
    );
  }
  return flights;
}
