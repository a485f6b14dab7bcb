import { parseOrUndefined } from "../../protocol/json.ts";
import { isDue } from "./plan.ts";
import { listDay, type Survey, surveyDay, surveyRecords } from "./survey.ts";
import type { Workshop } from "./workshop.ts";
import { Failure, StorageFailure } from "../../base/errors.ts";
import { AccessDenied, StoreAway } from "../../objects/object_store.ts";
import { amount } from "../../protocol/phrases.ts";
import { dateOf } from "../../tables/layout.ts";
import type { IndexedDay } from "../../archive/days.ts";

/** A survey in the index that states another version is made again. */
const SURVEY_VERSION = 1;
const MAX_NOTES = 3;

export interface LedgerEntry extends Survey {
  version: number;
  /** The day's count of changes when the survey began. */
  change: number;
}

export interface RefreshOptions {
  today: number;
  /** Whether to survey a day again, although the index knows of no change to that day. */
  doubts?(entry: LedgerEntry): Promise<boolean> | boolean;
  /** Whether a day that has changed is to keep its last survey for now. */
  postpones?(day: number, change: number): boolean;
}

/**
 * The latest survey of each day. The surveys of days that are due are kept in the index, so a start need not repeat
 * them.
 */
export class Ledger {
  /** The oldest first. */
  days: LedgerEntry[] = [];
  /** The days that have changed since their survey. */
  readonly outdated: Set<number> = new Set();
  /** For each day whose survey failed, the reason. Such a day is missing from `days`, and is surveyed at every refresh. */
  readonly faults: Map<number, string> = new Map();
  /** The surveys of the days that are too young for tables. These surveys are not kept in the index. */
  readonly #young = new Map<number, LedgerEntry>();
  readonly #daysAtStart: Set<number>;

  constructor(private readonly workshop: Workshop) {
    this.#daysAtStart = new Set(workshop.archive.index.days.all().map(({ day }) => day));
  }

  async refresh(options: RefreshOptions): Promise<void> {
    const days: LedgerEntry[] = [];
    this.outdated.clear();
    for (const indexed of this.workshop.archive.index.days.all()) {
      try {
        days.push(await this.#entryOf(indexed, options));
        this.faults.delete(indexed.day);
      } catch (error) {
        const concernsEveryDay = [StoreAway, AccessDenied, StorageFailure].some((kind) =>
          error instanceof kind
        );
        if (concernsEveryDay || !(error instanceof Failure)) throw error;
        this.faults.set(indexed.day, `looking over ${dateOf(indexed.day)} failed: ${error.message}`);
      }
    }
    this.days = days;
  }

  async #entryOf({ day, change, survey }: IndexedDay, options: RefreshOptions): Promise<LedgerEntry> {
    const { today, doubts, postpones } = options;
    const known = this.#lastSurveyOf(day, survey, today);
    if (known && !this.faults.has(day)) {
      if (known.change === change) {
        if (!await doubts?.(known)) return known;
      } else if (postpones?.(day, change)) {
        this.outdated.add(day);
        return known;
      }
    }
    if (isDue(day, today)) {
      // A day that has just appeared is still being filled, by an import or a backlog, so it counts as changed.
      const isFilling = !known && !this.#daysAtStart.has(day) && postpones?.(day, change);
      if (isFilling) this.outdated.add(day);
      return await this.#survey(day, isFilling ? change - 1 : change, [], []);
    }
    const entry = { ...await surveyRecords(this.workshop, day), version: SURVEY_VERSION, change };
    this.#young.set(day, entry);
    return entry;
  }

  /** `savedText` is the survey that the index holds for the day. */
  #lastSurveyOf(day: number, savedText: string | null, today: number): LedgerEntry | undefined {
    if (!isDue(day, today)) return this.#young.get(day);
    this.#young.delete(day);
    const saved = parseOrUndefined(savedText ?? "") as LedgerEntry | undefined;
    return saved?.version === SURVEY_VERSION ? saved : undefined;
  }

  /** Whether the day's files have other sizes than its survey found, as after another process's work. */
  async differsFromStore({ day, listedBytes }: LedgerEntry): Promise<boolean> {
    return (await listDay(this.workshop, day)).bytes !== listedBytes;
  }

  /** Surveys a day again after a step. `notes` say what the step had to leave out. */
  async noteDone(before: LedgerEntry, stepName: string, notes: string[]): Promise<LedgerEntry> {
    const kept = notes.slice(0, MAX_NOTES);
    if (notes.length > MAX_NOTES) {
      kept.push(`${amount(notes.length - MAX_NOTES, "more records")} of that day cannot be read`);
    }
    return await this.#survey(before.day, before.change, [...before.done, stepName], [
      ...before.notes,
      ...kept,
    ]);
  }

  async #survey(day: number, change: number, done: string[], notes: string[]): Promise<LedgerEntry> {
    const entry = { ...await surveyDay(this.workshop, day), version: SURVEY_VERSION, change, done };
    entry.notes = [...new Set([...notes, ...entry.notes])];
    // A day that was just written counts as written, even if its tables lack records that cannot be read.
    entry.isWritten ||= done.includes("write");
    this.workshop.archive.index.days.saveSurvey(day, JSON.stringify(entry));
    return entry;
  }
}
