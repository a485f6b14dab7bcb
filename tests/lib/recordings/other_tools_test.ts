/** What other decoders and archives save, and the flags for what a file does not say itself. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { Command } from "commander";
import { FeedReader } from "../../../lib/feeds/feed_reader.ts";
import { addHintFlags } from "../../../lib/recordings/hints.ts";
import { openRecording } from "../../../lib/recordings/recording.ts";
import { setLogLevel } from "../../../lib/runtime/log.ts";
import { airbornePosition, toHex } from "../../../lib/simulator/encode.ts";
import { command as importCommand } from "../../../roles/commands/import.ts";
import { archivedFlights } from "../../support/archive.ts";
import { casePath } from "../../support/recordings.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { beast, bytesOf, Collector, LONG, SHORT, timeRecord, UAT } from "../feeds/collector.ts";

setLogLevel("error");
const PATH = join(tempFolder(), "saved");
const MODIFIED = "2027-01-15T08:00:00Z";
const MARKERS = [0xff004d4c4155, 0xff004d4c4160, 0xffffffffffff];

const usOf = (time) => Date.parse(time) * 1000;
const range = (length) => Array.from({ length }, (_, at) => at);
const hexOf = (number, digits) => number.toString(16).toUpperCase().padStart(digits, "0");
const gpsStamp = (seconds) => Math.floor(seconds) % 86_400 * 2 ** 30 + seconds % 1 * 1e9;
const flags = (text) =>
  addHintFlags(new Command().exitOverride()).parse(text.split(" "), { from: "user" }).opts();

/** The position that an aircraft sends at its step of half a second. */
function position(step, address = 0x400001) {
  const report = {
    latitude: 51 + step % 1000 * 0.0005,
    longitude: 0,
    altitudeFt: 10_000,
    odd: step % 2 === 1,
  };
  return toHex(airbornePosition(address, report)).toUpperCase();
}

function saved(content) {
  Deno.writeFileSync(PATH, Buffer.from(content));
  Deno.utimeSync(PATH, new Date(MODIFIED), new Date(MODIFIED));
  return PATH;
}

async function read(content, options = {}) {
  const recording = await openRecording(saved(content), { needsTimes: true, ...options });
  const sink = new Collector();
  await recording.read(sink, () => {});
  return { ...sink, note: recording.note, seconds: sink.timesUs.map((us) => (us - sink.timesUs[0]) / 1e6) };
}

async function imported(path, options = {}) {
  const DATA_DIR = tempFolder();
  await importCommand.run({ args: [path], options, settings: settingsFrom({ DATA_DIR }) });
  return archivedFlights(DATA_DIR).map((flight) => ({
    name: flight.ident ?? flight.aircraft.icao_hex,
    seconds: Math.round((Date.parse(flight.last_message) - Date.parse(flight.first_message)) / 1000),
    positions: flight.positions.length,
    frames: flight.total_messages,
  }));
}

Deno.test("a Radarcape's stamps give the time of day, across midnight, in Beast and in AVR", async () => {
  const seconds = range(40).map((step) => step / 2);
  const stamps = seconds.map((second) => gpsStamp(86_390.25 + second));
  for (
    const content of [
      bytesOf(...stamps.map((stamp, step) => beast(position(step), stamp))),
      stamps.map((stamp, step) => `@${hexOf(stamp, 12)}${position(step)};\n`).join(""),
    ]
  ) {
    const recording = await read(content);
    assert.deepEqual([recording.seconds, recording.timesUs[0]], [seconds, usOf("2027-01-14T23:59:50.250Z")]);
    assert.match(recording.note, /Radarcape/);
    assert.equal((await read(content, { startUs: 1e15 })).timesUs[0], 1e15);
    assert((await read(content, flags("--time-unit 12mhz"))).seconds[1] > 40);
  }
  const withoutAdsb = bytesOf(...range(121).map((step) => beast(SHORT, gpsStamp(100 + step / 4))));
  assert.equal((await read(withoutAdsb)).seconds.at(-1), 30);
  const replies = bytesOf(beast(SHORT, gpsStamp(100.5)), beast(SHORT, gpsStamp(103)));
  assert.deepEqual((await read(replies, flags("--time-unit gps"))).seconds, [0, 2.5]);
});

Deno.test("a counter whose every reading could be a time of day is still a counter", async () => {
  const steps = [...range(40), ...range(40).map((step) => 7_200 + step)];
  const stream = bytesOf(...steps.map((step) => beast(position(step), 2 ** 40 + step * 6e6)));
  assert.deepEqual((await read(stream)).seconds, steps.map((step) => step / 2));
});

Deno.test("readsb's markers are no counters, so flights an hour apart stay apart", async () => {
  const steps = [...range(20), ...range(20).map((step) => 7_200 + step)];
  const records = steps.flatMap((step) => [
    beast(position(step), 1e9 + step * 6e6),
    beast(position(step, 0x400002), MARKERS[step % 3]),
  ]);
  const flights = await imported(saved(bytesOf(...records)));
  assert.deepEqual(flights.map(({ seconds }) => seconds), [10, 10, 10, 10]);
});

Deno.test("a live feed takes no time from GPS stamps, markers or airspy_adsb's fields, and finds no fault", () => {
  const status = [0x1a, 0x34, ...new Uint8Array(21)];
  const feeds = [
    bytesOf(status, ...[gpsStamp(86_399.5), ...MARKERS].map((stamp) => beast(LONG, stamp))),
    bytesOf(`*${LONG};0BC4A198;0A;8437;\r\n`.repeat(4)),
  ];
  for (const bytes of feeds) {
    for (const usesFeedClock of [false, true]) {
      const sink = new Collector(), beforeUs = Date.now() * 1000;
      new FeedReader(0, usesFeedClock, sink).push(bytes);
      assert.deepEqual([sink.hex, sink.rejected], [Array(4).fill(LONG), []]);
      assert(sink.timesUs.every((timeUs) => timeUs >= beforeUs && timeUs <= Date.now() * 1000));
    }
  }
});

Deno.test("airspy_adsb's counter is read at its own rate, and through its wrap", async () => {
  const seconds = [0, 0.5, 100, 200, 300, 400, 500.25];
  for (const rate of [0x06, 0x0a]) {
    const lines = seconds.map((second, at) =>
      `*${at % 2 ? SHORT : LONG};${hexOf((4.29e9 + second * rate * 2e6) % 2 ** 32, 8)};${
        hexOf(rate, 2)
      };8437;\r\n`
    );
    const recording = await read(lines.join(""));
    assert.deepEqual([recording.seconds, recording.hex.slice(0, 2), recording.rejected], [seconds, [
      LONG,
      SHORT,
    ], []]);
  }
});

Deno.test("airspy_adsb's text keeps its times when its first line is damaged", async () => {
  const lines = [`*${LONG};0BC4`, `*${LONG};01312D00;0A;8437;`, `*${LONG};03938700;0A;8437;`];
  assert.deepEqual((await read(lines.join("\n"))).seconds, [0, 0, 2]);
});

Deno.test("a Stratux log counts from each START line, unless it is given a start", async () => {
  const log = [
    "START,Mon Sep 7 10:17:41 -0400 EDT 2015",
    `1500000000,-${UAT};rs=1;\n`,
    "PAUSE,1600000000\nUNPAUSE,1700000000",
    `10001500000000,-${UAT};\n`,
    "START,Mon Sep 7 18:17:41 +0000 UTC 2015",
    `1500000000,-${UAT};\n`,
    "START,Thu Jan 1 00:00:05 +0000 UTC 1970",
    `2000000000,-${UAT};\n`,
  ].join("\n");
  for (const startUs of [undefined, 1e15]) {
    const { seconds, timesUs, rejected } = await read(log, { startUs });
    assert.deepEqual(
      [seconds, timesUs[0], rejected],
      [[0, 10_000, 14_400, 14_402], startUs ?? usOf("2015-09-07T14:17:42.500Z"), []],
    );
  }
});

Deno.test("other tools' columns and keys are known, and any others can be named", async () => {
  const escaped = (hex) => Buffer.from(beast(hex, 0x1a1a)).toString("hex");
  const plain = (hex) => `1a3${hex === LONG ? 3 : 2}000000001a1a80${hex}`;
  const csv = (header, row) => (...cells) => `${cells[1] === LONG ? header : ""}\n${row(...cells)}`;
  const json = (object) => (...cells) => JSON.stringify(object(...cells));
  const kinds = [
    [(time, hex) => `${time},${plain(hex)}`],
    [(time, hex) => `${time},${escaped(hex)}\n${time},1a31000000000000000000`],
    [json((timestamp, hex) => ({ timestamp, frame: plain(hex) }))],
    [csv("maxtime,mintime,rawmsg,hour", (time, hex) => `${time + 1},${time},${hex},1753826400`)],
    [csv(
      "timeAtServer,timeAtSensor,timestamp,rawMessage,sensorSerialNumber",
      (time, hex) => `${time},1753827000,1080586111815,${hex},1408237098`,
    )],
    [json((time, rawMessage) => ({ timestamp: 1080586111815, rawMessage, timeAtServer: time }))],
    [json((timestamp, raw_msg) => ({ df: 17, icao: "40093F", raw_msg, timestamp }))],
    [json((timestamp, frame) => ({
      metadata: [{ system_timestamp: 1e9 }],
      frame,
      timestamp,
      source: "barometric",
    }))],
    [json((time, msg) => ({ hex: "40093f", msg: ` ${msg} `, ts: time * 1000 }))],
    [json((time, hex) => hex === LONG ? { raw: hex, received_at: time } : { frame: hex, timestamp: time })],
    [json((seen, bytes) => ({ saved: 1.8e9, seen, bytes })), "--time-column seen"],
    [
      csv("saved,heard,sent,fixed", (time, hex) => `1800000000,${time},${UAT},${hex}`),
      "--time-column Heard --frame-column fixed",
    ],
    [(time, hex) => `1800000000,${time},${UAT},${hex}`, "--time-column 2 --frame-column 4"],
  ];
  for (const [row, typed] of kinds) {
    const content = `${row(1753827785.5, LONG)}\n${row(1753827787, SHORT)}\n`;
    const { hex, timesUs, rejected } = await read(content, typed && flags(typed));
    assert.deepEqual([hex, timesUs, rejected], [[LONG, SHORT], [1753827785.5e6, 1753827787e6], []], content);
  }
  assert.deepEqual((await read(`${plain(LONG)}\n${escaped(SHORT)}\n`)).hex, [LONG, SHORT]);
  const dump = bytesOf(timeRecord(1753827785500), [0x1a, 0xe3, ...range(8)], beast(LONG));
  assert.deepEqual((await read(zstdCompressSync(dump))).timesUs, [1753827785.5e6]);
});

Deno.test("the flag that a refusal names reads the file", async () => {
  const rows = (...cells) => cells.map((cell) => `${cell},${LONG}\n`).join("");
  const cases = [
    [rows(1.5e9, 2.5e9, 6.5e9, 9.5e9), /days apart.*--time-unit/, "--time-unit ns", [0, 1, 5, 8]],
    [rows(1.5e9, 1.6e9, 1.7e9, 1.8e9), /days apart.*--time-unit/, "--time-unit ns", [0, 0.1, 0.2, 0.3]],
    [rows(32e9, 10_032e9), /row number.*--time-unit/, "--time-unit ns", [0, 10_000]],
    [rows(10_032e9, 10_033e9), /row number.*--time-unit/, "--time-unit ns", [0, 1]],
    [rows(500, 2500), /row number.*--time-unit/, "--time-unit ms", [0, 2]],
    [rows(1, 2), /row number.*--time-column none/, "--time-column none", [0, 0.1]],
    [rows("1753827785,1753827799", "1753827786,1753827802"), /--time-column 1/, "--time-column 1", [0, 1]],
    [rows("n/a", 1753827785, 1753827788), /--time-column 1/, "--time-column 1", [0, 3]],
    [rows(SHORT, SHORT), /could each be a frame.*--frame-column 1/, "--frame-column 1", [0, 0.1]],
  ];
  for (const [content, refusal, typed, seconds] of cases) {
    await assert.rejects(read(content), refusal);
    assert.deepEqual((await read(content, flags(typed))).seconds, seconds, content);
  }
  assert.deepEqual((await read(`time_ns,hex\n${rows(1.5e9, 2.5e9)}`)).seconds, [0, 1]);
});

Deno.test("a refusal says what the file seems to be, or which column is at fault", async () => {
  const table = `time,Raw_Msg\n1753827785,${LONG}\n`;
  const cases = [
    ['{"icao":"400001","timestamp":1738703622.6,"trace":[[0.0,16.7,-88.0,32000]]}', /it is a readsb trace/],
    ["time,icao24,lat,lon\n1753827785,400001,51,0\n", /table of decoded positions/],
    ["mintime,Raw_Msg\n1753827785,\n", /in the column "Raw_Msg".*--frame-column/],
    ['{"time":1753827785,"altitude":100}\n', /it is JSON, but no key holds a frame/],
    [`{"time":1753827785,"packet":{"raw":"${LONG}"}}\n`, /line 1: its frames are inside "packet"; `jq/],
    [JSON.stringify([{ rawmsg: LONG }], null, 2), /one object a line/],
    ["1753827785,\n", /table of times, but column 2 is empty/],
    ["PAR1\x15\x04", /it is a Parquet file/],
    [table, /--time-column when is none of its columns: "time", "Raw_Msg"/, "--time-column when"],
    [table, /column "time" holds no frame; try --frame-column "Raw_Msg"/, "--frame-column 1"],
  ];
  for (const [content, refusal, typed] of cases) {
    await assert.rejects(read(content, typed && flags(typed)), refusal);
  }
});

Deno.test("--duration spreads a busy station's untimed frames over their true length", async () => {
  const lines = range(120).flatMap((step) =>
    range(40).map((aircraft) => `*${position(step, 0x400001 + aircraft)};\n`)
  );
  assert.match(
    (await read(lines.join(""), { startUs: 1e15, preview: new Collector() })).note,
    /480 s long; --duration sets/,
  );
  const flights = await imported(PATH, flags("--duration 1m"));
  assert.equal(flights.length, 40);
  for (const { seconds, positions } of flights) assert.deepEqual([seconds, positions > 100], [60, true]);
  const short = await read(`*${LONG};\n`.repeat(3), { ...flags("--duration 5"), needsTimes: false });
  assert.deepEqual(short.seconds, [0, 2.5, 5]);
  assert.match((await read(`1753827785,${LONG}\n`, flags("--duration 5"))).note, /--duration is ignored/);
});

testWith(["recordings"], "other tools' files give their flights", async () => {
  for (const name of ["gps-clock.beast", "beast-in-hex.csv", "airspy.txt"]) {
    const expected = { name: "DAL2136", seconds: 50, positions: 47, frames: 136 };
    assert.deepEqual(await imported(casePath(name)), [expected], name);
  }
  for (const options of [{}, { ...flags("--time-unit ns"), start: usOf("2015-09-07T14:17:41Z") }]) {
    const expected = { name: "~2AC5A7", seconds: 57, positions: 20, frames: 20 };
    assert.deepEqual(await imported(casePath("stratux-uat.log"), options), [expected]);
  }
  const dumped = await imported(casePath("dump-beast.zst"));
  assert.deepEqual(dumped.map(({ name, frames }) => [name, frames]), [["QJE1935", 78]]);
  await assert.rejects(
    openRecording(casePath("trace_full_ac671b.json"), { needsTimes: false }),
    /readsb trace/,
  );
});
