/** One import: it goes through the files, hands each to the part that reads its kind, and keeps count. */
import { Failure, StorageFailure } from "../base/errors.ts";
import { AccessDenied, StoreAway } from "../objects/object_store.ts";
import { duration } from "../protocol/phrases.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { Input } from "../recordings/input.ts";
import { log } from "../runtime/log.ts";
import { dataDirOf, receiverNameOf, timeZoneOf } from "../runtime/settings/load.ts";
import { Bookmark, digestWith } from "./bookmark.ts";
import { type Content, contentsOf, isReadsbOtherFile } from "./contents.ts";
import type { DecodedImport } from "./decoded_import.ts";
import { type ListedFile, listFiles } from "./files.ts";
import { threadsFor } from "./machine.ts";
import type { ImportOrder } from "./order.ts";
import type { ImportParts } from "./parts.ts";
import { openForImport, type OpenRecording, RecordingImport } from "./recording_import.ts";
import { counted } from "./tally.ts";

/** The bookmark is moved after each day that is written, and after this many files without one. */
const FILES_PER_MARK = 2_000;
/** The time left is told only once the pace has been seen for this long. */
const PACE_AFTER_MS = 3_000;
const MAX_SHOWN_OTHERS = 3;

/** Whether the error comes from an input file, and not from the flight archive. */
function isFaultOfFile(error: unknown): error is Failure {
  return error instanceof Failure &&
    ![StorageFailure, StoreAway, AccessDenied].some((kind) => error instanceof kind);
}

export class ImportRun {
  #recordings?: RecordingImport;
  #decoded?: DecodedImport;
  readonly #bookmark: Bookmark;
  /** By number: the digest of the files before that one. */
  readonly #digests = new Map<number, number>();
  readonly #counts = { damaged: 0, readsbFiles: 0, others: 0, earlierFaults: 0 };
  readonly #otherNames: string[] = [];
  /** Bytes of the files as they are stored. `inHand` counts those that have been read of the current file. */
  readonly #bytes = { total: 0, skipped: 0, done: 0, inHand: 0 };
  #beganMs = performance.now();
  #name = "";
  #lastDamage: unknown;

  /** `stack` closes what is opened. */
  constructor(
    private readonly parts: ImportParts,
    private readonly order: ImportOrder,
    private readonly stack: AsyncDisposableStack,
  ) {
    const { settings, state, objects, ttlSeconds } = parts;
    const circumstances = [
      order.flags,
      objects.location,
      receiverNameOf(settings),
      timeZoneOf(settings),
      ttlSeconds,
    ];
    this.#bookmark = new Bookmark(state, order.paths, circumstances);
  }

  async run(): Promise<void> {
    const doneCount = await this.#survey();
    let [fileNumber, digest, markedAt] = [0, 0, doneCount];
    for (const file of this.#files()) {
      if (fileNumber >= doneCount) {
        this.#digests.set(fileNumber, digest);
        // A fault of the archive must not pass for one of the file, so days are written between the steps of reading.
        for await (const _ of this.#stepsOf(file, fileNumber)) {
          const hasWrittenDay = await this.#decoded?.tracks.writeDays(false);
          if (!hasWrittenDay && fileNumber < markedAt + FILES_PER_MARK) continue;
          markedAt = fileNumber;
          await this.#mark(fileNumber);
        }
        this.#bytes.done += file.bytes ?? 0;
        this.#bytes.inHand = 0;
      }
      [fileNumber, digest] = [fileNumber + 1, digestWith(digest, file)];
    }
    // Recordings first, since a flight that was heard outranks a decoded one.
    await this.#recordings?.finish();
    await this.#decoded?.finish();
    if (markedAt > 0) await this.#bookmark.remove();
    this.parts.progress.clear();
  }

  /** What was read, a line for each kind. */
  describe(): string[] {
    const { readsbFiles, others } = this.#counts;
    const lines = [this.#recordings, this.#decoded].flatMap((part) => part?.describe() ?? []);
    if (readsbFiles > 0) {
      lines.push(`passed over ${readsbFiles} of readsb's other files (heatmap, acas, internal_state)`);
    }
    if (others > 0) {
      const more = others > MAX_SHOWN_OTHERS ? `, and ${others - MAX_SHOWN_OTHERS} more` : "";
      lines.push(
        `passed over ${counted(others, "file")} with no recording, trace or log: ${
          this.#otherNames.join(", ")
        }${more}`,
      );
    }
    return lines;
  }

  /** What had to be left out, in words, or null. */
  get shortfall(): string | null {
    const { damaged, earlierFaults } = this.#counts;
    const refused = this.#flightsRefused;
    if (!this.#recordings && !this.#decoded && damaged + this.#bytes.skipped === 0) {
      return `there is no recording, trace or log in ${this.order.paths.join(", ")}`;
    }
    return [
      damaged > 0 && `${counted(damaged, "file")}, named above, could not be read or not in full`,
      refused > 0 &&
      `${
        counted(refused, "flight")
      } could not be archived: mend or move the objects named above, and import again`,
      earlierFaults > 0 &&
      `the run that was stopped had to leave out ${earlierFaults} of its files and flights: import again to see which`,
    ].filter(Boolean).join("; ") || null;
  }

  get #flightsRefused(): number {
    return (this.#recordings?.importer.flightsRefused ?? 0) + (this.#decoded?.tracks.flightsRefused ?? 0);
  }

  #files(): Generator<ListedFile> {
    return listFiles(this.order.paths, dataDirOf(this.parts.settings));
  }

  /** Measures the input, and returns how many of its first files a run that was stopped has finished. */
  async #survey(): Promise<number> {
    const mark = await this.#bookmark.read();
    const bytes = this.#bytes;
    let [count, digest, doneCount] = [0, 0, 0];
    for (const file of this.#files()) {
      if (count++ === mark?.files && digest === mark.digest) {
        [doneCount, bytes.skipped, this.#counts.earlierFaults] = [mark.files, bytes.total, mark.faults];
      }
      digest = digestWith(digest, file);
      bytes.total += file.bytes ?? NaN;
      this.parts.progress.update(() => `${counted(count, "file")} found so far`);
    }
    if (doneCount > 0) {
      log.info(
        `going on after the first ${counted(doneCount, "file")}, which a run that was stopped has imported`,
      );
    }
    this.#beganMs = performance.now();
    return doneCount;
  }

  async #mark(fileNumber: number): Promise<void> {
    await this.#recordings?.importer.finish();
    const files = Math.min(fileNumber, this.#decoded?.firstUnfinishedFileNumber ?? Infinity);
    const faults = this.#counts.earlierFaults + this.#counts.damaged + this.#flightsRefused;
    if (files > 0) await this.#bookmark.save({ files, digest: this.#digests.get(files)!, faults });
    for (const number of this.#digests.keys()) if (number < files) this.#digests.delete(number);
  }

  async *#stepsOf(file: ListedFile, fileNumber: number): AsyncGenerator<void> {
    const opened = this.order.opened.get(file.path)?.pop();
    if (opened) return yield await this.#readRecording(opened);
    if (isReadsbOtherFile(file)) return void this.#counts.readsbFiles++;
    const events = {
      onRead: (byteCount: number): void => void (this.#bytes.inHand += byteCount),
      onReadsbFile: (): void => void this.#counts.readsbFiles++,
      onUnusable: (error: Failure): void => this.#noteDamage(error),
    };
    try {
      if (file.fault) throw file.fault;
      for await (const content of contentsOf(file, events)) {
        try {
          yield* this.#stepsOfContent(content, file, fileNumber);
        } catch (error) {
          this.#noteDamage(error);
        }
      }
    } catch (error) {
      this.#noteDamage(error);
    }
  }

  async *#stepsOfContent(content: Content, file: ListedFile, fileNumber: number): AsyncGenerator<void> {
    const { name, kind, chunks, isMember } = content;
    this.#name = name;
    if (kind === "trace" || kind === "log") {
      this.#decoded ??= this.stack.use(
        await (await import("./decoded_import.ts")).DecodedImport.open(
          this.parts,
          () => this.#showProgress(),
        ),
      );
      if (kind === "log") yield* this.#decoded.readLog(content, fileNumber);
      else yield await this.#decoded.readTrace(content, fileNumber);
    } else if (kind === "recording" || file.isNamed && !isMember) {
      const source = isMember || file.bytes === null
        ? Input.ofStream(name, chunks, file.modifiedMs && file.modifiedMs * US_PER_MS)
        : file.path;
      await this.#readRecording(await openForImport(source, this.order.flags));
      if (typeof source !== "string" && content.cutOff()) {
        log.warn(`${content.cutOff()}; everything before the cut was read`);
      }
      yield;
    } else if (++this.#counts.others <= MAX_SHOWN_OTHERS) this.#otherNames.push(name);
  }

  async #readRecording(opened: OpenRecording): Promise<void> {
    const { recording } = opened;
    this.#name = opened.name;
    const { threads = threadsFor(this.#bytes.total) } = this.order;
    this.#recordings ??= await RecordingImport.open(this.parts, this.stack, threads);
    await this.#recordings.read(opened, (bytesRead) => {
      if (recording.totalBytes !== null) this.#bytes.inHand = bytesRead;
      this.#showProgress();
    });
    this.parts.progress.finish(this.#describeProgress());
  }

  /**
   * Reports a file's fault, and rethrows any other error. Damage to a zip or tar file is thrown for the current member
   * and again for the whole file, but counts once.
   */
  #noteDamage(error: unknown): void {
    if (!isFaultOfFile(error)) throw error;
    if (error === this.#lastDamage) return;
    this.#lastDamage = error;
    this.#counts.damaged++;
    this.parts.progress.finish(`skipped: ${error.message}`);
  }

  #showProgress(): void {
    this.parts.progress.update(() => this.#describeProgress());
  }

  #describeProgress(): string {
    const { total, skipped, done, inHand } = this.#bytes;
    const tookMs = performance.now() - this.#beganMs;
    const leftMs = tookMs * (total - skipped - done - inHand) / (done + inHand);
    const [frames, entries] = [this.#recordings?.importer.frames.received, this.#decoded?.counts.entries];
    const figures = [
      total > 0 && `${Math.min(100, Math.floor(100 * (skipped + done + inHand) / total))}%`,
      frames !== undefined && `${counted(frames, "frame")} so far`,
      entries !== undefined && `${counted(entries, "point")} so far`,
      tookMs > PACE_AFTER_MS && leftMs >= 1_000 && leftMs < Infinity &&
      `about ${duration(leftMs / 1_000)} left`,
    ];
    return `${this.#decoded?.workingOn ?? this.#name}: ${figures.filter(Boolean).join(", ")}`;
  }
}
