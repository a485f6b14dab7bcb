/**
 * Lets processors know what the archive has seen, for `first_seen`. While a rule has that condition, the archiver keeps
 * the first times in one hash of the shared state, and each processor adds those of its flights in progress.
 *
 * Invariant: once the hash has the field `COMPLETE`, it has every flight that the index had at the archiver's last look.
 * The hash is derived, so it is made again whenever that field is missing.
 */
import type { IndexKeeper } from "../archive/index_keeper.ts";
import type { Role } from "../runtime/role.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { US_PER_DAY } from "../tables/layout.ts";
import { type FirstTimes, firstTimesIn } from "./first_times.ts";
import type { RuleStore } from "./store.ts";

export const FIRST_TIMES_KEY = "first_seen:v1";
export const COMPLETE = "complete";
const LOOK_EVERY_MS = 1_000;
/**
 * Processors add today's flights themselves, so a change to only the latest days is published at most once a minute.
 */
const RECENT = { days: 2, everyMs: 60_000 };
const FIELDS_PER_CALL = 1_000;

/** Lowers the stored times to `times`. Returns the times that were stored before. */
export async function lowerTo(state: SharedState, times: FirstTimes): Promise<FirstTimes> {
  const before: FirstTimes = new Map();
  const fields = [...times.keys()];
  for (let start = 0; start < fields.length; start += FIELDS_PER_CALL) {
    const some = fields.slice(start, start + FIELDS_PER_CALL);
    for (const [at, text] of (await state.hashGet(FIRST_TIMES_KEY, some)).entries()) {
      if (text !== null) before.set(some[at], Number(text));
    }
    const earlier = some.filter((field) => times.get(field)! < (before.get(field) ?? Infinity));
    if (earlier.length > 0) {
      await state.hashSet(FIRST_TIMES_KEY, earlier.map((field) => [field, String(times.get(field))]));
    }
    await yieldToEventLoop();
  }
  return before;
}

/**
 * Keeps the hash up to date from the archiver's index. `mayWork` is false while it stands by, or its index is
 * incomplete.
 */
export function publishFirstTimes(
  role: Role,
  { keeper: { index }, state, rules, mayWork }: {
    keeper: IndexKeeper;
    state: SharedState;
    rules: RuleStore;
    mayWork(): boolean;
  },
): void {
  /** Each day's count of changes when it was last published. Null once the hash is known to be gone. */
  let published: Map<number, number> | null = new Map();
  let publishedAtMs = 0;
  role.every(LOOK_EVERY_MS, "telling the processors what the archive has seen", async () => {
    if (!state.health.available || !mayWork()) return;
    if (!rules.ruleSet.asksFirstSeen) {
      // The hash is no longer kept up, so it is deleted: a rule that is added later must not trust it.
      if (published) await state.delete(FIRST_TIMES_KEY);
      published = null;
      return;
    }
    const [isComplete] = await state.hashGet(FIRST_TIMES_KEY, [COMPLETE]);
    const days = index.days.all();
    const changed = days.filter(({ day, change }) => !isComplete || published?.get(day) !== change);
    const isUrgent = !isComplete || changed[0]?.day <= Date.now() * 1000 / US_PER_DAY - RECENT.days;
    if (!isUrgent && (changed.length === 0 || performance.now() - publishedAtMs < RECENT.everyMs)) return;
    if (changed.length > 0) {
      await lowerTo(
        state,
        await firstTimesIn(index, changed[0].day * US_PER_DAY, (changed.at(-1)!.day + 1) * US_PER_DAY),
      );
    }
    if (!isComplete) await state.hashSet(FIRST_TIMES_KEY, [[COMPLETE, "1"]]);
    published = new Map(days.map(({ day, change }) => [day, change]));
    publishedAtMs = performance.now();
  });
}
