import { heapTrimmer } from "../../runtime/small_heap.ts";
import { sleep } from "../../runtime/wait.ts";

const SLICE_MS = 12;
/** No garbage is collected in the first few slices. A short job leaves little, and a collection discards compiled code. */
const UNTRIMMED_SLICES = 4;
const [LONGEST_WORK_MS, LONGEST_REST_MS] = [3_000, 300];
/**
 * When to collect garbage. The process keeps as much memory as its garbage ever took, so a long job must not let
 * garbage pile up. But a collection also discards compiled code, so collecting much sooner than this would cost time.
 */
const GARBAGE = { growthBytes: 12 * 2 ** 20, freeUpToBytes: 144 * 2 ** 20 };

/**
 * Returns a function for long work to call often. After each slice of work that function collects garbage if there is
 * much, and rests for `restShare` times as long as the slice took. The function resolves with whether a slice has
 * ended.
 */
export function pacer(
  restShare: number,
  signal?: AbortSignal,
  trimHeap: () => void = heapTrimmer(GARBAGE.growthBytes, GARBAGE.freeUpToBytes),
): () => Promise<boolean> {
  let sliceBeganMs = performance.now();
  let sliceCount = 0;
  return async () => {
    const workedMs = performance.now() - sliceBeganMs;
    if (workedMs < SLICE_MS) return false;
    // A very long time since the last call was spent waiting, or lies before the start of the work.
    const isAtWork = workedMs < LONGEST_WORK_MS;
    sliceCount = isAtWork ? sliceCount + 1 : 0;
    if (sliceCount > UNTRIMMED_SLICES) trimHeap();
    await sleep(isAtWork ? Math.min(workedMs, LONGEST_REST_MS) * restShare : 0, signal);
    sliceBeganMs = performance.now();
    return true;
  };
}
