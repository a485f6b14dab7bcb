import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { indexedPartsOf } from "../../../lib/archive/record_rows.ts";
import { reindex } from "../../../lib/archive/reindex.ts";
import { Failure } from "../../../lib/base/errors.ts";
import { AccessDenied, MAX_PARALLEL_READS, StoreAway } from "../../../lib/objects/object_store.ts";
import { openObjectStore } from "../../../lib/objects/open.ts";
import { PatientReader } from "../../../lib/objects/patient_reader.ts";
import { FaultProxy } from "../../support/fault_proxy.ts";
import { pythonFlight, pythonKey } from "../../support/python.ts";
import { startMinio } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { shared, testWith } from "../../support/test.ts";
import { withMethods } from "../archiver/archive.ts";
import { openRig } from "../archiver/compaction/rig.ts";
import { radioFlight, sampleFlight } from "./sample_flights.ts";

const sharedMinio = shared(startMinio);

const strict = { onUnreadable: (key, reason) => assert.fail(`${key}: ${reason}`) };
const objectsOf = (count) =>
  new Map(
    Array.from({ length: count }, (_, n) => pythonFlight(n, 600 * n))
      .map((flight) => [pythonKey(flight), gzipSync(JSON.stringify(flight))]),
  );

/** A store in memory. `fault` may throw for a key. */
function memoryStore(count) {
  return {
    location: "memory",
    objects: objectsOf(count),
    reads: [],
    fault(_key) {},
    async get(key) {
      this.reads.push(key);
      await this.fault(key);
      return this.objects.get(key) ?? null;
    },
    async *list(prefix, after = "") {
      yield* [...this.objects.keys()].filter((key) => key.startsWith(prefix) && key > after);
    },
  };
}

/** Runs a reindex that a fault ends at the 600th object, after one commit. */
async function cutShort(index, store) {
  const last = [...store.objects.keys()][600];
  store.fault = (key) => key === last && Promise.reject(new Failure("cut short"));
  await assert.rejects(reindex(index, store, { onUnreadable() {} }), /cut short/);
  Object.assign(store, { fault() {}, reads: [] });
}

Deno.test("a reindex goes on where it stopped, and still drops the rows of objects that have gone", async () => {
  const [dataDir, store] = [tempFolder(), memoryStore(700)];
  const keys = [...store.objects.keys()];
  const first = new FlightIndex(dataDir);
  await cutShort(first, store);
  first.close();
  const index = new FlightIndex(dataDir);
  assert.notEqual(index.doubt, null);
  const { read, changed } = await reindex(index, store, strict);
  assert.deepEqual([read, changed, index.doubt, index.bookmark], [700, 700, null, null]);
  assert.deepEqual(store.reads, keys.slice(500));

  await cutShort(index, store);
  for (const key of [keys[3], keys[650]]) store.objects.delete(key);
  assert.equal((await reindex(index, store, strict)).dropped, 2);
  assert.deepEqual(store.reads.filter((key) => key < keys[500]), [keys[3]]);
  assert.equal((await Array.fromAsync(index.searchAll())).length, 698);
  index.close();
});

Deno.test("it starts again for a new doubt, for another archive, when asked to, and after a denied batch", async () => {
  const [index, store] = [new FlightIndex(tempFolder()), memoryStore(700)];
  for (
    const change of [
      () => index.raiseDoubt(),
      () => void (store.location = "other"),
      () => ({ fromStart: true }),
    ]
  ) {
    await cutShort(index, store);
    assert.notEqual(index.bookmark, null);
    await reindex(index, store, { ...strict, ...change() });
    assert.equal(store.reads.length, 700);
  }
  store.fault = () => Promise.reject(new AccessDenied("denied"));
  await assert.rejects(reindex(index, store, { onUnreadable() {} }), AccessDenied);
  assert.equal(index.bookmark, null);
  index.close();
});

Deno.test("an object that always fails is named, but an outage that lasts is an error", async () => {
  const [index, store] = [new FlightIndex(tempFolder()), memoryStore(100)];
  const keys = [...store.objects.keys()];
  const named = [];
  const options = { patienceMs: 0, onUnreadable: (key) => named.push(key) };
  store.fault = () => store.reads.length > 10 && Promise.reject(new StoreAway("away"));
  await assert.rejects(reindex(index, store, options), /away/);
  assert.notEqual(index.doubt, null);
  store.fault = (key) => key === keys[70] && Promise.reject(new StoreAway("internal error"));
  assert.equal((await reindex(index, store, options)).read, 99);
  assert.deepEqual(named, [keys[70]]);
  index.close();
});

Deno.test("S3 is read many objects at a time, and a busy service only delays the reindex", async () => {
  const objects = objectsOf(200);
  const allAsked = Promise.withResolvers();
  let [reads, status] = [0, 503];
  await using service = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const bytes = objects.get(new URL(url).pathname.replace("/bucket/", ""));
    if (!bytes) {
      const contents = [...objects.keys()].map((key) => `<Contents><Key>${key}</Key></Contents>`);
      return new Response(`<ListBucketResult>${contents.join("")}</ListBucketResult>`);
    }
    const number = ++reads;
    if (number === MAX_PARALLEL_READS) allAsked.resolve();
    await allAsked.promise;
    const code = status === 503 ? "SlowDown" : "InvalidAccessKeyId";
    // More in a row than the SDK's own second tries can cover.
    const fails = status !== 503 || (number > 10 && number < 160);
    return fails ? new Response(`<Error><Code>${code}</Code></Error>`, { status }) : new Response(bytes);
  });
  const store = await openObjectStore(
    settingsFrom({
      S3_BUCKET: "bucket",
      AWS_ENDPOINT_URL: `http://127.0.0.1:${service.addr.port}`,
      AWS_ACCESS_KEY_ID: "test",
      AWS_SECRET_ACCESS_KEY: "test",
    }),
    "",
  );
  const index = new FlightIndex(tempFolder());
  assert.equal((await reindex(index, store, strict)).read, 200);
  status = 403;
  await assert.rejects(reindex(index, store, strict), /check AWS_ACCESS_KEY_ID/);
  index.close();
  store.close();
});

testWith(["minio"], "a listing starts after a key, and reads outlast a broken connection", async () => {
  const minio = await sharedMinio();
  using proxy = await FaultProxy.start(minio.port);
  const bucket = await openObjectStore(
    settingsFrom({ ...minio.env, AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.port}` }),
    "",
  );
  const keys = ["flights/1/a", "flights/1/b", "flights/10/a", "flights/2/a"];
  for (const store of [bucket, await openObjectStore(settingsFrom({}), tempFolder())]) {
    for (const key of keys) await store.put(key, gzipSync(key));
    for (const [at, key] of keys.entries()) {
      assert.deepEqual(await Array.fromAsync(store.list("flights/", key)), keys.slice(at + 1));
    }
  }

  const reader = new PatientReader(bucket, {});
  proxy.cut();
  // Before any answer, a fault is taken for a wrong setting.
  await assert.rejects(Array.fromAsync(reader.list("flights/")), StoreAway);
  proxy.restore();
  await Array.fromAsync(reader.list("flights/"));
  const down = bucket.health.down.bind(bucket.health);
  let faults = 0;
  bucket.health.down = (cause) => (down(cause), faults++, proxy.restore());
  proxy.cut();
  assert.deepEqual(await Array.fromAsync(reader.list("flights/")), keys);
  assert.equal(faults, 1);
  proxy.cut();
  const got = [];
  await reader.readEach(keys, (key, { bytes }) => void (bytes && got.push(key)));
  assert.deepEqual([got.sort(), faults > 1], [keys, true]);
  bucket.close();
});

/** Reindexes a day with tables, of which one record has changed since, and a later day. Returns what was fetched and decoded. */
async function reindexBesideTables(env) {
  await using rig = await openRig(env);
  const aircraft = (icao_hex) => ({ aircraft: { icao_hex } });
  for (const id of ["A00001", "A00002", "A00003"]) await rig.store(radioFlight(id, aircraft(id)));
  await rig.compact();
  await rig.store(sampleFlight("late", 700, aircraft("A00002")));
  await rig.store(sampleFlight("next", 86_400, aircraft("A00004")));
  const [fetched, decoded] = [[], []];
  const objects = withMethods(rig.objects, {
    get(key) {
      fetched.push(/A0000\d/.exec(key)[0]);
      return rig.objects.get(key);
    },
  });
  const decode = (object) => {
    const parts = indexedPartsOf(object);
    decoded.push(parts.summary.aircraft.icao_hex);
    return parts;
  };
  const index = new FlightIndex(tempFolder());
  assert.equal((await reindex(index, objects, { ...strict, decode })).read, 4);
  const rows = (from) => from.numbered(0, Infinity).map(({ key, summary }) => [key, summary]).sort();
  assert.deepEqual(rows(index), rows(rig.index));
  assert.deepEqual([index.doubt, index.paths.waiting(1)], [null, []]);
  assert.deepEqual(decoded.sort(), ["A00002", "A00004"]);
  const fetchedWithTables = [...new Set(fetched.splice(0))].sort();
  await reindex(index, objects, { ...strict, fromStart: true });
  assert.equal(new Set(fetched).size, 4);
  index.close();
  return fetchedWithTables;
}

Deno.test("in a folder, a record that the tables hold is compared with them, and not decoded", async () => {
  assert.deepEqual(await reindexBesideTables({}), ["A00001", "A00002", "A00003", "A00004"]);
});

testWith(["minio"], "in a bucket, a record that the tables hold is not even fetched", async () => {
  assert.deepEqual(await reindexBesideTables(await (await sharedMinio()).freshBucket()), [
    "A00002",
    "A00004",
  ]);
});

Deno.test("a reindex that was killed between two days with tables goes on with the second", async () => {
  await using rig = await openRig();
  for (const day of [0, 1]) await rig.store(sampleFlight(`day-${day}`, day * 86_400));
  await rig.compact();
  const [dataDir, afterKill, fetched] = [tempFolder(), tempFolder(), []];
  const watched = (onGet) => withMethods(rig.objects, { get: (key) => (onGet(key), rig.objects.get(key)) });
  const first = new FlightIndex(dataDir);
  const keepImage = (key) => key.includes("day-1") && cpSync(dataDir, afterKill, { recursive: true });
  await reindex(first, watched(keepImage), strict);
  first.close();
  const index = new FlightIndex(afterKill);
  assert.notEqual(index.doubt, null);
  const { read } = await reindex(index, watched((key) => fetched.push(/day-\d/.exec(key)[0])), strict);
  assert.deepEqual([read, fetched, index.numbered(0, Infinity).length, index.doubt], [2, ["day-1"], 2, null]);
  index.close();
});
