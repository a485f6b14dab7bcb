import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const MAX_GROWTH_BYTES = 16 * 1024 * 1024;

/**
 * Left alone, V8 lets the garbage of a large load grow the heap by over 100 MB. Returns a function to
 * call often, which collects it once the heap has grown by its limit, and gives the memory back.
 */
export function heapTrimmer(): () => void {
  setFlagsFromString("--expose-gc");
  const collect: (options: object) => void = runInNewContext("gc");
  let trimmedBytes = 0;
  return () => {
    if (Deno.memoryUsage().heapTotal <= trimmedBytes + MAX_GROWTH_BYTES) return;
    collect({ type: "major", execution: "sync", flavor: "last-resort" });
    trimmedBytes = Deno.memoryUsage().heapTotal;
  };
}
