import { messageOf } from "../base/errors.ts";
import type { Database } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";

/** A problem for which an alert has been raised, and which has not ended yet. */
export interface Episode {
  subject: string;
  sinceMs: number;
  /** False when another instance raised the alert. */
  isOwn: boolean;
  /** For a disk that is filling: its free space when the alert was raised. */
  freeBytes: number | null;
}

/** The open episodes, kept in alerts.db so that a restart repeats no alert. */
export class EpisodeLog {
  readonly #open = new Map<string, Episode>();

  constructor(private readonly db: Database) {
    const sql = "SELECT subject, since_ms AS sinceMs, is_own AS isOwn, free_bytes AS freeBytes FROM episodes";
    for (const row of db.all<Episode>(sql)) {
      this.#open.set(row.subject, { ...row, isOwn: Boolean(row.isOwn) });
    }
  }

  all(): Episode[] {
    return [...this.#open.values()];
  }

  has(subject: string): boolean {
    return this.#open.has(subject);
  }

  add(episode: Episode): void {
    const { subject, sinceMs, isOwn, freeBytes } = episode;
    this.#open.set(subject, episode);
    this.#save("REPLACE INTO episodes VALUES (?, ?, ?, ?)", subject, sinceMs, Number(isOwn), freeBytes);
  }

  remove(subject: string): void {
    this.#open.delete(subject);
    this.#save("DELETE FROM episodes WHERE subject = ?", subject);
  }

  /** A failed write is only logged. The problem may be a full disk, whose alert would otherwise repeat without end. */
  #save(sql: string, ...values: (string | number | null)[]): void {
    try {
      this.db.run(sql, ...values);
    } catch (error) {
      log.warnRarely(`a restart may repeat an alert: ${messageOf(error)}`);
    }
  }
}
