/** Segments that come for a day which is in its tables only. */
import assert from "node:assert/strict";
import { archivedFlights } from "../../../support/archive.ts";
import { assertOutlines } from "../../../support/outline.ts";
import { factsOf, flying, inOrder, taxiing } from "../../tracking/sky.ts";
import { segmentOf, segmentsOf, within } from "../archive.ts";
import { openRig, shifted } from "./rig.ts";

const TABLES_ONLY = { json_days: 0 };
const FRAMES = flying(0, 900, { ident: "XAA1" });
const [FIRST, MIDDLE, LAST] = await Promise.all(
  [0, 200, 700].map((from, at) => segmentOf(within(FRAMES, from, [200, 700, 900][at]))),
);

async function withoutCompaction(segments) {
  await using rig = await openRig();
  for (const segment of segments) await rig.store(segment);
  return await rig.readAll();
}

/** Compacts after each segment, and checks the archive against one that never had tables. */
async function assertAsWithoutCompaction(segments, { losesIndex = false } = {}) {
  await using rig = await openRig();
  for (const [at, segment] of segments.entries()) {
    if (losesIndex) {
      for (const row of rig.index.numbered(0, Infinity)) rig.index.remove(row);
      rig.index.raiseDoubt();
    }
    await rig.store(segment);
    const expected = await withoutCompaction(segments.slice(0, at + 1));
    const found = await rig.readAll();
    // Of two flights that are joined, only the index knows which was stored first, and so keeps its ID.
    if (losesIndex && found.length === 1) expected[0]._id = found[0]._id;
    assert.deepEqual([found, await rig.readAfterReindex()], [expected, expected]);
    assert.deepEqual((await rig.compact(TABLES_ONLY)).problems, []);
    assert.deepEqual([await rig.recordKeys(), await rig.readAll(), await rig.readAfterReindex()], [
      [],
      expected,
      expected,
    ]);
    assert.deepEqual(Object.values(await rig.tabled()).flat().sort(), expected.map(({ _id }) => _id).sort());
  }
  return { flights: await rig.readAll(), tabled: await rig.tabled() };
}

Deno.test("a late segment joins two flights of the tables, and a repeat changes nothing", async () => {
  for (const losesIndex of [false, true]) {
    const { flights } = await assertAsWithoutCompaction([FIRST, LAST, MIDDLE, LAST], { losesIndex });
    assert.deepEqual(flights.map(({ total_messages }) => total_messages), [FRAMES.length]);
  }
  await using rig = await openRig();
  await rig.store(FIRST);
  await rig.compact(TABLES_ONLY);
  assert.deepEqual([await rig.store(FIRST), await rig.recordKeys(), (await rig.compact(TABLES_ONLY)).lines], [
    "unchanged",
    [],
    [],
  ]);
});

Deno.test("a late segment that shows a turnaround cuts a flight of the tables in two", async () => {
  const frames = inOrder(
    flying(0, 60, { speedKt: 15, altitudeFt: 100, ident: "EIN1" }),
    taxiing(60, 120, { ident: "EIN1" }),
    taxiing(120, 180, { ident: "EIN2" }),
    flying(180, 240, { speedKt: 15, altitudeFt: 100, ident: "EIN2" }),
  );
  const [landing, onGround] = [
    await segmentsOf(within(frames, 0, 60)),
    await segmentsOf(within(frames, 60, 240)),
  ];
  const { flights } = await assertAsWithoutCompaction([...onGround, ...landing]);
  assert.deepEqual(flights.map(({ ident }) => ident), ["EIN1", "EIN2"]);
});

Deno.test("a flight that a late segment moves to the day before leaves its old day first", async () => {
  const [before, after] = [FIRST, MIDDLE].map((segment) => shifted(segment, 12 * 3_600 - 150));
  const { tabled } = await assertAsWithoutCompaction([after, before]);
  assert.deepEqual(tabled, { "2026-03-01": [after._id], "2026-03-02": [] });

  await using rig = await openRig();
  await rig.store(after);
  await rig.compact(TABLES_ONLY);
  await rig.store(before);
  assert.deepEqual((await rig.compact()).lines, [
    "2026-03-02: wrote the tables of 0 flights",
    "2026-03-01: wrote the tables of 1 flight",
  ]);
});

Deno.test("a segment of a flight whose detail is gone counts once, and a new one is added to its outline", async () => {
  const climbing = { ...FIRST, min_altitude: 29_975 };
  await using rig = await openRig();
  await rig.store(climbing);
  await rig.compact({ detail_days: 1 });
  const [outline] = await rig.readAll();
  assert.deepEqual([outline.detail, outline.velocities, outline.positions.length < 10], [
    "outline",
    [],
    true,
  ]);
  assert.deepEqual([await rig.store(FIRST), await rig.readAll()], ["unchanged", [outline]]);

  assert.equal(await rig.store(MIDDLE), "stitched");
  await rig.compact({ detail_days: 1 });
  const [flight, ...others] = await rig.readAfterReindex();
  assert.deepEqual(
    [others, flight.detail, flight.total_messages, flight.min_altitude],
    [[], "outline", FIRST.total_messages + MIDDLE.total_messages, 29_975],
  );
  assertOutlines(flight.positions, [...FIRST.positions, ...MIDDLE.positions]);
});

Deno.test("a record that a paused writer made without a segment of the tables gets that segment back", async () => {
  await using stale = await openRig();
  for (const segment of [MIDDLE, LAST]) await stale.store(segment);
  await using rig = await openRig();
  for (const segment of [MIDDLE, FIRST]) await rig.store(segment);
  await rig.compact(TABLES_ONLY);
  const [key] = await stale.recordKeys();
  await rig.objects.put(key, await stale.objects.get(key), null);
  rig.index.put(stale.index.find(MIDDLE._id).summary, key);

  assert.deepEqual((await rig.compact(TABLES_ONLY)).problems, []);
  assert.deepEqual(archivedFlights(rig.dataDir), []);
  assert.deepEqual(
    factsOf(await rig.readAfterReindex()),
    factsOf(await withoutCompaction([MIDDLE, FIRST, LAST])),
  );
});

Deno.test("a flight of the tables that the index lacks is kept when its day is written again", async () => {
  await using rig = await openRig();
  await rig.store(FIRST);
  await rig.compact(TABLES_ONLY);
  rig.index.remove(rig.index.find(FIRST._id));
  await rig.store(shifted(LAST, 7_200));
  assert.deepEqual((await rig.compact(TABLES_ONLY)).problems, []);
  assert.deepEqual((await rig.readAfterReindex()).map(({ _id }) => _id), [FIRST._id, LAST._id]);
});

Deno.test("an old day that appears beside a running compactor is not written while it is being filled", async () => {
  await using rig = await openRig();
  let isFilling = true;
  const { compactor, lines } = await rig.compact(TABLES_ONLY, { postpones: () => isFilling });
  for (const segment of [FIRST, MIDDLE]) {
    await rig.store(segment);
    for (const _look of [1, 2]) await compactor.run();
    assert.deepEqual([lines, compactor.ledger.days.map(({ hasTables }) => hasTables)], [[], [false]]);
  }
  isFilling = false;
  await compactor.run();
  assert.deepEqual([await rig.recordKeys(), await rig.readAll()], [
    [],
    await withoutCompaction([FIRST, MIDDLE]),
  ]);
});
