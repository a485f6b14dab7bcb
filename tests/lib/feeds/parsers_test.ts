import * as fc from "fast-check";
import assert from "node:assert/strict";
import { BeastParser } from "../../../lib/feeds/beast.ts";
import { detectFormat, parserFor } from "../../../lib/feeds/detect.ts";
import { FeedReader } from "../../../lib/feeds/feed_reader.ts";
import { RawTextParser } from "../../../lib/feeds/raw_text.ts";
import { createWriter } from "../../../lib/feeds/writers.ts";
import { PARSERS, sniffFormat } from "../../../lib/recordings/formats.ts";
import { Ambiguous } from "../../../lib/recordings/time_cell.ts";
import { beast, bytesOf, Collector, frameOf, LONG, SHORT, timeRecord, UAT, UPLINK } from "./collector.ts";

const SEEDED = { seed: 1090, numRuns: 200 };
const STAMPS = { timeUs: (stampUs) => stampUs };

function parse(Kind, chunks, clock = STAMPS) {
  const sink = new Collector();
  const parser = new Kind(sink, clock);
  for (const chunk of chunks) parser.push(chunk);
  parser.end();
  return sink;
}

const bytewise = (bytes) => Array.from(bytes, (byte) => Uint8Array.of(byte));
const trickyByte = fc.oneof(fc.constantFrom(0x1a, 0x31, 0x32, 0x33, 0xe8, 0), fc.nat(255));
const hexOf = (...lengths) =>
  fc.constantFrom(...lengths).chain((length) =>
    fc.array(trickyByte, { minLength: length, maxLength: length })
  )
    .map((bytes) => Uint8Array.from(bytes).toHex().toUpperCase());
const timeMs = fc.oneof(fc.constant(0x011a1a331a1a), fc.integer({ min: 1e12, max: 4e12 }));

Deno.test("a Beast stream gives the same frames and times at every split", async () => {
  const record = fc.record({
    hex: hexOf(2, 7, 14),
    ticks: fc.constantFrom(0, 0x1a1a1a1a1a1a, 0x1a33),
    timeMs,
  });
  await fc.assert(
    fc.property(fc.array(record, { minLength: 1, maxLength: 5 }), (records) => {
      const stream = bytesOf(
        ...records.flatMap((each) => [timeRecord(each.timeMs), beast(each.hex, each.ticks)]),
      );
      const modeS = records.filter(({ hex }) => hex.length > 4);
      const splits = Array.from(stream, (_, at) => [stream.subarray(0, at), stream.subarray(at)]);
      for (const chunks of [...splits, bytewise(stream)]) {
        const live = new Collector();
        const reader = new FeedReader(0, true, live);
        chunks.forEach((chunk) => reader.push(chunk));
        reader.end();
        for (const sink of [parse(BeastParser, chunks), live]) {
          assert.deepEqual(sink.hex, modeS.map(({ hex }) => hex));
          assert.deepEqual(sink.timesUs, modeS.map(({ timeMs }) => timeMs * 1000));
          assert.deepEqual(sink.rejected, []);
        }
      }
    }),
    { ...SEEDED, numRuns: 60 },
  );
});

Deno.test("a single escaped byte is found wherever it lies in a Beast frame", () => {
  const hexes = [7, 14].flatMap((length) =>
    Array.from({ length }, (_, at) => "55".repeat(at) + "1A" + "55".repeat(length - at - 1))
  );
  const counters = Array.from({ length: 6 }, (_, at) => 0x1a * 256 ** at);
  const records = [
    ...hexes.map((hex) => [hex, 1]),
    ...counters.flatMap((ticks) => [[SHORT, ticks], [LONG, ticks]]),
  ];
  const stream = bytesOf(...[...records, [LONG, 1]].map(([hex, ticks]) => beast(hex, ticks)));
  const sink = parse(BeastParser, [stream], { timeUs: (_, ticks) => ticks });
  assert.deepEqual(sink.hex.map((hex, at) => [hex, sink.timesUs[at]]), [...records, [LONG, 1]]);
});

const piece = fc.oneof(
  fc.uint8Array({ maxLength: 40 }),
  fc.array(trickyByte, { maxLength: 30 }),
  fc.constantFrom(
    ...'*;@<-+\n\r",\t {}[]:\\#',
    "t=",
    '"raw":',
    '"received_at":',
    "1753827785.8",
    LONG,
    SHORT,
    UAT,
  ),
  fc.constantFrom(
    `*${LONG};\n`,
    `1753827785.8,${LONG}\r\n`,
    `{"raw":"${SHORT}"}\n`,
    `1525718854,-${UAT};\n`,
    `*${LONG};0BC4A198;0A;8437;\r\n`,
    `1753827785.8,1a330015c10fa75c80${LONG}\n`,
    beast(LONG),
    timeRecord(1e12),
  ),
  fc.constant(`2026-03-01T12:00:01.5Z,${SHORT}\n`),
);
const rubbish = fc.array(piece, { maxLength: 40, size: "max" }).map((pieces) => bytesOf(...pieces));

for (const [format, Kind] of Object.entries(PARSERS)) {
  Deno.test(`random bytes into the ${format} parser give only well-formed frames, however they are split`, async () => {
    let frames = 0;
    const outcome = (chunks) => {
      try {
        return parse(Kind, chunks);
      } catch (error) {
        assert(error instanceof Ambiguous, error);
        return error.message;
      }
    };
    await fc.assert(
      fc.property(rubbish, (bytes) => {
        const whole = outcome([bytes]);
        assert.deepEqual(outcome(bytewise(bytes)), whole);
        if (typeof whole === "string") return;
        frames += whole.hex.length;
        assert(whole.hex.every((hex) => [14, 28, 36, 68].includes(hex.length)));
        assert(whole.timesUs.every(Number.isSafeInteger));
        assert(whole.rejected.every((reason) => /^[a-z_]+$/.test(reason)));
      }),
      { ...SEEDED, numRuns: 500 },
    );
    assert(frames > 0);
  });
}

Deno.test("noise is not taken for a format", async () => {
  await fc.assert(
    fc.property(fc.uint8Array({ minLength: 20_000, maxLength: 20_000 }), (bytes) => {
      assert.equal(detectFormat(bytes), null);
      assert.equal(sniffFormat(bytes, true), null);
    }),
    { ...SEEDED, numRuns: 5 },
  );
});

for (const [format, lengths] of [["beast", [7, 14]], ["avr", [7, 14]], ["dump978", [18, 34]]]) {
  Deno.test(`what the ${format} writer writes is detected and read back`, async () => {
    await fc.assert(
      fc.property(fc.array(fc.tuple(hexOf(...lengths), timeMs), { minLength: 1 }), (frames) => {
        const writer = createWriter(format, { timeRecords: true });
        for (const [hex, ms] of frames) assert(writer.write(frameOf(hex, ms * 1000)));
        const bytes = bytesOf(writer.take(), writer.heartbeat ?? []);
        assert.equal(detectFormat(bytes), format);
        const sink = new Collector();
        parserFor(format, sink, STAMPS).push(bytes);
        assert.deepEqual([sink.hex, sink.rejected], [frames.map(([hex]) => hex), []]);
        if (format !== "avr") assert.deepEqual(sink.timesUs, frames.map(([, ms]) => ms * 1000));
      }),
      SEEDED,
    );
  });
}

Deno.test("damage in Beast is counted once, and costs no other frame", () => {
  const cases = [
    [bytesOf("rubbish"), "noise"],
    [[1, 2, 0x1a], "noise"],
    [beast(LONG, 5).slice(0, 15), "cut_off_frame"],
    [timeRecord(1e12).slice(0, 5), "bad_time"],
  ];
  for (const [damage, reason] of cases) {
    const sink = parse(BeastParser, [bytesOf(beast(SHORT), damage, beast(LONG))]);
    assert.deepEqual([sink.hex, sink.rejected], [[SHORT, LONG], [reason]]);
  }
  assert.deepEqual(parse(BeastParser, [bytesOf(beast(LONG).slice(0, -1))]).rejected, ["cut_off_frame"]);
});

Deno.test("each kind of text line is read or counted", () => {
  const cases = [
    [`*${LONG.toLowerCase()};*${SHORT};`, [LONG, SHORT], []],
    [`@00000000000C${LONG};\n<00000000000C7F${SHORT};`, [LONG, SHORT], []],
    [`-${UAT};rs=1;t=1783185129.892;\n${LONG}`, [UAT, LONG], []],
    ["*0000;\n*7700;\n!fecfix=1;\n\n", [], []],
    [`^[*${SHORT};`, [SHORT], ["noise"]],
    [`*${LONG.slice(0, 13)}*${SHORT};`, [SHORT], ["cut_off_frame"]],
    [`*${LONG.slice(0, 14)}`, [], ["cut_off_frame"]],
    [`*${LONG}0;\n-${LONG};\n-${UAT}${UAT}${UAT};\n+00;`, [], Array(4).fill("bad_length")],
    [`*${LONG.replace("4", "G")};`, [], ["bad_hex"]],
  ];
  for (const [text, hex, rejected] of cases) {
    const sink = parse(RawTextParser, [bytesOf(text)]);
    assert.deepEqual([sink.hex, sink.rejected], [hex, rejected], text);
  }
  assert.deepEqual(parse(RawTextParser, [bytesOf(`+${UPLINK.toLowerCase()};rs=2;\n`)]).uplinks, [UPLINK]);
});

Deno.test("an endless line is counted once, and the next line is read", () => {
  const endless = Array(500).fill(new Uint8Array(65_536).fill(0x41));
  const sink = parse(RawTextParser, [bytesOf("*"), ...endless, bytesOf(`\n*${LONG};\n`)]);
  assert.deepEqual([sink.hex, sink.rejected], [[LONG], ["line_too_long"]]);
});
