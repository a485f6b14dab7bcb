import { Compactor, limitsOf } from "../../lib/archiver/compaction/compactor.ts";
import { whenFree } from "../../lib/archiver/compaction/lease.ts";
import { pacer } from "../../lib/archiver/compaction/pacing.ts";
import { bytesOf, rehearse } from "../../lib/archiver/compaction/plan.ts";
import { describeOutcome, describeSizes, describeUnmetLimit } from "../../lib/archiver/compaction/words.ts";
import { Failure, UsageError } from "../../lib/base/errors.ts";
import { sumOf } from "../../lib/protocol/extremes.ts";
import { amount } from "../../lib/protocol/phrases.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { settingsNamed } from "../../lib/runtime/settings/table.ts";
import { flightTtlSeconds } from "../../lib/state/flight_ttl.ts";
import { mayHaveArchive, openArchive, sayNoArchive } from "./open_archive.ts";
import { NO_ROOM } from "../../lib/archiver/compaction/disk.ts";

const NOTHING_TO_DO =
  "nothing to do: a day gets its tables once it is two days old, and files that were copied in " +
  "need `skyfollower reindex` first";

export const command: CommandSpec<{ dryRun?: boolean; verify?: boolean; salvage?: boolean }> = {
  usesSavedSettings: true,
  configure: (command) =>
    command.option("--dry-run", "Say what would be written and removed, and change nothing in the archive")
      .option("--verify", "Also read every table in full, and write a damaged day again from its records")
      .option(
        "--salvage",
        "As --verify, and give up damaged rows that no record has",
      ),
  settings: settingsNamed("DATA_DIR", "ARCHIVE_", "S3_", "AWS_", "REDIS_"),
  async run({ options: { dryRun, verify, salvage }, settings }): Promise<void> {
    if (dryRun && (verify || salvage)) {
      throw new UsageError("--dry-run cannot be combined with --verify or --salvage");
    }
    const dataDir = dataDirOf(settings);
    if (!mayHaveArchive(settings)) return sayNoArchive(settings);
    await using stack = new AsyncDisposableStack();
    const progress = new Progress();
    const parts = await openArchive("compact", settings, { stack, progress, onlyLooks: dryRun });
    const rest = pacer(0);
    const problems = new Set<string>();
    const onProblem = (problem: string): void => {
      if (!problems.has(problem)) progress.finish(problem);
      problems.add(problem);
    };
    let stepCount = 0;
    const compactor: Compactor = new Compactor({
      ...parts,
      files: parts.objects.files!,
      dataDir,
      limits: limitsOf(settings),
      ttlSeconds: await flightTtlSeconds(settings, parts.state),
      isInRole: false,
      salvages: salvage,
      async pause(): Promise<void> {
        if (await rest()) progress.update(() => compactor.workingOn ?? "looking over the archive");
      },
      onOutcome(outcome): void {
        stepCount++;
        progress.clear();
        print(`${describeOutcome(outcome)}\n`);
      },
      onProblem,
    });
    await compactor.survey(() => true);
    progress.clear();
    if (dryRun) return printRehearsal(compactor);

    const sayWaiting = (reason: string): void => progress.once(`${reason}; waiting`);
    if (verify || salvage) {
      const soundCount = await whenFree(parts.state, () => compactor.verify(), sayWaiting);
      progress.clear();
      print(`read the tables of ${amount(soundCount, "days")} in full, and they are sound\n`);
    }
    await whenFree(parts.state, () => compactor.run(), sayWaiting);
    progress.clear();
    compactor.problems.forEach(onProblem);
    if (stepCount === 0 && problems.size === 0) print(`${NOTHING_TO_DO}\n`);
    print(`the archive holds ${describeSizes(compactor.ledger.days)}\n`);
    if (compactor.unmetLimit) progress.finish(compactor.unmetLimit);
    if (problems.size > 0) {
      throw new Failure(`compaction met ${amount(problems.size, "problems")}, named above`);
    }
  },
};

function printRehearsal({ ledger, circumstances }: Compactor): void {
  const { outcomes, days } = rehearse(ledger.days, circumstances);
  for (const outcome of outcomes) print(`${describeOutcome(outcome, true)}\n`);
  if (outcomes.length === 0) print(`${NOTHING_TO_DO}\n`);
  print(`the archive holds ${describeSizes(ledger.days)}\n`);
  if (outcomes.length > 0) print(`the archive would then hold about ${describeSizes(days)}\n`);
  if (outcomes.some(({ lacksRoom }) => lacksRoom)) console.error("%s", `this would fail, since ${NO_ROOM}`);
  for (const fault of ledger.faults.values()) console.error("%s", fault);
  const maxBytes = circumstances.limits.max_bytes ?? Infinity;
  if (sumOf(days, bytesOf) > maxBytes) console.error("%s", describeUnmetLimit(maxBytes));
}
