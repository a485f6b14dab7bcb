import assert from "node:assert/strict";
import { join } from "node:path";
import { Database } from "../../../lib/runtime/database.ts";
import { Spool, SpoolFull } from "../../../lib/spool/spool.ts";
import { tempFolder } from "../../support/temp.ts";

const item = (byte, key) => ({ body: new Uint8Array(10).fill(byte), units: 2, key });

Deno.test("a spool keeps its order and totals across a restart, adds a key once, and refuses at its limit", () => {
  const path = join(tempFolder(), "spool.db");
  const options = { unit: "frames", maxBytes: 45 };
  const first = Spool.open(path, options);
  first.append([item(1, "a"), item(2), item(3, "a"), item(4)]);
  assert.throws(() => first.append([item(5), item(6)]), SpoolFull);
  first.remove(first.oldest());
  first.close();
  const spool = Spool.open(path, options);
  assert.deepEqual([spool.oldest(9).map(({ body }) => body[0]), spool.depth, spool.bytes], [[2, 4], 4, 20]);
  spool.removeThrough(spool.oldest()[0].id);
  assert.deepEqual([spool.oldest(9).map(({ body }) => body[0]), spool.depth, spool.bytes], [[4], 2, 10]);
  spool.close();
});

Deno.test("a database is migrated, and one that is newer, foreign or damaged is refused untouched", () => {
  const path = join(tempFolder(), "test.db");
  const one = { id: "TEST", migrations: ["CREATE TABLE t (a); INSERT INTO t VALUES (1)"] };
  new Database(path, one).close();
  const db = new Database(path, { ...one, migrations: [...one.migrations, "ALTER TABLE t ADD b DEFAULT 2"] });
  assert.deepEqual({ ...db.get("SELECT * FROM t") }, { a: 1, b: 2 });
  db.close();

  const assertRefused = (format, message) => {
    const before = Deno.readFileSync(path);
    assert.throws(() => new Database(path, format), message);
    assert.deepEqual(Deno.readFileSync(path), before);
  };
  assertRefused(one, /format version 2, newer/);
  assertRefused({ ...one, id: "ELSE" }, /another program/);
  Deno.writeFileSync(path, Deno.readFileSync(path).fill(7, 0, 200));
  assertRefused(one, /is damaged/);
});
