import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { BLOCK_ROWS } from "../../../lib/archive/columns.ts";
import { DamagedIndex } from "../../../lib/archive/flight_index.ts";
import { csvOf } from "../../../lib/history/flights_csv.ts";
import { heatmapOf } from "../../../lib/history/heatmap.ts";
import { reportOf } from "../../../lib/history/report.ts";
import { skyOf } from "../../../lib/history/sky.ts";
import { parseDailyHours } from "../../../lib/protocol/zone.ts";
import { after, radioFlight, sampleFlight } from "../archive/sample_flights.ts";
import {
  flightAlong,
  found,
  HOUSE,
  idsFound,
  indexOf,
  inquiryOf,
  NEAR_HOUSE as near,
  offset,
  passing,
} from "./rig.ts";

const at = (altitude, more = {}) => () => ({ altitude, ...more });

Deno.test("a pass between two positions counts, but not across a gap of over a minute", async () => {
  using index = indexOf([
    passing("minute", {
      northM: 300,
      seconds: [-30, 30],
      everySeconds: 60,
      valuesAt: (second) => ({ altitude: 2_000 + second * 10, altitude_msl: 2_200 + second * 10 }),
    }),
    passing("gap", { seconds: [-30.5, 30.5], everySeconds: 61 }),
    passing("lone", { northM: -100, seconds: [0, 0] }),
  ]);
  const [lone, minute, ...rest] = await found(index, { near, radius_m: 500, sort: "distance" });
  assert.deepEqual([lone._id, lone.closest.bearing, lone.closest.velocity, minute._id, rest], [
    "lone",
    180,
    null,
    "minute",
    [],
  ]);
  const { timestamp, latitude, longitude, distance_m, ...values } = minute.closest;
  assert.deepEqual(values, { bearing: 0, altitude: 2_000, altitude_msl: 2_200, velocity: 194 });
  assert(Math.abs(distance_m - 300) <= 2 && Math.abs(Date.parse(timestamp) - Date.parse(after(0))) < 30);
  assert(Math.abs(latitude - 51.5027) < 3e-5 && Math.abs(longitude + 0.1) < 3e-5);
});

Deno.test("the place, the height and the time must hold at one moment", async () => {
  using index = indexOf([passing("climb", { valuesAt: (second) => ({ altitude: 3_000 + second * 20 }) })]);
  const distances = async (typed) =>
    (await found(index, { near, ...typed })).map(({ closest }) => Math.round(closest.distance_m / 10) * 10);
  assert.deepEqual(await distances({ max_altitude: 2_000 }), []);
  assert.deepEqual(await distances({ max_altitude: 2_800 }), [1_000]);
  assert.deepEqual(await distances({ from: after(30) }), []);
  assert.deepEqual(await distances({ to: after(-15) }), [1_500]);
  assert.deepEqual(await distances({ max_altitude: 2_800, from: after(-5) }), []);
  assert.deepEqual(await distances({ from: "2026-03-01 11:59", to: "2026-03-01 11:59" }), [0]);
  assert.deepEqual(await idsFound(index, { max_altitude: 2_000, from: after(30) }), ["climb"]);
});

Deno.test("a height is above sea level where that is known, and the ground has none", async () => {
  using index = indexOf([
    passing("msl", { valuesAt: at(900, { altitude_msl: 1_300 }) }),
    passing("baro", { valuesAt: at(950) }),
    passing("taxi", { valuesAt: at(null, { on_ground: true }) }),
    passing("blank", { valuesAt: at(null) }),
    sampleFlight("mode-s", 0, { min_altitude: 500, max_altitude: 1_100 }),
  ]);
  assert.deepEqual(await idsFound(index, { near, max_altitude: 1_000 }), ["baro"]);
  assert.deepEqual(await idsFound(index, { near, min_altitude: 1_000 }), ["msl"]);
  assert.deepEqual(await idsFound(index, { near, sort: "altitude" }), ["taxi", "baro", "msl", "blank"]);
  assert.deepEqual(await idsFound(index, { max_altitude: 1_000, sort: "altitude" }), ["mode-s", "baro"]);
  assert.deepEqual(await idsFound(index, { on_ground: true }), ["taxi"]);
  assert.deepEqual(await idsFound(index, { on_ground: false, sort: "altitude" }), [
    "mode-s",
    "baro",
    "msl",
    "blank",
  ]);
  assert.deepEqual(await idsFound(index, { near, on_ground: true }), ["taxi"]);
});

Deno.test("hours and days follow the zone's clocks when those change", async () => {
  const times = [
    "03-28T23:30",
    "03-29T00:30",
    "03-29T01:30",
    "03-29T22:30",
    "03-29T23:30",
    "10-25T00:30",
    "10-25T01:30",
    "10-25T02:30",
  ];
  using index = indexOf(times.map((time) => passing(time.replace(":", ""), { at: `2026-${time}Z` })));
  for (const place of [{ near }, {}]) {
    const ids = async (typed) =>
      (await idsFound(index, { ...place, timezone: "Europe/London", ...typed })).sort();
    assert.deepEqual(await ids({ time_of_day: "01:00-02:00" }), ["10-25T0030", "10-25T0130"]);
    assert.deepEqual(await ids({ time_of_day: "23:00-01:00" }), [
      "03-28T2330",
      "03-29T0030",
      "03-29T2230",
      "03-29T2330",
    ]);
    assert.deepEqual(await ids({ from: "2026-03-29", to: "2026-03-29" }), [
      "03-29T0030",
      "03-29T0130",
      "03-29T2230",
    ]);
    assert.deepEqual(await ids({ from: "2026-10-25 01:20", to: "2026-10-25 01:40" }), [
      "10-25T0030",
      "10-25T0130",
    ]);
    assert.deepEqual(await ids({ from: "2026-10-25T01:20Z", to: "2026-10-25T01:40Z" }), ["10-25T0130"]);
  }
});

Deno.test("an area is entered between positions too, and its hole is not a part of it", async () => {
  const ring = (halfM) =>
    [315, 45, 135, 225, 315].map((bearing) => offset(HOUSE, bearing, halfM * Math.SQRT2)).map((
      { latitude, longitude },
    ) => [longitude, latitude]);
  const areas = {
    frame: [ring(1_000), ring(800)],
    world: [[[-180, -90], [180, -90], [180, 90], [-180, 90], [-180, -90]]],
  };
  using index = indexOf([
    passing("across", { seconds: [-30, 30], everySeconds: 60 }),
    passing("in-hole", { seconds: [-6, 6] }),
    passing("beside", { northM: 1_050 }),
    passing("along", { northM: 950, at: after(60) }),
  ]);
  const passes = await found(index, { area: "frame", sort: "distance" }, { areas });
  assert.deepEqual(passes.map(({ _id, closest }) => [_id, Math.round(closest.distance_m / 50) * 50]), [[
    "across",
    800,
  ], ["along", 950]]);
  assert.deepEqual(await idsFound(index, { area: "frame", near, radius_m: 900 }, { areas }), ["across"]);
  assert.deepEqual(await idsFound(index, { area: "frame", from: after(-7), to: after(7) }, { areas }), []);
  assert.equal((await found(index, { area: "world" }, { areas })).length, 4);
});

Deno.test("each filter on a summary finds its own field", async () => {
  const wanted = radioFlight("wanted", {
    first_message: after(0.4),
    aircraft: {
      icao_hex: "AE0001",
      military: true,
      emitter_category: "A7",
      wake_turbulence_category: "light",
      country: "United States",
      watchlists: ["police"],
    },
    operator: { airline_designator: "BAW", name: "British Airways", callsign: "SPEEDBIRD" },
    destination: "EGLL",
    movements: [{ kind: "takeoff", timestamp: after(5), airport: "LFBO", runway: "14L" }, {
      kind: "landing",
      timestamp: after(500),
      airport: "EGLL",
      runway: "27R",
    }],
  });
  using index = indexOf([wanted, sampleFlight("other", 60, { receiver_sources: ["978"] })]);
  const hits = [
    ...[{ operator: "british airways" }, { operator: "Speedbird" }, { destination: "lhr" }, {
      airport: "LFBO",
    }, { airport: "LHR", runway: "27R" }],
    ...[{ military: true }, { emergency: "yes" }, { category: "a7" }, { category: "light" }, {
      country: "united*",
    }, { watchlist: "police" }],
    ...[{ source: "mlat" }, { source: "1090" }, { runway: "14*" }, { to: "2026-03-01 12:00:00" }, {
      to: "2026-03-01 12:00",
    }],
  ];
  for (const typed of hits) assert.deepEqual(await idsFound(index, typed), ["wanted"], JSON.stringify(typed));
  for (const typed of [{ military: false }, { emergency: false }, { source: "978" }]) {
    assert.deepEqual(await idsFound(index, typed), ["other"]);
  }
  for (
    const typed of [{ airport: "LFBO", runway: "27R" }, { origin: "LHR" }, { to: "2026-03-01T12:00:00.000Z" }]
  ) {
    assert.deepEqual(await idsFound(index, typed), [], JSON.stringify(typed));
  }
});

Deno.test("without a place, a time without seconds ends with its first second", async () => {
  using index = indexOf([sampleFlight("early"), sampleFlight("late", 17)]);
  assert.deepEqual(await idsFound(index, { to: "2026-03-01T12:00" }), ["early"]);
});

/** More than a block of flights, many of them equal in time, distance or height. */
function crowd(count = BLOCK_ROWS + 200) {
  return Array.from(
    { length: count },
    (_, n) =>
      passing(`f${n}`, {
        at: after(n * 7 % 500),
        northM: n % 41 * 100,
        seconds: [-40 - n % 3 * 20, 40],
        everySeconds: 20,
        valuesAt: at(1_000 + n % 13 * 100),
      }),
  );
}

Deno.test("pages lead forwards and back in every order, with the total, and without flights that were replaced", async () => {
  const flights = crowd();
  using index = indexOf(flights);
  for (const id of ["f0", `f${BLOCK_ROWS + 1}`]) index.remove(index.find(id));
  const keys = {
    time: (flight) => -Date.parse(flight.closest.timestamp),
    end: (flight) => -Date.parse(flight.last_message),
    distance: (flight) => flight.closest.distance_m,
    altitude: (flight) => flight.closest.altitude,
  };
  const expected = flights.filter(({ _id }, n) => n % 41 <= 20 && index.find(_id)).map(({ _id }) => _id)
    .sort();
  for (const [sort, keyOf] of Object.entries(keys)) {
    const inquiry = await inquiryOf(index, { near, radius_m: 2_050, sort });
    const [listed, cursors] = [[], [""]];
    while (cursors.at(-1) !== null) {
      const { matches, total, offset, next, previous } = await inquiry.page({
        limit: 150,
        cursor: cursors.at(-1),
      });
      assert.deepEqual([total, offset, previous], [expected.length, listed.length, cursors.at(-2) ?? null]);
      listed.push(...await inquiry.flightsOf(matches));
      cursors.push(next);
    }
    assert.deepEqual(listed.map(({ _id }) => _id).sort(), expected);
    assert.deepEqual(listed.map(keyOf), listed.map(keyOf).sort((a, b) => a - b), sort);
    assert.deepEqual((await Array.fromAsync(inquiry.all())).flat(), listed);
  }
  const beyond = await (await inquiryOf(index, {})).page({ limit: 10, cursor: "1_1" });
  assert.deepEqual([beyond.matches, beyond.total, beyond.offset], [
    [],
    flights.length - 2,
    flights.length - 2,
  ]);
});

Deno.test("the sky has each path once, cut at the ends of the span, with its gaps, and is paged", async () => {
  const lost = passing("lost", {
    seconds: [-200, 200],
    valuesAt: (second) => Math.abs(second) > 35 && { altitude: 900, source: "mlat" },
  });
  using index = indexOf([lost, sampleFlight("mode-s"), ...crowd()]);
  const skyWith = async (typed, limit, cursor?) =>
    skyOf(await inquiryOf(index, typed, { cutsPaths: true }), limit, cursor);
  const span = { from: after(-45), to: after(45) };
  const [{ positions, segments }] =
    (await skyWith({ ...span, source: "1090", max_altitude: 900 }, 10)).flights;
  assert.deepEqual(positions.map(({ timestamp }) => timestamp), [-45, -36, 36, 45].map(after));
  assert.deepEqual([segments, positions[0].source, positions[0].velocity], [undefined, "mlat", 194]);
  assert.deepEqual((await skyWith({ from: after(-5), to: after(5), max_altitude: 900 }, 10)).flights, []);

  const all = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await skyWith({}, 500, cursor);
    all.push(...page.flights);
    cursor = page.next;
  }
  assert.equal(new Set(all.map(({ _id }) => _id)).size, BLOCK_ROWS + 201);
  for (const { _id, first_message, last_message, positions } of all.filter(({ _id }) => _id !== "lost")) {
    const steps = positions.slice(1).map(({ timestamp }, at) =>
      Date.parse(timestamp) - Date.parse(positions[at].timestamp)
    );
    assert.deepEqual(
      [positions[0].timestamp, positions.at(-1).timestamp],
      [first_message, last_message],
      _id,
    );
    assert(steps.every((ms) => ms > 0 && ms <= 60_000), _id);
  }
});

Deno.test("a heat map counts a flight once in each cell that it crossed, and grows its cells to stay small", async () => {
  const there = passing("there", { northM: 500, seconds: [-30, 30], everySeconds: 60 });
  const back = there.positions.toReversed().map((point, n) => ({ ...point, timestamp: after(40 + n * 60) }));
  const overTheLine = [179.985, -179.985].map((longitude, n) => ({
    timestamp: after(n * 30),
    latitude: 0.005,
    longitude,
    altitude: 9_000,
  }));
  using index = indexOf([
    flightAlong("twice", [...there.positions, ...back]),
    there,
    flightAlong("pacific", overTheLine),
    ...crowd().map((flight) => ({ ...flight, ident: "CROWD" })),
  ]);
  const heat = async (typed, bounds?, cellDeg?) => heatmapOf(await inquiryOf(index, typed), bounds, cellDeg);
  const { cells, ...counts } = await heat({ ident: "XAA42", max_altitude: 5_000 });
  assert.deepEqual(counts, { cell_deg: 0.01, total: 2, counted: 2 });
  assert.deepEqual(
    cells.map(({ latitude, longitude, flights }) => [latitude, longitude, flights]).sort((a, b) =>
      a[1] - b[1]
    ),
    Array.from({ length: 10 }, (_, n) => [51.505, (-145 + n * 10) / 1000, 2]),
  );
  const pacific = await heat({}, [-1, 179, 1, -179], 0.01);
  assert.deepEqual(pacific.cells.map(({ longitude }) => longitude), [179.985, 179.995, -179.995, -179.985]);
  const long = Array.from(
    { length: 900 },
    (_, n) => ({ timestamp: after(n * 30), ...offset(HOUSE, 180, n * 7_000), altitude: 9_000 }),
  );
  using wide = indexOf([flightAlong("long", long)]);
  assert.equal((await heatmapOf(await inquiryOf(wide, {}), undefined, 0.001)).cell_deg, 0.004);
});

Deno.test("a report counts each pass of a flight, in local days and hours", async () => {
  const once = (at, changes) => passing("x", { at, northM: 400, ...changes }).positions;
  const circuits = ["21:50", "22:10"].flatMap((time) =>
    once(`2026-07-01T${time}+01:00`, { valuesAt: at(700, { altitude_msl: 800 }) })
  );
  using index = indexOf([
    flightAlong("circuits", circuits, { ident: "GABCD" }),
    passing("named", {
      at: "2026-07-02T00:30+01:00",
      northM: 50,
      ident: "BAW1",
      operator: { airline_designator: "BAW", name: "British Airways" },
    }),
    passing("unnamed", {
      at: "2026-07-04T09:30+01:00",
      northM: 900,
      ident: "BAW2",
      valuesAt: at(5_000, { source: "mlat" }),
    }),
    flightAlong(
      "parked",
      [0, 200, 400].map((second) => ({
        timestamp: after(second),
        ...HOUSE,
        altitude: null,
        on_ground: true,
      })),
      { ident: null },
    ),
  ]);
  const inquiry = await inquiryOf(index, { near, timezone: "Europe/London" });
  const { lowest, nearest, by_hour, first_pass: _first, last_pass: _last, ...report } = await reportOf(
    inquiry,
    parseDailyHours("22:00-06:00"),
  );
  assert.deepEqual(report, {
    ...{
      timezone: "Europe/London",
      night: "22:00-06:00",
      passes: 5,
      night_passes: 2,
      flights: 4,
      aircraft: 4,
      coarse_passes: 1,
    },
    by_day: [["2026-03-01", 1, 0], ["2026-07-01", 2, 1], ["2026-07-02", 1, 1], ["2026-07-04", 1, 0]].map((
      [date, passes, night_passes],
    ) => ({ date, passes, night_passes })),
    operators: [{ designator: null, name: null, passes: 3, night_passes: 1 }, {
      designator: "BAW",
      name: "British Airways",
      passes: 2,
      night_passes: 1,
    }],
    heights: { above_sea_level: 2, barometric: 2, on_ground: 1, unknown: 0 },
  });
  assert.deepEqual(by_hour.flatMap((count, hour) => count > 0 ? [hour] : []), [0, 9, 12, 21, 22]);
  assert.deepEqual(lowest.map(({ _id }) => _id), ["circuits", "circuits", "named", "unnamed"]);
  assert.deepEqual(nearest.map(({ _id }) => _id), ["named", "circuits", "circuits", "unnamed"]);
});

Deno.test("the CSV has the pass in local time, and a note that no spreadsheet runs", async () => {
  const flight = passing("one", { at: "2026-07-01T13:05:00.400Z", northM: -300 });
  using index = indexOf([flight]);
  index.notes.put({
    icaoHex: flight.aircraft.icao_hex,
    atUs: Date.parse(flight.first_message) * 1000,
    starred: true,
    note: '=SUM(1,"2")\nloud;=1',
  });
  const inquiry = await inquiryOf(index, { near, timezone: "Europe/London" });
  const text = (await Array.fromAsync(csvOf(inquiry.all(), inquiry.question.zone))).join("");
  assert.match(text, /^id,first_message,last_message,icao_hex,ident,.*,starred,note\none,/);
  assert.match(text, /,2026-07-01 14:05:00,(299|30[01]),180,51\.497\d*,-0\.1\d*,2000,,194,false,/);
  assert(text.endsWith(`,false,true,"'=SUM(1,""2"")\nloud;'=1"\n`), text);
});

Deno.test("a damaged path is noticed, and never gives a wrong pass", async () => {
  using index = indexOf([passing("one")]);
  using db = new DatabaseSync(index.path);
  const { data } = db.prepare("SELECT data FROM bundles").get();
  data[data.length - 3] ^= 1;
  db.prepare("UPDATE bundles SET data = ?").run(data);
  await assert.rejects(found(index, { near }), DamagedIndex);
  assert.throws(() => index.check(), DamagedIndex);
});
