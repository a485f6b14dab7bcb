/** The paths and the notes of the index, through stitches, compaction, upgrades and `reindex`. */
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { gzipSync } from "node:zlib";
import { BLOCK_ROWS } from "../../../lib/archive/columns.ts";
import { storeMark } from "../../../lib/archive/note_objects.ts";
import { reindex } from "../../../lib/archive/reindex.ts";
import { indexWaitingPaths } from "../../../lib/archive/waiting_paths.ts";
import { flightKey, summaryOf } from "../../../lib/protocol/flight.ts";
import { provisionalIdOf, uuidOf } from "../../../lib/protocol/flight_id.ts";
import { parseTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { after, NOON_US, store } from "../archive/sample_flights.ts";
import { openRig } from "../archiver/compaction/rig.ts";
import { found, idsFound, inquiryOf, NEAR_HOUSE as near, passing } from "./rig.ts";

const aircraft = { icao_hex: "A1B2C3" };
const markAt = (seconds, note = "") => ({
  icaoHex: "A1B2C3",
  atUs: NOON_US + seconds * 1e6,
  starred: true,
  note,
});

Deno.test("a pass across the seam of two segments is found once they are stitched, and a star stays with the flight", async () => {
  await using rig = await openRig();
  const { index, archiver, objects, archive } = rig;
  const [early, late] = [[-100, -20], [20, 100]].map((seconds) =>
    passing(uuidOf(NOON_US + seconds[0] * 1e6, "x"), { seconds, aircraft })
  );
  await archiver.store(packFlight(late));
  await storeMark(objects, index.notes, markAt(50, "late"));
  await storeMark(objects, index.notes, markAt(-50, "while it was in progress"));
  assert.deepEqual(await idsFound(index, { near, radius_m: 500 }), []);
  await archiver.store(packFlight(early));
  const [flight, ...others] = await found(index, { near, radius_m: 500, starred: true });
  assert.deepEqual([flight._id, flight.note, others], [late._id, "while it was in progress\nlate", []]);
  assert.deepEqual(await idsFound(index, { starred: false }), []);
  assert.equal((await archive.read(provisionalIdOf("A1B2C3", parseTime(early.first_message))))._id, late._id);
  assert.equal(archive.rowOf(provisionalIdOf("A1B2C4", parseTime(early.first_message))), null);
});

Deno.test("a new index gives the same passes from records, from tables and from outlines, and a starred flight keeps its detail", async () => {
  await using rig = await openRig();
  const valuesAt = (second) => ({
    altitude: 3_000 + Math.round(Math.sin(second / 20) * 20) * 25,
    altitude_msl: 3_200,
  });
  for (const flight of [passing("plain", { northM: 700, valuesAt }), passing("starred", { aircraft })]) {
    await rig.archiver.store(packFlight(flight));
  }
  await storeMark(rig.objects, rig.index.notes, markAt(0, "loud"));
  const passesIn = async (index) =>
    (await found(index, { near })).map(({ _id, closest, starred, note }) => ({
      _id,
      closest,
      starred,
      note,
    }));
  const expected = await passesIn(rig.index);
  assert.equal(expected.length, 2);
  for (const limits of [{}, { json_days: 0 }, { detail_days: 1 }]) {
    await rig.compact(limits);
    using fresh = await rig.reindexed();
    assert.deepEqual(await passesIn(fresh), expected);
    assert.deepEqual(await passesIn(rig.index), expected);
  }
  const details = async () =>
    Object.fromEntries((await rig.readAll()).map(({ _id, detail }) => [_id, detail]));
  assert.deepEqual(await details(), { plain: "outline", starred: undefined });
  await storeMark(rig.objects, rig.index.notes, { ...markAt(0), starred: false });
  await rig.compact({ detail_days: 1 }, { trustsSurveys: true });
  assert.deepEqual(await details(), { plain: "outline", starred: "outline" });
});

Deno.test("reindex drops a note that the archive lacks, and takes one that it cannot read for a star", async () => {
  await using rig = await openRig();
  const { index, objects } = rig;
  index.notes.put(markAt(1, "only in the index"));
  await objects.put(`notes/2026/03/01/A1B2C3_${markAt(2).atUs}.json.gz`, gzipSync("{"));
  const unreadable = [];
  await reindex(index, objects, { onUnreadable: (_key, reason) => unreadable.push(reason) });
  assert.deepEqual([index.notes.all(), unreadable], [[markAt(2)], ["the object is not a note"]]);
});

Deno.test("flights that were indexed without paths gain them, and searches say so until then", async () => {
  await using rig = await openRig();
  const { index, objects } = rig;
  await rig.archiver.store(packFlight(passing("tabled", { at: after(-86_400) })));
  await rig.compact({ json_days: 0 });
  const [tabled] = index.numbered(0, 1);
  index.remove(tabled);
  index.put(tabled.summary, tabled.key);
  const operator = { airline_designator: "BAW", name: "British Airways" };
  // They share one record, which spares the test a thousand writes.
  const key = await store(objects, passing("shared", { seconds: [-2, 2] }));
  const flights = Array.from(
    { length: BLOCK_ROWS + 10 },
    (_, n) => summaryOf(passing(`f${n}`, { seconds: [-2, 2], operator })),
  );
  index.transaction(() =>
    flights.forEach((flight, n) => index.put(flight, n === 5 ? flightKey(flight) : key))
  );
  using db = new DatabaseSync(index.path);
  db.exec(
    "DELETE FROM columns WHERE name IN ('operator', 'military', 'extents'); UPDATE blocks SET is_complete = 0",
  );
  const totalOf = async (typed) => (await (await inquiryOf(index, typed)).page({ limit: 1 })).total;
  const warning = async () => (await inquiryOf(index, { near })).pathWarning;
  assert.equal(await totalOf({ operator: "British Airways", military: false }), flights.length);
  assert.match(await warning(), /^Searches by place or height miss 1,035 older flights for now/);

  const unreadable = [];
  assert.equal(
    await indexWaitingPaths(index, objects, { onUnreadable: (key) => unreadable.push(key) }),
    flights.length,
  );
  assert.deepEqual([unreadable, index.paths.incompleteBlocks()], [[flightKey(flights[5])], []]);
  assert.deepEqual([await totalOf({ near }), await totalOf({ max_altitude: 2_000 })], [
    flights.length,
    flights.length,
  ]);
  assert.match(await warning(), /miss 1 flight that could not be read/);
  assert.equal(
    db.prepare("SELECT count(*) AS count FROM bundles WHERE block = 0 AND loose_number IS NOT NULL").get()
      .count,
    0,
  );
});
