/** Judges a whole track whose positions have several sources, or some of which the tracker has taken back. */
import { offsetOf, POSITIONS } from "../protocol/series.ts";
import { METRES_PER_SECOND_PER_KT, roughDistanceM } from "./distance.ts";
import { levelsDiffer, type Position } from "./fix.ts";
import { believablePositions, pointsOf, without } from "./hindsight.ts";

/** A relayed position this near in time to one that the aircraft sent itself is left out. */
export const OWN_OUTRANKS_US = 15e6;
/** In place of an altitude, this marks a row that takes back an earlier row with the same time and place. */
export const RETRACTED_FT = Infinity;
/** Above the scatter of multilateration at the edge of its cover. */
const RELAYED_DETOUR_M = 10_000;
/** Faster than an airliner in a jet stream. */
const FASTEST_KT = 1_000;

/** mlat-client sends each result as an even and an odd frame, which round its place differently. */
const TWINS = { withinUs: 200_000, withinM: 20 };

const { width: WIDTH } = POSITIONS;
const [LATITUDE, LONGITUDE, ALTITUDE, SOURCE] = (["latitude", "longitude", "altitude", "source"] as const)
  .map((name) => offsetOf(POSITIONS, name));

function positionAt(track: Float64Array, at: number): Position {
  return {
    timeUs: track[at],
    latitude: track[at + LATITUDE],
    longitude: track[at + LONGITUDE],
    altitudeFt: track[at + ALTITUDE],
  };
}

/** Whether the aircraft cannot get from one of its own positions to a relayed one, or back, in the time between them. */
export function isRuledOut(relayed: Position, own: Position | null): boolean {
  if (!own) return false;
  const betweenUs = Math.abs(relayed.timeUs - own.timeUs);
  const reachM = RELAYED_DETOUR_M + FASTEST_KT * METRES_PER_SECOND_PER_KT * betweenUs / 1e6;
  return levelsDiffer(own, relayed) || roughDistanceM(own, relayed) > reachM;
}

/** Removes the marker rows, and the positions that they take back, from positions in their order of arrival. */
export function withoutRetracted(track: Float64Array): Float64Array {
  if (!track.includes(RETRACTED_FT)) return track;
  const retracted = new Set<string>();
  const wrong = pointsOf(track, 0, WIDTH).reverse().filter((at) => {
    const key = `${track[at]} ${track[at + LATITUDE]} ${track[at + LONGITUDE]}`;
    if (track[at + ALTITUDE] === RETRACTED_FT) retracted.add(key);
    return retracted.has(key);
  });
  return without(track, wrong, WIDTH);
}

/**
 * Drops wrong positions from a track in time order. The aircraft's own positions are judged among themselves, so a
 * relayed position never displaces one. The result is two pieces when there are both kinds.
 */
export function believableBySource(track: Float64Array): Float64Array[] {
  const relayed = pointsOf(track, SOURCE, WIDTH).filter((at) => track[at + SOURCE] > 0);
  const own = believablePositions(without(track, relayed, WIDTH), WIDTH);
  if (relayed.length === 0) return [own];
  let next = 0;
  const yieldsTo = (ownAt: number, position: Position): boolean =>
    ownAt >= 0 && ownAt < own.length &&
    (Math.abs(own[ownAt] - position.timeUs) <= OWN_OUTRANKS_US ||
      isRuledOut(position, positionAt(own, ownAt)));
  const fillers = new Set(relayed.filter((at, index) => {
    const position = positionAt(track, at);
    const before = relayed[index - 1];
    const isTwin = track[at] - track[before] < TWINS.withinUs &&
      roughDistanceM(positionAt(track, before), position) < TWINS.withinM;
    while (own[next] < track[at]) next += WIDTH;
    return !isTwin && !yieldsTo(next - WIDTH, position) && !yieldsTo(next, position);
  }));
  const others = track.filter((_, at) => fillers.has(at - at % WIDTH));
  return [own, believablePositions(others, WIDTH, RELAYED_DETOUR_M)];
}
