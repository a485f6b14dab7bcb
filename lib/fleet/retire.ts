import { Failure } from "../base/errors.ts";
import { sumOf } from "../protocol/extremes.ts";
import { processorName } from "../protocol/names.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { sleep } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { type Session, withSession } from "../transport/amqp/link.ts";
import { dissolveQueue } from "../transport/amqp/move.ts";
import { depthOf, inspectQueue, isLocked, tryLock } from "../transport/amqp/topology.ts";
import { CLAIM_TTL_MS } from "./claim.ts";
import {
  advanced,
  boundIds,
  entryOf,
  releaseId,
  type Roster,
  type RosterEntry,
  updateRoster,
} from "./roster.ts";
import { describeProcessors } from "./view.ts";

const POLL_MS = 250;
export const DEFAULT_WAIT_MS = 300_000;

interface Advice {
  toForce: string;
  toStartAgain: string;
}

const COMMAND_LINE: Advice = { toForce: "add --force", toStartAgain: "start it once more" };

interface RetireOptions {
  /** Allows a processor that is not the last-bound, and one that is not running. */
  force?: boolean;
  /** How long to wait for the processor. Its marker stays when the wait ends. */
  waitMs?: number;
  signal?: AbortSignal;
  onProgress?(text: string): void;
  /** For a caller other than the command line, whose user forces and restarts in other ways. */
  advice?: Advice;
}

/**
 * The share of all aircraft that change processor when the one at `position` (from 0) of `count` is removed.
 * The exchange numbers its queues by binding order, so every later queue takes its neighbour's aircraft.
 * Of the last one's, which are spread evenly, some land on that same queue again.
 */
export function movedShare(position: number, count: number): number {
  const stayOnLast = position < count - 1 ? 1 / (count * (count - 1)) : 0;
  return (count - position) / count - stayOnLast;
}

/** Takes a processor out of the fleet, and says what was done. A refusal is a `Failure`, and changes nothing. */
export async function retireProcessor(
  settings: Settings,
  state: SharedState,
  id: number,
  options: RetireOptions = {},
): Promise<string> {
  const roster = await updateRoster(state);
  const entry = entryOf(roster, id);
  if (entry?.state === "retired") return `Processor ${id} is already retired.`;
  if (entry?.state === "reserved") {
    await releaseId(state, id);
    return `Processor ${id} never had a queue. Its ID is free again.`;
  }
  if (!entry) {
    const ids = boundIds(roster).join(", ") || "none";
    throw new Failure(`there is no processor ${id} in this fleet; its processors are: ${ids}`);
  }
  const { force = false, advice = COMMAND_LINE } = options;
  const aircraft = sumOf(await describeProcessors(state, null), (view) => view.active_flights ?? 0);
  const mark = (current: Roster): RosterEntry => {
    const cost = entryOf(current, id)?.state === "bound" ? costOfRetiring(current, id, aircraft) : null;
    if (cost && !force) throw new Failure(`${cost} Retire that one instead, or ${advice.toForce}`);
    return { ...entry, state: "retiring" };
  };
  mark(roster);

  return await withSession(settings, "retiring a processor", async (session) => {
    const retirement = new Retirement(state, session, entry, options);
    if (!force && await retirement.seemsDead()) throw await retirement.notRunning();
    const cost = entry.state === "bound" ? costOfRetiring(roster, id, aircraft) : null;
    await updateRoster(state, mark);
    return `${cost ? `${cost}\n` : ""}${await retirement.follow()}`;
  });
}

/** Null for the last-bound processor, whose own aircraft are all that move. Throws for the only one. */
function costOfRetiring(roster: Roster, id: number, aircraft: number): string | null {
  const ids = boundIds(roster);
  if (ids.length === 1) {
    throw new Failure(`processor ${id} is the only one, and cannot be retired: add another first`);
  }
  if (id === ids.at(-1)) return null;
  const share = movedShare(ids.indexOf(id), ids.length);
  const now = aircraft > 0 ? ` (${Math.round(share * aircraft)} of the ${aircraft} in flight now)` : "";
  const movedPercent = Math.round(100 * share);
  const ownPercent = Math.round(100 / ids.length);
  return `Retiring processor ${id} would move about ${movedPercent}% of the aircraft${now} to another processor; ` +
    `the last-bound, ${ids.at(-1)}, would move only its own ${ownPercent}%, and leave no gap in the IDs.`;
}

class Retirement {
  readonly #queue: string;
  readonly #advice: Advice;

  constructor(
    private readonly state: SharedState,
    private readonly session: Session,
    private readonly entry: RosterEntry,
    private readonly options: RetireOptions,
  ) {
    this.#queue = processorName(entry.id);
    this.#advice = options.advice ?? COMMAND_LINE;
  }

  /** A heartbeat with no connection to the broker is a start, or a crash: the claim's lifetime tells which. */
  async seemsDead(): Promise<boolean> {
    for (
      const endMs = performance.now() + CLAIM_TTL_MS + 2_000;
      performance.now() < endMs;
      await sleep(POLL_MS)
    ) {
      if (await isLocked(this.session, this.#queue)) return false;
      if (await this.state.get(this.#queue) === null) return true;
    }
    return false;
  }

  async notRunning(): Promise<Failure> {
    return new Failure(
      `processor ${this.entry.id} is not running, and ${await this.#depth()} messages wait in its queue. ` +
        `Start it, so that it hands over its open flights, or ${this.#advice.toForce} to republish the queue without it`,
    );
  }

  /** Waits for the processor to finish, or with `force` finishes for one that is not connected. */
  async follow(): Promise<string> {
    const { force, waitMs = DEFAULT_WAIT_MS, signal, onProgress } = this.options;
    const { id, generation } = this.entry;
    for (const endMs = performance.now() + waitMs;; await sleep(POLL_MS, signal)) {
      // The copy puts the marker back into a Redis that has lost it.
      const now = entryOf(
        await updateRoster(this.state, undefined, [{ ...this.entry, state: "retiring" }]),
        id,
      )!;
      if (now.state === "retired" || now.generation !== generation) {
        return `Processor ${id} is retired: its queue was drained and deleted, and its flights are with the archiver.`;
      }
      const queue = await inspectQueue(this.session, this.#queue);
      // With no queue, it has either just finished or will never say so.
      const unattended = queue ? queue.consumerCount === 0 : await this.state.get(this.#queue) === null;
      if (force && unattended && await tryLock(this.session, this.#queue)) return await this.#republish();
      const waiting = `${queue?.messageCount ?? 0} messages are in its queue`;
      if (signal?.aborted || performance.now() > endMs) {
        throw new Failure(
          `processor ${id} has not finished retiring, and ${waiting}. Its marker stays, so it goes on`,
        );
      }
      onProgress?.(`waiting for processor ${id}: ${waiting}`);
    }
  }

  #depth(): Promise<number> {
    return depthOf(this.session, this.#queue);
  }

  /** This session holds the queue's lock, so the processor cannot come back meanwhile. */
  async #republish(): Promise<string> {
    const { id } = this.entry;
    const tell = (depth: number): void =>
      this.options.onProgress?.(`republishing the ${depth} messages of processor ${id}`);
    const hasQueue = await inspectQueue(this.session, this.#queue) !== null;
    const moved = hasQueue ? await dissolveQueue(this.session, this.#queue, tell) : 0;
    await updateRoster(this.state, advanced(id, "retired"));
    return `Processor ${id} is retired: it was not running, so the ${moved} messages of its queue were republished. ` +
      `Flights that it had open are in its data folder: ${this.#advice.toStartAgain}, and it hands them over and exits.`;
  }
}
