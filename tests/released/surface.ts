/** Everything that a program can use of a checkout, as lists of names under headings. */
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { SETTINGS } from "../../lib/runtime/settings/table.ts";
import { COMMANDS } from "../../main.ts";
import { filesIn } from "../fixtures/samples.ts";
import { runProgram } from "../support/child.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, startRole } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import released from "./surface.json" with { type: "json" };

export type Surface = Record<string, string[]>;

const ROLES = ["start", "receiver", "processor", "archiver", "agent", "relay", "store", "bridge"];

async function commandLines(): Promise<Surface> {
  const { tasks } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  const surface: Surface = {
    commands: Object.keys(COMMANDS),
    tasks: Object.keys(tasks),
    // Every command takes every setting as a flag.
    settings: Object.keys(SETTINGS),
  };
  for (const [name, [, load]] of Object.entries(COMMANDS)) {
    const command = new Command();
    (await load()).command.configure?.(command);
    surface[`flags of ${name}`] = [
      ...command.registeredArguments.map((_, index) => `argument ${index + 1}`),
      ...command.options.flatMap(({ short, long }) => [short, long].filter(Boolean)),
    ];
  }
  return surface;
}

/** A role serves its routes while its servers are away, so the roles are given ports on which nothing listens. */
async function routes(): Promise<Surface> {
  const surface: Surface = {};
  for (const name of ROLES) {
    await using role = await startRole(name, {
      RABBITMQ_URL: name === "start" ? undefined : `amqp://127.0.0.1:${freePort()}`,
      RELAY_URLS: ["store", "bridge"].includes(name) ? `http://127.0.0.1:${freePort()}` : undefined,
      MESSAGE_PROCESSOR_ID: 1,
      SKYFOLLOWER_ROOT: tempFolder(),
    });
    const { paths } = await role.json("/api/openapi.json");
    surface[`routes of ${name}`] = Object.entries(paths).flatMap(([path, operations]) =>
      Object.entries(operations).flatMap(([method, { parameters = [] }]) => {
        const route = `${method.toUpperCase()} ${path}`;
        return [
          route,
          ...parameters.filter((one) => one.in === "query").map((one) => `${route}?${one.name}`),
        ];
      })
    );
  }
  return surface;
}

/** Each module's exported names, types included, with the public members of its classes and interfaces. */
async function exportedNames(): Promise<Surface> {
  const modules = ["lib", "roles"].flatMap((top) => filesIn(join(ROOT, top)).map((name) => join(top, name)))
    .filter((path) => path.endsWith(".ts")).concat("main.ts", "install.ts");
  const { nodes } = JSON.parse(
    await runProgram(Deno.execPath(), ["doc", "--json", ...modules], { cwd: ROOT }),
  );
  const membersOf = ({ kind, def, reference_def }, name) => {
    if (kind !== "reference") {
      const parents = Object.values(nodes).flatMap(({ symbols = [] }) => symbols).filter((symbol) =>
        symbol.name === def?.extends
      );
      const inherited = parents.flatMap(({ declarations }) =>
        declarations.flatMap((one) => membersOf(one, def.extends))
      );
      return [...inherited, ...def?.methods ?? [], ...def?.properties ?? []];
    }
    const { filename } = (reference_def ?? def).target;
    const original = nodes[filename]?.symbols.find((symbol) => symbol.name === name);
    return original?.declarations.flatMap((declaration) => membersOf(declaration, name)) ?? [];
  };
  return Object.fromEntries(
    Object.entries(nodes).map(([url, { symbols = [] }]) => [
      relative(ROOT, fileURLToPath(url)),
      symbols.flatMap(({ name, declarations }) =>
        declarations.filter(({ declarationKind }) => declarationKind !== "private").flatMap((declaration) => [
          name,
          ...membersOf(declaration, name).filter(({ accessibility }) => accessibility !== "private")
            .map((member) => `${name}.${member.name}`),
        ])
      ),
    ]),
  );
}

export async function describeSurface(): Promise<Surface> {
  const surface = { ...await commandLines(), ...await routes(), ...await exportedNames() };
  return Object.fromEntries(
    Object.keys(surface).sort().map((heading) => [heading, [...new Set(surface[heading])].sort()]),
  );
}

/** The headings and names of `released` that `present` lacks. */
export function missingFrom(present: Surface, released: Surface): string[] {
  return Object.entries(released).flatMap(([heading, names]) =>
    heading in present
      ? names.filter((name) => !present[heading].includes(name)).map((name) => `${heading}: ${name}`)
      : [heading]
  );
}

if (import.meta.main) {
  // Modules and exported names that came after version 0.1.0 are internal, so a release adds none to the record.
  const recorded = Object.entries(await describeSurface()).flatMap(([heading, names]) =>
    heading.endsWith(".ts") ? heading in released ? [[heading, released[heading]]] : [] : [[heading, names]]
  );
  console.log(JSON.stringify(Object.fromEntries(recorded)));
  Deno.exit(0);
}
