/** An import with two threads does exactly what one with a single thread does. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { createWriter } from "../../../lib/feeds/writers.ts";
import { toHex } from "../../../lib/simulator/encode.ts";
import { asFrames, flying, HOME, inOrder } from "../../lib/tracking/sky.ts";
import { archivedObjects } from "../../support/archive.ts";
import { runCommand } from "../../support/process.ts";
import { recordSky } from "../../support/sky_files.ts";
import { tempFolder } from "../../support/temp.ts";

const frames = asFrames(inOrder(flying(0, 400, { ident: "EIN1" }), flying(100, 300, { address: 0x3c6444 })));
const csvOf = (frames) => frames.map(({ timeUs, bytes }) => `${timeUs / 1e6},${toHex(bytes)}\n`).join("");

function fileOf(content) {
  const path = join(tempFolder(), "recording");
  Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
  return path;
}

function blockWrites(dataDir) {
  Deno.mkdirSync(join(dataDir, "archive", "flights"), { recursive: true });
  Deno.symlinkSync("nowhere", join(dataDir, "archive", "flights", "2026"));
}

/** Imports with one thread and with two, and returns the outcome that both must have. */
async function importBothWays(args, { env = {}, prepare = (_dataDir) => {} } = {}) {
  const [one, two] = await Promise.all([1, 2].map(async (threads) => {
    const DATA_DIR = tempFolder();
    prepare(DATA_DIR);
    const { code, stdout, stderr } = await runCommand(["import", "--threads", threads, ...args], {
      env: {
        DATA_DIR,
        RECEIVER_NAME: "roof",
        LATITUDE: `${HOME.latitude}`,
        LONGITUDE: `${HOME.longitude}`,
        ...env,
      },
    });
    // The two threads' lines can come in either order.
    const messages = stderr.replaceAll(DATA_DIR, "DATA_DIR").replace(/^20\S+Z /gm, "").split("\n")
      .filter((line) => !line.includes("so far")).sort();
    return { code, stdout, messages, objects: archivedObjects(DATA_DIR) };
  }));
  assert.deepEqual(two, one);
  return { ...one, stderr: one.messages.join("\n") };
}

Deno.test("two threads archive a sky whose flights come and go as one thread does", async () => {
  const { path, flights } = await recordSky({ aircraft: 20, durationSeconds: 900, seed: 4 });
  const { code, objects } = await importBothWays([path], {
    env: { FLIGHT_TTL_SECONDS: "30", LATITUDE: "51.470123", LONGITUDE: "-0.461234" },
  });
  assert.equal(code, 0);
  assert.equal(objects.size, flights.length);
  const endReasons = new Set(objects.values().map((flight) => flight.end_reason));
  assert(endReasons.has("silence") && endReasons.has("end_of_recording"));
});

Deno.test("two threads count overlapping, untimed and damaged recordings as one thread does", async () => {
  const writer = createWriter("beast", { timeRecords: false });
  for (const frame of asFrames(flying(0, 200, { address: 0x400abc }))) writer.write(frame);
  const { code, stdout, stderr, objects } = await importBothWays([
    ...["--start", "2026-03-05T10:00:00Z"],
    fileOf(csvOf(frames.slice(0, 1_200))),
    fileOf(gzipSync(`${csvOf(frames.slice(700, 800))}1772366500,8DXX\n${csvOf(frames.slice(800))}`)),
    fileOf(writer.take()),
  ]);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /skipped: 1 bad_hex/);
  assert.match(stderr, /line 101: skipped \(bad hex\)/);
  assert.match(stderr, /had 500 frames from this station already/);
  const byAddress = new Map(objects.values().map((flight) => [flight.aircraft.icao_hex, flight]));
  assert.deepEqual(["3C6444", "4CA123"].map((hex) => byAddress.get(hex).total_messages), [600, 1_280]);
  assert.match(byAddress.get("400ABC").first_message, /^2026-03-05T10:00:00/);
});

Deno.test("a fault far into a recording is named by either thread, and the frames before it are kept", async () => {
  const long = asFrames(flying(0, 2_000));
  const folder = join(fileOf(`${csvOf(long)}01/02/2026 10:00:00,${toHex(long[0].bytes)}\n`), "..");
  const { code, stderr, objects } = await importBothWays([folder]);
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`line ${long.length + 1}: the date .* does not say which is the day`));
  assert.equal(objects.size, 1);
});

Deno.test("a flight that cannot be written ends the import with its cause, and no file is blamed", async () => {
  const later = asFrames(flying(2_000, 30_000, { address: 0x400abc }));
  const folder = join(fileOf(gzipSync(csvOf([...frames, ...later]), { level: 1 })), "..");
  const { code, stderr } = await importBothWays([folder], { prepare: blockWrites });
  assert.equal(code, 1);
  assert.match(stderr, /error: cannot write to DATA_DIR\/archive/);
  assert.doesNotMatch(stderr, /skipped|Uncaught/);
});

Deno.test("frames count once when a recording runs into an earlier one, whole or cut short by a fault", async () => {
  const first = asFrames(flying(0, 200));
  const second = asFrames(flying(5_000, 7_000, { address: 0x400abc }));
  const fault = `01/02/2026 10:00:00,${toHex(second[0].bytes)}\n`;
  const { objects } = await importBothWays([
    ...[fileOf(csvOf(first.slice(300))), fileOf(csvOf(first))],
    ...[join(fileOf(csvOf(second.slice(300)) + fault), ".."), fileOf(csvOf(second))],
  ]);
  const counts = [...objects.values()].map((flight) => flight.total_messages).sort((a, b) => a - b);
  assert.deepEqual(counts, [first.length, second.length]);
});
