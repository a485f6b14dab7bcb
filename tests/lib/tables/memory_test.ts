import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parquetMetadata } from "hyparquet";
import { ByteWriter, parquetWriteBuffer } from "hyparquet-writer";
import { release } from "../../../lib/runtime/release.ts";
import { rowsOfRecord, scanRecord } from "../../../lib/archive/record_rows.ts";
import { plainJsonOf } from "../../../lib/archive/record_codec.ts";
import { encodeObject } from "../../../lib/archive/record_writer.ts";
import { formatTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { ENDING_BYTES, firstBoundsOf, joinFooter, splitFooter } from "../../../lib/tables/footer.ts";
import { NOON_US, radioFlight } from "../archive/sample_flights.ts";

Deno.test("a footer is split into its groups, and joined into the very bytes that the library made", () => {
  for (const groupCount of [0, 1, 14, 15, 200]) {
    const data = Array.from({ length: 2 * groupCount }, (_, row) => `flight ${1000 + row}`);
    const file = parquetWriteBuffer({ columnData: [{ name: "id", data, type: "STRING" }], rowGroupSize: 2 });
    const footer = new Uint8Array(file).subarray(-parquetMetadata(file).metadata_length - ENDING_BYTES);
    const parts = splitFooter(footer);
    assert.equal(parts.groups.length, groupCount);
    assert.deepEqual(parts.groups.flatMap(firstBoundsOf), data);
    const joined = new ByteWriter();
    joinFooter(joined, parts);
    assert.deepEqual(joined.getBytes(), footer);
  }
});

Deno.test("a large array is freed at once, and buffers that share their memory are left whole", () => {
  const [large, small, neighbour] = [new Int32Array(100_000), Buffer.from("one"), Buffer.from("two")];
  release(large, large, small);
  assert.equal(large.buffer.byteLength, 0);
  assert.equal(`${small} ${neighbour}`, "one two");
});

Deno.test("a scan that outgrows several large arrays keeps every row", () => {
  const [reading] = radioFlight("a").readings;
  const readings = Array.from(
    { length: 10_000 },
    (_, index) => ({ ...reading, timestamp: formatTime(NOON_US + index * 5e6) }),
  );
  const record = radioFlight("a", { readings });
  const scanned = scanRecord(plainJsonOf(encodeObject(packFlight(record))));
  assert.deepEqual(scanned.readings, rowsOfRecord(record).readings);
});
