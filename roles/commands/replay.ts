import { Option } from "commander";
import { Failure, UsageError } from "../../lib/base/errors.ts";
import type { FeedFormat } from "../../lib/feeds/parser.ts";
import { FeedServer, USUAL_PORTS } from "../../lib/feeds/server.ts";
import { US_PER_MS } from "../../lib/protocol/time.ts";
import { addHintFlags, type Hints } from "../../lib/recordings/hints.ts";
import { openRecording, type Recording } from "../../lib/recordings/recording.ts";
import { Replay } from "../../lib/recordings/replay.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, speed, time } from "../../lib/runtime/flags.ts";
import { log } from "../../lib/runtime/log.ts";
import { integer, oneOf } from "../../lib/runtime/settings/kinds.ts";
import { sleep } from "../../lib/runtime/wait.ts";

/** How long a stop waits for standard input, which may never speak again. */
const STOP_MS = 1_000;

interface Options extends Hints {
  input?: string;
  port?: number;
  speed?: number;
  mode?: "relative" | "stress";
  format?: FeedFormat;
  timeRecords?: boolean;
  start?: number;
  loop?: boolean;
}

function logHowToRead(server: FeedServer, format: FeedFormat, timeRecords: boolean): void {
  const address = `${server.host}:${server.port}`;
  const source = `${address}:${format === "dump978" ? 978 : 1090}`;
  const clock = timeRecords && format !== "avr" ? " RECEIVER_CLOCK=feed" : "";
  log.info(
    `serving ${format} on ${address}; it starts when a client connects (RECEIVER_SOURCES=${source}${clock})`,
  );
}

export const command: CommandSpec<Options> = {
  configure(command) {
    command
      .argument("[file]", "A recording in any format; - is standard input")
      .option("--input <file>", "The same as the argument")
      .option(
        "--port <port>",
        "On 127.0.0.1; 0 takes a free one (default: 30005, 30002 or 30978, by format)",
        reading(integer(0, 65_535)),
      )
      .option(
        "--speed <factor>",
        "Times real time, or max: as fast as clients read (default: 1)",
        reading(speed),
      )
      .addOption(
        new Option("--mode <mode>", "relative is --speed 1, and stress is --speed max")
          .argParser(reading(oneOf("relative", "stress"))).conflicts("speed"),
      )
      .option(
        "--format <format>",
        "beast, avr or dump978 (default: beast, or dump978 for UAT)",
        reading(oneOf("beast", "avr", "dump978")),
      )
      .option(
        "--time-records",
        "Send each frame's time, for RECEIVER_CLOCK=feed (default with --speed or --start)",
      )
      .option("--no-time-records", "Send no times")
      .option("--start <time>", "The time of the first frame (default: as recorded, else now)", reading(time))
      .option("--loop", "Start again at the end; times keep advancing");
    addHintFlags(command);
  },

  async run({ args, options }) {
    const path = options.input ?? args[0];
    if (!path || (options.input && args[0])) {
      throw new UsageError("name one recording, as in `replay feed.jsonl.gz`");
    }
    if (options.format === "avr" && options.timeRecords) {
      throw new UsageError("AVR has no time records; use --format beast");
    }
    const open = (): Promise<Recording> =>
      openRecording(path, { ...options, needsTimes: false, startUs: Date.now() * US_PER_MS });
    const recording = await open();
    if (options.loop && recording.totalBytes === null) {
      throw new UsageError("--loop needs a file, not a pipe");
    }

    const stopping = new AbortController();
    const stopped = Promise.withResolvers<void>();
    for (const signal of ["SIGTERM", "SIGINT"] as const) {
      Deno.addSignalListener(signal, () => (stopping.abort(), sleep(STOP_MS).then(stopped.resolve)));
    }
    const factor = options.speed ?? (options.mode === "stress" ? Infinity : undefined);
    const timeRecords = options.timeRecords ?? (factor !== undefined || options.start !== undefined);
    const replay = new Replay(
      { format: options.format, speed: factor ?? 1, startUs: options.start, timeRecords },
      (format, heartbeat) => {
        const server = new FeedServer(options.port ?? USUAL_PORTS[format], heartbeat);
        logHowToRead(server, format, timeRecords);
        return server;
      },
      stopping.signal,
    );
    try {
      await Promise.race([replay.play(recording), stopped.promise]);
      while (options.loop && replay.sent > 0 && !stopping.signal.aborted) await replay.play(await open());
    } finally {
      await replay.close();
    }

    if (replay.unfit > 0) {
      const other = replay.format === "dump978" ? "beast" : "dump978";
      const text =
        `${replay.format} cannot carry ${replay.unfit} of the frames; serve them with --format ${other}`;
      if (replay.sent === 0 && !stopping.signal.aborted) throw new Failure(text);
      log.warn(text);
    }
    log.info(`sent ${replay.sent} frames`);
  },
};
