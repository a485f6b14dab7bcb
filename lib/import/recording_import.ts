/** The part of an import that reads recordings of frames. */
import { join } from "node:path";
import { Failure } from "../base/errors.ts";
import { FlightStore } from "../processor/flight_store.ts";
import { Processor } from "../processor/processor.ts";
import { formatTime } from "../protocol/time.ts";
import type { Hints } from "../recordings/hints.ts";
import type { Input } from "../recordings/input.ts";
import { openRecording, type Recording } from "../recordings/recording.ts";
import { openEnrichment } from "../reference/for_import.ts";
import { areRulesSaved } from "../rules/saved_anywhere.ts";
import { GroupCommit } from "../runtime/group_commit.ts";
import { log } from "../runtime/log.ts";
import { dataDirOf, receiverNameOf, stationOf } from "../runtime/settings/load.ts";
import { Importer } from "./importer.ts";
import { Landmarks } from "./landmarks.ts";
import { memoryKeeper } from "./machine.ts";
import { Overlap } from "./overlap.ts";
import type { ImportParts } from "./parts.ts";
import type { SecondThread } from "./second_thread/second_thread.ts";
import { counted, describeFlights, describeReasons } from "./tally.ts";

export interface RecordingFlags extends Hints {
  start?: number;
}

export interface OpenRecording {
  name: string;
  recording: Recording;
  landmarks: Landmarks;
  flags: RecordingFlags;
  /** The recording is a file named `name`, which can be opened again. */
  isFile: boolean;
}

export async function openForImport(source: string | Input, flags: RecordingFlags): Promise<OpenRecording> {
  const landmarks = new Landmarks();
  const recording = await openRecording(source, {
    ...flags,
    startUs: flags.start,
    needsTimes: true,
    preview: landmarks,
  });
  return {
    name: typeof source === "string" ? source : source.name,
    recording,
    landmarks,
    flags,
    isFile: typeof source === "string" && recording.totalBytes !== null,
  };
}

export class RecordingImport {
  /** `stack` closes what is opened. */
  static async open(
    parts: ImportParts,
    stack: AsyncDisposableStack,
    threads: number,
  ): Promise<RecordingImport> {
    const { settings, state, index, ttlSeconds } = parts;
    const thread = threads > 1
      ? stack.use(new (await import("./second_thread/second_thread.ts")).SecondThread(settings.LOG_LEVEL))
      : undefined;
    const archiver = parts.archiver.with({
      encode: thread?.encode.bind(thread),
      indexCommits: GroupCommit.ofOneTurn(index),
    });
    // A recording can be read again, so its flights in progress need no lasting place. The database is deleted
    // while it is open, so that nothing is left behind however the command ends.
    const scratch = Deno.makeTempDirSync({ prefix: "skyfollower-import-" });
    const store = new FlightStore(join(scratch, "active_flights.db"), {
      isScratch: true,
      holdsClosedInMemory: true,
    });
    stack.defer(() => store.close());
    Deno.removeSync(scratch, { recursive: true });
    const processor = new Processor(store, { ttlSeconds, journal: false });
    const ended = stack.adopt(new AbortController(), (ended) => ended.abort());
    const observers = [await openEnrichment(state, processor, ended.signal)];
    if (await areRulesSaved(state, dataDirOf(settings))) {
      observers.push(await (await import("../rules/for_import.ts")).openRules(state, settings, processor));
    }
    processor.tracker.observers = observers;
    const overlap = new Overlap(index);
    const heardBy = { receiver: receiverNameOf(settings), station: stationOf(settings) };
    return new RecordingImport(
      parts,
      new Importer(processor, archiver, heardBy, overlap, memoryKeeper()),
      overlap,
      thread,
    );
  }

  private constructor(
    private readonly parts: ImportParts,
    readonly importer: Importer,
    private readonly overlap: Overlap,
    private readonly thread: SecondThread | undefined,
  ) {}

  /** `onProgress` hears how many of the recording's stored bytes have been read. */
  async read(opened: OpenRecording, onProgress: (bytesRead: number) => void): Promise<void> {
    const { importer, thread } = this;
    const { name, recording, flags: { start: givenStartUs, ...hints } } = opened;
    const isKnown = recording.timing !== "recorded" && await this.#alignWithEarlierImport(opened);
    const note = isKnown
      ? `its frames were imported before, so it keeps their times and starts at ${
        formatTime(recording.startUs!)
      }`
      : recording.note;
    if (isKnown && givenStartUs !== undefined && givenStartUs !== recording.startUs) {
      log.warn(`${name}: --start is ignored: ${note}`);
    } else if (note) log.info(`${name}: ${note}`);
    const hasTrueTimes = isKnown || recording.timing === "recorded";
    if (!thread || !opened.isFile) {
      return await importer.read(recording, name, () => onProgress(recording.bytesRead), hasTrueTimes);
    }
    const { heardBy, frames: counters } = importer;
    const order = { path: name, hints, givenStartUs, startUs: recording.startUs, heardBy, counters };
    await importer.track((sink) =>
      thread.read(order, async (windows, progress) => {
        await sink(windows);
        Object.assign(counters, progress.counters);
        onProgress(progress.bytesRead);
      }), hasTrueTimes);
  }

  async finish(): Promise<void> {
    const { importer, overlap } = this;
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
        } had only positions on the ground, which cannot be placed ` +
          "without the station's own. To get such tracks, set LATITUDE and LONGITUDE to where the recording was made",
      );
    }
  }

  /** One line on all that was read. */
  describe(): string {
    const { importer: { frames, flights }, overlap: { otherStations } } = this;
    const stations = otherStations.size > 0
      ? ` (also heard by ${[...otherStations].sort().join(", ")}; each station's frames count)`
      : "";
    const rejected = Object.keys(frames.rejected).length > 0
      ? ` (skipped: ${describeReasons(frames.rejected)})`
      : "";
    return `${counted(frames.received, "frame")} read${rejected}; ${describeFlights(flights, stations)}`;
  }

  /**
   * Gives a recording without wall-clock times the start that an earlier import gave its frames. False when there is
   * none.
   */
  async #alignWithEarlierImport({ recording, name, landmarks }: OpenRecording): Promise<boolean> {
    const { importer, parts: { index, state } } = this;
    const startsUs = await landmarks.earlierStartsUs(state);
    // The earlier import can be a recording before this one in the same command.
    if (startsUs.length > 0) await importer.finish();
    const [earlierUs, otherUs] = startsUs.filter((startUs) => landmarks.isArchivedFrom(startUs, index));
    if (earlierUs !== undefined && landmarks.wasSpacedOtherwise) {
      throw new Failure(
        `${name} is in the archive already with other times between its frames; give the same --duration and --time-unit as then`,
      );
    }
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
}
