import assert from "node:assert/strict";
import { BaseStationReader } from "../../../lib/import/decoded/basestation.ts";
import { flightOf } from "../../../lib/import/decoded/flight.ts";
import { readTrace } from "../../../lib/import/decoded/readsb_trace.ts";
import { flightsAmong } from "../../../lib/import/decoded/join_tracks.ts";
import { decodeTrack, encodeTrack } from "../../../lib/import/decoded/track_codec.ts";
import { newPartsOf } from "../../../lib/import/news.ts";
import { unpackFlight } from "../../../lib/protocol/tracks.ts";
import { Zone } from "../../../lib/protocol/zone.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { airlinerLeg } from "../../support/traces.ts";
import { after, NOON_US, sampleFlight } from "../archive/sample_flights.ts";

const TTL_US = 300e6;
const recordOf = (track) => unpackFlight(flightOf(track, "roof", TTL_US));

function tracksOf(trace, header = {}) {
  const tracks = [];
  const text = JSON.stringify({ icao: "a1b2c3", timestamp: NOON_US / 1e6, trace, ...header });
  readTrace(text, { ttlUs: TTL_US, track: (track) => tracks.push(track) });
  return tracks;
}

/** A point in the old layout, of an aircraft that goes north. */
const point = (
  seconds,
  altitude,
  { flags = 0, details = null, more = [] } = {},
) => [seconds, 51 + seconds / 10_000, -1, altitude, 40, 0, flags, 0, details, ...more];
const named = (flight) => ({ details: { flight } });
const spans = (tracks) =>
  tracks.map(recordOf).map((
    { ident, first_message, last_message, end_reason },
  ) => [ident, first_message, last_message, end_reason]);

Deno.test("a trace's details become the flight's values, and hold only while they are fresh", () => {
  const details = {
    ...{
      type: "adsb_icao",
      flight: "XAA42   ",
      alt_geom: 3_350,
      squawk: "7700",
      emergency: "lifeguard",
      category: "A7",
      version: 2,
    },
    ...{
      nav_qnh: 1013.2,
      nav_altitude_mcp: 4_000,
      nav_modes: ["autopilot", "lnav"],
      ias: 120,
      wd: 270,
      ws: 12,
      oat: 9,
      nic: 8,
      mach: "fast",
    },
  };
  const trace = [
    point(0, "ground"),
    point(10, 3_000, { details }),
    point(20, 3_100),
    point(250, 3_100),
    point(280, 3_400, { flags: 8 }),
    point(320, 3_000, { details: { type: "mlat", squawk: "1200" } }),
    point(330, null),
    point(370, 3_000, { more: ["tisb_trackfile", 3_300, 0, 118, -2.5] }),
    [380, null, null, 3_000],
  ];
  const [record] = tracksOf(trace, { r: "G-ABCD", t: "EC35", dbFlags: 1 }).map(recordOf);
  assert.deepEqual(
    record.positions.map((
      { altitude, altitude_msl, on_ground, source },
    ) => [altitude, altitude_msl, on_ground ?? source]),
    [
      [null, undefined, true],
      [3_000, 3_199, undefined],
      [3_100, 3_299, undefined],
      [3_100, undefined, undefined],
      [null, 3_249, undefined],
      [3_000, undefined, "mlat"],
      [null, undefined, "mlat"],
      [3_000, 3_149, "tisb"],
    ],
  );
  assert.deepEqual(record.readings[0], {
    ...{
      timestamp: after(10),
      gnss_altitude: 3_350,
      gnss_minus_baro: 350,
      selected_altitude: 4_000,
      qnh: 1013.2,
      nav_modes: ["autopilot", "lnav"],
    },
    ...{ indicated_airspeed: 120, nic: 8, wind_speed: 12, wind_direction: 270, temperature: 9 },
  });
  assert.deepEqual([record.readings.at(-1).roll, record.ident, record.emergency, record.imported_from], [
    -2.5,
    "XAA42",
    "medical",
    "readsb",
  ]);
  assert.deepEqual(record.squawk_changes, [{ timestamp: after(10), squawk: "7700" }, {
    timestamp: after(320),
    squawk: "1200",
  }]);
  assert.deepEqual(record.aircraft, {
    ...{ icao_hex: "A1B2C3", registration: "G-ABCD", type_designator: "EC35", military: true },
    ...{ emitter_category: "A7", wake_turbulence_category: undefined, adsb_version: 2 },
  });
});

Deno.test("a trace is cut at a leg mark, at a long silence, and once at a turnaround", () => {
  const flies = (from, options?) =>
    [0, 5, 10, 20].map((seconds) => point(from + seconds, 900, seconds === 0 ? options : {}));
  const trace = [
    ...flies(0, named("ONE")),
    point(40, "ground"),
    point(100, "ground", { flags: 2, ...named("ONE") }),
    ...flies(120, named("TWO")),
    point(160, "ground"),
    point(200, "ground", named("THREE")),
    point(260, "ground", { flags: 2 }),
    ...flies(300),
    ...flies(621, named("THREE")),
  ];
  assert.deepEqual(spans(tracksOf(trace)), [
    ["ONE", after(0), after(40), "turnaround"],
    ["TWO", after(100), after(160), "turnaround"],
    ["THREE", after(200), after(320), "silence"],
    ["THREE", after(621), after(641), "silence"],
  ]);
});

Deno.test("tracks of one flight are joined in any order, once, and not across a leg mark", () => {
  const from = (first, last, options?) =>
    tracksOf(
      Array.from({ length: (last - first) / 10 + 1 }, (_, at) =>
        point(first + at * 10, 900, at === 0 ? options : {})),
    )[0];
  const flights = flightsAmong([
    from(200, 300, { flags: 2 }),
    from(50, 150),
    from(0, 60, named("ONE")),
    from(20, 40),
  ], TTL_US);
  assert.deepEqual(spans(flights), [["ONE", after(0), after(150), "turnaround"], [
    null,
    after(200),
    after(300),
    "silence",
  ]]);
  assert.equal(recordOf(flights[0]).positions.length, 16);

  const track = from(-100, 650, named("ONE"));
  const imported = sampleFlight("a");
  imported.segments[0].imported_from = "readsb";
  assert.deepEqual(spans(newPartsOf(track, [sampleFlight("own")])), [[
    "ONE",
    after(-100),
    after(-10),
    "silence",
  ]]);
  assert.deepEqual(spans(newPartsOf(track, [imported])).at(-1), ["ONE", after(610), after(650), "silence"]);
});

Deno.test("a turnaround is cut once, wherever midnight falls in it", () => {
  const MIDNIGHT = 12 * 3_600;
  for (const marks of [0, 2]) {
    for (const atMidnight of [50, 110, 170, 230, 290]) {
      const at = (
        seconds,
        altitude,
        options?,
      ) => [MIDNIGHT - atMidnight + seconds, ...point(seconds, altitude, options).slice(1)];
      const trace = [
        ...[0, 10, 20, 30].map((seconds) => at(seconds, 900, named("IN1"))),
        ...[60, 120].map((seconds) => at(seconds, "ground", named("IN1"))),
        ...[180, 240].map((seconds) => at(seconds, "ground", named("OUT2"))),
        at(300, "ground", { flags: marks }),
        ...[320, 330, 340, 350].map((seconds) => at(seconds, 900)),
      ];
      const days = [true, false].flatMap((isEvening) =>
        tracksOf(trace.filter(([seconds]) => seconds < MIDNIGHT === isEvening))
      );
      assert.deepEqual(
        flightsAmong(days, TTL_US).map(recordOf).map(({ ident, positions }) => [ident, positions.length]),
        [["IN1", 6], ["OUT2", 7]],
        `${marks} ${atMidnight}`,
      );
    }
  }
});

Deno.test("a track fills the gaps of another, and gives an archived flight its first positions", () => {
  const [[sparse], [dense]] = [[0, 10, 200, 210], [5, 100, 110, 205]].map((times) =>
    tracksOf(times.map((seconds) => point(seconds, 900)))
  );
  const [filled] = flightsAmong([dense, sparse], TTL_US).map(recordOf);
  assert.deepEqual(
    filled.positions.map(({ timestamp }) => timestamp),
    [0, 10, 100, 110, 200, 210].map((seconds) => after(seconds)),
  );
  assert.deepEqual(newPartsOf(dense, [{ ...sampleFlight("own"), position_sources: ["adsb"] }]), []);
  assert.deepEqual(newPartsOf(dense, [{ ...sampleFlight("own"), position_sources: [] }]), [dense]);
});

Deno.test("a track that has waited gives the same flight", () => {
  const leg = airlinerLeg(0, 50, "XAA1", new Random(1));
  const [track] = tracksOf(leg.with(0, leg[0].with(3, "ground")));
  assert.deepEqual(recordOf(decodeTrack(encodeTrack(track))), recordOf(track));
});

Deno.test("a damaged trace says what is wrong with it", () => {
  const faults = {
    "": /is empty/,
    '{"icao":"a1b2c3","trace":[[0,': /the trace /,
    '{"icao":"x","trace":[]}': /"icao"/,
    '{"icao":"a1b2c3","timestamp":5,"trace":[]}': /"timestamp"/,
  };
  for (const [text, fault] of Object.entries(faults)) {
    assert.throws(() => readTrace(text, { ttlUs: TTL_US, track() {} }), fault);
  }
});

function logOf(lines, zone = "UTC") {
  const records = [];
  const reader = new BaseStationReader(new Zone(zone), TTL_US, (track) => records.push(recordOf(track)));
  const kinds = lines.map((line) => reader.read(line));
  reader.end();
  return { records, kinds };
}

const line = (type, time, values, date = "2026/03/01") =>
  `MSG,${type},1,1,A1B2C3,1,${date},${time},2030/01/01,00:00:00.000,${values}`;
const position = (time, latitude, feet = 9_000, date?) =>
  line(3, time, `,${feet},,,${latitude},-1,,,0,0,0,0`, date);

Deno.test("the hour that comes twice in autumn comes out in order", () => {
  const minutes = [0, 1, 1, 2].flatMap((hour) =>
    Array.from({ length: 30 }, (_, at) => `0${hour}:${String(at * 2).padStart(2, "0")}`)
  );
  const { records } = logOf(
    minutes.map((minute, at) => position(`${minute}:00.250`, 50 + at / 50, 9_000, "2026/10/25")),
    "Europe/London",
  );
  assert.equal(records.length, 1);
  assert.deepEqual(
    records[0].positions.map(({ timestamp }) => Date.parse(timestamp)),
    minutes.map((_, at) => Date.parse("2026-10-24T23:00:00.250Z") + at * 120_000),
  );
});

Deno.test("a later log that was read first does not move the autumn hour of an earlier one", () => {
  const five = (minute) =>
    [0, 1, 2, 3, 4].map((second) => position(`${minute}:0${second}.000`, 51, 9_000, "2026/10/25"));
  const { records } = logOf([...five("02:05"), ...five("01:10")], "Europe/London");
  assert.deepEqual(records.map(({ first_message }) => first_message), [
    "2026-10-25T02:05:00Z",
    "2026-10-25T00:10:00Z",
  ]);
});

Deno.test("a log's impossible points, stray values and damaged lines leave no mark", () => {
  const time = (second) => `12:00:${String(second).padStart(2, "0")}.000`;
  const lines = Array.from(
    { length: 20 },
    (_, at) => position(time(at), at === 8 ? 53 : 51 + at / 1_000, at === 12 ? 39_000 : 9_000),
  );
  const others = [
    line(1, time(20), "XAA42   ,,,,,,,,,,,"),
    line(5, time(21), "X#A4?,9000,,,,,,,0,,0,"),
    line(1, time(22), "WRONG,,,,,,,,,,,"),
    ...["0123", "123", "7700", "7700", "0123"].map((squawk) => line(6, time(23), `,,,,,,,${squawk},0,0,0,`)),
    line(4, time(24), ",,250,359,,,-640,,,,,0"),
    line(3, time(25), ",9000,,,0,0,,,0,0,0,0"),
    position(time(26), 51.026).replaceAll(",", ";").replaceAll(".", ","),
    position(time(27), 51.027).split(",").map((field) => `"${field}"`).join(","),
    position(time(50), 51.05).replace("MSG", "MLAT"),
    "STA,,5,179,A1B2C3,10103,2026/03/01,12:00:51.153,2026/03/01,12:00:51.153,RM",
    position(time(52), 51.052).slice(0, -16),
    position(time(53), 51.053).replace("A1B2C3", "BADBAD"),
  ];
  const { records: [record, ...rest], kinds } = logOf([...lines, ...others]);
  assert.deepEqual([kinds.slice(-3), rest], [["other", "damaged", "message"], []]);
  assert.deepEqual([record.ident, record.squawks, record.position_sources, record.max_altitude], [
    "XAA42",
    ["0123"],
    ["adsb", "mlat"],
    9_000,
  ]);
  assert.equal(record.positions.length, 22);
  assert(record.positions.every(({ latitude }) => latitude >= 51 && latitude <= 51.05));
  assert.deepEqual(record.velocities, [{
    timestamp: after(24),
    velocity: 250,
    heading: 359,
    vertical_speed: -640,
  }]);
});

Deno.test("a log whose times would need a guess is refused", () => {
  assert.throws(
    () => logOf([position("12:00:00.000", 51, 9_000, "01/03/2026")]),
    /which is the day and which the month/,
  );
  assert.throws(() => logOf([position("00:01.5", 51)]), /has lost its hours/);
});
