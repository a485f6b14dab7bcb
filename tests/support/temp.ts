import { atExit } from "./exit.ts";

/** A new folder, which is removed when the test file ends. */
export function tempFolder(): string {
  const path = Deno.makeTempDirSync({ prefix: "skyfollower-test-" });
  atExit(() => Deno.removeSync(path, { recursive: true }));
  return path;
}
