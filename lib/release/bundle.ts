/** `deno task bundle`: the whole program, with the console and the installer's templates, as one file. */
import { join } from "node:path";
import { BUNDLE, CHECKOUT, release, runDeno } from "./deno.ts";

await release(async (scratch) => {
  const draft = join(scratch, "bundle.js");
  // What main.ts imports dynamically stays a function until it is needed, so a role runs only its own libraries.
  await runDeno(
    ["bundle", "--quiet", "--platform=deno", "--minify", "--keep-names", "-o", draft, "main.ts"],
    CHECKOUT,
  );
  Deno.renameSync(draft, BUNDLE);
  console.log(BUNDLE);
});
