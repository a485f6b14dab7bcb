import assert from "node:assert/strict";
import { join } from "node:path";
import { AccessDenied, BadSector } from "../../../../lib/objects/object_store.ts";
import { TABLE_NAMES } from "../../../../lib/tables/layout.ts";
import { assertOutlines } from "../../../support/outline.ts";
import { flying } from "../../tracking/sky.ts";
import { segmentOf, within } from "../archive.ts";
import { asJson, DAY_SECONDS, openRig, shifted } from "./rig.ts";
import { reindex } from "../../../../lib/archive/reindex.ts";
import { Failure } from "../../../../lib/base/errors.ts";

const TABLES_ONLY = { json_days: 0 };
const FRAMES = flying(0, 120, { ident: "XAA1" });
const [EARLY, LATE] = await Promise.all([0, 60].map((from) => segmentOf(within(FRAMES, from, from + 60))));
const [OTHER, NEXT] = await Promise.all([1, 2].map((address) => segmentOf(flying(0, 60, { address }))));
const NEXT_DAY = shifted(NEXT, DAY_SECONDS);

const pathOf = (rig, table, date = "2026-03-01") =>
  join(rig.dataDir, `archive/tables/${table}/date=${date}/${table}.parquet`);
const spoil = (path) => Deno.writeFileSync(path, Deno.readFileSync(path).fill(0xaa, 10, 30));

async function rigWith(...segments) {
  const rig = await openRig();
  for (const segment of segments) await rig.store(segment);
  return rig;
}

/** Makes every write fail once `count` of them have been made, as if the process had been killed. */
function killedAfter(rig, count) {
  const state = { isKilled: false };
  const counted = (owner, name) => (...args) => {
    state.isKilled ||= count-- === 0;
    return state.isKilled ? Promise.reject(new Error("killed")) : owner[name](...args);
  };
  return {
    state,
    methods: { publish: counted(rig.objects.files, "publish"), delete: counted(rig.objects, "delete") },
  };
}

Deno.test("a kill after any write leaves every flight readable, once, and the next run finishes the job", async () => {
  for (const [hasTables, limits] of [[false, TABLES_ONLY], [true, TABLES_ONLY], [true, { detail_days: 1 }]]) {
    let count = 0;
    for (let isKilled = true; isKilled; count++) {
      await using rig = await rigWith(EARLY, OTHER);
      if (hasTables) await rig.compact(TABLES_ONLY);
      await rig.store(LATE);
      const expected = await rig.readAll();
      const assertWhole = (flights) => {
        assert.deepEqual(flights.map(({ segments }) => segments), expected.map(({ segments }) => segments));
        flights.forEach((flight, at) =>
          flight.detail && limits.detail_days
            ? assertOutlines(flight.positions, expected[at].positions)
            : assert.deepEqual(flight, expected[at])
        );
      };
      const { state, methods } = killedAfter(rig, count);
      await rig.compact(limits, { methods });
      isKilled = state.isKilled;
      assertWhole(await rig.readAll());
      assertWhole(await rig.readAfterReindex());

      const { problems, compactor } = await rig.compact(limits, { verifies: true });
      assertWhole(await rig.readAll());
      assert.deepEqual([problems, await rig.recordKeys()], [[], []]);
      assert.equal(compactor.ledger.days[0].outlines, limits.detail_days ? 2 : 0);
    }
    assert(count > TABLE_NAMES.length * (limits.detail_days ? 2 : 1));
  }
});

Deno.test("a record that is stitched while its day is written, or before it is removed, loses nothing", async () => {
  for (const method of ["publish", "range"]) {
    await using rig = await rigWith(EARLY, OTHER);
    let stitching;
    const { files } = rig.objects;
    const methods = {
      [method]: async (...args) => (await (stitching ??= rig.store(LATE)), files[method](...args)),
    };
    const { problems } = await rig.compact(TABLES_ONLY, { methods });
    assert.deepEqual([await stitching, problems, await rig.recordKeys()], ["stitched", [], []]);
    assert.equal((await rig.archive.read(EARLY._id)).total_messages, FRAMES.length);
  }
});

Deno.test("a compactor that was paused cannot overwrite what another has written since", async () => {
  await using rig = await rigWith(EARLY);
  let other;
  const publish = async (key, path, options) => {
    await options.beforeCommit();
    const kept = join(rig.dataDir, "kept");
    Deno.copyFileSync(path, kept);
    await (other ??= rig.store(OTHER).then(() => rig.compact(TABLES_ONLY)));
    return rig.objects.files.publish(key, kept, { ...options, beforeCommit: async () => {} });
  };
  await rig.compact({}, { methods: { publish } });
  assert.deepEqual([(await other).problems, await rig.recordKeys()], [[], []]);
  assert.deepEqual(
    (await rig.readAfterReindex()).map(({ positions }) => positions.length),
    [OTHER, EARLY].map(({ positions }) => positions.length),
  );
});

Deno.test("where deletes are refused, tables are written, that is said, and no detail goes in the records' place", async () => {
  await using rig = await rigWith(EARLY, NEXT_DAY);
  const expected = await rig.readAll();
  const methods = { delete: () => Promise.reject(new AccessDenied("the account needs s3:DeleteObject")) };
  const { lines, problems } = await rig.compact({ json_days: 0, detail_days: 1, max_bytes: 1 }, { methods });
  assert.deepEqual(lines, [
    "2026-03-01: wrote the tables of 1 flight",
    "2026-03-02: wrote the tables of 1 flight",
  ]);
  assert.deepEqual(
    problems,
    [1, 2].map((day) => `removing the records of 2026-03-0${day} failed: the account needs s3:DeleteObject`),
  );
  assert.deepEqual([await rig.readAll(), await rig.readAfterReindex()], [expected, expected]);
});

Deno.test("a damaged file is written again from the records, before any of them is removed", async () => {
  for (const table of TABLE_NAMES) {
    for (const harm of [spoil, Deno.removeSync]) {
      await using rig = await rigWith(EARLY, OTHER);
      const expected = await rig.readAll();
      await rig.compact();
      harm(pathOf(rig, table));
      assert.deepEqual((await rig.compact(TABLES_ONLY)).problems, []);
      assert.deepEqual([await rig.recordKeys(), await rig.readAfterReindex()], [[], expected]);
    }
  }
});

Deno.test("a damaged file without records is named, left as it is, and harms no other day", async () => {
  for (const table of ["positions", "flights"]) {
    await using rig = await rigWith(EARLY, NEXT_DAY);
    await rig.compact(TABLES_ONLY);
    const path = pathOf(rig, table);
    const sound = Deno.readFileSync(path);
    spoil(path);
    const damaged = Deno.readFileSync(path);
    const named = new RegExp(`${path} is damaged .*restore it from a backup`);
    await assert.rejects(rig.archive.read(EARLY._id), named);
    await assert.rejects(rig.store(EARLY), named);
    await rig.store(OTHER);
    await rig.store(shifted(LATE, DAY_SECONDS));

    const { lines, problems } = await rig.compact(TABLES_ONLY);
    assert.deepEqual(lines.map((line) => line.slice(0, 19)), ["2026-03-02: wrote t", "2026-03-02: removed"]);
    assert(problems.length === 1 && named.test(problems[0]), problems.join());
    assert.deepEqual([Deno.readFileSync(path), (await rig.recordKeys()).length], [damaged, 1]);
    using fresh = await rig.reindexed();
    assert.deepEqual(
      fresh.unreadable,
      table === "flights" ? ["tables/flights/date=2026-03-01/flights.parquet"] : [],
    );
    assert.equal((await rig.archive.read(NEXT_DAY._id)).positions.length, NEXT_DAY.positions.length);
    // An index that lacks the day's flights is no reason to write the day without them.
    assert.match((await rig.compact(TABLES_ONLY, { index: fresh })).problems.join(), named);

    Deno.writeFileSync(path, sound);
    assert.deepEqual([(await rig.compact(TABLES_ONLY)).problems, (await rig.readAfterReindex()).length], [
      [],
      4,
    ]);
  }
});

Deno.test("verifying finds damage that no step would meet, and salvaging gives up no more than is damaged", async () => {
  await using rig = await rigWith(EARLY);
  await rig.compact(TABLES_ONLY);
  spoil(pathOf(rig, "paths"));
  assert.deepEqual((await rig.compact({}, { verifies: true })).lines, [
    "2026-03-01: wrote the tables of 1 flight",
  ]);
  spoil(pathOf(rig, "velocities"));
  assert.deepEqual((await rig.compact()).problems, []);
  assert.match((await rig.compact({}, { verifies: true })).problems.join(), /velocities.parquet is damaged/);
  const salvage = async () => (await rig.compact({}, { verifies: true, salvages: true })).problems.join();
  assert.match(await salvage(), /^the rows of 1 flight in .*velocities.parquet were given up$/);
  assert.deepEqual(await rig.readAll(), [{ ...asJson(EARLY), velocities: [] }]);
  spoil(pathOf(rig, "positions"));
  assert.match(await salvage(), /positions.parquet were given up$/);
  const [flight] = await rig.readAll();
  assert.deepEqual([flight.detail, rig.index.find(EARLY._id).summary.detail], ["outline", "outline"]);
  assertOutlines(flight.positions, EARLY.positions);
});

Deno.test("a record that cannot be read is named and kept, and the rest of its day is compacted", async () => {
  await using rig = await rigWith(EARLY, OTHER);
  const { key } = rig.index.find(EARLY._id);
  await rig.objects.put(key, new Uint8Array([0x1f, 0x8b, 1]));
  const { problems } = await rig.compact(TABLES_ONLY);
  assert(
    problems.length === 1 && problems[0].startsWith(`${key} cannot be read, and was left as it is`),
    problems.join(),
  );
  assert.deepEqual([await rig.recordKeys(), await rig.tabled()], [[key], { "2026-03-01": [OTHER._id] }]);
});

Deno.test("a part of the disk that cannot be read is damage, and its day is written again from the records", async () => {
  await using rig = await rigWith(EARLY);
  await rig.compact();
  const key = "tables/positions/date=2026-03-01/positions.parquet";
  const { files } = rig.objects;
  const { version } = await files.tail(key, 0);
  const tail = async (asked, length) => {
    const found = await files.tail(asked, length);
    if (length > 0 && found?.version === version) throw new BadSector("input/output error");
    return found;
  };
  const { lines, problems } = await rig.compact({}, { verifies: true, methods: { tail } });
  assert.deepEqual([lines, problems], [["2026-03-01: wrote the tables of 1 flight"], []]);
});

Deno.test("damage in detail that is about to go does not keep its day from being thinned", async () => {
  await using rig = await rigWith(EARLY);
  await rig.compact(TABLES_ONLY);
  spoil(pathOf(rig, "positions"));
  assert.deepEqual((await rig.compact({ detail_days: 1 })).problems, []);
  assertOutlines((await rig.archive.read(EARLY._id)).positions, EARLY.positions);
});

Deno.test("an older or missing `flights` file costs no other file its rows, and no flight its place in the index", async () => {
  for (const isMissing of [false, true]) {
    await using rig = await rigWith(EARLY);
    await rig.compact(TABLES_ONLY);
    const older = Deno.readFileSync(pathOf(rig, "flights"));
    await rig.store(OTHER);
    await rig.compact(TABLES_ONLY);
    const [expected, newer] = [await rig.readAll(), Deno.readFileSync(pathOf(rig, "flights"))];
    if (isMissing) Deno.removeSync(pathOf(rig, "flights"));
    else Deno.writeFileSync(pathOf(rig, "flights"), older);

    const named = /flights.parquet (is missing|does not belong with|lacks 1 flight)/;
    await assert.rejects(rig.archive.read(OTHER._id), named);
    const unreadable = [];
    const { dropped } = await reindex(rig.index, rig.objects, {
      onUnreadable: (_key, why) => unreadable.push(why),
    });
    assert(dropped === 0 && unreadable.length === 1 && named.test(unreadable[0]), unreadable.join());
    using fresh = await rig.reindexed();
    for (const index of [rig.index, fresh]) {
      assert.match((await rig.compact({}, { index, verifies: true })).problems.join(), named);
    }
    Deno.writeFileSync(pathOf(rig, "flights"), newer);
    assert.deepEqual(await rig.readAfterReindex(), expected);
  }
});

Deno.test("while the tables are away, no empty ones are written in their place", async () => {
  await using rig = await rigWith(EARLY);
  await rig.compact(TABLES_ONLY);
  Deno.removeSync(join(rig.dataDir, "archive/tables"), { recursive: true });
  const { lines, problems } = await rig.compact();
  assert.deepEqual([lines, await Array.fromAsync(rig.objects.list(""))], [[], []]);
  assert.match(problems.join(), /the index has 1 flight that neither a record nor .* put the files back/);
});

Deno.test("a damaged record is named, and its flight is read from the tables unless those are older", async () => {
  await using rig = await rigWith(EARLY);
  await rig.compact();
  const expected = await rig.readAll();
  const { key } = rig.index.find(EARLY._id);
  const sound = await rig.objects.get(key);
  await rig.objects.put(key, sound.slice(0, 100));
  assert.deepEqual([await rig.readAll(), await rig.readAfterReindex()], [expected, expected]);
  for (const [limits, verifies] of [[{}, true], [TABLES_ONLY, false]]) {
    const { lines, problems } = await rig.compact(limits, { verifies });
    assert(
      lines.length === 0 && /cannot be read.*the record can be deleted$/.test(problems[0]),
      problems.join(),
    );
  }
  await rig.objects.put(key, sound);
  await rig.store(LATE);
  await rig.objects.put(key, sound.slice(0, 100));
  await assert.rejects(rig.archive.read(EARLY._id), /cannot be read: it is not a flight record/);
});

Deno.test("a day that cannot be listed, one that is denied and a foreign file are named, and hold up no other day", async () => {
  await using rig = await rigWith(EARLY, NEXT_DAY, shifted(OTHER, 2 * DAY_SECONDS));
  Deno.mkdirSync(join(rig.dataDir, "archive/tables/paths/date=2026-03-03"), { recursive: true });
  for (const name of ["date=2026-03-01", "date=2026-03-03/paths (1).parquet"]) {
    Deno.writeTextFileSync(join(rig.dataDir, "archive/tables/paths", name), "in the way");
  }
  const remove = (key, options) =>
    key.includes("03/02/") ? Promise.reject(new AccessDenied("denied")) : rig.objects.delete(key, options);
  const { compactor } = await rig.compact(TABLES_ONLY, { methods: { delete: remove } });
  assert.deepEqual((await rig.recordKeys()).map((key) => key.slice(8, 18)), ["2026/03/01", "2026/03/02"]);
  assert.match(
    compactor.problems.join("\n"),
    /^looking over 2026-03-01 failed.*\nremoving the records of 2026-03-02.*\n.*paths \(1\).parquet is not one/,
  );
});

Deno.test("a day that can no longer be listed since its survey is passed over, and not tried without end", async () => {
  await using rig = await rigWith(EARLY, NEXT_DAY);
  await rig.compact();
  let failureCount = 0;
  const sizes = (prefix) => {
    if (!prefix.includes("03/01")) return rig.objects.files.sizes(prefix);
    assert(++failureCount < 100, "the run does not end");
    return Promise.reject(new Failure("permission denied"));
  };
  const { compactor } = await rig.compact(TABLES_ONLY, { methods: { sizes }, trustsSurveys: true });
  assert.deepEqual([compactor.problems, (await rig.recordKeys()).length], [[
    "looking over 2026-03-01 failed: permission denied",
  ], 1]);
});
