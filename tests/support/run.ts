/** `deno task test [paths and deno test flags]`. Its last line is `N passed, N failed, N skipped`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { locate, NO_INSTALL, PROGRAM_NAMES } from "./programs.ts";
import { summarize } from "./summary.ts";
import { tempFolder } from "./temp.ts";

const args = Deno.args.filter((arg) => arg !== "--");
const everything = !args.some((arg) => existsSync(arg));
// For some paths only, each test file installs what it needs.
if (everything) PROGRAM_NAMES.forEach(locate);

const report = join(tempFolder(), "report.xml");
const tests = spawn(
  Deno.execPath(),
  [
    "test",
    "-A",
    "--no-check",
    "--parallel",
    `--junit-path=${report}`,
    ...everything ? ["tests/"] : [],
    ...args,
  ],
  {
    // A process group of its own, so that whatever the tests leave running can be ended with them.
    detached: true,
    stdio: ["ignore", "inherit", "inherit"],
    env: {
      DENO_JOBS: "2",
      ...Deno.env.toObject(),
      AWS_EC2_METADATA_DISABLED: "true",
      ...everything ? { [NO_INSTALL]: "1" } : {},
    },
  },
);

function endGroup(): void {
  try {
    process.kill(-tests.pid!, "SIGKILL");
  } catch (error) {
    if ((error as { code?: string }).code !== "ESRCH") throw error;
  }
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) Deno.addSignalListener(signal, endGroup);
const [exitCode] = await once(tests, "exit");
endGroup();

const { line, ok } = summarize(existsSync(report) ? Deno.readTextFileSync(report) : "", {
  succeeded: exitCode === 0,
  skipsFail: Deno.env.get("CI") === "true",
});
console.log(line);
Deno.exit(ok ? 0 : 1);
