/** The closing line, from the JUnit report of `deno test`. */
export function summarize(
  report: string,
  run: { succeeded: boolean; skipsFail: boolean },
): { line: string; ok: boolean } {
  const cases = report.split("<testcase ").slice(1);
  const skipped = cases.filter((text) => text.includes("<skipped")).length;
  const broken = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
  const passed = cases.length - skipped - broken;
  // A file that cannot be loaded fails the run and has no test case.
  const failed = Math.max(broken, run.succeeded ? 0 : 1) + (run.skipsFail ? skipped : 0);
  const note = run.skipsFail && skipped > 0 ? `With CI=true, ${skipped} skipped count as failed.\n` : "";
  return {
    line: `${note}${passed} passed, ${failed} failed, ${run.skipsFail ? 0 : skipped} skipped`,
    ok: failed === 0 && cases.length > 0,
  };
}
