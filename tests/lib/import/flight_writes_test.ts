import assert from "node:assert/strict";
import { FlightWrites } from "../../../lib/import/flight_writes.ts";
import { yieldToEventLoop } from "../../../lib/runtime/wait.ts";

Deno.test("writes of different aircraft run side by side, and one aircraft's in order", async () => {
  const writes = new FlightWrites();
  const [first, begun] = [Promise.withResolvers(), []];
  writes.start("A", () => (begun.push("A1"), first.promise));
  writes.start("A", () => Promise.resolve(void begun.push("A2")));
  writes.start("B", () => Promise.resolve(void begun.push("B1")));
  await yieldToEventLoop();
  assert.deepEqual(begun, ["A1", "B1"]);
  first.resolve();
  await writes.untilIdle();
  assert.deepEqual(begun, ["A1", "B1", "A2"]);
});

Deno.test("a write that has failed is thrown by every later wait", async () => {
  const writes = new FlightWrites();
  writes.start("A", () => Promise.reject(new Error("the disk is full")));
  await assert.rejects(writes.untilIdle(), /the disk is full/);
  await assert.rejects(writes.untilRoom(), /the disk is full/);
  await assert.rejects(writes.untilIdle(), /the disk is full/);
});
