import * as fc from "fast-check";
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { decodePacked } from "../../../lib/archive/packed_record.ts";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { scanRecord } from "../../../lib/archive/record_rows.ts";
import { encodeMessage } from "../../../lib/archive/record_writer.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { NOON_US, radioFlight, sampleFlight } from "./sample_flights.ts";

function written(value) {
  const flight = { ...packFlight(sampleFlight("a")), velocities: Float64Array.of(NOON_US, value, 0, 0) };
  return /"velocity":([^,]*),/.exec(gunzipSync(encodeMessage(flight)).toString())[1];
}

Deno.test("a number is written to six decimals, without trailing zeros", async () => {
  const values = [0, -4e-7, 0.9999996, -999.9999996, 1_000, 1_000_001.00001, 20.05, 1e9, NaN];
  assert.deepEqual(
    values.map(written),
    ["0", "0", "1", "-1000", "1000", "1000001.00001", "20.05", "null", "null"],
  );
  await fc.assert(
    fc.property(fc.integer({ min: -999_999_999, max: 999_999_999 }), fc.nat(6), (digits, decimals) => {
      const value = digits / 10 ** decimals;
      assert.equal(written(value), String(value));
    }),
    { seed: 1090, numRuns: 500 },
  );
});

Deno.test("a message is read back alike by the quick way and by the general one", () => {
  const { positions, velocities } = radioFlight("a");
  for (
    const [record, isScanned] of [
      [sampleFlight("empty"), true],
      [radioFlight("every-column"), true],
      [radioFlight("long", { positions: Array(2_000).fill(positions).flat() }), true],
      [radioFlight("blanks", { velocities: [{ ...velocities[0], heading: null, velocity: 0.3 }] }), true],
      [radioFlight("finer", { velocities: [{ ...velocities[0], velocity: 150.123 }] }), false],
      [radioFlight("unknown", { positions: [{ ...positions[1], later: 1 }] }), false],
    ]
  ) {
    const message = encodeMessage(packFlight(record));
    assert.equal(scanRecord(gunzipSync(message)) !== null, isScanned, record._id);
    assert.deepEqual(decodePacked(message), packFlight(decodeRecord(message)), record._id);
  }
});
