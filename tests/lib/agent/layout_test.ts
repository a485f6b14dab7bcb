import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { Launcher } from "../../../lib/agent/launch.ts";
import { NodeLayout, removeInstance, updateEnvFile } from "../../../lib/agent/layout.ts";
import { parseSetting } from "../../../lib/runtime/settings/load.ts";
import { tempFolder } from "../../support/temp.ts";

Deno.test("a node's env files name its instances", () => {
  const layout = new NodeLayout(tempFolder());
  const specs = [layout.processor(10), layout.processor(2), layout.instance("receiver", "roof.top")];
  for (const spec of specs) updateEnvFile(spec.envFile, spec.identity);
  Deno.writeTextFileSync(join(layout.instancesDir, "reciever.env"), "");
  assert.deepEqual(layout.scan().instances.map(({ instance }) => instance), [
    "skyfollower-message-processor-2",
    "skyfollower-message-processor-10",
    "skyfollower-receiver-roof-top",
  ]);
  assert.deepEqual(layout.scan().strays.map((path) => basename(path)), ["reciever.env"]);
  assert.equal(Deno.statSync(specs[0].envFile).mode! & 0o777, 0o600);
  removeInstance(specs[0]);
  assert.equal(layout.scan().instances.length, 2);
});

Deno.test("an update keeps the rest of an env file, and can be taken back", () => {
  const path = join(tempFolder(), "a.env");
  const before = "\uFEFF# the roof\r\nexport log_level = info\r\nLATITUDE=1\r\nTOKEN='a b'\r\nLOG_LEVEL=warn";
  Deno.writeTextFileSync(path, before);
  const undo = updateEnvFile(path, { LOG_LEVEL: "debug", LATITUDE: "", MESSAGE_DESTINATIONS: "$(ops), me" });
  assert.equal(
    Deno.readTextFileSync(path),
    "# the roof\nLOG_LEVEL=debug\nTOKEN='a b'\nMESSAGE_DESTINATIONS='$(ops), me'\n",
  );
  undo();
  assert.deepEqual(Deno.readFileSync(path), new TextEncoder().encode(before));
});

Deno.test("a child gets its own file over the agent's settings over the shared file, and no needless secret", () => {
  const layout = new NodeLayout(tempFolder());
  const receiver = layout.instance("receiver", "roof");
  updateEnvFile(layout.sharedEnvFile, { LOG_LEVEL: "warn", REDIS_PASSWORD: "r", AWS_SECRET_ACCESS_KEY: "s" });
  updateEnvFile(layout.agentEnvFile, { MQTT_PASSWORD: "the agent's" });
  updateEnvFile(receiver.envFile, { RABBITMQ_USERNAME: "roof", RABBITMQ_PASSWORD: "least" });
  const inherited = {
    LOG_LEVEL: "error",
    HTTP_PORT: "8093",
    RABBITMQ_URL: "amqp://admin:most@broker/fleet",
    UNRELATED: "x",
  };
  const launcher = new Launcher(layout, { name: "pi1", customer: "SYS" }, inherited);
  assert.deepEqual(launcher.settingsOf(receiver), {
    DATA_DIR: receiver.dataDir,
    LOG_LEVEL: "error",
    RABBITMQ_URL: "amqp://broker/fleet",
    RABBITMQ_USERNAME: "roof",
    RABBITMQ_PASSWORD: "least",
    INSTANCE_NAME: "skyfollower-receiver-roof",
    NODE_NAME: "pi1",
    CUSTOMER: "SYS",
  });
  const processor = launcher.settingsOf(layout.processor(3));
  assert.deepEqual(
    [processor.MESSAGE_PROCESSOR_ID, processor.REDIS_PASSWORD, processor.AWS_SECRET_ACCESS_KEY],
    ["3", "r", undefined],
  );
  assert.throws(() => launcher.settingsOf(receiver, { LATITUDE: "51" }), /go together/);
});

Deno.test("an HW program is an absolute path with fixed arguments", () => {
  assert.deepEqual(parseSetting("HW_REBOOT_PROGRAM", `"/opt/my tools/off" -r 'in 5'`), [
    "/opt/my tools/off",
    "-r",
    "in 5",
  ]);
  for (const typed of ["reboot", `/bin/x "open`, `/bin/${"x".repeat(200)}"`]) {
    assert.throws(() => parseSetting("HW_REBOOT_PROGRAM", typed), /absolute path/);
  }
});
