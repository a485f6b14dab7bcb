/** The logbook of a running `start`, beside the simulator's truth and real recordings. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { formatTime } from "../../lib/protocol/time.ts";
import { Reference } from "../../lib/reference/lookup.ts";
import { findMovements } from "../../lib/reference/movements/find.ts";
import { SqliteState } from "../../lib/state/sqlite_state.ts";
import { DEFAULT_START_US } from "../../lib/simulator/traffic.ts";
import { RateHistory } from "../../lib/statistics/rate_history.ts";
import { STATION } from "../bench/rig/radio.ts";
import { asFrames, flying, START_US } from "../lib/tracking/sky.ts";
import { archivedFlights } from "../support/archive.ts";
import { TestFeed } from "../support/fleet.ts";
import { runCommand, spawnCommand, startRole } from "../support/process.ts";
import { recordingPath } from "../support/recordings.ts";
import { recordSky } from "../support/sky_files.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";

const DAY_US = 86_400e6;
const TIMEZONE = "Asia/Kolkata";

function commandsIn(env) {
  return async (...args) => {
    const { code, stdout, stderr } = await runCommand(args, { env });
    assert.equal(code, 0, stderr);
    return stdout;
  };
}

testWith(
  [],
  "on several simulated days every count is the truth, whatever happens to the archive",
  async (t) => {
    const env = { DATA_DIR: tempFolder(), RECEIVER_NAME: "roof", TIMEZONE, ...STATION };
    const run = commandsIn(env);
    // Each sky runs over the local midnight. On the last day the station loses every aircraft below 300 ft.
    const skies = await Promise.all([0, 1, 2].map((day) =>
      recordSky({
        ...{
          aircraft: 6,
          seed: 10 + day,
          durationSeconds: 3_600,
          wholeFlights: true,
          floorFt: day === 2 ? 300 : undefined,
        },
        kinds: ["circuit", "go_around", "departure", "overflight", "helicopter", "light"],
        startUs: DEFAULT_START_US + day * DAY_US + 6.4 * 3_600e6,
      })
    ));
    const truths = skies.flatMap(({ flights }) => flights);
    const flights = truths.flatMap((truth) =>
      truth.archivedFlights().map((flight) => ({ ...flight, truth }))
    );
    const local = ({ firstUs }) => Temporal.Instant.from(formatTime(firstUs)).toZonedDateTimeISO(TIMEZONE);
    const counted = (some) => ({
      flights: some.length,
      aircraft: new Set(some.map(({ truth }) => truth.icaoHex)).size,
    });
    const movements = truths.flatMap((truth) => truth.movements.map((movement) => ({ ...movement, truth })))
      .sort((one, other) => Date.parse(other.timestamp) - Date.parse(one.timestamp));
    assert.equal(new Set(movements.map(({ kind }) => kind)).size, 4);

    await run("import", skies[0].path);
    // This finds the movements of the first day's flights, as `enrich` does.
    await run("load", "runways", skies[0].runways);
    await using role = await startRole("start", env);

    async function check() {
      await role.untilStatus("a whole index", ({ detail }) => detail.index_warning === null);
      const statistics = await role.json("/api/stats");
      const { flights: total, aircraft, new_aircraft, by_day, by_hour, records, warning } = statistics;
      assert.deepEqual({ flights: total, aircraft, new_aircraft, warning }, {
        ...counted(flights),
        new_aircraft: counted(flights).aircraft,
        warning: undefined,
      });
      assert.deepEqual(
        by_day.map(({ date, flights, aircraft }) => [date, { flights, aircraft }]),
        [...Map.groupBy(flights, (flight) => local(flight).toPlainDate().toString())].sort()
          .map(([date, some]) => [date, counted(some)]),
      );
      assert.deepEqual(
        by_hour,
        by_hour.map((_, hour) => ({ hour, ...counted(flights.filter((one) => local(one).hour === hour)) })),
      );
      const lines = truths.map((truth) => truth.toJSON());
      assert(Math.abs(records.highest.value - Math.max(...lines.map((line) => line.max_altitude))) <= 25);
      const farthestM = Math.max(...lines.map((line) => line.reception[0].max_range_m));
      assert(Math.abs(records.farthest.value - farthestM) < 1_000);
      const fastestKt = Math.max(...lines.flatMap((line) => line.track.map(({ velocity }) => velocity)));
      assert(Math.abs(records.fastest.value - fastestKt) <= 2);
      const { stations: [station] } = await role.json("/api/stations");
      assert.deepEqual(
        [station.name, station.flights, station.frames],
        ["roof", total, flights.reduce((sum, { frameCount }) => sum + frameCount, 0)],
      );
      const logged = (await role.json("/api/movements?limit=1000")).movements;
      const [seen, flown] = [
        Object.groupBy(logged, ({ flight }) => flight.aircraft.icao_hex),
        Object.groupBy(movements, ({ truth }) => truth.icaoHex),
      ];
      assert.deepEqual(Object.keys(seen).sort(), Object.keys(flown).sort());
      for (const [address, own] of Object.entries(flown)) {
        // A `light` flight's final is askew, so its runway is not sure where the station loses the aircraft early.
        const unsure = own[0].truth.kind === "light" ? own[0].runway : undefined;
        const named = ({ kind, airport, runway = unsure }) => `${kind} ${airport} ${runway}`;
        assert.deepEqual(seen[address].map(named), own.map(named), address);
        own.forEach(({ timestamp }, at) =>
          assert(Math.abs(Date.parse(timestamp) - Date.parse(seen[address][at].timestamp)) < 20_000)
        );
      }
      return statistics;
    }

    await t.step("after a killed import, a killed role and a second import", async () => {
      const before = (await role.json("/api/stats")).flights;
      await using killed = spawnCommand(["import", skies[1].path, skies[2].path], { env });
      await role.child.until("a new flight", async () => (await role.json("/api/stats")).flights > before);
      await killed.kill();
      await role.restart();
      await run("import", ...skies.map(({ path }) => path));
      assert.deepEqual(JSON.parse(await run("stats", "--json")), await check());
    });

    await t.step("a light aircraft has its airfield, and the airfield its log", async () => {
      const { icaoHex } = truths.find(({ kind }) => kind === "circuit");
      const { flights: [circuit] } = await role.json(`/api/flights?icao_hex=${icaoHex}`);
      assert.deepEqual([circuit.origin, circuit.destination], ["ZZAF", "ZZAF"]);
      assert.equal(
        (await role.json(`/api/airframes/${icaoHex.toLowerCase()}`)).first_seen,
        circuit.first_message,
      );
      const [from, to] = [movements.at(-4).timestamp, movements[3].timestamp].map((time) =>
        time.slice(0, 16) + "Z"
      );
      const query = `from=${from}&to=${to}`;
      const page = await role.json(`/api/movements?airport=zzaf&${query}&limit=1000`);
      const csv = await (await role.fetch(`/api/movements?airport=ZZAF&${query}&format=csv`)).text();
      assert(page.total > 4 && page.total < movements.length);
      assert.deepEqual(
        parse(csv, { columns: true }).map((row) => [row.timestamp, row.kind, row.flight_id]),
        page.movements.map(({ timestamp, kind, flight }) => [timestamp, kind, flight._id]),
      );
      const { next } = await role.json(`/api/movements?airport=ZZAF&${query}&limit=3`);
      const rest = await role.json(`/api/movements?airport=ZZAF&${query}&limit=1000&cursor=${next}`);
      assert.deepEqual(rest.movements, page.movements.slice(3));
      const use = await role.json(`/api/airfields/ZZAF?${query}`);
      const touches = page.movements.filter(({ kind }) => kind === "touch_and_go").length;
      assert.deepEqual(
        [
          use.movements,
          use.touch_and_go,
          use.use.reduce((sum, step) => sum + step.movements[0], 0),
          use.runways[0].runway,
        ],
        [page.total, touches, page.total, page.movements[0].runway],
      );
      const { airfields, has_runways } = await role.json("/api/airfields");
      assert.deepEqual([airfields.reduce((sum, one) => sum + one.movements, 0), has_runways], [
        movements.length,
        true,
      ]);
    });

    await t.step("after retention, and with an index that is made again", async () => {
      const change = { timestamp: "2026-03-02T06:30:00Z", note: "New antenna" };
      const changes = "/api/stations/roof/changes";
      assert.deepEqual(
        await role.json(changes, "POST", { ...change, timestamp: "2026-03-02 12:00" }),
        change,
      );
      await assert.rejects(role.json(changes, "POST", change), /409.*another change is marked/);
      const { timestamp } = await role.json(changes, "POST", { note: "A mistake" });
      await role.json(`${changes}/${timestamp}`, "DELETE");
      const before = await role.json("/api/stations/roof/reception");
      await role.stop();
      await run("compact", "--archive-detail-days", 1);
      assert.equal(archivedFlights(env.DATA_DIR).length, 0);
      Deno.removeSync(join(env.DATA_DIR, "index.db"));
      await run("reindex");
      await role.restart();
      await check();
      const after = await role.json("/api/stations/roof/reception");
      assert.deepEqual({ ...after, rates: null }, { ...before, rates: null, changes: [change] });
    });

    await t.step("a bad question gets a message that names the cause", async () => {
      const refusals = {
        "/api/stats?from=2026-03-05&to=2026-03-01": [422, /from: must not be later/],
        "/api/stats?timezone=Mars": [422, /timezone/],
        "/api/airframes/G-ABCD": [422, /six hex digits/],
        "/api/airframes/000001": [404, /no flight of 000001/],
        "/api/stations/shed/reception": [404, /no station is named "shed"/],
        "/api/movements?kind=crash": [422, /kind/],
      };
      for (const [path, [status, message]] of Object.entries(refusals)) {
        const response = await role.fetch(path);
        assert.equal(response.status, status, path);
        assert.match((await response.json()).detail, message);
      }
    });
  },
);

testWith([], "the comparison finds a blind sector, and nothing between two like periods", async () => {
  const env = { DATA_DIR: tempFolder(), RECEIVER_NAME: "roof", ...STATION };
  const skies = await Promise.all([0, 1, 2].map((day) =>
    recordSky({
      ...{ aircraft: 150, seed: 20 + day, kinds: ["overflight"], maxFlightSeconds: 6, durationSeconds: 70 },
      startUs: DEFAULT_START_US + day * DAY_US,
      blindSector: day === 2 ? { fromDeg: 100, toDeg: 140 } : undefined,
    })
  ));
  await commandsIn(env)("import", ...skies.map(({ path }) => path));
  await using role = await startRole("start", env);
  const compared = (at) => role.json(`/api/stations/roof/comparison?at=${at}&days=1`);
  const [like, blind] = [await compared("2026-03-02"), await compared("2026-03-03")];
  const bearingsThat = ({ sectors }, ...verdicts) =>
    sectors.filter(({ verdict }) => verdicts.includes(verdict)).map(({ bearing }) => bearing);
  assert.deepEqual([like.enough_data, bearingsThat(like, "better", "worse")], [true, []]);
  assert.deepEqual([bearingsThat(blind, "worse"), bearingsThat(blind, "better")], [[100, 110, 120, 130], []]);
  assert.equal((await compared("2026-03-01")).enough_data, false);
});

testWith([], "a receiver counts what it hears, and warns when that is far below the usual", async () => {
  const DATA_DIR = tempFolder();
  const history = new RateHistory(DATA_DIR);
  // Two hours around this time on each of six days, and a poor half hour up to now.
  const minutes = (count, agoSeconds, frames) =>
    Array.from({ length: count }, (_, minute) => (
      {
        atSeconds: Date.now() / 1000 - agoSeconds - 60 * minute,
        seconds: 60,
        frames,
        rejected: 0,
        aircraft: 30,
      }
    ));
  history.add(
    [1, 2, 3, 4, 5, 6].flatMap((day) => minutes(120, day * 86_400 - 3_600, 30_000)).concat(
      minutes(30, 120, 600),
    ),
  );
  history.close();
  await using feed = new TestFeed();
  await using role = await startRole("start", {
    ...feed.env,
    DATA_DIR,
    RECEIVER_NAME: "roof",
    TIMEZONE: "UTC",
  });
  const begin = Math.floor((Date.now() * 1000 - START_US) / 1e6) - 20;
  await feed.send(role, asFrames(flying(begin, begin + 10, { address: 0x400001 })));
  const { health } = await role.child.until("the warning", async () => {
    // A question has the latest counts written, which otherwise happens every five minutes.
    await role.json("/api/stations");
    const status = await role.status();
    return status.detail.reception_drop && status;
  });
  assert.match(
    health.problems[0].title,
    /^Reception is far below the usual for this hour: 1\d frames a second, where 500 /,
  );
  assert.equal(health.state, "warning");
  const hasCountedTheAircraft = async () => {
    const { rates } = await role.json(
      `/api/stations/roof/reception?from=${formatTime(Date.now() * 1000 - 3_600e6)}`,
    );
    return rates.aircraft.some((aircraft) => aircraft > 0 && aircraft <= 1);
  };
  await role.child.until("the aircraft's count", hasCountedTheAircraft);
  await role.stop();
  await role.restart();
  assert(await hasCountedTheAircraft());
});

testWith(["recordings"], "real flights have their real movements, and overflights have none", async () => {
  const DATA_DIR = tempFolder();
  const run = commandsIn({ DATA_DIR });
  await run("load", "runways", recordingPath("enrichment", "ourairports", "runways.csv"));
  await run("import", recordingPath("toulouse-heathrow.csv.gz"), "--latitude", 43.63, "--longitude", 1.37);
  await run("import", recordingPath("tampa.csv.gz"), recordingPath("atlanta.csv.gz"));
  const moved = archivedFlights(DATA_DIR).filter(({ movements }) => movements);
  assert.deepEqual(
    moved.map(({ ident, origin, destination, movements }) => [
      [ident, origin, destination],
      ...movements.map((
        { kind, airport, runway, timestamp },
      ) => [kind, airport, runway, timestamp.slice(11, 16)]),
    ]),
    [
      [["BAW3AK", "LFBO", "EGLL"], ["takeoff", "LFBO", "14L", "09:34"], ["landing", "EGLL", "27R", "11:07"]],
      // A light aircraft that the recording follows down to the runway.
      [["N464T", null, "KPDK"], ["landing", "KPDK", "3R", "22:23"]],
    ],
  );

  const state = new SqliteState(join(DATA_DIR, "shared_state.db"));
  const lookups = await new Reference(state).current();
  for (const floorFt of [200, 400, 700]) {
    const heard = moved[0].positions.filter(({ altitude_msl, latitude }) =>
      altitude_msl > (latitude < 45 ? 490 : 78) + floorFt
    );
    for (const positions of [heard, heard.map(({ altitude_msl: _, ...position }) => position)]) {
      const found = await findMovements(moved[0].aircraft, positions, lookups);
      const named = ({ kind, runway }) => [kind, runway];
      assert.deepEqual(found.map(named), moved[0].movements.map(named), `lost at ${floorFt} ft`);
      found.forEach(({ timestamp }, at) =>
        assert(Math.abs(Date.parse(timestamp) - Date.parse(moved[0].movements[at].timestamp)) < 20_000)
      );
    }
  }
  await state.close();
});
