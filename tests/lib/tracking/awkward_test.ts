import assert from "node:assert/strict";
import * as encode from "../../../lib/simulator/encode.ts";
import { roughDistanceM } from "../../../lib/tracking/distance.ts";
import { believablePositions } from "../../../lib/tracking/hindsight.ts";
import { flying, HOME, inOrder, PLANE, Sky, taxiing } from "./sky.ts";

const northOfHome = (second, speedKt) => ({ ...HOME, latitude: HOME.latitude + second * speedKt / 216_000 });

/** A weak aircraft: a position at each of these seconds, in alternating parity, and its speed before each. */
const heardAt = (seconds, speedKt) =>
  seconds.flatMap((second, index) => {
    const values = { ...northOfHome(second, speedKt), odd: index % 2 === 1, altitudeFt: 9_000 };
    return [
      [second - 0.1, encode.velocity(PLANE, { speedKt, trackDeg: 0, verticalFpm: 0 })],
      [second, encode.airbornePosition(PLANE, values)],
    ];
  });
const every = (seconds, count) => Array.from({ length: count }, (_, index) => index * seconds);

/** Cruises for 100 s, sending `wrong` values between two seconds. */
const cruiseWith = (from, to, wrong) => [
  ...flying(0, from),
  ...flying(from, to, { at: { ...northOfHome(from, 400), ...wrong.at }, altitudeFt: wrong.altitudeFt }),
  ...flying(to, 100, { at: northOfHome(to, 400) }),
];
const offCourse = (flight) => flight.positions.filter(({ longitude }) => Math.abs(longitude + 0.4) > 0.001);

Deno.test("a slow aircraft heard every 25 s is placed", async () => {
  const flight = await new Sky().hear(heardAt(every(25, 8), 100)).flight();
  assert.deepEqual([flight.positions.length, offCourse(flight)], [8, []]);
});

Deno.test("a supersonic aircraft makes no pair of frames 9.5 s apart, and loses none once it has a fix", async () => {
  const sparse = every(9.5, 20);
  assert.deepEqual((await new Sky().hear(heardAt(sparse, 1_400)).flight()).positions, []);
  const seconds = [...sparse, 181, 182, 183];
  const { positions } = await new Sky().hear(heardAt(seconds, 1_400)).flight();
  assert.equal(positions.length, seconds.length);
  positions.forEach((point, index) => assert(roughDistanceM(point, northOfHome(seconds[index], 1_400)) < 10));
});

Deno.test("after a gap, one pair that agrees with the last fix is enough", async () => {
  const flight = await new Sky().hear(heardAt([0, 1, 2, 3, 200, 201], 450)).flight();
  assert.deepEqual([flight.positions.length, offCourse(flight)], [6, []]);
});

Deno.test("a few seconds of wrong positions or altitudes are not archived", async () => {
  const astray = await new Sky().hear(cruiseWith(50, 54, { at: { longitude: -0.1 } })).flight();
  assert.deepEqual([astray.positions.length, offCourse(astray)], [192, []]);
  const { positions } = await new Sky().hear(cruiseWith(50, 52, { altitudeFt: 900 })).flight();
  assert.deepEqual(positions.filter((point) => point.altitude !== 30_000).map((point) => point.altitude), [
    ...Array(4).fill(null),
  ]);
});

Deno.test("a wrong position just after a gap is not archived", async () => {
  const frames = cruiseWith(80, 80.5, { at: { longitude: -0.28 } });
  const flight = await new Sky().hear(frames.filter(([second]) => second < 20 || second >= 80)).flight();
  assert.deepEqual([flight.positions.length, offCourse(flight)], [79, []]);
});

Deno.test("a wrong speed is not archived", async () => {
  const wrong = encode.velocity(PLANE, { speedKt: 1_000, trackDeg: 200, verticalFpm: 0 });
  const { velocities } = await new Sky().hear(inOrder(flying(0, 20), [[10.2, wrong]])).flight();
  assert.deepEqual(velocities.map(({ velocity }) => velocity), Array(20).fill(400));
});

Deno.test("a feed that arrives in bursts loses no position", async () => {
  const frames = flying(0, 120).map(([second, frame]) => [Math.ceil(second / 30) * 30 + second / 1e4, frame]);
  assert.equal((await new Sky().hear(frames).flight()).positions.length, 240);
  // Heard so seldom that each burst is a string of leaps, none of which comes back.
  const track = every(15, 40).flatMap((second, index) => {
    const { latitude, longitude } = northOfHome(second, 450);
    return [Math.floor(index / 4) * 60e6, latitude, longitude, 9_000];
  });
  assert.equal(believablePositions(Float64Array.from(track)).length, track.length);
});

Deno.test("a taxi that the station put in the wrong quadrant is dropped once the take-off shows it", async () => {
  const at = { latitude: 40.6, longitude: -73.8 };
  const frames = [...taxiing(0, 60, { at }), ...flying(60, 80, { at, speedKt: 150, altitudeFt: 500 })];
  const { positions } = await new Sky({ station: HOME }).hear(frames).flight();
  assert(positions.length >= 36 && positions.every((point) => roughDistanceM(point, at) < 2_000));
});

Deno.test("stray airborne frames at the gate add up to no landing", async () => {
  const strays = every(20, 8).map((second) => [
    second + 0.3,
    encode.airbornePosition(PLANE, { ...HOME, odd: false, altitudeFt: 100 }),
  ]);
  const parked = (from, to, ident) => taxiing(from, to, { speedKt: 0, ident });
  const sky = new Sky({ station: HOME });
  sky.hear(inOrder(parked(0, 160, "EIN1"), strays, parked(160, 180, "EIN2")));
  assert.equal((await sky.flight()).ident, "EIN2");
});

Deno.test("a squawk heard only every few minutes counts", async () => {
  const replies = [1, 140].map((second) => [second, encode.squawkReply(5, PLANE, "1234")]);
  assert.equal((await new Sky().hear(inOrder(flying(0, 150), replies)).flight()).squawk, "1234");
});
