/** `start`, when files of its data folder are damaged or deleted. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { FlightIndex } from "../../lib/archive/flight_index.ts";
import { reindex } from "../../lib/archive/reindex.ts";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import { joinBatches } from "../../lib/protocol/batch.ts";
import { Spool } from "../../lib/spool/spool.ts";
import { sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { asFrames, flying, Sky } from "../lib/tracking/sky.ts";
import { runProgram } from "../support/child.ts";
import { overwritePage, PAGE_BYTES } from "../support/damage.ts";
import { TestFeed } from "../support/fleet.ts";
import { runCommand, startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";

const found = (role, count) =>
  role.child.until(`${count} flights in a whole index`, async () => {
    const { flights, warning } = await role.json("/api/flights?limit=1000");
    assert(warning || flights.length >= count, `${flights.length} flights, and no warning`);
    return !warning && flights.length === count;
  });

async function folderWithFlights(count) {
  const DATA_DIR = tempFolder();
  const objects = new FolderStore(join(DATA_DIR, "archive"));
  for (let at = 0; at < count; at++) await store(objects, sampleFlight(`flight-${at}`, -86_400 - at * 1_000));
  return { DATA_DIR, objects };
}

testWith([], "with a damaged page in every database, start records on and its index comes back", async () => {
  await using feed = new TestFeed();
  const { DATA_DIR } = await folderWithFlights(5);
  await using role = await startRole("start", { ...feed.env, DATA_DIR, FLIGHT_TTL_SECONDS: 2 });
  await found(role, 5);
  await role.stop();
  const names = [...Deno.readDirSync(DATA_DIR)].map(({ name }) => name).filter((name) =>
    name.endsWith(".db")
  );
  // The first table follows the header, except in active_flights.db, whose second page is a map of its pages.
  for (const name of names) overwritePage(join(DATA_DIR, name), name === "active_flights.db" ? 2 : 1);
  await role.restart();
  await feed.send(role, asFrames(flying(0, 10)));
  await role.untilStatus("the flight", ({ counters }) => counters.flights_archived === 1);
  await found(role, 6);
  // These two open the databases that are opened only when they are needed.
  await role.json("/api/audit");
  await role.json("/api/stations");
  assert.equal((await role.status()).counters.files_damaged, names.length);
  assert.deepEqual(await role.json("/readyz"), { status: "ok" });
  const keptAside = [...Deno.readDirSync(DATA_DIR)].flatMap(({ name }) =>
    /^(.*)\.damaged-\w+$/.exec(name)?.[1] ?? []
  );
  assert.deepEqual(keptAside.sort(), names.sort());
});

testWith([], "a backlog with a damaged page drains, and the frames that were lost are counted", async () => {
  const DATA_DIR = tempFolder();
  const path = join(DATA_DIR, "queue.db");
  const spool = Spool.open(path, { unit: "frames", maxBytes: 1e9 });
  for (let at = 0; at < 3; at++) {
    spool.append([{
      body: joinBatches(new Sky().hear(flying(0, 300, { address: 0xa00000 + at })).batches),
      units: 900,
    }]);
  }
  spool.close();
  overwritePage(path, Deno.statSync(path).size / PAGE_BYTES - 3);
  await using role = await startRole("start", { DATA_DIR, FLIGHT_TTL_SECONDS: 2 });
  const { counters } = await role.untilStatus(
    "two flights",
    ({ counters }) => counters.flights_archived === 2,
  );
  assert.deepEqual([counters.frames_published, counters.frames_dropped, counters.rows_lost], [1_800, 900, 1]);
  const { problems } = (await role.status()).health;
  assert(problems.some(({ title }) => title === "Damage was found in queue.db; at least 1 row lost"));
  assert.match(role.logs, /queue.db is damaged .* kept as .*queue.db.damaged-/);
});

testWith(
  [],
  "an index that is deleted is made again, and searches say meanwhile that they are incomplete",
  async () => {
    const { DATA_DIR } = await folderWithFlights(3);
    await using role = await startRole("start", { DATA_DIR });
    await found(role, 3);
    // The rebuild cannot get past a pipe in the archive until something is written to the pipe.
    const pipe = join(DATA_DIR, "archive", "flights", "slow.json");
    await runProgram("mkfifo", [pipe]);
    Deno.removeSync(join(DATA_DIR, "index.db"));
    assert.match((await role.json("/api/flights")).warning, /may miss flights/);
    assert.match((await role.status()).detail.index_warning, /may miss flights/);
    assert.match((await runCommand(["flights"], { env: { DATA_DIR } })).stderr, /the index is incomplete/);
    await Deno.writeTextFile(pipe, "{}");
    await found(role, 3);
  },
);

testWith([], "a first reindex that was cut short is finished by start", async () => {
  const { DATA_DIR, objects } = await folderWithFlights(550);
  const index = new FlightIndex(DATA_DIR);
  const stop = new AbortController();
  await assert.rejects(
    reindex(index, objects, {
      signal: stop.signal,
      onProgress: () => stop.abort(),
      onUnreadable: assert.fail,
    }),
  );
  assert.deepEqual([index.nextNumber, typeof index.doubt], [500, "string"]);
  index.close();
  await using role = await startRole("start", { DATA_DIR });
  await found(role, 550);
});

testWith([], "start is not ready once its data folder has been deleted", async () => {
  await using role = await (await startRole("start")).ready();
  Deno.renameSync(role.dataDir, join(tempFolder(), "gone"));
  const response = await role.fetch("/readyz");
  assert.deepEqual([response.status, await response.json()], [503, {
    detail: "unavailable: The data folder",
  }]);
  await role.waitForLog(/was deleted or replaced.*restart this role/);
});
