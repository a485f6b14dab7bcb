/** Notes that reference data has been loaded, until the data has been applied to the archived flights. */
import type { SharedState } from "../state/shared_state.ts";

const NEWS_KEY = "reference:news_for_archive";

export function noteNewData(state: SharedState): Promise<void> {
  return state.set(NEWS_KEY, crypto.randomUUID());
}

/**
 * Runs `apply` if data has been loaded since `apply` last ran to its end. A load that comes meanwhile leads to another
 * run.
 */
export async function applyNewData<Result>(
  state: SharedState,
  apply: () => Promise<Result>,
): Promise<Result | undefined> {
  const news = await state.get(NEWS_KEY);
  if (news === null) return undefined;
  const result = await apply();
  await state.compareAndSet(NEWS_KEY, news, null);
  return result;
}
