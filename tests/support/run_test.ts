import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Child } from "./child.ts";
import { ROOT } from "./process.ts";
import { NO_INSTALL } from "./programs.ts";
import { IN_SPARE_TIME } from "./spare_time.ts";
import { tempFolder } from "./temp.ts";

async function runTests(source, env = {}) {
  const path = join(tempFolder(), "sample_test.ts");
  Deno.writeTextFileSync(path, source);
  await using child = new Child(Deno.execPath(), ["run", "-A", "tests/support/run.ts", path], {
    cwd: ROOT,
    env,
  });
  const { code, stdout } = await child.ended();
  return [code, stdout.trimEnd().split("\n").at(-1)];
}

Deno.test("the test command's last line and exit code follow from the results", async () => {
  const passAndSkip = `Deno.test("a", () => {}); Deno.test.ignore("b", () => {});`;
  assert.deepEqual(await runTests(passAndSkip), [0, "1 passed, 0 failed, 1 skipped"]);
  assert.deepEqual(await runTests(passAndSkip, { CI: "true" }), [1, "1 passed, 1 failed, 0 skipped"]);
  assert.deepEqual(
    await runTests(`${passAndSkip} Deno.test("c", () => { throw new Error("<skipped/>"); });`),
    [1, "1 passed, 1 failed, 1 skipped"],
  );
  const lacksRecordings = passAndSkip.replace(`"b"`, `"b (without recordings)"`);
  assert.deepEqual(await runTests(lacksRecordings, { CI: "true" }), [0, "1 passed, 0 failed, 1 skipped"]);
  assert.deepEqual(await runTests(`throw new Error("cannot load");`), [1, "0 passed, 1 failed, 0 skipped"]);
});

Deno.test("a whole run has each file once, some at the lowest priority, and fails when one of those does", async () => {
  const cwd = tempFolder();
  for (const name of ["tests/other_test.ts", ...IN_SPARE_TIME]) {
    assert(name === "tests/other_test.ts" || existsSync(join(ROOT, name)), name);
    Deno.mkdirSync(dirname(join(cwd, name)), { recursive: true });
    const body = name === IN_SPARE_TIME[0] ? "throw new Error(`its priority is ${getPriority()}`)" : "";
    const source = `import { getPriority } from "node:os"; Deno.test("a", () => { ${body} });`;
    Deno.writeTextFileSync(join(cwd, name), source);
  }
  await using child = new Child(Deno.execPath(), ["run", "-A", join(ROOT, "tests/support/run.ts")], {
    cwd,
    env: { [NO_INSTALL]: "1" },
  });
  const { code, stdout } = await child.ended();
  assert.equal(code, 1);
  assert.match(stdout, /its priority is 19/);
  assert(stdout.endsWith(`\n${IN_SPARE_TIME.length} passed, 1 failed, 0 skipped\n`), child.output);
});
