import assert from "node:assert/strict";
import { Child } from "../../../lib/agent/child.ts";
import { Launcher } from "../../../lib/agent/launch.ts";
import { NodeLayout } from "../../../lib/agent/layout.ts";
import { Bus } from "../../../lib/bus/bus.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";

/** Its children report once, and then say nothing until their pipe closes. */
class Hanging extends Launcher {
  override spawn() {
    const packet = JSON.stringify({ exchange: "Status", key: "Process.Running.SYS.stand-in", text: "" });
    const args = ["-c", `echo '${packet}'; exec cat >/dev/null`];
    return new Deno.Command("sh", { args, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  }
}

Deno.test("a child that has been silent for two minutes is killed and started again", async () => {
  const layout = new NodeLayout(tempFolder());
  const bus = new Bus({ instance: "agent", node: "pi1" }, "SYS");
  const told: unknown[] = [];
  bus.on("Messages", (_, { text }) => told.push(text));
  const child = new Child(layout.instance("archiver"), {
    bus,
    launcher: new Hanging(layout, { name: "pi1", customer: "SYS" }, {}),
    signal: new AbortController().signal,
    isFinished: () => Promise.resolve(false),
  });
  try {
    await child.nextStart();
    child.checkPulse(115_000);
    await child.reboot();
    child.checkPulse(115_000);
    assert.deepEqual(told, []);
    child.checkPulse(5_000);
    await until("its return", () => child.isUp && child.report().restarts === 2);
    assert.deepEqual(told, ["skyfollower-archiver on pi1 has crashed: it hung for 120 s, and was killed"]);
  } finally {
    await child.stop();
  }
});
