import { join } from "node:path";
import { FlightIndex } from "../../lib/archive/flight_index.ts";
import { Archiver } from "../../lib/archiver/archiver.ts";
import { StitchPointers } from "../../lib/archiver/pointers.ts";
import { Importer } from "../../lib/import/importer.ts";
import { counted, describeReasons } from "../../lib/import/tally.ts";
import { openObjectStore } from "../../lib/objects/open.ts";
import { FlightStore } from "../../lib/processor/flight_store.ts";
import { Processor } from "../../lib/processor/processor.ts";
import { openRecording, type Recording } from "../../lib/recordings/recording.ts";
import { openEnrichment } from "../../lib/reference/for_import.ts";
import { openRules } from "../../lib/rules/for_import.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, time } from "../../lib/runtime/flags.ts";
import { log } from "../../lib/runtime/log.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf, nodeNameOf, receiverNameOf, stationOf } from "../../lib/runtime/settings/load.ts";
import { type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";
import { flightTtlSeconds } from "../../lib/state/flight_ttl.ts";
import { openSharedState } from "../../lib/state/open.ts";

export const command: CommandSpec<{ start?: number }> = {
  configure: (command) =>
    command.argument("<file...>", "Recordings in any format, oldest first; - is standard input")
      .option("--start <time>", "When a recording without wall-clock times starts", reading(time)),
  settings: settingsNamed("DATA_DIR", "RECEIVER_NAME", "LATITUDE", "LONGITUDE", "FLIGHT_", "S3_", "AWS_"),
  async run({ args: paths, options, settings }): Promise<void> {
    // All are opened first, so that a wrong name or format is found before anything is written.
    const recordings: Recording[] = [];
    for (const path of paths) {
      recordings.push(await openRecording(path, { startUs: options.start, needsTimes: true }));
    }
    const unanchored = recordings.filter(({ timing }) => timing !== "recorded").length;
    if (options.start !== undefined && unanchored > 1) {
      log.warn(
        `${unanchored} recordings all begin at --start; if they follow each other, import them one by one`,
      );
    }
    await using stack = new AsyncDisposableStack();
    const importer = await openImporter(settings, stack);

    const progress = new Progress();
    for (const [index, recording] of recordings.entries()) {
      const name = paths[index];
      if (recording.note) log.info(`${name}: ${recording.note}`);
      const describe = (): string => {
        const { bytesRead, totalBytes } = recording;
        const share = totalBytes ? `${Math.floor(100 * bytesRead / totalBytes)}%, ` : "";
        return `${name}: ${share}${counted(importer.frames.received, "frame")} so far`;
      };
      await importer.read(recording, name, () => progress.update(describe));
      progress.finish(describe());
    }
    await importer.finish();
    print(describeResult(importer));
  },
};

async function openImporter(settings: Settings, stack: AsyncDisposableStack): Promise<Importer> {
  const dataDir = dataDirOf(settings);
  const closed = <Part extends { close(): Promise<void> | void }>(part: Part): Part =>
    stack.adopt(part, () => part.close());
  const objects = closed(await openObjectStore(settings, dataDir));
  await objects.check();
  const state = closed(await openSharedState(settings, dataDir));
  // After a power cut, the same import puts back what the index has lost.
  const index = closed(new FlightIndex(dataDir, { durable: false }));
  const ttlSeconds = await flightTtlSeconds(settings, state);
  // A recording can be read again, so its flights in progress need no lasting place. The open files outlive
  // their names, and so nothing is left behind however the command ends.
  const scratch = Deno.makeTempDirSync({ prefix: "skyfollower-import-" });
  const store = closed(new FlightStore(join(scratch, "active_flights.db"), { durable: false }));
  Deno.removeSync(scratch, { recursive: true });
  const processor = new Processor(store, { ttlSeconds, journal: false });
  const ended = stack.adopt(new AbortController(), (ended) => ended.abort());
  processor.tracker.observers = [
    await openEnrichment(state, processor, ended.signal),
    await openRules(state, settings, processor),
  ];
  const pointers = new StitchPointers(state, `${nodeNameOf(settings)}:import:${Deno.pid}`);
  const archiver = new Archiver(objects, index, pointers, ttlSeconds);
  return new Importer(processor, archiver, {
    receiver: receiverNameOf(settings),
    station: stationOf(settings),
  });
}

function describeResult({ frames, flights }: Importer): string {
  const others = Object.entries({
    "joined to archived ones": flights.stitched,
    "already in the archive": flights.unchanged,
    "skipped as EXTERNAL only": flights.skipped,
  }).filter(([, count]) => count > 0).map(([what, count]) => `, ${count} ${what}`);
  const rejected = Object.keys(frames.rejected).length > 0
    ? ` (skipped: ${describeReasons(frames.rejected)})`
    : "";
  const added = counted(flights.new + flights.unmerged, "flight");
  return `${counted(frames.received, "frame")} read${rejected}; ${added} archived${others.join("")}\n`;
}
