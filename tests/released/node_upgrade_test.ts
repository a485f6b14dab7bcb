/** A node that version 0.1.0 installed from its own bundle, and filled, is upgraded as docs/upgrading.md says. */
import assert from "node:assert/strict";
import { delimiter, dirname, join } from "node:path";
import { VERSION } from "../../lib/runtime/version.ts";
import { NodeFolder } from "../lib/deploy/node_folder.ts";
import { bundle, bundleOf } from "../lib/release/built.ts";
import { asFrames, flying, HOME } from "../lib/tracking/sky.ts";
import { archivedObjects } from "../support/archive.ts";
import { Child, runProgram } from "../support/child.ts";
import { TestFeed } from "../support/fleet.ts";
import { freePort } from "../support/ports.ts";
import { ConsoleClient } from "../support/process.ts";
import { releasedSource } from "../support/release.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";

const INSTANCE = "skyfollower-standalone-pi1";
const ARCHIVED = flying(0, 20, { address: 0xa00001, ident: "XAA1" });
const CONTINUED = flying(1_000, 1_030, { address: 0xa00002, ident: "XAA2" });
const BACKLOGGED = flying(1_010, 1_020, { address: 0xa00003, ident: "XAA3" });
const continued = (from, to) => CONTINUED.filter(([second]) => second >= from && second < to);

/** Does what systemd does with the node's unit, and returns the all-in-one's console. */
async function startUnit(node: NodeFolder, port: number, stack: AsyncDisposableStack) {
  const unit = Deno.readTextFileSync(node.path("skyfollower-agent.service"));
  const [program, ...args] = /^ExecStart=(.*)$/m.exec(unit)![1].split(" ");
  const agent = new Child(program, args, { cwd: node.root, env: { AWS_EC2_METADATA_DISABLED: "true" } });
  stack.defer(() => agent.stop());
  return await new ConsoleClient("start", port, { ADMIN_TOKEN: node.env("shared.env").ADMIN_TOKEN }, agent)
    .serving();
}

testWith([], "a node that the release installed and filled comes through an upgrade", async (t) => {
  await using stack = new AsyncDisposableStack();
  const feed = stack.use(new TestFeed());
  const [released, present] = await Promise.all([releasedSource().then(bundleOf), bundle()]);
  const [home, node, port] = [tempFolder(), new NodeFolder(), freePort()];
  const options = { cwd: home, env: { PATH: dirname(Deno.execPath()) + delimiter + Deno.env.get("PATH") } };
  const skyfollower = join(home, "bin", "skyfollower");
  await runProgram(Deno.execPath(), [
    "install",
    "--global",
    "-A",
    "--root",
    home,
    "--name",
    "skyfollower",
    released,
  ], options);
  await runProgram(skyfollower, [
    ...["install", "--root", node.root, "--non-interactive", "--no-check", "--role", "all-in-one"],
    ...["--run-with", "systemd", "--node-name", "pi1", "--http-port", port, "--agent-port", freePort()],
    ...["--receiver-name", "roof", "--latitude", HOME.latitude, `--longitude=${HOME.longitude}`],
  ], { ...options, env: { ...options.env, ...feed.env, ADMIN_TOKEN: "a token of the test's own" } });

  const old = await startUnit(node, port, stack);
  assert.equal((await old.status()).version, "0.1.0");
  const coordinates = [[[-1, 51], [1, 51], [1, 52], [-1, 52], [-1, 51]]];
  await old.json("/api/areas", "POST", { identifier: "town", geometry: { type: "Polygon", coordinates } });
  const conditions = [{ type: "area", operator: "equals", value: "town" }];
  await old.json("/api/rules", "POST", { identifier: "near", enabled: true, conditions });
  await old.untilStatus("the rule", ({ gauges }) => gauges.rules_active === 1);
  await feed.send(old, asFrames([...ARCHIVED, ...continued(1_000, 1_010)]));
  await old.untilStatus(
    "a flight",
    ({ counters, queue }) => counters.flights_archived === 1 && queue.depth === 0,
  );
  await old.json("/api/commands", "POST", { domain: "Process", type: "Suspend", target: INSTANCE });
  await old.untilStatus("the suspension", ({ state }) => state === "suspended");
  await feed.send(old, asFrames([...continued(1_010, 1_020), ...BACKLOGGED]));
  await old.untilStatus("a backlog", ({ backlog }) => backlog.depth > 0);
  const dataDir = node.path(`data/${INSTANCE}`);
  const before = {
    rules: await old.json("/api/rules"),
    areas: await old.json("/api/areas"),
    records: archivedObjects(dataDir),
  };
  const envTexts = () =>
    ["shared.env", "agent.env", "instances/standalone-pi1.env"].map((name) =>
      Deno.readTextFileSync(node.path(name))
    );
  const settings = envTexts();

  Deno.copyFileSync(present, released);
  const printed = await runProgram(skyfollower, ["install", "--root", node.root, "--upgrade"], options);
  assert.match(printed, /sudo systemctl restart skyfollower-agent\.service/);
  assert.equal((await old.child.stop()).code, 0, old.child.output);
  const role = await startUnit(node, port, stack);
  assert.equal((await role.status()).version, VERSION);

  await t.step("its settings, rules and areas are as they were", async () => {
    assert.deepEqual(envTexts(), settings);
    assert.deepEqual(await role.json("/api/rules"), before.rules);
    assert.deepEqual(await role.json("/api/areas"), before.areas);
  });

  await t.step("its archive, its flight in progress and its backlog are whole", async () => {
    await role.untilStatus("the backlog", ({ backlog }) => !backlog.backlogged);
    await feed.send(role, asFrames([...continued(1_020, 1_030), ...flying(9_000, 9_001, { address: 1 })]));
    await role.child.until("every flight, by place", async () => {
      const { flights } = await role.json("/api/flights?near=station&radius_m=20000&to=2026-03-01T13:00Z");
      assert.deepEqual(
        flights.map(({ ident, total_messages, matched_rules }) => [ident, total_messages, matched_rules])
          .sort(),
        [ARCHIVED, CONTINUED, BACKLOGGED].map((frames, at) => [`XAA${at + 1}`, frames.length, ["near"]]),
      );
      return true;
    });
    const records = archivedObjects(dataDir);
    for (const [key, record] of before.records) assert.deepEqual(records.get(key), record);
    assert.equal((await role.status()).gauges.set_aside, 0);
  });

  await t.step("the Settings page shows what the installer fixed, and saves the rest", async () => {
    const { settings } = await role.json("/api/settings");
    assert.equal(settings.LATITUDE.value, String(HOME.latitude));
    assert.deepEqual([settings.LATITUDE.fixed_by, settings.UNITS.fixed_by], ["the environment", null]);
    await role.json("/api/settings", "PUT", { UNITS: "metric" });
    assert.equal((await role.json("/api/settings")).settings.UNITS.value, "metric");
    assert.match(Deno.readTextFileSync(join(dataDir, "settings.json")), /metric/);
  });
});
