/** Positions that others relay, tracks in the wrong zone, and frames that are another aircraft's. */
import assert from "node:assert/strict";
import { detachTrailer, readBatchHeader } from "../../../lib/protocol/batch.ts";
import { parseTime } from "../../../lib/protocol/time.ts";
import { countryOf } from "../../../lib/reference/address_blocks.ts";
import * as encode from "../../../lib/simulator/encode.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { roughDistanceM } from "../../../lib/tracking/distance.ts";
import { flying, HOME, inOrder, PLANE, Sky, START_US, taxiing } from "./sky.ts";
import { travel } from "../../../lib/protocol/sphere.ts";

const secondOf = ({ timestamp }) => (parseTime(timestamp) - START_US) / 1e6;
const seconds = (from, to, step) =>
  Array.from({ length: Math.ceil((to - from) / step) }, (_, at) => from + at * step);

/** As mlat-client sends them: 4 s late, and up to 2 km out. */
function mlatResults(from, to, more = { isMlat: true }, { eastDeg = 0, altitudeFt = 30_000 } = {}) {
  const random = new Random(1);
  return seconds(from, to, 3).flatMap((second) => {
    const latitude = HOME.latitude + (second - 4) * 400 / 3_600 / 60 + random.between(-0.018, 0.018);
    const sender = { address: PLANE, controlField: 2 };
    const place = { latitude, longitude: HOME.longitude + eastDeg, altitudeFt, typeCode: 18 };
    return [
      encode.airbornePosition(sender, { ...place, odd: false }),
      encode.airbornePosition(sender, { ...place, odd: true }),
      encode.velocity(sender, { speedKt: 350, trackDeg: 0, verticalFpm: 0 }),
    ].map((frame) => [second + 0.25, frame, more]);
  });
}

Deno.test("results of MLAT make a track of their own kind, and are neither range nor signal", async () => {
  const sky = new Sky({ station: HOME }).hear(mlatResults(0, 120));
  assert.equal(sky.live[0].source, "mlat");
  const { positions, position_sources, reception } = await sky.flight();
  assert.deepEqual([positions.length, position_sources], [40, ["mlat"]]);
  assert(positions.every(({ source }) => source === "mlat"));
  assert.deepEqual(reception, [{ receiver: "roof", frames: 120, station: HOME }]);
});

Deno.test("relayed positions fill the gaps of an aircraft's own, and displace none", async () => {
  const own = flying(0, 200).filter(([second]) => second < 50 || second >= 150);
  const alone = await new Sky({ station: HOME }).hear(own).flight();
  const sky = new Sky({ station: HOME }).hear(inOrder(own, mlatResults(0, 205)));
  assert.deepEqual([sky.live[0].source, sky.live[0].velocity], ["adsb", 400]);
  const { positions, position_sources, reception } = await sky.flight();
  assert.deepEqual(positions.filter(({ source }) => !source), alone.positions);
  const filled = positions.filter(({ source }) => source).map(secondOf);
  assert.deepEqual([filled[0], filled.at(-1), position_sources], [66.25, 132.25, ["adsb", "mlat"]]);
  assert.deepEqual(reception[0].range_by_bearing, alone.reception[0].range_by_bearing);
});

Deno.test("a relayed position that the aircraft's own track rules out is neither shown nor archived", async () => {
  const own = flying(0, 160).filter(([second]) => second < 50 || second >= 110);
  for (const wrong of [{ eastDeg: 1.5 }, { altitudeFt: 3_000 }]) {
    const frames = inOrder(own, mlatResults(3, 160, undefined, wrong));
    const sky = new Sky().hear(frames.filter(([second]) => second < 100));
    const [{ source, longitude, altitude, velocity }] = sky.live;
    assert.deepEqual([source, Math.round(longitude * 10), altitude, velocity], ["adsb", -4, 30_000, 400]);
    const flight = await sky.hear(frames.filter(([second]) => second >= 100)).flight();
    assert.deepEqual([flight.position_sources, flight.min_altitude], [["adsb"], 30_000]);
    assert(flight.velocities.every(({ velocity }) => velocity === 400));
  }
});

Deno.test("a lagging station's frames do not let a relayed position displace a fresh one of the aircraft's", () => {
  const sky = new Sky().hear(inOrder(flying(0, 120), mlatResults(0, 120))).hear(flying(0, 30), "hill")
    .hear(mlatResults(121, 123));
  assert.deepEqual([sky.live[0].source, sky.live[0].velocity], ["adsb", 400]);
});

Deno.test("relayed velocities give way to the aircraft's own, even before that has a position", async () => {
  const own = flying(0, 120).filter(([second]) => Math.floor(second) % 10 === 0);
  const { velocities } = await new Sky().hear(inOrder(own, mlatResults(1, 120))).flight();
  assert.deepEqual(velocities.map(({ velocity }) => velocity), Array(12).fill(400));
});

Deno.test("TIS-B and ADS-R are named, and a result of MLAT that has lost its mark is not taken for TIS-B", async () => {
  for (const [controlField, source] of [[2, "tisb"], [6, "adsr"], [0, undefined]]) {
    const { positions } = await new Sky().hear(flying(0, 10, { address: { address: PLANE, controlField } }))
      .flight();
    assert.deepEqual([positions.length, ...new Set(positions.map((it) => it.source))], [20, source]);
  }
  const sky = new Sky();
  for (const { bytes } of new Sky().hear(mlatResults(0, 30)).batches) {
    sky.processor.accept(readBatchHeader(detachTrailer(bytes).body));
  }
  assert.deepEqual((await sky.flight()).position_sources, ["other"]);
});

Deno.test("fresh pairs correct a track that two stale pairs put in the wrong zone, with or without times", async () => {
  const at = { latitude: -32.3, longitude: 118 };
  // Westward. The first frames were sent 8 km apart, and the others 100 m.
  const longitudes = [0, 0.085, 0.1, 0.185, ...seconds(0, 60, 1).map((step) => 0.2 + step / 1_000)];
  for (const [untimed, stepSeconds] of [[true, 0.1], [false, 0.5], [false, 2]]) {
    const frames = longitudes.map((westDeg, step) => [
      step * stepSeconds,
      encode.airbornePosition(PLANE, {
        ...at,
        longitude: at.longitude - westDeg,
        odd: step % 2 === 1,
        altitudeFt: 34_000,
      }),
    ]);
    const sky = new Sky({ station: at, untimed }).hear(frames.slice(0, 4));
    if (untimed) assert.equal(sky.live[0].latitude, null);
    else assert(roughDistanceM(sky.live[0], at) > 500_000, "the stale pairs agree on the wrong zone");
    // The wrong positions are on disk by the time that they are taken back.
    for (const waitSeconds of [0, 601]) await sky.wait(waitSeconds, false);
    sky.restart();
    const { positions, reception } = await sky.hear(frames.slice(4)).flight();
    assert(positions.length >= 58 && positions.every((point) => roughDistanceM(point, at) < 30_000));
    assert(reception[0].max_range_m < 30_000);
  }
});

Deno.test("sparse frames without times are placed rightly or not at all", async () => {
  const random = new Random(7);
  let placed = 0;
  for (let flight = 0; flight < 60; flight++) {
    const [bearing, truth] = [random.between(0, 360), [{ latitude: random.between(-60, 60), longitude: 9 }]];
    while (truth.length < 30) truth.push(travel(truth.at(-1), bearing, random.between(0, 7)));
    const frames = truth.map((
      place,
      at,
    ) => [
      at / 10,
      encode.airbornePosition(PLANE, { ...place, odd: random.chance(0.5), altitudeFt: 34_000 }),
    ]);
    const { positions } = await new Sky({ untimed: true }).hear(frames).flight();
    assert(positions.every((point) => truth.some((place) => roughDistanceM(point, place) < 20)), `${flight}`);
    placed += Number(positions.length > 20);
  }
  assert(placed > 40, `${placed} flights were placed`);
});

Deno.test("a neighbour's damaged replies leave nothing behind where little could tell them at first", async () => {
  const own = seconds(0, 120, 2).flatMap((second) => [
    [second, encode.allCallReply(PLANE)],
    ...second < 20 || second >= 100 ? [[second + 0.5, encode.altitudeReply(4, PLANE, 1_500)]] : [],
  ]);
  const callsign = "EZY97TR";
  const cases = [
    // With no squawk of its own known; before its altitude is confirmed; and in a long gap between its altitudes.
    [[12.7, 16.7], encode.squawkReply(21, PLANE, "2345", { callsign })],
    [[0.1, 0.9], encode.altitudeReply(20, PLANE, 28_800, { callsign })],
    [[65.2, 70.2], encode.altitudeReply(20, PLANE, 12_000, { callsign })],
  ];
  for (const [times, frame] of cases) {
    const flight = await new Sky().hear(inOrder(own, times.map((second) => [second, frame]))).flight();
    assert.deepEqual([flight.ident, flight.squawk, flight.max_altitude], [null, null, 1_500], `${times}`);
  }
  const repeated = seconds(0.7, 40, 5).map((second) => [second, cases[0][1]]);
  const { ident, squawk } = await new Sky().hear(inOrder(own, repeated)).flight();
  assert.deepEqual([ident, squawk], [callsign, "2345"]);
});

Deno.test("a neighbour's replies that come before the aircraft's own leave no advisory, reading or code", async () => {
  const own = seconds(0, 60, 1).flatMap((second) => [
    [second, encode.allCallReply(PLANE)],
    ...second < 10 ? [] : [
      [second + 0.3, encode.altitudeReply(4, PLANE, 1_500)],
      [second + 0.6, encode.squawkReply(5, PLANE, "7000")],
    ],
  ]);
  const intention = encode.verticalIntention({
    selectedAltitudeFt: 37_000,
    computerAltitudeFt: 37_000,
    qnhHpa: 1_020,
  });
  const foreign = [
    encode.altitudeReply(20, PLANE, 29_000, { register: encode.advisoryRegister({ advisory: "climb" }) }),
    encode.altitudeReply(20, PLANE, 29_000, { register: intention }),
    encode.squawkReply(21, PLANE, "4321", { register: intention }),
    encode.squawkReply(21, PLANE, "4321", { callsign: "EZY9" }),
  ];
  for (const frame of foreign) {
    const flight = await new Sky().hear(inOrder(own, [4.5, 6.5, 8.5].map((second) => [second, frame])))
      .flight();
    assert.deepEqual(
      [
        flight.ident,
        flight.squawk,
        flight.advisories,
        flight.readings.map(({ timestamp: _, ...values }) => values),
      ],
      [null, "7000", [], [{ altitude: 1_500 }]],
    );
    if (frame === foreign.at(-1)) {
      assert.deepEqual(flight.squawk_changes.map(({ squawk }) => squawk), ["7000"]);
    }
  }
});

Deno.test("an aircraft's own first codes stay when its squawk changes", async () => {
  const allCalls = seconds(0, 120, 2).map((second) => [second, encode.allCallReply(PLANE)]);
  for (const [untilSecond, next] of [[60, "7000"], [6, "7700"]]) {
    const { ident, squawks } = await new Sky().hear(inOrder(
      allCalls,
      seconds(1, untilSecond, 4).map((
        second,
      ) => [second, encode.squawkReply(21, PLANE, "4321", { callsign: "GABCD" })]),
      seconds(61, 120, 4).map((second) => [second, encode.squawkReply(5, PLANE, next)]),
    )).flight();
    assert.deepEqual([ident, squawks], ["GABCD", ["4321", next]]);
  }
});

Deno.test("an aircraft on the ground tells its own replies from a neighbour's too", async () => {
  const register = encode.verticalIntention({
    selectedAltitudeFt: 4_000,
    computerAltitudeFt: 4_000,
    qnhHpa: 1_020,
  });
  const own = seconds(0, 180, 1).flatMap((second) => [
    [second, encode.allCallReply(PLANE)],
    [second + 0.3, encode.altitudeReply(20, PLANE, 100, { onGround: true, register })],
  ]);
  for (const more of [{ callsign: "EZY9" }, { register: encode.advisoryRegister({ advisory: "climb" }) }]) {
    const strays = [20.8, 55.8, 70.8, 85.8].map((
      second,
    ) => [second, encode.altitudeReply(20, PLANE, 29_000, more)]);
    const { ident, advisories, max_altitude, readings } = await new Sky().hear(inOrder(own, strays)).flight();
    assert.deepEqual([ident, advisories, max_altitude, readings[0].qnh], [null, [], undefined, 1_020]);
  }
});

Deno.test("a neighbour's damaged replies give no callsign", async () => {
  const own = seconds(0, 60, 2).flatMap((second) => [
    [second, encode.allCallReply(PLANE)],
    [second + 0.5, encode.altitudeReply(4, PLANE, 1_500)],
    [second + 1, encode.squawkReply(5, PLANE, "7000")],
  ]);
  const named = (frame) => new Sky().hear(inOrder(own, [[12.7, frame], [42.7, frame]])).flight();
  const callsign = "EZY97TR";
  assert.equal((await named(encode.altitudeReply(20, PLANE, 28_800, { callsign }))).ident, null);
  assert.equal((await named(encode.squawkReply(21, PLANE, "2345", { callsign }))).ident, null);
  assert.equal((await named(encode.altitudeReply(20, PLANE, 1_500, { callsign }))).ident, callsign);
  assert.equal((await named(encode.squawkReply(21, PLANE, "7000", { callsign }))).ident, callsign);
});

Deno.test("no track is filed under the callsign of another aircraft with the same address", async () => {
  const places = { AAA1: HOME, BBB2: { latitude: 49, longitude: 3 } };
  const aircraft = (ident, from, to, altitudeFt, lagSeconds = 0) =>
    flying(from, to, { ident, at: places[ident], altitudeFt }).map((
      [second, frame],
    ) => [second + lagSeconds, frame]);
  const cases = [
    // Together from the start; a visitor; one that outlasts the first; one after the other; and at one altitude.
    [[aircraft("AAA1", 0, 60, 30_000), aircraft("BBB2", 0, 60, 8_000, 0.25)], ["AAA1"]],
    [[aircraft("AAA1", 0, 200, 30_000), aircraft("BBB2", 30, 90, 8_000, 0.25)], ["AAA1"]],
    [[aircraft("AAA1", 0, 60, 30_000), aircraft("BBB2", 30, 200, 8_000, 0.25)], ["AAA1", "BBB2"]],
    [[aircraft("AAA1", 0, 60, 30_000), aircraft("BBB2", 100, 200, 8_000)], ["AAA1", "BBB2"]],
    [[aircraft("AAA1", 0, 60, 30_000), aircraft("BBB2", 30, 200, 30_000, 0.25)], ["AAA1", "BBB2"]],
    // Both were heard before either callsign was.
    [[aircraft("AAA1", 0, 60, 30_000, 0), aircraft("BBB2", 0, 60, 30_000, 0.1)], [null]],
    [[aircraft("AAA1", 0, 60, 30_000, 0), aircraft("BBB2", 0, 60, 8_000, 0.1)], [null]],
  ];
  for (const [both, idents] of cases) {
    const flights = await new Sky().hear(inOrder(...both)).flights();
    assert.deepEqual(flights.map(({ ident }) => ident), idents);
    for (const { ident, positions } of flights) {
      const place = places[ident ?? "AAA1"];
      assert(
        positions.length >= 110 && positions.every((point) => roughDistanceM(point, place) < 50_000),
        ident,
      );
    }
  }
});

Deno.test("a stranger leaves no category, and no callsign even where the flight has none", async () => {
  const named = (from, ident, category) =>
    seconds(from, 90, 5).map((second) => [second, encode.identification(PLANE, ident, category)]);
  const stranger = flying(30, 90, { at: { latitude: 49, longitude: 3 }, altitudeFt: 8_000 })
    .map(([second, frame]) => [second + 0.25, frame]);
  const both = inOrder(flying(0, 90), stranger, named(30.3, "BBB2", "A1"));
  for (const [own, expected] of [[named(1.3, "AAA1", "A3"), ["AAA1", "A3"]], [[], [null, undefined]]]) {
    const { ident, aircraft } = await new Sky().hear(inOrder(both, own)).flight();
    assert.deepEqual([ident, aircraft.emitter_category], expected);
  }
});

Deno.test("a stranger's first frames, from before it was noticed, leave no altitude or speed", async () => {
  const stranger = (from) =>
    flying(from, 200, { ident: "BBB2", at: { latitude: 49, longitude: 3 }, altitudeFt: 8_000, speedKt: 250 })
      .map(([second, frame]) => [second + 0.25, frame]);
  const cases = [
    [taxiing(0, 200, { ident: "AAA1" }), stranger(30), undefined, 15, 400],
    [flying(0, 60, { ident: "AAA1" }), stranger(130), 30_000, 400, 120],
  ];
  for (const [own, other, altitudeFt, speedKt, positionCount] of cases) {
    const [flight] = await new Sky({ station: HOME }).hear(inOrder(own, other)).flights();
    const speedsKt = [...new Set(flight.velocities.map(({ velocity }) => velocity))];
    assert.deepEqual(
      [flight.ident, flight.min_altitude, speedsKt, flight.positions.length],
      ["AAA1", altitudeFt, [speedKt], positionCount],
    );
  }
});

Deno.test("an aircraft whose positions jump for good, under one callsign, stays one flight", async () => {
  const elsewhere = flying(60, 120, { ident: "AAA1", at: { latitude: 49, longitude: 3 } });
  const { ident, positions } = await new Sky().hear([...flying(0, 60, { ident: "AAA1" }), ...elsewhere])
    .flight();
  assert.deepEqual([ident, positions.length], ["AAA1", 240]);
});

Deno.test("a flight that stayed on the ground says when only the station's position is lacking", async () => {
  const cases = [[{}, taxiing(0, 20), true], [{ station: HOME }, taxiing(0, 20)], [{}, flying(0, 20)]];
  for (const [options, frames, expected] of cases) {
    assert.equal((await new Sky(options).hear(frames).flight()).needs_station, expected);
  }
});

Deno.test("the latest blocks of addresses have their countries", () => {
  assert.deepEqual(["C95000", "C977FF", "0AD000", "C96000"].map(countryOf), [
    "Timor-Leste",
    "Tuvalu",
    "Colombia",
    undefined,
  ]);
});
