import assert from "node:assert/strict";
import * as fc from "fast-check";
import { buildKey, parseKey } from "../../../lib/bus/key.ts";

const EXAMPLES = [
  ["Commands", "HW.Wake.SYS.PI1", "HW", "Wake", "SYS", "PI1"],
  ["Commands", "Process.Add.BAZI.ChatBot", "Process", "Add", "BAZI", "ChatBot"],
  ["Status", "HW.Restart-Success.SYS.PI2", "HW", "Restart-Success", "SYS", "PI2"],
  ["Status", "Task.Crashed.FMLY.Backup", "Task", "Crashed", "FMLY", "Backup"],
  ["Measurements", "Process.Load.SYS.Metal1", "Process", "Load", "SYS", "Metal1"],
  ["Measurements", "Task.Completed.BAZI.Invoice-Sync", "Task", "Completed", "BAZI", "Invoice-Sync"],
  ["Messages", "ActiveOnly.FMLY.ALL", null, "ActiveOnly", "FMLY", "ALL"],
  ["Messages", "Expiring.BAZI.ADMINS", null, "Expiring", "BAZI", "ADMINS"],
] as const;

Deno.test("keys parse and build back, with TEST in either spelling", () => {
  for (const [exchange, text, domain, type, customer, target] of EXAMPLES) {
    const key = parseKey(exchange, text);
    assert.deepEqual(key, { test: false, domain, type, customer, target });
    assert.equal(buildKey(exchange, key), text);
    assert.deepEqual(parseKey(exchange, `TEST${text}`), { ...key, test: true });
    assert.deepEqual(parseKey(exchange, `TEST.${text}`), { ...key, test: true });
    assert.equal(buildKey(exchange, { ...key, test: true }), `TEST${text}`);
  }
});

Deno.test("no name can add a word or a wildcard to a key", async () => {
  const unit = fc.constantFrom(".", "*", "#", "%", "%2E", "a", "é", " ", "TEST");
  await fc.assert(fc.property(fc.string({ unit, minLength: 1, maxLength: 30 }), (target) => {
    const text = buildKey("Commands", { test: false, domain: "HW", type: "Wake", customer: "SYS", target });
    assert.match(text, /^HW\.Wake\.SYS\.[^.*#]+$/);
    assert.equal(parseKey("Commands", text).target, target);
  }));
});

Deno.test("a bad key is refused with the reason", () => {
  const retired = ["HW.Add", "HW.Delete", "Process.Upgrade", "Task.Enable", "Task.Disable", "Task.Kill"];
  for (const start of retired) {
    assert.throws(() => parseKey("Commands", `${start}.SYS.x`), /is not a \w+ command: use /);
  }
  for (const type of ["broadcast", "alert", "notice"]) {
    assert.throws(() => parseKey("Messages", `${type}.SYS.ALL`), /use Standard, ActiveOnly, Expiring/);
  }
  assert.throws(() => parseKey("Commands", "HW.Wake.SYS.pi1.local"), /write a dot in a name as %2E/);
  assert.throws(() => parseKey("Commands", "HW.Wake.SYS."), /is not Domain.Type.Customer.Target/);
  assert.throws(() => parseKey("Commands", "HW.Wake.SYS.*"), /wildcard/);
  assert.throws(() => parseKey("Commands", "HW.Wake.SYSTEM.x"), /3 or 4 letters/);
  assert.throws(() => parseKey("Commands", "Disk.Wake.SYS.x"), /not a domain/);
  assert.throws(() => parseKey("Commands", `HW.Wake.SYS.${"é".repeat(130)}`), /at most 255 bytes/);
});
