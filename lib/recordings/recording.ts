import { Failure } from "../base/errors.ts";
import { ABSENT, type FrameClock, IGNORING_SINK } from "../feeds/parser.ts";
import type { FrameSink } from "../protocol/frame.ts";
import { formatTime, US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { log } from "../runtime/log.ts";
import { handBack } from "../runtime/reading/stored.ts";
import { isArchive } from "../runtime/reading/unpack.ts";
import { CounterClock, EvenClock, StampClock } from "./clocks.ts";
import { type Pass, startPass } from "./head.ts";
import type { Hints } from "./hints.ts";
import { Input } from "./input.ts";
import { RadarcapeClock } from "./radarcape.ts";
import { isWallClock } from "./time_cell.ts";

/** Damaged lines after this many are only counted. */
const MAX_WARNED_LINES = 3;
/** In a shorter recording, a wrong spacing of the frames splits no flight. */
const NOTEWORTHY_LENGTH_US = 60 * US_PER_SECOND;

type Timing = "recorded" | "relative" | "none";

export interface RecordingOptions extends Hints {
  /** When a recording without wall-clock times starts. */
  startUs?: number;
  /** False when only the spacing of frames matters, which spares a pass to find the recording's length. */
  needsTimes: boolean;
  /** Gets the frames of a recording without wall-clock times beforehand, timed from 0. It needs `needsTimes`. */
  preview?: FrameSink;
}

export interface Recording {
  /** Wall-clock times; only times between frames; or none, so that frames are evenly spaced. */
  readonly timing: Timing;
  /** What was assumed about its times, for the user. */
  readonly note: string | null;
  /** When a recording without wall-clock times is taken to start. It can be changed before `read`. */
  startUs?: number;
  /** As stored, packed or not. Null for a pipe. */
  readonly totalBytes: number | null;
  readonly bytesRead: number;
  /** Hands over every frame, once. `afterChunk` is awaited after about 64 KB. */
  read(sink: FrameSink, afterChunk: () => Promise<void> | void): Promise<void>;
}

/** Opens a recording in any format; "-" is standard input. Throws a `Failure` that names the cause. */
export async function openRecording(path: string | Input, options: RecordingOptions): Promise<Recording> {
  let input = typeof path === "string" ? await Input.open(path) : path;
  const { modifiedUs } = input;
  const isPipe = input.totalBytes === null;
  let pass = await startPass(input, isPipe && !options.needsTimes, options);
  const timing = timingOf(pass, options);
  let startUs = options.startUs ?? input.modifiedUs ?? Date.now() * US_PER_MS;
  const notes: string[] = [];
  if (timing === "recorded" && options.startUs !== undefined) {
    notes.push("it has its own times, so --start is ignored");
  }
  if (timing !== "none" && options.duration !== undefined) {
    notes.push("its frames are timed, so --duration is ignored");
  }
  const duration = timing === "none" ? options.duration : undefined;
  const needsLength = timing !== "recorded" && options.needsTimes &&
    (options.startUs === undefined || options.preview);
  let gapUs: number | undefined;
  let copy: string | null = null;
  const warnings: string[] = [];

  if (needsLength || duration !== undefined) {
    if (isPipe) {
      copy = await saveCopy(pass);
      if (input.cutOff) warnings.push(cutOffWarning(input));
      input = await Input.open(copy, input.name);
      pass = await startPass(input, false, options);
    }
    const endUs = modifiedUs ?? input.modifiedUs ?? startUs;
    try {
      if (duration !== undefined) {
        const { frames } = await measure(pass, new EvenClock(0));
        gapUs = duration * US_PER_SECOND / Math.max(1, frames - 1);
        pass = await startPass(input, false, options);
      }
      if (needsLength) {
        const { lengthUs } = await measure(pass, clockFor(pass, timing, 0, gapUs), options.preview);
        const isGps = timing === "relative" && pass.survey.firstStampUs === ABSENT && pass.radarcape.isGps;
        startUs = options.startUs ??
          (isGps ? pass.radarcape.startBeforeUs(endUs - lengthUs) : Math.max(0, endUs - lengthUs));
        const end = `${modifiedUs === null ? "now" : "the file's modification time"}, ${formatTime(endUs)}`;
        if (options.startUs === undefined) {
          const guess = isGps
            ? `a Radarcape's times of day but no date, so it is taken to end within the day before ${end}`
            : `no wall-clock times, so it is taken to end ${modifiedUs === null ? "" : "at "}${end}`;
          notes.push(`it has ${guess}; --start TIME sets its start`);
        }
        const isNoteworthy = options.startUs === undefined || lengthUs > NOTEWORTHY_LENGTH_US;
        if (timing === "none" && duration === undefined && isNoteworthy) {
          notes.push(
            `its frames are put 0.1 s apart, which makes it ${
              Math.round(lengthUs / US_PER_SECOND)
            } s long; --duration sets its true length`,
          );
        }
      }
    } catch (error) {
      if (copy) await Deno.remove(copy);
      throw error;
    }
  } else if (!isPipe && input.packings.some(isArchive)) {
    // A second recording, or damage, shows only at an archive's end, and must be found before any frame is used.
    await measure(pass, clockFor(pass, timing, 0));
  }

  // A file is closed until it is read, so that many can be opened and checked first.
  const pipePass = isPipe && !copy ? pass : null;
  if (!pipePass) await abandon(pass);
  const recording: Recording = {
    timing,
    note: notes.join("; ") || null,
    startUs,
    totalBytes: input.totalBytes,
    get bytesRead(): number {
      return input.bytesRead;
    },
    async read(sink, afterChunk): Promise<void> {
      try {
        const reading = pipePass ?? await startPass(input, false, options);
        const clock = clockFor(reading, timing, recording.startUs ?? startUs, gapUs, pipePass !== null);
        await readAll(reading, clock, sink, afterChunk);
        if (input.cutOff) warnings.push(cutOffWarning(input));
        warnings.forEach(log.warn);
      } finally {
        if (copy) await Deno.remove(copy);
      }
    },
  };
  return recording;
}

function cutOffWarning(input: Input): string {
  return `${input.cutOffProblem}; everything before the cut was read`;
}

function timingOf({ format, survey }: Pass, { startUs }: RecordingOptions): Timing {
  if (survey.firstStampUs === ABSENT) return survey.hasCounter ? "relative" : "none";
  // A Stratux's clock is often wrong, so the user's start wins.
  if (format === "stratux" && startUs !== undefined) return "relative";
  // A decoder's own stamps are wall-clock times even when its clock was never set.
  return format === "beast" || format === "raw" || isWallClock(survey.firstStampUs) ? "recorded" : "relative";
}

function clockFor(pass: Pass, timing: Timing, startUs: number, gapUs?: number, isLive = false): FrameClock {
  const { firstStampUs } = pass.survey;
  if (timing === "recorded") return new StampClock(firstStampUs, 0);
  if (timing === "none") return new EvenClock(startUs, gapUs);
  if (firstStampUs !== ABSENT) return new StampClock(firstStampUs, startUs - firstStampUs);
  const counter = new CounterClock(startUs);
  if (pass.radarcape.isGps) return new RadarcapeClock(counter, true);
  // The trial of a live pipe may have seen a single frame, so its stamps are judged as they come.
  return isLive ? new RadarcapeClock(counter, pass.radarcape.isKnownGps) : counter;
}

/** Counts the frames, and finds the time of the latest. */
async function measure(
  pass: Pass,
  clock: FrameClock,
  sink: FrameSink = IGNORING_SINK,
): Promise<{ frames: number; lengthUs: number }> {
  let latestUs = 0;
  const parser = pass.createParser(sink, {
    timeUs(stampUs, ticks): number {
      const timeUs = clock.timeUs(stampUs, ticks);
      latestUs = Math.max(latestUs, timeUs);
      return timeUs;
    },
  });
  for await (const chunk of pass.chunks) pass.parse(parser, chunk);
  pass.parse(parser, null);
  return { frames: parser.frames, lengthUs: latestUs };
}

async function readAll(
  pass: Pass,
  clock: FrameClock,
  sink: FrameSink,
  afterChunk: () => Promise<void> | void,
): Promise<void> {
  let rejected = 0, uplinks = 0;
  const parser = pass.createParser({
    frame: clock instanceof RadarcapeClock
      ? (frame) => (clock.watch(frame), sink.frame(frame))
      : sink.frame.bind(sink),
    uplink: (hex) => (uplinks++, sink.uplink(hex)),
    reject(reason): void {
      if (++rejected <= MAX_WARNED_LINES) {
        const more = rejected === MAX_WARNED_LINES ? "; any more are only counted" : "";
        log.warn(`${pass.where(parser)}: skipped (${reason.replaceAll("_", " ")})${more}`);
      }
      sink.reject(reason);
    },
  }, clock);
  if (pass.skipped.bytes > 0) sink.reject("noise");
  for await (const chunk of pass.chunks) {
    pass.parse(parser, chunk);
    handBack(chunk);
    await afterChunk();
  }
  pass.parse(parser, null);
  await afterChunk();
  if (parser.frames + uplinks === 0) {
    throw new Failure(`${pass.name} has no frames, only heartbeats, Mode A/C or damaged records`);
  }
}

/** A pipe's length is known only at its end, so it goes to disk, where it can be read twice. */
async function saveCopy(pass: Pass): Promise<string> {
  const path = await Deno.makeTempFile({ prefix: "skyfollower-" });
  try {
    await Deno.writeFile(path, ReadableStream.from(pass.chunks));
    return path;
  } catch (error) {
    await Deno.remove(path);
    throw error;
  }
}

/** A generator that has not started runs no `finally`, so it is started first. */
async function abandon({ chunks }: Pass): Promise<void> {
  await chunks.next();
  await chunks.return();
}
