import * as fc from "fast-check";
import assert from "node:assert/strict";
import { decodeLocal, decodePair } from "../../../lib/decode/cpr.ts";
import { decode } from "../../../lib/decode/decode.ts";
import { ADDRESS_MASK, CLEAN, CONFIRMS_REPLIES, identify, reasonOf } from "../../../lib/decode/identify.ts";
import { formatSquawk, Report } from "../../../lib/decode/report.ts";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import * as encode from "../../../lib/simulator/encode.ts";
import { roughDistanceM } from "../../../lib/tracking/distance.ts";

const check = (...property) => fc.assert(fc.property(...property), { seed: 1090, numRuns: 2_000 });
const between = (min, max) => fc.integer({ min: min * 1e5, max: max * 1e5 }).map((value) => value / 1e5);
const address = fc.integer({ min: 1, max: 0xffffff });
const callsign = fc.stringMatching(/^[A-Z][A-Z0-9]{0,7}$/);
const squawk = fc.stringMatching(/^[1-7][0-7]{3}$/);
const place = fc.record({ latitude: between(-86.5, 86.5), longitude: between(-180, 179.99999) })
  .filter(({ latitude, longitude }) => latitude % 1.5 !== 0 || longitude !== 0);

function read(frame) {
  const bytes = typeof frame === "string" ? encode.fromHex(frame) : frame;
  const identity = identify(bytes, 0, bytes.length);
  if (identity < 0) return { rejected: reasonOf(identity) };
  const report = new Report();
  decode(bytes, 0, bytes.length, report);
  return Object.assign(report, { identity, icaoHex: formatAddress(identity & ADDRESS_MASK) });
}

function local(frame, latitude, longitude) {
  const out = {};
  assert(decodeLocal(read(frame), { latitude, longitude }, out));
  return out;
}

/** The reports give five decimals. */
function assertAt({ latitude, longitude }, expected) {
  assert(Math.abs(latitude - expected[0]) < 1e-5 && Math.abs(longitude - expected[1]) < 1e-5);
}

Deno.test("callsigns, categories and addresses survive a round trip", () =>
  check(address, callsign, (address, ident) => {
    const frames = [
      encode.identification(address, ident, "B2"),
      encode.altitudeReply(20, address, 1_000, { callsign: ident }),
      encode.uatDownlink({ address, callsign: ident }),
    ];
    for (const report of frames.map(read)) {
      assert.deepEqual([report.icaoHex, report.ident], [formatAddress(address), ident]);
    }
    assert.equal(read(frames[0]).category, 10);
  }));

Deno.test("squawks and emergencies survive a round trip", () =>
  check(address, squawk, fc.integer({ min: 0, max: 6 }), (address, code, emergency) => {
    const status = encode.emergencyStatus(address, code, emergency);
    const uat = encode.uatDownlink({ address, squawk: code });
    for (
      const frame of [
        status,
        uat,
        encode.squawkReply(5, address, code),
        encode.squawkReply(21, address, code),
      ]
    ) {
      assert.equal(formatSquawk(read(frame).squawk), code);
    }
    assert.equal(read(status).emergency, emergency);
    assert.equal(read(uat).ident, null);
  }));

Deno.test("every altitude survives a round trip, in 25 ft steps and in Gillham code", () => {
  const here = { latitude: 50, longitude: 5, odd: false };
  for (
    const [gillham, stepFt, lowestFt, highestFt] of [[false, 25, -1_000, 50_175], [
      true,
      100,
      -1_200,
      126_700,
    ]]
  ) {
    for (let altitudeFt = lowestFt; altitudeFt <= highestFt; altitudeFt += stepFt) {
      for (const df of [0, 4, 16, 20]) {
        assert.equal(read(encode.altitudeReply(df, 1, altitudeFt, { gillham })).altitudeFt, altitudeFt);
      }
      assert.equal(read(encode.airbornePosition(1, { ...here, altitudeFt, gillham })).altitudeFt, altitudeFt);
    }
  }
  assert.equal(read(encode.airbornePosition(1, { ...here, altitudeFt: null })).altitudeFt, NaN);
});

Deno.test("velocities survive a round trip", () =>
  check(
    between(100, 700),
    between(1, 359),
    fc.integer({ min: -100, max: 100 }),
    (speedKt, trackDeg, steps) => {
      const values = { speedKt, trackDeg, verticalFpm: steps * 64 };
      for (
        const report of [encode.velocity(1, values), encode.uatDownlink({ address: 1, ...values })].map(read)
      ) {
        assert(Math.abs(report.speedKt - speedKt) < 1 && Math.abs(report.trackDeg - trackDeg) < 0.5);
        assert.equal(report.verticalFpm, steps * 64);
      }
    },
  ));

Deno.test("a supersonic velocity comes in steps of 4 kt", () => {
  const report = read(encode.velocity(1, { speedKt: 1_400, trackDeg: 90, verticalFpm: 0, supersonic: true }));
  assert.deepEqual([report.speedKt, report.trackDeg], [1_400, 90]);
});

Deno.test("a UAT frame's GNSS height is not taken for its barometric altitude", () => {
  const altitudeOf = (geometric) =>
    read(encode.uatDownlink({ address: 1, altitudeFt: 5_000, geometric })).altitudeFt;
  assert.deepEqual([altitudeOf(false), altitudeOf(true)], [5_000, NaN]);
});

Deno.test("GNSS height, airspeed and heading are not taken for barometric and ground values", () => {
  const height = { latitude: 50, longitude: 5, odd: false, altitudeFt: 5_000, typeCode: 20 };
  assert.equal(read(encode.airbornePosition(1, height)).altitudeFt, NaN);
  const report = read(encode.airspeed(1, { airspeedKt: 250, headingDeg: 90, verticalFpm: -640 }));
  assert.deepEqual([report.speedKt, report.trackDeg, report.verticalFpm], [NaN, NaN, -640]);
});

Deno.test("CPR finds any place on the globe, from a pair and from one frame, aloft and on the ground", () =>
  check(place, fc.boolean(), between(-0.6, 0.6), between(-40, 40), (truth, onGround, nearDeg, farDeg) => {
    const [even, odd] = [false, true].map((odd) =>
      read(
        onGround
          ? encode.surfacePosition(1, { ...truth, odd, speedKt: 5, trackDeg: 0 })
          : encode.airbornePosition(1, { ...truth, odd, altitudeFt: 1_000 }),
      )
    );
    fc.pre(even.encoding === 0 && odd.encoding === 1);
    const moved = (degrees) => ({
      latitude: Math.max(-90, Math.min(90, truth.latitude + degrees)),
      longitude: (truth.longitude + degrees + 540) % 360 - 180,
    });
    for (const [frame, other] of [[even, odd], [odd, even]]) {
      const out = {};
      assert(decodeLocal(frame, moved(nearDeg), out) && roughDistanceM(out, truth) < 10);
      // A pair is refused only on the very edge of a longitude zone.
      fc.pre(decodePair(frame, other, moved(farDeg), out));
      assert(roughDistanceM(out, truth) < 10);
    }
  }));

Deno.test("random bytes never make the decoder throw, nor pass for a squitter", () =>
  check(fc.uint8Array({ minLength: 34, maxLength: 34 }), fc.constantFrom(7, 14, 18, 34), (bytes, length) => {
    const report = read(bytes.subarray(0, length));
    if (length <= 14) assert(report.rejected || !(report.identity & CLEAN));
  }));

Deno.test("any one damaged bit is caught in a squitter", () => {
  for (let bit = 5; bit < 112; bit++) {
    const bytes = encode.identification(0x400f99, "BAW3AK");
    bytes[bit >> 3] ^= 0x80 >> bit % 8;
    assert.equal(read(bytes).rejected, "bad_crc");
  }
});

Deno.test("only DF17 and DF11 without an interrogator code confirm replies", () => {
  const confirms = (frame) => (read(frame).identity & CONFIRMS_REPLIES) !== 0;
  assert(confirms(encode.identification(1, "A")) && confirms(encode.allCallReply(1)));
  assert(
    !confirms(encode.allCallReply(1, 5)) &&
      !confirms(encode.identification({ address: 1, controlField: 0 }, "A")),
  );
});

Deno.test("addresses that are not ICAO addresses start with ~", () => {
  const position = { latitude: 50, longitude: 5, odd: false, altitudeFt: 900 };
  const prefixes = (imf) =>
    [0, 1, 2, 5, 6].map((controlField) =>
      read(encode.airbornePosition({ address: 0xabcdef, controlField }, { ...position, imf })).icaoHex[0]
    ).join("");
  assert.deepEqual([prefixes(false), prefixes(true)], ["A~A~A", "A~~~~"]);
  const uat = [0, 1, 2, 3, 4, 5].map((qualifier) =>
    read(encode.uatDownlink({ address: 0xabcdef, qualifier }))
  );
  assert.equal(uat.map(({ icaoHex }) => icaoHex[0]).join(""), "A~A~~~");
});

Deno.test("frames from public bug reports give their right values", () => {
  const pair = {};
  decodePair(read("8D40093F5897A3226409EFF5ACB6"), read("8D40093F5893F696E3FE74F04E96"), null, pair);
  assertAt(pair, [46.70151, 8.95084]);
  assertAt(local("8D40093F589B132BFC05D0C78026", 46.70151, 8.95084), [46.75772, 8.88017]);
  assertAt(local("8D06A15358BF17FF7D4A84B47B95", 30.508474576271183, 36 + 3e-15), [30.50540, 33.44787]);

  assertAt(local("90343652300003EEDA6DE84F1AD2", 40.48, -3.56), [40.47488, -3.57068]);
  const vehicle = read("90343652300003EEDA6DE84F1AD2");
  assert.deepEqual([vehicle.icaoHex, vehicle.speedKt, vehicle.trackDeg], ["343652", NaN, NaN]);

  const low = [
    "8D484FDE5803B647ECEC4FCDD74F",
    "8D4845575803C647BCEC2A980ABC",
    "8D4401E458058645A8EA90496290",
  ];
  assert.deepEqual(low.map((frame) => read(frame).altitudeFt), [-325, -300, 0]);
  for (const frame of ["8DA993F1588D03", "8DAA703060A1E3"]) {
    assert.equal(read(frame).rejected, "wrong_length");
  }
  const reply = read("A900189F20000000000000D0D739");
  assert.deepEqual([reply.icaoHex, formatSquawk(reply.squawk), reply.ident], ["48C22F", "5617", null]);
});
