import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { FlightStore } from "../../../lib/processor/flight_store.ts";
import { Processor } from "../../../lib/processor/processor.ts";
import { allCallReply } from "../../../lib/simulator/encode.ts";
import { overwritePage } from "../../support/damage.ts";
import { factsOf, flying, inOrder, PLANE, Sky } from "../tracking/sky.ts";

const DAY = 86_400;

function query(sky, sql) {
  using db = new DatabaseSync(sky.path);
  return db.prepare(sql).all().map((row) => Object.values(row)[0]);
}

Deno.test("a kill between the slices of a snapshot of 1,200 aircraft loses no frame", async () => {
  const frames = inOrder(
    ...Array.from({ length: 1_200 }, (_, at) => flying(0, 3, { address: 0xa00000 + at })),
  );
  for (const slices of [1, 3, 5, 6]) {
    const sky = new Sky().hear(frames);
    await sky.wait();
    for (let slice = 0; slice < slices; slice++) await sky.wait(601, false);
    assert.deepEqual(query(sky, "SELECT count(*) FROM journal"), [slices < 6 ? 1 : 0]);
    sky.restart();
    assert.deepEqual(sky.live.map(({ total_messages }) => total_messages), Array(1_200).fill(9));
  }
});

Deno.test("an aircraft is remembered for two days of running after its last flight, and an open one for good", async () => {
  const sky = new Sky();
  await sky.hear(flying(0, 10)).wait(400);
  await sky.hear(flying(500, 510, { address: 1 }), "hill").wait(601, false);
  for (const [seconds, remembered] of [[1.9 * DAY, [1, PLANE]], [0.2 * DAY, [1]]]) {
    await sky.wait(seconds, false);
    sky.processor.forgetOldAirframes();
    assert.deepEqual(query(sky, "SELECT address FROM airframes ORDER BY address"), remembered);
  }
});

Deno.test("alerts beyond 64 MiB are dropped and counted, and the older ones kept", () => {
  const { processor } = new Sky().hear(flying(0, 10));
  const [flight] = processor.openFlights();
  processor.recordMatch(flight, "any", false);
  for (let count = 0; count < 66; count++) processor.queueAlert(new Uint8Array(1024 * 1024));
  processor.commit();
  assert.deepEqual([processor.store.alerts.depth, processor.counters.alerts_not_queued], [64, 2]);
});

Deno.test("an observer that throws harms neither the count nor another observer", async () => {
  const sky = new Sky();
  let observed = 0;
  sky.processor.tracker.observers = [{ observe: () => assert.fail("a bug in a rule") }, {
    observe: () => observed++,
  }];
  const { total_messages } = await sky.hear(flying(0, 9)).flight();
  assert.deepEqual([total_messages, observed, sky.processor.tracker.counters.observer_errors], [27, 24, 24]);
});

Deno.test("saved state and tracks say their version, and a newer one is refused", async () => {
  const sky = new Sky().hear(flying(0, 10));
  for (const seconds of [0, 601]) await sky.wait(seconds, false);
  const versions = [
    "state ->> 'version' FROM airframes",
    "state ->> 'version' FROM progress",
    "version FROM tracks",
  ];
  assert.deepEqual(versions.flatMap((what) => query(sky, `SELECT ${what}`)), [2, 2, 2]);
  query(sky, "UPDATE tracks SET version = 9");
  assert.throws(() => sky.processor.tracksOf(sky.processor.liveFlight(PLANE)), /version 9, newer/);
  query(sky, "UPDATE airframes SET state = json_set(state, '$.version', 9)");
  assert.throws(() => sky.restart(), /version 9, newer/);
});

Deno.test("a damaged row is dropped and counted, and gives no wrong point", async () => {
  const sky = new Sky().hear(inOrder(flying(0, 10), flying(0, 10, { address: 1 })));
  for (const seconds of [0, 601]) await sky.wait(seconds, false);
  query(sky, "UPDATE tracks SET positions = randomblob(length(positions))");
  query(sky, "UPDATE airframes SET state = '{' WHERE address = 1");
  query(sky, "UPDATE progress SET state = '{'");
  assert.throws(() => sky.restart(), /active_flights.db is damaged/);
  let rowsLost = 0;
  const open = () =>
    new Processor(new FlightStore(sky.path, { onDamage: (damage) => rowsLost += damage.rowsLost }), {
      ttlSeconds: 300,
      journal: true,
    });
  sky.processor = open();
  sky.hear(flying(0, 20).slice(30)).processor.commit();
  assert.equal(rowsLost, 2);
  sky.processor = open();
  const flight = await sky.flight();
  assert.deepEqual([flight.total_messages, flight.positions.length], [60, 20]);
});

Deno.test("a station's journal and tracks are compressed, a backlog's are not, and a restart finds every frame", async () => {
  const lengthOf = (sky, column, table) => query(sky, `SELECT total(length(${column})) FROM ${table}`)[0];
  for (const [aircraft, isCompressed] of [[2, true], [50, false]]) {
    const frames = inOrder(
      ...Array.from({ length: aircraft }, (_, at) => flying(0, 120, { address: 1 + at })),
    );
    const sky = new Sky().hear(frames);
    await sky.wait(0, false);
    const plainBytes = sky.batches.reduce((sum, { bytes }) => sum + bytes.length, 0);
    assert.equal(lengthOf(sky, "batches", "journal") < 0.7 * plainBytes, isCompressed);
    sky.restart();
    await sky.wait(601, false);
    assert(lengthOf(sky, "positions", "tracks") < 0.5 * aircraft * 240 * 32);
    sky.restart();
    assert.deepEqual(factsOf(await sky.flights()), factsOf(await new Sky().hear(frames).flights()));
  }
});

Deno.test("a compressed entry of the journal that is damaged or cut off is dropped and counted, and the others count", async () => {
  const damages = [
    "substr(batches, 1, 900) || x'0000' || substr(batches, 903)",
    "substr(batches, 1, 900)",
    "substr(batches, 2)",
  ];
  for (const damage of damages) {
    const sky = new Sky();
    for (const from of [0, 360]) await sky.hear(flying(0, 240).slice(from, from + 360)).wait(0, false);
    query(sky, `UPDATE journal SET batches = CAST(${damage} AS BLOB) WHERE id = 2`);
    let rowsLost = 0;
    const store = new FlightStore(sky.path, { onDamage: (damage) => rowsLost += damage.rowsLost });
    sky.processor = new Processor(store, { ttlSeconds: 300, journal: true });
    assert.deepEqual([rowsLost, (await sky.flight()).total_messages], [1, 360], damage);
  }
});

Deno.test("a compressed track whose version is damaged is not read as numbers", async () => {
  const sky = new Sky().hear(flying(0, 120));
  for (const seconds of [0, 601]) await sky.wait(seconds, false);
  query(sky, "UPDATE tracks SET version = version - 1");
  assert.throws(() => sky.processor.tracksOf(sky.processor.liveFlight(PLANE)), /does not match its checksum/);
});

Deno.test("a pruned journal never reaches the file itself, also in a file that an earlier release made", async () => {
  for (const isOld of [false, true]) {
    const sky = new Sky();
    if (isOld) {
      using db = new DatabaseSync(sky.path);
      db.exec("PRAGMA auto_vacuum = NONE; VACUUM");
    }
    assert.deepEqual(query(sky, "PRAGMA auto_vacuum"), [isOld ? 0 : 2]);
    const replies = Array.from(
      { length: 40_000 },
      (_, at) => [at / 200, allCallReply(PLANE, at % 2 && at % 79)],
    );
    await sky.hear(replies).wait(0, false);
    await sky.wait(601, false);
    assert(Deno.statSync(`${sky.path}-wal`).size > 500_000 && Deno.statSync(sky.path).size < 100_000);
    assert.deepEqual([query(sky, "PRAGMA auto_vacuum"), query(sky, "PRAGMA integrity_check")], [[2], ["ok"]]);
    sky.restart();
    assert.equal((await sky.flight()).total_messages, replies.length);
  }
});

Deno.test("a damaged map of the file's pages costs no frame, and stops no snapshot", async () => {
  const frames = flying(0, 600);
  const sky = new Sky();
  await sky.hear(frames.slice(0, 900)).wait(0, false);
  sky.processor.store.close();
  overwritePage(sky.path, 1);
  let rowsLost = 0;
  const store = new FlightStore(sky.path, { onDamage: (damage) => rowsLost += damage.rowsLost });
  sky.processor = new Processor(store, { ttlSeconds: 300, journal: true });
  sky.hear(frames.slice(900));
  for (const seconds of [0, 601]) await sky.wait(seconds, false);
  assert.deepEqual([rowsLost, query(sky, "SELECT count(*) FROM journal")], [0, [0]]);
  assert.deepEqual(factsOf(await sky.flights()), factsOf(await new Sky().hear(frames).flights()));
});
