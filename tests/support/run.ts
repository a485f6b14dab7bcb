/** `deno task test [paths and deno test flags]`. Its last line is `N passed, N failed, N skipped`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { locate, NO_INSTALL, PROGRAM_NAMES } from "./programs.ts";
import { IN_SPARE_TIME, lowerSessionOf, LOWEST_PRIORITY } from "./spare_time.ts";
import { summarize } from "./summary.ts";
import { tempFolder } from "./temp.ts";

const args = Deno.args.filter((arg) => arg !== "--");
const everything = !args.some((arg) => existsSync(arg));
// For some paths only, each test file installs what it needs.
if (everything) PROGRAM_NAMES.forEach(locate);

function endGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    if ((error as { code?: string }).code !== "ESRCH") throw error;
  }
}

/** Runs `deno test` to its end. A run in spare time prints nothing meanwhile, and returns its output. */
async function denoTest(selection: string[], { inSpareTime = false } = {}) {
  const folder = tempFolder();
  const [reportPath, outputPath] = [join(folder, "report.xml"), join(folder, "output")];
  const output = inSpareTime ? openSync(outputPath, "w") : "inherit";
  const [program, ...rest] = [
    ...inSpareTime ? ["nice", "-n", LOWEST_PRIORITY] : [],
    ...[Deno.execPath(), "test", "-A", "--no-check", "--parallel", `--junit-path=${reportPath}`],
    ...selection,
    ...args,
  ];
  const tests = spawn(program, rest, {
    // A process group of its own, so that whatever the tests leave running can be ended with them.
    detached: true,
    stdio: ["ignore", output, output],
    env: {
      DENO_JOBS: "2",
      ...Deno.env.toObject(),
      AWS_EC2_METADATA_DISABLED: "true",
      ...everything ? { [NO_INSTALL]: "1" } : {},
      ...inSpareTime ? { DENO_JOBS: "1" } : {},
    },
  });
  const end = (): void => endGroup(tests.pid!);
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) Deno.addSignalListener(signal, end);
  if (inSpareTime) lowerSessionOf(tests.pid!);
  const [exitCode] = await once(tests, "exit");
  end();
  for (const signal of signals) Deno.removeSignalListener(signal, end);
  const read = (path: string): string => existsSync(path) ? Deno.readTextFileSync(path) : "";
  return { succeeded: exitCode === 0, report: read(reportPath), output: read(outputPath) };
}

const runs = await Promise.all(
  everything
    ? [denoTest([`--ignore=${IN_SPARE_TIME}`, "tests/"]), denoTest(IN_SPARE_TIME, { inSpareTime: true })]
    : [denoTest([])],
);
const { line, ok } = summarize(runs.map(({ report }) => report).join(""), {
  succeeded: runs.every(({ succeeded }) => succeeded),
  skipsFail: Deno.env.get("CI") === "true",
});
console.log("%s", runs.map(({ output }) => output).join("") + line);
Deno.exit(ok ? 0 : 1);
