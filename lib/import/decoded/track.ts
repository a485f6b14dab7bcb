/** One aircraft's decoded values over a stretch of time, as another program left them. Pure. */
import type { Aircraft, Emergency, EndReason, ImportFormat } from "../../protocol/flight.ts";
import { pointsWhere } from "../../protocol/series.ts";
import type { WholeTracks } from "../../protocol/tracks.ts";
import { US_PER_DAY } from "../../tables/layout.ts";

export const LONGEST_FLIGHT_US = US_PER_DAY;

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

/** The part of the track from `fromUs` to `toUs`, or null when the track has no point in that span. */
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
    series: pointsWhere(track.series, (timeUs) => timeUs >= firstUs && timeUs <= lastUs),
    idents: changesIn(track.idents),
    squawks: changesIn(track.squawks),
    emergencies: track.emergencies.filter(([timeUs]) => timeUs >= firstUs && timeUs <= lastUs),
    beginsAnew: track.beginsAnew && firstUs === firstUsOf(track),
    end: lastUs === lastUsOf(track) ? track.end : null,
  };
}
