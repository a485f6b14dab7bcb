import { indexPath } from "../../lib/archive/flight_index.ts";
import { Failure, UsageError } from "../../lib/base/errors.ts";
import {
  readDatasets,
  REFERENCE_KINDS,
  type ReferenceKind,
  shownLocation,
} from "../../lib/reference/datasets.ts";
import { readSmallFile } from "../../lib/reference/input.ts";
import { datasetName, describeLoad, loadReference, removeReference } from "../../lib/reference/load.ts";
import { SOURCE_URLS, usualUrl } from "../../lib/reference/sources.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";
import { hasRedis, openSharedState } from "../../lib/state/open.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import { exists } from "../../lib/runtime/files.ts";
import { whileStoppable } from "../../lib/runtime/signals.ts";
import { mayHaveArchive } from "./open_archive.ts";

const ALL_KINDS = ["rules", "areas", ...REFERENCE_KINDS] as const;
const MAX_RULES_BYTES = 32 * 1024 * 1024;
const MAX_SKIPS_SHOWN = 20;

interface Options {
  download?: string | true;
  mirror?: string;
  name?: string;
  remove?: string;
  replace?: boolean;
}

type Work = (state: SharedState, dataDir: string) => Promise<void>;

const SOURCES_HELP = REFERENCE_KINDS.flatMap((kind) =>
  Object.entries(SOURCE_URLS[kind]).map(([source, url]) => `  ${kind.padEnd(10)} ${source.padEnd(15)} ${url}`)
).join("\n");

export const command: CommandSpec<Options> = {
  settings: settingsNamed("DATA_DIR", "REDIS_"),
  configure(command): void {
    command.argument("<kind>", ALL_KINDS.join(", "))
      .argument("[path...]", "A file, folder, zip or tar archive, or URL; - is standard input")
      .option("--download [source]", "Fetch it from the internet, at a source's usual URL")
      .option("--mirror <url>", "With --download: fetch <url>/<usual host>/<usual path> instead")
      .option("--name <name>", "Name the watch list, or keep other data beside that of its source")
      .option("--remove <name>", "Remove a watch list, or the data of a source")
      .option("--replace", "Also remove the rules or areas that the file lacks")
      .addHelpText("after", `\nSources for --download; the first of a kind is its default:\n${SOURCES_HELP}`);
  },
  async run({ args: [typedKind, ...paths], options, settings }): Promise<void> {
    const kind = ALL_KINDS.find((kind) => kind === typedKind.toLowerCase());
    if (!kind) throw new UsageError(`the kind must be one of ${ALL_KINDS.join(", ")}, not "${typedKind}"`);
    if (options.mirror && !options.download) throw new UsageError("--mirror goes with --download");
    const work = kind === "rules" || kind === "areas"
      ? rulesWork(kind, paths, options, settings)
      : referenceWork(kind, paths, options);
    const dataDir = dataDirOf(settings);
    const state = await openSharedState(settings, dataDir);
    try {
      const { name, available, detail } = state.health.status();
      if (!available) throw new Failure(`${name} is unavailable: ${detail}`);
      await work(state, dataDir);
    } finally {
      await state.close();
    }
    // New reference data is applied to the archived flights. In a fleet the archiver does that, since it alone has the
    // index.
    const isNewData = kind !== "rules" && kind !== "areas" && options.remove === undefined;
    const hasArchive = exists(indexPath(dataDir)) && mayHaveArchive(settings);
    if (isNewData && !hasRedis(settings) && hasArchive) {
      await (await import("./enrich.ts")).enrichAfterLoad(settings);
    }
  },
};

function rulesWork(
  kind: "rules" | "areas",
  paths: string[],
  { download, name, remove, replace }: Options,
  settings: Settings,
): Work {
  if (download ?? name ?? remove) {
    throw new UsageError(`--download, --name and --remove do not apply to ${kind}`);
  }
  if (paths.length !== 1) throw new UsageError(`name one file of ${kind}`);
  return async (state, dataDir) => {
    const { describeImport, loadRulesFile } = await import("../../lib/rules/import.ts");
    const destinations = (await import("../../lib/rules/set_destinations.ts")).destinationsSetIn(settings);
    const bytes = await readSmallFile(paths[0], MAX_RULES_BYTES);
    const result = await loadRulesFile(kind, bytes, shownLocation(paths[0]), state, {
      replace,
      dataDir,
      destinations,
    });
    for (const warning of result.warnings) console.error("%s", `warning: ${warning}`);
    print(`${describeImport(kind, result)}\n`);
  };
}

function referenceWork(kind: ReferenceKind, paths: string[], options: Options): Work {
  const { download, mirror, name, remove, replace } = options;
  if (replace) {
    throw new UsageError(
      "--replace is for rules and areas: reference data always replaces that of its source",
    );
  }
  if ([paths[0], download, remove].filter((way) => way !== undefined).length !== 1) {
    throw new UsageError("give either a path or URL, or --download for the usual source, or --remove");
  }
  if (remove !== undefined) {
    return async (state) => {
      await removeReference(state, kind, remove.toLowerCase());
      print(`removed ${kind} (${remove.toLowerCase()})\n`);
    };
  }
  const request = {
    kind,
    locations: download === undefined
      ? paths
      : [usualUrl(kind, download === true ? undefined : download, mirror)],
    name: name === undefined ? undefined : datasetName(name),
  };
  return async (state) => {
    const progress = new Progress();
    let [skipped, flawed] = [0, 0];
    const result = await whileStoppable(
      new Failure("stopped, after the data had been loaded"),
      (signal) =>
        loadReference(state, {
          ...request,
          signal,
          onProgress: (rows) => progress.update(() => `${rows} rows read`),
          onSkipped(report: string): void {
            if (++skipped <= MAX_SKIPS_SHOWN) progress.finish(`skipped ${report}`);
          },
          onFlawed(report: string): void {
            if (++flawed <= MAX_SKIPS_SHOWN) progress.finish(`warning: ${report}`);
          },
        }),
    );
    if (flawed > MAX_SKIPS_SHOWN) {
      progress.finish(`warning: ${flawed - MAX_SKIPS_SHOWN} more rows like those`);
    }
    const unshown = skipped > MAX_SKIPS_SHOWN ? `, and skipped ${skipped - MAX_SKIPS_SHOWN} more rows` : "";
    progress.finish(`read ${request.locations.map(shownLocation).join(", ")}${unshown}`);
    print(`${describeLoad(result)}\n`);
    if (kind === "routes" && !(await readDatasets(state)).some((dataset) => dataset.kind === "airports")) {
      console.error("routes are used once airports are loaded too: see `skyfollower load --help`");
    }
  };
}
