import assert from "node:assert/strict";
import { Zone } from "../../../lib/protocol/zone.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { comparisonOf } from "../../../lib/statistics/comparison.ts";
import { areasOf } from "../../../lib/statistics/coverage.ts";
import { ALL_TIME, Logbook } from "../../../lib/statistics/logbook.ts";
import { RateHistory, ratesPath } from "../../../lib/statistics/rate_history.ts";
import { StationTally } from "../../../lib/statistics/reception.ts";
import { tempFolder } from "../../support/temp.ts";
import { NOON_US, sampleFlight } from "../archive/sample_flights.ts";
import { HOUSE, indexOf, offset } from "../history/rig.ts";

const DAY_SECONDS = 86_400;

async function logbookOf(index) {
  const logbook = new Logbook(index);
  await logbook.catchUp(ALL_TIME);
  return logbook;
}

Deno.test("a station's figures are those of its flights, and its outline is that of its latest site", async () => {
  const heard = (rangeM, sum, station = HOUSE) => ({
    receiver: "roof",
    frames: 10,
    station,
    range_by_bearing: [[355, 30_000, rangeM], [0, 0, 900]],
    signal_samples: 10,
    signal_sum: sum,
    signal_by_distance: [[20_000, 4, sum]],
  });
  using index = indexOf([
    sampleFlight("a", 0, { reception: [heard(200_000, -100)] }),
    sampleFlight("b", 1_000, { receivers: ["roof", "shed"], reception: [heard(250_000, -200)] }),
    sampleFlight("older", 7_300),
    sampleFlight("moved", DAY_SECONDS, { reception: [heard(70_000, -100, offset(HOUSE, 0, 50_000))] }),
  ]);
  const logbook = await logbookOf(index);
  assert.deepEqual(logbook.stations, ["roof", "shed"]);
  const tallyTo = (second) =>
    StationTally.of(logbook, "roof", { fromUs: NOON_US, toUs: NOON_US + second * 1e6 });
  const { totals, plots, soleFlights } = await tallyTo(7_300);
  assert.deepEqual(
    { ...totals, soleFlights },
    {
      name: "roof",
      position: HOUSE,
      flights: 3,
      frames: 120,
      max_range_m: 250_000,
      signal: -15,
      soleFlights: 2,
    },
  );
  assert.deepEqual(plots, {
    range_by_bearing: [[0, 0, 900], [355, 30_000, 250_000]],
    signal_by_distance: [{ distance_m: 20_000, samples: 8, signal: -37.5 }],
    traffic: {
      step_seconds: 3_600,
      times: [0, 1, 2].map((hour) => NOON_US / 1e6 + hour * 3_600),
      flights: [2, null, 1],
      frames: [20, null, 100],
      max_range_m: [250_000, null, null],
      signal: [-15, null, null],
    },
  });
  assert.equal((await tallyTo(999)).totals.max_range_m, 200_000);
  assert.equal((await tallyTo(DAY_SECONDS)).outlineM.at(-1), 70_000);
});

Deno.test("a station adds the area that lies within no other's range", () => {
  const circle = (eastM, rangeM) => ({
    position: offset(HOUSE, 90, eastM),
    outlineM: Array(72).fill(rangeM),
  });
  const soleShare = (own, ...others) => {
    const { area_km2, sole_area_km2 } = areasOf(own, others);
    return Math.round(sole_area_km2 / area_km2 * 50) / 50;
  };
  const own = circle(0, 100_000);
  assert.equal(areasOf(own, []).area_km2, Math.round(Math.PI * 100 ** 2));
  // Two like circles that pass through each other's centres share 39% of their areas.
  assert.deepEqual(
    [soleShare(own), soleShare(own, circle(0, 150_000)), soleShare(own, circle(100_000, 100_000))],
    [1, 0, 0.6],
  );
});

Deno.test("a comparison allows for the traffic, and finds only what the antenna changed", async () => {
  const random = new Random(3);
  let count = 0;
  /** Each flight crosses twelve sectors, and is heard out to `limitM`. */
  const day = (number, flights, limitM = (_bearing) => 200_000) =>
    Array.from({ length: flights }, () => {
      const first = random.integer(0, 71);
      const range_by_bearing = Array.from({ length: 12 }, (_, at) => (first + at) % 72 * 5)
        .map((bearing) => [bearing, 30_000, Math.round(random.between(10_000, 320_000))])
        .filter(([bearing, , rangeM]) => rangeM <= limitM(bearing));
      const reception = [{ receiver: "roof", frames: 1, station: HOUSE, range_by_bearing }];
      return sampleFlight(`f${count++}`, number * DAY_SECONDS + random.integer(0, 40_000), { reception });
    });
  using index = indexOf([
    ...day(0, 500),
    ...day(1, 1_500),
    ...day(
      2,
      500,
      (bearing) =>
        bearing >= 340 || bearing < 20 ? 60_000 : bearing >= 90 && bearing < 120 ? 320_000 : 200_000,
    ),
    ...day(3, 8),
    ...day(5, 1_000, (bearing) => bearing < 120 ? 200_000 : 0),
    ...day(6, 1_000),
  ]);
  const logbook = await logbookOf(index);
  const dayFrom = (number) => (
    { fromUs: NOON_US + number * DAY_SECONDS * 1e6, toUs: NOON_US + (number + 1) * DAY_SECONDS * 1e6 - 1 }
  );
  const compared = (number) => comparisonOf(logbook, "roof", dayFrom(number - 1), dayFrom(number));
  assert.equal((await compared(1)).text, "Reception has not changed by more than chance would explain.");
  const changed = await compared(2);
  assert.equal(changed.text, "Reception is better from 90° to 120°, and worse from 340° to 20°.");
  const { range_before_m, range_after_m } = changed.sectors[0];
  assert(range_before_m > 180_000 && range_before_m <= 200_000 && range_after_m <= 60_000);
  // A gain in most directions is no loss in the others.
  assert.equal((await compared(6)).text, "Reception is better from 120° to 360°.");
  const { enough_data, text } = await compared(3);
  assert.equal(enough_data, false);
  assert.match(text, /^There is too little data to judge most bearings: 500 flights before and 8 after\.$/);
});

const NOON_SECONDS = NOON_US / 1e6;
const sample = (atSeconds, seconds, framesPerSecond, aircraft = 20) => (
  {
    atSeconds: atSeconds + seconds / 2,
    seconds,
    frames: framesPerSecond * seconds,
    rejected: 2 * seconds,
    aircraft,
  }
);

Deno.test("rates outlast a restart, show when the receiver did not run, and stop growing", () => {
  const folder = tempFolder();
  let history = new RateHistory(folder);
  history.add([
    sample(NOON_SECONDS, 30, 100),
    sample(NOON_SECONDS + 30, 30, 200, 10),
    sample(NOON_SECONDS + 120, 60, 50),
  ]);
  history.close();
  history = new RateHistory(folder);
  assert.deepEqual(history.rates(-Infinity, Infinity, NOON_SECONDS + 170), {
    step_seconds: 60,
    times: [0, 60, 120].map((second) => NOON_SECONDS + second),
    frames_per_second: [150, null, 50],
    aircraft: [15, null, 20],
    rejected_per_second: [2, null, 2],
  });
  // A step of 13 h and 7 min comes to every slot of every ring in time.
  const STEP_SECONDS = 47_220;
  const bytesAfter = (first, count) => {
    history.add(
      Array.from({ length: count }, (_, at) => sample(NOON_SECONDS + (first + at) * STEP_SECONDS, 60, 300)),
    );
    history.close();
    history = new RateHistory(folder);
    return Deno.statSync(ratesPath(folder)).size;
  };
  const [full, later] = [bytesAfter(1, 30_000), bytesAfter(30_001, 15_000)];
  assert(later < 1e6 && later < full * 1.1, `${full} bytes, and then ${later}`);
  const nowSeconds = NOON_SECONDS + 45_000 * STEP_SECONDS;
  const years = history.rates(nowSeconds - 3_650 * DAY_SECONDS, Infinity, nowSeconds);
  assert.deepEqual([years.step_seconds, new Set(years.frames_per_second)], [7 * DAY_SECONDS, new Set([300])]);
  history.close();
});

Deno.test("reception has dropped only when it is far below that of the same hour on other days", () => {
  const dropAfter = (days, [dayRate, dayAircraft], rateNow, minutes = 30) => {
    const history = new RateHistory(tempFolder());
    const halfHour = (day, hour, rate, aircraft, count = 30) =>
      Array.from(
        { length: count },
        (_, minute) =>
          sample(NOON_SECONDS - day * DAY_SECONDS + hour * 3_600 - (minute + 1) * 60, 60, rate, aircraft),
      );
    for (let day = 1; day <= days; day++) {
      history.add([...halfHour(day, 0, dayRate, dayAircraft), ...halfHour(day, 3, 900, 60)]);
    }
    history.add(halfHour(0, 0, rateNow, 1, minutes));
    const drop = history.dropAt(NOON_SECONDS, new Zone("Europe/London"));
    history.close();
    return drop;
  };
  assert.deepEqual(dropAfter(5, [400, 30], 99), { frames_per_second: 99, usual_frames_per_second: 400 });
  assert.deepEqual(
    [
      dropAfter(5, [400, 30], 100),
      dropAfter(4, [400, 30], 0),
      dropAfter(5, [30, 2], 0),
      dropAfter(5, [400, 30], 0, 10),
    ],
    [null, null, null, null],
  );
});
