import { FramePrinter } from "../../lib/import/frame_printer.ts";
import { describeReasons } from "../../lib/import/tally.ts";
import { addHintFlags, type Hints } from "../../lib/recordings/hints.ts";
import { openRecording } from "../../lib/recordings/recording.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, time } from "../../lib/runtime/flags.ts";
import { log } from "../../lib/runtime/log.ts";
import { print } from "../../lib/runtime/output.ts";
import { stationOf } from "../../lib/runtime/settings/load.ts";

/** Lines from a live pipe are printed at least this often. */
const FLUSH_EVERY_MS = 1_000;

export const command: CommandSpec<Hints & { start?: number }> = {
  configure: (command) =>
    addHintFlags(command).argument("<file>", "A recording in any format, or - for standard input")
      .option("--start <time>", "When a recording without wall-clock times starts", reading(time)),
  settings: ["LATITUDE", "LONGITUDE"],
  async run({ args: [path], options, settings }): Promise<void> {
    const recording = await openRecording(path, { ...options, startUs: options.start, needsTimes: false });
    const printer = new FramePrinter(stationOf(settings), recording.timing === "none");
    const flush = (): void => print(printer.take(true));
    const timer = recording.totalBytes === null ? setInterval(flush, FLUSH_EVERY_MS) : undefined;
    try {
      await recording.read(printer, () => print(printer.take(false)));
    } finally {
      clearInterval(timer);
      flush();
    }
    if (Object.keys(printer.skipped).length > 0) log.warn(`skipped: ${describeReasons(printer.skipped)}`);
  },
};
