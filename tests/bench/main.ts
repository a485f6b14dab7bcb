import { Argument, Command } from "commander";
import { messageOf } from "../../lib/base/errors.ts";
import { print } from "../../lib/runtime/output.ts";
import type { Figure, Measure } from "./measure.ts";
import { aggregator, aggregatorFleet, aggregatorLarge } from "./measures/aggregator.ts";
import { announce } from "./measures/announce.ts";
import { archiving, reindexing } from "./measures/bucket.ts";
import { compactReal, compactSimulated } from "./measures/compact.ts";
import { drain } from "./measures/drain.ts";
import { fullStation } from "./measures/full_station.ts";
import { importing, importingLong, importingReal, importingRealLong } from "./measures/import.ts";
import { latency } from "./measures/latency.ts";
import { panning } from "./measures/panning.ts";
import { reference, referenceFleet } from "./measures/reference.ts";
import { relay } from "./measures/relay.ts";
import { release } from "./measures/release.ts";
import { restart } from "./measures/restart.ts";
import { rules } from "./measures/rules.ts";
import { scale } from "./measures/scale.ts";
import { search } from "./measures/search.ts";
import { station, stationWear } from "./measures/station.ts";
import { traces } from "./measures/traces.ts";
import { describeMachine, formatTable, type Result, summarise } from "./report.ts";
import { Servers } from "./rig/servers.ts";

/** Those that need no server come first, so that they have the machine to themselves. */
const MEASURES: Record<string, Measure> = {
  import: importing,
  "import-real": importingReal,
  "import-long": importingLong,
  "import-real-long": importingRealLong,
  traces,
  release,
  scale,
  rules,
  announce,
  panning,
  search,
  compact: compactSimulated,
  "compact-real": compactReal,
  reference,
  aggregator,
  "aggregator-large": aggregatorLarge,
  "aggregator-fleet": aggregatorFleet,
  "reference-fleet": referenceFleet,
  archiver: archiving,
  reindex: reindexing,
  drain,
  station,
  "station-wear": stationWear,
  "station-full": fullStation,
  latency,
  restart,
  relay,
};

function parseCommandLine(): { names: string[]; quick: boolean; runs: number; json?: string } {
  const list = Object.entries(MEASURES)
    .map(([name, { summary, extra }]) =>
      `  ${name.padEnd(17)} ${summary}${extra ? " (only when named)" : ""}`
    );
  const command = new Command("deno task bench")
    .description("Measures SkyFollower on loopback, with seeded traffic and real servers.")
    .addArgument(new Argument("[measure...]", "Default: all").choices(Object.keys(MEASURES)))
    .option("--quick", "Small sizes and one run: shows that the measures work, and judges nothing")
    .option("--runs <count>", "How many runs each median is of (default: 3)")
    .option("--json <file>", "Also write every run's figures to a file")
    .addHelpText("after", `\nMeasures:\n${list.join("\n")}`)
    .parse(Deno.args, { from: "user" });
  const { quick = false, runs = quick ? 1 : 3, json } = command.opts();
  if (!/^[1-9]\d?$/.test(String(runs))) command.error("error: --runs must be a whole number from 1 to 99");
  if (Deno.build.os !== "linux") command.error("error: the benchmark reads /proc, so it needs Linux");
  const all = Object.keys(MEASURES).filter((name) => !MEASURES[name].extra);
  return { names: command.args.length > 0 ? command.args : all, quick, runs: Number(runs), json };
}

async function take(measure: Measure, quick: boolean, runs: number, servers: Servers): Promise<Result[]> {
  await using cleanup = new AsyncDisposableStack();
  const run = await measure.prepare({ quick, servers, cleanup });
  const figures: Figure[][] = [];
  while (figures.length < runs) figures.push(await run());
  return summarise(figures);
}

/** A missed target is a finding. Only work that was not done makes the exit code 1. */
async function main(): Promise<number> {
  const { names, quick, runs, json } = parseCommandLine();
  const machine = describeMachine();
  print(
    `${machine}\n${
      quick ? "Quick mode: these are not the real sizes. " : ""
    }Runs of each measure: ${runs}.\n`,
  );
  await using servers = new Servers();
  const results: Record<string, Result[]> = {};
  const failures: Record<string, string> = {};
  for (const name of names) {
    print(`\n## ${name}: ${MEASURES[name].summary}\n\n`);
    const beganMs = performance.now();
    try {
      results[name] = await take(MEASURES[name], quick, runs, servers);
      print(formatTable(results[name], !quick));
    } catch (error) {
      failures[name] = messageOf(error);
      print(`FAILED: ${error instanceof Error ? error.stack : error}\n`);
    }
    print(`\nTook ${Math.round((performance.now() - beganMs) / 1000)} s.\n`);
  }
  if (json) {
    Deno.writeTextFileSync(json, `${JSON.stringify({ machine, quick, results, failures }, null, 2)}\n`);
  }
  const missed = Object.keys(results).filter((name) => results[name].some(({ met }) => met === false));
  if (!quick) print(`\nMeasures with a missed target: ${missed.join(", ") || "none"}.\n`);
  const failed = Object.keys(failures);
  if (failed.length > 0) print(`Failed: ${failed.join(", ")}.\n`);
  return failed.length > 0 ? 1 : 0;
}

// Exiting runs the clean-up that ends every child and removes every folder.
for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, () => Deno.exit(1));
Deno.exit(await main());
