import assert from "node:assert/strict";
import { parseTime } from "../../lib/protocol/time.ts";
import { setLogLevel } from "../../lib/runtime/log.ts";
import { simulateTraffic } from "../../lib/simulator/traffic.ts";
import { archiveOf } from "../support/fleet.ts";
import { assertSameArchive } from "../support/same_archive.ts";
import { assertWhole, frameCounts, shifted } from "../support/stations.ts";
import { shared, testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";
import { Fleet, startServers } from "./faults/fleet.ts";
import { calmRun, roughRun, skyOf } from "./faults/schedule.ts";

const NEEDS = ["rabbitmq", "redis", "minio"];
const SEEDS = [1, 2, 3];
const DAY_US = 86_400e6;
const servers = shared(() => startServers(SEEDS.length + 2));
const sky = skyOf(1);
let calm;
setLogLevel("warn");

testWith(
  NEEDS,
  "a long backlog and a clock a day ahead leave another station's flights open and whole",
  async () => {
    // Long, so that only frame time can close a flight while the test runs.
    const ttlSeconds = 300;
    const traffic = (options) =>
      simulateTraffic({ noiseShare: 0, aircraft: 12, durationSeconds: 60, ...options });
    const old = traffic({ seed: 1, aircraft: 3, durationSeconds: 4 * ttlSeconds, maxFlightSeconds: 500 });
    const nowUs = old.frames.at(-1).timeUs;
    const live = traffic({ seed: 2, startUs: nowUs });
    const ahead = shifted(traffic({ seed: 3, startUs: nowUs }).frames, DAY_US);
    const third = Math.ceil(live.frames.length / 3);

    await using fleet = await Fleet.start(await servers(), { FLIGHT_TTL_SECONDS: ttlSeconds });
    const [steady, wayward] = fleet.stations;
    const total = async (name) =>
      (await Promise.all(fleet.processors.map(({ role }) => role.status())))
        .reduce((sum, { counters }) => sum + counters[name], 0);
    const untilProcessed = (count) =>
      until(`${count} frames`, async () => await total("frames_processed") === count);

    wayward.link.cut();
    await wayward.hear(old.frames);
    await steady.hear(live.frames.slice(0, third));
    await untilProcessed(third);
    wayward.link.restore();
    await steady.hear(live.frames.slice(third, 2 * third));
    await untilProcessed(2 * third + old.frames.length);
    // The leap ends the flights that this station heard before it, and no others.
    await wayward.hear(ahead);
    const closed = await until("the old flights", async () => {
      const records = await archiveOf(fleet.archiver.role);
      assertWhole(records, old.frames);
      return records;
    });
    assert(closed.every(({ last_message }) => parseTime(last_message) <= nowUs));
    await steady.hear(live.frames.slice(2 * third));
    await untilProcessed(live.frames.length + old.frames.length + ahead.length);
    assert.equal(await total("flights_completed"), frameCounts(old.frames).length);

    await Promise.all(fleet.processors.map(async ({ role }) => {
      assert.equal((await role.stop()).code, 0);
      await role.restart({ FLIGHT_TTL_SECONDS: 2 });
    }));
    const records = await fleet.finalArchive();
    assertWhole(records, old.frames, live.frames, ahead);
    // Stitching would hide a flight that was closed early.
    assert.deepEqual(records.filter(({ segments }) => segments.length > 1).map(({ _id }) => _id), []);
  },
);

testWith(
  NEEDS,
  "without faults, each aircraft that two stations hear is one flight with all its frames",
  async () => {
    calm = await calmRun(await servers(), sky);
    assert(calm.filter(({ receivers }) => receivers.length === 2).length > calm.length / 2);
    assert(calm.every(({ ident, positions }) => ident !== null && positions.length > 0));
  },
);

for (const seed of SEEDS) {
  testWith(NEEDS, `every fault in turn leaves the archive of the calm run (schedule ${seed})`, async () => {
    calm ??= await calmRun(await servers(), sky);
    const rough = await roughRun(await servers(), sky, seed);
    assertSameArchive(rough, calm);
    assert(rough.some(({ segments }) => segments.length > 1), "no fault cut a flight");
  });
}
