import assert from "node:assert/strict";
import { Gatherer } from "../../../lib/feeds/gatherer.ts";

const SLEEP_MS = 40;

/** A thread on a made-up clock, to which a source sends `bytes` every `gapMs`. */
function rig(gapMs: number, bytes: number) {
  const seen = { nowMs: 0, workedMs: 0, reads: 0, sleeps: 0, latestMs: 0 };
  const gatherer = new Gatherer(SLEEP_MS, {
    nowMs: () => seen.nowMs,
    workedMs: () => seen.workedMs,
    sleep(ms) {
      seen.nowMs += ms;
      seen.sleeps++;
    },
  });
  let nextAtMs = 0;
  const readFor = (spanMs: number, workOfReadMs = 0.03) => {
    for (const endMs = seen.nowMs + spanMs; seen.nowMs < endMs; seen.reads++) {
      seen.nowMs = Math.max(seen.nowMs, nextAtMs);
      seen.latestMs = Math.max(seen.latestMs, seen.nowMs - nextAtMs);
      let waiting = 0;
      for (; nextAtMs <= seen.nowMs; nextAtMs += gapMs) waiting += bytes;
      seen.nowMs += workOfReadMs;
      seen.workedMs += workOfReadMs;
      gatherer.afterRead(waiting);
    }
  };
  return { seen, readFor };
}

Deno.test("a trickle of single frames takes a tenth of the reads, and no frame is later than one sleep", () => {
  const { seen, readFor } = rig(1_000 / 1_500, 23);
  readFor(10_000);
  assert(seen.reads < 1_500, `${seen.reads} reads`);
  assert(seen.latestMs < SLEEP_MS + 0.1, `${seen.latestMs} ms late`);
});

Deno.test("a decoder's own chunks, a quiet sky and a flood never make the thread sleep", () => {
  for (const [gapMs, bytes] of [[50, 1_700], [10, 23], [0.2, 1_280]]) {
    const { seen, readFor } = rig(gapMs, bytes);
    readFor(1_000);
    assert.equal(seen.sleeps, 0, `${bytes} bytes every ${gapMs} ms`);
  }
});

Deno.test("a thread with other work does not sleep until it has been idle as long as it worked", () => {
  const { seen, readFor } = rig(1_000 / 1_500, 23);
  readFor(300, 1);
  readFor(250);
  assert.equal(seen.sleeps, 0);
  readFor(200);
  assert(seen.sleeps > 0);
});
