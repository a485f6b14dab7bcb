import assert from "node:assert/strict";
import { styleOf } from "../../../lib/alerts/style.ts";
import { wordingOf } from "../../../lib/alerts/wording.ts";
import { readNumber, Units } from "../../../lib/protocol/units.ts";
import { settingsFrom } from "../../support/settings.ts";

const CLOSEST = {
  timestamp: "2026-07-01T13:05:50Z",
  in_seconds: 50,
  distance_m: 120,
  bearing: 10,
  altitude: 1_100,
  altitude_msl: 1_200,
  height: 990,
};
const ALERT = {
  ...{ kind: "rule", alerted_at: "2026-07-01T13:05:00Z", rule: { name: "Overhead", description: "" } },
  ...{ ident: "GABCD", aircraft: { icao_hex: "400F99", registration: "G-ABCD", emitter_category: "A7" } },
  ...{ latitude: 51, longitude: 0, position_at: "2026-07-01T13:04:59Z", distance_m: 3_200, bearing: 225 },
  ...{
    altitude: 1_100,
    altitude_msl: 1_200,
    height: 990,
    velocity: 120,
    heading: 45,
    vertical_speed: 0,
    squawk: null,
  },
};

function linesOf(changes, UNITS, sentAt) {
  const style = styleOf(settingsFrom({ UNITS, TIMEZONE: "Europe/London" }));
  return wordingOf({ ...ALERT, ...changes }, style, sentAt && Date.parse(sentAt)).text.split("\n");
}

Deno.test("an alert says when, how near, how high and where to look, in the user's units and time zone", () => {
  const pass = (changes, ...rest) => linesOf({ closest: { ...CLOSEST, ...changes } }, ...rest)[0];
  assert.equal(pass({}, "metric"), "Helicopter G-ABCD overhead in 50 s, 300 m up. Look south-west.");
  assert.equal(
    pass({ distance_m: 640, height: null }, "imperial"),
    "Helicopter G-ABCD passes 2,100 ft to the north in 50 s, 1,200 ft above sea level. Look south-west.",
  );
  assert.deepEqual(linesOf({}, "metric").slice(1), [
    "335 m, 222 km/h, heading 45°",
    "3.2 km to the south-west, 300 m up, at 14:04:59",
  ]);
  assert.equal(linesOf({ altitude: null, closest: CLOSEST }, "metric")[2], "300 m up, 222 km/h, heading 45°");
  assert.equal(linesOf({}, "aviation")[2], "1.7 NM to the south-west, 990 ft up, at 14:04:59");
  assert.match(pass({ height: 0 }, "metric"), /overhead in 50 s, very low\. Look/);

  // An alert that has waited must not promise an aircraft that has gone.
  assert.match(pass({}, "metric", "2026-07-01T13:05:30Z"), /overhead in 20 s/);
  assert.equal(pass({}, "metric", "2026-07-01T13:05:50Z"), "Helicopter G-ABCD overhead now, 300 m up.");
  assert.equal(
    pass({}, "metric", "2026-07-01T13:20:00Z"),
    "Helicopter G-ABCD was due overhead at 14:05:50, 300 m up.",
  );
});

Deno.test("figures are read as people type them", () => {
  const typed = ["5,000", "5 000", "5\u00a0000.5", "1,5", "0,500", "−300", "1,2345", "5,00,0", "", "1e3"];
  assert.deepEqual(typed.map(readNumber), [5_000, 5_000, 5_000.5, 1.5, 0.5, -300, NaN, NaN, NaN, NaN]);
  const metric = new Units("metric");
  assert.deepEqual(["20", "20 KM", "500m", "1 nm", "3 kt"].map((text) => metric.read("distance", text)), [
    20_000,
    20_000,
    500,
    1_852,
    NaN,
  ]);
  assert.deepEqual(["304.8", "1,000 ft"].map((text) => Math.round(metric.read("height", text))), [
    1_000,
    1_000,
  ]);
});
