/** What `start` shows, and whom it tells, when its archive or a feed is at fault. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { FeedServer } from "../../lib/feeds/server.ts";
import { createWriter } from "../../lib/feeds/writers.ts";
import { identification } from "../../lib/simulator/encode.ts";
import { listenToWebhooks } from "../lib/alerts/listeners.ts";
import { asFrames, flying } from "../lib/tracking/sky.ts";
import { TestFeed } from "../support/fleet.ts";
import { startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";
import { startBrowser, visit } from "./browser.ts";
import { QUICK_HEALTH, startBusyFeed } from "./watched_fleet.ts";

const browser = shared(startBrowser);

testWith(["chromium"], "a file in the archive's place is shown, fails /readyz and is told once", async () => {
  await using feed = startBusyFeed();
  await using hooks = listenToWebhooks((path) =>
    path === "/picky" ? new Response(null, { status: 400 }) : undefined
  );
  const env = {
    ...QUICK_HEALTH,
    ...feed.env,
    STALL_SECONDS: 8,
    WEBHOOK_URLS: `${hooks.url}/good,${hooks.url}/picky`,
  };
  await using role = await startRole("start", env);
  await using tab = await visit(await browser(), `${role.url}/#/alerts`);
  await tab.sees("Not tried yet", "Destinations");
  await tab.follow("Overview");
  await role.untilStatus("flights in the archive", ({ rates }) => rates.flights_archived > 0);
  await tab.sees("Healthy");

  const flights = join(role.dataDir, "archive", "flights");
  // The archiver makes the folder again if it writes between these two steps.
  await until("the file", () => {
    Deno.removeSync(flights, { recursive: true });
    Deno.writeTextFileSync(flights, "");
    return true;
  });
  await tab.sees(/Archive folder unavailable for .*; \d+ flights? safe on disk/, "Problems");
  await tab.sees(/Cannot (read|write to) .*archive/, "Problems");
  await tab.sees("Backlogged", "Backlog");
  await tab.sees(/^flights on disk/, "Backlog");
  assert.match(await tab.page.locator(".pipeline").innerText(), /\s0\s+flights\/h\s+Archive\s+Unavailable/);
  const response = await role.fetch("/readyz");
  assert.deepEqual([response.status, await response.json()], [503, {
    detail: "unavailable: Archive folder",
  }]);
  const outage = async () => (await role.status()).dependencies.find(({ name }) => name === "Archive folder");
  const { since } = await outage();

  const kinds = () => hooks.on("/good").map(({ text }) => JSON.parse(text).kind);
  await role.untilStatus(
    "both deliveries",
    ({ counters }) => counters.alerts_sent + counters.alerts_dropped === 2,
  );
  assert.match(JSON.parse(hooks.on("/good")[0].text).problems[0].title, /^Archive folder unavailable/);
  assert.equal((await outage()).since, since, "the time runs on through the retries");
  await role.restart();
  await role.untilStatus(
    "the stall to be seen again",
    ({ stalls }) => stalls.some(({ held_back }) => !held_back),
  );
  await tab.follow("Alerts");
  await tab.sees(/^Sent to Webhook 1/, "Recent alerts");
  await tab.sees(/^Refused by Webhook 2/, "Recent alerts");
  assert.deepEqual(kinds(), ["archiving_stalled"]);

  Deno.removeSync(flights);
  await until("the second alert", () => kinds().length > 1);
  assert.deepEqual(kinds(), ["archiving_stalled", "archiving_resumed"]);
  assert.deepEqual(await role.json("/readyz"), { status: "ok" });
  tab.assertClean(/Failed to load resource/);
});

testWith(
  ["chromium"],
  "one flight that is held back fails /readyz and is told, while the others pass",
  async () => {
    await using busy = startBusyFeed();
    await using old = new TestFeed();
    await using hooks = listenToWebhooks();
    const DATA_DIR = tempFolder();
    const month = join(DATA_DIR, "archive", "flights", "2026", "03");
    Deno.mkdirSync(dirname(month), { recursive: true });
    Deno.writeTextFileSync(month, "");
    const RECEIVER_SOURCES = `${busy.env.RECEIVER_SOURCES},${old.env.RECEIVER_SOURCES}`;
    const env = { ...QUICK_HEALTH, ...old.env, RECEIVER_SOURCES, DATA_DIR, WEBHOOK_URLS: hooks.url };
    await using role = await startRole("start", env);
    await using tab = await visit(await browser(), `${role.url}/#/overview`);
    await old.send(role, asFrames(flying(0, 5)));
    await tab.sees(/^Archiving has failed for .* for 1 flight, safe on disk/, "Problems");
    await tab.sees(/Cannot read .*archive\/flights\/2026\/03/, "Problems");
    const before = (await role.status()).counters.flights_archived;
    await role.untilStatus("other flights", ({ counters }) => counters.flights_archived > before + 3);
    const response = await role.fetch("/readyz");
    await response.body.cancel();
    assert.equal(response.status, 503);
    await until(
      "the alert",
      () => hooks.on("/").some(({ text }) => JSON.parse(text).kind === "archiving_stalled"),
    );

    Deno.removeSync(month);
    await role.child.until("it to be ready", () => role.json("/readyz"));
    tab.assertClean();
  },
);

testWith(
  ["chromium"],
  "a feed of bad frames, one of junk and one that closes each get advice, and fail no /readyz",
  async () => {
    const [damaged, junk] = [new FeedServer(0), new FeedServer(0)];
    const closing = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const closed = Array.fromAsync(closing, (connection) => connection.close());
    const writer = createWriter("beast", { timeRecords: false });
    const frame = identification(0x400001, "TEST1");
    frame[13] ^= 0xff;
    const timer = setInterval(() => {
      for (const one of asFrames([[0, frame], [0, frame], [0, frame]])) writer.write(one);
      damaged.send(writer.take());
      junk.send(new Uint8Array(9_000).fill(0xfe));
    }, 100);
    await using stack = new AsyncDisposableStack();
    stack.defer(async () => {
      clearInterval(timer);
      closing.close();
      await Promise.all([damaged.close(), junk.close(), closed]);
    });
    const sources = [damaged.port, junk.port, closing.addr.port].map((port) => `127.0.0.1:${port}:1090`);
    await using role = await startRole("start", { ...QUICK_HEALTH, RECEIVER_SOURCES: sources.join() });
    await using tab = await visit(await browser(), `${role.url}/#/overview`);
    await tab.sees(/Every frame fails its CRC.*RECEIVER_SOURCES/, "Problems");
    await tab.sees(/What arrives is not frames.*RECEIVER_SOURCES/, "Problems");
    await tab.sees(/closed the connection; it sent no frame.*RECEIVER_SOURCES/, "Problems");
    await tab.sees("0 of 3 in order", "Pipeline");
    assert.doesNotMatch(await tab.page.getByRole("region", { name: "Feeds" }).innerText(), /Connected/);
    assert.equal((await role.status()).health.state, "failing");
    assert.deepEqual(await role.json("/readyz"), { status: "ok" });
    tab.assertClean();
  },
);
