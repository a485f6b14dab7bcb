/** The console's frame: units and the clock, the groups of pages, a viewer's pages, and a login that ends. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import { after, radioFlight, sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { assertFits, goTo, rowsOf, startBrowser, textsOf, visitWithoutCoasts } from "./browser.ts";
import { FLIGHTS, ROOF } from "./logbook_flights.ts";

const TOKENS = { ADMIN_TOKEN: "the owner's own long token", VIEWER_TOKEN: "a token for the neighbours" };
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true };
const NEAR = `near=${ROOF.latitude},${ROOF.longitude}`;

/** It passes 3 km north of the roof at 12:05 UTC on 1 March 2026, which is 13:05 in Paris. */
const EMERGENCY = sampleFlight("mayday", 0, {
  ident: "MAYDAY12",
  aircraft: { icao_hex: "400F98" },
  squawk: "7700",
  squawks: ["7700"],
  max_velocity: 200,
  positions: Array.from({ length: 21 }, (_, at) => ({
    timestamp: after(30 * at),
    latitude: ROOF.latitude + 3_000 / 111_195,
    longitude: ROOF.longitude + (at - 10) / 100,
    altitude: 4_000,
  })),
});

const browser = shared(startBrowser);
const station = shared(async () => {
  const DATA_DIR = tempFolder();
  const records = [EMERGENCY, radioFlight("charted"), ...FLIGHTS.slice(-123, -113)];
  const objects = new FolderStore(join(DATA_DIR, "archive"));
  await Promise.all(records.map((record) => store(objects, record)));
  const place = {
    LATITUDE: ROOF.latitude,
    LONGITUDE: ROOF.longitude,
    ELEVATION_FT: 100,
    TIMEZONE: "Europe/Paris",
  };
  const role = await startRole("start", {
    DATA_DIR,
    ...place,
    ...TOKENS,
    PUBLIC_VIEW: "true",
    UNITS: "metric",
  });
  await role.child.until("the flights to be counted", async () => {
    const { flights, warning } = await role.json("/api/stats");
    return flights === records.length && !warning;
  });
  return role;
});

async function open(place: string, options = {}) {
  const [chromium, { url }] = await Promise.all([browser(), station()]);
  return visitWithoutCoasts(chromium, url, place, options);
}

testWith(
  ["chromium"],
  "the owner's pages follow the units and the clock, and keep what is typed",
  async (t) => {
    await using tab = await open("history?ident=MAYDAY12", PHONE);
    const { page } = tab;
    await tab.press("Menu");
    await tab.press("Log in as the owner");
    await tab.logIn(TOKENS.ADMIN_TOKEN);
    await tab.sees("My station");

    await t.step("inputs take figures as they are meant, and the URL has the API's units", async () => {
      await tab.sees("2026-03-01 13:00:00", "Flights");
      await assertFits(tab);
      await page.getByLabel("Radius (km)").fill("20 km");
      await page.getByLabel("Radius", { exact: true }).waitFor();
      await page.getByLabel("Highest (m)").fill("1,524");
      await tab.choose({ Units: "imperial", Clock: "utc" });
      await tab.sees("2026-03-01 12:00:00", "Flights");
      assert.equal(await page.getByLabel("Radius (mi)").inputValue(), "12.43");
      assert.equal(await page.getByLabel("Highest (ft)").inputValue(), "5,000");
      await tab.press("My station");
      await tab.sees("1.9 mi", "Flights");
      assert.deepEqual(Object.fromEntries(new URLSearchParams(page.url().split("?")[1])), {
        ident: "MAYDAY12",
        radius_m: "20000",
        max_altitude: "5000",
        near: "station",
      });
      await assertFits(tab);
      await tab.choose({ Units: "", Clock: "local" });
      await tab.sees(/^13:0[45]:/, "Flights");
      assert.match(
        (await rowsOf(page, "Flights"))[0],
        /^MAYDAY12 Emergency .* 3\.0 km north ≈1,219 m .* ≈1,189 m/,
      );
      await page.getByLabel("Highest (m)").fill("high");
      await tab.press("Search");
      await tab.sees("Must be a height from -3,048 m to 60,960 m, not “high”");
    });

    await t.step("no page has a unit or a clock that was not chosen", async () => {
      const pages = {
        [`report?${NEAR}&radius_m=5000`]: "Within 5.0 km of",
        "statistics?period=all": "741 km/h",
        "reception/roof?period=all": "Under 762 m",
        "reception?period=all": /\d km²/,
        "today": "Best range",
        "overview": "Last heard (Europe/Paris)",
        "alerts": "Times are in Europe/Paris",
        "history/charted": "2026-03-01 13:00:00 Europe/Paris",
      };
      for (const [place, text] of Object.entries(pages)) {
        await goTo(tab, place);
        await tab.sees(text);
        // A list of choices names what was not chosen, and the map's legend and rings have tests of their own.
        const words = await page.locator("main :not(option, .map *)").evaluateAll((all) =>
          all.flatMap((one) => [...one.childNodes]).map((node) => node.nodeValue ?? "").join(" ")
        );
        assert.doesNotMatch(words, /\b(ft|feet|kt|knots|NM|nautical|UTC)\b/i, place);
      }
    });

    await t.step("a flight's charts are converted, and a zone in the URL wins", async () => {
      await page.getByLabel("Note", { exact: true }).fill("Half a thought");
      await tab.choose({ Units: "imperial", Clock: "utc" });
      await tab.sees("°F", "Temperature");
      await tab.sees("2026-03-01 12:00:00 UTC", "Details");
      await tab.choose({ Units: "metric" });
      const plot = page.getByRole("img", { name: "Speed over time" }).first().locator(".u-over");
      await plot.hover({ position: { x: (await plot.boundingBox())!.width * 200.5 / 600, y: 40 } });
      await tab.sees("914 m", "Altitude");
      await tab.sees(/^12:03:\d\d$/, "Altitude");
      await goTo(tab, "history/charted?timezone=Asia/Tokyo");
      await tab.sees("2026-03-01 21:00:00 Asia/Tokyo", "Details");
    });

    await t.step("a login that ends is asked for over the page", async () => {
      await page.context().clearCookies();
      await page.getByRole("dialog", { name: "Log in to go on" }).waitFor();
      await tab.logIn(TOKENS.ADMIN_TOKEN);
      await page.getByRole("dialog").waitFor({ state: "detached" });
      await tab.press("Save note");
      await tab.sees(/^Saved$/);
      assert.equal((await (await station()).json("/api/flights/charted")).note, "Half a thought");
    });

    await t.step(
      "a map that stands still takes other units for its scale, its rings and its labels",
      async () => {
        await goTo(tab, `replay/400F98?at=2026-03-01T12:05:00Z&view=${ROOF.latitude},${ROOF.longitude},7`);
        await tab.sees("1,219 m");
        await page.locator(".ring-label").getByText("50 km").waitFor();
        await page.evaluate(() => {
          const { fillText } = CanvasRenderingContext2D.prototype;
          CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
            if (this.canvas.matches(".scene")) this.canvas.dataset.texts += `|${text}`;
            fillText.call(this, text, ...place);
          };
        });
        await tab.choose({ Units: "aviation" });
        await page.locator(".leaflet-control-scale-line").getByText(/^\d+ NM$/).waitFor();
        // Leaflet fades a label out before it removes the label.
        await page.locator(".ring-label").getByText("300 km").waitFor({ state: "detached" });
        assert.deepEqual(await textsOf(page.locator(".ring-label")), ["50 NM", "100 NM", "150 NM"]);
        await page.locator('.scene[data-texts*="|4,000 ft"]').waitFor();
      },
    );

    await t.step("the bar has five groups, whose pages the keyboard reaches", async () => {
      assert.deepEqual(await textsOf(page.locator(".page-groups a")), [
        "Today",
        "Map",
        "History",
        "Alerts",
        "Station",
      ]);
      await page.getByRole("navigation").getByRole("link", { name: "Station" }).press("Enter");
      await page.getByRole("group", { name: "Pages of Station" }).waitFor();
      for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
      await page.waitForURL(/#\/reception$/);
      await assertFits(tab);
    });

    await t.step("a first run opens on the set-up, unless the URL names a page", async () => {
      await page.route(/api\/session$/, async (route) => {
        const session = await (await route.fetch()).json();
        await route.fulfill({ json: { ...session, site: { ...session.site, is_first_run: true } } });
      });
      await page.reload();
      await page.getByRole("heading", { name: "Reception" }).waitFor();
      await page.goto((await station()).url);
      await page.waitForURL(/#\/setup$/);
    });
    tab.assertClean(/status of (401|422)/);
  },
);

testWith(["chromium"], "a viewer walks the open pages, and is refused nothing", async () => {
  await using tab = await open("");
  const { page } = tab;
  await tab.sees("No aircraft just now");
  assert.equal(await page.title(), "Map · SkyFollower");
  const owners =
    /Farthest|My station|Starred|Star and note|Matched rules|Furthest|dBFS|CSV|That was loud|skyfollower load|Settings/;
  const pages = {
    "replay/400F98?at=2026-03-01T12:05:00Z": "1,219 m",
    "statistics?period=all": "Fastest over the ground",
    "airframes/400F98": "MAYDAY12",
    "airfields?period=all": "Movements by airfield",
    "airfields/EGLL?period=all": /\d+ movements$/,
    "history?near=station&radius_m=9&rule=x&ident=MAY*": "This search goes without “Near”, “Rule”",
    "history/charted": "Squawks and advisories",
    [`history/mayday?${NEAR}&radius_m=5000`]: "3.0 km",
    [`report?${NEAR}&radius_m=5000`]: "The nearest passes",
    [`history?${NEAR}&radius_m=5000&show=heat`]: "Flights through a cell",
  };
  for (const [place, text] of Object.entries(pages)) {
    await goTo(tab, place);
    await tab.sees(text);
    assert.doesNotMatch(await page.locator("body").innerText(), owners, place);
  }
  await tab.press("More filters");
  assert.equal(await page.getByLabel(/^(Area|Rule|Station|Starred)$/).count(), 0);
  assert.deepEqual(await textsOf(page.locator(".page-groups a")), ["Map", "History"]);

  await goTo(tab, "rules");
  await tab.sees("This page is for the station's owner");
  await tab.press("Log in as the owner");
  await tab.logIn(TOKENS.VIEWER_TOKEN);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await tab.press("Menu");
  await page.getByRole("button", { name: "Log out" }).waitFor();
  await tab.sees("This page is for the station's owner");
  await page.keyboard.press("Escape");
  tab.assertClean();

  await page.route(
    /api\/stats/,
    (route) => route.fulfill({ status: 429, headers: { "retry-after": "4" }, json: {} }),
  );
  await tab.follow("Statistics");
  await tab.sees("This station is busy with searches just now. Please try again in 4 seconds.");
  tab.assertClean(/status of 429/);
});
