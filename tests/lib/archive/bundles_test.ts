import assert from "node:assert/strict";
import * as fc from "fast-check";
import { BundleReader, runsIn } from "../../../lib/archive/bundle_codec.ts";
import { bundlesOf } from "../../../lib/archive/bundling.ts";
import { hasLeg, pathOfOutline, POINT_WIDTH } from "../../../lib/archive/path.ts";
import { POSITIONS } from "../../../lib/protocol/series.ts";
import { formatTime } from "../../../lib/protocol/time.ts";
import { rowsOf } from "../../../lib/tables/rows.ts";

/** Each leg, and each point that has none, as text. */
function legsOf({ row, points }) {
  return Array.from({ length: points.length / POINT_WIDTH }, (_, index) => index * POINT_WIDTH).flatMap(
    (at) => {
      if (!hasLeg(points, at) && hasLeg(points, at - POINT_WIDTH)) return [];
      return `${row} ${points.subarray(at, at + (hasLeg(points, at) ? 2 : 1) * POINT_WIDTH)}`;
    },
  );
}

Deno.test("every leg of any paths comes back from their bundles once, exactly", async () => {
  const feet = fc.option(fc.integer({ min: -2_000, max: 999_999_999 }), { nil: undefined });
  const step = fc.record({
    afterMs: fc.oneof(fc.nat(3), fc.nat(70_000), fc.constant(60_000), fc.nat(1e10)),
    latitude: fc.integer({ min: -90, max: 90 }),
    longitude: fc.integer({ min: -180, max: 180 }),
    altitude: feet,
    altitude_msl: feet,
    on_ground: fc.constantFrom(undefined, undefined, true),
    source: fc.constantFrom(undefined, "mlat", "other"),
  });
  const paths = fc.array(fc.array(step, { maxLength: 400, size: "max" }), { maxLength: 12, size: "max" });
  await fc.assert(
    fc.property(paths, (paths) => {
      const runs = paths.map((steps, row) => {
        let timeMs = 1.7e12;
        const positions = steps.map(({ afterMs, ...values }) => ({
          timestamp: formatTime((timeMs += afterMs) * 1000),
          ...values,
        }));
        return {
          row: row * 90,
          points: pathOfOutline(rowsOf(POSITIONS, JSON.parse(JSON.stringify(positions)))),
        };
      });
      const [bundles, everyRow] = [bundlesOf(runs).map(({ bytes }) => bytes), new Uint8Array(1_024).fill(1)];
      const read = runsIn(bundles, everyRow);
      assert.deepEqual(read.flatMap(legsOf).sort(), runs.flatMap(legsOf).sort());
      const reader = new BundleReader();
      for (const run of read.slice(0, 20)) {
        const last = run.points.subarray(-POINT_WIDTH);
        const box = [0, 0, ...[1, 2, 3].flatMap((axis) => [last[axis], last[axis]])];
        let isFound = false;
        const compare = (row, end) =>
          isFound ||= row === run.row && end === run.points.length && reader.points[0] === run.points[0];
        for (const bundle of bundles) reader.eachRun(bundle, everyRow, compare, box);
        assert(isFound, "a run that only touches the box is not passed over");
      }
    }),
    { seed: 3, numRuns: 25 },
  );
});
