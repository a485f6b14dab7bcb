/** Imports run one way. docs/architecture.md says what each layer is for. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { filesIn } from "./fixtures/samples.ts";
import { ROOT } from "./support/process.ts";

const LAYERS = [
  ["base", "protocol", "decode", "tracking", "health"],
  ["runtime", "spool", "state", "objects", "transport", "http"],
  [
    "feeds",
    "recordings",
    "simulator",
    "tables",
    "archive",
    "reference",
    "alerts",
    "rules",
    "history",
    "statistics",
  ],
  ["bus", "fleet", "console"],
  ["receiver", "processor", "archiver", "import", "relay", "agent"],
  ["doctor", "deploy", "release"],
  ["roles"],
];

const layerOf = (folder) => LAYERS.findIndex((folders) => folders.includes(folder));
const folderOf = (path) => path.split("/")[path.startsWith("lib/") ? 1 : 0];

const sources = new Map(
  ["lib", "roles", "web", "tests"].flatMap((top) => filesIn(join(ROOT, top)).map((name) => join(top, name)))
    .concat("main.ts", "install.ts").filter((path) => /\.tsx?$/.test(path))
    .map((path) => [path, Deno.readTextFileSync(join(ROOT, path))]),
);

/** A released module that has moved leaves one line behind, for programs that import it. */
const isForwarding = (path) => /^export \* from "[^"]+";\n$/.test(sources.get(path) ?? "");

/** Every import of one of the project's files by another: static or dynamic, of values or of types. */
const imports = [...sources].flatMap(([from, text]) =>
  [...text.matchAll(/\b(?:from|import)[ (]\s*"(\.[^"]+)"/g)]
    .map(([, specifier]) => ({ from, to: join(dirname(from), specifier) }))
).filter(({ from, to }) => sources.has(to) && !isForwarding(from));

const inProduct = imports.filter(({ from }) => /^(lib|roles)\//.test(from));
const describe = ({ from, to }) => `${from} imports ${to}`;

/** The folders that are left after removing, again and again, those that import no other. */
function foldersInCircles(edges) {
  const importers = new Set(edges.map(([from]) => from));
  const left = edges.filter(([, to]) => importers.has(to));
  return left.length === edges.length ? [...importers].sort() : foldersInCircles(left);
}

Deno.test("every folder in lib has a layer", () => {
  const folders = [...Deno.readDirSync(join(ROOT, "lib"))].map(({ name }) => name);
  assert.deepEqual([...folders, "roles"].sort(), LAYERS.flat().sort());
});

Deno.test("a folder imports only from its own layer and those before it", () => {
  assert(inProduct.length > 1_000);
  const upwards = inProduct.filter(({ from, to }) =>
    layerOf(folderOf(to)) < 0 || layerOf(folderOf(to)) > layerOf(folderOf(from))
  );
  assert.deepEqual(upwards.map(describe), []);
});

Deno.test("no folders import each other in a circle", () => {
  assert.deepEqual(foldersInCircles([["a", "b"], ["b", "a"], ["b", "c"]]), ["a", "b"]);
  const edges = inProduct.map(({ from, to }) => [folderOf(from), folderOf(to)]).filter(([a, b]) => a !== b);
  assert.deepEqual(foldersInCircles(edges), []);
});

Deno.test("the first layer has no I/O and no clock", () => {
  const impure =
    /\bDeno\.|\bDate\.now|new Date\(\)|\bperformance\.|\bset(Timeout|Interval)\b|"node:(?!crypto"|zlib")/;
  const offenders = [...sources].filter(([path, text]) => layerOf(folderOf(path)) === 0 && impure.test(text));
  assert.deepEqual(offenders.map(([path]) => path), []);
});

Deno.test("nothing in the project imports a forwarding file", () => {
  assert.deepEqual(imports.filter(({ to }) => isForwarding(to)).map(describe), []);
});
