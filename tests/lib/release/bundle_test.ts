import assert from "node:assert/strict";
import { isAscii } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { sha256Hex } from "../../../lib/base/hash.ts";
import { PERMISSIONS } from "../../../lib/deploy/program.ts";
import { distanceNm } from "../../../lib/protocol/sphere.ts";
import { startDemoFeed } from "../../../lib/simulator/demo.ts";
import { COMMANDS } from "../../../main.ts";
import { filesIn } from "../../fixtures/samples.ts";
import { archivedObjects } from "../../support/archive.ts";
import { Child, type Env, runProgram } from "../../support/child.ts";
import { freePort } from "../../support/ports.ts";
import { ROOT, runCommand } from "../../support/process.ts";
import { programPath } from "../../support/programs.ts";
import { startMosquitto } from "../../support/servers.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { arm64Deno, bundle } from "./built.ts";

const DOCKERFILE = Deno.readTextFileSync(join(ROOT, "lib/deploy/templates/Dockerfile"));
const AIRCRAFT = 8;

let simulated: Promise<string> | undefined;

function recording() {
  const path = join(tempFolder(), "sky.beast");
  const flags = `--aircraft ${AIRCRAFT} --duration 120 --start 2026-03-01T12:00:00Z --time-records`;
  return simulated ??= runCommand(["simulate", ...flags.split(" "), "--output", path]).then(() => path);
}

/** Returns a function that runs a command of that program on a new data folder, and gives its output. */
function commandsOf([program, ...first]: string[], cwd: string, env: Env = {}) {
  const DATA_DIR = tempFolder();
  const run = async (...args: string[]) => {
    await using child = new Child(program, [...first, ...args], { cwd, env: { ...env, DATA_DIR } });
    const { code, stdout, stderr } = await child.ended(400_000);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  return Object.assign(run, { dataDir: DATA_DIR });
}

/** Imports the recording, and returns the archive. */
async function imported(run: ReturnType<typeof commandsOf>) {
  // The second thread has a bundle of its own inside the program.
  await run("import", "--threads", "2", await recording());
  const records = archivedObjects(run.dataDir);
  assert(records.size >= AIRCRAFT);
  return records;
}

/** The SHA-256 of each table's file. */
function tablesIn(dataDir: string) {
  const tables = join(dataDir, "archive", "tables");
  const names = filesIn(tables).filter((name) => name.endsWith(".parquet"));
  assert.equal(names.length, 5);
  return new Map(names.map((name) => [name, sha256Hex(Deno.readFileSync(join(tables, name)))]));
}

/** Searches by callsign, by place, by height and by both, each of which finds some of the flights and not all. */
function searchesAmong(records) {
  const tracks = records.map(({ positions }) => positions).filter((positions) => positions.length > 0);
  const { latitude, longitude } = tracks[0][0];
  const middleOf = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);
  const radiusM = middleOf(tracks.map(([first]) => 1_852 * distanceNm(first, tracks[0][0])));
  const place = `--near=${latitude},${longitude} --radius-m ${radiusM} --sort distance`;
  const heightFt = middleOf(tracks.map(([first]) => first.altitude ?? 0));
  return [
    `--ident ${records[0].ident}`,
    place,
    `--min-altitude ${heightFt}`,
    `${place} --max-altitude ${heightFt}`,
  ].map((flags) => `flights --json ${flags}`);
}

/** Runs `start` until it tracks aircraft, checks its console, and returns its status. */
async function started(
  [program, ...args]: string[],
  cwd: string,
  extra: Env,
  whileUp?: (env: Env) => Promise<void>,
) {
  const env = { ...extra, HTTP_PORT: freePort(), DATA_DIR: tempFolder() };
  const url = `http://127.0.0.1:${env.HTTP_PORT}/`;
  await using child = new Child(program, args, { cwd, env });
  try {
    const status = await child.until("tracked aircraft", async () => {
      const status = await (await fetch(`${url}api/status`)).json();
      return status.gauges.active_flights > 0 && status;
    });
    const script = /src="([^"]+\.js)"/.exec(await (await fetch(url)).text())![1];
    // The page's script is short, and imports the rest of the console in parts.
    const entry = await (await fetch(url + script)).text();
    const parts = await Array.fromAsync(entry.matchAll(/"(\.\/[^"]+\.js)"/g), async ([, name]) => {
      const response = await fetch(new URL(name, url + script));
      assert.match(response.headers.get("content-type")!, /javascript/, name);
      return await response.text();
    });
    assert(parts.length > 0 && [entry, ...parts].join("").length > 10_000);
    await whileUp?.(env);
    return status;
  } finally {
    // SIGTERM, which `deno task` passes on to the role.
    assert.equal((await child.stop()).code, 0, child.output);
  }
}

testWith(
  [],
  "the bundle installs globally, and runs start, the console and import from any folder",
  async () => {
    assert(
      isAscii(Deno.readFileSync(await bundle())),
      "a wider character doubles the bundle's size in memory",
    );
    const home = tempFolder();
    // An empty cache shows that the bundle needs no package.
    const env = {
      DENO_DIR: tempFolder(),
      PATH: `${dirname(Deno.execPath())}${delimiter}${Deno.env.get("PATH")}`,
    };
    const flags = ["--global", "--root", home, "--name", "skyfollower", ...PERMISSIONS];
    await runProgram(Deno.execPath(), ["install", ...flags, await bundle()], { cwd: home, env });
    const skyfollower = [join(home, "bin", "skyfollower")];

    const [, ...healthCheck] = JSON.parse(/^HEALTHCHECK[^]*?CMD (\[.*\])$/m.exec(DOCKERFILE)![1]);
    await started([...skyfollower, "start", "--demo"], tempFolder(), env, async (env) => {
      await runProgram(Deno.execPath(), healthCheck, { env, cwd: home });
      await assert.rejects(
        runProgram(Deno.execPath(), healthCheck, { env: { HTTP_PORT: freePort() }, cwd: home }),
      );
    });
    // The demo begins by writing days of history, so a station's memory is measured on a live sky alone.
    using feeding = new DisposableStack();
    const { source } = await startDemoFeed(
      null,
      feeding.adopt(new AbortController(), (feed) => feed.abort()).signal,
    );
    const fed = { ...env, RECEIVER_SOURCES: `${source.host}:${source.port}:1090` };
    const status = await started([...skyfollower, "start"], tempFolder(), fed);
    assert(
      status.process.memory_bytes > 0 && status.process.memory_bytes < 150e6,
      `${status.process.memory_bytes}`,
    );
    assert.deepEqual(
      await imported(commandsOf(skyfollower, tempFolder(), env)),
      await imported(commandsOf([Deno.execPath(), "run", "-A", "main.ts"], ROOT)),
    );
  },
);

testWith(["qemu"], "under ARM64 the bundle gives the same flights, tables and search results", async () => {
  const native = commandsOf([Deno.execPath(), "run", ...PERMISSIONS, await bundle()], tempFolder());
  const records = await imported(native);
  const searches = searchesAmong([...records.values()]);
  // The CPU of a Raspberry Pi 4. The default CPU authenticates pointers, which is slow to emulate.
  const emulator = [
    programPath("qemu"),
    "-cpu",
    "cortex-a72",
    "-L",
    "/usr/aarch64-linux-gnu",
    await arm64Deno(),
  ];
  const driver = [
    "run",
    "--no-config",
    ...PERMISSIONS,
    join(import.meta.dirname!, "in_one_process.js"),
    await bundle(),
  ];
  const emulated = commandsOf([...emulator, ...driver], tempFolder(), { DENO_DIR: tempFolder() });
  const [, , ...results] = (await emulated(`import ${await recording()}`, "compact", ...searches)).split(
    "\f\n",
  );
  assert.deepEqual(archivedObjects(emulated.dataDir), records);

  // Each architecture's gzip packs the same record into other bytes, and the `flights` table has their SHA-256.
  for (const key of records.keys()) {
    Deno.copyFileSync(join(emulated.dataDir, "archive", key), join(native.dataDir, "archive", key));
  }
  await native("compact");
  assert.deepEqual(tablesIn(emulated.dataDir), tablesIn(native.dataDir));

  for (const [at, search] of searches.entries()) {
    const expected = await native(...search.split(" "));
    const count = expected.split("\n").length - 1;
    assert(count > 0 && count < records.size, `${search} finds ${count} flights`);
    assert.equal(results[at], expected, search);
  }
});

Deno.test({
  name: "a fresh clone runs start, the console and import",
  ignore: !existsSync(join(ROOT, ".git")),
  async fn() {
    const clone = tempFolder();
    await runProgram("git", ["clone", "--quiet", ROOT, clone]);
    await started([Deno.execPath(), "task", "start", "--demo"], clone, {});
    await imported(commandsOf([Deno.execPath(), "task"], clone));
  },
});

testWith(["actionlint"], "the workflows are valid, and they and the image use the tests' Deno", async () => {
  const folder = join(ROOT, ".github", "workflows");
  const workflows = readdirSync(folder).map((name) => join(folder, name));
  assert.equal(await runProgram(programPath("actionlint"), workflows), "");
  const version = /deno@(\S+)/.exec(Deno.readTextFileSync(join(ROOT, ".ci", "run")))![1];
  assert(DOCKERFILE.includes(`ARG DENO_VERSION=${version}\n`));
  for (const path of workflows) {
    assert(Deno.readTextFileSync(path).includes(`DENO_VERSION: ${version}\n`), path);
  }
});

testWith([], "the release's smoke test passes on the bundle", async () => {
  const script = join(ROOT, "lib", "release", "smoke.sh");
  const env = { SMOKE_FEED_PORT: freePort(), SMOKE_CONSOLE_PORT: freePort() };
  const output = await runProgram("bash", [script, Deno.execPath(), "run", ...PERMISSIONS, await bundle()], {
    env,
  });
  assert.match(output, /The smoke test passed/);
});

testWith(["mosquitto"], "the bundle loads every command, and a CommonJS library on demand", async () => {
  await using mosquitto = await startMosquitto();
  const run = ["run", ...PERMISSIONS, await bundle()];
  const env = { ...mosquitto.env, RECEIVER_SOURCES: `127.0.0.1:${freePort()}:1090` };
  await using doctor = new Child(Deno.execPath(), [...run, "doctor"], { env, cwd: tempFolder() });
  assert.match((await doctor.ended()).stdout, /ok +MQTT/);
  for (const name of Object.keys(COMMANDS)) {
    assert.match(
      await runProgram(Deno.execPath(), [...run, name, "--help"]),
      new RegExp(`skyfollower ${name}`),
    );
  }
});
