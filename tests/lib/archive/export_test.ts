import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { exportFlight } from "../../../lib/archive/export.ts";
import { after, radioFlight, sampleFlight } from "./sample_flights.ts";

const at = (seconds: string) => `2026-03-01T12:00:${seconds}Z`;
const positions = [
  { timestamp: at("00"), latitude: 10, longitude: 178, altitude: null, on_ground: true as const },
  { timestamp: at("10"), latitude: 10, longitude: 179, altitude: 1000 },
  { timestamp: at("59"), latitude: 12, longitude: -179, altitude: 2000 },
];
const velocities = [{ timestamp: at("05.500000"), velocity: 250, heading: 90, vertical_speed: -64 }];
const flight = sampleFlight("f1", 0, { positions, velocities });
const geometryOf = (changes: object) =>
  JSON.parse(exportFlight({ ...flight, ...changes }, "geojson").text).features[0].geometry;

Deno.test("GeoJSON is in metres, and is cut at the antimeridian in both directions", () => {
  const lines = [[[178, 10, 304.8], [179, 10, 304.8], [180, 11, 457.2]], [[-180, 11, 457.2], [
    -179,
    12,
    609.6,
  ]]];
  assert.deepEqual(geometryOf({}), { type: "MultiLineString", coordinates: lines });
  assert.deepEqual(
    geometryOf({ positions: positions.toReversed() }).coordinates,
    lines.map((line) => line.toReversed()).reverse(),
  );
  assert.equal(geometryOf({ positions: positions.slice(0, 2) }).type, "LineString");
  assert.deepEqual(geometryOf({ positions: positions.slice(0, 1) }), {
    type: "Point",
    coordinates: [178, 10],
  });
  assert.equal(geometryOf({ positions: [] }), null);
});

Deno.test("KML keeps text as text, and is cut at the antimeridian", () => {
  const { text, fileName } = exportFlight({ ...flight, ident: '<b>&"\0', receivers: ["]]></value>"] }, "kml");
  assert(text.includes("<name>&#60;b&#62;&#38;&#34;</name>"));
  assert(text.includes("<value>]]&#62;&#60;/value&#62;</value>"));
  assert.equal(text.match(/<LineString>/g)?.length, 2);
  assert(text.includes("179,10,304.8\n180,11,457.2\n</coordinates>"));
  assert.equal(fileName, "2026-03-01-A1B2C3_b_f1.kml");
});

Deno.test("CSV has a row for each position with its recent velocity, and no formula", () => {
  const rowsOf = (changes: object) =>
    parse(exportFlight({ ...flight, ...changes }, "csv").text).map((row) => row.slice(0, 10));
  assert.deepEqual(rowsOf({ ident: '=1+"2",3' }), [
    [
      "timestamp",
      "icao_hex",
      "ident",
      "latitude",
      "longitude",
      "altitude",
      "on_ground",
      "velocity",
      "heading",
      "vertical_speed",
    ],
    [at("00"), "A1B2C3", '\'=1+"2",3', "10", "178", "", "true", "", "", ""],
    [at("10"), "A1B2C3", '\'=1+"2",3', "10", "179", "1000", "false", "250", "90", "-64"],
    [at("59"), "A1B2C3", '\'=1+"2",3', "12", "-179", "2000", "false", "", "", ""],
  ]);
  assert.deepEqual(rowsOf({ positions: [] })[1], [
    at("05.500000"),
    "A1B2C3",
    "XAA42",
    "",
    "",
    "",
    "",
    "250",
    "90",
    "-64",
  ]);
  assert.equal(rowsOf({ positions: [], velocities: [] }).length, 1);
});

/** The named cells of each row, joined by "|". */
const cellsOf = (record, ...columns: string[]) =>
  parse(exportFlight(record, "csv").text, { columns: true })
    .map((row) => columns.map((column) => row[column] ?? assert.fail(`no column ${column}`)).join("|"));

Deno.test("CSV appends its further columns in a fixed order", () => {
  assert.equal(
    parse(exportFlight(flight, "csv").text)[0].slice(10).join(" "),
    "altitude_msl source squawk advisory gnss_altitude gnss_minus_baro selected_altitude selected_heading qnh " +
      "nav_modes indicated_airspeed true_airspeed mach magnetic_heading roll track_rate nic nac_p nac_v sil " +
      "wind_speed wind_direction temperature detail",
  );
  assert.deepEqual(
    cellsOf(flight, "source", "qnh"),
    ["|", "|", "|"],
    "an older record's source is not known",
  );
});

Deno.test("CSV holds a setting until it changes, and a measured value for a minute", () => {
  const record = radioFlight("f2");
  assert.deepEqual(cellsOf(record, "altitude", "altitude_msl", "source", "squawk", "advisory"), [
    "||adsb||",
    "-50|100|adsb|2312|",
    "2000|2150|adsb|2312|",
    "5000||mlat|2312|climb",
    "6000||mlat|7700|",
  ]);
  assert.deepEqual(cellsOf(record, "qnh", "nav_modes", "wind_direction", "temperature"), [
    "|||",
    "1018.4|autopilot lnav||",
    "1018.4|autopilot lnav|355|-4",
    "1018.4|autopilot lnav||",
    "1018.4|none|5|",
  ]);
});

Deno.test("CSV gives a flight without positions a row for each time at which something was heard", () => {
  const expected = [
    [5, "||2312"],
    [10, "|150|2312"],
    [15, "|150|2312"],
    [40, "|180|2312"],
    [100, "3000||2312"],
    [280, "4500||2312"],
    [295, "4500||2312"],
    [320, "4500||7700"],
    [335, "4500||7700"],
    [338, "925||7700"],
  ];
  const pending_reading = { timestamp: after(338), altitude: 925 };
  assert.deepEqual(
    cellsOf(
      radioFlight("f2", { positions: [], pending_reading }),
      "timestamp",
      "altitude",
      "velocity",
      "squawk",
    ),
    expected.map(([seconds, cells]) => `${after(seconds)}|${cells}`),
  );
});

Deno.test("KML is above sea level where that is known, GeoJSON stays barometric, and both have the facts", () => {
  const kml = exportFlight(radioFlight("f2"), "kml").text;
  const heights = [...kml.matchAll(/^-1,[\d.]+,(.*)$/gm)].map(([, metres]) => Number(metres));
  assert.deepEqual(heights, [30.5, 30.5, 655.3, 1524, 1828.8]);
  assert(kml.includes('<Data name="min_altitude_msl"><value>100</value>'));

  const [{ geometry, properties }] = JSON.parse(exportFlight(radioFlight("f2"), "geojson").text).features;
  assert.deepEqual(geometry.coordinates.map((point) => point[2]), [-15.2, -15.2, 609.6, 1524, 1828.8]);
  assert.deepEqual(Object.fromEntries(Object.entries(properties).slice(14)), {
    min_altitude: -50,
    max_altitude: 6000,
    min_altitude_msl: 100,
    max_altitude_msl: 2150,
    position_sources: "adsb mlat",
    squawk_changes: `${after(5)} 2312, ${after(320)} 7700`,
    advisories: `${after(295)} climb`,
    max_range_m: 92_600,
    signal_peak: -3,
    needs_station: null,
    detail: null,
  });
});

Deno.test("every format marks an outline, and gives it no speed", () => {
  const whole = radioFlight("f1");
  const pending_reading = { timestamp: after(338), qnh: 1020 };
  const outline = { ...whole, detail: "outline" as const, velocities: [], readings: [], pending_reading };
  const detailOf = (record) => JSON.parse(exportFlight(record, "geojson").text).features[0].properties.detail;
  assert.deepEqual([detailOf(outline), detailOf(whole)], ["outline", null]);
  assert.equal(JSON.parse(exportFlight(outline, "json").text).detail, "outline");
  assert.match(exportFlight(outline, "kml").text, /<Data name="detail"><value>outline</);
  assert.doesNotMatch(exportFlight(whole, "kml").text, /"detail"/);
  assert.deepEqual(cellsOf(outline, "detail", "velocity", "qnh"), Array(5).fill("outline||"));
  assert.deepEqual(cellsOf(whole, "detail"), Array(5).fill(""));
});

Deno.test("CSV does not hold a late segment's setting across the rest of an outline", () => {
  const outline = radioFlight("f1", { detail: "outline" });
  assert.deepEqual(cellsOf(outline, "selected_altitude"), ["", "6000", "6000", "", ""]);
});
