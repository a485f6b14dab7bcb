/** What an import of recordings may take of the machine. Both memory and a second thread buy speed. */
import { heapTrimmer } from "../runtime/small_heap.ts";

/** About two million frames of Beast. A smaller import is over before a second thread has paid for its start. */
const SECOND_THREAD_FROM_INPUT_BYTES = 64e6;
/** With two threads, an import takes about 400 MB. */
const SECOND_THREAD_FROM_MEMORY_BYTES = 1.5e9;
/** The rest is for a decoder and `start`, which may run beside the import. */
const SHARE_OF_MEMORY = 0.25;
/** Asking for the process's size takes a system call, and the size changes little in this time. */
const LOOK_AT_MEMORY_EVERY_MS = 100;

/** `inputBytes` is NaN when the input has a pipe. */
export function threadsFor(inputBytes: number): number {
  const hasRoom = navigator.hardwareConcurrency > 1 &&
    Deno.systemMemoryInfo().total >= SECOND_THREAD_FROM_MEMORY_BYTES;
  return hasRoom && inputBytes >= SECOND_THREAD_FROM_INPUT_BYTES ? 2 : 1;
}

/** Returns a function to call often. It collects garbage only while the process has more than its share of memory. */
export function memoryKeeper(): () => void {
  const trimHeap = heapTrimmer(undefined, Deno.systemMemoryInfo().total * SHARE_OF_MEMORY);
  let lookedAtMs = -Infinity;
  return () => {
    if (performance.now() - lookedAtMs < LOOK_AT_MEMORY_EVERY_MS) return;
    lookedAtMs = performance.now();
    trimHeap();
  };
}
