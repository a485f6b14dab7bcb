/** `deno task bundle`: the whole program, with the console and the installer's templates, as one file. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { BUNDLE, bundleMain, release } from "./deno.ts";
import loader from "./loader.js" with { type: "text" };

await release(async (scratch) => {
  await bundleMain(["--code-splitting", `--outdir=${scratch}`]);
  // The loader is the main module now, and main.js must still run.
  const main = join(scratch, "main.js");
  Deno.writeTextFileSync(main, Deno.readTextFileSync(main).replace("import.meta.main", "true"));
  const modules = readdirSync(scratch).sort().map((name) => {
    return [name, gzipSync(Deno.readFileSync(join(scratch, name)), { level: 9 }).toString("base64")];
  });
  const draft = join(scratch, "packed.js");
  const table = JSON.stringify(Object.fromEntries(modules), null, 1);
  Deno.writeTextFileSync(draft, `${loader}\nawait runPacked(${table});\n`);
  Deno.renameSync(draft, BUNDLE);
  console.log(BUNDLE);
});
