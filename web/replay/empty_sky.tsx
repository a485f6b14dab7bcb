/** Says that the sky was empty, and offers the nearest times at which it was not. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PastSky } from "../../lib/protocol/history.ts";
import { MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import { api, apiPath } from "../app/api.ts";
import { duration } from "../app/format.ts";
import { useLoad, useSettled } from "../app/hooks.ts";
import { localMinute } from "../app/local_time.ts";
import type { Filters } from "../history/search.ts";
import { Empty, Loaded } from "../ui/states.tsx";

/** Several flights are asked for, because the first may have been heard in the span without giving a position there. */
const FLIGHTS_ASKED = "10";
/**
 * The earlier time that is offered lies up to this long before the last position, so that there is something to play.
 */
const LEAD_MS = 2 * MS_PER_MINUTE;
const SETTLE_MS = 300;

/** Some of the times at which an aircraft had a position, in order. */
async function timesMsOf(span: { from?: number; to?: number }, more: Filters = {}): Promise<number[]> {
  const times = Object.entries(span).map(([name, timeMs]) => [name, new Date(timeMs).toISOString()]);
  const { flights } = await api<PastSky>(
    apiPath("sky", { ...Object.fromEntries(times), limit: FLIGHTS_ASKED, ...more }),
  );
  return flights.flatMap(({ positions }) => positions.map(({ timestamp }) => Date.parse(timestamp)))
    .sort((one, other) => one - other);
}

/** The archive lists the newest first, so the first time after a moment is found by halving the span. */
async function firstMsAfter(timeMs: number): Promise<number | undefined> {
  let emptyUntilMs = timeMs;
  let [firstMs] = await timesMsOf({ from: timeMs });
  while (firstMs - emptyUntilMs > MS_PER_MINUTE) {
    const middleMs = Math.round((emptyUntilMs + firstMs) / 2);
    const [foundMs] = await timesMsOf({ from: emptyUntilMs, to: middleMs });
    if (foundMs === undefined) emptyUntilMs = middleMs;
    else firstMs = foundMs;
  }
  return firstMs;
}

async function lastMsBefore(timeMs: number): Promise<number | undefined> {
  const times = await timesMsOf({ to: timeMs }, { sort: "end" });
  return times.find((oneMs) => oneMs >= times.at(-1)! - LEAD_MS);
}

export function EmptySky(
  { timeMs, zone, onSeek }: { timeMs: number; zone: string; onSeek(timeMs: number): void },
): VNode {
  // The archive is asked only after a pause, since a playing replay may pass an empty moment in an instant.
  const [askedMs, setAskedMs] = useState<number | null>(null);
  const settledMs = useSettled(askedMs, SETTLE_MS);
  const nearest = useLoad(
    settledMs === null ? null : String(settledMs),
    () => Promise.all([lastMsBefore(settledMs!), firstMsAfter(settledMs!)]),
  );
  const [beforeMs = -Infinity, afterMs = Infinity] = nearest.data ?? [];
  // The answer stays valid until the replay leaves the empty stretch of time.
  const isOutdated = askedMs === null || timeMs < beforeMs || timeMs > afterMs;
  useEffect(() => {
    if (isOutdated && askedMs === settledMs) setAskedMs(Math.round(timeMs));
  }, [isOutdated, timeMs, settledMs]);
  const offers = [beforeMs, afterMs].filter(Number.isFinite)
    .sort((one, other) => Math.abs(one - timeMs) - Math.abs(other - timeMs));
  return (
    <Empty title="No aircraft at this moment">
      <Loaded from={nearest}>
        {() =>
          offers.length === 0
            ? "No flight with a position has been recorded yet."
            : offers.map((atMs, index) => (
              <button
                key={atMs}
                type="button"
                class={index === 0 ? "primary" : undefined}
                onClick={() => onSeek(Math.ceil(atMs / 1000) * 1000)}
              >
                Go to {localMinute(atMs, zone)}, {duration(Math.abs(atMs - timeMs) / 1000)}{" "}
                {atMs < timeMs ? "earlier" : "later"}
              </button>
            ))}
      </Loaded>
    </Empty>
  );
}
