/** Compares the search by place with a scan of every position, which shares no geometry with the search. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { formatTime } from "../../../lib/protocol/time.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { flightAlong, found, indexOf, offset } from "./rig.ts";

const [SLACK_M, SLACK_FT] = [60, 60];
const EARTH_M = 6_371_000;
const [MINUTE_MS, RADIANS] = [60_000, Math.PI / 180];
const SPREAD_MINUTES = 150;

/** The flights of a site begin within `SPREAD_MINUTES` of its time. */
const SITES = [
  { latitude: 51.5, longitude: -0.1, zone: "Europe/London", time: "2026-03-28T23:40Z" },
  { latitude: 40.7, longitude: -74, zone: "America/New_York", time: "2026-11-01T04:50Z" },
  { latitude: -16.8, longitude: 179.99, zone: "Pacific/Fiji", time: "2026-06-30T11:00Z" },
  { latitude: 89.97, longitude: 20, zone: "UTC", time: "2026-06-30T23:00Z" },
  { latitude: -86, longitude: -179.9, zone: "Australia/Lord_Howe", time: "2026-04-04T14:00Z" },
];

const unit = ({ latitude, longitude }) => {
  const circle = Math.cos(latitude * RADIANS);
  return [
    circle * Math.cos(longitude * RADIANS),
    circle * Math.sin(longitude * RADIANS),
    Math.sin(latitude * RADIANS),
  ];
};
const normal = (vector) => vector.map((value) => value / Math.hypot(...vector));
const placeOf = ([x, y, z]) => ({ latitude: Math.asin(z) / RADIANS, longitude: Math.atan2(y, x) / RADIANS });
const metresBetween = (a, b) =>
  2 * EARTH_M * Math.asin(Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) / 2);

/** It turns, climbs, lands, jitters, and is lost for times just under and just over a minute. */
function wander(id, site, random) {
  let at = unit(offset(site, random.fraction() * 360, random.fraction() * 15_000));
  let ahead = normal([random.fraction() - 0.5, random.fraction() - 0.5, random.fraction() - 0.5]);
  let timeUs = (Date.parse(site.time) + random.fraction() * SPREAD_MINUTES * MINUTE_MS) * 1000;
  let [feet, turnPerSecond, feetPerSecond, hasMsl] = [
    random.integer(200, 9_000),
    0,
    0,
    random.fraction() < 0.7,
  ];
  const metresPerSecond = random.integer(30, 280);
  const positions = [];
  for (let count = random.integer(1, 90); count > 0; count--) {
    const place = offset(placeOf(at), random.fraction() * 360, random.fraction() * 15);
    const heights = feet <= 0
      ? { altitude: null, on_ground: true }
      : { altitude: Math.round(feet / 25) * 25 };
    positions.push({
      timestamp: formatTime(Math.round(timeUs)),
      ...place,
      ...heights,
      ...feet > 0 && hasMsl && { altitude_msl: Math.round(feet) + 400 },
    });
    if (random.fraction() < 0.08) {
      [turnPerSecond, feetPerSecond] = [random.integer(-2, 2) * 0.02, random.integer(-2, 2) * 25];
    }
    if (random.fraction() < 0.02) hasMsl = !hasMsl;
    const seconds = random.fraction() < 0.05
      ? [30, 59.9, 60.1, 90][random.integer(0, 3)]
      : 0.5 + random.fraction() * 3;
    const left = normal(
      [0, 1, 2].map((k) => at[(k + 1) % 3] * ahead[(k + 2) % 3] - at[(k + 2) % 3] * ahead[(k + 1) % 3]),
    );
    const level = [0, 1, 2].map((k) =>
      left[(k + 1) % 3] * at[(k + 2) % 3] - left[(k + 2) % 3] * at[(k + 1) % 3]
    );
    ahead = level.map((value, k) =>
      value * Math.cos(turnPerSecond * seconds) + left[k] * Math.sin(turnPerSecond * seconds)
    );
    at = normal(at.map((value, k) => value + ahead[k] * metresPerSecond * seconds / EARTH_M));
    feet = Math.max(0, feet + feetPerSecond * seconds);
    timeUs += seconds * 1e6;
  }
  return flightAlong(id, positions);
}

/** Every position, and a moment every 8 m between two positions that are at most a minute apart. */
function* momentsNear(points, centre, withinM) {
  for (const [at, point] of points.entries()) {
    yield point;
    const next = points[at + 1];
    if (!next || next.timeMs - point.timeMs > MINUTE_MS) continue;
    const lengthM = metresBetween(point.vector, next.vector);
    if (metresBetween(point.vector, centre) - lengthM > withinM) continue;
    const height = "altitude_msl" in point && "altitude_msl" in next ? "altitude_msl" : "altitude";
    const steps = Math.ceil(Math.max(lengthM / 8, Math.abs(next.feet - point.feet) / 8 || 0));
    for (let step = 1; step < steps; step++) {
      const between = (one, other) => one + (other - one) * step / steps;
      yield {
        vector: normal(point.vector.map((value, k) => between(value, next.vector[k]))),
        timeMs: between(point.timeMs, next.timeMs),
        feet: between(point[height] ?? NaN, next[height] ?? NaN),
        on_ground: point.on_ground === next.on_ground ? point.on_ground : "changing",
      };
    }
  }
}

/** The least distance at which the flight fits when the limits are widened by `sign` times the slack, or Infinity. */
function scan(points, query, sign, minuteOfDay) {
  const centre = unit(query.centre);
  let leastM = Infinity;
  for (const { vector, timeMs, feet, on_ground } of momentsNear(points, centre, query.radiusM + SLACK_M)) {
    const distanceM = metresBetween(vector, centre);
    const minute = query.hours && minuteOfDay(timeMs);
    const fits = distanceM <= query.radiusM + sign * SLACK_M &&
      (query.minFt === undefined || feet >= query.minFt - sign * SLACK_FT) &&
      (query.maxFt === undefined || feet <= query.maxFt + sign * SLACK_FT) &&
      !(timeMs < query.fromMs - sign * 30) && !(timeMs > query.toMs + sign * 30) &&
      (query.onGround === undefined || (on_ground ?? false) === query.onGround) &&
      (!query.hours || (minute - query.hours[0] + 1440) % 1440 < query.hours[1]);
    if (fits) leastM = Math.min(leastM, distanceM);
  }
  return leastM;
}

function minutesOfDayIn(timeZone) {
  const format = new Intl.DateTimeFormat("en-GB", {
    timeZone,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  const known = new Map();
  return (timeMs) =>
    known.getOrInsertComputed(Math.floor(timeMs / MINUTE_MS), () => {
      const [hour, minute] = format.format(timeMs).split(":");
      return hour * 60 + Number(minute);
    });
}

const clock = (minutes) => new Date(minutes * MINUTE_MS).toISOString().slice(11, 16);

Deno.test("no pass is missed or false by more than 60 m or 60 ft", async () => {
  const random = new Random(16);
  // A full block, whose paths are sorted by place, and one that is still filling up.
  const flights = Array.from(
    { length: 1_250 },
    (_, at) => wander(`f${at}`, SITES[at % SITES.length], random),
  );
  using index = indexOf(flights);
  const tracks = flights.map(({ positions }) =>
    positions.map((point) => (
      {
        ...point,
        vector: unit(point),
        timeMs: Date.parse(point.timestamp),
        feet: point.altitude_msl ?? point.altitude ?? NaN,
      }
    ))
  );
  const sometimes = (values) => fc.option(values, { nil: undefined, freq: 2 });
  const minutes = fc.nat(SPREAD_MINUTES * 60).map((seconds) => seconds / 60);
  const questions = fc.noBias(fc.record({
    siteAt: fc.nat(SITES.length - 1),
    bearing: fc.nat(359),
    awayM: fc.nat(10_000),
    radiusM: fc.constantFrom(100, 500, 2_000, 5_000),
    minFt: sometimes(fc.nat(5_000)),
    aboveFt: sometimes(fc.nat(4_000)),
    fromMinutes: sometimes(minutes),
    lastsMinutes: sometimes(minutes),
    hours: sometimes(fc.tuple(fc.nat(SPREAD_MINUTES), fc.constantFrom(10, 45, 1_400))),
    onGround: fc.constantFrom(undefined, undefined, undefined, false, false, true),
  }));
  const counts = { passes: 0, doubtful: 0 };
  await fc.assert(
    fc.asyncProperty(
      questions,
      async ({ siteAt, bearing, awayM, aboveFt, fromMinutes, lastsMinutes, hours, ...given }) => {
        const site = SITES[siteAt];
        const minuteOfDay = minutesOfDayIn(site.zone);
        const after = (minutes) => Math.round(Date.parse(site.time) + minutes * MINUTE_MS);
        const query = {
          ...given,
          centre: offset(site, bearing, awayM),
          maxFt: aboveFt && (given.minFt ?? 0) + aboveFt,
          fromMs: fromMinutes && after(fromMinutes) || undefined,
          toMs: lastsMinutes && after((fromMinutes ?? 0) + lastsMinutes) || undefined,
          hours: hours && [(minuteOfDay(after(0)) + hours[0]) % 1440, hours[1]],
        };
        const passes = await found(index, {
          near: `${query.centre.latitude},${query.centre.longitude}`,
          radius_m: query.radiusM,
          min_altitude: query.minFt,
          max_altitude: query.maxFt,
          from: query.fromMs && formatTime(query.fromMs * 1000),
          to: query.toMs && formatTime(query.toMs * 1000),
          on_ground: query.onGround,
          time_of_day: hours && `${clock(query.hours[0])}-${clock(query.hours[0] + query.hours[1])}`,
          timezone: site.zone,
        });
        const closestById = new Map(passes.map(({ _id, closest }) => [_id, closest]));
        assert.equal(closestById.size, passes.length);
        for (const [at, { _id }] of flights.entries()) {
          const closest = closestById.get(_id);
          if (at % SITES.length !== siteAt) {
            assert(!closest, `${_id} was on the other side of the world`);
            continue;
          }
          const looseM = scan(tracks[at], query, 1, minuteOfDay);
          const strictM = looseM === Infinity ? Infinity : scan(tracks[at], query, -1, minuteOfDay);
          if (strictM < Infinity) assert(closest, `${_id} was missed`);
          if (!closest) continue;
          assert(
            closest.distance_m >= looseM - SLACK_M,
            `${_id} was never as near as ${closest.distance_m} m`,
          );
          assert(closest.distance_m <= Math.min(query.radiusM, strictM + SLACK_M), `${_id} came nearer`);
          const feet = closest.altitude_msl ?? closest.altitude;
          assert(!(feet < query.minFt) && !(feet > query.maxFt), `${_id} is shown at ${feet} ft`);
          assert(Math.abs(metresBetween(unit(closest), unit(query.centre)) - closest.distance_m) < 2);
          counts[strictM < Infinity ? "passes" : "doubtful"]++;
        }
      },
    ),
    { seed: 16, numRuns: 170 },
  );
  assert(counts.passes > 1_000 && counts.doubtful < counts.passes / 5, JSON.stringify(counts));
});
