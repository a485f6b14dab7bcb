/** `deno task compile [TARGET...]`: binaries of the bundle, for both kinds of Linux and for this machine. */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256Hex } from "../base/hash.ts";
import { EMBEDDED_BUNDLE, PERMISSIONS } from "../deploy/program.ts";
import { BUNDLE, bundleMain, bundleThread, DIST, release, runDeno, THREAD_MAIN } from "./deno.ts";
import { alignAppendedSegment, assertLoadsWithLargePages } from "./elf.ts";

const TARGETS = ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-gnu", Deno.build.target];

function fitLargePages(path: string): void {
  const aligned = alignAppendedSegment(readFileSync(path));
  assertLoadsWithLargePages(aligned);
  Deno.writeFileSync(path, aligned);
}

await release(async (scratch) => {
  const made = [BUNDLE];
  // A binary's code is analysed when it is built, so it takes the bundle's modules unpacked.
  await bundleMain([`--output=${join(scratch, "main.js")}`]);
  await bundleThread(scratch);
  Deno.copyFileSync(BUNDLE, join(scratch, EMBEDDED_BUNDLE));
  for (const target of new Set(Deno.args.length > 0 ? Deno.args : TARGETS)) {
    const name = `skyfollower-${target}${target.includes("windows") ? ".exe" : ""}`;
    // Without --no-config, every npm package of the checkout would be embedded a second time.
    const flags = [
      "--no-config",
      "--no-lock",
      "--no-check",
      "--no-prompt",
      `--include=${EMBEDDED_BUNDLE}`,
      `--include=${THREAD_MAIN}`,
      ...PERMISSIONS,
    ];
    await runDeno(["compile", ...flags, `--target=${target}`, `--output=${name}`, "main.js"], scratch);
    if (/^aarch64-.*-linux/.test(target)) fitLargePages(join(scratch, name));
    Deno.renameSync(join(scratch, name), join(DIST, name));
    made.push(join(DIST, name));
  }
  const sums = made.map((path) => `${sha256Hex(Deno.readFileSync(path))}  ${basename(path)}\n`);
  Deno.writeTextFileSync(join(DIST, "SHA256SUMS"), sums.join(""));
  console.log(made.join("\n"));
});
