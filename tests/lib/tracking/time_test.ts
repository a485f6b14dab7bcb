import * as fc from "fast-check";
import assert from "node:assert/strict";
import { encodeMessage } from "../../../lib/archive/record_writer.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { regroup } from "../../../lib/receiver/regroup.ts";
import * as encode from "../../../lib/simulator/encode.ts";
import { MAX_FLIGHT_POINTS } from "../../../lib/tracking/track.ts";
import { factsOf, flying, HOME, inOrder, PLANE, Sky, taxiing } from "./sky.ts";

const OTHER = 0x3c6444;
const DAY = 86_400;
const within = (frames, from, to) => frames.filter(([second]) => second >= from && second < to);
const turnaround = [
  ...flying(0, 60, { speedKt: 15, altitudeFt: 100, ident: "EIN1" }),
  ...taxiing(60, 120, { ident: "EIN1" }),
  ...taxiing(120, 180, { ident: "EIN2" }),
  ...flying(180, 240, { speedKt: 15, altitudeFt: 100, ident: "EIN2" }),
];

/** Has every flight match a rule, and lists the matches that would be announced. */
function alertsOf(sky, alerts = []) {
  const observe = (flight) => sky.processor.recordMatch(flight, "all", false) && alerts.push(flight.ident);
  sky.processor.tracker.observers = [{ observe }];
  return alerts;
}

Deno.test("a silence longer than the TTL ends a flight, and a shorter one does not", async () => {
  const flights = await new Sky().hear([...flying(0, 10), ...flying(300, 310), ...flying(620, 630)])
    .flights();
  assert.deepEqual(flights.map((flight) => [flight.total_messages, flight.end_reason]), [[60, "silence"], [
    30,
    "silence",
  ]]);
});

Deno.test("waiting is silence only while the processor has caught up", async () => {
  const sky = new Sky().hear(flying(0, 10));
  assert.equal((await sky.wait(DAY, false)).length, 0);
  assert.equal((await sky.wait(299)).length, 0);
  assert.equal((await sky.wait(2)).length, 1);
});

Deno.test("frames up to 5 s out of order change nothing", async () => {
  const frames = flying(0, 40, { ident: "EIN1" });
  const calm = factsOf(await new Sky().hear(frames).flights());
  const delays = fc.array(fc.integer({ min: 0, max: 5_000 }), {
    minLength: frames.length,
    maxLength: frames.length,
  });
  await fc.assert(
    fc.asyncProperty(delays, async (delaysMs) => {
      const shuffled = frames.map((frame, index) => [frame[0] + delaysMs[index] / 1000, frame]);
      assert.deepEqual(
        factsOf(await new Sky().hear(inOrder(shuffled).map(([, frame]) => frame)).flights()),
        calm,
      );
    }),
    { seed: 5, numRuns: 40 },
  );
});

Deno.test("copies are recognised, regrouped or not, after a restart and after the flight has closed", async () => {
  const frames = flying(0, 60);
  const calm = factsOf(await new Sky().hear(frames).flights());
  const sky = new Sky();
  for (let second = 0; second < 60; second++) sky.hear(within(frames, second, second + 1));
  for (const pauseSeconds of [0, 0, 1_000]) {
    await sky.wait(pauseSeconds);
    sky.restart();
    for (const batch of [...regroup(sky.batches), ...sky.batches]) sky.processor.accept(batch);
    assert.equal(sky.processor.tracker.counters.frames_processed, 0);
  }
  assert.deepEqual(factsOf(await sky.flights()), calm);
});

Deno.test("a late batch is no copy", async () => {
  const calm = new Sky().hear(flying(0, 120));
  const sky = new Sky();
  const late = calm.batches.filter((_, index) => index % 3 === 1);
  for (const batch of calm.batches) if (!late.includes(batch)) sky.processor.accept(batch);
  await sky.wait(1_000);
  for (const batch of regroup(calm.batches)) sky.processor.accept(batch);
  assert.deepEqual(factsOf(await sky.flights()), factsOf(await calm.flights()));
});

Deno.test("a restart at any moment, before or after a snapshot, leaves the same flights", async () => {
  const frames = inOrder(turnaround, flying(0, 100, { address: OTHER }));
  const calm = factsOf(await new Sky({ station: HOME }).hear(frames).flights());
  const sky = new Sky({ station: HOME });
  for (let second = 0; second < 240; second += 1.5) {
    sky.hear(within(frames, second, second + 1.5));
    await sky.wait(second % 30 === 0 ? 700 : 0, false);
    sky.restart();
  }
  assert.equal(sky.segments.length, 1);
  assert.deepEqual(factsOf(await sky.flights()), calm);
});

Deno.test("a station's backlog, or its clock a day ahead, closes nobody else's flight", async () => {
  const sky = new Sky();
  const live = flying(7_200, 7_300);
  for (let step = 0; step < 10; step++) {
    sky.hear(within(live, 7_200 + step * 10, 7_210 + step * 10));
    sky.hear(flying(step * 700, step * 700 + 5, { address: OTHER }), "draining");
    sky.hear(flying(DAY + step * 700, DAY + step * 700 + 5), "ahead");
    await sky.wait();
  }
  const own = (await sky.flights()).filter(({ receivers }) => receivers.includes("roof"));
  assert.deepEqual(own.map((flight) => [flight.segments.length, flight.total_messages]), [[1, 300]]);
});

Deno.test("a spooling station continues its closed flight, and repeats no alert", async () => {
  const frames = flying(0, 600, { ident: "EIN1" });
  const calm = await new Sky().hear(frames).hear(within(frames, 100, 400), "hill").flights();
  const sky = new Sky();
  const alerts = alertsOf(sky);
  await sky.hear(within(frames, 0, 200)).wait(7_200);
  sky.restart();
  alertsOf(sky, alerts);
  await sky.hear(within(frames, 200, 600)).wait(7_200);
  sky.hear(within(frames, 100, 400), "hill");
  assert.deepEqual(factsOf(await sky.flights()), factsOf(calm));
  assert.deepEqual([sky.segments.length, alerts], [3, ["EIN1"]]);
});

Deno.test("a new callsign on the ground after a landing starts a new flight, late station or not", async () => {
  const calm = new Sky({ station: HOME });
  const alerts = alertsOf(calm);
  for (let second = 0; second < 240; second++) {
    for (const receiver of ["roof", "hill"]) calm.hear(within(turnaround, second, second + 1), receiver);
  }
  const flights = await calm.flights();
  assert.deepEqual(flights.map((flight) => [flight.ident, flight.end_reason]), [["EIN1", "turnaround"], [
    "EIN2",
    "silence",
  ]]);
  assert.deepEqual(alerts, ["EIN1", "EIN2"]);
  assert.equal(flights[0].total_messages + flights[1].total_messages, 2 * turnaround.length);

  const late = new Sky({ station: HOME }).hear(turnaround);
  await late.wait(7_200);
  assert.deepEqual(factsOf(await late.hear(turnaround, "hill").flights()), factsOf(flights));
});

Deno.test("a new callsign in the air, or at the gate before any landing, renames the flight", async () => {
  for (const move of [flying, taxiing]) {
    const sky = new Sky({ station: HOME }).hear([
      ...move(0, 20, { ident: "EIN1" }),
      ...move(20, 40, { ident: "EIN2" }),
    ]);
    assert.equal((await sky.flight()).ident, "EIN2");
  }
});

Deno.test("a clock that steps by weeks is noticed, loses no frame, and runs no flight backwards", async () => {
  for (const step of [21 * DAY, -21 * DAY]) {
    const sky = new Sky().hear([...flying(0, 30), ...flying(step + 30, step + 60)]);
    sky.hear(flying(step + 1_000, step + 1_005, { address: OTHER }));
    assert.equal((await sky.wait()).length, 2);
    assert.equal(Math.round(sky.leapsUs[0] / 1e6 / DAY), step / DAY);
    for (const flight of sky.segments) {
      assert.deepEqual([flight.total_messages, flight.positions.length], [90, 60]);
      assert.equal(Date.parse(flight.last_message) - Date.parse(flight.first_message), 29_600);
    }
  }
});

Deno.test("what never falls silent is cut at a cap, below the broker's limit, and not stitched again", async () => {
  const beacon = Array.from({ length: 3_000 }, (_, index) => [index * 50, encode.allCallReply(PLANE)]);
  const days = await new Sky().hear(beacon).flights();
  assert.deepEqual(days.map((flight) => [flight.total_messages, flight.end_reason]), [[1_728, "size_cap"], [
    1_272,
    "silence",
  ]]);

  const frames = flying(0, 41_000, { speedKt: 100 });
  const sky = new Sky();
  const alerts = alertsOf(sky);
  const [full, rest] = await sky.hear(frames).flights();
  assert.equal(full.positions.length + full.velocities.length, MAX_FLIGHT_POINTS);
  assert(
    JSON.stringify(full).length < 16 * 1024 * 1024 &&
      encodeMessage(packFlight(full)).length < 4 * 1024 * 1024,
  );
  assert.deepEqual([full.total_messages + rest.total_messages, alerts.length], [frames.length, 1]);
  assert.equal(full.positions.length + rest.positions.length, 82_000);
});
