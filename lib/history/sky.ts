/** The paths of a search's flights within its span, from which the sky of that time is played. */
import type { Run } from "../archive/bundle_codec.ts";
import { EVERYWHERE } from "../archive/bundling.ts";
import { BLOCK_ROWS } from "../archive/columns.ts";
import { Point, POINT_WIDTH } from "../archive/path.ts";
import { cursorAfter } from "../archive/ranking.ts";
import { withoutLongLists } from "../protocol/flight.ts";
import type { PastSky, PathPoint, SkyFlight } from "../protocol/history.ts";
import { slicer } from "../runtime/wait.ts";
import type { Inquiry, Match } from "./inquiry.ts";
import { copyMoment } from "./moments.ts";
import { pathPointOf } from "./points.ts";

export const MAX_SKY_FLIGHTS = 2_000;
/** A reply ends early, with a cursor, once it has this many points or has read the paths of this many blocks. */
const [MAX_POINTS, MAX_BLOCKS] = [30_000, 200];

/** One flight's runs as one path. A leg that crosses an end of the span is cut there. */
function pointsWithin(runs: Run[], fromMs: number, toMs: number): PathPoint[] {
  const path: PathPoint[] = [];
  const cut = new Float64Array(POINT_WIDTH);
  let latestMs = -Infinity;
  runs.sort((one, other) => one.points[Point.TIME_MS] - other.points[Point.TIME_MS]);
  for (const { points } of runs) {
    for (let at = 0; at < points.length; at += POINT_WIDTH) {
      const [beforeMs, timeMs] = [points[at - POINT_WIDTH + Point.TIME_MS], points[at + Point.TIME_MS]];
      for (const endMs of new Set([fromMs, toMs])) {
        if (!(beforeMs < endMs && endMs < timeMs)) continue;
        copyMoment(points, at - POINT_WIDTH, at, (endMs - beforeMs) / (timeMs - beforeMs), cut, 0);
        path.push(pathPointOf(cut, 0));
      }
      // Where a flight passes from one bundle into the next, both have the point.
      if (timeMs >= fromMs && timeMs <= toMs && timeMs > latestMs) path.push(pathPointOf(points, at));
      latestMs = Math.max(latestMs, timeMs);
    }
  }
  return path;
}

export async function skyOf(inquiry: Inquiry, limit: number, cursor?: string): Promise<PastSky> {
  const { fromMs, toMs } = inquiry.question;
  const box = [fromMs, toMs, ...EVERYWHERE.slice(2)];
  const page = await inquiry.page({ limit, cursor, needsPoints: true, skipsCounting: true });
  const blockOf = ({ number }: Match): number => Math.floor(number / BLOCK_ROWS);
  const rowOf = (match: Match): number => match.number - blockOf(match) * BLOCK_ROWS;
  const byBlock = Map.groupBy(page.matches, blockOf);
  const runs = new Map<number, Map<number, Run[]>>();
  const drawn: [Match, PathPoint[]][] = [];
  const pause = slicer();
  let [next, pointCount] = [page.next, 0];
  for (const [at, match] of page.matches.entries()) {
    const block = blockOf(match);
    if (pointCount >= MAX_POINTS || !runs.has(block) && runs.size === MAX_BLOCKS) {
      next = cursorAfter(page.matches[at - 1]);
      break;
    }
    const byRow = runs.getOrInsertComputed(
      block,
      () => Map.groupBy(inquiry.runsOf(block, byBlock.get(block)!.map(rowOf), box), ({ row }) => row),
    );
    const positions = pointsWithin(byRow.get(rowOf(match)) ?? [], fromMs, toMs);
    if (positions.length > 0) drawn.push([match, positions]);
    pointCount += positions.length;
    await pause();
  }
  const found = await inquiry.flightsOf(drawn.map(([match]) => match));
  const flights = drawn.flatMap(([, positions], at): SkyFlight[] => {
    const flight = found[at];
    return flight ? [{ ...withoutLongLists(flight), positions }] : [];
  });
  return { flights, next };
}
