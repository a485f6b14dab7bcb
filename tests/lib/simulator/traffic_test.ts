import assert from "node:assert/strict";
import { crcRemainder } from "../../../lib/decode/crc.ts";
import { Airspace, FLIGHT_KINDS, RANGE_NM } from "../../../lib/simulator/airspace.ts";
import { emergencyStatus, toHex } from "../../../lib/simulator/encode.ts";
import { identityOf } from "../../../lib/simulator/identity.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { bearingDeg, distanceNm, wrapDeg } from "../../../lib/protocol/sphere.ts";
import { DEFAULT_START_US, simulateTraffic, Traffic } from "../../../lib/simulator/traffic.ts";

const sky = simulateTraffic({ aircraft: 20, durationSeconds: 200, maxFlightSeconds: 60, seed: 7 });
const lines = (frames) => frames.map((frame) => `${frame.timeUs} ${toHex(frame.bytes)}`);

/** The address that a frame names, or null for a squitter that fails its CRC. */
function addressOf({ bytes }) {
  const remainder = crcRemainder(bytes, 0, bytes.length);
  if (![11, 17].includes(bytes[0] >> 3)) return remainder;
  return remainder < (bytes.length === 7 ? 80 : 1) ? bytes[1] << 16 | bytes[2] << 8 | bytes[3] : null;
}

Deno.test("the same seed gives the same frames, however they are taken, and another seed others", () => {
  const options = { aircraft: 5, durationSeconds: 20, seed: 3 };
  const traffic = new Traffic(options);
  const inSlices = [];
  for (let dueUs = traffic.startUs; !traffic.ended; dueUs += 123_000) {
    for (let frame; (frame = traffic.next(dueUs));) inSlices.push(frame);
  }
  assert.deepEqual(lines(inSlices), lines(simulateTraffic(options).frames));
  assert.notDeepEqual(lines(inSlices), lines(simulateTraffic({ ...options, seed: 4 }).frames));
});

Deno.test("the truth accounts for every frame, and noise belongs to no flight", () => {
  const byAddress = Map.groupBy(sky.frames, addressOf);
  for (const flight of sky.flights) {
    const frames = byAddress.get(flight.address);
    assert.deepEqual(
      [frames.length, frames[0].timeUs, frames.at(-1).timeUs],
      [flight.frameCount, flight.firstUs, flight.lastUs],
    );
    assert(frames.slice(0, 4).every(({ bytes }) => bytes[0] >> 3 === 17));
    assert(flight.lastUs - flight.firstUs > 9.5e6 && flight.lastUs - flight.firstUs <= 60e6);
    byAddress.delete(flight.address);
  }
  assert(sky.noiseCount > 100);
  assert.equal([...byAddress.values()].flat().length, sky.noiseCount);
});

Deno.test("frames come in order, fifteen a second from each aircraft, a tenth of them positions", () => {
  assert(sky.frames.every((frame, at) => at === 0 || frame.timeUs >= sky.frames[at - 1].timeUs));
  assert(Math.abs(sky.frames.length / (20 * 200) - 15) < 0.2);
  const positions = sky.flights.reduce((sum, flight) => sum + flight.positionCount, 0);
  assert(Math.abs(positions / sky.frames.length - 0.1) < 0.005);
  assert.deepEqual(
    new Set(sky.frames.map(({ bytes }) => bytes[0] >> 3)),
    new Set([0, 4, 5, 11, 16, 17, 20, 21]),
  );
});

Deno.test("the number in view stays steady as flights end and begin", () => {
  assert(sky.flights.length >= 60);
  for (let second = 1; second < 190; second++) {
    const timeUs = DEFAULT_START_US + second * 1e6;
    const inView = sky.flights.filter((flight) =>
      flight.firstUs <= timeUs && timeUs < flight.lastUs + 80_000
    );
    assert(inView.length >= 20 && inView.length <= 21, `${inView.length} at ${second} s`);
  }
});

Deno.test("every kind of path can be flown, anywhere on the globe", () => {
  const centres = [[51.47, -0.46], [-31.94, 115.97], [0, 180], [-85, -70], [64, -179.9]];
  for (let seed = 0; seed < 40; seed++) {
    const [latitude, longitude] = centres[seed % centres.length];
    const airspace = new Airspace({ latitude, longitude }, new Random(seed));
    for (const kind of FLIGHT_KINDS) {
      const path = airspace.plan(kind);
      path.slice(1).forEach((to, at) => {
        const from = path[at];
        const where = `seed ${seed}, ${kind}, waypoint ${at}`;
        const seconds = to.seconds - from.seconds;
        const speedKt = distanceNm(from, to) / seconds * 3_600;
        assert(Math.abs(speedKt - (from.speedKt + to.speedKt) / 2) < 0.5, where);
        assert(
          speedKt === 0 || speedKt < 1 || Math.abs(wrapDeg(bearingDeg(from, to) - to.trackDeg)) < 8,
          where,
        );
        assert(Math.abs(to.altitudeFt - from.altitudeFt) / seconds * 60 < 4_500, where);
        assert(Math.abs(to.speedKt - from.speedKt) / seconds < 5, where);
        assert(!to.onGround || to.altitudeFt <= 500 && to.speedKt < 150, where);
        assert(distanceNm({ latitude, longitude }, to) < RANGE_NM + 15, where);
      });
      const parked = [path[0], path.at(-1)].map(({ onGround, speedKt }) => onGround && speedKt === 0);
      const [begins, ends] = [["arrival", "go_around", "overflight", "patrol"], [
        "departure",
        "overflight",
        "patrol",
      ]];
      assert.deepEqual(parked, [!begins.includes(kind), !ends.includes(kind)], kind);
    }
  }
});

Deno.test("an address does not come again within 100,000 flights", () => {
  const random = new Random(1);
  const addresses = Array.from(
    { length: 100_000 },
    (_, serial) => identityOf(serial, "arrival", random).address,
  );
  assert.equal(new Set(addresses).size, addresses.length);
});

Deno.test("an emergency begins halfway, and flights that end soon do", () => {
  const { frames, flights } = simulateTraffic({
    aircraft: 2,
    durationSeconds: 100,
    emergencyShare: 1,
    endingSoon: 2,
  });
  for (const flight of flights.slice(0, 2)) {
    assert(flight.lastUs - flight.firstUs < 90e6);
    const mayday = toHex(emergencyStatus(flight.address, "7700", 1)).slice(2, 22);
    const first = frames.find((frame) => toHex(frame.bytes).slice(2, 22) === mayday);
    assert(first.timeUs >= flight.emergencyUs && first.timeUs < flight.emergencyUs + 6e6);
  }
});
