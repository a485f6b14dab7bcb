import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const MAX_GROWTH_BYTES = 16 * 1024 * 1024;
/** A collection takes time in proportion to the heap, so a large one is left to grow by this share of itself. */
const MAX_GROWTH_SHARE = 0.5;
/** Collecting more at once would stop the process for a second. V8's own collections run beside the work. */
const MAX_TRIMMED_BYTES = 320 * 1024 * 1024;

let collect: ((options: object) => void) | undefined;

/** Fetching V8's collector takes a new context, which a process that never collects can do without. */
function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  collect!({ type: "major", execution: "sync", flavor: "last-resort" });
}

function heldBytes({ heapTotal, external }: Deno.MemoryUsage): number {
  return heapTotal + external;
}

/**
 * Left alone, V8 lets the garbage of a backlog or a large load grow the heap by over 100 MB, and the flags that
 * would stop it work only at launch. Returns a function to call often, which collects that garbage once the heap
 * has grown by its limit, and gives the memory back.
 * A process that holds less than `freeUpToBytes` is left alone, since a collection also discards
 * compiled code, and so costs bulk work a tenth of a second.
 */
export function heapTrimmer(growthBytes = MAX_GROWTH_BYTES, freeUpToBytes = 0): () => void {
  let limitBytes = 0;
  return () => {
    const usage = Deno.memoryUsage();
    if (usage.rss < freeUpToBytes || heldBytes(usage) <= limitBytes || heldBytes(usage) > MAX_TRIMMED_BYTES) {
      return;
    }
    collectGarbage();
    const keptBytes = heldBytes(Deno.memoryUsage());
    limitBytes = keptBytes + Math.max(growthBytes, keptBytes * MAX_GROWTH_SHARE);
  };
}
