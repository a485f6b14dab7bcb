import { type IndexedParts, indexedPartsOf } from "../../lib/archive/record_rows.ts";
import { describeTotals, mendIndex } from "../../lib/archive/reindex.ts";
import { Failure } from "../../lib/base/errors.ts";
import { SecondThread } from "../../lib/import/second_thread/second_thread.ts";
import { openObjectStore } from "../../lib/objects/open.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { settingsNamed } from "../../lib/runtime/settings/table.ts";

/** Fewer records are decoded before a second thread has paid for its start. */
const SECOND_THREAD_FROM_RECORDS = 200;

export const command: CommandSpec<{ fromStart?: boolean }> = {
  configure: (command) =>
    command.option("--from-start", "Read every object, even those that an earlier run or the tables cover"),
  settings: settingsNamed("DATA_DIR", "S3_", "AWS_"),
  async run({ options, settings }): Promise<void> {
    const dataDir = dataDirOf(settings);
    const progress = new Progress();
    const objects = await openObjectStore(settings, dataDir);
    let thread: SecondThread | undefined;
    let decodedCount = 0;
    function decode(object: Uint8Array): Promise<IndexedParts> | IndexedParts {
      const isWorthAThread = ++decodedCount > SECOND_THREAD_FROM_RECORDS && navigator.hardwareConcurrency > 1;
      if (isWorthAThread) thread ??= new SecondThread(settings.LOG_LEVEL);
      return thread?.decode(object) ?? indexedPartsOf(object);
    }
    try {
      const totals = await mendIndex(dataDir, objects, {
        fromStart: options.fromStart,
        decode,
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
      thread?.[Symbol.dispose]();
      objects.close();
    }
  },
};
