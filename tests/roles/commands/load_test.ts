import assert from "node:assert/strict";
import { openSharedState } from "../../../lib/state/open.ts";
import { AIRCRAFT, fileWith, loadSamples } from "../../lib/reference/sample_data.ts";
import { freePort } from "../../support/ports.ts";
import { runCommand } from "../../support/process.ts";
import { recordingPath } from "../../support/recordings.ts";
import { startRedis } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";

Deno.test("load reports what it loaded and skipped, and names a wrong call in one line", async () => {
  const env = { DATA_DIR: tempFolder() };
  const load = (...args: string[]) => runCommand(["load", ...args], { env });
  const aircraft = await load("aircraft", fileWith(`${AIRCRAFT}oops;;;;\n`));
  assert.equal(aircraft.stdout, "loaded 2 aircraft (tar1090-db); 1 row skipped\n");
  assert.match(aircraft.stderr, /skipped .*data.csv line 3: "oops" is not an address/);
  const rule = {
    identifier: "low",
    enabled: true,
    conditions: [{ type: "altitude", operator: "maximum", value: "1000" }],
  };
  const [list, rules, ...refused] = await Promise.all([
    load("watchlist", fileWith("A1B2C3\n", "My Friends.txt")),
    load("rules", fileWith(JSON.stringify([rule]), "rules.json")),
    load("aircraft"),
    load("aircraft", "missing.csv"),
    load(
      "aircraft",
      fileWith(AIRCRAFT),
      "--redis-url",
      `redis://127.0.0.1:${freePort()}`,
      "--log-level",
      "error",
    ),
  ]);
  assert.match(list.stdout, /1 aircraft as the watch list my-friends;/);
  assert.equal(rules.code, 0, rules.stderr);
  assert.deepEqual(refused.map(({ code }) => code), [2, 1, 1]);
  for (const { stderr } of refused) assert.match(stderr, /^error: .+\n$/);
  const state = await openSharedState(settingsFrom(env), env.DATA_DIR);
  assert.equal(JSON.parse((await state.get("config:rules"))!)[0].identifier, "low");
  await state.close();
});

testWith(
  ["recordings", "redis"],
  "BAW3AK is archived as G-DBCJ, an A319, from LFBO to EGLL, the same with SQLite and Redis",
  async () => {
    await using redis = await startRedis();
    const [alone, inFleet] = await Promise.all([{}, redis.env].map(async (servers) => {
      const env = { ...servers, DATA_DIR: tempFolder(), LATITUDE: "43.63", LONGITUDE: "1.37" };
      const state = await openSharedState(settingsFrom(env), env.DATA_DIR);
      await loadSamples(state);
      await state.close();
      const imported = await runCommand(["import", recordingPath("toulouse-heathrow.csv.gz")], { env });
      assert.equal(imported.code, 0, imported.stderr);
      return (await runCommand(["flights", "--json"], { env })).stdout.trim().split("\n").map((line) =>
        JSON.parse(line)
      );
    }));
    assert.deepEqual(inFleet, alone);
    const [{ aircraft, operator, origin, destination }] = alone.filter(({ ident }) => ident === "BAW3AK");
    assert.deepEqual(
      [
        aircraft.registration,
        aircraft.type_designator,
        aircraft.powerplant.count,
        aircraft.country,
        operator.name,
        origin,
        destination,
      ],
      ["G-DBCJ", "A319", 2, "United Kingdom", "British Airways", "LFBO", "EGLL"],
    );
  },
);
