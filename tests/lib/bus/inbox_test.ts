import assert from "node:assert/strict";
import { Inbox, INBOX_LENGTH } from "../../../lib/bus/inbox.ts";
import { parseKey } from "../../../lib/bus/key.ts";
import { openBusStore } from "../../../lib/bus/store.ts";
import { tempFolder } from "../../support/temp.ts";

function openInbox() {
  const db = openBusStore(tempFolder());
  const clock = { nowMs: Date.parse("2026-03-01T12:00:00Z") };
  const inbox = new Inbox(db, ["ADMINS"], () => clock.nowMs);
  const hear = (key: string, id: string, body = {}) =>
    inbox.hear(parseKey("Messages", key), { id, text: id, ...body }, { exchange: "Messages", key, text: "" });
  const ids = (since?: string) => inbox.list(since).messages.map(({ id }) => id);
  return { db, inbox, clock, hear, ids, [Symbol.dispose]: () => db.close() };
}

Deno.test("Expiring lapses at its time, or after an hour, and Standard never", () => {
  using box = openInbox();
  box.hear("Standard.SYS.ALL", "kept", { expires_at: "2026-03-01T12:00:01Z" });
  box.hear("Expiring.SYS.ALL", "hour");
  box.hear("Expiring.SYS.admins", "minute", { expires_at: "2026-03-01T12:01:00Z" });
  box.hear("TESTStandard.SYS.ALL", "test");
  assert.deepEqual(box.ids(), ["minute", "hour", "kept"]);
  box.clock.nowMs += 60_000;
  assert.deepEqual(box.ids(), ["hour", "kept"]);
  box.clock.nowMs += 3_540_000;
  assert.deepEqual(box.ids(), ["kept"]);
});

Deno.test("a copy does not bring back a message that was read", () => {
  using box = openInbox();
  box.hear("Standard.SYS.ALL", "one");
  box.hear("Standard.SYS.ALL", "two");
  box.inbox.markRead(["one"]);
  box.hear("Standard.SYS.ALL", "one");
  assert.deepEqual(box.ids(), ["two"]);
});

Deno.test("a full inbox gives up read messages before unread ones", () => {
  using box = openInbox();
  box.db.transaction(() => {
    for (let n = 0; n < INBOX_LENGTH; n++) box.hear("Standard.SYS.ALL", `m${n}`);
  });
  box.inbox.markRead(["m500"]);
  box.hear("Standard.SYS.ALL", "newer");
  assert.equal(box.ids().at(-1), "m0");
  box.hear("Standard.SYS.ALL", "newest");
  assert.deepEqual([box.ids().length, box.ids().at(-1)], [INBOX_LENGTH, "m1"]);
});
