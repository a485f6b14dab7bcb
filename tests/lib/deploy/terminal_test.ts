import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { freePort } from "../../support/ports.ts";
import { runCommand } from "../../support/process.ts";
import { startRedis } from "../../support/servers.ts";
import { testWith } from "../../support/test.ts";
import { NodeFolder } from "./node_folder.ts";
import { Screen } from "./screen.ts";

testWith(
  ["tmux", "redis"],
  "the questions explain failures, hide secrets and offer earlier answers",
  async () => {
    await using redis = await startRedis();
    const node = new NodeFolder();
    const closedPort = `${freePort()}`;
    await using first = await Screen.open();
    await first.answer("The node's folder", node.root);
    await first.answer("What should this node run", "Down", "Down", "Down");
    await first.answer("How should it run", "Down");
    await first.answer("NODE_NAME", "pi1");
    await first.answer("Should other machines reach the consoles");
    await first.answer("RABBITMQ_HOST", "127.0.0.1");
    await first.answer("RABBITMQ_PORT", "x");
    await first.shows(/RABBITMQ_PORT must be a whole number/);
    await first.answer("RABBITMQ_PORT", "BSpace", closedPort);
    await first.answer("RABBITMQ_USERNAME");
    await first.answer("RABBITMQ_PASSWORD", "rabbit-secret");
    await first.shows(new RegExp(`nothing listens at 127.0.0.1:${closedPort}: start the server`));
    await first.answer("What now", "Down", "Down");
    await first.answer("REDIS_HOST", "127.0.0.1");
    await first.answer("REDIS_PORT", `${redis.port}`);
    await first.answer("REDIS_PASSWORD", "wrong-secret");
    await first.shows(/refused the password: check REDIS_PASSWORD/);
    await first.answer("What now");
    await first.answer("REDIS_HOST");
    await first.answer("REDIS_PORT");
    await first.answer("REDIS_PASSWORD", redis.password);
    await first.shows(/Redis: takes reads and writes/);
    await first.answer("LATITUDE", "51.47");
    await first.answer("LONGITUDE", "--", "-0.46");
    await first.answer("MQTT_HOST");
    await first.answer("Is this run adding processors");
    await first.answer("How many processors does the whole fleet have", "3");
    await first.answer("How many will this node add", "2");
    assert.match(await first.asks("Go ahead"), /create message-processors\/5\.env/);
    assert(!existsSync(node.root));
    await first.press("Enter");
    const transcript = await first.shows(/exit code 0/);
    assert.doesNotMatch(transcript, /-secret|S3_BUCKET|RECEIVER_SOURCES/);
    assert.deepEqual(node.env("shared.env"), {
      NODE_NAME: "pi1",
      RABBITMQ_HOST: "127.0.0.1",
      RABBITMQ_PORT: closedPort,
      RABBITMQ_USERNAME: "skyfollower",
      RABBITMQ_PASSWORD: "rabbit-secret",
      ...redis.env,
      LATITUDE: "51.47",
      LONGITUDE: "-0.46",
    });
    assert.equal(node.env("message-processors/4.env").HTTP_PORT, "8104");

    const before = node.snapshot();
    await using second = await Screen.open("--root", node.root, "--no-check");
    const questions = "What should,NODE_NAME,Should other,RABBITMQ_HOST,RABBITMQ_PORT,RABBITMQ_USERNAME," +
      "RABBITMQ_PASSWORD,REDIS_HOST,REDIS_PORT,REDIS_PASSWORD,LATITUDE,LONGITUDE,MQTT_HOST,Is this run";
    for (const question of questions.split(",")) await second.answer(question);
    assert.match(await second.shows(/exit code 0/), /Nothing to change/);
    assert.deepEqual(node.snapshot(), before);
  },
);

testWith(["tmux"], "Ctrl-C at the last question writes nothing", async () => {
  const node = new NodeFolder();
  await using screen = await Screen.open("--root", node.root, "--role", "core", "--address", "core.example");
  await screen.answer("Run MinIO here");
  await screen.asks("Go ahead");
  await screen.press("C-c");
  assert.match(await screen.shows(/exit code 130/), /Nothing was written/);
  assert(!existsSync(node.root));
});

Deno.test("without a terminal it says how to run unattended", async () => {
  const { code, stderr } = await runCommand(["install"]);
  assert.equal(code, 2);
  assert.match(stderr, /^error: there is no terminal to ask in: add --non-interactive/);
});
