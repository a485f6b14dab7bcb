import assert from "node:assert/strict";
import { join } from "node:path";
import { formatTime } from "../../../lib/protocol/time.ts";
import { gainsOf } from "../../../lib/reference/gains.ts";
import { describeLoad, loadReference } from "../../../lib/reference/load.ts";
import { Reference } from "../../../lib/reference/lookup.ts";
import { findMovements, withMovements } from "../../../lib/reference/movements/find.ts";
import { tempFolder } from "../../support/temp.ts";
import { NOON_US } from "../archive/sample_flights.ts";
import { openArchive } from "../archiver/archive.ts";
import { flightAlong, offset } from "../history/rig.ts";

const THRESHOLD = { latitude: 50, longitude: 8 };
const ELEVATION_FT = 400;
const HEADER = "airport_ident,length_ft,closed,le_ident,le_latitude_deg,le_longitude_deg,le_elevation_ft," +
  "le_heading_degT,he_ident,he_latitude_deg,he_longitude_deg,he_elevation_ft";

/** A runway of 1,500 m that runs east. */
function runwayRow(airport, idents, start = THRESHOLD, elevationFt = ELEVATION_FT) {
  const end = offset(start, 90, 1_500);
  return [airport, 4921, 0, idents[0], start.latitude, start.longitude, elevationFt, 90]
    .concat(idents[1], end.latitude, end.longitude, elevationFt).join(",");
}

async function load(state, ...rows) {
  const path = join(tempFolder(), "runways.csv");
  Deno.writeTextFileSync(path, [HEADER, ...rows].join("\n"));
  return describeLoad(await loadReference(state, { kind: "runways", locations: [path] }));
}

/**
 * Flies at 35 m/s through points of [metres down the runway, feet above it, metres to the left], with a position each second.
 * The barometric altitude is 200 ft too low.
 */
function trackThrough(
  points,
  { isHeard = () => true, hasMsl = true, reportsGround = true, from = THRESHOLD } = {},
) {
  const positions = [];
  let second = 0;
  points.slice(1).forEach((to, at) => {
    const start = points[at];
    const seconds = to[3] ?? Math.round(Math.hypot(to[0] - start[0], (to[2] ?? 0) - (start[2] ?? 0)) / 35);
    for (let step = 0; step < seconds; step++, second++) {
      const [alongM, feet, leftM] = [0, 1, 2].map((axis) =>
        (start[axis] ?? 0) + ((to[axis] ?? 0) - (start[axis] ?? 0)) * step / seconds
      );
      const mslFt = Math.round((ELEVATION_FT + feet) / 25) * 25;
      const heights = feet === 0 && reportsGround
        ? { altitude: null, on_ground: true }
        : { altitude: mslFt - 200, ...hasMsl && { altitude_msl: mslFt } };
      const place = offset(offset(from, 90, alongM), 0, leftM);
      if (isHeard(feet)) {
        positions.push({ timestamp: formatTime(NOON_US + second * 1e6), ...place, ...heights });
      }
    }
  });
  return positions;
}

const FINAL = [[-7_000, 1_200], [200, 0]];
const LANDING = [...FINAL, [800, 0], [900, 0, 100, 60]];
const TOUCH_AND_GO = [...FINAL, [600, 0], [4_000, 1_100]];
const GO_AROUND = [[-7_000, 1_200], [-1_300, 250], [2_000, 1_200]];
const FULL_STOP = [...FINAL, [800, 0], [0, 0, 0, 150], [400, 0], [4_000, 1_100]];
const above = (feet) => ({ isHeard: (heightFt) => heightFt >= feet });

Deno.test("what a track shows at an airfield", async (t) => {
  await using archive = await openArchive();
  await load(archive.state, runwayRow("ZZAA", ["09", "27"]));
  const found = async (points, how?, aircraft = {}) =>
    (await findMovements(aircraft, trackThrough(points, how), await new Reference(archive.state).current()))
      .map(({ kind, airport, runway, estimated }) =>
        `${estimated ? "~" : ""}${kind} ${airport} ${runway ?? "?"}`
      );

  for (const hasMsl of [true, false]) {
    for (const reportsGround of [true, false]) {
      await t.step(
        `with${hasMsl ? "" : "out"} a true height, and with${reportsGround ? "" : "out"} the ground`,
        async () => {
          const how = { hasMsl, reportsGround };
          assert.deepEqual(await found(LANDING, how), ["landing ZZAA 09"]);
          assert.deepEqual(await found(LANDING.toReversed().slice(1), how), ["takeoff ZZAA 27"]);
          assert.deepEqual(await found(TOUCH_AND_GO, how), ["touch_and_go ZZAA 09"]);
          assert.deepEqual(await found(GO_AROUND, how), ["go_around ZZAA 09"]);
          assert.deepEqual(await found(FULL_STOP, how), ["landing ZZAA 09", "takeoff ZZAA 09"]);
        },
      );
    }
    await t.step(`lost at 400 ft, with${hasMsl ? "" : "out"} a true height`, async () => {
      const how = { hasMsl, ...above(400) };
      assert.deepEqual(await found(LANDING, how), ["~landing ZZAA 09"]);
      assert.deepEqual(await found(TOUCH_AND_GO, how), ["~touch_and_go ZZAA 09"]);
      assert.deepEqual(await found(GO_AROUND, how), ["~go_around ZZAA 09"]);
      assert.deepEqual(await found(FULL_STOP, how), ["~landing ZZAA 09", "~takeoff ZZAA 09"]);
    });
  }

  await t.step(
    "an aeroplane that is lost on its base leg lands on no sure runway, and a helicopter does not",
    async () => {
      const base = [[-2_000, 1_000, 2_500], [-2_000, 550, 600]];
      assert.deepEqual(await found(base), ["~landing ZZAA ?"]);
      assert.deepEqual(await found(base, {}, { emitter_category: "A7" }), []);
    },
  );

  await t.step(
    "a helicopter that sets down beside the runway lands, and one at a hospital does not",
    async () => {
      const down = (leftM) => [[700, 800, leftM + 3_000], [700, 0, leftM], [700, 0, leftM, 20]];
      assert.deepEqual(await found(down(200), {}, { emitter_category: "A7" }), ["landing ZZAA ?"]);
      assert.deepEqual(await found(down(1_500), {}, { emitter_category: "A7" }), []);
    },
  );

  await t.step("an overflight is never a movement", async () => {
    const overflights = {
      "level along the runway, and lost": [[-7_000, 600], [0, 600]],
      "down to 500 ft, along the runway and away": [[-7_000, 1_200], [-3_000, 500], [9_000, 500]],
      "descending across the field": [[700, 1_500, 5_000], [700, 900, -4_000]],
      "descending along the line at height, and lost": [[-9_000, 4_000], [-1_000, 2_500]],
      "across the field and away, and lost low": [[700, 1_500, 3_000], [700, 600, -2_800]],
      "down to the height of the circuit on the line, and lost": [[-14_000, 2_500], [-6_000, 1_100]],
      "descending along the runway, and lost over it": [[-8_000, 1_500], [700, 600]],
      "a dip in the circuit": [[-7_000, 1_100], [-4_000, 920], [0, 1_100]],
      "climbing along the line at height": [[1_000, 2_000], [6_000, 4_000]],
    };
    for (const [name, points] of Object.entries(overflights)) {
      for (const hasMsl of [true, false]) assert.deepEqual(await found(points, { hasMsl }), [], name);
    }
  });

  await t.step("a false report of the ground is no landing, and a wrong height hides none", async () => {
    const lookups = await new Reference(archive.state).current();
    const kindsIn = async (positions) =>
      (await findMovements({}, positions, lookups)).map(({ kind, runway }) => `${kind} ${runway}`);
    const level = trackThrough([[-7_000, 1_200], [7_000, 1_200]], { hasMsl: false });
    const grounded = (position, at) =>
      at >= 215 && at < 218 ? { ...position, altitude: null, on_ground: true } : position;
    assert.deepEqual(await kindsIn(level.map(grounded)), []);
    const shifted = (name, feet) => (position) =>
      position.on_ground ? position : { ...position, [name]: position[name] + feet };
    const taxiing = trackThrough(LANDING, { reportsGround: false });
    assert.deepEqual(await kindsIn(taxiing.map(shifted("altitude_msl", 100))), ["landing 09"]);
    assert.deepEqual(await kindsIn(trackThrough(LANDING, { hasMsl: false }).map(shifted("altitude", -700))), [
      "landing 09",
    ]);
  });

  await t.step("of two parallel runways, one is named only when the aircraft is on its line", async () => {
    await load(
      archive.state,
      runwayRow("ZZAA", ["09R", "27L"]),
      runwayRow("ZZAA", ["09L", "27R"], offset(THRESHOLD, 0, 220)),
    );
    const lostAt = (leftM) => found([[-7_000, 1_200, leftM], [-2_500, 450, leftM]]);
    assert.deepEqual(
      [await lostAt(10), await lostAt(110), await lostAt(215)],
      [["~landing ZZAA 09R"], ["~landing ZZAA ?"], ["~landing ZZAA 09L"]],
    );
  });

  await t.step(
    "a runway is found across the antimeridian, and without its elevation by the ground",
    async () => {
      const from = { latitude: -16.995, longitude: 179.995 };
      await load(archive.state, runwayRow("ZZAB", ["9", "27"], from, ""));
      assert.deepEqual(await found(LANDING, { from }), ["landing ZZAB 09"]);
      assert.deepEqual(await found(LANDING, { from, ...above(400) }), []);
    },
  );
});

Deno.test("a landing that a later segment shows to be a go-around gives up its destination", async () => {
  await using archive = await openArchive({}, {
    hooks: { findMovements: (flight) => withMovements(flight, reference) },
  });
  const reference = new Reference(archive.state);
  await load(archive.state, runwayRow("ZZAA", ["09", "27"]));
  const positions = trackThrough(GO_AROUND);
  const told = async () =>
    (await archive.flights()).map((
      { destination, movements },
    ) => [destination, movements.map(({ kind }) => kind)]);
  const aircraft = { icao_hex: "400001" };
  await archive.store(flightAlong("early", positions.slice(0, 150), { aircraft }));
  assert.deepEqual(await told(), [["ZZAA", ["landing"]]]);
  const late = flightAlong("late", positions.slice(150), { aircraft });
  await archive.store(late);
  assert.deepEqual(await told(), [[null, ["go_around"]]]);
  assert.equal(await archive.store(late), "unchanged");
});

Deno.test("runways that cannot be placed are left out, and one end with a heading is enough", async () => {
  await using archive = await openArchive();
  const rows = [
    "ZZAA,4921,0,09,50,8,400,90,27,,,",
    "ZZAB,80,0,H1,50.1,8,,,,,,",
    "ZZAC,3000,0,04,,,,,22,,,",
    runwayRow("ZZAD", ["09", "27"]).replace(",0,", ",1,"),
    "ZZAE,3000,0,04,north,8,,,22,50,8.1,",
  ];
  assert.equal(
    await load(archive.state, ...rows),
    "loaded 1 runways (ourairports); 1 row skipped; 3 left out as closed, helipads or without coordinates",
  );
  const runways = await (await new Reference(archive.state).current()).runwaysNear([THRESHOLD]);
  assert.deepEqual(
    runways.map(({ airport, ident, lengthM }) => [airport, ident, Math.round(lengthM)]),
    [["ZZAA", "09", 1_500], ["ZZAA", "27", 1_500]],
  );
  await assert.rejects(load(archive.state, rows[2]), /has no rows but 1 left out .*, so nothing was loaded/);
});

Deno.test("an archived flight gains what a later list of runways adds, above what a route list said", async () => {
  await using archive = await openArchive();
  await load(archive.state, runwayRow("ZZAA", ["09", "27"]));
  const positions = trackThrough(LANDING);
  const takeoff = { kind: "takeoff", timestamp: formatTime(NOON_US - 1e6), airport: "ZZXX" };
  const flight = {
    summary: flightAlong("old", positions, { origin: "ZZXX", destination: "ZZYY", movements: [takeoff] }),
  };
  const track = () => Promise.resolve(positions);
  const gainOf = async (one) =>
    (await gainsOf([one], new Reference(archive.state), { rough: track, whole: track }))[0];
  const gains = await gainOf(flight);
  assert.deepEqual(
    [gains.origin, gains.destination, gains.movements.map(({ airport }) => airport)],
    ["ZZXX", "ZZAA", ["ZZXX", "ZZAA"]],
  );
  assert.equal(await gainOf({ summary: { ...flight.summary, ...gains } }), null);
});
