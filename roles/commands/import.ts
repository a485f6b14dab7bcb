import { join } from "node:path";
import type { FlightIndex } from "../../lib/archive/flight_index.ts";
import { Archiver } from "../../lib/archiver/archiver.ts";
import { StitchPointers } from "../../lib/archiver/pointers.ts";
import { Failure } from "../../lib/base/errors.ts";
import { Importer } from "../../lib/import/importer.ts";
import { Landmarks } from "../../lib/import/landmarks.ts";
import { Overlap } from "../../lib/import/overlap.ts";
import { counted, describeReasons } from "../../lib/import/tally.ts";
import { FlightStore } from "../../lib/processor/flight_store.ts";
import { Processor } from "../../lib/processor/processor.ts";
import { formatTime } from "../../lib/protocol/time.ts";
import { addHintFlags, type Hints } from "../../lib/recordings/hints.ts";
import { openRecording, type Recording } from "../../lib/recordings/recording.ts";
import { enrichedLate } from "../../lib/reference/enrichment.ts";
import { openEnrichment } from "../../lib/reference/for_import.ts";
import { Reference } from "../../lib/reference/lookup.ts";
import { openRules } from "../../lib/rules/for_import.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, time } from "../../lib/runtime/flags.ts";
import { log } from "../../lib/runtime/log.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { receiverNameOf, stationOf } from "../../lib/runtime/settings/load.ts";
import { type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";
import { flightTtlSeconds } from "../../lib/state/flight_ttl.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import { openArchive } from "./open_archive.ts";

export const command: CommandSpec<Hints & { start?: number }> = {
  configure: (command) =>
    addHintFlags(command).argument("<file...>", "Recordings in any format, oldest first; - is standard input")
      .option("--start <time>", "When a recording without wall-clock times starts", reading(time)),
  settings: settingsNamed("DATA_DIR", "RECEIVER_NAME", "LATITUDE", "LONGITUDE", "FLIGHT_", "S3_", "AWS_"),
  async run({ args: paths, options, settings }): Promise<void> {
    // All are opened first, so that a wrong name or format is found before anything is written.
    const recordings: Recording[] = [];
    const landmarks = paths.map(() => new Landmarks());
    for (const [at, path] of paths.entries()) {
      recordings.push(
        await openRecording(path, {
          ...options,
          startUs: options.start,
          needsTimes: true,
          preview: landmarks[at],
        }),
      );
    }
    const unanchored = recordings.filter(({ timing }) => timing !== "recorded").length;
    if (options.start !== undefined && unanchored > 1) {
      log.warn(
        `${unanchored} recordings all begin at --start; if they follow each other, import them one by one`,
      );
    }
    await using stack = new AsyncDisposableStack();
    const progress = new Progress();
    const parts = await openParts(settings, stack, progress);
    const { importer, overlap } = parts;

    for (const [index, recording] of recordings.entries()) {
      const name = paths[index];
      const isKnown = recording.timing !== "recorded" &&
        await alignWithEarlierImport(recording, name, landmarks[index], parts);
      const note = isKnown
        ? `its frames were imported before, so it keeps their times and starts at ${
          formatTime(recording.startUs!)
        }`
        : recording.note;
      if (isKnown && options.start !== undefined && options.start !== recording.startUs) {
        log.warn(`${name}: --start is ignored: ${note}`);
      } else if (note) log.info(`${name}: ${note}`);
      const describe = (): string => {
        const { bytesRead, totalBytes } = recording;
        const share = totalBytes ? `${Math.floor(100 * bytesRead / totalBytes)}%, ` : "";
        return `${name}: ${share}${counted(importer.frames.received, "frame")} so far`;
      };
      await importer.read(
        recording,
        name,
        () => progress.update(describe),
        isKnown || recording.timing === "recorded",
      );
      progress.finish(describe());
    }
    await importer.finish();
    if (overlap.framesCountedBefore > 0) {
      log.info(
        `the archive had ${
          counted(overlap.framesCountedBefore, "frame")
        } from this station already, and counts them once`,
      );
    }
    if (importer.flightsNeedingStation > 0) {
      log.warn(
        `${
          counted(importer.flightsNeedingStation, "flight")
        } sent only positions on the ground, which cannot be placed ` +
          "without the station's own. To get such tracks, set LATITUDE and LONGITUDE to where the recording was made",
      );
    }
    print(describeResult(parts));
    if (importer.flightsRefused > 0) {
      throw new Failure(
        `${
          counted(importer.flightsRefused, "flight")
        } could not be archived: mend or move the objects named above, and import again`,
      );
    }
  },
};

interface Parts {
  importer: Importer;
  overlap: Overlap;
  index: FlightIndex;
  state: SharedState;
}

/** For a recording without wall-clock times. True when the archive has some of its frames, whose times it then takes. */
async function alignWithEarlierImport(
  recording: Recording,
  name: string,
  landmarks: Landmarks,
  { importer, index, state }: Parts,
): Promise<boolean> {
  const startsUs = await landmarks.earlierStartsUs(state);
  // The earlier import can be a recording before this one in the same command.
  if (startsUs.length > 0) await importer.finish();
  const [earlierUs, otherUs] = startsUs.filter((startUs) => landmarks.isArchivedFrom(startUs, index));
  if (otherUs !== undefined) {
    log.warn(
      `${name}: its pieces were imported before at times that do not fit together, so only the first piece is ` +
        "recognised, and the frames of the others will be in the archive twice",
    );
  }
  recording.startUs = earlierUs ?? recording.startUs;
  await landmarks.remember(recording.startUs!, state);
  return earlierUs !== undefined;
}

async function openParts(
  settings: Settings,
  stack: AsyncDisposableStack,
  progress: Progress,
): Promise<Parts> {
  // Frames that the archive has already are found through its index.
  const { objects, state, index, writer, announceWrite } = await openArchive("import", settings, {
    stack,
    progress,
  });
  const ttlSeconds = await flightTtlSeconds(settings, state);
  // A recording can be read again, so its flights in progress need no lasting place. The open files outlive
  // their names, and so nothing is left behind however the command ends.
  const scratch = Deno.makeTempDirSync({ prefix: "skyfollower-import-" });
  const store = new FlightStore(join(scratch, "active_flights.db"), {
    durable: false,
    holdsClosedInMemory: true,
  });
  stack.defer(() => store.close());
  Deno.removeSync(scratch, { recursive: true });
  const processor = new Processor(store, { ttlSeconds, journal: false });
  const ended = stack.adopt(new AbortController(), (ended) => ended.abort());
  processor.tracker.observers = [
    await openEnrichment(state, processor, ended.signal),
    await openRules(state, settings, processor),
  ];
  const pointers = new StitchPointers(state, writer);
  const reference = new Reference(state);
  const archiver = new Archiver(objects, index, pointers, ttlSeconds, {
    completeStitched: (flight) => enrichedLate(flight, reference),
    announceWrite,
  });
  const overlap = new Overlap(index);
  const heardBy = { receiver: receiverNameOf(settings), station: stationOf(settings) };
  return { importer: new Importer(processor, archiver, heardBy, overlap), overlap, index, state };
}

function describeResult({ importer: { frames, flights }, overlap: { otherStations } }: Parts): string {
  const stations = otherStations.size > 0
    ? ` (also heard by ${[...otherStations].sort().join(", ")}; each station's frames count)`
    : "";
  const others = Object.entries({
    [`joined to archived ones${stations}`]: flights.stitched,
    "already in the archive": flights.unchanged,
    "skipped as EXTERNAL only": flights.skipped,
  }).filter(([, count]) => count > 0).map(([what, count]) => `, ${count} ${what}`);
  const rejected = Object.keys(frames.rejected).length > 0
    ? ` (skipped: ${describeReasons(frames.rejected)})`
    : "";
  const added = counted(flights.new + flights.unmerged, "flight");
  return `${counted(frames.received, "frame")} read${rejected}; ${added} archived${others.join("")}\n`;
}
