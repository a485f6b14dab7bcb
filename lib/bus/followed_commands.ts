/**
 * Follows the commands that other instances are to answer. A command is entered in the audit list by the instance
 * that takes it, so a command that no instance takes would leave no trace.
 *
 * Invariant: a followed command has an entry under NOBODY while no instance has taken it, and keeps that entry if it
 * gets no answer.
 */
import { messageOf } from "../base/errors.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { log } from "../runtime/log.ts";
import { holdsWithin } from "../runtime/wait.ts";
import type { Audit, Heard } from "./audit.ts";
import type { Bus } from "./bus.ts";
import { Following } from "./follow.ts";
import { sameName, splitKey } from "./key.ts";
import { isoTime } from "./packet.ts";
import { type CommandProgress, NOBODY } from "./types.ts";

const MAX_FOLLOWED = 200;
/** How long a deleted instance stays up for the page that waits to hear the outcome from it. */
const LINGER_MS = 10_000;
const LINGER_POLL_MS = 50;

interface Followed {
  command: Heard;
  following: Following;
  /**
   * The state of the command's audit entry under NOBODY. "final" needs no more changes, whether or not there is an
   * entry.
   */
  row: "none" | "pending" | "final";
  /** True while a command that was sent through this instance's API has an outcome that no caller has been told. */
  isAwaited: boolean;
}

export class FollowedCommands {
  readonly #followed = new Map<string, Followed>();

  constructor(private readonly bus: Bus, private readonly audit: Audit) {
    bus.on("Status", (key, body) => {
      this.#followed.get(String(body.in_reply_to ?? body.args?.command_id))?.following.hear(key, body);
    });
  }

  /** Follows a command that another instance is to answer, unless it is followed already. */
  follow(command: Heard, sentAtMs: number, isAwaited = false): Following {
    const { id, key, expiresAtMs } = command;
    const known = this.#followed.get(id);
    if (known) return known.following;
    const following = new Following(key, {
      id,
      sent_at: isoTime(sentAtMs),
      expires_at: isoTime(expiresAtMs),
    });
    setBounded(this.#followed, id, { command, following, row: "none", isAwaited }, MAX_FOLLOWED);
    return following;
  }

  /** Stops following a command that could not be sent. */
  forget(id: string): void {
    this.#followed.delete(id);
    this.audit.withdraw(id);
  }

  /** Waits for the outcome until `patience` aborts. Null for a command that is not followed. */
  async outcomeOf(id: string, patience: AbortSignal): Promise<CommandProgress | null> {
    const followed = this.#followed.get(id);
    if (!followed) return null;
    const progress = await followed.following.settled(patience);
    if (progress.outcome === "pending") return progress;
    followed.isAwaited = false;
    this.#record(followed);
    return progress;
  }

  /** Brings the audit list up to date. Most commands are answered between two calls, and cost no write. */
  tick(): void {
    for (const followed of this.#followed.values()) this.#record(followed);
  }

  /**
   * When this instance was deleted from its own console, waits until that console has heard the outcome, or seems to
   * be gone.
   */
  async lingerForOwnDeletion(): Promise<void> {
    const { instance, node } = this.bus.self;
    const isWaiting = ({ command, following, isAwaited }: Followed): boolean => {
      const { type, target, test } = splitKey("Commands", command.key);
      const isOwn = type === "Delete" && !test && [instance, node].some((name) => sameName(target, name));
      return isAwaited && isOwn && ["pending", "done"].includes(following.progress().outcome);
    };
    await holdsWithin(LINGER_MS, LINGER_POLL_MS, () => !this.#followed.values().some(isWaiting));
  }

  #record(followed: Followed): void {
    const { command, following, row } = followed;
    if (row === "final") return;
    const { outcome, text, steps } = following.progress();
    try {
      if (outcome === "pending" && steps.length === 0) {
        if (row === "none") this.audit.enter(command, NOBODY);
        followed.row = "pending";
      } else if (outcome === "unanswered") {
        if (row === "none") this.audit.enter(command, NOBODY);
        this.audit.giveUp(command.id, text);
        followed.row = "final";
      } else {
        // An instance has taken the command, and has it in its own list.
        if (row === "pending") this.audit.withdraw(command.id);
        followed.row = outcome === "pending" ? "none" : "final";
      }
    } catch (error) {
      log.warnRarely(`cannot enter an unanswered command in the audit list: ${messageOf(error)}`);
    }
  }
}
