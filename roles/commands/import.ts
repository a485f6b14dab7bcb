import { Archiver } from "../../lib/archiver/archiver.ts";
import { StitchPointers } from "../../lib/archiver/pointers.ts";
import { Failure } from "../../lib/base/errors.ts";
import type { RecordingFlags } from "../../lib/import/recording_import.ts";
import { orderOf } from "../../lib/import/order.ts";
import { ImportRun } from "../../lib/import/run.ts";
import type { PackedFlight } from "../../lib/protocol/tracks.ts";
import { addHintFlags } from "../../lib/recordings/hints.ts";
import { enrichedLate } from "../../lib/reference/enrichment.ts";
import { Reference } from "../../lib/reference/lookup.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, time } from "../../lib/runtime/flags.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { integer } from "../../lib/runtime/settings/kinds.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { settingsNamed } from "../../lib/runtime/settings/table.ts";
import { flightTtlSeconds } from "../../lib/state/flight_ttl.ts";
import { openArchive } from "./open_archive.ts";

export const command: CommandSpec<RecordingFlags & { threads?: number }> = {
  usesSavedSettings: true,
  configure: (command) =>
    addHintFlags(command)
      .argument(
        "<path...>",
        "Recordings, readsb's traces, BaseStation logs, and folders or archives of them, oldest first; - is standard input",
      )
      .option("--start <time>", "When a recording without wall-clock times starts", reading(time))
      .option(
        "--threads <count>",
        "1 or 2, for recordings. The default is 2 from 64 MB on, on a machine with two cores and 2 GB",
        reading(integer(1, 2)),
      ),
  settings: settingsNamed(
    "DATA_DIR",
    "RECEIVER_NAME",
    "LATITUDE",
    "LONGITUDE",
    "TIMEZONE",
    "FLIGHT_",
    "ARCHIVE_DETAIL_",
    "ARCHIVE_MAX_",
    "S3_",
    "AWS_",
  ),
  async run({ args: paths, options, settings }): Promise<void> {
    const { start, duration, timeColumn, frameColumn, timeUnit } = options;
    const order = await orderOf(
      paths,
      { start, duration, timeColumn, frameColumn, timeUnit },
      dataDirOf(settings),
    );
    await using stack = new AsyncDisposableStack();
    const progress = new Progress();
    // Frames that the archive has already are found through its index.
    const archive = await openArchive("import", settings, { stack, progress });
    const { objects, state, index, writer, announceWrite } = archive;
    const ttlSeconds = await flightTtlSeconds(settings, state);
    const reference = new Reference(state);
    const archiver = new Archiver(objects, index, new StitchPointers(state, writer), ttlSeconds, {
      completeStitched: (flight) => enrichedLate(flight, reference),
      async findMovements(flight: PackedFlight): Promise<PackedFlight> {
        if (!(await reference.current()).has("runways")) return flight;
        return (await import("../../lib/reference/movements/find.ts")).withMovements(flight, reference);
      },
      announceWrite,
    });
    const run = new ImportRun(
      { ...archive, settings, archiver, reference, ttlSeconds, progress },
      { ...order, threads: options.threads },
      stack,
    );
    await run.run();
    for (const line of run.describe()) print(`${line}\n`);
    if (run.shortfall) throw new Failure(run.shortfall);
  },
};
