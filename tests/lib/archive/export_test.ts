import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { exportFlight } from "../../../lib/archive/export.ts";
import { sampleFlight } from "./sample_flights.ts";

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
  const rowsOf = (changes: object) => parse(exportFlight({ ...flight, ...changes }, "csv").text);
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
