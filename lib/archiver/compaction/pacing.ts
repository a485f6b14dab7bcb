import { heapTrimmer } from "../../runtime/small_heap.ts";
import { sleep } from "../../runtime/wait.ts";

const SLICE_MS = 12;
/** Work as short as this leaves little garbage, and is not worth the compiled code that a collection discards. */
const UNTRIMMED_SLICES = 4;
const [LONGEST_WORK_MS, LONGEST_REST_MS] = [3_000, 300];
/**
 * The process keeps the room that its largest pile of garbage took, and a longer job meets a larger pile. But a collection
 * also discards compiled code, so collecting much sooner would cost time. Work of any length therefore gets the same room.
 */
const GARBAGE = { growthBytes: 12 * 2 ** 20, freeUpToBytes: 144 * 2 ** 20 };

/**
 * Returns a function for long work to call often. After each slice of work it collects garbage if there is much, and
 * rests for `restShare` times as long as the slice took. The function resolves with whether a slice has ended.
 */
export function pacer(
  restShare: number,
  signal?: AbortSignal,
  trimHeap?: () => void,
): () => Promise<boolean> {
  let sliceBeganMs = performance.now();
  let sliceCount = 0;
  return async () => {
    const workedMs = performance.now() - sliceBeganMs;
    if (workedMs < SLICE_MS) return false;
    // A longer time was spent waiting, or before the work began.
    const isAtWork = workedMs < LONGEST_WORK_MS;
    sliceCount = isAtWork ? sliceCount + 1 : 0;
    if (sliceCount > UNTRIMMED_SLICES) {
      (trimHeap ??= heapTrimmer(GARBAGE.growthBytes, GARBAGE.freeUpToBytes))();
    }
    await sleep(isAtWork ? Math.min(workedMs, LONGEST_REST_MS) * restShare : 0, signal);
    sliceBeganMs = performance.now();
    return true;
  };
}
