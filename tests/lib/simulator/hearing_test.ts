import assert from "node:assert/strict";
import { bearingDeg, distanceNm } from "../../../lib/protocol/sphere.ts";
import { parseTime } from "../../../lib/protocol/time.ts";
import { toHex } from "../../../lib/simulator/encode.ts";
import { DEFAULT_CENTRE, simulateTraffic } from "../../../lib/simulator/traffic.ts";
import { Sky, START_US } from "../tracking/sky.ts";

const OPTIONS = {
  aircraft: 8,
  durationSeconds: 900,
  seed: 1,
  kinds: ["circuit", "go_around", "departure", "helicopter"],
  mlatShare: 0.25,
  advisoryShare: 0.5,
};
const LIMITS = { blindSector: { fromDeg: 300, toDeg: 20 }, floorFt: 300 };
const open = simulateTraffic(OPTIONS);
const limited = simulateTraffic({ ...OPTIONS, ...LIMITS });
const twinIn = (sky, { address }) => sky.flights.find((flight) => flight.address === address);

Deno.test("limits take frames away, and change no path and no other frame", () => {
  const line = ({ timeUs, bytes, signalDbfs }) => `${timeUs} ${toHex(bytes)} ${signalDbfs}`;
  const all = new Set(open.frames.map(line));
  assert(limited.frames.every((frame) => all.has(line(frame))));
  assert(limited.frames.length < 0.9 * open.frames.length && limited.frames.some(({ isMlat }) => isMlat));
  for (const flight of limited.flights) assert.deepEqual(flight.path, twinIn(open, flight).path);
  const counted = limited.flights.reduce((sum, { frameCount }) => sum + frameCount, 0);
  assert.equal(counted + limited.noiseCount, limited.frames.length);
});

Deno.test("an aircraft is heard when it is outside a blind sector that wraps through north, or near", () => {
  const { flights } = simulateTraffic({ ...OPTIONS, blindSector: LIMITS.blindSector });
  const counts = { hidden: 0, near: 0 };
  for (const flight of open.flights) {
    const stretches = twinIn({ flights }, flight)?.stretches ?? [];
    const isInSector = (timeUs) => Math.abs(bearingDeg(DEFAULT_CENTRE, flight.stateAt(timeUs)) + 20) < 40;
    const isHidden = (timeUs) => isInSector(timeUs) && distanceNm(DEFAULT_CENTRE, flight.stateAt(timeUs)) > 2;
    for (let timeUs = flight.firstUs; timeUs < flight.lastUs - 6e6; timeUs += 1e6) {
      const isHeard = stretches.some(({ firstUs, lastUs }) => firstUs <= timeUs && timeUs <= lastUs);
      if (isHidden(timeUs)) counts.hidden++;
      else if (isInSector(timeUs)) counts.near++;
      if (isHidden(timeUs - 1e6) === isHidden(timeUs + 1e6)) assert.equal(isHeard, !isHidden(timeUs));
    }
  }
  assert(counts.hidden > 100 && counts.near > 10, JSON.stringify(counts));
});

Deno.test("under a floor, circuits are heard down to it, and keep their movements", () => {
  const options = {
    aircraft: 2,
    durationSeconds: 2_700,
    kinds: ["circuit"],
    link: "978",
    wholeFlights: true,
  };
  const [whole, floored] = [0, 500].map((floorFt) => simulateTraffic({ ...options, floorFt }));
  assert.equal(floored.flights.length, 2);
  for (const flight of floored.flights) {
    assert.deepEqual(flight.movements, twinIn(whole, flight).movements);
    assert.equal(flight.stretches.length, flight.movements.length - 1);
    for (const timeUs of flight.stretches.flatMap(({ firstUs, lastUs }) => [firstUs, lastUs])) {
      const heightFt = flight.altitudeMslAt(timeUs) - flight.altitudeMslAt(flight.pathStartUs);
      assert(heightFt >= 500 && heightFt < 525, `${heightFt} ft`);
    }
    assert(flight.toJSON().min_altitude > flight.path[0].altitudeFt + 475);
  }
});

Deno.test("a flight that is never heard is not in the truth", () => {
  const { frames, flights, noiseCount } = simulateTraffic({
    aircraft: 5,
    durationSeconds: 60,
    floorFt: 50_000,
  });
  assert.deepEqual([flights, frames.length], [[], noiseCount]);
});

Deno.test("the truth tells the flights that the archive makes, with their frames and their range", async () => {
  const options = {
    aircraft: 4,
    durationSeconds: 1_500,
    seed: 5,
    kinds: ["circuit", "helicopter"],
    startUs: START_US,
  };
  const { frames, flights } = simulateTraffic({
    ...options,
    blindSector: { fromDeg: 100, toDeg: 160 },
    floorFt: 950,
  });
  const heard = frames.map(({ timeUs, bytes }) => [(timeUs - START_US) / 1e6, bytes]);
  const records = await new Sky({ station: DEFAULT_CENTRE }).hear(heard).flights();
  assert.deepEqual(
    new Set(records.map(({ aircraft }) => aircraft.icao_hex)),
    new Set(flights.map(({ icaoHex }) => icaoHex)),
  );
  for (const flight of flights) {
    const own = records.filter(({ aircraft }) => aircraft.icao_hex === flight.icaoHex);
    assert.deepEqual(
      own.map((record) => ({
        firstUs: parseTime(record.first_message),
        lastUs: parseTime(record.last_message),
        frameCount: record.total_messages,
      })),
      flight.archivedFlights(),
    );
    const rangeM = Math.max(...own.map(({ reception }) => reception[0].max_range_m));
    assert(Math.abs(rangeM - flight.toJSON().reception[0].max_range_m) < 20);
  }
  assert(records.length > flights.length, "a long silence splits a flight");
  assert(records.length < flights.flatMap(({ stretches }) => stretches).length, "a short silence does not");
});
