import type { Database } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";
import { ALL, type Keys, sameName } from "./key.ts";
import { type Body, DEFAULT_MESSAGE_LIFE_MS, isoTime, type Packet, timeMs } from "./packet.ts";
import type { InboxMessage, InboxReply } from "./types.ts";

export const INBOX_LENGTH = 1_000;
const MAX_PASSING = 100;
/** A browser lets a tab in the background ask only once a minute. */
const PASSING_LIFE_MS = 90_000;

/** The messages that one console shows. */
export class Inbox {
  readonly destinations: string[];
  /** ActiveOnly messages, held just until each open page has asked again. */
  #passing: { number: number; atMs: number; message: InboxMessage }[] = [];
  #passed = 0;
  /** A cursor from an earlier run must not count against this one's numbers. */
  readonly #run = crypto.randomUUID().slice(0, 8);

  constructor(private readonly db: Database, destinations: string[], private readonly now = Date.now) {
    this.destinations = [ALL, ...destinations.filter((name) => !sameName(name, ALL))];
  }

  hear(key: Keys["Messages"], body: Body, packet: Packet): void {
    if (key.test || !this.destinations.some((name) => sameName(name, key.target))) return;
    const sentAtMs = timeMs(body.sent_at) ?? packet.sentAtMs ?? this.now();
    const expiresAtMs = key.type === "Expiring"
      ? timeMs(body.expires_at) ?? sentAtMs + DEFAULT_MESSAGE_LIFE_MS
      : null;
    const message: InboxMessage = {
      id: body.id ?? packet.id ?? crypto.randomUUID(),
      type: key.type,
      destination: key.target,
      from: body.from?.instance ?? null,
      text: body.text ?? "",
      sent_at: isoTime(sentAtMs),
      expires_at: expiresAtMs === null ? null : isoTime(expiresAtMs),
    };
    if (key.type !== "ActiveOnly") return this.#keep(message, expiresAtMs);
    if (packet.waited) return;
    this.#passing = [...this.#passing.slice(1 - MAX_PASSING), {
      number: ++this.#passed,
      atMs: this.now(),
      message,
    }];
  }

  /** `since` is the cursor of the page's last call: having one is what makes a console open. */
  list(since?: string): InboxReply {
    const [run, number] = since?.split("-") ?? [];
    const after = since === undefined ? Infinity : run === this.#run ? Number(number) : 0;
    const passing = this.#passing
      .filter(({ number, atMs }) => number > after && this.now() - atMs < PASSING_LIFE_MS);
    const kept = this.db.all<{ message: string }>(
      "SELECT message FROM inbox WHERE NOT read AND (expires_ms IS NULL OR expires_ms > ?) ORDER BY seq DESC",
      this.now(),
    );
    return {
      messages: [
        ...passing.map(({ message }) => message).reverse(),
        ...kept.map((row) => JSON.parse(row.message)),
      ],
      cursor: `${this.#run}-${this.#passed}`,
      destinations: this.destinations,
    };
  }

  /** All of them, without `ids`. The rows stay, so that a copy of a message does not bring it back. */
  markRead(ids?: string[]): void {
    const sql = "UPDATE inbox SET read = 1 WHERE NOT read";
    if (ids) this.db.run(`${sql} AND id IN (SELECT value FROM json_each(?))`, JSON.stringify(ids));
    else this.db.run(sql);
  }

  #keep(message: InboxMessage, expiresAtMs: number | null): void {
    if (expiresAtMs !== null && expiresAtMs <= this.now()) return;
    this.db.transaction(() => {
      this.db.run(
        "INSERT OR IGNORE INTO inbox (id, destination, expires_ms, message) VALUES (?, ?, ?, ?)",
        message.id,
        message.destination,
        expiresAtMs,
        JSON.stringify(message),
      );
      const dropped = this.db.all<{ spent: number }>(
        `DELETE FROM inbox WHERE seq IN (
           SELECT seq FROM inbox ORDER BY (read OR coalesce(expires_ms <= ?, 0)), seq DESC LIMIT -1 OFFSET ?
         ) RETURNING (read OR coalesce(expires_ms <= ?, 0)) AS spent`,
        this.now(),
        INBOX_LENGTH,
        this.now(),
      );
      if (dropped.some(({ spent }) => !spent)) {
        log.warnRarely(`over ${INBOX_LENGTH} messages are unread, so the oldest are dropped`);
      }
    });
  }
}
