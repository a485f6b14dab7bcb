/** Reads a record into packed tracks. One of our own needs no object for each point, which more than halves the work. */
import { bySeries, FLAGGED, type Series } from "../protocol/series.ts";
import { type PackedFlight, packFlight, tracksOf } from "../protocol/tracks.ts";
import { release } from "../runtime/release.ts";
import { emptyRows, FLAG, type Rows, UNKNOWN } from "../tables/rows.ts";
import { decodeRecord, plainJsonOf } from "./record_codec.ts";
import { scanRecord } from "./record_rows.ts";

function packColumn(stored: Int32Array, steps: number, values: Float64Array, width: number): void {
  for (let row = 0, at = 0; row < stored.length; row++, at += width) {
    values[at] = stored[row] === UNKNOWN ? NaN : stored[row] === FLAG ? FLAGGED : stored[row] / steps;
  }
}

function packRows({ columns, width }: Series, rows: Rows): Float64Array {
  const whole = new Float64Array(rows.timesUs.length * width);
  for (let row = 0; row < rows.timesUs.length; row++) whole[row * width] = rows.timesUs[row];
  columns.forEach(({ steps }, index) =>
    packColumn(rows.columns[index], steps, whole.subarray(1 + index), width)
  );
  return whole;
}

/** The same as `packFlight(decodeRecord(bytes))`, with the same errors. */
export function decodePacked(bytes: Uint8Array): PackedFlight {
  const json = plainJsonOf(bytes);
  const scanned = scanRecord(json);
  if (!scanned) return packFlight(decodeRecord(bytes));
  const whole = bySeries((series) => packRows(series, scanned[series.name] ?? emptyRows(series, 0)));
  const flight = { summary: scanned.summary, ...tracksOf(whole, scanned.readings !== undefined) };
  release(scanned.positions.timesUs, scanned.velocities.timesUs, whole.positions);
  if (json !== bytes) release(json);
  return flight;
}
