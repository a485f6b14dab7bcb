/** What is in the archive stays in it, whatever else writes there and whatever cannot be read. */
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { AircraftBusy } from "../../../lib/archiver/pointers.ts";
import { Unusable } from "../../../lib/base/errors.ts";
import { flightKey } from "../../../lib/protocol/flight.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { startMinio } from "../../support/servers.ts";
import { shared, testWith } from "../../support/test.ts";
import { sampleFlight } from "../archive/sample_flights.ts";
import { flying } from "../tracking/sky.ts";
import { openArchive, segmentOf, within, withMethods } from "./archive.ts";

const minio = shared(startMinio);
const frames = flying(0, 900, { ident: "EIN1" });
const [a, b, c] = await Promise.all(
  [[0, 100], [100, 500], [500, 900]].map((span) => segmentOf(within(frames, ...span))),
);
const countsOf = async (archive) => (await archive.flights()).map(({ total_messages }) => total_messages);
const LOCK = "archive:lock:4CA123";

/** Archiver A is paused at `method` of its second segment, while its lock lapses and B stitches the third. */
async function pausedAt(method, env, { checksConditions }) {
  let pause = async () => {};
  const wrap = (objects) => {
    const store = checksConditions
      ? objects
      : withMethods(objects, { put: (key, bytes) => objects.put(key, bytes) });
    return withMethods(store, {
      async [method](...args) {
        if (method === "put") await pause();
        const result = await store[method](...args);
        await pause();
        return result;
      },
    });
  };
  const [one, two, three] = await Promise.all(
    [0, 100, 200].map((from) => segmentOf(within(frames, from, from + 100))),
  );
  await using first = await openArchive(env, { name: "a", wrap });
  await using second = await openArchive(env, { name: "b", dataDir: first.dataDir });
  await first.store(one);
  pause = async () => {
    pause = async () => {};
    await second.state.delete(LOCK);
    assert.equal(await second.store(three), "stitched");
  };
  await assert.rejects(first.store(two), AircraftBusy);
  assert.equal(await first.store(two), "stitched");
  assert.deepEqual(await countsOf(first), [within(frames, 0, 300).length]);
}

Deno.test("folder: an archiver that was paused just before its write does not overwrite its successor's", () =>
  pausedAt("put", {}, { checksConditions: true }));

testWith(
  ["minio"],
  "S3: an archiver that was paused just before its write does not overwrite its successor's",
  async () => pausedAt("put", await (await minio()).freshBucket(), { checksConditions: true }),
);

Deno.test("an archiver that was paused just before a delete leaves what another has written there since", async () => {
  const rewritten = gzipSync(JSON.stringify({ ...c, squawk: "1234" }));
  const wrap = (objects) =>
    withMethods(objects, {
      async delete(key, options) {
        await objects.put(key, rewritten);
        await objects.delete(key, options);
      },
    });
  await using archive = await openArchive({}, { wrap });
  for (const segment of [a, c]) await archive.store(segment);
  await assert.rejects(archive.store(b), AircraftBusy);
  assert.deepEqual(await archive.objects.get(flightKey(c)), new Uint8Array(rewritten));
});

Deno.test("where the store ignores conditions, an archiver that was paused looks at its lock again", () =>
  pausedAt("getVersioned", {}, { checksConditions: false }));

Deno.test("an object that cannot be read is never overwritten, and its flight is not stored twice", async () => {
  const newer = gzipSync(JSON.stringify({ ...a, format_version: 2 }));
  for (
    const [bytes, reason] of [[newer, /version 2, newer/], [newer.subarray(0, 30), /not a flight record/]]
  ) {
    await using archive = await openArchive();
    for (const segment of [a, b]) await archive.store(segment);
    await archive.objects.put(flightKey(a), bytes);
    for (const segment of [a, b]) {
      await assert.rejects(
        archive.store(segment),
        (error) => error.name === "Unusable" && reason.test(error.message),
      );
    }
    assert.equal(await archive.store(c), "new");
    assert.deepEqual(await archive.objects.get(flightKey(a)), new Uint8Array(bytes));
  }
});

Deno.test("a neighbour in cold storage is left alone, and the new segment is stored beside it", async () => {
  let isCold = false;
  const wrap = (objects) =>
    withMethods(objects, {
      getVersioned: (key) =>
        isCold && key === flightKey(a) ? Promise.reject(new Unusable("cold")) : objects.getVersioned(key),
    });
  await using archive = await openArchive({}, { wrap });
  await archive.store(a);
  isCold = true;
  assert.equal(await archive.store(b), "new");
  assert.deepEqual(await countsOf(archive), [a.total_messages, b.total_messages]);
});

Deno.test("a record that has grown is found under its own key, with no index and no pointer to name it", async () => {
  await using archive = await openArchive();
  for (const segment of [a, b]) await archive.store(segment);
  await archive.state.delete("archive:last_segment:4CA123");
  await using forgetful = await openArchive({}, { dataDir: archive.dataDir, name: "other" });
  forgetful.index.settleDoubt(forgetful.index.doubt);
  assert.equal(await forgetful.store(a), "unchanged");
  assert.deepEqual(await countsOf(archive), [a.total_messages + b.total_messages]);
});

Deno.test("while the index is incomplete, neighbours are found in the store itself", async () => {
  await using archive = await openArchive();
  for (const segment of [a, c]) await archive.store(segment);
  await using fresh = await openArchive({}, { dataDir: archive.dataDir, name: "other" });
  assert.equal(await fresh.store(b), "stitched");
  assert.deepEqual(await countsOf(archive), [frames.length]);
});

Deno.test("a segment that passes a half-done stitch leaves no record of the flight behind", async () => {
  let losesAnswer = false;
  const wrap = (objects) =>
    withMethods(objects, {
      async put(...args) {
        await objects.put(...args);
        if (losesAnswer) throw new Error("no answer");
      },
    });
  await using archive = await openArchive({}, { wrap });
  archive.index.settleDoubt(archive.index.doubt);
  const store = (number) => archive.store(sampleFlight(`part-${number}`, number * 700));
  await store(1);
  await store(3);
  losesAnswer = true;
  await assert.rejects(store(2), /no answer/);
  losesAnswer = false;
  await store(0);
  await store(2);
  assert.deepEqual(await countsOf(archive), [400]);
});

Deno.test("a delete that is refused holds nothing up, and is made when it is allowed", async () => {
  let isRefused = true;
  const leftovers = [];
  const wrap = (objects) =>
    withMethods(objects, {
      delete: (key) => isRefused ? Promise.reject(new Error("denied")) : objects.delete(key),
    });
  await using archive = await openArchive({}, {
    wrap,
    hooks: { onLeftover: ({ key }) => leftovers.push(key) },
  });
  for (const segment of [a, c]) await archive.store(segment);
  assert.equal(await archive.store(b), "stitched");
  assert.deepEqual([leftovers, archive.index.near("4CA123", 0, 2e15).length], [[flightKey(c)], 1]);
  const again = () => archive.archiver.restitch(packFlight(c), undefined, flightKey(c));
  await assert.rejects(again(), /denied/);
  isRefused = false;
  assert(await again());
  assert.deepEqual(await countsOf(archive), [frames.length]);
});
