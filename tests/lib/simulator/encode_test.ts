import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { crcRemainder } from "../../../lib/decode/crc.ts";
import * as encode from "../../../lib/simulator/encode.ts";
import { altitudeField, movementField } from "../../../lib/simulator/fields.ts";
import { recordingPath } from "../../support/recordings.ts";
import { testWith } from "../../support/test.ts";

const { toHex, fromHex } = encode;

/** Bits `first` to `last` of a frame, counted from 1. */
function bits(bytes, first, last) {
  return [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("").slice(first - 1, last);
}

function expectedValues(name) {
  const text = gunzipSync(Deno.readFileSync(recordingPath(`${name}.expected.jsonl.gz`))).toString();
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

/** The frame that the encoders make from a real frame's values, and the runs of bits that those values decide. */
function remake(real, values) {
  const { df, ident, squawk, altitude = null, latitude, longitude, velocity = null, heading = null } = values;
  const address = parseInt(values.icao_hex, 16);
  const typeCode = real[4] >> 3;
  const odd = bits(real, 54, 54) === "1";
  if (df === 11) return ["all-call", encode.allCallReply(address), [1, 5], [9, 32]];
  if (df === 20 && ident) {
    return ["Comm-B callsign", encode.altitudeReply(20, address, 0, { callsign: ident }), [33, 88]];
  }
  if ([0, 4, 16, 20].includes(df) && altitude !== null) {
    const gillham = bits(real, 28, 28) === "0";
    const made = encode.altitudeReply(df, address, altitude, { gillham });
    return [gillham ? "Gillham reply" : `DF${df}`, made, [1, 5], [20, 32]];
  }
  if (df !== 17) {
    return squawk && [`DF${df}`, encode.squawkReply(df, address, squawk), [1, 5], [20, 25], [27, 32]];
  }
  if (ident) {
    const category = "DCBA"[typeCode - 1] + (real[4] & 7);
    return ["identification", encode.identification(address, ident, category), [9, 88]];
  }
  if (latitude !== undefined && typeCode < 9) {
    const report = { latitude, longitude, odd, typeCode, speedKt: velocity, trackDeg: heading };
    return ["surface", encode.surfacePosition(address, report), [9, heading === null ? 45 : 52], [54, 88]];
  }
  if (latitude !== undefined) {
    const report = {
      latitude,
      longitude,
      odd,
      typeCode,
      altitudeFt: altitude,
      gillham: bits(real, 48, 48) === "0",
    };
    return ["airborne", encode.airbornePosition(address, report), [9, 37], [41, 52], [54, 88]];
  }
  if (typeCode === 19 && velocity && values.vertical_speed) {
    // The expected speed is truncated. A component of zero may be sent with either sign.
    const report = { speedKt: velocity + 0.499, trackDeg: heading, verticalFpm: values.vertical_speed };
    const signs = heading % 90 === 0 ? [] : [[46, 46], [57, 57]];
    return ["velocity", encode.velocity(address, report), [9, 40], [47, 56], [58, 67], [69, 78], ...signs];
  }
  if (typeCode === 28 && squawk) return ["status", encode.emergencyStatus(address, squawk), [9, 56]];
}

testWith(["recordings"], "the values of real Mode S frames encode to the same bits", () => {
  const kinds = new Set();
  const all = ["tampa", "perth-avr", "single-all-formats", "toulouse-heathrow"]
    .flatMap((name) => expectedValues(name).slice(0, 5_000));
  for (const values of all.filter((values) => values.icao_hex)) {
    const real = fromHex(values.raw);
    const [kind, made, ...runs] = remake(real, values) || [];
    for (const [first, last] of runs) {
      assert.equal(
        bits(made, first, last),
        bits(real, first, last),
        `${kind} ${values.raw}, from bit ${first}`,
      );
    }
    if (kind) kinds.add(kind);
  }
  assert.deepEqual([...kinds].sort(), [
    ...[
      "Comm-B callsign",
      "DF0",
      "DF16",
      "DF20",
      "DF21",
      "DF4",
      "DF5",
      "Gillham reply",
      "airborne",
      "all-call",
    ],
    ...["identification", "status", "surface", "velocity"],
  ]);
});

testWith(["recordings"], "the values of real UAT frames encode to the same bits", () => {
  const all = expectedValues("uat-florida").filter((values) => values.latitude && values.altitude);
  assert(all.length > 150 && all.some((values) => values.ident) && all.some((values) => values.squawk));
  for (const values of all) {
    const real = fromHex(values.raw.slice(1));
    const category = Math.floor((real[17] << 8 | real[18]) / 1600);
    const made = encode.uatDownlink({
      address: parseInt(values.icao_hex, 16),
      position: values,
      altitudeFt: values.altitude,
      verticalFpm: values.vertical_speed,
      callsign: values.ident,
      squawk: values.squawk,
      category: "ABCD"[category >> 3] + (category & 7),
    });
    const runs = [[9, 92]];
    if (values.vertical_speed) runs.push([123, 132]);
    if (values.ident || values.squawk) runs.push([137, 152], [215, 215]);
    if (values.ident) runs.push([153, 168]);
    for (const [first, last] of runs) {
      assert.equal(bits(made, first, last), bits(real, first, last), `${values.raw}, from bit ${first}`);
    }
  }
});

Deno.test("a DF18 frame from a public bug report is made bit for bit", () => {
  const made = encode.identification({ address: 0x390dff, controlField: 1 }, "REF", "C2");
  assert.equal(toHex(made), "91390DFF124851A0820820348689");
});

Deno.test("parity is zero in a squitter, the interrogator in DF11 and the address in a reply", () => {
  const remainder = (bytes) => crcRemainder(bytes, 0, bytes.length);
  assert.equal(remainder(encode.operationalStatus(0x400f99)), 0);
  assert.equal(remainder(encode.allCallReply(0x400f99, 37)), 37);
  assert.equal(remainder(encode.squawkReply(21, 0x400f99, "7700", { callsign: "BAW3AK" })), 0x400f99);
});

Deno.test("operational status carries its version in bits 73 to 75", () => {
  assert.equal(bits(encode.operationalStatus(1, 2), 33, 40), "11111000");
  assert.deepEqual([0, 1, 2].map((n) => bits(encode.operationalStatus(1, n), 73, 75)), ["000", "001", "010"]);
});

Deno.test("neighbouring Gillham altitudes differ in one bit, and no code comes twice", () => {
  const codes = [];
  for (let altitudeFt = -1_200; altitudeFt <= 126_700; altitudeFt += 100) {
    codes.push(altitudeField(altitudeFt, true));
  }
  assert.equal(new Set(codes).size, 1_280);
  codes.slice(1).forEach((code, at) => assert(Number.isInteger(Math.log2(code ^ codes[at]))));
});

Deno.test("surface speeds fall in their bands", () => {
  const speeds = [null, 0, 0.125, 1, 2, 14.9, 15, 70, 100, 175, 300];
  assert.deepEqual(speeds.map(movementField), [0, 1, 2, 9, 13, 38, 39, 94, 109, 124, 124]);
});

Deno.test("a value that does not fit is refused", () => {
  assert.throws(() => encode.identification(1, "TOOLONG123"), /not a callsign/);
  assert.throws(() => encode.squawkReply(5, 1, "7800"), /not a squawk/);
  assert.throws(() => encode.altitudeReply(4, 1, -1_100), /cannot be encoded/);
  assert.throws(() => encode.allCallReply(1 << 24), /does not fit in 24 bits/);
});
