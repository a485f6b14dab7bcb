/** Calls every operation of every role, and checks each reply against the role's own /api/openapi.json. */
import assert from "node:assert/strict";
import { seal } from "../../lib/console/sealed_settings.ts";
import { formatAddress } from "../../lib/protocol/frame.ts";
import { SetAside } from "../../lib/spool/set_aside.ts";
import { openSharedState } from "../../lib/state/open.ts";
import { listenToWebhooks } from "../lib/alerts/listeners.ts";
import { bareRole } from "../lib/http/hosted.ts";
import { startMirror } from "../lib/reference/mirror.ts";
import { AIRLINES, AIRPORTS, loadText, ROUTES } from "../lib/reference/sample_data.ts";
import { asFrames, flying, HOME, PLANE } from "../lib/tracking/sky.ts";
import { DescribedApi } from "../support/described_api.ts";
import { TestFeed } from "../support/fleet.ts";
import { rasterPmtiles } from "../support/pmtiles.ts";
import { freePort } from "../support/ports.ts";
import { RoleProcess } from "../support/process.ts";
import { QUICK_POOL } from "../support/relay.ts";
import { startRabbitMq, startRedis } from "../support/servers.ts";
import { settingsFrom } from "../support/settings.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";
import { Hopeless, until } from "../support/wait.ts";

const TOKEN = "correct horse battery staple";
const ICAO_HEX = formatAddress(PLANE);
const SQUARE = { type: "Polygon", coordinates: [[[-1, 51], [1, 51], [1, 52], [-1, 52], [-1, 51]]] };
const HIGH = { type: "altitude", operator: "minimum", value: 10_000 };
const RULE = { identifier: "high", enabled: true, conditions: [{ type: "any", conditions: [HIGH] }] };
/** One flight that ends, and one that stays in progress. */
const FRAMES = [0, 3_600].flatMap((start) => flying(start, start + 30, { ident: "XAA42" }));

/** Calls until the reply has what `holds` looks for. A reply that does not fit its description fails at once. */
function untilReply(api: DescribedApi, route: string, holds, request?) {
  return until(
    route,
    () => api.call(route, request).then(holds, (error) => Promise.reject(new Hopeless(error.message))),
  );
}

/** The calls for each group of routes, under a path that tells whether a role has the group. */
const CALLS: Record<string, (api: DescribedApi, role: RoleProcess) => Promise<void>> = {
  async "/api/status"(api) {
    for (const path of ["/healthz", "/readyz", "/metrics"]) await api.call(`GET ${path}`);
    for (const path of ["status", "status/history", "openapi.json", "session"]) {
      await api.call(`GET /api/${path}`);
    }
    await api.call("POST /api/session", { body: { token: TOKEN } });
    await api.call("DELETE /api/session");
  },
  async "/api/map-file"(api) {
    await api.call("PUT /api/map-file", {
      body: new Blob([rasterPmtiles()], { type: "application/vnd.pmtiles" }),
    });
    assert((await api.call("GET /api/map-file")).file);
    await api.call("GET /api/map-file/content");
    await api.call("DELETE /api/map-file");
  },
  async "/api/runways"(api) {
    await api.call("GET /api/runways?airport=XWS");
  },
  async "/api/settings"(api) {
    await api.call("GET /api/settings");
    await api.call("PUT /api/settings", { body: { MAP_TILE_CREDIT: "A credit" } });
    await untilReply(api, "GET /api/console/rule-activity", ({ rules }) => rules.length > 0);
  },
  async "/api/console/shared-settings"(api) {
    await api.call("PUT /api/console/shared-settings", { body: { sealed: seal({}, TOKEN) } });
  },
  async "/api/console/own-rule-activity"(api) {
    await api.call("GET /api/console/own-rule-activity");
  },
  async "/api/fleet"(api, role) {
    const { instance } = await role.status();
    const body = { domain: "Process", type: "Wake", target: instance };
    const { id } = await api.call("POST /api/commands", { body });
    assert((await api.call("GET /api/commands/{id}?wait=30", { id })).steps.length > 0);
    assert((await api.call("GET /api/audit")).entries.length > 0);
    await api.call("POST /api/messages", { body: { type: "Expiring", destination: "ALL", text: "Hello" } });
    await untilReply(api, "GET /api/messages", ({ messages }) => messages.length > 0);
    await api.call("POST /api/messages/read");
    await api.call("GET /api/fleet");
  },
  async "/api/console/aircraft"(api) {
    // A peer that is slow to answer is left out of a reply.
    await untilReply(api, "GET /api/console/aircraft", ({ aircraft }) => aircraft.length === 1);
    await untilReply(api, "GET /api/console/aircraft/{icao_hex}", ({ flight }) => flight, { id: ICAO_HEX });
    await untilReply(api, "GET /api/console/alerts", ({ alerts }) => alerts.some(({ alert }) => alert.rule));
    await untilReply(api, "GET /api/console/paths", ({ flights }) => flights.length === 1);
    await api.call("GET /api/console/trails");
    await api.call("GET /api/console/audit");
    await untilReply(api, "GET /api/console/rates", ({ stations }) => stations.length === 1);
  },
  async "/api/events"(api) {
    for (const path of ["/api/events", "/data/aircraft.json", "/data/receiver.json"]) {
      await api.call(`GET ${path}`);
    }
  },
  async "/api/console/own-rates"(api) {
    await api.call("GET /api/console/own-rates");
  },
  async "/api/stats"(api) {
    assert.equal((await api.call("GET /api/stats")).records.highest.flight.ident, "XAA42");
    const { first_seen } = await api.call("GET /api/airframes/{icao_hex}", { id: ICAO_HEX });
    assert.equal((await api.call(`GET /api/today?at=${first_seen}`)).first_sightings.length, 1);
    const [{ name: id }] = (await api.call("GET /api/stations")).stations;
    const { timestamp } = await api.call("POST /api/stations/{name}/changes", {
      id,
      body: { note: "New cable" },
    });
    // In a fleet, the archiver asks the receiver for the rates.
    await untilReply(api, "GET /api/stations/{name}/reception", ({ rates }) => rates?.times.length > 0, {
      id,
    });
    await api.call("GET /api/stations/{name}/comparison", { id });
    await api.call("DELETE /api/stations/{name}/changes/{timestamp}", { id: [id, timestamp] });
    for (const path of ["airfields", "movements", "movements?format=csv"]) await api.call(`GET /api/${path}`);
    await api.call("GET /api/airfields/{airport}", { id: "XWS" });
  },
  async "/api/set-aside"(api) {
    const [{ id }] = (await api.call("GET /api/set-aside")).messages;
    await api.call("GET /api/set-aside/{id}", { id });
    await api.call("POST /api/set-aside/retry", { body: { id } });
    await api.call("DELETE /api/set-aside/{id}", { id });
  },
  async "/api/alerts"(api) {
    await api.call("POST /api/alerts/test");
    assert((await api.call("GET /api/alerts")).alerts.length > 0);
  },
  async "/api/aircraft/live"(api) {
    assert((await api.call("GET /api/aircraft/live")).aircraft[0].operator);
    await api.call("GET /api/aircraft/live/{icao_hex}", { id: ICAO_HEX });
    await api.call("GET /api/console/own-paths");
    await api.call("GET /api/console/own-trails");
  },
  async "/api/reference"(api) {
    await api.call("POST /api/reference/download", { body: { kinds: ["watchlist"] } });
    await untilReply(api, "GET /api/reference", ({ downloads }) => downloads.some(({ at }) => at));
    await api.call(`GET /api/aircraft?icao_hex=${ICAO_HEX}`);
    await api.call("GET /api/operators/{designator}", { id: "XAA" });
    await api.call("GET /api/airports/{code}", { id: "XWS" });
    await api.call("GET /api/routes/{ident}", { id: "XAA42" });
  },
  async "/api/rules"(api) {
    const items = { areas: { identifier: "one", fill: "#f00", geometry: SQUARE }, rules: RULE };
    for (const [kind, item] of Object.entries(items)) {
      const sent = { id: "one", body: { ...item, identifier: "one" } };
      await api.call(`POST /api/${kind}`, sent);
      await api.call(`PUT /api/${kind}/{identifier}`, sent);
      await api.call(`GET /api/${kind}/{identifier}`, { id: "one" });
      await api.call(`GET /api/${kind}`);
      await api.call(`POST /api/${kind}/import`, { body: await api.call(`GET /api/export/${kind}`) });
      await api.call(`DELETE /api/${kind}/{identifier}`, { id: "one" });
    }
  },
  async "/api/flights"(api) {
    const [{ _id: id, last_message }] = (await api.call("GET /api/flights")).flights;
    assert((await api.call("GET /api/flights/{id}", { id })).positions.length > 0);
    for (const format of ["json", "geojson", "kml", "csv"]) {
      await api.call(`GET /api/flights/{id}/export?format=${format}`, { id });
    }
    const place = `near=${HOME.latitude},${HOME.longitude}&radius_m=500000`;
    await api.call("PUT /api/flights/{id}/note", { id, body: { starred: true, note: "Low" } });
    await api.call(`GET /api/flights/{id}/closest?${place}`, { id });
    await api.call(`GET /api/flights?${place}&format=csv`);
    for (const path of ["flights", "sky"]) {
      await untilReply(api, `GET /api/${path}?${place}`, ({ flights }) => flights.length === 2);
    }
    assert((await api.call("GET /api/heatmap")).cells.length > 0);
    assert((await api.call(`GET /api/overflights?${place}`)).nearest.length > 0);
    await api.call(`POST /api/loud?${place}&at=${last_message}`);
    const { matches } = await api.call("POST /api/rules/dry-run", { body: { rule: { conditions: [HIGH] } } });
    assert.equal(matches.length, 1);
  },
  async "/relays"(api) {
    await api.call("POST /messages", { body: { topic: "notes", messages: [1] } });
    for (const query of ["", "?topic=notes", "?detail=true", "?since=0"]) {
      await api.call(`GET /references${query}`);
    }
    await api.call("POST /references/drop", { body: { indices: ["unknown"] } });
    for (const pool of ["/stores", "/relays"]) {
      await api.call(`POST ${pool}`, { body: { instance_id: "gone", port: freePort() } });
      await api.call(`GET ${pool}`);
      await api.call("GET /api/status");
      await api.call(`DELETE ${pool}/{instance_id}`, { id: "gone" });
    }
  },
  async "/availability"(api) {
    const body = await api.call("POST /messages", {
      body: { topic: "notes", messages: [{ text: "Hello" }] },
    });
    await api.call("GET /messages/{index}", { id: body.indices[0] });
    await api.call("POST /messages/fetch", { body });
    await api.call("POST /messages/remove", { body });
    await api.call("GET /references");
    await api.call("GET /availability");
  },
};

async function loadReference(env, dataDir) {
  const state = await openSharedState(settingsFrom(env), dataDir);
  await loadText(state, "aircraft", `${ICAO_HEX};EI-XAA;B738;00;BOEING 737-800;;;\n`);
  await loadText(state, "operators", AIRLINES);
  await loadText(state, "airports", AIRPORTS);
  await loadText(state, "routes", ROUTES);
  await state.close();
}

/** A data folder in which one message is set aside. */
async function usedFolder() {
  const role = bareRole("receiver");
  new SetAside(role).add("unknown", new Uint8Array([1]), "it is junk");
  await role.cleanUp();
  return role.dataDir;
}

testWith(["rabbitmq", "redis"], "every reply of every role is as its openapi.json says", async (t) => {
  await using all = new AsyncDisposableStack();
  const [broker, redis] = await Promise.all([
    startRabbitMq().then((server) => all.use(server)),
    startRedis().then((server) => all.use(server)),
  ]);
  const common = {
    ...QUICK_POOL,
    ADMIN_TOKEN: TOKEN,
    HEARTBEAT_SECONDS: 1,
    WEBHOOK_URLS: all.use(listenToWebhooks()).url,
    REFERENCE_MIRROR: all.use(startMirror()).url,
    RULE_NOTIFICATION_MAX_LAG_SECONDS: 1e9,
  };
  const run = async (name, env = {}, args = []) => {
    const DATA_DIR = await usedFolder();
    if (name === "start" || name === "processor") await loadReference(env, DATA_DIR);
    return all.use(new RoleProcess(name, { ...common, ...env, DATA_DIR }, args));
  };
  const [ownFeed, fleetFeed] = [all.use(new TestFeed()), all.use(new TestFeed())];
  const servers = { ...broker.env, ...redis.env };
  const start = await run("start", ownFeed.env);
  const relay = await run("relay", servers);
  const receiver = await run("receiver", { ...servers, ...fleetFeed.env });
  const processor = await run("processor", { ...servers, MESSAGE_PROCESSOR_ID: 1 });
  const archiver = await run("archiver", servers);
  const fleet = [
    relay,
    receiver,
    processor,
    archiver,
    await run("store", { ...servers, RELAY_URLS: relay.url }),
    await run("bridge", { ...servers, RELAY_URLS: relay.url }),
    await run("agent", servers, ["--root", tempFolder()]),
  ];

  for (
    const [feed, ...stages] of [[ownFeed, start, start, start], [fleetFeed, receiver, processor, archiver]]
  ) {
    for (const role of stages) await role.serving();
    await stages[1].ready();
    await stages[1].json("/api/rules", "POST", RULE);
    await feed.send(stages[0], asFrames(FRAMES));
    await stages[1].untilStatus("two alerts", ({ counters }) => counters.alerts_sent >= 2);
    await stages[2].untilStatus("a flight", ({ counters }) => counters.flights_archived === 1);
  }
  for (const role of fleet) {
    await role.child.until("the status of the whole fleet", async () => {
      const { instances } = await role.json("/api/fleet");
      return instances.filter(({ status }) => status).length === fleet.length;
    });
  }

  await t.step("a receiver answers about a place from the archiver, which asks the processor", async () => {
    const path = `/api/flights?near=${HOME.latitude},${HOME.longitude}`;
    const isWhole = (text) => text.trim().split("\n").length === 3;
    await until(
      "both flights",
      async () => isWhole(await (await receiver.fetch(`${path}&format=csv`)).text()),
    );
    await until("no warning", async () => !(await receiver.json(path)).warning);
    const { flights } = await receiver.json(path);
    assert.deepEqual(flights.map(({ in_progress }) => in_progress), [true, undefined]);
    const remark = await receiver.json(`/api/flights/${flights[0]._id}/note`, "PUT", { starred: true });
    assert.deepEqual(remark, { starred: true, note: "" });
    assert.equal((await receiver.json("/api/stats")).flights, 1);
    assert.equal((await receiver.json("/api/runways?airport=XWS")).airfields.length, 1);
  });

  const tested = [];
  let roleNames;
  for (const role of [start, ...fleet]) {
    await t.step(role.role, async () => {
      await role.child.until("readiness", () => role.json("/readyz"));
      const api = await DescribedApi.of(role);
      for (const [path, calls] of Object.entries(CALLS)) if (api.has(path)) await calls(api, role);
      assert.deepEqual(api.uncalled(), [], "add a call for each of these to CALLS");
      tested.push((await role.status()).role);
      roleNames = api.document.components.schemas.RoleName.enum;
    });
  }
  assert.deepEqual(tested.sort(), roleNames.sort());
});
