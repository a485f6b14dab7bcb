import { isDeepStrictEqual } from "node:util";
import { Archive } from "../../archive/archive.ts";
import type { FlightIndex } from "../../archive/flight_index.ts";
import { Failure, isDiskFull } from "../../base/errors.ts";
import type { FileStore, ObjectStore } from "../../objects/object_store.ts";
import { sumOf } from "../../protocol/extremes.ts";
import type { ArchiveLimits } from "../../protocol/storage.ts";
import { MS_PER_DAY } from "../../protocol/time.ts";
import { packFlight } from "../../protocol/tracks.ts";
import { log } from "../../runtime/log.ts";
import type { Settings } from "../../runtime/settings/table.ts";
import type { SharedState } from "../../state/shared_state.ts";
import { DayDraft, removeDrafts } from "../../tables/day_draft.ts";
import { DamagedTable } from "../../tables/layout.ts";
import { Archiver } from "../archiver.ts";
import { StitchPointers } from "../pointers.ts";
import { diskOf, guardReserve, NO_ROOM } from "./disk.ts";
import { CompactionBusy, Lease } from "./lease.ts";
import { Ledger, type LedgerEntry, type RefreshOptions } from "./ledger.ts";
import {
  bytesOf,
  type Circumstances,
  type Group,
  nameOf,
  nextStep,
  type Outcome,
  type Step,
  stepsFor,
} from "./plan.ts";
import { removeRecords, verifyDay } from "./removal.ts";
import { Rewrite, type RewriteOrder } from "./rewrite.ts";
import { Setbacks } from "./setbacks.ts";
import { describeUnmetLimit, describeWork } from "./words.ts";
import { draftsFolderOf, type Workshop } from "./workshop.ts";
import { indexObjects, warnUnreadable } from "../../archive/reindex.ts";

export function limitsOf(settings: Settings): ArchiveLimits {
  return {
    json_days: settings.ARCHIVE_JSON_DAYS ?? null,
    detail_days: settings.ARCHIVE_DETAIL_DAYS ?? null,
    max_bytes: settings.ARCHIVE_MAX_BYTES ?? null,
  };
}

export interface CompactorParts {
  index: FlightIndex;
  objects: ObjectStore;
  files: FileStore;
  state: SharedState;
  dataDir: string;
  /** A name that no other running process has, and that this one has again after a restart. */
  writer: string;
  limits: ArchiveLimits;
  ttlSeconds: number;
  /** A role tries a failed step again later, and leaves the room that its spools need. */
  isInRole: boolean;
  /** Whether to give up damaged rows that no record has. */
  salvages?: boolean;
  pause: Workshop["pause"];
  /** Whether the job is stopping. A step that fails then is not counted as a setback. */
  isStopping?(): boolean;
  postpones?: RefreshOptions["postpones"];
  /** Whether a step must be held back, although the plan calls for that step. */
  forbids?(step: Step): boolean;
  /** Called before each step, when the ledger is up to date. */
  onStep?(): void;
  onOutcome(outcome: Outcome): void;
  onProblem(problem: string): void;
}

/** Writes the tables of every day that is due, and applies the limits. A step that fails holds up no other day. */
export class Compactor {
  readonly ledger: Ledger;
  /** What the compactor is doing now, in words. */
  workingOn: string | null = null;
  readonly #workshop: Workshop;
  readonly #pointers: StitchPointers;
  readonly #setbacks: Setbacks;
  #lease: Lease | null = null;

  constructor(private readonly parts: CompactorParts) {
    const { index, objects, files, state, writer, pause } = parts;
    this.#workshop = {
      archive: new Archive(index, objects),
      files,
      pause,
      confirmLease: () => this.#lease!.confirm(),
    };
    this.#pointers = new StitchPointers(state, writer);
    this.#setbacks = new Setbacks(parts.isInRole);
    this.ledger = new Ledger(this.#workshop);
  }

  get circumstances(): Circumstances {
    const { limits, files, forbids } = this.parts;
    return {
      today: today(),
      limits,
      disk: files.folder === null ? null : diskOf(files.folder),
      isBlocked: (step) =>
        this.ledger.outdated.has(step.day) || this.#setbacks.blocks(step) || Boolean(forbids?.(step)),
    };
  }

  /** A message when nothing is left to remove and the archive is still larger than its limit, and otherwise null. */
  get unmetLimit(): string | null {
    const { days } = this.ledger;
    const maxBytes = this.parts.limits.max_bytes ?? Infinity;
    const isUnmet = sumOf(days, bytesOf) > maxBytes && stepsFor(days, this.circumstances).next().done;
    return isUnmet ? describeUnmetLimit(maxBytes) : null;
  }

  /** What has failed or had to be left out, in words. */
  get problems(): string[] {
    const { faults, days } = this.ledger;
    return [...faults.values(), ...this.#setbacks.problems, ...days.flatMap(({ notes }) => notes)];
  }

  /** Brings the ledger up to date. */
  survey(doubts?: RefreshOptions["doubts"]): Promise<void> {
    return this.ledger.refresh({ today: today(), doubts, postpones: this.parts.postpones });
  }

  /** Takes steps until none is left. Throws `CompactionBusy` while another process has the lease. */
  async run(doubts?: RefreshOptions["doubts"]): Promise<void> {
    await this.survey(doubts);
    this.#setbacks.keepOnly(stepsFor(this.ledger.days, this.circumstances));
    if (!this.#nextStep()) return;
    await this.#giveWay();
    await using _lease = this.#lease = await Lease.take(this.parts.state, this.parts.writer);
    let isMeasured = false;
    for (let step = this.#nextStep(); step; step = this.#nextStep()) {
      const planned = step;
      // Another process may have changed the files. So every day is measured again before detail is removed to meet a
      // size.
      const measuresAll: boolean = !isMeasured && step.action === "remove_detail" &&
        step.reason === "ARCHIVE_MAX_BYTES";
      await this.survey((entry) =>
        (measuresAll || entry.day === planned.day) && this.ledger.differsFromStore(entry)
      );
      isMeasured ||= measuresAll;
      if (isDeepStrictEqual(this.#nextStep(), step)) {
        await this.#attempt(step, (entry) => this.#take(planned, entry));
      }
      await this.survey();
      if (this.#nextStep()) await this.#giveWay();
    }
  }

  /**
   * Writes a day's tables with flights that have no record, and indexes those flights. `prepare` runs once the lease is
   * taken and the index has every flight of the day's tables. `prepare` gives the flights, or null when none is left to
   * add.
   */
  async addFlights(day: number, prepare: () => Promise<RewriteOrder["additions"] | null>): Promise<void> {
    const { index, objects, state, writer, onProblem } = this.parts;
    await using _lease = this.#lease = await Lease.take(state, writer);
    const indexTables = (): Promise<void> =>
      indexObjects(index, objects, [], { onUnreadable: warnUnreadable }, day);
    // A run that was killed may have written the tables and not the index.
    await indexTables();
    const additions = await prepare();
    if (!additions) return;
    index.days.add(day);
    index.days.noteChange(day);
    const notes = await this.#rewrite({ day, change: index.days.changeOf(day)! }, undefined, additions);
    notes.forEach(onProblem);
    await indexTables();
  }

  /**
   * Reads every byte of every day's tables and records, and writes a damaged day again where that is possible. Returns
   * how many days are sound.
   */
  async verify(): Promise<number> {
    await using _lease = this.#lease = await Lease.take(this.parts.state, this.parts.writer);
    let soundCount = 0;
    for (const { day } of this.ledger.days.filter(({ hasTables, isWritten }) => hasTables && isWritten)) {
      await this.#attempt({ day, action: "write" }, async (entry) => {
        await this.#mending(entry, () => verifyDay(this.#workshop, day));
        soundCount++;
      });
    }
    return soundCount;
  }

  async #giveWay(): Promise<void> {
    if (this.parts.isInRole) await Lease.giveWay(this.parts.state);
  }

  #nextStep(): Step | null {
    return nextStep(this.ledger.days, this.circumstances);
  }

  async #attempt(step: Step, work: (entry: LedgerEntry) => Promise<void>): Promise<void> {
    this.workingOn = describeWork(step);
    this.parts.onStep?.();
    try {
      await work(this.ledger.days.find(({ day }) => day === step.day)!);
      this.#setbacks.noteSuccess(step);
    } catch (error) {
      if (error instanceof CompactionBusy || this.parts.isStopping?.()) throw error;
      const problem = this.#setbacks.note(step, isDiskFull(error) ? new Failure(NO_ROOM) : error);
      if (problem) this.parts.onProblem(problem);
    } finally {
      this.workingOn = null;
    }
  }

  async #take(step: Step, before: LedgerEntry): Promise<void> {
    if (step.action === "write") {
      await this.#write(before);
      return;
    }
    const { mended, notes } = await this.#mending(
      before,
      () =>
        step.action === "remove_records"
          ? removeRecords(this.#workshop, this.#pointers, step.day, step.group)
          : this.#rewrite(before, step.group),
    );
    const after = await this.ledger.noteDone(mended, nameOf(step), notes);
    if (bytesOf(after) !== bytesOf(mended)) this.parts.onOutcome({ step, before: mended, after });
  }

  /**
   * Runs `work`, which returns its notes. If that meets a damaged file, the day is written again, from its records, and
   * `work` is repeated.
   */
  async #mending(
    entry: LedgerEntry,
    work: () => Promise<string[]>,
  ): Promise<{ mended: LedgerEntry; notes: string[] }> {
    let mended = entry;
    const notes = await work().catch(async (error) => {
      if (!(error instanceof DamagedTable)) throw error;
      log.warn(`${error.place} is missing or damaged, so its day is being written again`);
      mended = await this.#write(entry);
      return await work();
    });
    notes.forEach(this.parts.onProblem);
    return { mended, notes };
  }

  async #write(before: LedgerEntry): Promise<LedgerEntry> {
    const notes = await this.#rewrite(before);
    notes.forEach(this.parts.onProblem);
    const after = await this.ledger.noteDone(before, "write", notes);
    this.parts.onOutcome({ step: { day: before.day, action: "write" }, before, after });
    return after;
  }

  /** Returns what had to be left out, in words. */
  async #rewrite(
    { day, change }: Pick<LedgerEntry, "day" | "change">,
    thins?: Group,
    additions?: RewriteOrder["additions"],
  ): Promise<string[]> {
    const { files, dataDir, objects, index, ttlSeconds, salvages } = this.parts;
    const drafts = draftsFolderOf(files, dataDir);
    await this.#workshop.confirmLease();
    removeDrafts(drafts);
    using draft = new DayDraft(drafts);
    const checkRoom = this.parts.isInRole || additions ? guardReserve(drafts) : null;
    const pause = (): Promise<void> => {
      checkRoom?.();
      return this.parts.pause();
    };
    const archiver = new Archiver(objects, index, this.#pointers, ttlSeconds);
    const rewrite = new Rewrite({ ...this.#workshop, pause }, {
      day,
      change,
      thins,
      salvages,
      additions,
      restore: async (record) => void await archiver.store(packFlight(record)),
    });
    return await rewrite.run(draft);
  }
}

/** Days since 1970, in UTC. */
export function today(): number {
  return Math.floor(Date.now() / MS_PER_DAY);
}
