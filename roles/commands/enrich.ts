import { FILTER_FIELDS, isInOrder } from "../../lib/archive/filters.ts";
import { pacer } from "../../lib/archiver/compaction/pacing.ts";
import { describeEnrichment, Enricher, type EnrichTotals } from "../../lib/archiver/enrich/enricher.ts";
import { Failure, UsageError } from "../../lib/base/errors.ts";
import { readDatasets } from "../../lib/reference/datasets.ts";
import { applyNewData } from "../../lib/reference/news.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading } from "../../lib/runtime/flags.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";
import { whileStoppable } from "../../lib/runtime/signals.ts";
import { mayHaveArchive, openArchive, sayNoArchive } from "./open_archive.ts";

/** The flights to enrich, by times in microseconds since 1970. */
interface Span {
  from?: number;
  to?: number;
}

async function enrichArchive(settings: Settings, { from, to }: Span = {}): Promise<EnrichTotals> {
  await using stack = new AsyncDisposableStack();
  const progress = new Progress();
  const parts = await openArchive("enrich", settings, { stack, progress });
  if ((await readDatasets(parts.state)).length === 0) {
    throw new Failure("no reference data is loaded: see `skyfollower load --help`");
  }
  const rest = pacer(0);
  const stopped = new Failure("stopped; `enrich` does the rest, and after a load so does `start`");
  const totals = await whileStoppable(stopped, async (signal) => {
    const enricher: Enricher = new Enricher({
      ...parts,
      dataDir: dataDirOf(settings),
      async pause(): Promise<void> {
        if (await rest()) {
          progress.update(() => `${enricher.workingOn}: so far, ${describeEnrichment(enricher.totals)}`);
        }
        signal.throwIfAborted();
      },
      onWait(reason: string): void {
        signal.throwIfAborted();
        progress.once(`${reason}; waiting for a turn`);
      },
      onProblem: (problem) => progress.finish(problem),
    });
    const run = (): Promise<EnrichTotals> => enricher.run(from, to);
    // Only a run over the whole archive spares the archiver its own run after a load.
    if (from !== undefined || to !== undefined) return await run();
    return await applyNewData(parts.state, run) ?? await run();
  });
  progress.clear();
  return totals;
}

/** Enriches the archive after `load`. A failure is only a warning, since the load itself has succeeded. */
export async function enrichAfterLoad(settings: Settings): Promise<void> {
  const outcome = await enrichArchive(settings).then(describeEnrichment, (error) => {
    if (!(error instanceof Failure)) throw error;
    return `warning: the archived flights do not have the new data yet: ${error.message}`;
  });
  console.error("%s", outcome);
}

export const command: CommandSpec<Span> = {
  usesSavedSettings: true,
  configure: (command) =>
    command.option(
      "--from <time>",
      "Only flights from this day or time on, in UTC",
      reading(FILTER_FIELDS.from),
    )
      .option(
        "--to <time>",
        "Only flights up to the end of this day, or up to this time",
        reading(FILTER_FIELDS.to),
      ),
  settings: settingsNamed("DATA_DIR", "S3_", "AWS_", "REDIS_"),
  async run({ options, settings }): Promise<void> {
    if (!isInOrder(options)) throw new UsageError("--from must not be later than --to");
    if (!mayHaveArchive(settings)) return sayNoArchive(settings);
    const totals = await enrichArchive(settings, options);
    print(`${describeEnrichment(totals)}\n`);
    if (totals.unreadable > 0) throw new Failure("the flights named above could not be read");
  },
};
