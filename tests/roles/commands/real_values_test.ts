/** Instruments, heights and the known hard cases, on real recordings beside independent decoders. */
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { wrapDeg } from "../../../lib/protocol/sphere.ts";
import { archivedFlights } from "../../support/archive.ts";
import { runCommand } from "../../support/process.ts";
import { importOf, recordingPath } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";

const unpacked = (name) => gunzipSync(Deno.readFileSync(recordingPath(name))).toString();
const linesOf = (text) => text.trim().split("\n").map((line) => JSON.parse(line));
const decoded = async (name) => linesOf((await runCommand(["decode", recordingPath(name)])).stdout);

async function imported(name, env = {}) {
  const DATA_DIR = tempFolder();
  const { code, stderr } = await runCommand(importOf(name), { env: { DATA_DIR, ...env } });
  assert.equal(code, 0, stderr);
  return {
    stderr,
    flights: new Map(archivedFlights(DATA_DIR).map((it) => [it.ident ?? it.aircraft.icao_hex, it])),
  };
}

for (const name of ["toulouse-heathrow", "tampa"]) {
  testWith(
    ["recordings"],
    `decode gives the instruments of ${name}, and contradicts no other decoder`,
    async () => {
      const byFrame = Map.groupBy(await decoded(`${name}.csv.gz`), ({ raw }) => raw);
      const pairs = linesOf(unpacked(`${name}.expected-more.jsonl.gz`)).flatMap(({ raw, ...values }) =>
        Object.entries(values).map(([key, value]) => ({
          raw,
          key,
          value,
          ours: byFrame.get(raw).map((line) => line[key]),
        }))
      );
      for (const [key, ofKey] of Map.groupBy(pairs, ({ key }) => key)) {
        const tolerance = key === "mach" ? 0.001 : 0.06;
        assert.deepEqual(
          ofKey.filter(({ value, ours }) => ours.some((one) => Math.abs(one - value) > tolerance)),
          [],
        );
        assert(ofKey.filter(({ ours }) => ours[0] !== undefined).length >= 0.99 * ofKey.length, key);
      }
    },
  );
}

testWith(
  ["recordings"],
  "an airliner leaves and meets the runways at their heights, in the wind that readsb finds",
  async () => {
    const { flights, stderr } = await imported("toulouse-heathrow.csv.gz");
    const { positions, readings, advisories } = flights.get("BAW3AK");
    const airborne = positions.filter(({ on_ground }) => !on_ground);
    assert(
      Math.abs(airborne[0].altitude_msl - 490) <= 25 && Math.abs(airborne.at(-1).altitude_msl - 78) <= 25,
    );
    assert(airborne.every((position) => "altitude_msl" in position));
    assert.deepEqual(advisories, []);

    const { timestamp, trace } = JSON.parse(
      unpacked("readsb/globe_history/2024/06/06/traces/99/trace_full_400f99.json"),
    );
    const cruise = trace.filter((point) => point[3] > 33_000 && point[8]?.ws !== undefined);
    const misses = cruise.filter(([seconds, , , , , , , , { ws, wd }]) => {
      const at = (name) =>
        readings.findLast((it) =>
          name in it && Date.parse(it.timestamp) / 1000 <= timestamp + seconds + 5
        )[name];
      return Math.abs(at("wind_speed") - ws) > 5 || Math.abs(wrapDeg(at("wind_direction") - wd)) > 10;
    });
    assert(cruise.length > 30 && misses.length <= cruise.length / 10, `${misses.length} of ${cruise.length}`);

    assert.equal(flights.get("EIN5GV").needs_station, true);
    assert.match(stderr, /4 flights had only positions on the ground.*set LATITUDE and LONGITUDE/);
  },
);

testWith(
  ["recordings"],
  "aircraft without positions have altitudes, and a Beast capture gives signal and range",
  async () => {
    const { flights } = await imported("tampa.beast", { LATITUDE: 27.98, LONGITUDE: -82.53 });
    const of = (icaoHex) => flights.values().find(({ aircraft }) => aircraft.icao_hex === icaoHex);
    assert.deepEqual(["AE04C2", "A04EDB"].map((hex) => [of(hex).positions.length, of(hex).min_altitude]), [[
      0,
      1_400,
    ], [0, 22_075]]);
    const [{ frames, signal, max_range_m }] = of("A13FCD").reception;
    assert.deepEqual([frames, signal, max_range_m], [407, -21.8, 28_161]);
  },
);

testWith(
  ["recordings"],
  "a wrong zone, a neighbour's callsign and a shared address leave no wrong value",
  async () => {
    const lines = await decoded("../cases/wrong-zone.avr");
    assert.deepEqual([lines[10].latitude, lines[10].longitude].map((it) => it.toFixed(4)), [
      "-32.3290",
      "117.7462",
    ]);
    const { positions } = (await imported("../cases/wrong-zone.avr")).flights.get("QJE1935");
    assert(
      positions.length === 28 && positions.every(({ longitude }) => longitude > 117.2 && longitude < 118.1),
    );
    assert.deepEqual([...(await imported("../cases/neighbour-callsign.csv")).flights.keys()], [
      "EZY97TR",
      "400E16",
    ]);
    const shared = [...(await imported("../cases/shared-address.csv")).flights.values()];
    assert.deepEqual(shared.map((it) => [it.ident, it.positions.length, it.min_altitude]), [[
      "AAA1",
      120,
      30_000,
    ]]);
  },
);
