/** Asking the archive in the console: by place, as a report, with stars and notes, and as a replay. */
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import { after, NOON_US, radioFlight, sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { runCommand, startRole } from "../support/process.ts";
import { recordingPath } from "../support/recordings.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";
import { rowsOf, startBrowser, textsOf, visitWithoutCoasts } from "./browser.ts";

const MARKUP = '<img src="x" onerror="alert(1)">';
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true };
const HOUR_SECONDS = 3_600;
const METRES_PER_DEG = 111_195;

/** It flies east for ten minutes, and is `northM` north of the station after five, which is stored to a metre. */
function pass(
  ident: string,
  startSeconds: number,
  northM: number,
  heights: object,
  changes = {},
): FlightRecord {
  const positions = Array.from({ length: 21 }, (_, at) => ({
    timestamp: after(startSeconds + 30 * at),
    latitude: 48 + northM / METRES_PER_DEG,
    longitude: 2 + (at - 10) / 100,
    altitude: null,
    ...heights,
  }));
  const icao_hex = (0xB00000 + Math.round(startSeconds / 60) % 0x10000).toString(16).toUpperCase();
  return sampleFlight(ident, startSeconds, { ident, aircraft: { icao_hex }, positions, ...changes });
}

/** Paris is an hour ahead of UTC. The passes are on 1 March at 13:05 and 23:35, and on 4 March at 00:35. */
const PASSES = [
  pass("AAL1", 0, 500, { altitude: 1400, altitude_msl: 1500 }, {
    aircraft: { icao_hex: "400F98", registration: "G-DBCK" },
    operator: { airline_designator: "AAL", name: "American Airlines" },
  }),
  pass("XAAL2", 10.5 * HOUR_SECONDS, -1200, { altitude: 900 }),
  pass("AAL3", 59.5 * HOUR_SECONDS, 800, { altitude: 3000, altitude_msl: 3100 }),
];
const CROWD = Array.from(
  { length: 110 },
  (_, at) => sampleFlight(`crowd-${at}`, -900_000 - 1_000 * at, { ident: `MANY${at}` }),
);

const browser = shared(startBrowser);
const station = shared(async () => {
  const DATA_DIR = tempFolder();
  const nowSeconds = Math.round((Date.now() - NOON_US / 1000) / 1000);
  const records = [
    ...PASSES,
    ...CROWD,
    radioFlight("charted", { ident: "CHART" }),
    // It is within earshot for as long as these tests can take.
    pass("LOUD1", nowSeconds - 300, 300, { altitude: 700, altitude_msl: 800 }),
    sampleFlight("long", -2_000_000, {
      ident: "LONG1",
      aircraft: { icao_hex: "C00001" },
      last_message: after(300_000),
    }),
  ];
  const objects = new FolderStore(join(DATA_DIR, "archive"));
  await Promise.all(records.map((record) => store(objects, record)));
  const place = { LATITUDE: 48, LONGITUDE: 2, ELEVATION_FT: 300, TIMEZONE: "Europe/Paris" };
  const role = await startRole("start", { DATA_DIR, ...place });
  await role.child.until("the flights to be indexed", async () => {
    const { total, warning } = await role.json("/api/flights?sort=altitude");
    return total === records.length && !warning;
  });
  return role;
});

async function open(place: string, options = {}) {
  const [chromium, { url }] = await Promise.all([browser(), station()]);
  return visitWithoutCoasts(chromium, url, place, options);
}

/** Moves the mouse to a place, going by the degrees that the map shows for the pointer. */
async function pointAt(page: Page, latitude: number, longitude: number): Promise<[x: number, y: number]> {
  const box = (await page.getByRole("application").boundingBox())!;
  const degreesAt = async (x: number, y: number) => {
    await page.mouse.move(x, y);
    return (await page.locator(".credit span").innerText()).split(",").map(parseFloat);
  };
  let [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const [middle, aside] = [await degreesAt(x, y), await degreesAt(x + 100, y + 100)];
  for (let round = 0; round < 4; round++) {
    const [north, east] = await degreesAt(x, y);
    y = Math.round(y + (latitude - north) * 100 / (aside[0] - middle[0]));
    x = Math.round(x + (longitude - east) * 100 / (aside[1] - middle[1]));
  }
  await page.mouse.move(x, y);
  return [x, y];
}

testWith(
  ["chromium"],
  "passes are listed and drawn, counted in a heat map, and reported on paper",
  async () => {
    await using tab = await open("history", { colorScheme: "dark" });
    const { page } = tab;
    await page.getByLabel("From (Europe/Paris)").fill("2026-03-01");
    await page.getByLabel("To (Europe/Paris)").fill("2026-03-05");
    await tab.press("My station");
    await page.getByLabel("3 tracks drawn").waitFor();
    assert.deepEqual(await rowsOf(page, "Flights"), [
      "AAL3 00:35:00 2026-03-04 801 m north 3,100 ft 2,800 ft",
      "XAAL2 23:35:00 2026-03-01 0.6 NM south ≈900 ft pressure altitude ≈600 ft from pressure",
      "AAL1 American Airlines · G-DBCK 13:05:00 2026-03-01 499 m north 1,500 ft 1,200 ft",
    ]);
    await page.getByRole("row", { name: /AAL3/ }).hover();
    await page.getByLabel("The track of AAL3 is marked").waitFor();
    await pointAt(page, 48 - 1200 / METRES_PER_DEG, 2.02);
    await page.locator("tr.pointed", { hasText: "XAAL2" }).waitFor();

    await page.getByLabel("Order").selectOption("altitude");
    await page.locator("tbody tr:first-child", { hasText: "XAAL2" }).waitFor();
    await tab.press("Heat map");
    await page.reload();
    await page.getByLabel("Heat map: 3 flights").waitFor();
    await page.getByLabel("Flights through a cell: from 1 to 1").waitFor();
    // From further away, the three tracks share their cells.
    await until("the heat map to follow the view", async () => {
      if (await page.getByLabel("Flights through a cell: from 1 to 1").count() === 0) return true;
      await Promise.all([
        page.waitForResponse(/heatmap/),
        page.getByRole("button", { name: "Zoom out" }).click(),
      ]);
    });
    await page.getByLabel(/Flights through a cell: from 1 to [23]/).waitFor();

    await tab.follow("Overflight report");
    await tab.sees("Within 1.1 NM of the station at 48.00000° N, 2.00000° E");
    await tab.sees("From 1 March 2026 to 5 March 2026");
    assert.deepEqual(await textsOf(page.locator(".totals dd")), [
      "3 0.6 a day",
      "2 22:00 to 06:00",
      "3 by 3 aircraft",
      "2 of 5",
      "≈900 ft pressure altitude",
      "499 m over the ground",
    ]);
    assert.deepEqual(await rowsOf(page, "Passes by day"), [
      "1 Mar 2 (1)",
      "2 Mar 0 3 Mar 0 4 Mar 1 (1) 5 Mar 0",
    ]);
    assert.deepEqual((await rowsOf(page, "Passes by hour of the day")).filter((row) => !row.endsWith(" 0")), [
      "00:00–00:59 night 1",
      "13:00–13:59 1",
      "23:00–23:59 night 1",
    ]);
    assert.deepEqual(await rowsOf(page, "Operators"), [
      "American Airlines (AAL) 2 66.7% 1",
      "Not known 1 33.3% 1",
    ]);
    await tab.sees("For 1 pass, only the pressure altitude is known");
    await page.emulateMedia({ media: "print" });
    assert.equal(await page.getByRole("navigation").count(), 0);
    assert.deepEqual(
      await page.locator(".report").evaluate((report) => {
        const { color, backgroundColor } = getComputedStyle(report);
        return [color, backgroundColor];
      }),
      ["rgb(0, 0, 0)", "rgb(255, 255, 255)"],
    );
    tab.assertClean();
  },
);

testWith(
  ["chromium"],
  "the list keeps its page and its place, and a wrong value is shown at its field",
  async () => {
    await using tab = await open("history?ident=MANY*");
    const { page } = tab;
    await tab.follow("Older");
    await tab.sees("51–100 of 110 flights");
    await tab.follow("Older");
    await tab.sees("101–110 of 110 flights");
    assert.equal(await page.getByRole("columnheader", { name: "Route" }).count(), 0, "no column of dashes");
    await page.reload();
    await tab.follow("Newer");
    await tab.sees("51–100 of 110 flights");
    const scrolled = () => page.locator("main").evaluate((main) => main.scrollTop);
    await page.getByRole("link", { name: "MANY90" }).hover();
    const before = await scrolled();
    assert(before > 500);
    await tab.follow("MANY90");
    await tab.sees("No position was recorded for this flight");
    await page.goBack();
    await tab.sees("51–100 of 110 flights");
    assert.equal(await scrolled(), before);

    await page.evaluate(() => location.hash = "#/history?ident=MANY*&cursor=1_1");
    await tab.follow("Go to the first of the 110 flights");
    await tab.sees("1–50 of 110 flights");
    await page.getByLabel("From (").fill("2026-02-30");
    await tab.press("Search");
    await page.locator(".filter-from").getByText(/^Must be a day .* not "2026-02-30"/).waitFor();
    await tab.sees("Please correct “From”", "Flights");

    // A link of the first release has no zone, and is in UTC.
    await page.evaluate(() => location.hash = "#/history?ident=AAL*&to=2026-03-01+12:00:00");
    await tab.sees("First heard (UTC)");
    assert.match((await rowsOf(page, "Flights")).join("|"), /^AAL1 [^|]* 2026-03-01 12:00:00 [^|]*$/);
    await page.getByLabel("Time zone").selectOption("Europe/Paris");
    await tab.sees("No flights match");
    await page.getByLabel("Around this time").fill("2026-03-04 00:35");
    await page.keyboard.press("Enter");
    await tab.sees("2026-03-04 00:30:00", "Flights");
    tab.assertClean(/status of 422/);
  },
);

testWith(["chromium"], "a flight has its closest approach, a star, a note and one cursor", async () => {
  await using tab = await open("history/AAL1");
  const { page } = tab;
  const approach = () => textsOf(page.getByRole("region", { name: "Closest approach" }).locator("dd"));
  await tab.sees("to the station", "Closest approach");
  assert.deepEqual(await approach(), [
    "2026-03-01 13:05:00 Europe/Paris",
    "499 m to the north",
    "1,500 ft",
    "1,200 ft",
  ]);
  await tab.press("Star");
  await page.getByLabel("Note", { exact: true }).fill(MARKUP);
  await tab.press("Save note");
  await tab.sees(/^Saved$/);

  await page.evaluate(() => location.hash = "#/history?near=48.01,2.01&to=2026-03-05");
  await page.getByLabel("Starred").and(page.locator("select")).selectOption("true");
  await tab.sees(/^1 flight$/, "Flights");
  await tab.sees(MARKUP, "Flights");
  await page.getByRole("img", { name: "Starred" }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  await tab.follow("AAL1");
  await tab.sees("to 48.01, 2.01", "Closest approach");
  assert.deepEqual((await approach()).slice(0, 2), ["2026-03-01 12:05:30 UTC", "612 m to the south"]);
  assert.equal(await page.getByLabel("Note", { exact: true }).inputValue(), MARKUP);

  // At 200 s the altitude is known from a reading, and the speeds have stopped.
  await page.evaluate(() => location.hash = "#/history/charted");
  const plot = page.getByRole("img", { name: "Speed over time" }).first().locator(".u-over");
  await plot.hover({ position: { x: (await plot.boundingBox())!.width * 200.5 / 600, y: 40 } });
  await tab.sees("3,000 ft", "Altitude");
  const times = await textsOf(page.locator(".chart figcaption > :last-child"));
  assert.match(times[0], /^13:03:(19|20|21)$/);
  assert.deepEqual(times, Array(5).fill(times[0]));
  assert.equal((await textsOf(page.locator(".key", { hasText: "Ground speed" })))[0], "Ground speed");
  tab.assertClean();
});

testWith(
  ["chromium"],
  "on a phone, one tap names the loud aircraft, and the live map asks about a place",
  async () => {
    await using tab = await open("overview", PHONE);
    const { page } = tab;
    const role = await station();
    const bottomOf = async (locator: Locator) => {
      const { y, height } = (await locator.boundingBox())!;
      return y + height;
    };
    await tab.sees("LONG1", "Latest flights");
    assert.deepEqual((await rowsOf(page, "Latest flights")).slice(0, 3).map((row) => row.split(" ")[0]), [
      "LOUD1",
      "LONG1",
      "AAL3",
    ]);
    const button = page.getByRole("button", { name: "That was loud" });
    assert(
      await bottomOf(button) < await bottomOf(page.locator("h1")) + 10,
      "the button takes no line of its own",
    );
    assert(await page.getByRole("navigation").evaluate((nav) => nav.scrollWidth <= nav.clientWidth));
    await button.tap();
    await page.getByRole("dialog").getByRole("link", { name: "LOUD1" }).waitFor();
    await page.getByLabel("Note").fill("That was loud\nThe windows shook");
    await tab.press("Save note");
    await tab.sees(/^Saved$/);
    assert.equal((await role.json("/api/flights/LOUD1")).starred, true);
    await tab.press("Not this one: undo");
    await tab.sees("LOUD1 is no longer starred");
    const { starred, note } = await role.json("/api/flights/LOUD1");
    assert.deepEqual([starred, note], [undefined, "The windows shook"]);
    await tab.press("Close");

    await button.tap();
    await page.getByLabel("Note").fill("Typed and left");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal((await role.json("/api/flights/LOUD1")).note, "Typed and left");

    await tab.follow("Map");
    await tab.sees("No aircraft just now");
    assert(await bottomOf(button) < PHONE.viewport.height);
    await page.route(/api\/loud\?/, (route) => route.continue({ url: `${route.request().url()}&near=0,0` }), {
      times: 1,
    });
    await button.tap();
    await tab.sees("No aircraft that gave its position flew within 8.1 NM");
    await tab.press("Close");
    const detail = "near: can be the station only when LATITUDE and LONGITUDE are set";
    await page.route(/api\/loud\?/, (route) => route.fulfill({ status: 422, json: { detail } }));
    await button.tap();
    await tab.sees("Pick the place where you listen in Settings");
    await tab.press("Close");

    await tab.press("What flew over here?");
    await page.getByRole("application").tap();
    await tab.sees("LOUD1", "Flights");
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 360);

    // From the station, the shorter way to this place leads across the antimeridian.
    await page.goto(`${role.url}/#/history?near=-17,-179.99`);
    await tab.sees("No flights");
    await page.locator(".place-circle").waitFor();
    tab.assertClean(/status of (404|422)/);
  },
);

testWith(
  ["chromium"],
  "an empty sky offers the nearest flights, which play and are selected as live",
  async () => {
    await using tab = await open("replay?at=2026-03-01T20:00:00Z");
    const { page } = tab;
    await tab.sees("No aircraft at this moment");
    await tab.sees("Go to 2026-03-01 13:08, 7 h 52 min earlier");
    await tab.press("Go to 2026-03-01 23:30, 2 h 30 min later");
    await tab.follow("XAAL2");
    await tab.sees("900 ft", "Selected aircraft");
    await page.getByLabel("Time", { exact: true }).fill("2100");
    await page.waitForURL(/#\/replay\/B00276\?at=2026-03-01T22%3A35%3A00Z/);
    await page.reload();
    await tab.sees(/^47\.9(8[5-9]|9[0-4])\d, 2\.0000$/, "Selected aircraft");
    await page.getByLabel("Find an aircraft").fill("AAL*");
    await tab.sees("No aircraft match");

    await page.getByLabel("Moment (Europe/Paris)").fill("2026-03-01 13:08");
    await tab.press("Go");
    await tab.sees(/^1 aircraft/);
    await page.getByLabel("Find an aircraft").fill("gdbck");
    await page.getByLabel("Speed").selectOption("120");
    await page.getByRole("link", { name: "AAL1" }).waitFor();
    await tab.press("Play");
    await tab.sees("No aircraft at this moment");
    await page.getByRole("timer").getByText(/13:[1-5]\d/).waitFor();
    tab.assertClean();
  },
);

testWith(
  ["chromium", "recordings"],
  "BAW3AK is found by a click under its approach to Heathrow, downloaded, and replayed to its landing",
  async () => {
    const { code, stderr } = await runCommand(
      ["import", recordingPath("toulouse-heathrow.csv.gz"), "--latitude", 43.63, "--longitude", 1.37],
      { env: { DATA_DIR: (await station()).dataDir } },
    );
    assert.equal(code, 0, stderr);
    await using tab = await open("history?from=2024-06-06&to=2024-06-06&timezone=Europe/London");
    const { page } = tab;
    await page.getByLabel(/^[1-9] tracks drawn/).waitFor();
    await page.mouse.click(...await pointAt(page, 51.478, -0.38));
    await tab.sees(/^1 flight$/, "Flights");
    const [row] = await rowsOf(page, "Flights");
    assert.match(row, /^BAW3AK 12:0[67]:\d\d 2024-06-06 [\d.]+ (m|NM) \w+ [\d,]+ ft [\d,]+ ft$/);

    const [download] = await Promise.all([page.waitForEvent("download"), tab.follow("Download CSV")]);
    const [head, ...lines] = Deno.readTextFileSync(await download.path()).trim().split("\n");
    assert.match(head, /distance_m/);
    assert.equal(lines.length, 1);
    assert.match(lines[0], /BAW3AK/);

    await tab.follow("Replay BAW3AK");
    await tab.sees("Barometric altitude", "Selected aircraft");
    await page.getByLabel("1 aircraft drawn").waitFor();
    await page.getByLabel("Speed").selectOption("30");
    await tab.press("Play");
    await tab.sees(/^Ground$/, "Selected aircraft");
    await tab.press("Pause");
    await tab.sees(/^51\.4[678]\d\d, -0\.4\d{3}$/, "Selected aircraft");
    await page.waitForURL(/#\/replay\/400F99\?at=2024-06-06T11%3A(0[7-9]|1\d)/);
    tab.assertClean();
  },
);
