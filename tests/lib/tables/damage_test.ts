import assert from "node:assert/strict";
import { NewerFormat } from "../../../lib/base/errors.ts";
import { DamagedTable, TABLE_NAMES } from "../../../lib/tables/layout.ts";
import { radioFlight } from "../archive/sample_flights.ts";
import { draftOf } from "./drafts.ts";

const RECORDS = [radioFlight("a"), radioFlight("b", { ident: "XAB7" })];

async function readAll(draft) {
  const tables = await draft.open();
  return await Array.fromAsync(tables.entries(), async (entry) => [
    await tables.recordOf(entry),
    await tables.rowsOf("paths", entry),
  ]);
}

Deno.test("wherever a file is damaged or cut short, it is named, or else every value is right", async () => {
  using draft = await draftOf(RECORDS);
  const expected = await readAll(draft);
  assert.deepEqual(expected.map(([record]) => record), RECORDS);
  for (const table of TABLE_NAMES) {
    const path = draft.pathOf(table);
    const sound = Deno.readFileSync(path);
    const damaged = [0, 3, 20, sound.length - 1].map((length) => sound.slice(0, length));
    for (let at = 0; at < sound.length; at += 11) damaged.push(sound.with(at, sound[at] ^ 1 << at % 8));
    let namedCount = 0;
    for (const bytes of damaged) {
      Deno.writeFileSync(path, bytes);
      const found = await readAll(draft).catch((error) => error);
      if (found instanceof Error) {
        assert(found instanceof DamagedTable || found instanceof NewerFormat, found.stack);
        assert(found.message.startsWith(`${path} `), found.message);
        namedCount++;
      } else assert.deepEqual(found, expected);
    }
    assert(namedCount > damaged.length / 3, `${table}: ${namedCount} of ${damaged.length}`);
    Deno.writeFileSync(path, sound);
  }
});

Deno.test("a file of another day's writing, a missing file and a newer format are each named", async () => {
  using draft = await draftOf(RECORDS);
  using other = await draftOf([radioFlight("a", { velocities: RECORDS[0].velocities.slice(1) })]);
  Deno.copyFileSync(other.pathOf("velocities"), draft.pathOf("velocities"));
  await assert.rejects(
    readAll(draft),
    /velocities.draft is damaged \(the file lacks the rows that were written for flight a\)/,
  );
  await assert.rejects((await draft.open()).compareFiles(async () => {}), /velocities.draft is damaged/);
  Deno.removeSync(draft.pathOf("velocities"));
  await assert.rejects(readAll(draft), /velocities.draft is missing: restore it from a backup/);

  const bytes = Deno.readFileSync(draft.pathOf("flights"));
  const opening = '{"version":';
  bytes[new TextDecoder("latin1").decode(bytes).lastIndexOf(opening) + opening.length]++;
  Deno.writeFileSync(draft.pathOf("flights"), bytes);
  await assert.rejects(draft.open(), {
    name: "NewerFormat",
    message: /flights.draft has format version 2.*upgrade/,
  });
});
