/** The arithmetic of the replay, the report's calendar, the map's filter and local times, without a browser. */
import assert from "node:assert/strict";
import { localTime, momentMsOf, timeMsOf } from "../../web/app/local_time.ts";
import { planeFilter } from "../../web/map/plane_filter.ts";
import { PastPaths } from "../../web/replay/past_paths.ts";
import { Player } from "../../web/replay/player.ts";
import { calendarOf } from "../../web/report/calendar.ts";
import { after, NOON_US, sampleFlight } from "../lib/archive/sample_flights.ts";
import { until } from "../support/wait.ts";

const msAt = (seconds: number) => NOON_US / 1000 + seconds * 1000;

function part(points: [seconds: number, longitude: number, altitude: number][], changes = {}) {
  const positions = points.map(([seconds, longitude, altitude]) => ({
    timestamp: after(seconds),
    latitude: 0,
    longitude,
    altitude,
    velocity: 200,
  }));
  return sampleFlight("one", 0, { positions, ...changes });
}

Deno.test("an aircraft moves evenly, over the antimeridian and from span to span, and never across a gap", () => {
  const paths = new PastPaths([
    part([[60, -179.75, 2000], [120, -179.5, 2000], [181, -179, 9000], [200, -178.75, 9000]]),
    part([[0, 179.75, 1000], [60, -179.75, 2000]]),
  ]);
  const stateAt = (seconds: number) =>
    paths.planesAt(msAt(seconds)).map((
      plane,
    ) => [plane.longitude, plane.altitude, plane.verticalFtPerMinute]);
  assert.deepEqual([-1, 15, 45, 90, 125, 150, 181, 211].map(stateAt), [
    [],
    [[179.875, 1250, 1000]],
    [[-179.875, 1750, 1000]],
    [[-179.625, 2000, 0]],
    [[-179.5, 2000, null]],
    [],
    [[-179, 9000, 0]],
    [],
  ]);
  assert.equal(paths.planesAt(msAt(1))[0].altitude, 1025, "in the steps in which aircraft report");
  assert.equal(Math.round(paths.planesAt(msAt(30))[0].trackDegrees), 90);
  assert.deepEqual([125, 190].map((seconds) => paths.trailAt("A1B2C3", msAt(seconds)).length), [3, 1]);

  const gnss = part([[0, 0, 1000], [60, 0.1, 2000]]);
  gnss.positions = gnss.positions.map((one) => ({ ...one, altitude: null, altitude_msl: one.altitude }));
  const gnssPaths = new PastPaths([gnss]);
  const [{ altitude, altitudeMslFt, verticalFtPerMinute }] = gnssPaths.planesAt(msAt(30));
  assert.deepEqual([altitude, altitudeMslFt, verticalFtPerMinute], [null, 1500, 1000]);
  assert.deepEqual(gnssPaths.trailAt("A1B2C3", msAt(60)).map(({ altitude }) => altitude), [1000, 2000]);
});

Deno.test("a replayed aircraft has the squawk of the moment", () => {
  const squawk_changes = [{ timestamp: after(0), squawk: "1234" }, { timestamp: after(30), squawk: "7700" }];
  const paths = new PastPaths([part([[0, 0, 0], [60, 0.1, 0]], { squawk: "7700", squawk_changes })]);
  assert.deepEqual([20, 40].map((seconds) => paths.planesAt(msAt(seconds))[0].mark), [null, "emergency"]);
});

Deno.test("the player fetches its span first, then those around it, and forgets the ones that it has left", async () => {
  const asked: string[] = [];
  const { fetch } = globalThis;
  globalThis.fetch = (path) => {
    asked.push(new URLSearchParams(path.split("?")[1]).get("from").slice(11, 16));
    return Promise.resolve(Response.json({ flights: [], next: null }));
  };
  try {
    const player = new Player(() => {});
    player.endMs = msAt(3_900);
    for (const [seconds, fetches] of [[60, 3], [660, 4], [9_000, 6], [60, 9]]) {
      player.seek(msAt(seconds));
      await until("the spans", () => asked.length === fetches && player.isReady);
    }
    assert.deepEqual(asked, [
      "12:00",
      "11:50",
      "12:10",
      "12:20",
      "13:00",
      "12:50",
      "12:00",
      "11:50",
      "12:10",
    ]);
  } finally {
    globalThis.fetch = fetch;
  }
});

Deno.test("the map's filter takes wildcards, and a registration without its hyphen", () => {
  const plane = { name: "AAL123", hex: "400F99", registration: "G-DBCJ", type: null, squawk: null };
  const typed = [
    "",
    "AAL*",
    "gdbcj",
    "G-DB",
    "*23",
    "A*1*3",
    "*",
    "AL*",
    "AAL",
    "*2",
    "AAL12*23",
    "A*3*1*",
    ".",
  ];
  assert.deepEqual(
    typed.filter((text) => !planeFilter(text)(plane)),
    ["AL*", "*2", "AAL12*23", "A*3*1*", "."],
  );
});

Deno.test("local times are right where the clocks change, and a bare time is the latest such time", () => {
  const utcOf = (timeMs: number) => localTime(timeMs, "UTC");
  const typed = [
    "2026-10-25 01:30",
    "2026-10-25 02:30",
    "2026-03-29 01:30",
    "2026-07-01",
    "2026-07-01T12:00+02",
  ];
  assert.deepEqual(typed.map((text) => utcOf(timeMsOf(text, "Europe/London"))), [
    "2026-10-25 00:30:00",
    "2026-10-25 02:30:00",
    "2026-03-29 01:30:00",
    "2026-06-30 23:00:00",
    "2026-07-01 10:00:00",
  ]);
  assert.equal(localTime(after(0), "America/St_Johns"), "2026-03-01 08:30:00");
  assert.deepEqual(["9:05", "14:05"].map((text) => utcOf(momentMsOf(text, "Europe/Paris", msAt(0)))), [
    "2026-03-01 08:05:00",
    "2026-02-28 13:05:00",
  ]);
  for (const text of ["", "25:00", "noon", "2026-02-30"]) {
    assert(Number.isNaN(momentMsOf(text, "UTC", msAt(0))), text);
  }
});

Deno.test("a report's calendar gives a long quiet stretch one row", () => {
  const rows = calendarOf([{ date: "2026-03-04", passes: 2, night_passes: 0 }], "2020-01-01", "2026-03-10");
  assert.deepEqual(rows.map((row) => row.days?.map((day) => day?.passes) ?? row), [
    { quietFrom: "2020-01-01", quietTo: "2026-03-01" },
    [0, 0, 2, 0, 0, 0, 0],
    [0, 0, ...Array(5).fill(undefined)],
  ]);
});
