import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { FLIGHTS_AT_ONCE, MAX_BYTES_IN_HAND } from "../../../lib/archiver/lanes.ts";
import { runArchiver } from "../../../lib/archiver/run.ts";
import { SpoolWorker } from "../../../lib/archiver/worker.ts";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { Reference } from "../../../lib/reference/lookup.ts";
import { Spool } from "../../../lib/spool/spool.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";
import { InProcessQueue } from "../../../lib/transport/in_process.ts";
import { archivedFlights } from "../../support/archive.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";
import { sampleFlight } from "../archive/sample_flights.ts";
import { bareRole } from "../http/hosted.ts";
import { AIRPORTS, loadText, ROUTES } from "../reference/sample_data.ts";
import { messageOf, openArchive, withMethods } from "./archive.ts";

/** `put` stands between the archiver and its store, and is given the key and a function that writes the object. */
async function running({ put = (_key, write) => write(), env = {} } = {}) {
  const role = bareRole("archiver", env);
  const queue = new InProcessQueue("The archiver", 32);
  const state = new SqliteState(":memory:");
  const store = new FolderStore(join(role.dataDir, "archive"));
  const { keeper: { index } } = await runArchiver(role, {
    consumer: queue,
    state,
    objects: withMethods(store, { put: (...args) => put(args[0], () => store.put(...args)) }),
  });
  const send = (...bodies) => queue.publish(bodies.map((body) => ({ key: "", body })));
  const archived = (count) =>
    until(`${count} archived`, () => role.status().counters.flights_archived === count);
  return {
    role,
    state,
    index,
    send,
    archived,
    [Symbol.asyncDispose]: async () => (await role.cleanUp(), queue.close()),
  };
}

Deno.test("a flight that cannot be written holds up no other, and is written once it can be", async () => {
  await using archiver = await running();
  const { role, send, archived } = archiver;
  const blocked = join(role.dataDir, "archive", "flights", "2026", "03", "01");
  Deno.mkdirSync(join(blocked, ".."), { recursive: true });
  Deno.writeTextFileSync(blocked, "a file in the place of the day's folder");
  await send(...[0, 5, 6].map((day) => messageOf(sampleFlight(`day-${day}`, day * 86_400))));
  await archived(2);
  const { gauges, backlog } = role.status();
  assert.deepEqual([gauges.flights_held_back, gauges.set_aside, backlog.depth, backlog.backlogged], [
    1,
    0,
    1,
    true,
  ]);
  const { stalls, health } = role.status();
  assert.deepEqual(stalls.map(({ held_back, waiting }) => [held_back, waiting]), [[true, 1]]);
  assert.match(health.unready.join(), /^(Archiving|Archive folder)$/);
  Deno.removeSync(blocked);
  await archived(3);
  await until("an empty spool", () => role.status().backlog.depth === 0);
  assert.deepEqual(role.status().health.unready, []);
});

const ofAircraft = (number, startSeconds, changes = {}) =>
  sampleFlight(`flight-${number}-${startSeconds}`, startSeconds, {
    aircraft: { icao_hex: String(400_000 + number) },
    ...changes,
  });
const aircraftOf = (key) => Number(/(4\d{5})_/.exec(key)[1]) - 400_000;

Deno.test("aircraft are stored side by side up to a limit, and a kill meanwhile loses and doubles nothing", async () => {
  const { most } = FLIGHTS_AT_ONCE;
  const [gate, held] = [Promise.withResolvers(), []];
  let putCount = 0;
  await using first = await running({
    async put(key, write) {
      // The limit grows with each flight that is stored.
      if (++putCount <= most) return write();
      // The kill finds half of the flights written, and half not.
      const isWritten = putCount % 2 === 0;
      if (isWritten) await write();
      held.push(aircraftOf(key));
      await gate.promise;
      if (!isWritten) await write();
    },
  });
  using _opener = { [Symbol.dispose]: gate.resolve };
  const numbers = Array.from({ length: most + 4 }, (_, number) => number);
  await first.send(
    ...[0, 700].flatMap((start) => numbers.map((number) => messageOf(ofAircraft(number, start)))),
  );
  await until("a full hand", () => held.length >= most);
  const DATA_DIR = tempFolder();
  cpSync(first.role.dataDir, DATA_DIR, { recursive: true });

  await using second = await running({ env: { DATA_DIR } });
  await until("an empty spool", () => second.role.status().backlog.depth === 0);
  const whole = numbers.map((number) => `flight-${number}-0 200`).sort();
  for (
    const flights of [
      archivedFlights(DATA_DIR),
      second.index.numbered(0, Infinity).map((it) => it.summary),
    ]
  ) {
    assert.deepEqual(flights.map(({ _id, total_messages }) => `${_id} ${total_messages}`).sort(), whole);
  }
  assert.deepEqual([held.length, new Set(held).size], [most, most]);

  // A stop waits for the flights that are under way, and begins no other.
  const stopped = first.role.cleanUp();
  gate.resolve();
  assert(await stopped);
  const left = Spool.open(join(first.role.dataDir, "s3.db"), { unit: "flights", maxBytes: 1e6 });
  assert.deepEqual([putCount, left.depth], [2 * most, 8]);
  left.close();
});

Deno.test("an aircraft's flights keep their order, past a slow write and past one that fails once", async () => {
  const [gate, written] = [Promise.withResolvers(), []];
  let hasFailed = false;
  await using archiver = await running({
    async put(key, write) {
      if (key.includes("flight-1-0") && !hasFailed) {
        await gate.promise;
        hasFailed = true;
        throw new Error("slow down");
      }
      await write();
      written.push(/flight-(.*)\.json/.exec(key)[1]);
    },
  });
  using _opener = { [Symbol.dispose]: gate.resolve };
  const starts = [0, 9_000, 5_000];
  await archiver.send(
    ...[1, 2].flatMap((number) => starts.map((start) => messageOf(ofAircraft(number, start)))),
  );
  await archiver.archived(3);
  gate.resolve();
  await archiver.archived(6);
  assert.deepEqual(written, [2, 1].flatMap((number) => starts.map((start) => `${number}-${start}`)));
});

Deno.test("no further flight is read while those in hand, with the stored ones that they join, fill the memory", async () => {
  await using archive = await openArchive();
  const waiting = Spool.open(join(archive.dataDir, "s3.db"), { unit: "flights", maxBytes: 1e6 });
  await archive.store(ofAircraft(1, 0, { total_messages: MAX_BYTES_IN_HAND }));
  waiting.append([2, 1, 3].map((number) => ({ body: messageOf(ofAircraft(number, 700)) })));
  const worker = new SpoolWorker({ ...archive, waiting, unmerged: waiting, setAside: assert.fail });
  while (worker.beginArchiving());
  await worker.settled();
  assert.equal(waiting.depth, 1);
  while (worker.beginArchiving());
  await worker.settled();
  assert.equal(waiting.depth, 0);
  waiting.close();
});

Deno.test("a flight from a newer release waits on disk, and the archiver takes no more and says to upgrade", async () => {
  await using archiver = await running();
  const { role, send, archived } = archiver;
  await send(
    gzipSync(JSON.stringify({ ...sampleFlight("new"), format_version: 2 })),
    messageOf(sampleFlight("old", 9_000)),
  );
  await archived(1);
  const { gauges, backlog, dependencies } = role.status();
  assert.deepEqual([gauges.set_aside, backlog.depth], [0, 1]);
  assert.match(
    dependencies.find(({ available }) => !available).detail,
    /version 2, newer.*upgrade SkyFollower/,
  );
  await assert.rejects(send(messageOf(sampleFlight("later", 20_000))), /not taking messages/);
});

Deno.test("a route is fitted to the whole of a stitched flight", async () => {
  await using archiver = await running();
  await loadText(archiver.state, "airports", AIRPORTS);
  await loadText(archiver.state, "routes", ROUTES);
  const along = (id, startSeconds, places, changes) => {
    const flight = sampleFlight(id, startSeconds, changes);
    const times = [flight.first_message, flight.last_message];
    flight.positions = places.map(([latitude, longitude], at) => ({
      timestamp: times[at],
      latitude,
      longitude,
      altitude: 35_000,
    }));
    return messageOf(flight);
  };
  const route = { origin: "XWST", destination: "XEST" };
  // The first flight's segments are each too short to fit a route. The second one turns back in its second segment.
  await archiver.send(along("a", 0, [[0.5, 4]]), along("b", 700, [[0.5, 5]]));
  await archiver.send(
    along("c", 9_000, [[0.5, 4], [0.5, 5]], route),
    along("d", 9_700, [[0.5, 4.9], [0.5, 1]]),
  );
  await archiver.archived(4);
  assert.deepEqual(archivedFlights(archiver.role.dataDir).map(({ origin }) => origin), ["XWST", null]);
});

Deno.test("segments for which unmerged.db has no room are still archived, and counted", async () => {
  await using archive = await openArchive();
  await archive.state.close();
  const bodies = [0, 700].map((start) => messageOf(sampleFlight(`at-${start}`, start)));
  const open = (name, maxBytes) => Spool.open(join(archive.dataDir, name), { unit: "flights", maxBytes });
  const [waiting, unmerged] = [open("s3.db", 1e6), open("unmerged.db", bodies[0].length)];
  waiting.append(bodies.map((body) => ({ body })));
  const worker = new SpoolWorker({
    archiver: archive.archiver,
    reference: new Reference(archive.state),
    waiting,
    unmerged,
    setAside: assert.fail,
  });
  while (await worker.archiveOldest() === "again");
  const { flights_archived, flights_left_unmerged } = worker.counters;
  assert.deepEqual([
    flights_archived,
    flights_left_unmerged,
    unmerged.depth,
    (await archive.flights()).length,
  ], [2, 1, 1, 2]);
});
