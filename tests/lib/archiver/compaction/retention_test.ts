import assert from "node:assert/strict";
import { bytesOf, groupOf, nameOf, rehearse } from "../../../../lib/archiver/compaction/plan.ts";
import { sumOf } from "../../../../lib/protocol/extremes.ts";
import { MS_PER_DAY } from "../../../../lib/protocol/time.ts";
import { sampleFlight } from "../../archive/sample_flights.ts";
import { flying } from "../../tracking/sky.ts";
import { segmentOf } from "../archive.ts";
import { DAY_SECONDS, openRig, shifted } from "./rig.ts";

const TODAY = 100;
const GB = 1e9;
const ROOMY = { freeBytes: 20 * GB, totalBytes: 32 * GB };

/** A day of 400 bytes of ordinary records and 40 of notable ones, whose tables take 100, 10 and 5 bytes. */
function dayAged(age, isWritten = age >= 2) {
  const holding = (recordBytes) => (
    { records: 1, recordBytes, detailed: Number(isWritten), detailBytes: isWritten ? recordBytes / 4 : 0 }
  );
  const counts = {
    flights: 2,
    outlines: 0,
    outlineBytes: isWritten ? 5 : 0,
    ordinary: holding(400),
    notable: holding(40),
  };
  return { day: TODAY - age, ...counts, hasTables: isWritten, isWritten, done: [] };
}

/** Each step, with the age of its day. */
function stepsOf(days, limits = {}, { disk = ROOMY, isBlocked = () => false } = {}) {
  limits = { json_days: null, detail_days: null, max_bytes: null, ...limits };
  return rehearse(days, { today: TODAY, limits, disk, isBlocked }).outcomes
    .map(({ step }) => `${nameOf(step).replace("remove_", "")} ${TODAY - step.day}`);
}

const DAYS = [4, 3, 2, 1, 0].map((age) => dayAged(age));
const RECORDS = ["records ordinary 4", "records ordinary 3", "records ordinary 2"];
const DETAIL = ["detail ordinary 4", "detail ordinary 3", "detail ordinary 2"];
const NOTABLE_RECORDS = RECORDS.map((step) => step.replace("ordinary", "notable"));

Deno.test("without a limit, a day gets its tables when it is two days old, and nothing goes", () => {
  assert.deepEqual(stepsOf([9_000, 2, 1, 0, -5].map((age) => dayAged(age, false))), [
    "write 9000",
    "write 2",
  ]);
});

Deno.test("a limit in days leaves every flight that many whole days, and the notable ones for good", () => {
  assert.deepEqual(stepsOf(DAYS, { json_days: 3 }), RECORDS.slice(0, 1));
  assert.deepEqual(stepsOf(DAYS, { json_days: 0 }), RECORDS);
  assert.deepEqual(stepsOf(DAYS, { json_days: 30, detail_days: 2 }), [
    ...RECORDS.slice(0, 2),
    ...DETAIL.slice(0, 2),
  ]);
});

Deno.test("a disk that is short of room takes records, the oldest first, and never detail", () => {
  const withFree = (freeBytes, totalBytes = 32 * GB) =>
    stepsOf(DAYS, {}, { disk: { freeBytes, totalBytes } });
  assert.deepEqual([withFree(2 * GB), withFree(0, 0), stepsOf(DAYS, {}, { disk: null })], [[], [], []]);
  assert.deepEqual(withFree(2 * GB - 401), RECORDS.slice(0, 2));
  assert.deepEqual(withFree(0), [...RECORDS, ...NOTABLE_RECORDS]);
});

Deno.test("a limit on size takes records, then detail, then notable flights, and no more than it must", () => {
  const under = (max_bytes) => stepsOf(DAYS, { max_bytes });
  assert.equal(sumOf(DAYS, bytesOf), 2_545);
  assert.deepEqual([under(2_545), under(2_544), under(1_345)], [[], RECORDS.slice(0, 1), RECORDS]);
  assert.deepEqual([under(1_344), under(1_045)], [[...RECORDS, DETAIL[0]], [...RECORDS, ...DETAIL]]);
  assert.deepEqual(under(1_044), [...RECORDS, ...DETAIL, NOTABLE_RECORDS[0]]);
  assert.deepEqual(under(924), [...RECORDS, ...DETAIL, ...NOTABLE_RECORDS, "detail notable 4"]);
  assert.deepEqual(under(894), [...RECORDS, ...DETAIL], "a limit that cannot be met costs no notable flight");
});

Deno.test("no detail goes for the sake of a step that loses nothing, and must only wait", () => {
  const days = [dayAged(4), dayAged(3, false)];
  assert.deepEqual(stepsOf(days, { max_bytes: 400 }, { isBlocked: ({ day }) => day === TODAY - 3 }), [
    RECORDS[0],
  ]);
  const isBlocked = ({ day, action }) => day === TODAY - 4 && action === "remove_detail";
  assert.deepEqual(stepsOf(DAYS, { max_bytes: 1_045 }, { isBlocked }), [...RECORDS, ...DETAIL.slice(1)]);
  assert.deepEqual(
    stepsOf(DAYS, { max_bytes: 1_300 }, { isBlocked }),
    RECORDS,
    "nor in an older day's place",
  );
});

Deno.test("a flight is notable when it matched a rule, declared an emergency or was starred", () => {
  const changes = [{ matched_rules: ["low"] }, { emergency: "medical" }, { squawks: ["7600"] }, {
    starred: true,
  }, { squawks: ["7000"] }];
  assert.deepEqual(changes.map((changed) => groupOf(sampleFlight("a", 0, changed))), [
    ...Array(4).fill("notable"),
    "ordinary",
  ]);
});

Deno.test("a real archive is brought under its limit, and its notable flight is the last to lose anything", async () => {
  await using rig = await openRig();
  const daysAhead = Math.floor(Date.now() / MS_PER_DAY) - Date.parse("2026-03-01") / MS_PER_DAY;
  for (const [address, days] of [0, 0, 1, daysAhead].entries()) {
    const flight = await segmentOf(flying(0, 600, { address: address + 1 }));
    await rig.store(shifted({ ...flight, matched_rules: address === 0 ? ["low"] : [] }, days * DAY_SECONDS));
  }
  const whole = await rig.readAll();
  const sizeOf = async () => {
    const keys = await Array.fromAsync(rig.objects.list(""));
    return keys.reduce((sum, key) => sum + Deno.statSync(`${rig.dataDir}/archive/${key}`).size, 0);
  };
  const shrink = async () => {
    const max_bytes = await sizeOf() - 1;
    const { lines, compactor } = await rig.compact({ max_bytes });
    assert.equal(sumOf(compactor.ledger.days, bytesOf), await sizeOf());
    assert.equal(compactor.unmetLimit === null, await sizeOf() <= max_bytes);
    return lines.map((line) => line.replace(" for ARCHIVE_MAX_BYTES", ""));
  };
  await rig.compact();
  assert.deepEqual(await shrink(), ["2026-03-01: removed the records of 1 flight"]);
  assert.deepEqual(await shrink(), ["2026-03-02: removed the records of 1 flight"]);
  assert.deepEqual(await rig.readAll(), whole);
  assert.deepEqual(await shrink(), ["2026-03-01: removed the detail of 1 flight"]);
  assert.deepEqual(await shrink(), ["2026-03-02: removed the detail of 1 flight"]);
  assert.deepEqual(await shrink(), ["2026-03-01: removed the records of 1 notable flight"]);
  const notable = whole.find(({ matched_rules }) => matched_rules.length > 0);
  assert.deepEqual(JSON.parse(JSON.stringify(await rig.archive.read(notable._id))), notable);
  assert.deepEqual(await shrink(), ["2026-03-01: removed the detail of 1 notable flight"]);
  assert.deepEqual(await shrink(), []);
  assert.deepEqual((await rig.readAfterReindex()).map(({ detail }) => detail), [
    "outline",
    "outline",
    "outline",
    undefined,
  ]);
  assert.equal((await rig.recordKeys()).length, 1);
});

Deno.test("no detail goes for room that someone else has made already", async () => {
  await using rig = await openRig();
  for (const days of [0, 1]) {
    await rig.store(shifted(await segmentOf(flying(0, 600, { address: days + 1 })), days * DAY_SECONDS));
  }
  const { compactor } = await rig.compact({ json_days: 0 });
  const max_bytes = sumOf(compactor.ledger.days, bytesOf) - 1;
  Deno.removeSync(`${rig.dataDir}/archive/tables/positions/date=2026-03-02`, { recursive: true });
  const { lines } = await rig.compact({ max_bytes }, { trustsSurveys: true });
  assert.deepEqual(lines, []);
});
