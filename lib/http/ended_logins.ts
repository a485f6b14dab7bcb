/**
 * The logins that were ended by a logout. A login is identified by the time at which it would expire.
 *
 * Invariant: once `add` has returned, `has` is true for that login in this run and in every later one. When the list
 * is full or damaged, more logins are ended than were logged out, and never fewer.
 */
import { z } from "zod";
import { messageOf } from "../base/errors.ts";
import { readTextIfPresent, replaceFile } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";

const MAX_LISTED = 1_000;
const FILE = z.object({ version: z.literal(1), all_until_ms: z.int(), logins_ms: z.array(z.int()) });

export class EndedLogins {
  #allUntilMs = 0;
  #loginsMs: number[] = [];

  /** `newestMs` is the expiry of a login made now. Without a `path`, the list lasts only as long as this run. */
  constructor(private readonly path: string | null, newestMs: number) {
    try {
      const text = path && readTextIfPresent(path);
      if (text === null) return;
      const saved = FILE.parse(JSON.parse(text));
      this.#allUntilMs = saved.all_until_ms;
      this.#loginsMs = saved.logins_ms;
    } catch {
      log.warn(`${path} is damaged, unreadable or from a newer release, so everyone must log in again`);
      this.#allUntilMs = newestMs;
      try {
        this.#save();
      } catch (error) {
        log.warn(messageOf(error));
      }
    }
  }

  /** The latest expiry among the ended logins. Every login that expires later is still valid. */
  get latestMs(): number {
    return Math.max(this.#allUntilMs, ...this.#loginsMs);
  }

  has(expiryMs: number): boolean {
    return expiryMs <= this.#allUntilMs || this.#loginsMs.includes(expiryMs);
  }

  /** Throws when the file cannot be written. The login has then ended for this run only. */
  add(expiryMs: number): void {
    if (!this.has(expiryMs)) this.#loginsMs.push(expiryMs);
    this.#loginsMs.sort((one, other) => one - other);
    if (this.#loginsMs.length > MAX_LISTED) this.#allUntilMs = this.#loginsMs.shift()!;
    this.#save();
  }

  #save(): void {
    const content = { version: 1, all_until_ms: this.#allUntilMs, logins_ms: this.#loginsMs };
    if (this.path) replaceFile(this.path, JSON.stringify(content));
  }
}
