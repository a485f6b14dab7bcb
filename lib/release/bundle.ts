/** `deno task bundle`: the whole program, with the console and the installer's templates, as one file. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Failure } from "../base/errors.ts";
import { BUNDLE, bundleMain, bundleThread, release, THREAD_MAIN } from "./deno.ts";
import loader from "./loader.js" with { type: "text" };

const COMMONJS_PART = /^export default require_\w+\(\);$/m;
const DYNAMIC_IMPORT = /\bimport\("\.\/([^"]+)"\)/g;

/** A CommonJS package that is split off has only a default export, and its importers expect its names too. */
function withNamedExports(source: string, parts: Map<string, string>): string {
  return source.replace(
    DYNAMIC_IMPORT,
    (call, name) =>
      COMMONJS_PART.test(parts.get(name) ?? "")
        ? `${call}.then((part) => ({ ...part.default, ...part }))`
        : call,
  );
}

/** Fails when no part has the text, as could happen with another version of the bundler. */
function replaceIn(parts: Map<string, string>, text: string, replacement: string): void {
  const found = [...parts].filter(([, source]) => source.includes(text));
  if (found.length === 0) throw new Failure(`the bundled code has no \`${text}\`, which must be replaced`);
  for (const [name, source] of found) parts.set(name, source.replace(text, replacement));
}

/** A thread cannot see the packed parts, so the address that it starts from holds its code. */
async function threadAsUrl(scratch: string): Promise<string> {
  // `require` insists on a folder to start from, although the bundled code asks it only for Node's own modules.
  const thread = new Map([[THREAD_MAIN, Deno.readTextFileSync(await bundleThread(scratch))]]);
  replaceIn(thread, "createRequire(import.meta.url)", 'createRequire("/")');
  return `data:text/javascript;base64,${new TextEncoder().encode(thread.get(THREAD_MAIN)).toBase64()}`;
}

await release(async (scratch) => {
  await bundleMain(["--code-splitting", `--outdir=${scratch}`]);
  const parts = new Map(
    readdirSync(scratch).sort().map((name) => [name, Deno.readTextFileSync(join(scratch, name))]),
  );
  // The loader is the main module now, and main.js must still run.
  replaceIn(parts, "import.meta.main", "true");
  replaceIn(parts, `import.meta.resolve("./${THREAD_MAIN}")`, `"${await threadAsUrl(scratch)}"`);
  const lines = [...parts].map(([name, source]) =>
    `${name} ${gzipSync(withNamedExports(source, parts), { level: 9 }).toString("base64")}`
  );
  const draft = join(scratch, "packed.js");
  Deno.writeTextFileSync(
    draft,
    `${loader}\nawait runPacked(modulesIn(() => {/*\n${lines.join("\n")}\n*/}));\n`,
  );
  Deno.renameSync(draft, BUNDLE);
  console.log(BUNDLE);
});
