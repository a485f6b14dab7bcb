/** The part of an import that reads readsb's traces and BaseStation logs. It is loaded only once there is such a file. */
import { Compactor, limitsOf } from "../archiver/compaction/compactor.ts";
import { whenFree } from "../archiver/compaction/lease.ts";
import { pacer } from "../archiver/compaction/pacing.ts";
import { describeOutcome } from "../archiver/compaction/words.ts";
import { Failure, Unusable } from "../base/errors.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import { Zone } from "../protocol/zone.ts";
import { homeOf } from "../rules/home.ts";
import { RuleStore } from "../rules/store.ts";
import { log } from "../runtime/log.ts";
import { bytesUpTo } from "../runtime/reading/unpack.ts";
import { dataDirOf, receiverNameOf, timeZoneOf } from "../runtime/settings/load.ts";
import { whileStoppable } from "../runtime/signals.ts";
import { heapTrimmer } from "../runtime/small_heap.ts";
import { decodeChunks, decodeText } from "../runtime/text.ts";
import { dateOf } from "../tables/layout.ts";
import { completed } from "./completion.ts";
import type { Content } from "./contents.ts";
import { BaseStationReader } from "./decoded/basestation.ts";
import { readTrace } from "./decoded/readsb_trace.ts";
import type { Track } from "./decoded/track.ts";
import type { ImportParts } from "./parts.ts";
import { Staging } from "./staging.ts";
import { counted, describeFlights } from "./tally.ts";
import { TrackImporter } from "./track_importer.ts";

/** The trace of an aircraft that is heard for a whole day is a tenth of this size. */
const MAX_TRACE_BYTES = 32 * 2 ** 20;
const MAX_LINE_LENGTH = 4_096;
/** After this many lines without a message, the rest of a file is not taken for a log. */
const MAX_LINES_WITHOUT_MESSAGE = 1_000_000;
const MAX_WARNED_LINES = 3;
/** Reading traces leaves much garbage, so the heap may grow as far as a small machine can afford between collections. */
const GARBAGE = { growthBytes: 12 * 2 ** 20, freeUpToBytes: 168 * 2 ** 20 };

export class DecodedImport implements Disposable {
  readonly tracks: TrackImporter;
  /** `entries` are the points of traces and the lines of logs. */
  readonly counts = { traces: 0, logs: 0, entries: 0, unusable: 0 };
  /** What is being done besides reading, in words. */
  workingOn: string | null = null;
  readonly #staging: Staging;
  readonly #compactor: Compactor;
  readonly #logs: BaseStationReader;
  readonly #ttlUs: number;
  readonly #rest = pacer(0, undefined, heapTrimmer(GARBAGE.growthBytes, GARBAGE.freeUpToBytes));
  #signal: AbortSignal | null = null;

  static async open(parts: ImportParts, onProgress: () => void): Promise<DecodedImport> {
    const rules = new RuleStore(parts.state, dataDirOf(parts.settings));
    await rules.refreshOrKeep("rules");
    for (const problem of rules.ruleSet.problems) log.warn(problem);
    return new DecodedImport(parts, rules, onProgress);
  }

  private constructor(
    private readonly parts: ImportParts,
    { ruleSet }: RuleStore,
    private readonly onProgress: () => void,
  ) {
    const { settings, objects, reference, ttlSeconds, progress } = parts;
    const dataDir = dataDirOf(settings);
    const ttlUs = ttlSeconds * US_PER_SECOND;
    this.#ttlUs = ttlUs;
    const pause = (): Promise<void> => this.#pause();
    this.#staging = new Staging(dataDir, ttlUs);
    this.#compactor = new Compactor({
      ...parts,
      files: objects.files!,
      dataDir,
      limits: limitsOf(settings),
      isInRole: false,
      pause,
      isStopping: () => this.#signal?.aborted ?? false,
      onOutcome: (outcome) => progress.finish(describeOutcome(outcome)),
      onProblem: (problem) => progress.once(problem),
    });
    this.tracks = new TrackImporter({
      ...parts,
      compactor: this.#compactor,
      staging: this.#staging,
      receiver: receiverNameOf(settings),
      ttlUs,
      pause,
      complete: (flight) => completed(flight, reference, ruleSet, homeOf(settings)),
      withTables: (day, work) => this.#withTables(day, work),
    });
    this.#logs = new BaseStationReader(
      new Zone(timeZoneOf(settings)),
      ttlUs,
      (track, fileNumber) => this.tracks.add(track, fileNumber),
    );
  }

  /** The first file that has a flight which is not in the archive yet, or Infinity. */
  get firstUnfinishedFileNumber(): number {
    return Math.min(this.#staging.firstFileNumber, this.#logs.firstOpenFileNumber);
  }

  /** Throws `Unusable` for a damaged trace, of which nothing is used. */
  async readTrace({ name, chunks, cutOff }: Content, fileNumber: number): Promise<void> {
    const bytes = await bytesUpTo(MAX_TRACE_BYTES, chunks, true);
    if (cutOff()) throw new Unusable(cutOff()!);
    if (!bytes) throw new Unusable(`${name} is over ${MAX_TRACE_BYTES / 2 ** 20} MiB, the limit of a trace`);
    const tracks: Track[] = [];
    const { read, unusable } = withPlace(
      () => name,
      () => readTrace(decodeText(bytes), { ttlUs: this.#ttlUs, track: (track) => tracks.push(track) }),
    );
    if (unusable > 0) {
      log.warnRarely(`${name}: ${unusable} of its points have no time or place, and were skipped`, "points");
    }
    for (const track of tracks) this.tracks.add(track, fileNumber);
    this.counts.traces++;
    this.counts.entries += read;
    this.counts.unusable += unusable;
    await this.#pause();
  }

  /** Yields after each part of the log. Throws `Unusable` at damage that ends the log; the lines before that are used. */
  async *readLog({ name, chunks, cutOff }: Content, fileNumber: number): AsyncGenerator<void> {
    const { settings } = this.parts;
    if (this.counts.logs++ === 0 && settings.TIMEZONE === undefined) {
      log.warn(
        `BaseStation logs name no time zone, so this machine's is taken: ${
          timeZoneOf(settings)
        }. --timezone sets another; readsb's logs are in UTC`,
      );
    }
    this.#logs.fileNumber = fileNumber;
    let [rest, lineNumber, lastMessageNumber, damagedCount] = ["", 0, 0, 0];
    const read = (line: string): void => {
      lineNumber++;
      const kind = line.length > MAX_LINE_LENGTH
        ? "damaged"
        : withPlace(() => `${name}, line ${lineNumber}`, () => this.#logs.read(line));
      if (kind !== "other") this.counts.entries++;
      if (kind === "message") lastMessageNumber = lineNumber;
      if (kind !== "damaged") return;
      this.counts.unusable++;
      if (++damagedCount > MAX_WARNED_LINES) return;
      log.warn(
        `${name}, line ${lineNumber}: skipped (damaged)${
          damagedCount === MAX_WARNED_LINES ? "; any more are only counted" : ""
        }`,
      );
    };
    for await (const text of decodeChunks(chunks)) {
      // A carriage return at the end may be the first half of a line's end.
      const lines = (rest + text).split(/\r\n|\n|\r(?!$)/);
      rest = lines.pop()!;
      if (rest.length > MAX_LINE_LENGTH) {
        lines.push(rest);
        rest = "";
      }
      lines.forEach(read);
      if (lineNumber - lastMessageNumber > MAX_LINES_WITHOUT_MESSAGE) {
        throw new Unusable(
          `${name}, line ${lineNumber}: over a million lines without a message, the limit of a log`,
        );
      }
      await this.#pause();
      yield;
    }
    if (cutOff()) throw new Unusable(`${cutOff()}; everything before the cut was read`);
    if (rest !== "") read(rest.trimEnd());
    if (lastMessageNumber === 0) {
      throw new Unusable(
        `${name} seems to be a BaseStation log, but none of its lines has an address, a date and a time that can be read`,
      );
    }
  }

  async finish(): Promise<void> {
    this.#logs.end();
    await this.tracks.writeDays(true);
  }

  /** One line on all that was read. */
  describe(): string {
    const { traces, logs, entries, unusable } = this.counts;
    const [traceCount, logCount] = [counted(traces, "trace"), counted(logs, "BaseStation log")];
    const [files, unit] = logs === 0
      ? [traceCount, "point"]
      : traces === 0
      ? [logCount, "line"]
      : [`${traceCount} and ${logCount}`, "points and line"];
    const skipped = unusable > 0 ? ` (${unusable} skipped)` : "";
    return `${files} read, with ${counted(entries, unit)}${skipped}; ${describeFlights(this.tracks.flights)}`;
  }

  [Symbol.dispose](): void {
    this.#staging[Symbol.dispose]();
  }

  async #pause(): Promise<void> {
    if (await this.#rest()) this.onProgress();
    this.#signal?.throwIfAborted();
  }

  /**
   * Runs `work`, which writes a day's tables, and then applies the archive's limits. Ctrl-C stops the work between two
   * flights, and never between two of the day's files.
   */
  async #withTables(day: number, work: () => Promise<void>): Promise<void> {
    const { state, settings, progress, announceWrite } = this.parts;
    const onWait = (reason: string): void => {
      this.#signal?.throwIfAborted();
      progress.once(`${reason}; waiting for a turn`);
    };
    const hasLimits = settings.ARCHIVE_DETAIL_DAYS !== undefined || settings.ARCHIVE_MAX_BYTES !== undefined;
    await whileStoppable(
      new Failure("the import was stopped; the same command goes on from here"),
      async (signal) => {
        [this.#signal, this.workingOn] = [signal, `writing the tables of ${dateOf(day)}`];
        try {
          await announceWrite();
          await whenFree(state, work, onWait);
          await announceWrite();
          if (hasLimits) await whenFree(state, () => this.#compactor.run(), onWait);
        } finally {
          this.#signal = this.workingOn = null;
        }
      },
    );
  }
}

/** Puts the place before the message of an `Unusable` that `read` throws. */
function withPlace<Result>(place: () => string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof Unusable)) throw cause;
    throw new Unusable(`${place()}: ${cause.message}`, { cause });
  }
}
