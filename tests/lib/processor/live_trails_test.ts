import assert from "node:assert/strict";
import { liveTrailsOf } from "../../../lib/processor/live_trails.ts";
import { seal } from "../../../lib/simulator/encode.ts";
import { flying, inOrder, Sky, START_US, taxiing } from "../tracking/sky.ts";

const secondsOf = ({ points }) => points.map(([at]) => at - START_US / 1e6);

Deno.test("a trail has the last four minutes, from disk and memory alike, and older rows are not read", async () => {
  const sky = new Sky();
  const frames = flying(0, 900);
  for (let from = 0; from < 900; from += 100) {
    sky.hear(frames.filter(([second]) => second >= from && second < from + 100));
    if (from < 800) { for (const seconds of [0, 601]) await sky.wait(seconds, false); }
  }
  const [trail] = await liveTrailsOf(sky.processor);
  assert.deepEqual(secondsOf(trail), Array.from({ length: 61 }, (_, step) => 659 + 4 * step));
  const [, latitude, , altitude] = trail.points.at(-1);
  assert.deepEqual([latitude.toFixed(3), altitude], [sky.live[0].latitude.toFixed(3), 30_000]);
  const { store } = sky.processor;
  const [{ key }] = sky.processor.liveFlights();
  assert.deepEqual([store.trackPieces(key).length, store.trackPiecesSince(key, START_US + 659e6).length], [
    8,
    2,
  ]);
});

Deno.test("a trail stops at a gap in the positions, and tells the ground", async () => {
  const sky = new Sky({ station: { latitude: 51.5, longitude: -0.4 } }).hear(inOrder(
    flying(0, 200).filter(([second]) => second < 50 || second >= 180),
    taxiing(0, 30, { address: 0x400001 }),
  ));
  const trails = new Map((await liveTrailsOf(sky.processor)).map((trail) => [trail.icao_hex, trail]));
  assert.deepEqual(secondsOf(trails.get("4CA123")), [183, 187, 191, 195, 199]);
  assert.equal(trails.get("400001").points[0][3], "ground");
});

Deno.test("the trail of an aircraft with only a GNSS height has its height above sea level", async () => {
  const frames = flying(0, 10, { altitudeFt: 1_000 })
    .map(([second, frame]) => [second, frame[4] >> 3 === 11 ? seal(frame.with(4, 21 << 3)) : frame]);
  const [{ points }] = await liveTrailsOf(new Sky().hear(frames).processor);
  assert.deepEqual(points.map((point) => point[3]), [848, 848, 848]);
});
