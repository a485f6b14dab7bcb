import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Feed } from "../../../lib/feeds/feed.ts";
import { toHex } from "../../../lib/simulator/encode.ts";
import { startDemoFeed } from "../../../lib/simulator/demo.ts";
import { simulateTraffic } from "../../../lib/simulator/traffic.ts";
import { runCommand, spawnCommand } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";

const line = ({ timeUs, bytes, start, length }) =>
  `${timeUs} ${toHex(bytes.subarray(start, start + length))}`;
const readTruth = (path) => Deno.readTextFileSync(path).trim().split("\n").map((text) => JSON.parse(text));

/** What a real feed reader makes of a port, until it has `count` frames. */
async function hear(source, count) {
  const heard = [];
  const stop = new AbortController();
  const sink = { frame: (frame) => heard.push(line(frame)), reject: assert.fail, uplink: assert.fail };
  const running = new Feed(source, "feed", sink).run(stop.signal);
  await until(`${count} frames`, () => heard.length >= count).finally(() => stop.abort());
  await running;
  return heard;
}

async function sourceOf(child, tag) {
  const [, port] = await child.waitForLog(/RECEIVER_SOURCES=127\.0\.0\.1:(\d+)/);
  return { host: "127.0.0.1", port: Number(port), tag };
}

for (const [format, link] of [["beast", "1090"], ["dump978", "978"]]) {
  Deno.test(`simulate serves the whole sky as ${format}, with its times, and ends`, async () => {
    const truth = join(tempFolder(), "truth.jsonl");
    const { frames, flights } = simulateTraffic({ aircraft: 6, seed: 5, durationSeconds: 60, link });
    await using child = spawnCommand([
      ...`simulate --aircraft 6 --seed 5 --duration 1m --speed max --port 0 --format ${format}`.split(" "),
      ...["--start", "2026-03-01T12:00:00Z", "--truth", truth],
    ]);
    assert.deepEqual(await hear(await sourceOf(child, link), frames.length), frames.map(line));
    assert.equal((await child.ended()).code, 0);
    assert.deepEqual(
      new Map(readTruth(truth).map((flight) => [flight.icao_hex, [flight.ident, flight.total_messages]])),
      new Map(flights.map((flight) => [flight.icaoHex, [flight.callsign, flight.frameCount]])),
    );
  });
}

Deno.test("simulate makes flights without ADS-B and with advisories, and tells of both in the truth", async () => {
  const truth = join(tempFolder(), "truth.jsonl");
  const sky = { aircraft: 2, durationSeconds: 30, kinds: ["overflight"], mlatShare: 1, advisoryShare: 1 };
  const { frames } = simulateTraffic(sky);
  await using child = spawnCommand([
    ..."simulate --aircraft 2 --duration 30 --kinds overflight --mlat 1 --advisories 1 --speed max --port 0"
      .split(" "),
    ...["--start", "2026-03-01T12:00:00Z", "--truth", truth],
  ]);
  assert.deepEqual(await hear(await sourceOf(child, "1090"), frames.length), frames.map(line));
  assert.equal((await child.ended()).code, 0);
  assert.deepEqual(
    readTruth(truth).map(({ position_sources, advisories }) => [position_sources, advisories.length]),
    [[["mlat"], 1], [["mlat"], 1]],
  );
});

Deno.test("simulate takes a blind sector and a floor, and writes the runways before anyone connects", async () => {
  const [truth, runways] = ["truth.jsonl", "runways.csv"].map((name) => join(tempFolder(), name));
  const sky = { aircraft: 8, durationSeconds: 120, kinds: ["circuit", "go_around"], link: "978" };
  const limited = simulateTraffic({ ...sky, blindSector: { fromDeg: 300, toDeg: 20.5 }, floorFt: 300 });
  await using child = spawnCommand([
    ..."simulate --aircraft 8 --duration 2m --kinds circuit,go_around --format dump978 --speed max".split(
      " ",
    ),
    ..."--blind-sector 300-20.5 --floor-ft 300 --port 0 --start 2026-03-01T12:00:00Z".split(" "),
    ...["--truth", truth, "--runways", runways],
  ]);
  const source = await sourceOf(child, "978");
  assert.equal(Deno.readTextFileSync(runways), limited.runwaysCsv);
  assert.deepEqual(await hear(source, limited.frames.length), limited.frames.map(line));
  assert.equal((await child.ended()).code, 0);
  const movements = new Map(readTruth(truth).map((flight) => [flight.icao_hex, flight.movements]));
  assert.deepEqual(movements, new Map(limited.flights.map((flight) => [flight.icaoHex, flight.movements])));
  assert([...movements.values()].flat().length > 0);
  assert(limited.frames.length < simulateTraffic({ ...sky, floorFt: 300 }).frames.length);
});

Deno.test("simulate stops when asked, even at full speed with nothing to hear", async () => {
  const path = join(tempFolder(), "runways.csv");
  await using child = spawnCommand([
    ..."simulate --floor-ft 50000 --noise 0 --duration 365d --output -".split(" "),
    ...["--runways", path],
  ]);
  await child.until("the runways", () => existsSync(path) && Deno.statSync(path).size > 0);
  assert.equal((await child.stop()).code, 0);
});

Deno.test("simulate, when stopped, still writes the truth of the flights in view", async () => {
  const truth = join(tempFolder(), "truth.jsonl");
  await using child = spawnCommand(["simulate", "--aircraft", 4, "--port", 0, "--truth", truth]);
  await hear(await sourceOf(child, "1090"), 10);
  assert.equal((await child.stop()).code, 0);
  assert(readTruth(truth).filter((flight) => flight.track.length >= 2).length >= 4);
});

Deno.test("simulate writes a gzipped recording, and overwrites it only when forced", async () => {
  const path = join(tempFolder(), "sky.avr.gz");
  const call = ["simulate", "--aircraft", 3, "--duration", 10, "--format", "avr", "--output", path];
  Deno.writeTextFileSync(path, "precious");
  const refused = await runCommand(call);
  assert.deepEqual([refused.code, Deno.readTextFileSync(path)], [1, "precious"]);
  assert.match(refused.stderr, /^error: .*exists.*--force.*\n$/);

  assert.equal((await runCommand([...call, "--force"])).code, 0);
  const { frames } = simulateTraffic({ aircraft: 3, durationSeconds: 10 });
  assert.equal(
    gunzipSync(Deno.readFileSync(path)).toString(),
    frames.map((f) => `*${toHex(f.bytes)};\n`).join(""),
  );
});

Deno.test("simulate answers a wrong call with one line", async () => {
  const calls = [
    ["--aircraft 0", /--aircraft.*from 1 to 20000/],
    ["--start yesterday", /--start.*such as 2026/],
    ["--output sky.beast", /--output needs --duration/],
    ["--mlat 0.5 --format avr", /only Beast can mark/],
    ["--blind-sector 90-400", /--blind-sector.*from 0 to 360/],
    ["--blind-sector 90-90", /--blind-sector.*two different/],
    ["--runways - --truth -", /--truth and --runways must be different/],
  ];
  for (const [args, message] of calls) {
    const { code, stderr } = await runCommand(["simulate", ...args.split(" ")]);
    assert.deepEqual([code, stderr.trim().split("\n").length], [2, 1]);
    assert.match(stderr, message);
  }
});

Deno.test("the demo feed is alive at once, around the station and on today's clock", async () => {
  const stop = new AbortController();
  const perth = { latitude: -31.94, longitude: 115.97 };
  const beganMs = Date.now();
  const { source, station, runwaysCsv } = await startDemoFeed(perth, stop.signal);
  const heard = await hear(source, 240).finally(() => stop.abort());
  assert.deepEqual(station, perth);
  assert.match(runwaysCsv, /"ZZMA",.*"\d\d",-31\.\d+,11[56]\.\d+,/);
  const timesMs = heard.map((text) => parseInt(text) / 1000);
  assert(timesMs[0] >= beganMs && timesMs.at(-1) <= Date.now());
  // An aircraft without ADS-B has only the squitter of DF11.
  const squitters = heard.map((text) => text.split(" ")[1]).filter((hex) => /^[58][CD]/.test(hex));
  assert(new Set(squitters.map((hex) => hex.slice(2, 8))).size >= 60);
});
