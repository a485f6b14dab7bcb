import assert from "node:assert/strict";
import { join } from "node:path";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { summaryOf } from "../../../lib/protocol/flight.ts";
import { sampleFlight, store } from "../../lib/archive/sample_flights.ts";
import { runCommand, startRole } from "../../support/process.ts";
import { freePort } from "../../support/ports.ts";
import { tempFolder } from "../../support/temp.ts";

const flights = [
  sampleFlight("newest", 86_400, {
    ident: "BAW1\x1b[2J",
    aircraft: { icao_hex: "400F99", registration: "G-DBCJ" },
  }),
  sampleFlight("middle", 3_600, { origin: "XWST", destination: "XEST", matched_rules: ["low"] }),
  sampleFlight("oldest", 0),
];

async function folderOfFlights() {
  const env = { DATA_DIR: tempFolder() };
  for (const flight of flights) await store(new FolderStore(join(env.DATA_DIR, "archive")), flight);
  return env;
}

Deno.test("flights and export create nothing where there is no archive", async () => {
  const cwd = tempFolder();
  const [listed, exported] = await Promise.all([
    runCommand(["flights", "--json"], { cwd }),
    runCommand(["export", "x"], { cwd }),
  ]);
  assert.deepEqual([listed.code, listed.stdout, exported.code], [0, "", 1]);
  assert.match(listed.stderr, /no archive in data.standalone/);
  assert.deepEqual([...Deno.readDirSync(cwd)], []);
});

Deno.test("reindex mends a damaged index, and flights and export then find the archive", async () => {
  const env = await folderOfFlights();
  const run = (line: string) => runCommand(line.split(" "), { env });
  Deno.writeTextFileSync(join(env.DATA_DIR, "index.db"), "not a database".repeat(100));
  assert.match((await run("flights")).stderr, /^error: .*index.db is damaged.*reindex.*\n$/);
  const mended = await run("reindex");
  assert.deepEqual([mended.code, mended.stdout], [
    0,
    "3 flights indexed: 3 added or corrected, 0 dropped, 0 unreadable\n",
  ]);
  assert.equal(Deno.readTextFileSync(/kept as (.*)/.exec(mended.stderr)![1]), "not a database".repeat(100));

  const [table, filtered, exported, wrong] = await Promise.all(
    [
      "flights --limit 2",
      "flights --json --icao-hex a1b2* --from 2026-03-01T12:30Z --to 2026-03-01",
      "export oldest",
      "flights --from 01/03/2026",
    ].map(run),
  );
  assert.deepEqual(table.stdout.trimEnd().split("\n").slice(1).map((line) => line.split(/ {2,}/)), [
    ["2026-03-02 12:00:00", "0:10:00", "400F99", "BAW1?[2J", "G-DBCJ", "-", "-", "100", "newest", "-"],
    ["2026-03-01 13:00:00", "0:10:00", "A1B2C3", "XAA42", "-", "-", "XWST-XEST", "100", "middle", "low"],
  ]);
  assert.deepEqual(JSON.parse(filtered.stdout), summaryOf(flights[1]));
  assert.deepEqual(JSON.parse(exported.stdout), flights[2]);
  assert.equal(wrong.code, 2);
  assert.match(wrong.stderr, /^error: --from must be a day .* not "01\/03\/2026"\n$/);
});

Deno.test("a running start serves what reindex finds", async () => {
  const env = await folderOfFlights();
  await using role = await startRole("start", { ...env, RECEIVER_SOURCES: `127.0.0.1:${freePort()}:1090` });
  assert.equal((await runCommand(["reindex"], { env })).code, 0);
  type Page = { flights: unknown[]; next: string | null };
  const page = await role.json<Page>("/api/flights?limit=2&ident=");
  assert.deepEqual(page.flights, flights.slice(0, 2).map(summaryOf));
  assert.deepEqual(await role.json(`/api/flights?cursor=${page.next}`), {
    flights: [summaryOf(flights[2])],
    total: 3,
    offset: 2,
    previous: "",
    next: null,
  });
  assert.deepEqual(await role.json("/api/flights/middle"), flights[1]);
  const file = await role.fetch("/api/flights/middle/export?format=kml");
  assert.equal(
    file.headers.get("Content-Disposition"),
    'attachment; filename="2026-03-01-A1B2C3_XAA42_middle.kml"',
  );
  assert.match(await file.text(), /<name>XAA42<\/name>/);
  const refusals = {
    "/none": 404,
    "/middle/export?format=gpx": 422,
    "?callsign=X": 422,
    "?cursor=x": 422,
    "?limit=0": 422,
    "?from=2026-02-30": 422,
    "?from=2026-03-02&to=2026-03-01": 422,
  };
  for (const [path, status] of Object.entries(refusals)) {
    const response = await role.fetch(`/api/flights${path}`);
    assert.deepEqual([response.status, Object.keys(await response.json())], [status, ["detail"]], path);
  }
});
