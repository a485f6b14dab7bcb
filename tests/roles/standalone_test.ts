import assert from "node:assert/strict";
import { join } from "node:path";
import { toHex } from "../../lib/simulator/encode.ts";
import { DEFAULT_CENTRE, simulateTraffic } from "../../lib/simulator/traffic.ts";
import { asFrames, flying, START_US } from "../lib/tracking/sky.ts";
import { archivedFlights } from "../support/archive.ts";
import { TestFeed } from "../support/fleet.ts";
import { freePort } from "../support/ports.ts";
import { runCommand, startRole } from "../support/process.ts";
import { startDump1090, startMinio } from "../support/servers.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";

const OTHER = 0x3c6444;

const counted = (role, name, count) => role.untilStatus(name, ({ counters }) => counters[name] === count);

testWith([], "a flight survives SIGKILL and SIGTERM as one flight, and is found and exported", async () => {
  await using feed = new TestFeed();
  const frames = flying(0, 90, { ident: "EIN1" });
  const third = frames.length / 3;
  await using role = await startRole("start", feed.env);
  await feed.send(role, asFrames(frames.slice(0, third)));
  await counted(role, "frames_published", third);
  await role.kill();
  await role.restart();
  assert.equal((await role.json("/api/aircraft/live")).aircraft[0].total_messages, third);

  await feed.send(role, asFrames(frames.slice(third, 2 * third)));
  assert.equal((await role.stop()).code, 0);
  await role.restart();
  await feed.send(
    role,
    asFrames([...frames.slice(2 * third), ...flying(86_400, 86_402, { address: OTHER })]),
  );
  await counted(role, "flights_archived", 1);

  const env = { DATA_DIR: role.dataDir };
  const summary = JSON.parse((await runCommand(["flights", "--json", "--ident", "EIN*"], { env })).stdout);
  const flight = JSON.parse((await runCommand(["export", summary._id, "--format", "json"], { env })).stdout);
  assert.deepEqual([flight.total_messages, flight.positions.length, flight.segments.length], [
    frames.length,
    180,
    1,
  ]);
});

testWith([], "a quiet sky archives its last flight, and import works beside start", async () => {
  await using feed = new TestFeed();
  await using role = await startRole("start", { ...feed.env, FLIGHT_TTL_SECONDS: 2 });
  await feed.send(role, asFrames(flying(0, 10)));
  const lines = flying(0, 10, { address: OTHER }).map(([second, bytes]) =>
    `${START_US / 1e6 + second},${toHex(bytes)}`
  );
  const imported = await runCommand(["import", "-"], {
    env: { DATA_DIR: role.dataDir },
    stdin: lines.join("\n"),
  });
  assert.match(imported.stdout, /^30 frames read; 1 flight archived\n$/);
  await counted(role, "flights_archived", 1);
  const { flights } = await role.json("/api/flights");
  assert.deepEqual(flights.map(({ aircraft }) => aircraft.icao_hex).sort(), ["3C6444", "4CA123"]);
});

testWith(
  ["dump1090"],
  "frames through dump1090 become the right flights, from its Beast and AVR ports",
  async () => {
    await using dump = await startDump1090();
    const { frames, flights } = simulateTraffic({ aircraft: 5, durationSeconds: 20, seed: 2, noiseShare: 0 });
    const station = {
      LATITUDE: DEFAULT_CENTRE.latitude,
      LONGITUDE: DEFAULT_CENTRE.longitude,
      FLIGHT_TTL_SECONDS: 3,
    };
    const listening = (port) =>
      startRole("start", { ...station, RECEIVER_SOURCES: `127.0.0.1:${port}:1090` });
    await using beast = await listening(dump.ports.beastOut);
    await using avr = await listening(dump.ports.avrOut);
    using input = await Deno.connect({ hostname: "127.0.0.1", port: dump.ports.avrIn });
    const writer = input.writable.getWriter();
    const send = (frames) =>
      writer.write(new TextEncoder().encode(frames.map((bytes) => `*${toHex(bytes)};\n`).join("")));
    // dump1090 accepts its clients in its own time, so another aircraft goes first until both hear it.
    await until("both feeds", async () => {
      await send([flying(0, 1, { address: OTHER })[0][1]]);
      return (await Promise.all([beast.status(), avr.status()])).every(({ counters }) =>
        counters.frames_received > 0
      );
    });
    await send(frames.map(({ bytes }) => bytes));

    const expected = flights.map((truth) => [truth.icaoHex, truth.callsign, truth.frameCount, true]).sort();
    for (const role of [beast, avr]) {
      await until("the flights", () => {
        const archived = archivedFlights(role.dataDir).filter(({ aircraft }) =>
          aircraft.icao_hex !== "3C6444"
        );
        const facts = archived.map((
          f,
        ) => [f.aircraft.icao_hex, f.ident, f.total_messages, f.positions.length > 0]);
        assert.deepEqual(facts.sort(), expected);
        return true;
      });
    }
  },
);

testWith(["minio"], "start archives to S3, and keeps flights in s3.db while it is away", async () => {
  await using minio = await startMinio();
  await using feed = new TestFeed();
  await using role = await startRole("start", {
    ...feed.env,
    ...await minio.freshBucket(),
    FLIGHT_TTL_SECONDS: 2,
  });
  await role.ready();
  await minio.kill();
  await feed.send(role, asFrames(flying(0, 10)));
  await role.untilStatus("s3.db", ({ spools }) => spools.find(({ name }) => name === "s3.db").depth === 1);
  await minio.start();
  await counted(role, "flights_archived", 1);
  const { flights } = await role.json("/api/flights");
  assert.equal((await role.json(`/api/flights/${flights[0]._id}`)).positions.length, 20);
  assert.deepEqual(archivedFlights(role.dataDir), []);
});

testWith([], "the demo shows aircraft, in a folder of its own", async () => {
  await using role = await startRole("start", {}, ["--demo"]);
  await role.untilStatus(
    "aircraft",
    ({ gauges, counters }) => gauges.active_flights > 20 && counters.positions > 50,
  );
  assert.deepEqual([...Deno.readDirSync(role.dataDir)].map(({ name }) => name), ["demo"]);
});

testWith([], "what keeps start from running is said in one line, and nothing stored is touched", async () => {
  await using running = await startRole("start");
  const damaged = tempFolder();
  Deno.writeTextFileSync(join(damaged, "active_flights.db"), "not a database, but someone's data".repeat(9));
  const cases = [
    [{ FLIGHT_TTL_SECONDS: "soon" }, 2, /FLIGHT_TTL_SECONDS must be a whole number/],
    [{ HTTP_HOST: "0.0.0.0" }, 2, /ADMIN_TOKEN/],
    [{ HTTP_PORT: running.port }, 1, new RegExp(`${running.port}`)],
    [{ DATA_DIR: running.dataDir }, 1, /is in use by skyfollower \(process \d+\)/],
    [{ DATA_DIR: damaged }, 1, /active_flights\.db is damaged/],
  ];
  for (const [env, code, message] of cases) {
    const outcome = await runCommand(["start"], {
      env: { ...running.env, HTTP_PORT: freePort(), DATA_DIR: tempFolder(), ...env },
    });
    assert.equal(outcome.code, code, outcome.stderr);
    assert.match(outcome.stderr, /^error: [^\n]+\n$/);
    assert.match(outcome.stderr, message);
  }
  assert.match(Deno.readTextFileSync(join(damaged, "active_flights.db")), /^not a database/);
});
