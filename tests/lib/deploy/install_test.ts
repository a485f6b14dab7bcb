import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { NodeLayout, updateEnvFile } from "../../../lib/agent/layout.ts";
import { Draft } from "../../../lib/deploy/draft.ts";
import { loadSettings } from "../../../lib/runtime/settings/load.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { Child } from "../../support/child.ts";
import { freePort } from "../../support/ports.ts";
import { ROOT } from "../../support/process.ts";
import { programPath } from "../../support/programs.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { NodeFolder } from "./node_folder.ts";

const PASSWORD = `it's "a" $ecret #1`;
/** Nothing listens at these. */
const SERVERS = {
  RABBITMQ_HOST: "127.0.0.1",
  RABBITMQ_PORT: freePort(),
  RABBITMQ_PASSWORD: PASSWORD,
  REDIS_HOST: "127.0.0.1",
  REDIS_PORT: freePort(),
  REDIS_PASSWORD: "redis-secret",
};
const processor = (id: number) => `skyfollower-message-processor-${id}`;

testWith(
  ["docker-compose"],
  "processors follow the fleet's count, and later runs leave them be",
  async () => {
    const node = new NodeFolder();
    const flags = "--role processor --existing 3 --add 2 --address pi.example";
    const first = await node.install(flags, {
      ...SERVERS,
      FLIGHT_TTL_SECONDS: 120,
      AWS_SECRET_ACCESS_KEY: "k",
    });
    assert.match(first.stderr, /warning: RabbitMQ: nothing listens at 127\.0\.0\.1/);
    assert.match(first.stderr, /4, 5 are not bound yet/);
    assert.equal(/the suggested most is/.test(first.stderr), navigator.hardwareConcurrency < 3);
    assert.match(first.stdout, new RegExp(`docker compose up -d --build ${processor(4)} ${processor(5)}\n`));
    const { ADMIN_TOKEN, AWS_SECRET_ACCESS_KEY, FLIGHT_TTL_SECONDS, RABBITMQ_PASSWORD } = node.env(
      "shared.env",
    );
    assert.deepEqual([AWS_SECRET_ACCESS_KEY, FLIGHT_TTL_SECONDS, RABBITMQ_PASSWORD], [
      undefined,
      "120",
      PASSWORD,
    ]);

    const before = node.snapshot();
    for (const secret of ["$ecret", "redis-secret", ADMIN_TOKEN]) {
      assert(!(first.stdout + first.stderr).includes(secret));
      const holders = Object.entries(before).filter(([, { text }]) => text.includes(secret));
      assert.deepEqual(holders.map(([name, { mode }]) => [name, mode]), [["shared.env", 0o600]]);
    }
    const services = await node.services();
    assert.deepEqual(Object.keys(services), [processor(4), processor(5)]);
    for (const id of [4, 5]) {
      const { container_name, command, environment, ports, volumes, user } = services[processor(id)];
      assert.equal(node.env(`message-processors/${id}.env`).MESSAGE_PROCESSOR_ID, `${id}`);
      assert.deepEqual([container_name, command, ports[0].published], [
        processor(id),
        ["processor"],
        `810${id}`,
      ]);
      assert.equal(volumes[0].source, node.path(`data/${processor(id)}`));
      assert.equal(Deno.statSync(volumes[0].source).uid, parseInt(user));
      assert.notEqual(parseInt(user), 0);
      // `config` doubles each dollar sign, so that its output is a Compose file again.
      assert.equal(environment.RABBITMQ_PASSWORD.replaceAll("$$", "$"), PASSWORD);
      const inside = loadSettings({ environment });
      assert.deepEqual(
        [inside.RABBITMQ_HOST, inside.HTTP_HOST, inside.CONSOLE_URL, inside.NODE_NAME, inside.DATA_DIR],
        ["host.docker.internal", "0.0.0.0", `http://pi.example:810${id}`, Deno.hostname(), "/data"],
      );
    }

    assert.match((await node.install(flags)).stdout, /^Nothing to change/);
    assert.deepEqual(node.snapshot(), before);

    await node.install("--role processor --replace 2 --no-check");
    const after = node.snapshot();
    const changed = Object.keys(after).filter((name) => after[name].ino !== before[name]?.ino).sort();
    assert.deepEqual(changed, ["docker-compose.instances.yaml", "message-processors/2.env"]);
    const { [processor(2)]: replacement, ...others } = await node.services();
    assert.equal(replacement.environment.MESSAGE_PROCESSOR_ID, "2");
    assert.deepEqual(others, services);

    Deno.removeSync(node.path("message-processors/5.env"));
    await node.install("--upgrade");
    assert.deepEqual(Object.keys(await node.services()), [processor(2), processor(4)]);
  },
);

testWith(["docker-compose", "systemd-analyze"], "every role at once passes Compose and systemd", async () => {
  const node = new NodeFolder("an $odd %aa folder");
  const flags =
    "--role core,receiver,processor --role archiver,relay,store,bridge --minio --existing 0 --add 1 " +
    "--node-name pi1 --receiver-name roof --address pi.example --no-check";
  await node.install(flags, { RECEIVER_SOURCES: "localhost:30005:1090,radio.example:30978:978" });
  const services = await node.services();
  const named = (name: string) => loadSettings({ environment: services[`skyfollower-${name}`].environment });
  const ports = Object.values<{ ports: { published: string }[] }>(services).map((it) =>
    it.ports[0].published
  );
  assert.deepEqual(ports.sort(), ["5672", "6379", "8091", "8092", "8094", "8095", "8096", "8101", "9000"]);
  assert.equal(services.rabbitmq.image, "rabbitmq:4.2");
  assert(Object.values<object>(services).every((it) => "stop_grace_period" in it && "user" in it));

  const receiver = named("receiver-roof");
  assert.deepEqual(receiver.RECEIVER_SOURCES.map(({ host }) => host), [
    "host.docker.internal",
    "radio.example",
  ]);
  assert.deepEqual(
    [receiver.RECEIVER_NAME, receiver.REDIS_PASSWORD, receiver.AWS_SECRET_ACCESS_KEY, receiver.RELAY_URLS],
    ["roof", undefined, undefined, undefined],
  );
  assert.deepEqual(
    ["receiver-roof", "bridge-pi1", "message-processor-1", "archiver-pi1"].map((it) =>
      named(it).RABBITMQ_USERNAME
    ),
    ["receiver", "receiver", "processor", "archiver"].map((kind) => `skyfollower-${kind}`),
  );
  assert.equal(named("archiver-pi1").AWS_SECRET_ACCESS_KEY, services.minio.environment.MINIO_ROOT_PASSWORD);
  assert.equal(named("store-pi1").RELAY_TOKEN, named("relay-pi1").RELAY_TOKEN);
  assert.deepEqual(named("bridge-pi1").RELAY_URLS, ["http://host.docker.internal:8094"]);
  assert.equal(receiver.ADMIN_TOKEN, node.env("core/accounts/processor.env").ADMIN_TOKEN);
  assert.equal(node.env("core/accounts/receiver.env").ADMIN_TOKEN, undefined);

  const before = node.snapshot();
  const { RABBITMQ_PASSWORD, REDIS_PASSWORD, ADMIN_TOKEN } = node.env("shared.env");
  for (const [name, { text, mode }] of Object.entries(before)) {
    if ([RABBITMQ_PASSWORD, REDIS_PASSWORD, ADMIN_TOKEN].some((it) => text.includes(it))) {
      assert.equal(mode, 0o600, name);
    }
  }
  assert.match((await node.install(flags)).stdout, /^Nothing to change/);
  assert.deepEqual(node.snapshot(), before);

  const unit = node.path("skyfollower-agent.service");
  await using verify = new Child(programPath("systemd-analyze"), ["verify", unit]);
  const { code, stderr } = await verify.ended();
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stderr, /skyfollower-agent/);

  updateEnvFile(node.path("core/accounts/receiver.env"), { RABBITMQ_PASSWORD: "" });
  assert.match((await node.install("--upgrade")).stdout, /docker compose restart rabbitmq\n/);

  const toAgent = await node.install("--upgrade --run-with systemd");
  assert.match(toAgent.stdout, /docker stop (skyfollower-.*) && docker rm \1\n[^]*systemctl restart/);
  assert.deepEqual(Object.keys(await node.services()), ["minio", "rabbitmq", "valkey"]);
  assert.doesNotMatch(toAgent.stdout, /compose restart/);
  const back = await node.install("--upgrade --run-with compose");
  assert.match(back.stdout, /systemctl disable --now skyfollower-agent.service\n.*docker compose up/);
});

Deno.test("a station keeps its own lines, takes new answers, and can change to a relay", async () => {
  const node = new NodeFolder();
  const file = "instances/receiver-roof.env";
  const url = `amqp://station:p%40ss@127.0.0.1:${freePort()}/sky`;
  await node.install("--role receiver --receiver-name roof --run-with systemd --no-check", {
    RABBITMQ_URL: url,
  });
  assert.deepEqual([node.env(file).RABBITMQ_USERNAME, node.env(file).RABBITMQ_PASSWORD], ["station", "p@ss"]);
  assert.equal(node.env("shared.env").RABBITMQ_URL, url.replace("station:p%40ss@", ""));
  assert.equal(node.env("shared.env").ADMIN_TOKEN, undefined);
  assert(!existsSync(node.path(".env")));

  Deno.writeTextFileSync(node.path(file), "# On the chimney\nLOG_LEVEL=debug\n", { append: true });
  const env = { RELAY_URLS: "https://relay.example", RELAY_POST_TOKEN: "post", RELAY_TOKEN: "all" };
  await node.install("--role receiver --log-level warn --no-check", env);
  const { RELAY_URLS, RELAY_POST_TOKEN, RELAY_TOKEN, LOG_LEVEL } = node.env(file);
  assert.deepEqual([RELAY_URLS, RELAY_POST_TOKEN, RELAY_TOKEN, LOG_LEVEL], [
    env.RELAY_URLS,
    "post",
    undefined,
    "warn",
  ]);
  assert.match(Deno.readTextFileSync(node.path(file)), /# On the chimney/);
});

Deno.test("a wrong call gets one line, and a dry run or a wrong call writes nothing", async () => {
  const node = new NodeFolder();
  const calls: [string, RegExp][] = [
    ["--no-check", /needs --role: all-in-one, core, receiver/],
    ["--role pilot", /must be one of all-in-one, core/],
    ["--role archiver --no-check", /needs --rabbitmq-host or RABBITMQ_HOST/],
    ["--role processor --rabbitmq-host mq.example --add 1 --no-check", /needs --existing/],
    ["--role processor --replace 2 --add 1", /'--replace <id>' cannot be used with/],
    ["--role relay --add 1", /go with --role processor/],
    ["--upgrade", /is not a node's folder/],
  ];
  for (const [flags, cause] of calls) {
    const { code, stderr } = await node.attempt(flags);
    assert.equal(code, 2, flags);
    assert.match(stderr.replace(/^warning: .*\n/gm, ""), new RegExp(`^error: .*${cause.source}.*\n$`));
  }
  assert.match((await node.install("--role all-in-one --no-check --dry-run")).stdout, /create shared\.env/);
  assert(!existsSync(node.root));
});

Deno.test("a file that cannot be written leaves the folder as it was", async () => {
  const root = tempFolder();
  Deno.writeTextFileSync(join(root, "instances"), "in the way");
  const draft = new Draft(new NodeLayout(root));
  draft.folder(draft.path("data", "one"));
  draft.write(draft.path("first.txt"), "first");
  draft.write(draft.path("instances", "second.txt"), "second");
  await assert.rejects(draft.commit(() => sleep(0)), /nothing was written/);
  assert.deepEqual([...Deno.readDirSync(root)].map(({ name }) => name), ["instances"]);
});

Deno.test("Ctrl-C during the writing lets it finish", async () => {
  const root = tempFolder();
  const script = `
    import { NodeLayout } from "./lib/agent/layout.ts";
    import { Draft } from "./lib/deploy/draft.ts";
    const draft = new Draft(new NodeLayout(Deno.args[0]));
    draft.set(draft.layout.sharedEnvFile, { NODE_NAME: "pi1" });
    await draft.commit(async () => {
      console.log("staged");
      await Deno.stdin.read(new Uint8Array(1));
    });`;
  await using child = new Child(Deno.execPath(), ["eval", script, root], { cwd: ROOT, stdin: "piped" });
  await child.waitForLog(/staged/);
  assert(!existsSync(join(root, "shared.env")));
  child.signal("SIGINT");
  await child.waitForLog(/finishing first/);
  await child.closeInput();
  assert.equal((await child.ended()).code, 0);
  assert.deepEqual([...Deno.readDirSync(root)].map(({ name }) => name), ["shared.env"]);
});

Deno.test("in a container, only loopback addresses stand for the machine", () => {
  const environment = {
    CONTAINER_HOST: "outside",
    RABBITMQ_URL: "amqp://localhost:p%40ss@localhost:5673/sky",
    REDIS_URL: "redis://[::1]/2",
    MQTT_HOST: "localhost.example",
    WEBHOOK_URLS: "http://127.0.0.1:8123/hook?to=a@b,https://example.org/localhost",
  };
  const { RABBITMQ_URL, REDIS_URL, MQTT_HOST, WEBHOOK_URLS, HTTP_HOST } = loadSettings({ environment });
  assert.deepEqual([RABBITMQ_URL, REDIS_URL, MQTT_HOST, ...WEBHOOK_URLS!, HTTP_HOST], [
    "amqp://localhost:p%40ss@outside:5673/sky",
    "redis://outside/2",
    "localhost.example",
    "http://outside:8123/hook?to=a@b",
    "https://example.org/localhost",
    "127.0.0.1",
  ]);
});
