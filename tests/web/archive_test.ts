/** What the console shows of an archive under a limit, and of the flights that have lost their detail. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import { barometricCurve } from "../../web/history/curves.ts";
import { trackOf } from "../../web/map/trails.ts";
import { after, NOON_US, sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { runCommand, startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { startBrowser, visit } from "./browser.ts";

const DAY_SECONDS = 86_400;
const browser = shared(startBrowser);

/** A straight, level flight of ten minutes, which goes unheard from 300 s to 400 s. */
function flightOf(daysAgo: number): FlightRecord {
  const start = (Math.floor(Date.now() / 1000 / DAY_SECONDS) - daysAgo + 0.5) * DAY_SECONDS - NOON_US / 1e6;
  const seconds = Array.from({ length: 121 }, (_, at) => 5 * at).filter((at) => at <= 300 || at >= 400);
  return sampleFlight(`ago-${daysAgo}`, start, {
    ident: `XAA${daysAgo}`,
    positions: seconds.map((at) => ({
      timestamp: after(start + at),
      latitude: 51 + at / 1000,
      longitude: -1,
      altitude: 9000,
    })),
    velocities: seconds.map((at) => ({
      timestamp: after(start + at),
      velocity: 216,
      heading: 0,
      vertical_speed: 0,
    })),
  });
}

const dateOf = (flight: FlightRecord) => flight.first_message.slice(0, 10);

testWith(
  ["chromium"],
  "an empty archive shows what is not known yet, and that nothing is thinned",
  async () => {
    await using role = await startRole("start");
    await using tab = await visit(await browser(), `${role.url}/#/overview`);
    for (
      const text of [
        "No flights yet",
        "Not known yet",
        /three days after recording begins/,
        /Nothing is ever thinned/,
      ]
    ) {
      await tab.sees(text, "Archive");
    }
    await tab.sees("Not known yet", "This instance");
    assert.equal(await tab.page.getByRole("cell", { name: "Not known", exact: true }).count(), 3);
    assert.doesNotMatch(
      await (await role.fetch("/metrics")).text(),
      /archive_(bytes_per_day|disk_days_left|oldest)/,
    );
    tab.assertClean();
  },
);

testWith(
  ["chromium"],
  "a thinned archive shows its limits and problems, and explains its outlines",
  async () => {
    const env = { DATA_DIR: tempFolder(), ARCHIVE_DETAIL_DAYS: 5 };
    // The days lie well clear of the limit, in case midnight passes.
    const [old, whole, newest] = [8, 3, 1].map(flightOf);
    const objects = new FolderStore(join(env.DATA_DIR, "archive"));
    for (const flight of [old, whole, newest]) await store(objects, flight);
    for (const command of ["reindex", "compact"]) {
      const { code, stderr } = await runCommand([command], { env });
      assert.equal(code, 0, stderr);
    }
    await using role = await startRole("start", env);
    await using tab = await visit(await browser(), `${role.url}/#/overview`);
    await tab.sees(/After 5 days, only outlines are kept/, "Archive");
    const factOf = (card: string, label: string) =>
      tab.page.getByRole("region", { name: card, exact: true }).locator(`dt:text-is("${label}") + dd`)
        .innerText();
    assert.equal(await factOf("Archive", "Oldest day"), dateOf(old));
    assert.equal(await factOf("Archive", "Oldest day in full detail"), dateOf(whole));
    await tab.sees("Disk lasts", "This instance");
    const [lasts, basis] = (await factOf("Archive", "Disk lasts")).split("\n");
    assert.equal(await factOf("This instance", "Disk lasts"), lasts);
    assert.match(basis, /^By the /);
    assert.match(
      await (await role.fetch("/metrics")).text(),
      /^skyfollower_archive_bytes\{form="outlines"\} [1-9]/m,
    );

    await tab.follow("History");
    await tab.sees("XAA8", "Flights");
    assert.match(
      (await tab.page.getByRole("row").filter({ hasText: "outline" }).allInnerTexts()).join("|"),
      /^XAA8[^|]*$/,
    );
    await tab.follow("XAA8");
    await tab.sees("Only the outline of this flight is left");
    await tab.sees("Points in the outline", "Details");
    assert.deepEqual(await tab.page.locator(".cards h2").allInnerTexts(), ["Altitude"]);
    const outline = await role.json<FlightRecord>("/api/flights/ago-8");
    assert.equal(outline.positions.length, 11);
    assert.deepEqual(trackOf(outline.positions).flatMap(({ leg }, at) => leg ? [[at, leg]] : []), [[
      6,
      "unheard",
    ]]);
    const altitudeAt = (seconds: number) =>
      barometricCurve(outline).at(Date.parse(old.first_message) * 1000 + seconds * 1e6);
    assert.deepEqual([30, 290, 350, 430].map(altitudeAt), [9000, 9000, undefined, 9000]);

    const rule = {
      identifier: "low",
      name: "Low",
      enabled: true,
      conditions: [{ type: "altitude", operator: "maximum", value: 10_000 }],
    };
    await role.json("/api/rules", "POST", rule);
    await tab.page.goto(`${role.url}/#/rules/low`);
    await tab.press("Run");
    await tab.sees(/Only the outline is left of 1 of the flights that were tried/, "Dry run");
    tab.assertClean();

    await role.stop();
    await using cramped = await startRole("start", { ...env, ARCHIVE_MAX_BYTES: "1KB" });
    await using second = await visit(await browser(), `${cramped.url}/#/overview`);
    await second.sees(/The archive stays above ARCHIVE_MAX_BYTES/, "Archive");
    await second.sees(/Above 1.0 kB, the oldest records go/, "Archive");
    second.assertClean();
  },
);
