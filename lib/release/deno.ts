import { join } from "node:path";
import { Failure } from "../base/errors.ts";
import { BUNDLE_NAME } from "../deploy/program.ts";
import { reportFailure } from "../runtime/command.ts";

export const CHECKOUT: string = join(import.meta.dirname!, "..", "..");
export const DIST: string = join(CHECKOUT, "dist");
export const BUNDLE: string = join(DIST, BUNDLE_NAME);

/** Runs the Deno that runs this, with its messages shown. */
export async function runDeno(args: string[], cwd: string): Promise<void> {
  const { success } = await new Deno.Command(Deno.execPath(), { args, cwd, stdin: "null" }).spawn().status;
  if (!success) throw new Failure(`\`deno ${args[0]}\` failed`);
}

/** Not minified: libraries tell errors by class name, and --minify with --keep-names breaks `require`. */
export function bundleMain(flags: string[], entry = "main.ts"): Promise<void> {
  return runDeno(["bundle", "--quiet", "--platform=deno", "--keep-names", ...flags, entry], CHECKOUT);
}

/** The program looks for the start of `import`'s second thread under this name, beside its own code. */
export const THREAD_MAIN = "thread_main.ts";

/** A thread loads its code by itself, so that code is a bundle of its own. Returns the bundle's path. */
export async function bundleThread(folder: string): Promise<string> {
  const path = join(folder, THREAD_MAIN);
  await bundleMain([`--output=${path}`], `lib/import/second_thread/${THREAD_MAIN}`);
  return path;
}

/** Gives `work` a folder in dist/, from which it renames its results, so that none is ever seen half made. */
export async function release(work: (scratch: string) => Promise<void>): Promise<void> {
  Deno.mkdirSync(DIST, { recursive: true });
  const scratch = Deno.makeTempDirSync({ dir: DIST, prefix: "release-" });
  try {
    await work(scratch);
  } catch (error) {
    Deno.exitCode = reportFailure(error);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
