import assert from "node:assert/strict";
import * as fc from "fast-check";
import {
  MAX_STRAY_RANGES,
  openRelayDatabase,
  ReferenceQueue,
} from "../../../lib/relay/broker/reference_queue.ts";
import { formatIndex, formatRange, parseIndex, parseRange, rangesOf } from "../../../lib/relay/indices.ts";

const SERIES = "0123456789ab";
const reference = (number: number, position = number, storeId = "s", topic = "t") => {
  return { storeId, topic, position, index: formatIndex(SERIES, number) };
};

function openQueue() {
  const db = openRelayDatabase(":memory:");
  return Object.assign(new ReferenceQueue(db), { [Symbol.dispose]: () => db.close() });
}

Deno.test("the ledger is the union of its ranges, in as few as possible, and a reader of its changes has the same", async () => {
  const ranges = fc.array(fc.tuple(fc.integer({ min: 1, max: 50 }), fc.nat(6)), { maxLength: 25 });
  await fc.assert(fc.property(ranges, (spans) => {
    using queue = openQueue();
    using reader = openQueue();
    const model = new Set<number>();
    let cursor = 0;
    for (const [first, more] of spans) {
      const before = model.size;
      for (let number = first; number <= first + more; number++) model.add(number);
      assert.equal(queue.drops.add({ series: SERIES, first, last: first + more }), model.size > before);
      for (const range of queue.drops.since(cursor, 100)) {
        reader.drops.add(parseRange(formatRange(range)));
        cursor = range.change;
      }
    }
    for (const { drops } of [queue, reader]) {
      for (let number = 1; number < 60; number++) assert.equal(drops.has(SERIES, number), model.has(number));
      assert.equal(drops.size, [...model].filter((number) => !model.has(number - 1)).length);
    }
  }));
});

Deno.test("an index of any form reads back as it was written", () => {
  for (const index of [`${SERIES}-7`, `${SERIES}-007`, `${SERIES}-9999999999999999`, "plain", "a..b"]) {
    const { series, number } = parseIndex(index);
    assert.equal(formatIndex(series, number), index);
  }
});

Deno.test("one message that nobody takes does not make the memory of drops grow", async () => {
  using queue = openQueue();
  const all = Array.from({ length: 5_000 }, (_, at) => reference(at + 1));
  await queue.apply(all, []);
  const others = all.filter((_, at) => at !== 10).map((it) => it.index);
  for (const parity of [0, 1]) await queue.apply([], rangesOf(others.filter((_, at) => at % 2 === parity)));
  assert.equal(queue.drops.size, 2);
  assert.deepEqual(await queue.apply(all, []), { added: 0, dropped: 0 });
  assert.deepEqual(queue.oldest({ limit: 9 }).map((it) => it.index), [all[10].index]);
});

Deno.test("drops of indices from nowhere are remembered up to a limit", async () => {
  using queue = openQueue();
  await queue.apply([reference(2)], rangesOf([formatIndex(SERIES, 1)]));
  await queue.apply([], rangesOf(Array.from({ length: MAX_STRAY_RANGES + 50 }, (_, at) => `stray${at}`)));
  queue.trimStrayDrops();
  assert.equal(queue.drops.size, MAX_STRAY_RANGES + 1);
  assert(queue.drops.has(SERIES, 1));
});

Deno.test("references are listed by position, across stores, and new ones go behind a peer's fast clock", async () => {
  using queue = openQueue();
  const ahead = (Date.now() + 3_600_000) * 1000;
  await queue.apply([
    reference(1, ahead, "a"),
    reference(2, 20, "b"),
    reference(3, 10, "a"),
    reference(4, 5, "a", "u"),
  ], []);
  const numbers = (filter: object) =>
    queue.oldest({ limit: 9, ...filter }).map((it) => parseIndex(it.index).number);
  assert.deepEqual(numbers({}), [4, 3, 2, 1]);
  assert.deepEqual(numbers({ topic: "t", limit: 2 }), [3, 2]);
  assert.deepEqual(numbers({ topic: "t", storeIds: ["a"] }), [3, 1]);
  assert.deepEqual(numbers({ storeIds: ["b"] }), [2]);
  assert.equal(queue.reservePositions(1), ahead + 1);
});
