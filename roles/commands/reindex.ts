import { describeTotals, mendIndex } from "../../lib/archive/reindex.ts";
import { Failure } from "../../lib/base/errors.ts";
import { openObjectStore } from "../../lib/objects/open.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { settingsNamed } from "../../lib/runtime/settings/table.ts";

export const command: CommandSpec<{ fromStart?: boolean }> = {
  configure: (command) =>
    command.option("--from-start", "Read every object, even those that an earlier run or the tables cover"),
  settings: settingsNamed("DATA_DIR", "S3_", "AWS_"),
  async run({ options, settings }): Promise<void> {
    const dataDir = dataDirOf(settings);
    const progress = new Progress();
    const objects = await openObjectStore(settings, dataDir);
    try {
      const totals = await mendIndex(dataDir, objects, {
        fromStart: options.fromStart,
        onResume: (key) => progress.finish(`going on after ${key}, where an earlier run stopped`),
        onMoved: (keptAs) => progress.finish(`the index is damaged, and was kept as ${keptAs}`),
        onProgress: ({ read }) => progress.update(() => `${read} flights read`),
        onUnreadable: (key, reason) => progress.finish(`cannot read ${key}: ${reason}`),
      });
      progress.finish(`read ${objects.location}`);
      print(`${describeTotals(totals)}\n`);
      if (totals.unreadable > 0) {
        throw new Failure("the objects named above are unreadable, and were left as they are");
      }
    } finally {
      objects.close();
    }
  },
};
