/** `deno task bundle`: the whole program, with the console and the installer's templates, as one file. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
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

/** A thread cannot see the packed parts, so the address that it starts from holds its code. */
async function threadAsUrl(scratch: string): Promise<string> {
  // `require` insists on a folder to start from, although the bundled code asks it only for Node's own modules.
  const code = Deno.readTextFileSync(await bundleThread(scratch))
    .replace("createRequire(import.meta.url)", 'createRequire("/")');
  return `data:text/javascript;base64,${new TextEncoder().encode(code).toBase64()}`;
}

await release(async (scratch) => {
  await bundleMain(["--code-splitting", `--outdir=${scratch}`]);
  const parts = new Map(
    readdirSync(scratch).sort().map((name) => [name, Deno.readTextFileSync(join(scratch, name))]),
  );
  // The loader is the main module now, and main.js must still run.
  parts.set("main.js", parts.get("main.js")!.replace("import.meta.main", "true"));
  const threadUrl = await threadAsUrl(scratch);
  for (const [name, source] of parts) {
    parts.set(name, source.replace(`import.meta.resolve("./${THREAD_MAIN}")`, `"${threadUrl}"`));
  }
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
