import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeAlert, encodeAlert } from "../../../lib/alerts/body.ts";
import { Dispatcher } from "../../../lib/alerts/dispatcher.ts";
import { FeedWatch } from "../../../lib/alerts/feed_watch.ts";
import { AlertJournal } from "../../../lib/alerts/journal.ts";
import { checkMqtt, mqttLinksOf } from "../../../lib/alerts/mqtt.ts";
import { Statistics } from "../../../lib/alerts/statistics.ts";
import { attachTelemetry } from "../../../lib/alerts/telemetry.ts";
import { webhooksOf } from "../../../lib/alerts/webhooks.ts";
import type { DestinationStatus, RuleAlert } from "../../../lib/protocol/alert.ts";
import type { FeedStatus } from "../../../lib/protocol/status.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { FaultProxy } from "../../support/fault_proxy.ts";
import { freePort } from "../../support/ports.ts";
import { startRole } from "../../support/process.ts";
import { mosquittoAccount, startMosquitto } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { bareRole } from "../rules/fixtures.ts";
import { listenToMqtt, listenToWebhooks } from "./listeners.ts";
import { alertOf } from "./samples.ts";

const idsOf = (messages: { text: string }[]) => messages.map(({ text }) => JSON.parse(text).alert_id).join();

testWith([], "each kind of webhook gets its format, in which a rule's name stays text", async () => {
  await using hooks = listenToWebhooks();
  await using role = bareRole("processor", {
    WEBHOOK_URLS: `${hooks.url.replace("//", "//me:p%40ss@")}/json`,
    NTFY_URLS: `${hooks.url}/ntfy`,
    NTFY_TOKEN: "tk_1",
    DISCORD_WEBHOOK_URLS: `${hooks.url}/discord?thread_id=7`,
  });
  const alert = alertOf("1", { name: "Köln\r\nClick: x @everyone", description: "# [a](https://b) *c*" });
  Dispatcher.of(role).raise(alert);
  await until("three posts", () => role.status().counters.alerts_sent === 3);
  const [[json], [ntfy], [discord]] = ["/json", "/ntfy", "/discord"].map(hooks.on);

  assert.deepEqual(JSON.parse(json.text), alert);
  assert.equal(json.headers.get("authorization"), `Basic ${btoa("me:p@ss")}`);
  assert.equal(json.headers.get("idempotency-key"), "1");

  const title = Buffer.from("Köln Click: x @everyone: BAW3AK").toString("base64");
  assert.deepEqual(
    ["title", "priority", "authorization", "click"].map((name) => ntfy.headers.get(name)),
    [`=?UTF-8?B?${title}?=`, "urgent", "Bearer tk_1", null],
  );
  assert.match(
    ntfy.text,
    /^G-DBCJ\n2,500 ft, descending, 180 kt, heading 270°, squawk 7700\nat 51.5000, -0.2500\n/,
  );

  assert.equal(discord.query, "?thread_id=7&wait=true");
  const { content, allowed_mentions } = JSON.parse(discord.text);
  assert.deepEqual(allowed_mentions, { parse: [] });
  assert(content.startsWith(String.raw`**Köln Click: x \@everyone: BAW3AK**`));
  assert(content.endsWith(String.raw`\# \[a\](https\://b) \*c\*`));
});

testWith([], "a failing webhook is retried, holds up no other, and keeps its URL secret", async () => {
  await using hooks = listenToWebhooks((path, count) => {
    if (path === "/flaky" && count <= 2) {
      return new Response(null, { status: count === 1 ? 500 : 429, headers: { "retry-after": "0.1" } });
    }
    if (path === "/picky" && count === 1) return new Response(null, { status: 400 });
    if (path === "/moved") return Response.redirect(`${hooks.url}/elsewhere`);
  });
  const dead = `http://127.0.0.1:${freePort()}/SECRET?key=SECRET`;
  const urls = [dead, ...["/moved", "/flaky", "/picky", "/good"].map((path) => hooks.url + path)];
  await using role = bareRole("processor", { WEBHOOK_URLS: urls.join() });
  const stale = alertOf("0", {}, { alerted_at: "2020-01-01T00:00:00Z" });
  for (const alert of [stale, alertOf("1"), alertOf("2"), alertOf("1")]) Dispatcher.of(role).raise(alert);
  await until("the deliveries", () => role.status().counters.alerts_sent === 5);

  assert.deepEqual(["/flaky", "/picky", "/good", "/elsewhere"].map(hooks.on).map(idsOf), [
    "1,1,1,2",
    "1,2",
    "1,2",
    "",
  ]);
  const { alerts, destinations } = (await role.call("GET", "/api/alerts")).body;
  assert.deepEqual(destinations.map(({ waiting, dropped }: DestinationStatus) => [waiting, dropped]), [
    [2, 1],
    [2, 1],
    [0, 1],
    [
      0,
      2,
    ],
    [0, 1],
  ]);
  assert.match(destinations[0].detail, /refused/i);
  assert.equal(alerts[0].waiting_for.length, 2);
  assert.doesNotMatch(JSON.stringify([role.status(), alerts, destinations]), /SECRET/);
});

testWith([], "a webhook that never answers times out", async () => {
  await using hooks = listenToWebhooks(() => "hang");
  const [webhook] = webhooksOf(settingsFrom({ WEBHOOK_URLS: hooks.url }), 50);
  await assert.rejects(
    webhook.send(alertOf("1"), new Uint8Array(), new AbortController().signal),
    /did not answer/,
  );
});

Deno.test("a full journal pushes out its oldest alerts, and counts them", () => {
  const folder = tempFolder();
  const journal = new AlertJournal(folder, ["slow", "quick"], 3);
  journal.add(["a", "b", "c", "d", "e"].map((key) => ({ key, body: new Uint8Array(1) })));
  journal.markDone("quick", 4);
  assert.deepEqual([journal.overtaken("slow"), journal.waiting("slow"), journal.next("slow")!.key], [
    2,
    3,
    "c",
  ]);
  journal.close();
  const reopened = new AlertJournal(folder, ["quick", "new"], 3);
  assert.deepEqual([reopened.next("quick")!.key, reopened.next("new"), reopened.abandoned], [
    "e",
    undefined,
    3,
  ]);
  reopened.close();
});

Deno.test("an alert stays under 16 KB", () => {
  const matched = [...Array.from({ length: 5_000 }, (_, at) => `${"€".repeat(60)}${at}`), "low"];
  const body = encodeAlert(alertOf("1", { description: "\u0001".repeat(2_000) }, { matched_rules: matched }));
  const alert = decodeAlert(body) as RuleAlert;
  assert(body.length <= 16_000);
  assert.deepEqual([alert.matched_rules.at(-1), alert.rule.identifier, alert.latitude], ["low", "low", 51.5]);
});

Deno.test("a feed raises one alert when it stays down, and one when it is back", () => {
  const raised: string[] = [];
  const watch = new FeedWatch(
    "roof",
    15_000,
    (alert) => raised.push(`${alert.kind} ${Date.parse(alert.alerted_at) / 1000}`),
  );
  const steps = [
    [0, "down", 0],
    [9, "connected", 5],
    [10, "down", 5],
    [20, "connected", 5],
    [24, "down", 5],
    [25, "down", 5],
    [60, "down", 5],
    [61, "connected", 6],
    [70, "down", 6, "suspended"],
    [99, "down", 6, "suspended"],
  ] as const;
  for (const [second, state, frames, roleState = "running"] of steps) {
    const feed = {
      address: "a:1",
      state,
      frames,
      since: new Date(second * 1000).toISOString(),
    } as FeedStatus;
    watch.check({ feeds: [feed], state: roleState }, second * 1000);
  }
  assert.deepEqual(raised, ["feed_down 25", "feed_up 61"]);
});

Deno.test("hourly and daily statistics start again with the hour and the day", async () => {
  await using role = bareRole("archiver");
  const statistics = new Statistics("archiver");
  const take = (now: string, flights_archived: number) =>
    statistics.take({ ...role.status(), now: `2026-03-${now}Z`, counters: { flights_archived } })
      .filter(({ name }) => name.startsWith("flights_archived_")).map(({ value }) => value);
  assert.deepEqual([take("01T22:59", 5), take("01T23:00", 7), take("02T00:00", 8)], [[5, 5], [2, 7], [1, 1]]);
});

testWith(
  ["mosquitto"],
  "alerts outlast an MQTT outage and a restart, and arrive once, in order",
  async () => {
    await using broker = await startMosquitto();
    await using mqtt = await listenToMqtt(broker.url);
    using proxy = await FaultProxy.start(broker.port);
    const [env, dataDir] = [{ ...broker.env, MQTT_PORT: proxy.port }, tempFolder()];
    {
      await using role = bareRole("processor", env, dataDir);
      Dispatcher.of(role).raise(alertOf("1", { identifier: "a+b/#" }));
      await mqtt.first("SkyFollower/rule/a%2Bb/%23");
      await until("the acknowledgement", () => role.status().counters.alerts_sent === 1);
      proxy.cut();
      await mqtt.first("SkyFollower/message-processor/1/status", "OFFLINE");
      Dispatcher.of(role).raise(alertOf("2"));
    }
    await using role = bareRole("processor", env, dataDir);
    Dispatcher.of(role).raise(alertOf("3"));
    assert.equal(role.status().gauges.alerts_waiting, 2);
    proxy.restore();
    await until("the backlog", () => mqtt.on("SkyFollower/rule/low").length === 2);
    assert.equal(idsOf(mqtt.on(/^SkyFollower\/rule/)), "1,2,3");
  },
);

testWith(["mosquitto"], "status and discovery come back to a broker that has lost them", async () => {
  await using broker = await startMosquitto();
  await using role = bareRole("relay", broker.env);
  attachTelemetry(role);
  for (let round = 0; round < 2; round++) {
    {
      await using mqtt = await listenToMqtt(broker.url);
      await mqtt.first("SkyFollower/relay/1/status", "ONLINE");
      await mqtt.first("homeassistant/sensor/SkyFollower_relay_1_version/config");
    }
    if (round === 0) await broker.restart();
  }
  assert(await role.cleanUp());
  await using mqtt = await listenToMqtt(broker.url);
  assert.equal((await mqtt.first("SkyFollower/relay/1/status")).text, "OFFLINE");
});

testWith(
  ["mosquitto"],
  "the archive stays ONLINE when a standby stops, and after its predecessor's will",
  async () => {
    await using broker = await startMosquitto();
    await using mqtt = await listenToMqtt(broker.url);
    using proxy = await FaultProxy.start(broker.port);
    const topic = "SkyFollower/archive/status";
    await using active = bareRole("archiver", broker.env);
    await using dying = bareRole("archiver", { ...broker.env, MQTT_PORT: proxy.port });
    await using standby = bareRole("archiver", broker.env);
    standby.report((status) => status.detail.standby = true);
    attachTelemetry(standby);
    const links = [active, dying, standby].flatMap(mqttLinksOf);
    await until(
      "all to connect",
      () => mqtt.on(topic).length >= 2 && links[0].health.available && links[1].health.available,
    );
    await until("the standby to leave", () => links[2].standingBy && !links[2].connected);
    assert(await standby.cleanUp());
    await links[0].publish("marker", "1", false);
    await mqtt.first("marker");
    assert(mqtt.on(topic).every(({ text }) => text === "ONLINE"));

    proxy.cut();
    await mqtt.first(topic, "OFFLINE");
    await until("the correction", () => mqtt.on(topic).at(-1)!.text === "ONLINE");
  },
);

testWith(["mosquitto"], "a refused login and a wrong port each name their setting", async () => {
  await using broker = await startMosquitto(["allow_anonymous false"]);
  await assert.rejects(checkMqtt(settingsFrom(broker.env)), /check MQTT_USERNAME and MQTT_PASSWORD/);
  await assert.rejects(
    checkMqtt(settingsFrom(broker.env, { MQTT_PORT: freePort() })),
    /check MQTT_HOST, MQTT_PORT/,
  );
});

testWith(
  ["mosquitto", "openssl"],
  "MQTT works over TLS with a password, and each mistake names its cause",
  async () => {
    const { caFile, certFile, keyFile } = await makeCertificates();
    const tlsPort = freePort();
    const listener = [`listener ${tlsPort} 127.0.0.1`, `certfile ${certFile}`, `keyfile ${keyFile}`];
    const account = await mosquittoAccount("sky", "mqtt-secret");
    await using broker = await startMosquitto(["allow_anonymous false", account, ...listener]);
    await using mqtt = await listenToMqtt(broker.url.replace("//", "//sky:mqtt-secret@"));
    const login = { MQTT_USERNAME: "sky", MQTT_PASSWORD: "mqtt-secret" };
    const env = { ...broker.env, ...login, MQTT_PORT: tlsPort, MQTT_TLS: "true" };
    const trusted = { ...env, MQTT_CA_FILE: caFile };
    for (
      const [settings, cause] of [
        [{ ...trusted, MQTT_PASSWORD: "wrong-secret" }, /refused the login.*MQTT_USERNAME and MQTT_PASSWORD/],
        [env, /certificate of 127.0.0.1:\d+ is not trusted.*set MQTT_CA_FILE/],
        [{ ...env, MQTT_CA_FILE: (await makeCertificates()).caFile }, /is not trusted.*MQTT_CA_FILE/],
        [{ ...env, MQTT_CA_FILE: keyFile }, /MQTT_CA_FILE \S+ holds no PEM certificate/],
        [{ ...trusted, MQTT_TLS: "false" }, /check MQTT_HOST, MQTT_PORT and MQTT_TLS/],
        [{ ...trusted, MQTT_PORT: broker.port }, /check MQTT_HOST, MQTT_PORT and MQTT_TLS/],
      ]
    ) {
      await using role = bareRole("processor", settings);
      Dispatcher.of(role);
      const { detail } = await until(
        "a try",
        () => role.status().detail.alerts.destinations.find(({ tried }) => tried),
      );
      assert.match(detail, cause);
      assert.doesNotMatch(detail, /secret/);
    }
    {
      await using role = bareRole("processor", trusted);
      Dispatcher.of(role).raise(alertOf("1"));
      await mqtt.first("SkyFollower/rule/low");
    }
    await using role = await startRole("start", { ...env, DENO_CERT: caFile });
    await role.json("/api/alerts/test", "POST");
    await mqtt.first("SkyFollower/alert/test");
    assert.equal((await role.stop()).code, 0);
    await mqtt.first("SkyFollower/archive/status", "OFFLINE");
  },
);
