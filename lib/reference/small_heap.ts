import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const MAX_HEAP_BYTES = 56 * 1024 * 1024;

/**
 * Left alone, V8 lets the garbage of a large load grow the heap by over 100 MB. Returns a function to
 * call often, which collects it once the heap is past its limit, and gives the memory back.
 */
export function heapTrimmer(): () => void {
  setFlagsFromString("--expose-gc");
  const collect: (options: object) => void = runInNewContext("gc");
  return () => {
    if (Deno.memoryUsage().heapTotal > MAX_HEAP_BYTES) {
      collect({ type: "major", execution: "sync", flavor: "last-resort" });
    }
  };
}
