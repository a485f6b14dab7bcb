/** Joins one aircraft's tracks, which may come from several files, into its flights. Pure. */
import { bySeries, offsetOf, POSITIONS, VELOCITIES } from "../../protocol/series.ts";
import { ON_GROUND_FT } from "../../protocol/tracks.ts";
import { FRAMES_TO_BE_AIRBORNE } from "../../tracking/motion.ts";
import { concatenate, MAX_FLIGHT_POINTS } from "../../tracking/track.ts";
import { firstUsOf, lastUsOf, LONGEST_FLIGHT_US, type Track, within } from "./track.ts";

/** Two positions that are further apart than this leave a gap, as they do in a search. */
const GAP_US = 60e6;
const ALTITUDE = offsetOf(POSITIONS, "altitude");

function pointCountOf({ series }: Track): number {
  return series.positions.length / POSITIONS.width + series.velocities.length / VELOCITIES.width;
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

/** The track with those positions and velocities of `other` that fall within its span, and into the gaps of its own. */
function withGapsFilled(track: Track, other: Track): Track {
  const shared = within(other, firstUsOf(track), lastUsOf(track));
  if (!shared) return track;
  const series = bySeries(({ name, width }) => {
    const own = track.series[name];
    if (name === "readings") return own;
    const timesUs = own.filter((_, at) => at % width === 0).sort();
    const [theirs, filling] = [shared.series[name], [] as Float64Array[]];
    for (let at = 0, next = 0; at < theirs.length; at += width) {
      while (timesUs[next] < theirs[at]) next++;
      while (timesUs[next - 1] >= theirs[at]) next--;
      const isCovered = timesUs[next] === theirs[at] || timesUs[next] - timesUs[next - 1] <= GAP_US;
      if (!isCovered) filling.push(theirs.subarray(at, at + width));
    }
    return concatenate([own, ...filling]);
  });
  return { ...track, series };
}

function hasFlown({ series: { positions } }: Track): boolean {
  const airborne = positions.filter((value, at) =>
    at % POSITIONS.width === ALTITUDE && value !== ON_GROUND_FT
  );
  return airborne.length >= FRAMES_TO_BE_AIRBORNE;
}

/**
 * Whether `next` is another flight than `last`, although no long silence parts them. Each track was cut by what its own
 * file showed, so a turnaround between two files is found only here.
 */
function isTurnaround(last: Track, next: Track): boolean {
  const [before, after] = [last.idents.at(-1)?.[1], next.idents[0]?.[1]];
  const isRenamed = before !== undefined && after !== undefined && before !== after;
  if (last.end || next.beginsAnew) return isRenamed || !last.beginsAnew || hasFlown(last);
  return isRenamed && hasFlown(last) && last.series.positions.at(ALTITUDE - POSITIONS.width) === ON_GROUND_FT;
}

/**
 * Joins one aircraft's tracks, such as those of two days' files, into its flights. Where two tracks overlap, the one that
 * began first counts, and the other only fills its gaps.
 */
export function flightsAmong(tracks: readonly Track[], ttlUs: number): Track[] {
  const flights: Track[] = [];
  for (const track of tracks.toSorted((one, other) => firstUsOf(one) - firstUsOf(other))) {
    if (flights.length === 0) {
      flights.push(track);
      continue;
    }
    const last = withGapsFilled(flights.pop()!, track);
    const rest = within(track, lastUsOf(last) + 1, Infinity);
    if (!rest) flights.push(last);
    else if (firstUsOf(rest) - lastUsOf(last) > ttlUs) flights.push(last, rest);
    else {
      const isTooLong = last.end?.reason === "size_cap" ||
        pointCountOf(last) + pointCountOf(rest) > MAX_FLIGHT_POINTS ||
        lastUsOf(rest) - firstUsOf(last) > LONGEST_FLIGHT_US;
      const reason = isTooLong ? "size_cap" : isTurnaround(last, rest) && "turnaround";
      if (!reason) flights.push(joined(last, rest));
      else {
        const end = last.end ?? { atUs: firstUsOf(rest), reason: rest.beginsAnew ? "turnaround" : reason };
        flights.push({ ...last, end }, { ...rest, beginsAnew: true });
      }
    }
  }
  return flights;
}
