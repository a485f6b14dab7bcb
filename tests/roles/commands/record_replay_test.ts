import assert from "node:assert/strict";
import { join } from "node:path";
import { FeedServer } from "../../../lib/feeds/server.ts";
import { BeastParser } from "../../../lib/feeds/beast.ts";
import { openRecording } from "../../../lib/recordings/recording.ts";
import { beast, bytesOf, Collector, LONG, SHORT, UAT } from "../../lib/feeds/collector.ts";
import { freePort } from "../../support/ports.ts";
import { runCommand, spawnCommand } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";

const folder = tempFolder();

function save(name, text) {
  Deno.writeTextFileSync(join(folder, name), text);
  return join(folder, name);
}

async function read(path) {
  const sink = new Collector();
  await (await openRecording(path, { needsTimes: true })).read(sink, () => {});
  return sink;
}

const connect = (port) => until("replay to listen", () => Deno.connect({ hostname: "127.0.0.1", port }));

async function receive(connection, frames) {
  const sink = new Collector();
  const parser = new BeastParser(sink, { timeUs: (stampUs) => stampUs });
  for await (const chunk of connection.readable.values({ preventCancel: true })) {
    parser.push(chunk);
    if (sink.hex.length >= frames) break;
  }
  return sink;
}

Deno.test("what replay serves flat out, record saves with its times and tags", async () => {
  const timesMs = Array.from({ length: 30_000 }, (_, n) => 1_753_827_785_000 + 7 * n);
  const modeS = save("mode-s.csv", timesMs.map((ms) => `${ms},${LONG}\n`).join(""));
  const uat = save("uat.txt", `-${UAT};t=1783185129.892;\n`);
  const [modeSPort, uatPort] = [freePort(), freePort()];
  const output = join(folder, "both.jsonl.gz");
  const sources = [`127.0.0.1:${modeSPort}:external`, `127.0.0.1:${uatPort}:978`];
  await using record = spawnCommand([
    "record",
    "--output",
    output,
    "--receiver-clock",
    "feed",
    "--sources",
    ...sources,
  ]);
  const replays = await Promise.all([
    runCommand(["replay", modeS, "--port", `${modeSPort}`, "--speed", "max"]),
    runCommand(["replay", "--input", uat, "--port", `${uatPort}`, "--mode", "stress"]),
  ]);
  assert.deepEqual(replays.map(({ code }) => code), [0, 0]);
  assert(replays[0].stderr.includes(`(RECEIVER_SOURCES=127.0.0.1:${modeSPort}:1090 RECEIVER_CLOCK=feed)`));
  await until("the file to fill", async () => (await read(output)).hex.length === 30_001);
  assert.equal((await record.stop()).code, 0);
  const saved = await read(output);
  const timesOf = (source) => saved.timesUs.filter((_, n) => saved.sources[n] === source);
  assert.deepEqual([timesOf(2), timesOf(1)], [timesMs.map((ms) => ms * 1000), [1_783_185_129_892_000]]);
});

Deno.test("record never overwrites silently, and appends only to its own kind", async () => {
  const path = save("kept.csv", `timestamp,hex\n1753827785.5,${LONG}`);
  const server = new FeedServer(0);
  const call = ["record", path, "--sources", `127.0.0.1:${server.port}:1090`];
  try {
    const [plain, unlike] = [
      await runCommand(call),
      await runCommand([...call, "--append", "--format", "json"]),
    ];
    assert.deepEqual([plain.code, unlike.code], [1, 1]);
    assert.match(plain.stderr, /^error: .*kept.csv exists; pass --append/);
    assert.match(unlike.stderr, /^error: cannot append to .*kept.csv/);

    await using record = spawnCommand([...call, "--append"]);
    await server.waitForClient();
    await server.send(bytesOf(beast(SHORT)));
    await until("the frame to be saved", async () => (await read(path)).hex.length === 2);
    assert.equal((await record.stop()).code, 0);
    assert.deepEqual((await read(path)).hex, [LONG, SHORT]);
  } finally {
    await server.close();
  }
});

Deno.test("record stops after its duration, and fails if no frame came", async () => {
  const source = `127.0.0.1:${freePort()}:1090`;
  const { code, stderr } = await runCommand(["record", "-", "--sources", source, "--duration", "0.3"]);
  assert.equal(code, 1);
  assert.match(stderr, /error: no frame arrived/);
});

Deno.test("a loop keeps its pace, and its times advance", async () => {
  const path = save("lap.csv", `1753827785,${LONG}\n1753827787,${SHORT}\n`);
  const port = freePort();
  await using replay = spawnCommand(
    ["replay", path, "--port", `${port}`, "--loop", "--speed", "20", "--start", "2030-01-01T00:00Z"],
  );
  await replay.waitForLog(/serving beast/);
  const beganMs = performance.now();
  using connection = await connect(port);
  const { timesUs } = await receive(connection, 4);
  assert.deepEqual(timesUs.slice(0, 4).map((timeUs) => timeUs / 1e6 - 1_893_456_000), [0, 2, 3, 5]);
  assert(performance.now() - beganMs >= 5_000 / 20 - 25, "frames came before their time");
  assert.equal((await replay.stop()).code, 0);
});

Deno.test("replay streams standard input, and says when its gzip is cut off", async () => {
  const port = freePort();
  await using replay = spawnCommand(["replay", "-", "--port", `${port}`], { stdin: "piped" });
  await replay.write(`*${LONG};\n`);
  using connection = await connect(port);
  assert.deepEqual((await receive(connection, 1)).hex, [LONG]);

  const packed = await new Response(
    new Blob([`*${LONG};\n`]).stream().pipeThrough(new CompressionStream("gzip")),
  ).bytes();
  const otherPort = freePort();
  const ended = runCommand(["replay", "-", "--port", `${otherPort}`], { stdin: packed.subarray(0, -8) });
  using other = await connect(otherPort);
  assert.deepEqual((await receive(other, 1)).hex, [LONG]);
  assert.doesNotMatch((await ended).stderr, /RECEIVER_CLOCK/);
  assert.match((await ended).stderr, /standard input: the gzip data is cut off/);
});

Deno.test("replay names a taken port", async () => {
  using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { code, stderr } = await runCommand([
    "replay",
    save("one.avr", `*${LONG};`),
    "--port",
    `${taken.addr.port}`,
  ]);
  assert.equal(code, 1);
  assert.match(stderr, /^error: cannot listen on port \d+: it is taken/);
});
