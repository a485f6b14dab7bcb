import assert from "node:assert/strict";
import { IdClaim, IdTaken } from "../../../lib/fleet/claim.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";

const KEY = "skyfollower-message-processor-1";

async function claimed() {
  const state = new SqliteState(":memory:");
  const inFolder = (name) =>
    new IdClaim(state, 1, { folder_id: name, node: `node-${name}`, data_dir: `/${name}` });
  const first = inFolder("a");
  assert.equal(await first.renew(), true);
  return { state, first, inFolder };
}

Deno.test("a claim that is renewed is refused, by name; one that expires is taken", async () => {
  const { state, first, inFolder } = await claimed();
  const [early, late] = [inFolder("b"), inFolder("c")];
  assert.equal(await early.renew(), false);
  await first.renew();
  await assert.rejects(
    early.renew(),
    /ID 1 is already in use by process \d+ on node-a, with its data in \/a/,
  );
  await early.release();
  assert.equal(await late.renew(), false);
  await state.delete(KEY);
  assert.equal(await late.renew(), true);
  await late.release();
  assert.equal(await state.get(KEY), null);
});

Deno.test("a restart takes its old claim at once, and a copy of a live folder loses it again", async () => {
  const { first, inFolder } = await claimed();
  const copy = inFolder("a");
  assert.equal(await copy.renew(), true);
  assert.equal(await first.renew({ ownsQueue: true }), true);
  assert.equal(await copy.renew(), false);
  await first.renew({ ownsQueue: true });
  await assert.rejects(copy.renew(), IdTaken);
});

Deno.test("another program's heartbeat is respected", async () => {
  const { state, inFolder } = await claimed();
  await state.set(KEY, "1");
  await assert.rejects(inFolder("b").renew(), /in use by another program/);
});
