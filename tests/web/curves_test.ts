import assert from "node:assert/strict";
import { aligned, barometricCurve, readingCurve } from "../../web/history/curves.ts";
import { extremeHeightsOf } from "../../web/history/height_ranges.ts";
import { planeOf } from "../../web/map/plane.ts";
import { trackOf, Trails } from "../../web/map/trails.ts";
import { after, NOON_US, radioFlight } from "../lib/archive/sample_flights.ts";

const flight = radioFlight("f1");
const valuesAt = (curve, ...seconds: number[]) => seconds.map((one) => curve.at(NOON_US + one * 1e6) ?? null);

Deno.test("the altitude's line goes from positions to readings and back, and stops where neither is known", () => {
  assert.deepEqual(
    valuesAt(barometricCurve(flight), 5, 10, 40, 80, 100, 160, 270, 290, 300, 320, 341),
    [null, -50, 975, null, 3000, 3000, 3000, 4500, 5000, 5500, null],
  );
});

Deno.test("a line reaches the reading that the summary holds back", () => {
  const pending_reading = { timestamp: after(338), altitude: 925 };
  const ended = { ...flight, positions: [], last_message: after(338), pending_reading };
  assert.equal(aligned([barometricCurve(ended)]).values[0].at(-1), 925);
});

Deno.test("a flight's extremes are above sea level, unless it went further with a pressure altitude alone", () => {
  const extremes = (min_altitude, ...heights) => {
    const positions = heights.map(([altitude, altitude_msl]) => ({ altitude, altitude_msl }));
    return Object.values(extremeHeightsOf({ min_altitude, positions }))
      .map((one) => one && (one.altitude_msl ?? `≈${one.altitude}`));
  };
  assert.deepEqual(extremes(-75, [-75], [-50, 73], [3000, 3200]), [73, 3200]);
  assert.deepEqual(extremes(900, [1100, 1400], [5000]), ["≈900", "≈5000"]);
  assert.deepEqual(extremes(900, [1100, 800]), [800, 800]);
  assert.deepEqual(extremes(undefined, [null, 2848]), [2848, 2848]);
  assert.deepEqual(extremes(925), ["≈925", "≈925"]);
  assert.deepEqual(extremes(undefined, [null]), [null, null]);
});

Deno.test("an airspeed ends at the touchdown", () => {
  const [ground, low] = flight.positions;
  const landed = { ...flight, positions: [low, { ...ground, timestamp: after(30) }] };
  assert.deepEqual(valuesAt(readingCurve(landed, "true_airspeed"), 15, 29, 30), [170, 170, null]);
});

Deno.test("no altitude is drawn across a stay on the ground", () => {
  const [ground, low] = flight.positions;
  const positions = [low, { ...ground, timestamp: after(20) }, { ...low, timestamp: after(30) }];
  assert.deepEqual(valuesAt(barometricCurve({ ...flight, positions }), 10, 15, 25, 30), [
    -50,
    null,
    null,
    -50,
  ]);
});

Deno.test("a chart's data has a gap after a measured value, and a setting runs to the flight's end", () => {
  const pointsOf = (name) => {
    const { times, values: [values] } = aligned([readingCurve(flight, name)]);
    return times.map((time, index) => [Math.round(time - NOON_US / 1e6), values[index]]);
  };
  assert.deepEqual(pointsOf("wind_direction"), [[15, 355], [75, 355], [75, null], [335, 5], [395, 5], [
    395,
    null,
  ]]);
  assert.deepEqual(pointsOf("selected_altitude"), [[10, 6000], [600, 6000]]);
  assert.deepEqual(pointsOf("mach"), []);
});

Deno.test("a track tells the legs that others reported, and those that nobody did", () => {
  const legs = trackOf(flight.positions).map(({ leg }) => leg);
  assert.deepEqual(legs, [undefined, undefined, undefined, "unheard", "relayed"]);
  const [ground, low, high] = flight.positions;
  const track = trackOf([ground, low, { ...high, altitude: null }]);
  assert.deepEqual(
    track.map(({ altitude }) => altitude),
    ["ground", -50, 2150],
    "a GNSS height gives a colour too",
  );
});

Deno.test("a trail does not bridge a time in which only the positions stopped", () => {
  const trails = new Trails();
  const lengthAfter = (heardAt: number, positionAt: number) => {
    const row = ["A1B2C3", 51, -1, ...Array(9).fill(null), [], heardAt, positionAt];
    trails.update([planeOf(row)]);
    return trails.of("A1B2C3").length;
  };
  const times = [[0, 0], [5, 5], [50, 5], [100, 5], [105, 105]];
  assert.deepEqual(times.map(([heardAt, positionAt]) => lengthAfter(heardAt, positionAt)), [1, 2, 2, 2, 1]);
});
