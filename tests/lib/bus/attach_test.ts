import assert from "node:assert/strict";
import { join } from "node:path";
import { busOf } from "../../../lib/bus/attach.ts";
import type { Packet } from "../../../lib/bus/packet.ts";
import type { AuditEntry, Fleet, InboxReply } from "../../../lib/bus/types.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { order, startMember } from "../../support/bus_member.ts";

testWith([], "with no broker the same bus runs in process", async () => {
  const calls: string[] = [];
  await using solo = await startMember("solo", {}, (role) => {
    role.suspendables.push({
      suspend: () => void calls.push("suspend"),
      wake: () => void calls.push("wake"),
    });
  });
  assert.equal((await order(solo, "Process.Suspend", "solo")).outcome, "done");
  const fleet = await solo.json<Fleet>("/api/fleet");
  assert.deepEqual(fleet.bus, { kind: "local", available: true, detail: null });
  assert.deepEqual(fleet.instances.map(({ instance, state, self }) => [instance, state, self]), [
    ["solo", "Suspended", true],
  ]);
  assert.equal((await order(solo, "Process.Wake", "SOLO")).outcome, "done");
  assert.deepEqual(calls, ["suspend", "wake"]);
  assert.equal((await order(solo, "HW.Reboot", "bench")).text, "no agent runs on bench");
  await assert.rejects(order(solo, "Task.Kill", "x"), /422 .*not a Task command/);

  await solo.json("/api/messages", "POST", { type: "Standard", destination: "ALL", text: "hello" });
  assert.equal((await solo.json<InboxReply>("/api/messages")).messages[0].text, "hello");
  await solo.json("/api/messages/read", "POST");
  assert.deepEqual((await solo.json<InboxReply>("/api/messages")).messages, []);
});

testWith([], "a command that nobody takes is in its sender's audit list, across a restart too", async () => {
  const env = { DATA_DIR: tempFolder() };
  const rowsOf = async (member) =>
    (await member.json("/api/audit")).entries.map(({ by, outcome }) => [by, outcome]);
  {
    await using solo = await startMember("solo", env);
    await solo.json("/api/commands", "POST", { domain: "Process", type: "Suspend", target: "hung" });
    await until("its row", async () => (await rowsOf(solo)).length > 0);
    assert.deepEqual(await rowsOf(solo), [["", "pending"]]);
  }
  await using restarted = await startMember("solo", env);
  assert.deepEqual(await rowsOf(restarted), [["", "unanswered"]]);
});

testWith([], "a refused password stays out of the audit list and the answer", async () => {
  await using solo = await startMember("solo");
  const progress = await order(solo, "Process.Reboot", "solo", { settings: { ADMIN_TOKEN: "hunter2" } });
  assert.match(progress.text, /^ADMIN_TOKEN cannot be set over the bus/);
  const { entries } = await solo.json<{ entries: AuditEntry[] }>("/api/audit");
  assert.deepEqual([entries[0].outcome, entries[0].args], ["refused", { settings: { ADMIN_TOKEN: "***" } }]);
  assert.doesNotMatch(JSON.stringify(progress), /hunter2/);
});

testWith([], "settings that a role could not start with are refused, and its env file stays", async () => {
  const envFile = join(tempFolder(), "solo.env");
  Deno.writeTextFileSync(envFile, "HTTP_PORT=0\n");
  await using solo = await startMember("solo");
  busOf(solo.role).processCommands.envFiles = [envFile];
  const cases: [Record<string, unknown>, RegExp][] = [
    [{ settings: { MESSAGE_DESTINATIONS: "a\u2028b" } }, /cannot hold a line break/],
    [{ settings: { MESSAGE_DESTINATIONS: "a\nADMIN_TOKEN=b" } }, /cannot hold a line break/],
    [{ settings: { HTTP_PORT: "" } }, /^give HTTP_PORT a value/],
    [{ LOG_LEVEL: "debug" }, /^LOG_LEVEL belongs in args.settings/],
  ];
  for (const [args, reason] of cases) {
    const { outcome, text } = await order(solo, "Process.Reboot", "solo", args);
    assert.equal(outcome, "refused");
    assert.match(text, reason);
  }
  assert.equal(Deno.readTextFileSync(envFile), "HTTP_PORT=0\n");
});

testWith([], "a command that may have run, or comes too late for this run, is refused", async () => {
  let runs = 0;
  await using solo = await startMember("solo", {}, (role) => {
    role.suspendables.push({ suspend: () => void runs++, wake: () => {} });
  });
  const { bus, audit } = busOf(solo.role);
  const reasonFor = (more: Partial<Packet>) => {
    const text = JSON.stringify({ sent_at: new Date() });
    bus.receive({ exchange: "Commands", key: "Process.Suspend.SYS.solo", text, ...more });
    return until("its answer", () => audit.list(1)[0].text);
  };
  assert.match(await reasonFor({ waited: "away", redelivered: true }), /so it may have run$/);
  assert.equal(await reasonFor({ waited: "off" }), "the command was queued while its target was off");
  solo.role.stop();
  assert.equal(await reasonFor({}), "solo is stopping");
  assert.equal(runs, 0);
});

testWith([], "heartbeats write nothing to disk", async () => {
  const DATA_DIR = tempFolder();
  await using solo = await startMember("solo", { DATA_DIR });
  const files = () => ["bus.db", "bus.db-wal"].map((name) => Deno.readFileSync(join(DATA_DIR, name)));
  const lastSeen = async () => (await solo.json<Fleet>("/api/fleet")).instances[0].last_seen_at;
  const [before, first] = [files(), await lastSeen()];
  await until("another heartbeat", async () => await lastSeen() !== first);
  assert.deepEqual(files(), before);
});

testWith([], "a damaged bus.db is left alone and stops nothing", async () => {
  const DATA_DIR = tempFolder();
  Deno.writeTextFileSync(join(DATA_DIR, "bus.db"), "not a database ".repeat(100));
  await using solo = await startMember("solo", { DATA_DIR });
  assert.equal((await order(solo, "Process.Reboot", "solo", {}, { test: true })).outcome, "done");
  assert.match(Deno.readTextFileSync(join(DATA_DIR, "bus.db")), /^not a database/);
});
