/**
 * A whole fleet in one process and on virtual time, with real SQLite files and the product's own receiver, processor
 * and archiver. A seed fixes the sky, the faults and every race, so a failure comes again with its seed.
 */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import type { FlightRecord } from "../../../lib/protocol/flight.ts";
import { parseAddress } from "../../../lib/protocol/frame.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { archivedObjects } from "../../support/archive.ts";
import { VirtualTime } from "../../support/virtual_time.ts";
import { watchCommits } from "../crashes/life.ts";
import { assertSameFlightsAsCalm, assertTrueToSky, stretchesOf } from "./compare.ts";
import { runFaults } from "./faults.ts";
import { Fleet } from "./fleet.ts";
import { BEACONS, drawSky, type Sky, TRAFFIC_SECONDS, TTL_SECONDS } from "./sky.ts";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { dayOfKey } from "../../../lib/tables/layout.ts";
import { Tables } from "../../../lib/tables/tables.ts";
import { MS_PER_DAY } from "../../../lib/protocol/time.ts";

// The Parquet reader is loaded at its first use, which must not take real time within a run.
await Tables.loadReader();

/** Every so many seeds have over 1,000 aircraft. */
const CROWDED_EVERY = 25;
/** A processor saves all its aircraft after ten minutes. Some seeds begin their traffic just before that. */
const SNAPSHOT_AFTER_MS = 600_000;
/** For the archive to be whole once the faults have ended. A refused delete is tried again after minutes. */
const SETTLE_LIMIT_MS = 600_000;
/** Memory where the system has it, since a run commits thousands of times. */
const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : undefined;

export interface Report {
  flights: number;
  segments: number;
  /** Fewer than the flights, where some are left in the tables only. */
  recordCount: number;
  faults: string[];
  /** The rough run's objects, which are the same each time for one seed. */
  keys: string[];
}

/** Has the code under test draw its random numbers from the seed, and keeps its log. */
function underControl(random: Random, log: (line: string) => void): Disposable {
  const real = { random: Math.random, error: console.error };
  Math.random = () => random.fraction();
  crypto.getRandomValues = (bytes) => bytes.map(() => random.integer(0, 255));
  console.error = (_format, line) => log(line);
  return {
    [Symbol.dispose]() {
      Math.random = real.random;
      console.error = real.error;
      Reflect.deleteProperty(crypto, "getRandomValues");
    },
  };
}

/**
 * Spares a run two costs that have no bearing on it. The roles share one heap, so none is shown a size at which it
 * would force a collection. Time stands still while a file is read or synced, so that is done at once, on this thread.
 */
function withoutWaste(): Disposable {
  const { memoryUsage, readFile } = Deno;
  const { sync } = Deno.FsFile.prototype;
  Deno.memoryUsage = () => ({ rss: 0, heapTotal: 0, heapUsed: 0, external: 0 });
  Deno.readFile = (path) => Promise.try(Deno.readFileSync, path);
  Deno.FsFile.prototype.sync = function () {
    return Promise.try(() => this.syncSync());
  };
  return {
    [Symbol.dispose]() {
      Object.assign(Deno, { memoryUsage, readFile });
      Deno.FsFile.prototype.sync = sync;
    },
  };
}

/** What the fleet still holds, in words. Beacons aside, nothing may stay open while their frames keep coming. */
async function workLeft(fleet: Fleet): Promise<string[]> {
  const left = fleet.flights.isEmpty ? [] : ["flights in the queue"];
  for (const machine of fleet.machines) {
    const { name, role } = machine;
    if (!role) {
      if (!machine.isOff) left.push(`a ${name} is down`);
      continue;
    }
    const { backlog, gauges, counters, detail } = role.status();
    const { set_aside = 0, outbox_flights, unmerged_flights } = gauges;
    assert.deepEqual([set_aside, counters.frames_dropped ?? 0, counters.observer_errors ?? 0], [0, 0, 0]);
    if (backlog.depth > 0 || outbox_flights > 0 || unmerged_flights > 0) left.push(`a ${name}'s backlog`);
    if (detail.index_warning && !detail.standby) left.push("an incomplete index");
    if (name === "archiver" && fleet.hasTables && !detail.standby) {
      const { days_waiting, working_on, problems = [] } = detail.archive ?? {};
      if (days_waiting !== 0 || working_on || problems.length > 0) {
        left.push(["compaction", ...problems].join(": "));
      }
    }
    if (name !== "processor") continue;
    const { aircraft } = await role.api.ask("/api/aircraft/live");
    left.push(
      ...aircraft.filter(({ icao_hex }) => !isBeacon(icao_hex)).map(({ icao_hex }) => `${icao_hex} is open`),
    );
  }
  return left;
}

const isBeacon = (icaoHex: string): boolean => BEACONS.includes(parseAddress(icaoHex));

async function untilAtRest(fleet: Fleet): Promise<void> {
  const endMs = performance.now() + SETTLE_LIMIT_MS;
  // For more than a TTL, since a segment of a few frames shows nowhere until it closes.
  for (let quietSinceMs = performance.now(); performance.now() - quietSinceMs < 1_500 * TTL_SECONDS;) {
    await sleep(2_500);
    const left = await workLeft(fleet);
    if (left.length > 0) quietSinceMs = performance.now();
    assert(
      left.length === 0 || performance.now() < endMs,
      `the archive never became whole: ${left.slice(0, 5).join(", ")}`,
    );
  }
}

/** Every flight by key. Each is once in the tables, unless a wrong clock dated it ahead, and its record is the same. */
async function tabledFlights(fleet: Fleet): Promise<Map<string, FlightRecord>> {
  const objects = new FolderStore(join(fleet.folder, "archive"));
  const flights = new Map<string, FlightRecord>();
  for await (const key of objects.list("tables/flights/")) {
    const tables = (await new Tables(objects).open(dayOfKey("flights", key)!))!;
    await tables.compareFiles(async () => {});
    for await (const entry of tables.entries()) {
      assert(!flights.has(entry.storage.key));
      flights.set(entry.storage.key, await tables.recordOf(entry));
    }
  }
  for (const [key, { flight_path: _path, ...record }] of archivedObjects(fleet.folder)) {
    if (Date.parse(record.first_message) > Date.now() - 2 * MS_PER_DAY) flights.set(key, record);
    assert.deepEqual(flights.get(key), record);
  }
  return flights;
}

/** The flights in the archive, which the active archiver's index must list exactly. */
async function archiveOf(fleet: Fleet): Promise<Map<string, FlightRecord>> {
  const active = fleet.archivers.find(({ role }) => !role!.status().detail.standby)!;
  const index = new FlightIndex(active.dataDir);
  const rows = index.numbered(0, index.nextNumber);
  index.close();
  const objects = fleet.hasTables ? await tabledFlights(fleet) : archivedObjects(fleet.folder);
  assert.deepEqual(
    rows.map(({ key, summary }) => `${key} ${summary.total_messages} ${summary.end_reason}`).sort(),
    [...objects].map(([key, record]) => `${key} ${record.total_messages} ${record.end_reason}`).sort(),
  );
  return new Map([...objects].filter(([, { aircraft }]) => !isBeacon(aircraft.icao_hex)));
}

/** Runs `script` on a new fleet, lets the traffic pass, and returns the archive. */
async function run(seed: number, log: (line: string) => void, script: (fleet: Fleet) => Promise<void>) {
  const folder = Deno.makeTempDirSync({ dir: SCRATCH, prefix: "skyfollower-simulation-" });
  using cleanup = new DisposableStack();
  cleanup.defer(() => Deno.removeSync(folder, { recursive: true }));
  const time = cleanup.use(new VirtualTime());
  cleanup.use(withoutWaste());
  const startMs = performance.now();
  cleanup.use(
    underControl(
      new Random(seed),
      (line) => log(`${(performance.now() - startMs).toFixed(0)} ms: ${line.slice(25)}`),
    ),
  );
  const fleet = new Fleet(time, folder);
  cleanup.use(watchCommits(fleet.lives));
  const work = async () => {
    await script(fleet);
    await sleep(fleet.trafficAtMs + TRAFFIC_SECONDS * 1000 - performance.now());
    await untilAtRest(fleet);
    return {
      objects: await time.standStillFor(archiveOf(fleet)),
      stretches: stretchesOf(fleet.members),
      recordCount: archivedObjects(fleet.folder).size,
    };
  };
  try {
    return await time.run(Promise.race([work(), fleet.broken.promise]), 4 * SETTLE_LIMIT_MS);
  } finally {
    await time.run(fleet.stop(), SETTLE_LIMIT_MS);
  }
}

async function calmly(fleet: Fleet, sky: Sky): Promise<void> {
  await fleet.start(sky, { processors: 1, archivers: 1 });
  fleet.trafficAtMs = performance.now();
}

async function roughly(
  fleet: Fleet,
  sky: Sky,
  random: Random,
  onFault: (name: string) => void,
): Promise<void> {
  fleet.checksConditions = random.chance(0.6);
  fleet.hasTables = random.chance(0.6) && !sky.isCrowded;
  await fleet.start(sky, {
    processors: sky.isCrowded ? 1 : random.integer(1, 3),
    archivers: random.pick([1, 2, 2]),
  });
  if (sky.isCrowded || random.chance(0.04)) {
    const snapshotAtMs = performance.now() + SNAPSHOT_AFTER_MS;
    await sleep(SNAPSHOT_AFTER_MS - 8_000);
    // Between two slices of the snapshot, or just after its last.
    let stepsLeft = random.integer(1, 3);
    fleet.members[0].machine.diesAfter = (step) =>
      performance.now() >= snapshotAtMs && step.includes("+airframes") && --stepsLeft === 0;
  }
  fleet.trafficAtMs = performance.now();
  await runFaults(fleet, random, onFault);
}

/** Compares the archive of a rough run with a calm one's. A failure's message begins with the seed. */
export async function simulate(seed: number, log: (line: string) => void = () => {}): Promise<Report> {
  const random = new Random(Math.imul(seed, 0x9e3779b1));
  const sky = drawSky(random, seed % CROWDED_EVERY === 0);
  const faults: string[] = [];
  try {
    const calm = [...(await run(seed, () => {}, (fleet) => calmly(fleet, sky))).objects.values()];
    assertTrueToSky(calm, sky);
    const onFault = (name: string): void => {
      faults.push(name);
      console.error("%s", `${" ".repeat(25)}FAULT ${name}`);
    };
    const { objects, stretches, recordCount } = await run(
      seed,
      log,
      (fleet) => roughly(fleet, sky, random, onFault),
    );
    const rough = [...objects.values()];
    assertSameFlightsAsCalm(rough, calm, stretches);
    const segments = rough.reduce((sum, record) => sum + record.segments.length, 0);
    return { flights: rough.length, segments, recordCount, faults, keys: [...objects.keys()] };
  } catch (cause) {
    const again = `deno task soak --first ${seed} --seeds 1 --verbose`;
    throw new Error(
      `seed ${seed} failed, after: ${
        faults.join("; ") || "no fault"
      }\nTo see it again: ${again}\n${cause.message}`,
      { cause },
    );
  }
}
