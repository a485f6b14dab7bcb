import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Membership } from "../../../lib/fleet/membership.ts";
import {
  advanced,
  bound,
  listProcessors,
  mergeRosters,
  releaseId,
  reserveNextId,
  ROSTER_KEY,
  updateRoster,
} from "../../../lib/fleet/roster.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";
import { tempFolder } from "../../support/temp.ts";

const idsOf = async (state) => (await listProcessors(state)).map(({ id }) => id);

async function fleetOf(...ids) {
  const state = new SqliteState(":memory:");
  for (const id of ids) await updateRoster(state, bound(id, true));
  return state;
}

Deno.test("copies of the roster merge to the same, in any order and any number of times", async () => {
  const small = fc.integer({ min: 1, max: 4 });
  const state = fc.constantFrom("reserved", "bound", "retiring", "retired");
  const roster = fc.array(
    fc.record({ id: small, generation: small, state, order: small }, { noNullPrototype: true }),
  );
  await fc.assert(
    fc.property(roster, roster, roster, (a, b, c) => {
      assert.deepEqual(
        mergeRosters(mergeRosters(a, b), c),
        mergeRosters(mergeRosters(c, a), mergeRosters(b, a)),
      );
    }),
    { seed: 1 },
  );
});

Deno.test("binding order survives a restart, and follows a queue that is made anew", async () => {
  const state = await fleetOf(2, 10, 1);
  await updateRoster(state, bound(2, false));
  assert.deepEqual(await idsOf(state), [2, 10, 1]);
  await updateRoster(state, bound(2, true));
  assert.deepEqual(await idsOf(state), [10, 1, 2]);
});

Deno.test("IDs are reserved once each, from the top of the stack", async () => {
  const state = await fleetOf(1, 2, 3);
  await updateRoster(state, advanced(3, "retired"));
  const ids = await Promise.all([1, 2, 3].map(() => reserveNextId(state)));
  assert.deepEqual(ids.sort(), [3, 4, 5]);
  assert.deepEqual(await idsOf(state), [1, 2]);
  await releaseId(state, 5);
  await releaseId(state, 2);
  assert.equal(await reserveNextId(state), 5);
  assert.deepEqual(await idsOf(state), [1, 2]);
});

Deno.test("what a processor did without Redis overrides neither its place nor its retirement", async () => {
  const state = await fleetOf(1, 2, 3);
  const replacement = new Membership(1, tempFolder(), null);
  await replacement.sync(bound(1, false));
  await updateRoster(state, undefined, replacement.roster);
  assert.deepEqual(await idsOf(state), [1, 2, 3]);

  const folder = tempFolder();
  const before = new Membership(3, folder, state);
  await before.sync();
  before.markJoined();
  before.close();
  await updateRoster(state, advanced(3, "retired"));
  const cutOff = new Membership(3, folder, null);
  await cutOff.sync(bound(3, true));
  cutOff.close();
  const back = new Membership(3, folder, state);
  await back.sync();
  assert.deepEqual([back.leaving, back.gone, await idsOf(state)], [true, false, [1, 2]]);

  const newcomer = new Membership(3, tempFolder(), state);
  await newcomer.sync();
  assert.equal(newcomer.leaving, false);
});

Deno.test("a roster that cannot be read is named, and not written over", async () => {
  const state = await fleetOf();
  await state.set(ROSTER_KEY, `{"version":2}`);
  await assert.rejects(reserveNextId(state), /fleet:processors in Redis is damaged, or from a newer release/);
  assert.equal(await state.get(ROSTER_KEY), `{"version":2}`);
});
