import assert from "node:assert/strict";
import * as encode from "../../../lib/simulator/encode.ts";
import { simulateTraffic } from "../../../lib/simulator/traffic.ts";
import { parseTime } from "../../../lib/protocol/time.ts";
import { roughDistanceM } from "../../../lib/tracking/distance.ts";
import { flying, HOME, inOrder, PLANE, Sky, START_US, taxiing } from "./sky.ts";

const squawks = (from, everySeconds, codes) =>
  codes.map((code, index) => [from + index * everySeconds, encode.squawkReply(5, PLANE, code)]);
const repeated = (count, frame) => Array.from({ length: count }, (_, second) => [second, frame]);
const farthestM = (flight, from = HOME) =>
  Math.max(...flight.positions.map((point) => roughDistanceM(point, from)));

Deno.test("a reply counts only while a squitter has lately confirmed its address", async () => {
  const reply = encode.altitudeReply(4, PLANE, 30_000);
  const sky = new Sky().hear([
    [-1, reply],
    ...flying(0, 2),
    [30, reply],
    [40, encode.allCallReply(PLANE, 7)],
    [70, reply],
  ]);
  assert.equal((await sky.flight()).total_messages, 8);
  assert.deepEqual(sky.counters.rejected, { unconfirmed_address: 2 });
  assert.deepEqual(await new Sky().hear(repeated(20, encode.allCallReply(PLANE, 7))).flights(), []);
});

Deno.test("two frames never make a flight, from two stations either; four clean ones do, and all count", async () => {
  const position = { latitude: 40, longitude: -100 };
  const kinds = [
    encode.allCallReply(PLANE),
    encode.identification(PLANE, "EIN1"),
    encode.identification({ address: PLANE, controlField: 1 }, "CAR1"),
    encode.uatDownlink({ address: PLANE, position }),
  ];
  for (const frame of kinds) {
    assert.deepEqual(await new Sky().hear(repeated(2, frame)).hear(repeated(2, frame), "hill").flights(), []);
    assert.equal((await new Sky().hear(repeated(4, frame)).flight()).total_messages, 4);
  }
});

Deno.test("callsign and altitude from squitters outrank replies", async () => {
  const wrong = (
    second,
  ) => [second, encode.altitudeReply(20, PLANE, 95_100, { gillham: true, callsign: "WRONG" })];
  const taxi = new Sky({ station: HOME }).hear(
    inOrder(taxiing(0, 30, { ident: "EIN1" }), [10, 11, 12, 13].map(wrong)),
  );
  assert.deepEqual([taxi.live[0].altitude, taxi.live[0].ident, taxi.live[0].on_ground], [null, "EIN1", true]);
  const cruise = new Sky().hear(inOrder(flying(0, 10, { ident: "EIN1" }), [10, 11, 12].map(wrong)));
  assert.deepEqual([cruise.live[0].altitude, (await cruise.flight()).ident], [30_000, "EIN1"]);
});

Deno.test("an aircraft without ADS-B gets its callsign and altitude from replies that repeat", () => {
  const reply = encode.altitudeReply(20, PLANE, 25_000, { callsign: "TJT62CB" });
  const sky = new Sky().hear([...repeated(4, encode.allCallReply(PLANE)), [4, reply]]);
  assert.deepEqual([sky.live[0].ident, sky.live[0].altitude], [null, null]);
  sky.hear([[8, reply], [9, encode.altitudeReply(20, PLANE, 95_100, { gillham: true })]]);
  assert.deepEqual([sky.live[0].ident, sky.live[0].altitude], ["TJT62CB", 25_000]);
});

Deno.test("garbled squawks never count, and a real change does", async () => {
  const garbled = ["5070", "5074", "5074", "5070", "5070", "5074", "5070", "5070", "5070", "7700", "5070"];
  const codes = [...garbled, "7700", "7700", "5070", "1234", "1234", "1234"];
  const frames = inOrder(flying(0, 30), squawks(1, 1, codes));
  const flight = await new Sky().hear(frames).hear(frames, "hill").flight();
  assert.deepEqual([flight.squawk, flight.squawks], ["1234", ["5070", "1234"]]);
});

Deno.test("a change to 7700 counts within 10 s, however often a radar asks", () => {
  for (const everySeconds of [0.1, 1, 3, 5]) {
    const emergency = squawks(20, everySeconds, Array(Math.floor(10 / everySeconds) + 1).fill("7700"));
    const sky = new Sky().hear(inOrder(flying(0, 30), squawks(1, 2, Array(9).fill("1000")), emergency));
    assert.deepEqual(sky.live[0].squawks, ["1000", "7700"]);
  }
});

Deno.test("an emergency state must repeat, and the record keeps it once it is withdrawn", async () => {
  const status = (from, count, state) =>
    Array.from(
      { length: count },
      (_, index) => [from + index * 0.8, encode.emergencyStatus(PLANE, "1000", state)],
    );
  const sky = new Sky().hear(inOrder(flying(0, 10), status(1, 1, 5), status(2, 3, 0)));
  assert.equal(sky.live[0].emergency, null);
  assert.equal(sky.hear(status(10, 5, 2)).live[0].emergency, "medical");
  assert.equal(sky.hear(status(20, 3, 0)).live[0].emergency, null);
  assert.equal((await sky.flight()).emergency, "medical");
});

Deno.test("a first fix is held until an independent one agrees, and then none is missing", async () => {
  const frames = flying(0, 2);
  const sky = new Sky().hear(frames.slice(0, 4)).hear(frames.slice(0, 4), "hill");
  assert.equal(sky.live[0].latitude, null);
  assert.equal((await sky.hear(frames.slice(4)).flight()).positions.length, 4);
});

Deno.test("a stale pair gives no position", async () => {
  const frames = ["8D40093F5893F696E3FE74F04E96", "8D40093F589B132BFC05D0C78026"];
  const sky = new Sky().hear([0, 23, 46, 69, 92].map((second, index) => [second, frames[index % 2]]));
  assert.deepEqual((await sky.flight()).positions, []);
});

Deno.test("a clean frame with a wrong position or altitude is counted and not believed, wherever it comes", async () => {
  for (const second of [-0.3, 0.3, 0.8, 1.3, 10.3, 19.8]) {
    for (const offsetDeg of [0.05, 1, 3.1]) {
      const far = { latitude: HOME.latitude + offsetDeg, longitude: 0.1, odd: false, altitudeFt: 30_000 };
      const flight = await new Sky().hear(
        inOrder(flying(0, 20), [[second, encode.airbornePosition(PLANE, far)]]),
      ).flight();
      assert.deepEqual([flight.total_messages, flight.positions.length], [61, 40]);
      assert(farthestM(flight) < 4_200);
    }
    const latitude = HOME.latitude + second * 400 / 3_600 / 60;
    const low = encode.airbornePosition(PLANE, { ...HOME, latitude, odd: true, altitudeFt: 900 });
    const flight = await new Sky().hear(inOrder(flying(0, 20), [[second, low]])).flight();
    assert(flight.positions.every(({ altitude }) => altitude === 30_000 || altitude === null));
  }
});

Deno.test("a track that began wrongly recovers, and its false start is not archived", async () => {
  const elsewhere = { latitude: 57.5, longitude: 3 };
  const flight = await new Sky().hear([...flying(0, 3, { at: elsewhere }), ...flying(3, 30)]).flight();
  assert.equal(flight.positions.length, 54);
  assert(farthestM(flight) < 6_000);
});

Deno.test("surface positions are right in every hemisphere, on the meridian and on the antimeridian", async () => {
  const airports = [[51.47, -0.46], [43.63, 1.37], [-31.94, 115.97], [-34.82, -58.54], [5.6, 0.0001], [
    -16.69,
    -179.99,
  ]];
  for (const [latitude, longitude] of [...airports, [-0.001, 179.995]]) {
    const at = { latitude, longitude };
    const station = { latitude: latitude - 0.1, longitude: (longitude - 0.1 + 540) % 360 - 180 };
    const flight = await new Sky({ station }).hear(taxiing(0, 20, { at })).flight();
    assert(flight.positions.length === 40 && flight.positions.every((point) => point.on_ground));
    assert(farthestM(flight, at) < 200);
  }
});

Deno.test("the station does not choose the quadrant for an EXTERNAL feed", async () => {
  const sky = new Sky({ station: HOME }).hear(
    taxiing(0, 20, { at: { latitude: 40.6, longitude: -73.8 } }),
    "roof",
    2,
  );
  assert.deepEqual((await sky.flight()).positions, []);
});

Deno.test("a vehicle with a non-ICAO address is placed, and kept apart from that ICAO address", async () => {
  const frames = [
    "91390DFF40000E77E4B8A707FDC2",
    "91390DFF4000086890E19F07179C",
    "91390DFF124851A0820820348689",
  ];
  const sky = new Sky({ station: { latitude: 43.66, longitude: 7.21 } });
  sky.hear(
    inOrder(
      [...frames, ...frames].map((frame, second) => [second, frame]),
      flying(1, 5, { address: 0x390dff }),
    ),
  );
  const [vehicle, aircraft] = await sky.flights();
  assert.deepEqual([vehicle.aircraft.icao_hex, vehicle.ident, aircraft.aircraft.icao_hex], [
    "~390DFF",
    "REF",
    "390DFF",
  ]);
  assert(vehicle.positions[0].on_ground && farthestM(vehicle, { latitude: 43.6532, longitude: 7.20139 }) < 5);
});

Deno.test("a frame heard twice, or by two stations, counts each time and gives one position", async () => {
  const frames = flying(0, 20);
  const later = (seconds) => frames.map(([second, frame]) => [second + seconds, frame]);
  const flight = await new Sky().hear(inOrder(frames, later(0.01))).hear(later(1.2), "hill").flight();
  assert.deepEqual([flight.total_messages, flight.positions.length, flight.receivers], [180, 40, [
    "hill",
    "roof",
  ]]);
});

Deno.test("UAT keeps callsign and squawk steady, and drops a miscorrected position", async () => {
  const frames = Array.from({ length: 20 }, (_, second) => [
    second,
    encode.uatDownlink({
      address: PLANE,
      position: { latitude: second === 9 ? 31 : 28 + second / 2_000, longitude: -81 },
      altitudeFt: 2_000,
      ...second % 2 ? { callsign: "N116FE" } : { squawk: "1200" },
    }),
  ]);
  const flight = await new Sky().hear(frames, "roof", 1).flight();
  assert.deepEqual([flight.ident, flight.squawks, flight.positions.length], ["N116FE", ["1200"], 19]);
  assert.deepEqual(flight.receiver_sources, ["978"]);
});

Deno.test("simulated traffic comes out as its ground truth", async () => {
  const options = { aircraft: 25, durationSeconds: 400, seed: 3, startUs: START_US, centre: HOME };
  const { frames, flights: truths } = simulateTraffic(options);
  const sky = new Sky({ station: HOME }).hear(
    frames.map(({ timeUs, bytes }) => [(timeUs - START_US) / 1e6, bytes]),
  );
  const flights = await sky.flights();
  assert.equal(flights.length, truths.length);
  for (const truth of truths) {
    const flight = flights.find(({ aircraft }) => aircraft.icao_hex === truth.icaoHex);
    assert.deepEqual([flight.ident, flight.total_messages], [truth.callsign, truth.frameCount]);
    const standsStill = flight.velocities.some(({ velocity }) => velocity < 6);
    assert(standsStill || flight.positions.length === truth.positionCount);
    for (const point of flight.positions) {
      assert(roughDistanceM(point, truth.stateAt(parseTime(point.timestamp))) < 20);
    }
  }
});
