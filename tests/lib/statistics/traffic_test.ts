import assert from "node:assert/strict";
import * as fc from "fast-check";
import { pathOfFlight } from "../../../lib/archive/path.ts";
import { peaksOf } from "../../../lib/archive/peaks.ts";
import { flightKey } from "../../../lib/protocol/flight.ts";
import { formatTime, parseTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { Zone } from "../../../lib/protocol/zone.ts";
import { airframeOf } from "../../../lib/statistics/airframe.ts";
import { ALL_TIME, Logbook } from "../../../lib/statistics/logbook.ts";
import { todayOf } from "../../../lib/statistics/today.ts";
import { statisticsOf } from "../../../lib/statistics/traffic.ts";
import { finishFlight } from "../../../lib/tracking/finish.ts";
import { rawTracksOf } from "../../../lib/tracking/track.ts";
import { after, NOON_US, sampleFlight } from "../archive/sample_flights.ts";
import { HOUSE, indexOf, inquiryOf, offset, passing } from "../history/rig.ts";

const DAY_SECONDS = 86_400;
/** Europe's clocks go forward four weeks after noon, and Lord Howe's go back by half an hour a week later. */
const [FIRST_SECOND, LAST_SECOND] = [26 * DAY_SECONDS, 36 * DAY_SECONDS];
const ZONES = ["UTC", "Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Honolulu"];

const made = fc.record({
  // Few different hours, so that flights share hours and days.
  second: fc.tuple(fc.integer({ min: 0, max: 40 }), fc.integer({ min: 0, max: 7_200 }))
    .map(([slot, second]) => FIRST_SECOND + slot * 6 * 3_600 + second),
  icao_hex: fc.constantFrom("400001", "400002", "3C0003", "A00004", "~000005"),
  type_designator: fc.constantFrom("A320", "c172", "C172", undefined),
  origin: fc.constantFrom("EGLL", "LFBO", null),
  isRemoved: fc.boolean(),
});
const second = fc.integer({ min: FIRST_SECOND - 1_000, max: LAST_SECOND });

function countsOf(flights, keyOf) {
  return [...Map.groupBy(flights, keyOf)].filter(([key]) => key);
}

Deno.test("every figure is that of a plain count, and of its search, in any zone and after any removal", async () => {
  const period = fc.tuple(second, second).map((ends) => ends.sort((a, b) => a - b));
  const property = fc.asyncProperty(
    fc.uniqueArray(made, { maxLength: 60, size: "max", selector: ({ second }) => second }),
    period,
    fc.constantFrom(...ZONES),
    async (given, [from, to], timezone) => {
      const flights = given.map(({ second, icao_hex, type_designator, origin }, at) =>
        sampleFlight(`f${at}`, second, {
          aircraft: { icao_hex, type_designator },
          origin,
          destination: "EDDF",
        })
      );
      using index = indexOf(flights);
      const logbook = new Logbook(index);
      await logbook.catchUp(ALL_TIME);
      given.forEach(({ isRemoved }, at) => isRemoved && index.remove(index.find(`f${at}`)));
      await logbook.catchUp(ALL_TIME);
      const span = { fromUs: NOON_US + from * 1e6, toUs: NOON_US + to * 1e6 + 999_999 };
      const statistics = await statisticsOf(logbook, span, new Zone(timezone), 10);

      const left = given.filter(({ isRemoved }) => !isRemoved).sort((a, b) => a.second - b.second).map((
        flight,
      ) => ({
        ...flight,
        local: Temporal.Instant.from(after(flight.second)).toZonedDateTimeISO(timezone),
      }));
      const isNew = (flight) =>
        flight.icao_hex[0] !== "~" && left.find(({ icao_hex }) => icao_hex === flight.icao_hex) === flight;
      const within = left.filter((flight) => flight.second >= from && flight.second <= to);
      const counted = (some) => ({
        flights: some.length,
        aircraft: new Set(some.map((one) => one.icao_hex)).size,
      });
      const top = (keyOf) =>
        countsOf(within, keyOf).map(([key, some]) => [key, some.length]).sort().sort((a, b) => b[1] - a[1]);
      const { flights: total, aircraft, new_aircraft, by_day, by_hour, types, routes } = statistics;
      assert.deepEqual({ flights: total, aircraft }, counted(within));
      assert.equal(new_aircraft, within.filter(isNew).length);
      assert.deepEqual(
        by_day,
        countsOf(within, ({ local }) => local.toPlainDate().toString())
          .map(([date, some]) => ({ date, ...counted(some), new_aircraft: some.filter(isNew).length })),
      );
      assert.deepEqual(
        by_hour,
        by_hour.map((_, hour) => ({ hour, ...counted(within.filter(({ local }) => local.hour === hour)) })),
      );
      assert.deepEqual(types.map(Object.values), top((flight) => flight.type_designator?.toUpperCase()));
      assert.deepEqual(
        routes.map(({ origin, flights }) => [origin, flights]),
        top((flight) => flight.origin),
      );

      const searched = async (filters) =>
        (await (await inquiryOf(index, {
          from: after(from),
          to: after(to),
          began: true,
          timezone,
          ...filters,
        }))
          .page({ limit: 1 })).total;
      const { hour, flights: inHour } = by_hour.toSorted((a, b) => b.flights - a.flights)[0];
      assert.equal(await searched({}), total);
      assert.equal(await searched({ first_seen: true }), new_aircraft);
      assert.equal(await searched({ first_seen: false }), total - new_aircraft);
      assert.equal(await searched({ time_of_day: `${hour}:00-${hour + 1}:00` }), inHour);
      if (types[0]) assert.equal(await searched({ type: types[0].type }), types[0].flights);
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 40 });
});

Deno.test("one wrong point sets no record, wherever it lies", () => {
  const peaks = (flight) => {
    const packed = packFlight(flight);
    return peaksOf(packed.summary, pathOfFlight(packed));
  };
  for (const everySeconds of [1, 25]) {
    const sound = passing("sound", {
      seconds: [0, 300],
      everySeconds,
      valuesAt: (second) => ({ altitude: 2_000 + 10 * second }),
      reception: [{ receiver: "roof", frames: 100, station: HOUSE, max_range_m: 30_000 }],
    });
    assert.deepEqual(peaks(sound), { farthest: 30_000, highest: 5_000, fastest: 194, lowest: 2_000 });
    for (const at of [0, 1, 6, sound.positions.length - 2, sound.positions.length - 1]) {
      for (const altitude of [-900, 45_000]) {
        const positions = sound.positions.with(at, {
          ...sound.positions[at],
          ...offset(HOUSE, 80, 300_000),
          altitude,
        });
        const reception = [{ ...sound.reception[0], max_range_m: 300_000 }];
        const { farthest, highest, fastest, lowest } = peaks({ ...sound, positions, reception });
        const isTrue = farthest <= 30_100 && highest <= 5_000 && fastest === 194 && lowest >= 2_000;
        const isNear = farthest >= 24_000 && highest >= 4_500 && lowest <= 2_500;
        assert(isTrue && isNear, JSON.stringify({ everySeconds, at, farthest, highest, fastest, lowest }));
      }
    }
  }
});

Deno.test("a flight's greatest speed is one that held for three reports", () => {
  const speedOf = (...speedsKt) => {
    const velocities = speedsKt.map((velocity, at) => (
      { timestamp: after(10 * at), velocity, heading: 90, vertical_speed: 0 }
    ));
    const flight = packFlight(sampleFlight("fast", 0, { velocities, readings: [] }));
    return finishFlight(flight.summary, rawTracksOf([flight])).summary.max_velocity;
  };
  assert.deepEqual([speedOf(400, 402, 430, 404, 403), speedOf(400, 401)], [403, undefined]);
});

Deno.test("an airframe's visits and callsigns follow a stitch", () => {
  const visit = (id, second, ident) => sampleFlight(id, second, { ident });
  using index = indexOf([visit("a", 0, "XAA1"), visit("b", 700, "XAA2"), visit("c", 11.5 * 3_600, "XAA2")]);
  const zone = new Zone("Europe/Berlin");
  const joined = packFlight({ ...visit("a", 0, "XAA2"), last_message: after(1_300) });
  index.put(joined.summary, flightKey(joined.summary), ["b"], pathOfFlight(joined));
  const seen = { flights: 2, first_seen: after(0), last_seen: after(11.5 * 3_600 + 600) };
  assert.deepEqual(airframeOf(index, "A1B2C3", zone), {
    icao_hex: "A1B2C3",
    aircraft: { icao_hex: "A1B2C3" },
    ...seen,
    callsigns: [{ ident: "XAA2", ...seen }],
    visits: [{ date: "2026-03-01", flights: 1 }, { date: "2026-03-02", flights: 1 }],
  });
  assert.equal(airframeOf(index, "000001", zone), null);
});

Deno.test("today is set against the days before, once there are enough of them", async () => {
  // Each day has a flight at half past each hour, and six more in the evening. Only the first day has a B744.
  const earlier = Array.from({ length: 8 * 30 }, (_, at) => {
    const [day, slot] = [Math.floor(at / 30), at % 30];
    const second = day * DAY_SECONDS + (slot < 24 ? slot - 11.5 : 8 + slot / 100) * 3_600;
    const aircraft = { icao_hex: `4000${slot + 10}`, type_designator: at === 0 ? "B744" : "A320" };
    return sampleFlight(`e${at}`, second, { aircraft });
  });
  const now = (id, hour, icao_hex, type_designator, changes?) =>
    sampleFlight(id, 8 * DAY_SECONDS + (hour - 12) * 3_600, {
      aircraft: { icao_hex, type_designator },
      ...changes,
    });
  using index = indexOf([
    ...earlier,
    now("common", 1, "400011", "A320", { squawks: ["7700"] }),
    now("jumbo", 2, "400010", "B744"),
    now("stranger", 3, "500001", "A124"),
  ]);
  const logbook = new Logbook(index);
  await logbook.catchUp(ALL_TIME);
  const todayOn = (day) => todayOf(logbook, parseTime(after(day * DAY_SECONDS)), new Zone("UTC"));
  const today = await todayOn(8);
  const ids = (flights) => flights.map(({ _id }) => _id);
  assert.deepEqual(
    [today.date, today.flights, today.new_aircraft, ids(today.first_sightings), ids(today.emergencies)],
    [formatTime(NOON_US + 8 * DAY_SECONDS * 1e6).slice(0, 10), 3, 1, ["stranger"], ["common"]],
  );
  assert.deepEqual(today.usual, {
    days: 8,
    flights: 30,
    flights_by_now: 12,
    by_hour: Array(24).fill(1).with(20, 7),
  });
  assert.deepEqual(
    today.rare_types.map(({ type, flights_before, flight }) => [type, flights_before, flight._id]),
    [["A124", 0, "stranger"], ["B744", 1, "jumbo"]],
  );
  const early = await todayOn(2);
  assert.deepEqual([early.flights, early.usual, early.rare_types], [30, null, null]);
});
