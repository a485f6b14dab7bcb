import type { StatusHistory } from "../protocol/console.ts";
import type { Readings, SpoolStatus } from "../protocol/status.ts";
import { secondsBetween } from "../protocol/phrases.ts";

const TREND_POINTS = 3;
const SHORTEST_FILL_SECONDS = 5;

/** How long a backlog of `depth` takes to drain at the recent pace of its series. Null unless it is falling now. */
export function secondsToDrain(
  status: Readings,
  history: StatusHistory | null,
  series: string,
  depth: number,
): number | null {
  const isHeldUp = status.dependencies.some((one) => !one.available) || Boolean(status.stalls?.length);
  if (status.state === "suspended" || isHeldUp) return null;
  const values = history?.series[series]?.slice(-TREND_POINTS) ?? [];
  const times = history?.times.slice(-TREND_POINTS) ?? [];
  // The pace is measured from the peak, so that an estimate shows as soon as an outage has ended.
  const peak = values.lastIndexOf(Math.max(...values.map((value) => value ?? 0)));
  const fall = (values[peak] ?? 0) - (values.at(-1) ?? 0);
  return fall > 0 && depth > 0 ? depth / fall * (times.at(-1)! - times[peak]) : null;
}

/** How long until the spool reaches its limit or fills the disk, at the pace at which it has filled so far. */
export function secondsOfRoom(spool: SpoolStatus, status: Readings): number | null {
  const filledSeconds = spool.oldest_at === null ? 0 : secondsBetween(spool.oldest_at, status.now);
  if (filledSeconds < SHORTEST_FILL_SECONDS || spool.bytes === 0) return null;
  const roomBytes = Math.min(spool.max_bytes - spool.bytes, status.disk?.free_bytes ?? Infinity);
  return Math.max(0, roomBytes) / spool.bytes * filledSeconds;
}
