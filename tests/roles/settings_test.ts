/** Settings that are saved through the API, alone and in a fleet. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { travel } from "../../lib/protocol/sphere.ts";
import { listenToMqtt, listenToWebhooks } from "../lib/alerts/listeners.ts";
import { asFrames, flying, HOME } from "../lib/tracking/sky.ts";
import { TestFeed } from "../support/fleet.ts";
import { freePort } from "../support/ports.ts";
import { RoleProcess, runCommand, startRole } from "../support/process.ts";
import { startMosquitto, startRabbitMq, startRedis } from "../support/servers.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";

const POSITION = { LATITUDE: HOME.latitude, LONGITUDE: HOME.longitude };
const save = (role, changes, query = "") => role.json(`/api/settings${query}`, "PUT", changes);
const siteOf = async (role) => (await role.json("/api/session")).site;
const destinationsOf = async (role) =>
  (await role.status()).detail.alerts?.destinations.map(({ kind }) => kind);

/** A data folder whose feed was saved in the console. With none saved or given, a role would dial a real receiver's port. */
function folderWithFeed(port) {
  const folder = tempFolder();
  const own = { RECEIVER_SOURCES: { value: `127.0.0.1:${port}:1090`, saved_at_ms: 1 } };
  Deno.writeTextFileSync(join(folder, "settings.json"), JSON.stringify({ version: 1, own, shared: {} }));
  return { DATA_DIR: folder, RECEIVER_SOURCES: "" };
}

testWith(
  ["mosquitto"],
  "start applies what is saved without a restart, keeps it, and refuses what is wrong",
  async (t) => {
    await using feed = new TestFeed();
    await using hooks = listenToWebhooks();
    await using broker = await startMosquitto();
    await using listener = await listenToMqtt(broker.url);
    await using role = await startRole("start", {
      ...feed.env,
      ...folderWithFeed(freePort()),
      TIMEZONE: "Asia/Tokyo",
    }, ["--elevation-ft", "80"]);
    const path = join(role.dataDir, "settings.json");
    const { started_at } = await role.status();

    await t.step(
      "a feed and a position, and then a corrected position in the middle of a flight",
      async () => {
        const elsewhere = travel(HOME, 90, 100);
        await save(role, {
          RECEIVER_SOURCES: [`127.0.0.1:${feed.port}:1090`],
          LATITUDE: elsewhere.latitude,
          LONGITUDE: elsewhere.longitude,
        });
        const frames = flying(0, 20, { speedKt: 180 });
        await feed.send(role, asFrames(frames.slice(0, 30)));
        const { since } = (await role.status()).feeds[0];
        await using second = new TestFeed();
        await save(role, { ...POSITION, RECEIVER_SOURCES: [{ keep: 0 }, `127.0.0.1:${second.port}:978`] });
        await feed.send(role, asFrames([...frames.slice(30), ...flying(9_000, 9_001, { address: 1 })]));
        assert.equal((await role.status()).feeds[0].since, since, "the feed that stays keeps its connection");
        await save(role, { RECEIVER_SOURCES: [{ keep: 0 }] });
        const { total_messages, reception } = await until(
          "the flight",
          async () => (await role.json("/api/flights")).flights[0],
        );
        assert.deepEqual([total_messages, reception[0].station], [frames.length, HOME]);
        assert(reception[0].max_range_m < 2_000, `${reception[0].max_range_m} m`);
      },
    );

    await t.step("destinations, whose secrets are never sent back", async () => {
      const secrets = {
        WEBHOOK_URLS: `${hooks.url}/hush-one`,
        NTFY_TOKEN: "hush-token",
        MQTT_PASSWORD: "hush-word",
      };
      await save(role, {
        ...secrets,
        MQTT_HOST: "127.0.0.1",
        MQTT_PORT: broker.env.MQTT_PORT,
        MQTT_USERNAME: "sky",
      });
      const page = await save(role, { WEBHOOK_URLS: [{ keep: 0 }, `${hooks.url}/hush-two`] });
      assert.deepEqual(page.settings.WEBHOOK_URLS.hosts, [new URL(hooks.url).host, new URL(hooks.url).host]);
      await role.json("/api/alerts/test", "POST");
      await until(
        "both webhooks",
        () => hooks.on("/hush-one").length === 1 && hooks.on("/hush-two").length === 1,
      );
      await listener.first("SkyFollower/alert/test");
      await listener.first(/statistic\/version$/);
      await save(role, { MQTT_HOST: null });
      await listener.first("SkyFollower/archive/status", "OFFLINE");
      assert.deepEqual(await destinationsOf(role), ["webhook", "webhook"]);
      assert.doesNotMatch(
        JSON.stringify([page, await role.status(), await role.json("/api/fleet")]) + role.logs,
        /hush/,
      );
      assert.equal(Deno.statSync(path).mode & 0o777, 0o600);
    });

    await t.step("a bad value is refused by name, and changes nothing", async () => {
      const before = Deno.readTextFileSync(path);
      for (
        const [changes, status, detail] of [
          [{ LATITUDE: "91" }, 422, /^LATITUDE must be .* from -90 to 90/],
          [{ LONGITUDE: null }, 422, /LATITUDE and LONGITUDE go together/],
          [{ NTFY_URLS: "hush" }, 422, /^NTFY_URLS must be the URL of a topic, such as \S+$/],
          [{ ARCHIVE_MAX_BYTES: 20 }, 422, /^ARCHIVE_MAX_BYTES needs a unit/],
          [{ MAP_TILE_CREDIT: "a\nb" }, 422, /^MAP_TILE_CREDIT must be one line/],
          [{ PUBLIC_VIEW: true }, 422, /^PUBLIC_VIEW needs ADMIN_TOKEN/],
          [{ MQTT_PASSWORD: false }, 422, /^MQTT_PASSWORD cannot be false/],
          [{ RECEIVER_SOURCES: [{ keep: 0 }, { keep: 0 }] }, 422, /^RECEIVER_SOURCES names \S+ twice/],
          [{ ADMIN_TOKEN: "mine" }, 422, /^ADMIN_TOKEN cannot be changed/],
          [{ LATITUD: 1 }, 422, /^LATITUD is not a setting/],
          [{ TIMEZONE: "UTC" }, 409, /^TIMEZONE is fixed by the environment/],
          [{ ELEVATION_FT: 1 }, 409, /^ELEVATION_FT is fixed by the flag --elevation-ft/],
        ]
      ) {
        const response = await role.fetch("/api/settings", {
          method: "PUT",
          body: JSON.stringify({ UNITS: "imperial", ...changes }),
        });
        assert.match((await response.json()).detail, detail);
        assert.equal(response.status, status);
      }
      assert.deepEqual([Deno.readTextFileSync(path), (await siteOf(role)).units], [before, "aviation"]);
    });

    await t.step("retention applies at once, and commands use what was saved", async () => {
      await save(role, { ARCHIVE_DETAIL_DAYS: 30_000, UNITS: "metric" });
      await role.untilStatus("the limit", ({ detail }) => detail.archive?.limits.detail_days === 30_000);
      assert.equal((await role.status()).started_at, started_at);
      const { stdout } = await runCommand(["flights", "--near", "station", "--json"], {
        env: { DATA_DIR: role.dataDir },
      });
      assert.match(stdout, /"closest"/);
    });

    await t.step("a restart keeps it all, and the environment wins", async () => {
      Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace('"30000"', '"a month"'));
      await role.restart({ LATITUDE: 10, LONGITUDE: 20 });
      const { value, is_set } = (await role.json("/api/settings")).settings.ARCHIVE_DETAIL_DAYS;
      assert.deepEqual([value, is_set], [null, false], "a value that is ignored is not shown as in use");
      const { station, units } = await siteOf(role);
      assert.deepEqual([station, units, await destinationsOf(role)], [
        { latitude: 10, longitude: 20 },
        "metric",
        ["webhook", "webhook"],
      ]);
    });

    await t.step("a damaged file is put aside, and a newer one is refused", async () => {
      Deno.writeTextFileSync(path, '{\n"own": hush');
      await role.restart(feed.env);
      assert.match(role.logs, /the text is not JSON, from line 2/);
      assert.doesNotMatch(role.logs, /hush/);
      assert.deepEqual((await role.status()).detail.damaged_files, ["settings.json"]);
      await role.stop();
      Deno.writeTextFileSync(path, '{"version": 2}');
      const { code, stderr } = await runCommand(["start"], { env: role.env });
      assert.match(stderr, /settings.json was written by a newer release/);
      assert.equal(code, 1);
    });
  },
);

testWith(
  ["rabbitmq", "redis"],
  "in a fleet, shared settings reach every instance that holds the token, also one that was away",
  async () => {
    await using stack = new AsyncDisposableStack();
    const [broker, redis] = await Promise.all(
      [startRabbitMq(), startRedis()].map(async (server) => stack.use(await server)),
    );
    const [feed, hooks] = [stack.use(new TestFeed()), stack.use(listenToWebhooks())];
    const common = {
      ...broker.env,
      ...redis.env,
      ADMIN_TOKEN: "the token of the fleet",
      HEARTBEAT_SECONDS: 1,
    };
    const run = (name, env) => stack.use(new RoleProcess(name, { ...common, ...env }));
    const processor = run("processor", { MESSAGE_PROCESSOR_ID: 1, UNITS: "imperial" });
    const archiver = run("archiver");
    const roof = run("receiver", { RECEIVER_NAME: "roof", ...folderWithFeed(freePort()) });
    const knows = (role, count) =>
      until(
        "the fleet",
        async () => (await role.json("/api/fleet")).instances.filter(({ status }) => status).length === count,
      );
    await knows(archiver, 3);

    const page = await save(archiver, { ...POSITION, UNITS: "metric", WEBHOOK_URLS: hooks.url });
    assert.deepEqual([page.missing, page.receivers], [[], ["skyfollower-receiver-roof"]]);
    assert.deepEqual(page.settings.UNITS.fixed_on, ["skyfollower-message-processor-1"]);
    const logIn = async (role) => {
      const response = await role.fetch("/api/session", {
        method: "POST",
        body: JSON.stringify({ token: role.env.ADMIN_TOKEN }),
      });
      return (await (await role.fetch("/api/session", {
        headers: { cookie: response.headers.get("set-cookie") },
      })).json()).site;
    };
    for (const role of [archiver, processor, roof]) {
      const { station, units } = await logIn(role);
      assert.deepEqual([station, units, await destinationsOf(role)], [
        HOME,
        role === processor ? "imperial" : "metric",
        ["webhook"],
      ]);
    }
    assert.equal((await archiver.json("/api/alerts")).destinations.length, 1);
    await save(
      processor,
      { RECEIVER_SOURCES: feed.env.RECEIVER_SOURCES },
      "?instance=skyfollower-receiver-roof",
    );
    await roof.untilStatus("its feed", ({ feeds }) => feeds[0].state === "connected");

    await roof.stop();
    const { missing } = await save(archiver, { LATITUDE: 12, LONGITUDE: 34 });
    assert.deepEqual(missing.map(({ instance }) => instance), ["skyfollower-receiver-roof"]);
    await save(archiver, { ELEVATION_FT: 56 });
    await roof.restart();
    await until("the receiver that was away to have the position", async () => {
      const { LATITUDE, ELEVATION_FT } = (await roof.json("/api/settings")).settings;
      return LATITUDE.value === "12" && ELEVATION_FT.value === "56";
    });
    await save(archiver, POSITION);

    const mast = run("receiver", { RECEIVER_NAME: "mast" });
    const stranger = run("receiver", { RECEIVER_NAME: "stranger", ADMIN_TOKEN: "another token" });
    await mast.untilStatus("the shared settings", ({ detail }) => detail.alerts.destinations.length === 1);
    assert.equal((await logIn(mast)).station, null, "a second receiver stands somewhere else");
    await knows(mast, 5);
    await save(mast, { LATITUDE: 10, LONGITUDE: 20, ARCHIVE_JSON_DAYS: 400 });
    assert.deepEqual([(await logIn(roof)).station, (await logIn(archiver)).station], [HOME, HOME]);
    await archiver.untilStatus("the limit", ({ detail }) => detail.archive?.limits.json_days === 400);
    const [missed] = await until("the stranger to be named", async () => {
      const { missing } = await archiver.json("/api/settings");
      return missing.length > 0 && missing;
    });
    assert.match(`${missed.instance}: ${missed.reason}`, /stranger: its ADMIN_TOKEN is another/);
    assert.deepEqual(await destinationsOf(stranger), []);
  },
);
