/** The logbook in the console: today, statistics, airframes, reception and airfields. */
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import { aircraftRow } from "../../lib/protocol/console.ts";
import { RateHistory } from "../../lib/statistics/rate_history.ts";
import { store } from "../lib/archive/sample_flights.ts";
import { startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";
import {
  assertFits,
  goTo,
  rowsOf,
  startBrowser,
  textsOf,
  type Visit,
  visitWithoutCoasts,
} from "./browser.ts";
import { BLIND_FROM_DAY, dateOf, FLIGHTS, MARKUP, PER_DAY, ROOF, ZONE } from "./logbook_flights.ts";

const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true };

const browser = shared(startBrowser);
const station = shared(async () => {
  const DATA_DIR = tempFolder();
  const objects = new FolderStore(join(DATA_DIR, "archive"));
  for (let at = 0; at < FLIGHTS.length; at += 100) {
    await Promise.all(FLIGHTS.slice(at, at + 100).map((flight) => store(objects, flight)));
  }
  const rates = new RateHistory(DATA_DIR);
  const quarters = Array.from({ length: 96 * 6 }, (_, quarter) => Date.now() / 1000 - 900 * (quarter + 1));
  rates.add(
    quarters.map((atSeconds) => ({ atSeconds, seconds: 900, frames: 360_000, rejected: 450, aircraft: 2 })),
  );
  rates.close();
  const place = { LATITUDE: ROOF.latitude, LONGITUDE: ROOF.longitude, TIMEZONE: ZONE };
  const role = await startRole("start", { DATA_DIR, RECEIVER_NAME: "roof", ...place });
  await role.child.until("the flights to be counted", async () => {
    const { flights, warning } = await role.json("/api/stats");
    return flights === FLIGHTS.length && !warning;
  });
  return role;
});

async function open(place: string, options = {}) {
  const [chromium, { url }] = await Promise.all([browser(), station()]);
  return visitWithoutCoasts(chromium, url, place, options);
}

const card = ({ page }: Visit, name: string) => page.getByRole("region", { name, exact: true });
const figure = (tab: Visit, name: string) => card(tab, name).locator(".figure a");

/** Follows a link to the history, which must list so many flights. */
async function assertLists(tab: Visit, link: Locator, flights: number, inSearch = async () => {}) {
  await link.click();
  await tab.page.waitForURL(/#\/history\?/);
  const total = await card(tab, "Flights").locator("header [role=status]").innerText();
  assert.equal(/([\d,]+) flights?$/.exec(total)![1], flights.toLocaleString("en"), tab.page.url());
  await inSearch();
  await tab.page.goBack();
}

function live(ident: string, northNm: number | null, altitude: number, changes = {}) {
  const now = new Date().toISOString();
  const place = { latitude: northNm && ROOF.latitude + northNm / 60, longitude: northNm && ROOF.longitude };
  const motion = { altitude, on_ground: false, velocity: 200, heading: 90, vertical_speed: 0 };
  const times = { last_message: now, position_at: northNm && now };
  return aircraftRow({ ...FLIGHTS[1], icao_hex: ident, ident, ...place, ...motion, ...times, ...changes });
}

testWith(
  ["chromium"],
  "start opens on Today, which has the sky, the day and the health on a phone",
  async () => {
    await using tab = await open("", PHONE);
    const { page } = tab;
    const aircraft = [
      live("FAR", 20, 9_000, { squawk: "7600" }),
      live("HIGH", -4, 36_000, { altitude_msl: 36_500 }),
      live("LOW", 2, 0, { altitude: null, altitude_msl: 1_000 }),
      live("PARKED", 0.1, 0, { on_ground: true }),
      live("SILENT", 0.2, 1_000, { position_at: new Date(Date.now() - 120_000).toISOString() }),
      live("UNSEEN", null, 1_000),
    ];
    await page.route(
      /api\/console\/aircraft$/,
      (route) => route.fulfill({ json: { aircraft, total: 6, missing: [] } }),
    );
    await page.reload();
    await tab.sees("Overhead now: HIGH.");
    assert.deepEqual(await rowsOf(page, "Overhead and nearest"), [
      "HIGH Overhead B738 · G-AA1 4.0 NM south 36,500 ft above sea level",
      "LOW B738 · G-AA1 2.0 NM north 1,000 ft above sea level",
      "FAR Emergency B738 · G-AA1 20.0 NM north ≈9,000 ft pressure altitude",
    ]);
    await tab.sees("Emergency in progress");
    await tab.sees(`${PER_DAY + 2 + 6} so far, usually ${PER_DAY} by now`, "Against the usual");
    await tab.sees("As usual", "Against the usual");
    assert.deepEqual(await rowsOf(page, "First sightings"), [`G-RARE SPIT · ${MARKUP} RARE1 07:00`]);
    assert.deepEqual(await rowsOf(page, "Rare types"), ["SPIT RARE1 None 07:00"]);
    assert.deepEqual(await rowsOf(page, "Emergencies"), [
      "FAR B738 Squawk 7600 Now",
      "SICK1 Squawk 7700, medical 08:00",
    ]);
    await tab.sees("107.9 NM", "Best range");
    await page.getByLabel("07:00 to 08:00: 1 flight, usually 0").waitFor();
    await page.getByLabel("23:00: still to come, usually 0").waitFor();
    assert.equal(await page.locator("main img").count(), 0);

    const vitals = page.getByRole("link", { name: /^Queue/ });
    const problem = card(tab, "Problems").getByText(/No feed from/);
    assert.deepEqual(await textsOf(vitals), ["Queue 0 Backlog 0 Clear Broker Built in Processors ID 1"]);
    assert((await vitals.boundingBox())!.height < 60, "one row");
    for (const part of [vitals, problem, page.getByRole("link", { name: "Station", exact: true })]) {
      const { y, height } = (await part.boundingBox())!;
      assert(y + height < PHONE.viewport.height);
    }
    await assertFits(tab);
    await assertLists(tab, figure(tab, "Flights today"), PER_DAY + 2);
    await assertLists(tab, page.getByRole("link", { name: "1 never seen before" }), 1);
    await vitals.tap();
    await tab.sees("Archive", "Pipeline");
    assert.match(page.url(), /#\/overview$/);
    tab.assertClean();
  },
);

testWith(["chromium"], "each figure of the statistics leads to a search with that very total", async () => {
  await using tab = await open("statistics");
  const { page } = tab;
  await tab.follow("7 days");
  await page.waitForURL(/#\/statistics\?period=7d$/);
  await page.reload();
  await tab.press("Dates");
  await page.getByLabel("From", { exact: true }).fill(`${dateOf(-3)} 02:00`);
  await page.getByLabel("To", { exact: true }).fill("soon");
  await tab.press("Show");
  await tab.sees("Please correct “To”");
  await page.getByLabel("To", { exact: true }).fill(dateOf(0));
  await tab.press("Show");

  // Each flight lasts for longer than the step to the next, so a search that took any overlap would find more.
  const begun = FLIGHTS.filter(({ local }) => local >= `${dateOf(-3)} 02:00`);
  const link = (name: string | RegExp) => page.getByRole("link", { name });
  const busiest = link(new RegExp(`: ${PER_DAY + 2} flights, \\d+ aircraft, 1 new$`));
  const cases: [Locator, (flight) => boolean][] = [
    [figure(tab, "Flights"), () => true],
    [figure(tab, "New aircraft"), ({ ident }) => ident === "RARE1"],
    [busiest, ({ local }) => local.startsWith(dateOf(0))],
    [card(tab, "Calendar").getByRole("link").first(), ({ local }) => local.startsWith(dateOf(-3))],
    [link(/^02:00 to 03:00/), ({ local }) => local.slice(11, 13) === "02"],
    [link("A320"), ({ aircraft }) => aircraft.type_designator === "A320"],
    [link("British Airways"), ({ operator }) => operator?.airline_designator === "BAW"],
    [link("Côte d'Ivoire"), ({ aircraft }) => aircraft.country === "Côte d'Ivoire"],
    [link("LFBO → EGLL"), ({ origin }) => origin === "LFBO"],
  ];
  for (const [link, fits] of cases) {
    const flights = begun.filter(fits).length;
    const shown = await link.evaluate((one) => one.ariaLabel ?? (one.closest("tr") ?? one).innerText);
    assert.match(shown, new RegExp(`(^|\\s)${flights}(\\s|$)`));
    await assertLists(tab, link, flights);
  }
  await link("British Airways").click();
  assert.equal(await page.getByLabel("Airline designator").inputValue(), "BAW");
  await page.getByLabel("Airline designator").fill("");
  await tab.press("Search");
  await tab.sees(`of ${begun.length} flights`, "Flights");
  await page.goBack();
  await page.goBack();
  await tab.sees(`1 to ${PER_DAY + 2} flights a day`, "Calendar");
  const shades = await card(tab, "Calendar").getByRole("link").evaluateAll((all) =>
    all.map((one) => one.classList[0])
  );
  assert.deepEqual(shades, ["shade-2", "shade-5", "shade-5", "shade-5"], "20, 60, 60 and 62 flights");
  await tab.sees(`Flight began ${dateOf(0)} 07:00`, "Fastest over the ground");
  await tab.sees("520 kt", "Fastest over the ground");
  await figure(tab, "Fastest over the ground").click();
  await tab.sees("520 kt", "Details");
  await page.goBack();

  await card(tab, "By hour of the day").getByRole("group").focus();
  await page.keyboard.press("ArrowRight");
  await tab.sees(/^00:00 to 01:00: \d+ flights, \d+ aircraft$/, "By hour of the day");
  await figure(tab, "New aircraft").click();
  await page.getByLabel("First sighting").selectOption("");
  await tab.sees(`of ${begun.length} flights`, "Flights");
  await page.getByLabel("Began in the period").selectOption("");
  await tab.sees(`of ${begun.length + 3} flights`, "Flights");

  await goTo(tab, "statistics?period=all");
  await tab.sees("By month");
  await page.getByLabel("Year").selectOption(FLIGHTS.at(-1)!.local.slice(0, 4));
  await assertLists(tab, card(tab, "Calendar").getByRole("link"), 1);
  assert.equal(await page.locator("main img").count(), 0);
  tab.assertClean(/status of 422/);
});

testWith(
  ["chromium"],
  "an airframe has its visits, callsigns and flights, and a finger reads a bar first",
  async () => {
    await using tab = await open(`history/${FLIGHTS[0]._id}`, { ...PHONE, colorScheme: "dark" });
    const { page } = tab;
    const own = FLIGHTS.filter(({ aircraft }) => aircraft.icao_hex === "400000");
    await tab.follow("400000");
    await page.getByRole("heading", { name: "G-AA0" }).waitFor();
    await tab.sees("A320", "The aircraft");
    await tab.sees("A3: Large aircraft, 34 to 136 t", "The aircraft");
    await tab.sees(FLIGHTS.at(-1)!.local.slice(0, 10), "First seen");
    await tab.sees(dateOf(0), "Last seen");
    await tab.sees(`1–25 of ${own.length} flights`);
    await assertFits(tab);
    await tab.follow("Older");
    await tab.sees(`26–${own.length} of ${own.length} flights`);
    const callsign = card(tab, "Callsigns").getByRole("link", { name: "BAW0", exact: true });
    await assertLists(tab, callsign, own.filter(({ ident }) => ident === "BAW0").length);

    // The page scrolls back to where it was once its list has loaded, which would move the bar from under the finger.
    await tab.sees(`26–${own.length} of ${own.length} flights`);
    await card(tab, "Visits over time").getByRole("link").first().tap();
    await assertLists(
      tab,
      card(tab, "Visits over time").locator("figcaption a", { hasText: /: 1 flight$/ }),
      1,
    );
    await goTo(tab, "map/400000");
    await tab.follow("This airframe's page");
    await page.getByRole("heading", { name: "G-AA0" }).waitFor();
    await goTo(tab, "airframes/abcdef");
    await tab.sees("The archive has no flight of this airframe yet");
    tab.assertClean(/status of 404/);
  },
);

testWith(
  ["chromium"],
  "reception has its plots, finds a blind sector after a change, and is on the map",
  async () => {
    await using tab = await open("reception?period=30d");
    const { page } = tab;
    await tab.sees("NM²", "What each station adds");
    const [roof, mast] = await rowsOf(page, "What each station adds");
    assert.match(roof, /^roof .* 107\.9 NM -20\.0 dBFS$/);
    assert.match(mast, /^mast\/2 \d+ 0 0\.0% of its own [\d,]+ NM² 0 NM² /);
    await until(
      "two outlines",
      async () => await page.locator("path.range-outline:not(.site)").count() === 2,
    );
    const [upper, lower] = await Promise.all(
      (await page.locator(".site-label").all()).map((one) => one.boundingBox()),
    );
    assert(upper!.y + upper!.height <= lower!.y + 1, "the names of two stations at one site stand apart");
    await tab.follow("mast/2");
    await tab.sees("This station's receiver cannot be asked");
    await card(tab, "Frames of archived flights").locator("canvas").waitFor();

    await tab.follow("roof");
    await card(tab, "Rejected input").locator("canvas").waitFor();
    const plot = card(tab, "Frames received").locator(".u-over");
    await plot.hover({ position: { x: (await plot.boundingBox())!.width * 0.8, y: 40 } });
    await tab.sees("400/s", "Frames received");
    await tab.sees("0.5/s", "Rejected input");
    await card(tab, "Signal against distance").locator(".u-over").hover({ position: { x: 2, y: 40 } });
    await tab.sees("-8.0 dBFS", "Signal against distance");
    await page.getByRole("img", { name: /for each band/ }).press("ArrowRight");
    assert.deepEqual(await textsOf(card(tab, "Range by altitude").locator(".plot-key > :is(strong, div)")), [
      "0° to 5°, north",
      "Over 30,000 ft 107.9 NM",
      ...["20,000–30,000", "10,000–20,000", "5,000–10,000", "2,500–5,000"].map((band) => `${band} ft –`),
      "Under 2,500 ft 10.0 NM",
    ]);

    const mark = async (note: string, when: string) => {
      await tab.press("Mark a change");
      await page.getByLabel("What was changed").fill(note);
      await page.getByLabel("When").fill(when);
      await tab.press("Mark");
    };
    await mark(MARKUP, "some day");
    await tab.sees("Type a day or a time");
    await page.getByLabel("When").fill(dateOf(BLIND_FROM_DAY));
    await tab.press("Mark");
    await tab.sees("Reception is worse from 90° to 120°.", "Before and after change 1");
    assert.equal(await page.locator(".polar .is-worse").count(), 3);
    await tab.sees(`${dateOf(BLIND_FROM_DAY)} 00:00`, "Changes");
    await page.locator(".marks").getByText(MARKUP).waitFor();
    await mark("Gain", "");
    await tab.sees("There is too little data", "Before and after change 2");
    await card(tab, "Changes").getByRole("button", { name: "Remove" }).first().click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
    await tab.sees("Reception is worse", "Before and after change 1");
    assert.equal((await rowsOf(page, "Changes")).length, 1);
    assert.equal(await page.locator("main img").count(), 0);
    await page.setViewportSize(PHONE.viewport);
    await until("the charts to narrow", () => assertFits(tab).then(() => true));

    await tab.follow("Map");
    await page.locator("path.range-outline").first().waitFor();
    await page.getByLabel("Range", { exact: true }).uncheck();
    await page.locator("path.range-outline").first().waitFor({ state: "detached" });
    tab.assertClean();
  },
);

testWith(
  ["chromium"],
  "an airfield has its log, filtered and as CSV, and says what is not sure",
  async () => {
    await using tab = await open("airfields?period=yesterday", PHONE);
    const { page } = tab;
    await tab.sees("EGLL", "Movements by airfield");
    assert.deepEqual(await rowsOf(page, "Movements by airfield"), ["EGLL 20 20 0 40"]);
    await assertFits(tab);
    await tab.follow("EGLL");
    await tab.sees("1–25 of 40 movements");
    assert.deepEqual(await rowsOf(page, "Runways"), [
      "27L 20 0 0 20 50.0%",
      "27R 0 15 0 15 37.5%",
      "Not sure 0 5 0 5 12.5%",
    ]);
    await tab.sees("Runway 27L", "Runway in use");
    await page.getByLabel(/, 00:00: 20 movements, 10 on 27L, 7 on 27R, 3 not sure$/).waitFor();
    await assertFits(tab);
    await tab.follow("Older");
    await tab.sees("26–40 of 40 movements");
    assert.deepEqual((await rowsOf(page, "Arrivals and departures")).slice(-2), [
      `${dateOf(-1)} 00:04:00 Take-off 27L EZY1`,
      `${dateOf(-1)} ≈00:01:00 Landing Not sure BAW0`,
    ]);
    await tab.sees("The aircraft was not heard at that moment");

    await page.getByLabel("Kind").selectOption("landing");
    await tab.sees(/^20 movements$/);
    await page.getByLabel("Runway", { exact: true }).selectOption("27L");
    await tab.sees("No movements match");
    await card(tab, "Runways").getByRole("link", { name: "15" }).first().tap();
    await tab.sees(/^15 movements$/);
    const [download] = await Promise.all([page.waitForEvent("download"), tab.follow("Download CSV")]);
    const lines = Deno.readTextFileSync(await download.path()).trim().split("\n").slice(1);
    assert.deepEqual(
      lines.map((line) => line.split(",").slice(2, 5).join()),
      Array(15).fill("landing,EGLL,27R"),
    );

    await page.getByLabel("Runway", { exact: true }).selectOption("");
    await tab.sees(/^20 movements$/);
    await page.getByLabel("Kind").selectOption("takeoff");
    await tab.follow("EZY1");
    await tab.sees("From EGLL", "Details");
    assert.match((await rowsOf(page, "Movements"))[0], /^[\d-]+ [\d:]+ Take-off EGLL 27L$/);
    await card(tab, "Movements").getByRole("link", { name: "EGLL" }).click();
    await tab.sees("1–25 of 40 movements");
    await goTo(tab, `airfields?from=${dateOf(-2)}&to=${dateOf(-2)}&timezone=${encodeURIComponent(ZONE)}`);
    await tab.sees("EGLL", "Movements by airfield");
    assert.deepEqual(await rowsOf(page, "Movements by airfield"), ["EGLL 17 20 3 40"]);
    tab.assertClean();
  },
);

testWith(["chromium"], "each page of an empty logbook says what it waits for", async () => {
  await using role = await startRole("start");
  await using tab = await visitWithoutCoasts(await browser(), role.url, "today", PHONE);
  await tab.sees("Pick the place where the antenna stands in Settings", "Overhead and nearest");
  await tab.sees("three days", "Against the usual");
  await tab.sees("skyfollower load aircraft --download", "Rare types");
  await tab.sees(/^–$/, "Best range");
  const pages = {
    Statistics: "No flights in this period",
    Reception: "Range and signal come from those flights",
    Airfields: "skyfollower load runways --download",
  };
  for (const [name, text] of Object.entries(pages)) {
    await tab.follow(name);
    await tab.sees(text);
    await assertFits(tab);
  }
  tab.assertClean();
});
