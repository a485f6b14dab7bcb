/** Follows docs/from-readsb.md, and tries what else `import` promises of decoded files. */
import assert from "node:assert/strict";
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Archive } from "../../../lib/archive/archive.ts";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { distanceNm, METRES_PER_NM } from "../../../lib/protocol/sphere.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { filesIn } from "../../fixtures/samples.ts";
import { runProgram } from "../../support/child.ts";
import { ROOT, runCommand, spawnCommand, startRole } from "../../support/process.ts";
import { recordingPath } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { airlinerLeg, writeHistory, writeTraces } from "../../support/traces.ts";

const MIDNIGHT_SECONDS = Date.UTC(2024, 2, 2) / 1_000;

async function run(DATA_DIR, args, expectedCode = 0) {
  const { code, stdout, stderr } = await runCommand(args, { env: { DATA_DIR } });
  assert.equal(code, expectedCode, stderr);
  return stdout + stderr;
}

/** The oldest first. */
async function recordsIn(dataDir) {
  const index = new FlightIndex(dataDir);
  try {
    const archive = new Archive(index, new FolderStore(join(dataDir, "archive")));
    return (await Array.fromAsync(index.searchAll(), ({ summary }) => archive.read(summary._id))).reverse();
  } finally {
    index.close();
  }
}

const archiveOf = (dataDir) =>
  filesIn(join(dataDir, "archive")).sort().map((
    name,
  ) => [name, Deno.statSync(join(dataDir, "archive", name)).ino]);

testWith([], "the page for readsb's users works as written, beside a running start", async () => {
  const [history, logs] = [join(tempFolder(), "globe_history"), tempFolder()];
  const random = new Random(1);
  const overnight = airlinerLeg(MIDNIGHT_SECONDS - 300, 120, "XAA1", random);
  writeTraces(history, "400001", overnight, { r: "G-FILE", t: "C172" });
  writeTraces(history, "400002", airlinerLeg(MIDNIGHT_SECONDS + 9_000, 30, "XAA2", random), {
    r: "G-STALE",
    t: "A320",
  });
  writeTraces(history, "400003", airlinerLeg(MIDNIGHT_SECONDS + 9_000, 30, "XAA3", random));
  for (
    const name of [
      "2024/03/01/heatmap/00.bin.ttf",
      "2024/03/01/acas/acas.json",
      "internal_state/blob_00.zstl",
    ]
  ) {
    mkdirSync(join(history, name, ".."), { recursive: true });
    Deno.writeTextFileSync(join(history, name), "*8D40093F58B982E7CC5AB8D1A2B3;");
  }
  const lines = [0, 1, 2, 3, 4].map((at) =>
    `MSG,3,1,1,400004,1,2024/07/01,13:00:0${at}.000,2024/07/01,13:00:0${at}.000,,900,,,51.47,-0.40${at},,,0,0,0,0\r\n`
  );
  Deno.writeTextFileSync(join(logs, "1.log"), lines.slice(0, 3).join(""));
  Deno.writeTextFileSync(join(logs, "2.log"), lines.slice(3).join(""));
  const aircraft = join(tempFolder(), "aircraft.csv");
  Deno.writeTextFileSync(aircraft, "400002;G-KEEP;A320;00;AIRBUS A-320;;;\n");

  await using role = await startRole("start");
  await role.json("/api/rules", "POST", {
    identifier: "cessna",
    enabled: true,
    conditions: [{ type: "aircraft_type_designator", operator: "equals", value: "C172" }],
  });
  const places = {
    "/var/globe_history": history,
    "/var/log/sbs": logs,
    "/usr/local/share/tar1090/aircraft.csv.gz": aircraft,
  };
  const page = Deno.readTextFileSync(join(ROOT, "docs", "from-readsb.md"));
  const said = [];
  for (const [, command] of page.matchAll(/^skyfollower (?!start)(.*)$/gm)) {
    said.push(await run(role.dataDir, command.split(" ").map((word) => places[word] ?? word)));
  }
  assert.match(
    said[1],
    /^4 traces read, with 180 points; 3 flights archived\npassed over 3 of readsb's other files/,
  );
  assert.match(said[2], /^2 BaseStation logs read, with 5 lines; 1 flight archived\n/);
  assert.match(said[3], /\n2024-07-01 12:00:00 .* 900b +400004/);

  Deno.writeTextFileSync(
    aircraft,
    "400002;G-SOLD;B738;00;BOEING 737-800;;;\n400003;G-GAIN;A319;00;AIRBUS A-319;;;\n",
  );
  assert.match(
    await run(role.dataDir, ["load", "aircraft", aircraft]),
    /of 4 archived flights gained reference data/,
  );
  const { flights } = await role.json("/api/flights?source=readsb");
  assert.deepEqual(
    flights.map((
      { aircraft, total_messages, matched_rules },
    ) => [aircraft.registration, aircraft.type_designator, total_messages, matched_rules]).sort(),
    [
      ["G-FILE", "C172", 120, ["cessna"]],
      ["G-GAIN", "A319", 30, []],
      ["G-KEEP", "A320", 30, []],
    ],
  );
  assert.deepEqual((await role.json("/api/alerts")).alerts.filter(({ alert }) => alert.rule), []);
  await role.stop();
  const before = archiveOf(role.dataDir);
  assert(before.every(([name]) => name.endsWith(".parquet")));
  assert.match(await run(role.dataDir, ["import", history]), /0 flights archived, 4 already in the archive/);
  assert.match(await run(role.dataDir, ["reindex"]), /4 flights indexed: 0 added or corrected/);
  assert.deepEqual(archiveOf(role.dataDir), before);
});

testWith(
  [],
  "days that come apart and out of order are joined, and a damaged file in an archive harms no other",
  async () => {
    const [history, DATA_DIR] = [tempFolder(), tempFolder()];
    const [evening, morning] = writeTraces(
      history,
      "400001",
      airlinerLeg(MIDNIGHT_SECONDS - 300, 120, "XAA1", new Random(1)),
    );
    await run(DATA_DIR, ["import", morning]);
    const bytes = Deno.readFileSync(evening);
    Deno.writeFileSync(evening.replace("400001", "000a01"), bytes.subarray(0, 200));
    Deno.writeFileSync(
      evening.replace("400001", "000b01"),
      bytes.map((byte, at) => at > 10 && at < 40 ? 255 : byte),
    );
    const tar = join(tempFolder(), "history.tar");
    await runProgram("tar", ["--sort=name", "-cf", tar, "-C", history, "."]);
    const said = await run(DATA_DIR, ["import", tar], 1);
    assert.match(
      said,
      /^2 traces read, with 120 points; 0 flights archived, 1 joined to archived ones, 1 already/,
    );
    assert.match(
      said,
      /000a01.json: the gzip data is cut off\n.*000b01.json: the gzip data is damaged[^]*error: 2 files, named above/,
    );
    assert.deepEqual(
      (await recordsIn(DATA_DIR)).map(({ positions, imported_from }) => [positions.length, imported_from]),
      [[120, "readsb"]],
    );
  },
);

testWith(
  [],
  "an import that is killed goes on from where it was, and ends with every flight once",
  async () => {
    const [history, DATA_DIR] = [tempFolder(), tempFolder()];
    const { flights, points } = writeHistory(history, 6, 130, 12);
    // The pipe stays open, so the first run cannot end by itself.
    const pipe = join(tempFolder(), "pipe");
    await runProgram("mkfifo", [pipe]);
    {
      await using child = spawnCommand(["import", history, pipe], { env: { DATA_DIR } });
      using _writer = await Deno.open(pipe, { write: true });
      await child.kill();
    }
    Deno.removeSync(pipe);
    Deno.writeTextFileSync(
      pipe,
      JSON.stringify({ icao: "abcdef", timestamp: MIDNIGHT_SECONDS, trace: [] }).replace(
        "[]",
        "[[0,51,0,900]]",
      ),
    );
    assert.match(await run(DATA_DIR, ["import", history, pipe]), /going on after the first [1-9]\d\d files/);
    const index = new FlightIndex(DATA_DIR);
    const counts = await Array.fromAsync(index.searchAll(), ({ summary }) => summary.total_messages);
    index.close();
    assert.deepEqual([counts.length, counts.reduce((sum, count) => sum + count)], [flights + 1, points + 1]);
  },
);

const who = (records) => records.map(({ aircraft, ident }) => `${aircraft.icao_hex} ${ident}`).sort();
const baw = (records) => records.filter(({ ident }) => ident === "BAW3AK");

/** How far the position is from the other track's path, at about its own time. */
function metresFrom({ positions }, point, timesMs) {
  const at = timesMs.findIndex((timeMs) => timeMs >= Date.parse(point.timestamp) - 500);
  return Math.min(...positions.slice(at, at + 4).map((other) => distanceNm(other, point) * METRES_PER_NM));
}

testWith(
  ["recordings"],
  "readsb's own files give what their raw twins give, and never double a flight that was heard",
  async () => {
    const [raw, traced, logged] = [tempFolder(), tempFolder(), tempFolder()];
    const rawArgs = [
      "import",
      recordingPath("toulouse-heathrow.csv.gz"),
      recordingPath("tampa.csv.gz"),
      "--latitude",
      43.63,
      "--longitude",
      1.37,
    ];
    await run(raw, rawArgs);
    await run(traced, ["import", recordingPath("readsb/globe_history")]);
    await run(logged, [
      "import",
      "--timezone",
      "UTC",
      ...["toulouse-heathrow", "tampa"].map((name) => recordingPath(`readsb/${name}.sbs.gz`)),
    ]);
    const heard = await recordsIn(raw);
    assert.deepEqual(who(await recordsIn(logged)), who(heard));
    assert.deepEqual(
      who(await recordsIn(traced)),
      who(heard.filter(({ first_message, ident }) => first_message < "2025" && ident !== "VIR130C")),
    );
    const [twin] = baw(heard);
    const timesMs = twin.positions.map(({ timestamp }) => Date.parse(timestamp));
    for (const dataDir of [traced, logged]) {
      const [flight, ...others] = baw(await recordsIn(dataDir));
      const far = flight.positions.filter((point, at) =>
        at % 5 === 0 && metresFrom(twin, point, timesMs) > 100
      );
      assert.deepEqual([far, others], [[], []]);
      assert.match(
        await run(dataDir, ["flights", "--near", "51.478,-0.38", "--radius-m", 100]),
        /11:06:46 .* BAW3AK/,
      );
    }

    const both = tempFolder();
    cpSync(raw, both, { recursive: true });
    assert.match(
      await run(both, ["import", "--timezone", "UTC", recordingPath("readsb")]),
      /0 flights archived, 1 joined to archived ones, 38 already in the archive/,
    );
    // The one that was joined had no position of its own.
    const changed = (await recordsIn(both)).map((after, at) => [heard[at], after])
      .filter(([before, after]) => !isDeepStrictEqual(before, after));
    assert.deepEqual(changed.flat().map((one) => [one.total_messages, one.positions.length]), [[54, 0], [
      54,
      3,
    ]]);
    await run(traced, rawArgs);
    const [later] = baw(await recordsIn(traced));
    assert.deepEqual([later.imported_from, later.total_messages, later.positions], [
      undefined,
      twin.total_messages,
      twin.positions,
    ]);
  },
);
