import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { runProgram } from "../../support/child.ts";
import { ROOT } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";

let built: Promise<string> | undefined;

/** A fresh bundle of that checkout, alone in a folder outside it. */
export async function bundleOf(checkout: string) {
  await runProgram(Deno.execPath(), ["task", "bundle"], { cwd: checkout });
  const copy = join(tempFolder(), "skyfollower.js");
  Deno.copyFileSync(join(checkout, "dist", "skyfollower.js"), copy);
  return copy;
}

/** The bundle of this checkout, made once for a test file. */
export function bundle() {
  return built ??= bundleOf(ROOT);
}

/** The ARM64 build of this Deno, from its makers' npm package. It is kept for later runs. */
export async function arm64Deno() {
  const cache = join(Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache"), "skyfollower-tests");
  const path = join(cache, `deno-${Deno.version.deno}-arm64`);
  if (existsSync(path)) return path;
  Deno.mkdirSync(cache, { recursive: true });
  const cwd = Deno.makeTempDirSync({ dir: cache });
  try {
    // The whole environment, for the user's npm settings.
    const options = { cwd, env: Deno.env.toObject() };
    const spec = `@deno/linux-arm64-glibc@${Deno.version.deno}`;
    const archive = await runProgram("npm", ["pack", "--silent", spec], options);
    await runProgram("tar", ["-xzf", archive.trim(), "package/deno"], options);
    Deno.chmodSync(join(cwd, "package", "deno"), 0o755);
    Deno.renameSync(join(cwd, "package", "deno"), path);
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
  return path;
}
