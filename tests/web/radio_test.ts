import assert from "node:assert/strict";
import { join } from "node:path";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import { aircraftRow } from "../../lib/protocol/console.ts";
import { after, radioFlight, sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { shared, testWith } from "../support/test.ts";
import { startBrowser, visit } from "./browser.ts";

const { positions, velocities } = radioFlight("any");
const RECORDS = [
  radioFlight("whole"),
  sampleFlight("replies", 0, { readings: [{ timestamp: after(5), altitude: 1400 }] }),
  sampleFlight("unplaced", 0, { needs_station: true }),
  sampleFlight("older", 0, {
    positions: positions.map(({ altitude_msl: _, source: __, ...old }) => old),
    velocities,
  }),
];

const browser = shared(startBrowser);
const station = shared(async () => {
  const DATA_DIR = tempFolder();
  for (const record of RECORDS) await store(new FolderStore(join(DATA_DIR, "archive")), record);
  const role = await startRole("start", { DATA_DIR });
  await role.child.until(
    "the flights to be indexed",
    async () => (await role.json("/api/flights")).flights.length === RECORDS.length,
  );
  return role;
});

async function open(place: string) {
  const [chromium, { url }] = await Promise.all([browser(), station()]);
  return visit(chromium, `${url}/#/${place}`, { viewport: { width: 360, height: 740 } });
}

testWith(["chromium"], "a flight's page shows what its record has, and nothing else", async () => {
  await using tab = await open("history/whole");
  const cards = () => tab.page.locator(".cards h2").allInnerTexts();
  const lines = async () =>
    (await tab.page.locator(".chart .key").allInnerTexts()).map((text) => text.trim());
  const show = (id: string) => tab.page.evaluate((id) => location.hash = `#/history/${id}`, id);

  await tab.sees("-50 to 6,000 ft", "Details");
  await tab.sees("100 to 2,150 ft", "Details");
  await tab.sees("ADS-B, MLAT", "Details");
  await tab.sees("Climb, to avoid 4CA216", "Squawks and advisories");
  await tab.sees("2026-03-01 12:05:20", "Squawks and advisories");
  await tab.sees("50.0 NM", "Reception");
  await tab.sees("-17.3 dBFS", "Reception");
  assert.deepEqual((await cards()).slice(0, 5), [
    "Altitude",
    "Speed",
    "Wind speed",
    "Wind direction",
    "Temperature",
  ]);
  assert.deepEqual((await lines()).slice(0, 5), [
    "Barometric",
    "Above sea level",
    "Selected",
    "Ground speed",
    "True airspeed",
  ]);
  assert.equal(await tab.page.locator("main").evaluate((main) => main.scrollWidth), 360);

  await show("whole?near=51.34,-1");
  await tab.sees("≈6,000 ft", "Closest approach");
  await tab.sees("For heights above the station, set ELEVATION_FT", "Closest approach");

  await show("replies");
  await tab.sees("No position was recorded");
  await tab.page.getByRole("img", { name: "Altitude over time" }).locator(".u-over").hover({
    position: { x: 5, y: 40 },
  });
  await tab.sees("1,400 ft", "Altitude");
  assert.deepEqual(await cards(), ["Altitude"]);

  await show("unplaced");
  await tab.sees("Pick the place where the antenna stands in Settings");
  assert.equal(await tab.page.getByText("No position was recorded").count(), 0);
  assert.deepEqual(await cards(), []);

  await show("older");
  await tab.sees("-50 to 6,000 ft", "Details");
  assert.deepEqual(await cards(), ["Altitude", "Speed"]);
  assert.deepEqual(await lines(), ["Barometric", "Ground speed"]);
  tab.assertClean();
});

/** A flight in progress that was last heard 340 s after noon. */
const live = (icao_hex: string, ident: string, changes: object) => ({
  ...radioFlight(ident, { ident, squawk: null, advisories: [], last_message: after(340) }),
  icao_hex,
  latitude: 51.34,
  longitude: -1,
  position_at: after(340),
  altitude: 6000,
  altitude_msl: 6150,
  on_ground: false,
  velocity: 180,
  heading: 0,
  vertical_speed: null,
  source: "adsb",
  ...changes,
});

testWith(
  ["chromium"],
  "the map and the lists tell old and relayed positions, and the panel what is known",
  async () => {
    const instruments = {
      selected_altitude: 7008,
      nav_modes: ["approach"],
      temperature: 0,
      nac_p: 9,
      signal: -12.5,
    };
    const advisories = [{ timestamp: after(330), last_heard: after(339), advisory: "level_off" }];
    const flights = [
      live("A00001", "FULL", { ...instruments, advisories, longitude: -1.2 }),
      live("A00002", "PLACED", { source: "mlat", nac_p: 9, longitude: -1.1 }),
      live("A00003", "STOPPED", { position_at: after(215), altitude_msl: undefined }),
      live("A00004", "FIRST", {
        position_at: after(150),
        source: undefined,
        altitude_msl: undefined,
        longitude: -0.9,
      }),
      live("A00005", "GNSS", { altitude: null, altitude_msl: 2848, longitude: -1.3 }),
    ];
    // The row of FIRST is as a processor of the first release sends it.
    const aircraft = flights.map((flight) =>
      aircraftRow(flight).slice(0, flight.ident === "FIRST" ? 14 : undefined)
    );
    await using tab = await open("overview");
    const { page } = tab;
    await page.route(/\/api\/console\/aircraft/, (route) => {
      const flight = flights.find(({ icao_hex }) => route.request().url().endsWith(icao_hex));
      return route.fulfill({ json: flight ? { flight } : { aircraft, total: aircraft.length, missing: [] } });
    });
    await page.evaluate(() => {
      const { fillText } = CanvasRenderingContext2D.prototype;
      globalThis.labelAlphas = {};
      CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
        globalThis.labelAlphas[text] = this.globalAlpha;
        fillText.call(this, text, ...place);
      };
    });
    await tab.sees("Position 2 min old", "Aircraft in view");
    await tab.sees("MLAT", "Aircraft in view");
    await tab.sees("2,848 ft", "Aircraft in view");

    const PANEL = "Selected aircraft";
    const panelText = () => page.getByRole("region", { name: PANEL }).innerText();
    await tab.follow("STOPPED");
    await tab.sees("Position 2 min old", PANEL);
    await tab.sees("Frames", PANEL);
    assert.doesNotMatch(await panelText(), /Above sea level|Autopilot|Weather|Vertical|Signal/);
    assert.match(
      await panelText(),
      /Lowest\s100\sft\sabove sea level\sHighest\s≈6,000\sft\spressure altitude/,
    );
    assert.deepEqual(await page.locator(".planes tr.muted a").allInnerTexts(), ["STOPPED"]);
    await page.waitForFunction(() => globalThis.labelAlphas.STOPPED < 1);

    await tab.follow("PLACED");
    await tab.sees("MLAT, worked out by several receivers", PANEL);
    await tab.sees("Frames", PANEL);
    assert.doesNotMatch(await panelText(), /Accuracy/);
    await page.waitForFunction(() => globalThis.labelAlphas["PLACED MLAT"] === 1);

    await tab.follow("GNSS");
    await page.waitForFunction(() =>
      Object.keys(globalThis.labelAlphas).some((text) => text.endsWith("2,848 ft"))
    );

    await tab.follow("FULL");
    for (
      const text of ["Level off", "6,150 ft", "7,008 ft", "Approach", "0 °C", "Within 30 m", "-12.5 dBFS"]
    ) {
      await tab.sees(text, PANEL);
    }
    await tab.follow("FIRST");
    await tab.sees("Position 3 min old", PANEL);
    tab.assertClean();
  },
);
