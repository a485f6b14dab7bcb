import type { Database } from "../runtime/database.ts";
import type { StatusType } from "./key.ts";
import { isoTime } from "./packet.ts";
import { type AuditEntry, NOBODY, type Outcome, REMOTE_SETTINGS } from "./types.ts";

export const AUDIT_LENGTH = 1_000;
/** A command that could still run is remembered for longer, or a copy of it would run again. */
const AUDIT_HARD_LIMIT = 20_000;
const MAX_ARGS_LENGTH = 2_000;

export interface Answer {
  outcome: Outcome;
  /** The type of the Status that carries it. */
  state: StatusType;
  /** Whom it is about, when that is not the command's own target. */
  target?: string;
  text: string;
  args?: Record<string, unknown>;
}

export interface Heard {
  id: string;
  key: string;
  sender: string | null;
  expiresAtMs: number;
  args: Record<string, unknown>;
}

interface Row {
  command_id: string;
  key: string;
  answered_by: string;
  sender: string | null;
  at_ms: number;
  args: string;
  pending: number;
  answer: string | null;
}

type Identity = Pick<Heard, "id" | "key">;
const ONE = "command_id = ? AND key = ? AND answered_by = ?";

/** Every command that an instance took, and its answer. A command is entered, durably, before it runs. */
export class Audit {
  constructor(private readonly db: Database, private readonly instance: string) {}

  /** False when the command has been entered before. */
  enter(command: Heard, by: string = this.instance): boolean {
    return this.db.transaction(() => {
      const { changes, lastId } = this.db.run(
        `INSERT OR IGNORE INTO audit (command_id, key, answered_by, sender, at_ms, expires_ms, args, pending)
         VALUES (?, ?, ?, ?, ?, ?, ?, 1)`,
        command.id,
        command.key,
        by,
        command.sender,
        Date.now(),
        command.expiresAtMs,
        JSON.stringify(showable(command.args)),
      );
      if (changes === 0) return false;
      this.db.run(
        "DELETE FROM audit WHERE seq <= ? AND ((expires_ms < ? AND NOT pending) OR seq <= ?)",
        lastId - AUDIT_LENGTH,
        Date.now(),
        lastId - AUDIT_HARD_LIMIT,
      );
      return true;
    });
  }

  settle({ id, key }: Identity, answer: Answer, by: string = this.instance): void {
    this.db.run(`UPDATE audit SET pending = 0, answer = ? WHERE ${ONE}`, JSON.stringify(answer), id, key, by);
  }

  /** Marks a command's entry under NOBODY as unanswered. With a null `id`, marks every pending entry under NOBODY. */
  giveUp(id: string | null, text: string): void {
    this.db.run(
      "UPDATE audit SET pending = 0, answer = ? WHERE command_id = coalesce(?, command_id) AND answered_by = ? AND pending",
      JSON.stringify({ outcome: "unanswered", text }),
      id,
      NOBODY,
    );
  }

  /** Removes a command's entry under NOBODY. */
  withdraw(id: string): void {
    this.db.run("DELETE FROM audit WHERE command_id = ? AND answered_by = ?", id, NOBODY);
  }

  /** Stores the answer that the next run is to give, if this run ends before it has answered. */
  bequeath({ id, key }: Identity, answer: Answer): void {
    this.db.run(`UPDATE audit SET answer = ? WHERE ${ONE}`, JSON.stringify(answer), id, key, this.instance);
  }

  /** Null while the command is still being carried out. */
  answerTo({ id, key }: Identity): Answer | null {
    const row = this.db.get<Row>(`SELECT * FROM audit WHERE ${ONE} AND NOT pending`, id, key, this.instance);
    return row ? JSON.parse(row.answer!) : null;
  }

  /** What an earlier run left unanswered. */
  unfinished(by: string = this.instance): (Identity & { answer: Answer | null })[] {
    return this.db.all<Row>("SELECT * FROM audit WHERE pending AND answered_by = ?", by)
      .map((row) => ({ id: row.command_id, key: row.key, answer: row.answer && JSON.parse(row.answer) }));
  }

  /** Newest first. */
  list(limit: number, commandId: string | null = null): AuditEntry[] {
    const sql = "SELECT * FROM audit WHERE command_id = coalesce(?, command_id) ORDER BY seq DESC LIMIT ?";
    return withoutOvertaken(
      this.db.all<Row>(sql, commandId, limit).map((row) => {
        const answer: Pick<AuditEntry, "outcome" | "text"> | null = row.pending
          ? null
          : JSON.parse(row.answer!);
        return {
          command_id: row.command_id,
          at: isoTime(row.at_ms),
          key: row.key,
          from: row.sender,
          by: row.answered_by,
          args: JSON.parse(row.args),
          outcome: answer?.outcome ?? "pending",
          text: answer?.text ?? "",
        };
      }),
    );
  }
}

/** Leaves out each entry under NOBODY whose command some instance did take. */
export function withoutOvertaken(entries: AuditEntry[]): AuditEntry[] {
  const taken = new Set(entries.filter(({ by }) => by !== NOBODY).map(({ command_id }) => command_id));
  return entries.filter(({ by, command_id }) => by !== NOBODY || !taken.has(command_id));
}

/** A refused attempt to set a password must not leave that password in the list. */
export function showable(args: Record<string, unknown>): Record<string, unknown> {
  const shown = { ...args };
  if (typeof args.settings === "object" && args.settings !== null) {
    const allowed: readonly string[] = REMOTE_SETTINGS;
    shown.settings = Object.fromEntries(
      Object.entries(args.settings).map(([name, value]) => [name, allowed.includes(name) ? value : "***"]),
    );
  } else if (args.settings !== undefined) shown.settings = "***";
  return JSON.stringify(shown).length > MAX_ARGS_LENGTH ? { omitted: "too long to keep" } : shown;
}
