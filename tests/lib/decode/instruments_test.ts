/** Round trips of the squitters and UAT payloads that carry instruments, accuracy and advisories. */
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { decodePair } from "../../../lib/decode/cpr.ts";
import { decodeFrame } from "../../../lib/decode/decode.ts";
import { Report, Supplement } from "../../../lib/decode/report.ts";
import { nicOf } from "../../../lib/decode/status.ts";
import { formatAddress, Frame } from "../../../lib/protocol/frame.ts";
import { NAV_MODES, Source } from "../../../lib/protocol/radio.ts";
import { distanceNm } from "../../../lib/protocol/sphere.ts";
import { BitWriter } from "../../../lib/simulator/bit_writer.ts";
import * as encode from "../../../lib/simulator/encode.ts";
import { SENDABLE_ADVISORIES } from "../../../lib/simulator/encode_advisory.ts";
import { mlatFrames } from "../../../lib/simulator/mlat.ts";
import { address, angle, assertGives, between, check, inSteps, orNull, read, whole } from "./round_trip.ts";

const PLACE = { latitude: 51.2, longitude: -0.7 };
const flag = fc.boolean();
const altitude = whole(-1_000, 50_000);
const accuracy = { nacP: whole(0, 11), nacV: whole(0, 4), sil: whole(0, 3) };
const selections = {
  selectedAltitudeFt: orNull(whole(0, 65_000)),
  fromComputer: flag,
  qnhHpa: orNull(between(800, 1_208)),
  selectedHeadingDeg: orNull(angle),
  modes: orNull(fc.subarray([...NAV_MODES])),
};
const motion = {
  address,
  supersonic: flag,
  nacV: accuracy.nacV,
  verticalFpm: orNull(whole(-30_000, 30_000)),
  gnssMinusBaroFt: orNull(whole(-3_137, 3_137)),
};

Deno.test("a GNSS height survives a round trip, and is not taken for a barometric altitude", () =>
  check(fc.record({ address, altitudeFt: orNull(altitude), typeCode: whole(20, 22), odd: flag }), (sent) => {
    const report = read(encode.airbornePosition(sent.address, { ...PLACE, ...sent }));
    assertGives(report, { gnss_altitude: inSteps(sent.altitudeFt, 25) });
    assert.deepEqual([report.altitudeFt, report.positionType], [NaN, sent.typeCode]);
  }));

Deno.test("a velocity's NACv and its difference between the heights survive a round trip", () =>
  check(
    fc.record({ ...motion, speedKt: orNull(whole(0, 1_000)), trackDeg: angle }),
    (sent) =>
      assertGives(read(encode.velocity(sent.address, sent)), {
        nac_v: sent.nacV,
        gnss_minus_baro: inSteps(sent.gnssMinusBaroFt, 25),
      }),
  ));

Deno.test("a difference between the heights that is too large to send gives no value", () => {
  for (const gnssMinusBaroFt of [3_138, -3_138, 9_000]) {
    const sent = { speedKt: 400, trackDeg: 10, verticalFpm: 0, gnssMinusBaroFt };
    assertGives(read(encode.velocity(1, sent)), { nac_v: 2 });
  }
});

Deno.test("airspeed and heading survive a round trip, and give no ground values", () =>
  check(
    fc.record({ ...motion, airspeedKt: orNull(whole(0, 1_021)), isTrue: flag, headingDeg: orNull(angle) }),
    (some) => {
      const step = some.supersonic ? 4 : 1;
      const sent = { ...some, airspeedKt: some.airspeedKt && some.airspeedKt * step - (step >> 2) };
      const report = read(encode.airspeed(sent.address, sent));
      assertGives(report, {
        [sent.isTrue ? "true_airspeed" : "indicated_airspeed"]: inSteps(sent.airspeedKt, step),
        magnetic_heading: inSteps(sent.headingDeg, 360 / 1_024),
        nac_v: sent.nacV,
        gnss_minus_baro: inSteps(sent.gnssMinusBaroFt, 25),
      });
      assert.deepEqual([report.speedKt, report.trackDeg], [NaN, NaN]);
      assert(
        sent.verticalFpm === null
          ? isNaN(report.verticalFpm)
          : Math.abs(report.verticalFpm - sent.verticalFpm) <= 32,
      );
    },
  ));

Deno.test("a target state of version 2 survives a round trip", () =>
  check(
    fc.record({ address, ...selections, ...accuracy }),
    (sent) =>
      assertGives(read(encode.targetState(sent.address, sent.selectedAltitudeFt, sent)), {
        selected_altitude: sent.fromComputer ? null : inSteps(sent.selectedAltitudeFt, 32),
        qnh: inSteps(sent.qnhHpa, 0.8),
        selected_heading: inSteps(sent.selectedHeadingDeg, 360 / 512),
        nav_modes: sent.modes,
        nac_p: sent.nacP,
        sil: sent.sil,
      }),
  ));

Deno.test("a target state of version 1 gives what was set on the panel, and no track", () => {
  const source = fc.constantFrom("panel", "holding", "computer");
  const targets = {
    altitude: fc.option(fc.record({ feet: whole(-1_000, 100_000), source }), { nil: undefined }),
    direction: fc.option(fc.record({ degrees: angle, source, isTrack: flag }), { nil: undefined }),
  };
  return check(fc.record({ address, ...targets, ...accuracy }), (sent) => {
    const { altitude, direction } = sent;
    assertGives(read(encode.olderTargetState(sent.address, sent)), {
      selected_altitude: altitude?.source === "panel" ? inSteps(altitude.feet, 100) : null,
      selected_heading: direction?.source === "panel" && !direction.isTrack
        ? inSteps(direction.degrees, 1)
        : null,
      nac_p: sent.nacP,
      sil: sent.sil,
    });
  });
});

Deno.test("an operational status gives what its version and its subtype have", () => {
  const flags = {
    onGround: flag,
    nicSupplementA: flag,
    nicSupplementC: flag,
    magneticHeadings: flag,
    advisoryActive: flag,
  };
  return check(fc.record({ address, version: whole(0, 2), ...flags, ...accuracy }), (sent) => {
    const { version, onGround } = sent;
    const report = read(encode.operationalStatus(sent.address, version, onGround, sent));
    const hasSurfaceFields = onGround && version === 2;
    assertGives(
      report,
      version === 0 ? {} : { nac_p: sent.nacP, sil: sent.sil, nac_v: hasSurfaceFields ? sent.nacV : null },
    );
    assert.deepEqual([report.adsbVersion, report.hasTrueHeadings, report.nicSupplements], [
      version,
      version > 0 && !sent.magneticHeadings,
      (version > 0 && sent.nicSupplementA ? Supplement.A : 0) |
      (hasSurfaceFields && sent.nicSupplementC ? Supplement.C : 0),
    ]);
  });
});

Deno.test("each NIC of version 2 survives being split into a type code and its supplements", () => {
  // The type code, supplement A, supplement B in the air or C on the ground, and the NIC.
  const table =
    "5 0 0 11, 6 0 0 10, 7 1 0 9, 7 0 0 8, 8 1 1 7, 8 1 0 6, 8 0 1 6, 8 0 0 0, 9 0 0 11, 10 0 0 10, " +
    "11 1 1 9, 11 0 0 8, 12 0 0 7, 13 0 1 6, 13 0 0 6, 13 1 1 6, 14 0 0 5, 15 0 0 4, 16 1 1 3, 16 0 0 2, " +
    "17 0 0 1, 18 0 0 0, 20 0 0 11, 21 0 0 10, 22 0 0 0";
  for (const row of table.split(", ")) {
    const [typeCode, a, other, nic] = row.split(" ").map(Number);
    const onGround = typeCode < 9;
    const status = read(
      encode.operationalStatus(1, 2, onGround, { nicSupplementA: !!a, nicSupplementC: !!other }),
    );
    const sent = {
      ...PLACE,
      typeCode,
      odd: false,
      altitudeFt: 900,
      speedKt: 9,
      trackDeg: 9,
      nicSupplementB: !!other,
    };
    const position = read((onGround ? encode.surfacePosition : encode.airbornePosition)(1, sent));
    assert.equal(nicOf(position.positionType, 2, status.nicSupplements | position.nicSupplements), nic, row);
  }
});

Deno.test("an advisory survives a round trip in each of the four frames that carry one", () => {
  const place = fc.record({
    altitudeCode: whole(0, 8_191),
    rangeCode: whole(0, 127),
    bearingCode: whole(0, 60),
  });
  const advisory = fc.record({
    advisory: fc.constantFrom(...SENDABLE_ADVISORIES),
    reversal: flag,
    crossing: flag,
    terminated: flag,
    betweenThreats: flag,
    threat: fc.oneof(address, place, fc.constant(undefined)),
  }).filter(({ advisory, betweenThreats }) => !betweenThreats || !/^(increase|maintain)/.test(advisory));
  return check(fc.tuple(address, advisory), ([address, sent]) => {
    const flags = ["reversal", "crossing", "terminated"].filter((name) => sent[name]);
    const told = { advisory: sent.advisory, ...Object.fromEntries(flags.map((name) => [name, true])) };
    const named = typeof sent.threat === "number" ? { ...told, threat: formatAddress(sent.threat) } : told;
    const register = encode.advisoryRegister(sent);
    const frames = [
      encode.advisoryBroadcast(address, sent),
      encode.altitudeReply(20, address, 9_000, { register }),
      encode.squawkReply(21, address, "1234", { register }),
      encode.altitudeReply(16, address, 9_000, { register: encode.coordinationMessage(sent) }),
    ];
    assert.deepEqual(frames.map((bytes) => read(bytes).advisory), [named, named, named, told]);
  });
});

Deno.test("an advisory in the layout of ACAS X gives its sense, its strength and its threat", () => {
  const [monitor, level, maintain] = ["monitor_vertical_speed", "level_off", "maintain_vertical_speed"];
  const byStrength = (isDown) => {
    const [positive, increase] = isDown ? ["descend", "increase_descent"] : ["climb", "increase_climb"];
    return [null, monitor, level, level, positive, positive, increase, maintain]
      .concat([maintain, level, monitor, monitor, null, null, level, level]);
  };
  const fields = fc.tuple(flag, flag, whole(0, 15), whole(0, 3), flag, flag, flag, address);
  return check(fields, ([crossing, isDown, strength, inhibit, terminated, goesOn, isNamed, threat]) => {
    const register =
      new BitWriter(7).put(8, 0x30).flag(true).flag(crossing).flag(isDown).put(4, strength).skip(3)
        .put(2, inhibit).put(2, 1).skip(4).flag(terminated).skip(1).flag(goesOn).flag(isNamed).put(24, threat)
        .bytes;
    const advisory = byStrength(isDown)[strength];
    assert.deepEqual(
      read(encode.altitudeReply(20, 1, 9_000, { register })).advisory,
      advisory && {
        advisory,
        ...[5, 8, 9, 11].includes(strength) && { reversal: true },
        ...crossing && { crossing },
        ...isNamed && { threat: formatAddress(threat) },
        ...terminated && { terminated },
      },
    );
  });
});

Deno.test("each UAT payload type gives its second altitude, its target state and its mode status", () => {
  const absent = { nil: undefined, freq: 2 };
  const payload = fc.record({
    address,
    nic: whole(0, 11),
    altitudeFt: altitude,
    geometric: flag,
    advisoryActive: flag,
    ...accuracy,
    callsign: fc.option(fc.constant("N123AB"), absent),
    otherAltitudeFt: fc.option(altitude, absent),
    targetState: fc.option(fc.record(selections), absent),
  }).filter((sent) => [sent.callsign, sent.otherAltitudeFt, sent.targetState].includes(undefined));
  const types = new Set();
  const done = check(payload, (sent) => {
    const bytes = encode.uatDownlink({ ...sent, position: PLACE });
    const report = read(bytes);
    types.add(bytes[0] >> 3);
    const altitudes = [sent.altitudeFt, sent.otherAltitudeFt ?? null];
    const [baroFt, gnssFt] = sent.geometric ? altitudes.reverse() : altitudes;
    const target = sent.targetState;
    // The decoder leaves out a heading that has its sign bit set, since readers disagree on what that means.
    const isEastward = target && Math.round(target.selectedHeadingDeg / 360 * 512) % 512 < 256;
    assertGives(report, {
      nic: sent.nic,
      gnss_altitude: inSteps(gnssFt, 25),
      gnss_minus_baro: baroFt === null || gnssFt === null ? null : inSteps(gnssFt - baroFt, 50),
      ...sent.callsign && { nac_p: sent.nacP, nac_v: sent.nacV, sil: sent.sil },
      ...target && {
        selected_altitude: target.fromComputer ? null : inSteps(target.selectedAltitudeFt, 32),
        qnh: inSteps(target.qnhHpa, 0.8),
        selected_heading: isEastward ? inSteps(target.selectedHeadingDeg, 360 / 512) : null,
        nav_modes: target.modes && target.modes.filter((mode) => mode !== "tcas"),
      },
    });
    assert(baroFt === null ? isNaN(report.altitudeFt) : Math.abs(report.altitudeFt - baroFt) <= 12.5);
    assert.deepEqual(
      report.advisory,
      sent.callsign && sent.advisoryActive ? { advisory: "unspecified" } : null,
    );
  }, 1_000);
  return Promise.resolve(done).then(() => assert.deepEqual([...types].sort(), [0, 1, 2, 3, 4, 6]));
});

Deno.test("a UAT aircraft on the ground gives a magnetic heading only when its angle is one", () =>
  check(fc.record({ address, trackDeg: angle, angleKind: whole(1, 3) }), (sent) => {
    const report = read(encode.uatDownlink({ ...sent, onGround: true, speedKt: 10 }));
    assertGives(report, {
      magnetic_heading: sent.angleKind === 2 ? inSteps(sent.trackDeg, 360 / 512) : null,
    });
    assert.equal(isNaN(report.trackDeg), sent.angleKind !== 1);
  }));

Deno.test("a result of MLAT gives its position and velocity, and no instruments", () => {
  const result = fc.record({
    latitude: between(1, 85),
    longitude: between(-179, 179),
    altitudeFt: altitude,
    speedKt: whole(50, 900),
    trackDeg: angle,
    verticalFpm: whole(-6_000, 6_000),
  });
  return check(fc.tuple(address, result), ([address, sent]) => {
    const frames = mlatFrames(address, sent);
    assert.deepEqual(frames.map((bytes) => [bytes[0], bytes[4] >> 3]), [[0x92, 18], [0x92, 18], [0x92, 19]]);
    const [even, odd, velocity] = frames.map((bytes) => {
      const report = new Report();
      decodeFrame(Object.assign(new Frame(), { bytes, length: bytes.length, isMlat: true }), report);
      assert.equal(report.source, Source.MLAT);
      assertGives(report, {});
      return report;
    });
    const place = {};
    assert(decodePair(odd, even, null, place) && distanceNm(place, sent) < 0.01);
    assert(
      Math.abs(even.altitudeFt - sent.altitudeFt) <= 12.5 && Math.abs(velocity.speedKt - sent.speedKt) < 1,
    );
  });
});
