import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { DamagedIndex, FlightIndex, indexPath } from "../../../lib/archive/flight_index.ts";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { mendIndex, reindex } from "../../../lib/archive/reindex.ts";
import { SecondThread } from "../../../lib/import/second_thread/second_thread.ts";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { AccessDenied } from "../../../lib/objects/object_store.ts";
import { openObjectStore } from "../../../lib/objects/open.ts";
import { summaryOf } from "../../../lib/protocol/flight.ts";
import { startMinio } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { sampleFlight, store } from "./sample_flights.ts";

const strict = { onUnreadable: (key: string) => assert.fail(key) };
const idsIn = async (index: FlightIndex) => (await index.search()).flights.map(({ summary }) => summary._id);
const [first, second] = [sampleFlight("a", 0), sampleFlight("b", 700)];
const stitched = (id: string) => ({
  ...first,
  _id: id,
  last_message: second.last_message,
  total_messages: 200,
  segments: [...first.segments, ...second.segments],
});

Deno.test("reindex adds, corrects and drops, names what it cannot read, and then changes nothing", async () => {
  const [index, objects] = [new FlightIndex(tempFolder()), new FolderStore(tempFolder())];
  index.put(summaryOf({ ...first, total_messages: 1 }), await store(objects, first));
  await store(objects, second);
  index.put(summaryOf(sampleFlight("gone")), "flights/gone.json.gz");
  await objects.put("flights/broken.json.gz", gzipSync("{}").subarray(0, 12));
  const unreadable: string[] = [];
  const options = { onUnreadable: (key: string) => unreadable.push(key) };
  // The second run, on one thread, shows that the first has indexed the same.
  using thread = new SecondThread("error");
  assert.deepEqual(await reindex(index, objects, { ...options, decode: (object) => thread.decode(object) }), {
    read: 2,
    changed: 2,
    dropped: 1,
    superseded: 0,
    unreadable: 1,
  });
  assert.deepEqual(unreadable, ["flights/broken.json.gz"]);
  assert.deepEqual(await idsIn(index), ["b", "a"]);
  assert.equal(index.find("a")?.summary.total_messages, 100);
  assert.deepEqual(await reindex(index, objects, options), {
    read: 2,
    changed: 0,
    dropped: 0,
    superseded: 0,
    unreadable: 1,
  });
  index.close();
});

Deno.test("a part that a crash left beside its stitched flight is not listed", async () => {
  for (const [whole, part] of [[stitched("a"), second], [stitched("b"), first]]) {
    const [index, objects] = [new FlightIndex(tempFolder()), new FolderStore(tempFolder())];
    await store(objects, whole);
    await store(objects, part);
    for (const _run of [1, 2]) {
      assert.equal((await reindex(index, objects, strict)).superseded, 1);
      assert.deepEqual(await idsIn(index), [whole._id]);
    }
    index.close();
  }
});

Deno.test("what an archiver stitches during a reindex is kept, and search never empties", async () => {
  const dataDir = tempFolder();
  const [index, archiver] = [new FlightIndex(dataDir), new FlightIndex(dataDir)];
  const seen: string[][] = [];
  class Overtaken extends FolderStore {
    override async get(key: string) {
      const old = await super.get(key);
      if (key.endsWith("_b.json.gz") && old) {
        archiver.put(summaryOf(stitched("a")), await store(this, stitched("a")), ["b"]);
        await this.delete(key);
      }
      seen.push(await idsIn(archiver));
      return old;
    }
  }
  const objects = new Overtaken(tempFolder());
  for (const flight of [first, second]) archiver.put(summaryOf(flight), await store(objects, flight));
  await reindex(index, objects, strict);
  assert.deepEqual((await index.search()).flights.map(({ summary }) => summary), [summaryOf(stitched("a"))]);
  assert(seen.length > 0 && seen.every((ids) => ids.includes("a")));
  index.close();
  archiver.close();
});

Deno.test("a damaged index is kept under another name, and a running role moves to the new one", async () => {
  const [dataDir, objects] = [tempFolder(), new FolderStore(tempFolder())];
  const made = new FlightIndex(dataDir);
  made.put(summaryOf(first), await store(objects, first));
  made.close();
  const damaged = Deno.readFileSync(indexPath(dataDir)).fill(0xaa, 4096, 8192);
  Deno.writeFileSync(indexPath(dataDir), damaged);
  const running = new FlightIndex(dataDir);
  await assert.rejects(
    running.search(),
    (error) => error instanceof DamagedIndex && /reindex/.test(error.message),
  );

  let keptAs = "";
  await mendIndex(dataDir, objects, { ...strict, onMoved: (path) => keptAs = path });
  const index = new FlightIndex(dataDir);
  running.put(summaryOf(second), "b");
  assert.deepEqual(await idsIn(running), ["b", "a"]);
  assert.deepEqual(await idsIn(index), ["b", "a"]);
  running.close();
  index.close();
  assert.deepEqual(Deno.readFileSync(keptAs), damaged);
});

Deno.test("damage within a row, which leaves the pages sound, is mended too", async () => {
  const [dataDir, objects] = [tempFolder(), new FolderStore(tempFolder())];
  const made = new FlightIndex(dataDir);
  made.put(summaryOf(first), await store(objects, first));
  made.close();
  const bytes = Buffer.from(Deno.readFileSync(indexPath(dataDir)));
  bytes[bytes.indexOf('{"_id"')] = 0x21;
  Deno.writeFileSync(indexPath(dataDir), bytes);
  let moves = 0;
  const { changed } = await mendIndex(dataDir, objects, { ...strict, onMoved: () => moves++ });
  assert.deepEqual([moves, changed], [1, 1]);
});

testWith(["minio"], "a bucket of the Python SkyFollower is taken in, and left as it is", async () => {
  await using minio = await startMinio();
  const objects = await openObjectStore(settingsFrom(await minio.freshBucket()), tempFolder());
  const id = "019cb1f2-7a10-7c3e-9a41-5d2e8b6f0a17";
  const keys = [
    "_compaction_state/state.parquet",
    `flights/2026/03/01/A1B2C3_XAA42_${id}.json.gz`,
    "index/year=2026/part.parquet",
  ];
  const python = {
    _id: id,
    first_message: "2026-03-01T12:00:00.250000Z",
    last_message: "2026-03-01T12:09:30Z",
    total_messages: 2210,
    receiver_sources: ["1090"],
    aircraft: { icao_hex: "A1B2C3", registration: "N123XA", aircraft: { type_designator: "B738" } },
    ident: "XAA42",
    operator: { airline_designator: "XAA" },
    squawk: "4521",
    matched_rules: ["low"],
    positions: [],
    velocities: [],
  };
  for (const key of keys) {
    await objects.put(key, gzipSync(key.endsWith(".parquet") ? "PAR1" : JSON.stringify(python)));
  }
  const index = new FlightIndex(tempFolder());
  assert.equal((await reindex(index, objects, strict)).read, 1);
  const { flights } = await index.search({ type: "B738", operator: "XAA", squawk: "4521", rule: "low" });
  assert.deepEqual(flights.map(({ key }) => key), [keys[1]]);
  assert.deepEqual(await Array.fromAsync(objects.list("")), keys);
  index.close();
  objects.close();
});

Deno.test("an object that is denied is named and passed over, but a policy that denies all is an error", async () => {
  const [index, objects] = [new FlightIndex(tempFolder()), new FolderStore(tempFolder())];
  const keys = [await store(objects, first), await store(objects, second)];
  const get = objects.get.bind(objects);
  objects.get = (key) => keys.includes(key) ? Promise.reject(new AccessDenied("denied")) : get(key);
  await assert.rejects(reindex(index, objects, { onUnreadable() {} }), AccessDenied);
  assert.notEqual(index.doubt, null);
  keys.pop();
  const named = [];
  await reindex(index, objects, { onUnreadable: (key) => named.push(key) });
  assert.deepEqual([await idsIn(index), named, index.doubt], [["b"], keys, null]);
});

Deno.test("a record with megabytes outside its tracks is refused", () => {
  const record = { ...first, unknown: Array.from({ length: 600_000 }, (_, at) => ({ at })) };
  assert.throws(() => decodeRecord(Buffer.from(JSON.stringify(record))), /characters outside its tracks/);
});

Deno.test("a record that was shared out among two flights is left out, in whatever order the three are read", async () => {
  const withSegments = (id, ident, ids) =>
    sampleFlight(id, 0, {
      ident,
      total_messages: 100 * ids.length,
      segments: ids.map((id) => ({ ...sampleFlight(id).segments[0] })),
    });
  for (const idents of ["ABC", "ACB", "BAC", "BCA", "CAB", "CBA"]) {
    const dataDir = tempFolder();
    const objects = new FolderStore(`${dataDir}/archive`);
    const flights = [["one", "two"], ["two", "three"], ["three"]].map((ids, at) =>
      withSegments(ids[0], idents[at], ids)
    );
    for (const flight of flights) await store(objects, flight);
    const index = new FlightIndex(dataDir);
    for (let run = 0; run < 2; run++) {
      await reindex(index, objects, { onUnreadable: assert.fail });
      assert.deepEqual(
        index.numbered(0, Infinity).map(({ summary }) => summary._id).sort(),
        ["one", "three"],
        idents,
      );
    }
    index.close();
  }
});
