import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const WEB = import.meta.dirname!;
const ROOT = join(WEB, "..");
const DIST = join(ROOT, "dist");
const MODULES = ["atlas.js", "console.js"];

type Files = Map<string, Uint8Array>;

/** The base map is nine tenths of the whole, and a role should hold it only once someone opens a map. */
function moduleOf(file: string): string {
  return file.startsWith("countries-") ? "atlas.js" : "console.js";
}

function hashOf(parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex").slice(0, 12);
}

/** Every file of web/, and every file elsewhere that they import, however indirectly. */
function sources(): string[] {
  const entries = readdirSync(WEB, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile()
  );
  const paths = new Set([
    join(ROOT, "deno.json"),
    ...entries.map((entry) => join(entry.parentPath, entry.name)),
  ]);
  for (const path of paths) {
    for (const [, relative] of Deno.readTextFileSync(path).matchAll(/^(?!import type).*from "(\.[^"]+)"/gm)) {
      paths.add(join(path, "..", relative));
    }
  }
  return [...paths].sort();
}

async function bundle(folder: string): Promise<Files> {
  const flags = ["--quiet", "--platform=browser", "--minify", "--code-splitting", `--outdir=${folder}`];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", ...flags, join(WEB, "main.tsx")],
    cwd: ROOT,
  }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr).trim());
  return new Map(readdirSync(folder).map((name) => [name, Deno.readFileSync(join(folder, name))]));
}

/** Adds the page, the styles and the icon, and gives what the page links to a name that follows its content. */
function addPage(files: Files): void {
  const styles = readdirSync(join(WEB, "styles")).sort();
  const linked: Files = new Map([
    ["main.js", files.get("main.js")!],
    ["styles.css", Buffer.concat(styles.map((name) => Deno.readFileSync(join(WEB, "styles", name))))],
    ["icon.svg", Deno.readFileSync(join(WEB, "icon.svg"))],
  ]);
  files.delete("main.js");
  let page = Deno.readTextFileSync(join(WEB, "index.html"));
  for (const [name, bytes] of linked) {
    const hashed = name.replace(".", `-${hashOf([bytes])}.`);
    files.set(hashed, bytes);
    page = page.replace(`assets/${name}`, `assets/${hashed}`);
  }
  files.set("index.html", Buffer.from(page));
}

/** Writes the modules that lib/http/assets.ts serves from, unless they are up to date. */
async function build(): Promise<void> {
  const stamp = `// Built by web/build.ts from sources ${
    hashOf(sources().map((path) => Deno.readFileSync(path)))
  }\n`;
  const isCurrent = (path: string): boolean =>
    existsSync(path) && Deno.readTextFileSync(path).startsWith(stamp);
  if (MODULES.every((module) => isCurrent(join(DIST, module)))) return;
  Deno.mkdirSync(DIST, { recursive: true });
  // Roles that start together build together: each works in a folder of its own, and renames the results.
  const folder = Deno.makeTempDirSync({ dir: DIST, prefix: "build-" });
  try {
    const files = await bundle(folder);
    addPage(files);
    for (const module of MODULES) {
      const packed = [...files].filter(([name]) => moduleOf(name) === module)
        .map(([name, bytes]) => [name, gzipSync(bytes, { level: 9 }).toString("base64")]);
      Deno.writeTextFileSync(
        join(folder, module),
        `${stamp}export default ${JSON.stringify(Object.fromEntries(packed))};\n`,
      );
      Deno.renameSync(join(folder, module), join(DIST, module));
    }
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

try {
  await build();
} catch (error) {
  console.error(`error: the console could not be built: ${error instanceof Error ? error.message : error}`);
  Deno.exit(1);
}
