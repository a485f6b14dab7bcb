/** Delivery to a real ntfy server, and what happens at a destination's limits. */
import assert from "node:assert/strict";
import { Dispatcher } from "../../../lib/alerts/dispatcher.ts";
import { refusalOf } from "../../../lib/alerts/refusals.ts";
import { Zone } from "../../../lib/protocol/zone.ts";
import { Ntfy } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { bareRole } from "../rules/fixtures.ts";
import { listenToWebhooks } from "./listeners.ts";
import { alertOf } from "./samples.ts";

const calm = (id, more = {}) => alertOf(id, { name: id }, { squawk: "4521", ...more });
const destinationOf = (role) => role.status().detail.alerts.destinations[0];
const untilRefused = (role) => until("a refusal", () => destinationOf(role).detail);
const untilSent = (role, count) =>
  until("the deliveries", () => role.status().counters.alerts_sent === count);

testWith(
  ["ntfy"],
  "ntfy passes on the title in any script, the priority and the link, for the right token",
  async () => {
    await using ntfy = new Ntfy();
    const token = await ntfy.requireToken();
    await ntfy.start();
    const NTFY_URLS = `${ntfy.url}/sky`;
    await using role = bareRole("processor", { NTFY_URLS });
    const url = "https://home.example/sky/#/map/400F99?flight=1";
    const names = ["Plain", "Köln, низко, 低空, منخفض 🚁", "=?UTF-8?B?eA==?=", "🚁".repeat(140)];
    for (const name of names) Dispatcher.of(role).raise(calm(name, { url }));
    assert.match(await untilRefused(role), /does not allow posts to this topic.*Set NTFY_TOKEN/);

    await role.changeSettings(settingsFrom({ NTFY_URLS, NTFY_TOKEN: `tk_${"x".repeat(29)}` }));
    assert.match(await untilRefused(role), /does not accept the token.*Check NTFY_TOKEN/);
    Dispatcher.of(role).raise(alertOf("mayday"));
    assert.deepEqual(await ntfy.messages("sky"), []);

    await role.changeSettings(settingsFrom({ NTFY_URLS, NTFY_TOKEN: token }));
    await untilSent(role, 5);
    const [emergency, ...others] = await ntfy.messages("sky");
    assert.deepEqual([emergency.title, emergency.priority, emergency.tags], ["Low: BAW3AK", 5, [
      "rotating_light",
    ]]);
    assert.deepEqual(
      others.map(({ title, priority = 3, click }) => [title, priority, click]),
      names.map((name) => [`${name}: BAW3AK`, 3, url]),
    );
    assert.equal(
      others[0].message,
      `G-DBCJ\n2,500 ft, descending, 180 kt, heading 270°, squawk 4521\nat 51.5000, -0.2500\n${url}`,
    );
  },
);

testWith(
  ["ntfy"],
  "ntfy's daily limit is explained and waited out, and an emergency goes first after it",
  async () => {
    await using ntfy = await new Ntfy(["visitor-message-daily-limit: 2", "log-level: debug"]).start();
    const env = { NTFY_URLS: `${ntfy.url}/sky`, TIMEZONE: "Asia/Tokyo" };
    await using role = bareRole("processor", env);
    const dispatcher = Dispatcher.of(role);
    for (const id of ["a", "b"]) dispatcher.raise(calm(id));
    await untilSent(role, 2);
    dispatcher.raise(calm("lapses", { alerted_at: new Date(Date.now() - 3_598_000).toISOString() }));
    assert.match(
      await untilRefused(role),
      /^the daily limit of messages is used up\. The limit ends at midnight UTC, which is 09:00 in Asia\/Tokyo\. .*cool-down.*visitor-message-daily-limit/,
    );
    dispatcher.raise(calm("waits"));
    await until("an expiry", () => destinationOf(role).dropped === 1);
    dispatcher.raise(alertOf("mayday"));
    const { alerts } = (await role.call("GET", "/api/alerts")).body;
    assert.deepEqual(alerts.map(({ deliveries }) => deliveries[0].fate), [
      "waiting",
      "waiting",
      "expired",
      "sent",
      "sent",
    ]);
    assert.match(
      alerts[2].deliveries[0].detail,
      /ALERT_MAX_WAIT_SECONDS.*daily limit of messages is used up/,
    );
    assert.equal(ntfy.child.output.match(/ntfy error 42908/g).length, 1);

    // A restart resets ntfy's counts as midnight does, and new settings end the pause.
    await ntfy.restart();
    await role.changeSettings(settingsFrom({ ...env, UNITS: "metric" }));
    await untilSent(role, 4);
    assert.deepEqual((await ntfy.messages("sky")).map(({ title }) => title), [
      "Low: BAW3AK",
      "waits: BAW3AK",
    ]);
    assert.equal(destinationOf(role).detail, null);
  },
);

testWith(["ntfy"], "ntfy's limit on the rate is not taken for its daily limit", async () => {
  await using ntfy = await new Ntfy(["visitor-request-limit-burst: 1"]).start();
  await using role = bareRole("processor", { NTFY_URLS: `${ntfy.url}/sky` });
  for (const id of ["a", "b"]) Dispatcher.of(role).raise(calm(id));
  assert.match(
    await untilRefused(role),
    /^the destination limits the rate of messages\. Alerts go on after a pause of 1\d s/,
  );
  assert.equal(destinationOf(role).waiting, 1);
});

testWith([], "an emergency that comes during a pause goes first after it", async () => {
  for (
    const [status, headers, order] of [
      [429, { "retry-after": "0.3" }, "a,mayday,a,b"],
      [200, { "x-ratelimit-remaining": "0", "x-ratelimit-reset-after": "0.3" }, "a,mayday,b"],
    ]
  ) {
    await using hooks = listenToWebhooks((_path, count) => {
      if (count > 1) return;
      Dispatcher.of(role).raise(alertOf("mayday"));
      return new Response(null, { status, headers });
    });
    await using role = bareRole("processor", { WEBHOOK_URLS: hooks.url });
    for (const id of ["a", "b"]) Dispatcher.of(role).raise(calm(id));
    await untilSent(role, 3);
    assert.equal(hooks.on("/").map(({ text }) => JSON.parse(text).alert_id).join(), order);
  }
});

testWith([], "a limit that is over is no longer shown, although its alerts have expired", async () => {
  await using hooks = listenToWebhooks(() =>
    new Response(null, { status: 429, headers: { "retry-after": "1" } })
  );
  await using role = bareRole("processor", { WEBHOOK_URLS: hooks.url, ALERT_MAX_WAIT_SECONDS: 1 });
  Dispatcher.of(role).raise(calm("a"));
  await untilRefused(role);
  await until("the limit's end", () => destinationOf(role).available);
  assert.deepEqual([destinationOf(role).dropped, hooks.on("/").length], [1, 1]);
});

Deno.test("a pause lasts until the limit ends by the server's clock, and an hour at most", () => {
  const refusal = (kind, headers, text = "", status = 429) =>
    refusalOf({ status, headers: new Headers(headers), text }, {
      ...{ kind, hostname: "ntfy.sh", zone: new Zone("UTC") },
      ...{ nowMs: Date.parse("2026-03-02T00:10Z"), backoffMs: 15_000 },
    });
  const [date, daily] = ["Sun, 01 Mar 2026 23:58:00 GMT", '{"code":42908}'];
  assert.equal(refusal("ntfy", { date }, daily).waitMs, 125_000);
  assert.equal(refusal("ntfy", {}, daily).waitMs, 3_600_000);
  assert.match(refusal("ntfy", {}, daily).message, /250 for each address.*midnight UTC\. .*NTFY_TOKEN/);
  assert.match(refusal("ntfy", {}, '{"code":42909}').message, /Check NTFY_TOKEN/);
  assert.equal(refusal("ntfy", {}, "<html>").waitMs, 15_000);
  assert.equal(refusal("webhook", { date, "retry-after": "Sun, 01 Mar 2026 23:59:00 GMT" }).waitMs, 60_000);
  const banned = refusal("discord", { "retry-after": "7200" });
  assert.equal(banned.waitMs, 3_600_000);
  assert.match(banned.message, /asks for a pause of 2 h/);
  const deleted = refusal("discord", {}, "", 404);
  assert.equal(deleted.waitMs, 3_600_000);
  assert.match(deleted.message, /the webhook was deleted.*DISCORD_WEBHOOK_URLS/);
  assert.equal(refusal("webhook", {}, "", 404).waitMs, undefined);
});
