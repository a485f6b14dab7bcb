/** Each frame counts once, however a recording is copied, cut or imported again. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import { createWriter } from "../../../lib/feeds/writers.ts";
import { toHex } from "../../../lib/simulator/encode.ts";
import { filesIn } from "../../fixtures/samples.ts";
import { asFrames, flying, HOME, inOrder, taxiing } from "../../lib/tracking/sky.ts";
import { archivedFlights, archivedObjects } from "../../support/archive.ts";
import { runCommand, spawnCommand } from "../../support/process.ts";
import { recordingPath } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";

const frames = asFrames(inOrder(flying(0, 400, { ident: "EIN1" }), flying(100, 300, { address: 0x3c6444 })));
const WHOLE = [["3C6444", 600, 400], ["4CA123", 1_280, 800]];
const SECOND_HEARD = frames.findIndex(({ bytes }) => bytes[1] === 0x3c);
const MODIFIED_MS = Date.parse("2026-03-02T12:00:00Z");

function fileOf(content, modifiedMs = MODIFIED_MS) {
  const path = join(tempFolder(), "recording");
  Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
  Deno.utimeSync(path, new Date(modifiedMs), new Date(modifiedMs));
  return path;
}

const csv = (frames, timeOf = (timeUs) => (timeUs / 1e6).toFixed(6)) =>
  fileOf(frames.map(({ timeUs, bytes }) => `${timeOf(timeUs)},${toHex(bytes)}\n`).join(""));

/** With the receiver's counter, and no wall-clock times. */
function beast(frames, modifiedMs) {
  const writer = createWriter("beast", { timeRecords: false });
  for (const frame of frames) writer.write(frame);
  return fileOf(writer.take(), modifiedMs);
}

async function importInto(DATA_DIR, args, env = {}) {
  const outcome = await runCommand(["import", ...[args].flat()], {
    env: { DATA_DIR, RECEIVER_NAME: "roof", ...env },
  });
  assert.equal(outcome.code, 0, outcome.stderr);
  return outcome;
}

const countsIn = (dataDir) =>
  archivedFlights(dataDir).map((it) => [it.aircraft.icao_hex, it.total_messages, it.positions.length]).sort();

async function countsAfter(...imports) {
  const dataDir = tempFolder();
  for (const args of imports) await importInto(dataDir, args);
  return countsIn(dataDir);
}

Deno.test("pieces of a recording with times count once, in any order and however they overlap", async () => {
  const piece = (from, to) => csv(frames.slice(from, to));
  const withHole = csv(frames.toSpliced(600, 600));
  const cases = [
    [piece(0), piece(900)],
    [piece(900), piece(0), piece(900)],
    [piece(0, 1_200), piece(700)],
    [piece(0, 500), piece(0)],
    [[piece(0), piece(900)]],
    [[piece(0, 600), piece(1_200)], piece(600, 1_200)],
    // The second aircraft has sent two frames by the cut, too few to show that it is real.
    [[piece(0, SECOND_HEARD + 2), piece(0)]],
    [[piece(0), piece(0, 1_100)], piece(1_000)],
    // A recording with a hole, as a feed that was away leaves one.
    [withHole, piece(600, 1_200)],
    [withHole, piece(0)],
  ];
  for (const imports of cases) assert.deepEqual(await countsAfter(...imports), WHOLE);
  const newestFirst = await countsAfter([piece(SECOND_HEARD + 2), piece(0, SECOND_HEARD + 2)]);
  assert.deepEqual(newestFirst.map(([, count]) => count), [600, 1_280]);
});

Deno.test("a recording that is cut between two frames of the same time loses none from its count", async () => {
  const coarse = (from, to) => csv(frames.slice(from, to), (timeUs) => Math.floor(timeUs / 1e6));
  const counts = await countsAfter(coarse(0, 903), coarse(903));
  assert.deepEqual(counts.map(([, count]) => count), [600, 1_280]);
});

Deno.test("a recording without wall-clock times is recognised when it is copied, has grown or is cut", async () => {
  const piece = (from, to, laterMs = 0) => beast(frames.slice(from, to), MODIFIED_MS + laterMs);
  const cases = [
    [piece(0), piece(0, undefined, 90_000)],
    [piece(0), piece(0, undefined, 7 * 86_400_000)],
    [piece(0, 500), piece(0, 1_500, 60_000), piece(0, undefined, 90_000)],
    [piece(900), piece(0, undefined, 90_000)],
    [[piece(0), piece(900, undefined, 90_000)]],
    [piece(0), [piece(0), "--start", "2026-03-02T11:55:00Z"]],
  ];
  for (const imports of cases) assert.deepEqual(await countsAfter(...imports), WHOLE);
});

Deno.test("import warns when it ignores --start, and when earlier pieces do not fit together", async () => {
  const dataDir = tempFolder();
  await importInto(dataDir, beast(frames.slice(0, 800)));
  await importInto(dataDir, beast(frames.slice(1_000), MODIFIED_MS + 86_400_000));
  const { stderr } = await importInto(dataDir, [beast(frames), "--start", "2026-01-01T00:00:00Z"]);
  assert.match(stderr, /warn.*do not fit together[^]*warn.*--start is ignored/i);
});

Deno.test("a recording without any times is refused with another --duration, and not doubled", async () => {
  const [DATA_DIR, file] = [tempFolder(), fileOf(frames.map(({ bytes }) => `*${toHex(bytes)};\n`).join(""))];
  await importInto(DATA_DIR, [file, "--duration", 400]);
  const before = countsIn(DATA_DIR);
  const { code, stderr } = await runCommand(["import", file, "--duration", 600], { env: { DATA_DIR } });
  assert.deepEqual([code, countsIn(DATA_DIR)], [1, before]);
  assert.match(stderr, /--duration/);
});

Deno.test("a recording that is imported again with the station's position gains its ground tracks", async () => {
  const [file, station] = [csv(asFrames(taxiing(0, 60))), [
    "--latitude",
    HOME.latitude,
    "--longitude",
    HOME.longitude,
  ]];
  const [again, once] = [tempFolder(), tempFolder()];
  await importInto(again, file);
  assert.equal(archivedFlights(again)[0].needs_station, true);
  for (const dataDir of [again, once]) await importInto(dataDir, [file, ...station]);
  const [[gained], [expected]] = [again, once].map(archivedFlights);
  assert(expected.positions.length > 20);
  assert.deepEqual([gained.needs_station, gained.positions, countsIn(again)], [
    undefined,
    expected.positions,
    countsIn(once),
  ]);
});

Deno.test("a recording whose flights have been removed takes the time that it is given", async () => {
  const dataDir = tempFolder();
  await importInto(dataDir, beast(frames));
  Deno.removeSync(join(dataDir, "archive"), { recursive: true });
  await runCommand(["reindex"], { env: { DATA_DIR: dataDir } });
  await importInto(dataDir, [beast(frames), "--start", "2026-01-01T00:00:00Z"]);
  assert.equal(archivedFlights(dataDir)[1].first_message, "2026-01-01T00:00:00Z");
});

Deno.test("a repeat changes no object and says so, and another name is another station", async () => {
  const dataDir = tempFolder();
  await importInto(dataDir, csv(frames));
  const before = archivedObjects(dataDir);
  const repeat = await importInto(dataDir, csv(frames.slice(900)));
  assert.equal(repeat.stdout, "980 frames read; 0 flights archived, 2 already in the archive\n");
  assert.match(repeat.stderr, /had 980 frames from this station already/);
  assert.deepEqual(archivedObjects(dataDir), before);
  const other = await importInto(dataDir, csv(frames), { RECEIVER_NAME: "hill" });
  assert.match(other.stdout, /2 joined to archived ones \(also heard by roof; each station's frames count\)/);
  assert.deepEqual(
    countsIn(dataDir),
    WHOLE.map(([icaoHex, count, positions]) => [icaoHex, 2 * count, positions]),
  );
});

Deno.test("a flight whose object is damaged is named, and the others are archived", async () => {
  const dataDir = tempFolder();
  await importInto(dataDir, csv(frames));
  const [damaged, other] = [...archivedObjects(dataDir).keys()].map((key) => join(dataDir, "archive", key));
  Deno.writeTextFileSync(damaged, "damaged");
  Deno.removeSync(other);
  const { code, stderr } = await runCommand(["import", csv(frames)], {
    env: { DATA_DIR: dataDir, RECEIVER_NAME: "roof" },
  });
  assert.match(
    stderr,
    /3C6444.*cannot be read and was left as it is[^]*error: 1 flight could not be archived/,
  );
  assert.deepEqual([code, Deno.readTextFileSync(damaged), Deno.statSync(other).isFile], [1, "damaged", true]);
});

Deno.test("an import that was killed leaves no lock to wait for, and no hidden file, once it is run again", async () => {
  const dataDir = tempFolder();
  const path = csv(
    asFrames(inOrder(...Array.from({ length: 400 }, (_, at) => flying(0, 4, { address: 0xa00000 + at })))),
  );
  await using killed = spawnCommand(["import", path], { env: { DATA_DIR: dataDir, RECEIVER_NAME: "roof" } });
  const hidden = () => filesIn(dataDir).filter((name) => /flights.*\/\./.test(name));
  // The import is frozen for each look, so that the kill finds it as the look did.
  await until("a write under way", () => {
    killed.signal("SIGSTOP");
    if (hidden().length > 1) return true;
    killed.signal("SIGCONT");
  }, { intervalMs: 5 });
  await killed.kill();
  // Locks that never lapse would hold the second import up for good, if it waited for them.
  using state = new DatabaseSync(join(dataDir, "shared_state.db"));
  assert(
    state.prepare("UPDATE value SET expires_at_ms = NULL WHERE key LIKE 'archive:lock:%'").run().changes > 0,
  );
  await importInto(dataDir, path);
  assert.deepEqual([countsIn(dataDir).length, hidden()], [400, []]);
});

testWith(["recordings"], "a real capture and its later copy, or its second half, count once", async () => {
  const capture = Deno.readFileSync(recordingPath("tampa.beast"));
  assert.deepEqual(
    await countsAfter(fileOf(capture), fileOf(capture, MODIFIED_MS + 90_000)),
    await countsAfter(fileOf(capture)),
  );
  const lines = gunzipSync(Deno.readFileSync(recordingPath("tampa.csv.gz"))).toString().split(/^/m);
  const [whole, half] = [0, Math.floor(lines.length / 2)].map((from) => fileOf(lines.slice(from).join("")));
  const expected = await countsAfter(whole);
  assert.deepEqual(await countsAfter(whole, half), expected);
  assert.deepEqual(await countsAfter([fileOf(lines.slice(0, lines.length / 2).join("")), whole]), expected);
});
