import type { UseDatabase } from "./index_format.ts";

export interface IndexedDay {
  /** Days since 1970, in UTC. */
  day: number;
  /** Grows whenever a flight that began on the day is added, changed or removed. */
  change: number;
  /** What compaction last found out about the day, or null. */
  survey: string | null;
}

/** The days on which the index has, or had, flights. Triggers in the index count their changes. */
export class IndexedDays {
  constructor(private readonly use: UseDatabase) {}

  /** The oldest first. */
  all(): IndexedDay[] {
    return this.use((db) => db.all<IndexedDay>("SELECT day, change, survey FROM days ORDER BY day"));
  }

  changeOf(day: number): number | undefined {
    return this.use((db) => db.get<IndexedDay>("SELECT change FROM days WHERE day = ?", day)?.change);
  }

  /** Lists a day that has tables, whether or not the index has a flight of that day. */
  add(day: number): void {
    this.use((db) => db.run("INSERT OR IGNORE INTO days VALUES (?, 0, NULL)", day));
  }

  /** Counts a change to the day, so that compaction looks at the day again. */
  noteChange(day: number): void {
    this.use((db) => db.run("UPDATE days SET change = change + 1 WHERE day = ?", day));
  }

  saveSurvey(day: number, survey: string): void {
    this.use((db) => db.run("UPDATE days SET survey = ? WHERE day = ?", survey, day));
  }

  /** Makes compaction survey every day again, since the archive may have changed without the index. */
  forgetSurveys(): void {
    this.use((db) => db.run("UPDATE days SET survey = NULL"));
  }
}
