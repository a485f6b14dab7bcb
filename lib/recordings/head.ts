import { Failure } from "../base/errors.ts";
import { LineParser, MAX_LINE_BYTES } from "../feeds/line_parser.ts";
import { ABSENT, type FrameClock, IGNORING_SINK, type Parser } from "../feeds/parser.ts";
import { Survey } from "../feeds/survey.ts";
import type { FrameSink } from "../protocol/frame.ts";
import { decodeText, grouped } from "../runtime/text.ts";
import { explainTable } from "./csv_layout.ts";
import { EXPECTED, explainForeign, PARSERS, type RecordingFormat, sniffFormat } from "./formats.ts";
import type { Hints } from "./hints.ts";
import { type Chunks, type Input, join, prepend } from "./input.ts";
import { RadarcapeClock } from "./radarcape.ts";
import { Ambiguous, UNIT_ADVICE } from "./time_cell.ts";

/** How much is looked at to learn how a recording is timed, and the most that is held to find its format. */
const SAMPLE_BYTES = 65_536;
const MAX_HEAD_BYTES = 2 ** 20;
const HEADER_BYTES = 4_096;
/** Holds a time record and a frame. After a longer trial, V8 would compile the trial's sink and clock into the parser. */
const TIMED_BEAST_TRIAL_BYTES = 64;
/** Input that goes this far without a frame is not a recording, or is one no longer. */
const MAX_SKIPPED_BYTES = 256 * 2 ** 20;
const MAX_LINES_BEFORE_FRAMES = 100_000;
/** More than the rows of a spreadsheet, which may fill its sheet with empty ones. */
const MAX_LINES_AFTER_FRAME = 2_000_000;
const LF = 0x0a, CR = 0x0d;

/** One pass over a recording whose format is known. */
export class Pass {
  readonly survey = new Survey();
  /** Knows, after the trial, whether the stamps are a Radarcape's. */
  readonly radarcape: RadarcapeClock;
  /** How much the latest parser had understood, and at which line, when it last understood anything. */
  #progress = { understood: 0, line: 0, bytesSince: 0 };

  constructor(
    readonly name: string,
    readonly format: RecordingFormat,
    /** From the first byte that was not skipped. */
    readonly chunks: Chunks,
    /** What was passed over as noise before the format showed. */
    readonly skipped: { bytes: number; lines: number },
    readonly hints: Hints = {},
  ) {
    const isKnownGps = hints.timeUnit === "gps" || (hints.timeUnit === "12mhz" ? false : undefined);
    this.radarcape = new RadarcapeClock(this.survey, format === "airspy" ? false : isKnownGps);
  }

  createParser(sink: FrameSink, clock: FrameClock): Parser {
    const parser = new PARSERS[this.format](sink, clock, this.hints);
    if (parser instanceof LineParser) parser.lineNumber += this.skipped.lines;
    this.#progress = { understood: 0, line: lineOf(parser), bytesSince: 0 };
    return parser;
  }

  /** Parses a chunk, or with null what is left. */
  parse(parser: Parser, chunk: Uint8Array | null): void {
    try {
      if (chunk) parser.push(chunk);
      else parser.end();
    } catch (error) {
      throw error instanceof Ambiguous ? new Failure(`${this.where(parser)}: ${error.message}`) : error;
    }
    if (chunk) this.#checkProgress(parser, chunk.length);
  }

  where(parser: Parser): string {
    return parser instanceof LineParser ? `${this.name}, line ${parser.lineNumber}` : this.name;
  }

  /** Damaged lines are skipped, but not without end. A heartbeat or an uplink is as good as a frame. */
  #checkProgress(parser: Parser, chunkBytes: number): void {
    const understood = parser.frames + parser.signsOfLife;
    if (understood > this.#progress.understood) {
      this.#progress = { understood, line: lineOf(parser), bytesSince: 0 };
      return;
    }
    this.#progress.bytesSince += chunkBytes;
    const limit = limitPassed(
      this.#progress.bytesSince,
      lineOf(parser) - this.#progress.line,
      MAX_LINES_AFTER_FRAME,
    );
    if (limit) {
      throw new Failure(`${this.where(parser)}: over ${limit} without a frame, the limit of a recording`);
    }
  }
}

function lineOf(parser: Parser): number {
  return parser instanceof LineParser ? parser.lineNumber : 0;
}

/** The limit that a stretch without frames has passed, in words. */
function limitPassed(bytes: number, lines: number, maxLines: number): string | null {
  if (bytes > MAX_SKIPPED_BYTES) return `${MAX_SKIPPED_BYTES / 2 ** 20} MiB`;
  return lines > maxLines ? `${grouped(maxLines)} lines` : null;
}

/** How many lines end, in LF, CRLF or CR, before the offset `end`. */
function countLines(bytes: Uint8Array, end: number): number {
  let lines = 0;
  for (let at = 0; at < end; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) lines++;
  }
  return lines;
}

/** Reads until the format is plain. When `eager`, it waits for no more than the first frame. */
export async function startPass(input: Input, eager: boolean, hints: Hints = {}): Promise<Pass> {
  const chunks = input.chunks();
  const skipped = { bytes: 0, lines: 0 };
  let pieces: Uint8Array[] = [];
  try {
    for (let size = 0, lookAt = eager ? 1 : SAMPLE_BYTES;;) {
      const next = await chunks.next();
      if (!next.done) {
        pieces.push(next.value);
        size += next.value.length;
        if (size < lookAt) continue;
      }
      const head = join(pieces), isWhole = next.done === true;
      const format = sniffFormat(head, isWhole);
      if (format !== null) {
        const pass = new Pass(input.name, format, prepend(head, chunks), skipped, hints);
        let badTimes = 0;
        const trial = pass.createParser({
          ...IGNORING_SINK,
          frame: (frame) => pass.radarcape.watch(frame),
          reject: (reason) => void (badTimes += Number(reason === "bad_time")),
        }, pass.radarcape);
        const firstBytes = format === "beast" ? TIMED_BEAST_TRIAL_BYTES : head.length;
        pass.parse(trial, head.subarray(0, firstBytes));
        // One time record settles how Beast is timed.
        if (pass.survey.firstStampUs === ABSENT && firstBytes < head.length) {
          pass.parse(trial, head.subarray(firstBytes));
        }
        if (isWhole) pass.parse(trial, null);
        refuseWrongUnit(pass, badTimes + pass.survey.leaps, badTimes + trial.frames);
        if (trial.frames > 0 || isWhole || size >= MAX_HEAD_BYTES) return pass;
      } else {
        const foreign = skipped.bytes === 0 && (isWhole || size >= SAMPLE_BYTES)
          ? explainForeign(head)
          : null;
        if (foreign || isWhole) {
          throw noFrames(
            input,
            size,
            foreign ?? explainText(decodeText(head.subarray(0, HEADER_BYTES)), hints),
          );
        }
        const limit = limitPassed(skipped.bytes, skipped.lines, MAX_LINES_BEFORE_FRAMES);
        if (limit) throw new Failure(`${input.name} has no frames within the limit of ${limit}: ${EXPECTED}`);
      }
      // What is kept is longer than a line, so the end of an endless line is still too long.
      const drop = size >= MAX_HEAD_BYTES ? size - MAX_LINE_BYTES - 1 : 0;
      skipped.lines += countLines(head, drop);
      skipped.bytes += drop;
      size -= drop;
      pieces = [head.subarray(drop)];
      // Looking again after every small read would take quadratic time.
      lookAt = skipped.bytes > 0 ? MAX_HEAD_BYTES : size < 4_096 ? size + 1 : size * 1.25;
    }
  } catch (error) {
    await chunks.return();
    throw error;
  }
}

/** Nanoseconds from the start pass for Unix seconds at first, and then leap by years, or out of range. */
function refuseWrongUnit({ name, format, hints }: Pass, oddRows: number, rows: number): void {
  if ((format !== "csv" && format !== "json") || hints.timeUnit || oddRows < 3 || oddRows <= rows / 2) return;
  throw new Failure(
    `${name}: most of its times are unreadable or days apart, so its time seems not to be Unix time; ${UNIT_ADVICE}, ` +
      "or choose another with --time-column",
  );
}

function explainText(text: string, hints: Hints): string | null {
  return /^\s*\[?\s*\{\s*"/.test(text)
    ? "it is JSON, but no key holds a frame in hex, such as 8D40093F..., for --frame-column to name"
    : explainTable(text, hints);
}

function noFrames(input: Input, size: number, foreign: string | null): Failure {
  if (input.cutOff) return new Failure(`${input.cutOffProblem} before the first frame`);
  if (size === 0) return new Failure(`${input.name} is empty`);
  return new Failure(`${input.name} has no frames: ${foreign ?? EXPECTED}`);
}
