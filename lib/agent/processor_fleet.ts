import { messageOf, Unusable } from "../base/errors.ts";
import { Membership } from "../fleet/membership.ts";
import { withIdFromBroker } from "../fleet/next_id.ts";
import { retireProcessor } from "../fleet/retire.ts";
import {
  boundIds,
  entryOf,
  readRoster,
  releaseId,
  reserveNextId,
  type Roster,
  updateRoster,
} from "../fleet/roster.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { holdsWithin } from "../runtime/wait.ts";
import { hasRedis, openSharedState } from "../state/open.ts";
import type { SharedState } from "../state/shared_state.ts";
import { hasBroker } from "../transport/amqp/link.ts";
import type { NodeLayout } from "./layout.ts";

export const RETIRE_LIMIT_MS = 600_000;
/** How long a new processor is given to bind its queue. */
const BIND_LIMIT_MS = 30_000;
const POLL_MS = 200;
const TO_FORCE = "force the retirement (args.force)";

/** What an agent needs of the fleet-wide list of processors. It connects to Redis only when asked. */
export class ProcessorFleet {
  constructor(private readonly role: Role) {}

  /** Throws why processors cannot be added or retired from here. */
  async check(): Promise<void> {
    await this.#roster();
  }

  /** Throws why no processor can be added from here. Unlike retiring, adding works while Redis is away. */
  async checkAddable(): Promise<void> {
    await this.#withState(async (state) => state.health.available && await readRoster(state));
  }

  async lastBound(): Promise<number | undefined> {
    return boundIds(await this.#roster()).at(-1);
  }

  /** False when the processor has no queue to give up. Throws why it cannot be retired now. */
  async checkRetirable(id: number, force = false): Promise<boolean> {
    const roster = await this.#roster();
    const state = entryOf(roster, id)?.state;
    if (state !== "bound") return state !== undefined;
    const ids = boundIds(roster);
    if (ids.length === 1) throw new Unusable(`processor ${id} is the only one: add another first`);
    if (ids.at(-1) === id || force) return true;
    const last = ids.at(-1);
    throw new Unusable(
      `delete the last-bound processor, ${last}, first: ${id} would move most aircraft. ` +
        `To retire ${id} all the same, ${TO_FORCE}`,
    );
  }

  /**
   * Whether a processor that has ended has retired. When Redis cannot say, it has not. One that was added while
   * Redis was away may be known only to its own `dataDir`, while Redis still has the ID's earlier retirement.
   */
  async hasLeft(id: number, dataDir?: string): Promise<boolean> {
    try {
      const roster = await this.#withState((state) =>
        updateRoster(state, undefined, dataDir === undefined ? [] : rosterIn(dataDir, id))
      );
      return entryOf(roster, id)?.state === "retired";
    } catch (error) {
      log.warnRarely(`cannot tell whether processor ${id} has retired: ${messageOf(error)}`);
      return false;
    }
  }

  /**
   * Reserves the next ID for `start`, which awaits its turn first. Resolves once that processor has its queue.
   * With the node's `layout`, the broker gives the ID while Redis is away.
   */
  withNextId<Result>(
    start: (id: number, turn: () => Promise<void>) => Promise<Result>,
    layout?: NodeLayout,
  ): Promise<Result> {
    return this.#withState(async (state) => {
      if (layout && !state.health.available) {
        const processors = layout.scan().instances.filter(({ role }) => role === "processor");
        const known = {
          idsHere: processors.map(({ id }) => Number(id)),
          idsHeardOf: this.role.status().fleet.processors?.map(({ id }) => id) ?? [],
          dataDirOf: (id: number): string => layout.processor(id).dataDir,
        };
        return await withIdFromBroker(this.role.settings, known, (id) => start(id, () => Promise.resolve()));
      }
      const id = await reserveNextId(state);
      try {
        // Binding in the order of the IDs keeps the highest one the last-bound, and so the next to retire.
        const result = await start(id, () => this.#until(state, (roster) => isNextToBind(roster, id)));
        await this.#until(state, (roster) => entryOf(roster, id)?.state !== "reserved");
        return result;
      } catch (error) {
        await releaseId(state, id).catch((cause) => log.warn(`ID ${id} stays reserved: ${messageOf(cause)}`));
        throw error;
      }
    });
  }

  /** Resolves, with a report in words, once the processor's queue is drained or, with `force`, republished. */
  async retire(id: number, force = false, toStartAgain = "start it once more"): Promise<string> {
    const advice = { toForce: TO_FORCE, toStartAgain };
    const { settings, signal } = this.role;
    return await this.#withState((state) =>
      retireProcessor(settings, state, id, { waitMs: RETIRE_LIMIT_MS, signal, force, advice })
    );
  }

  #roster(): Promise<Roster> {
    return this.#withState(readRoster);
  }

  /** Waits for the roster to pass `holds`, and gives up quietly, since the processor binds by itself in any case. */
  async #until(state: SharedState, holds: (roster: Roster) => boolean): Promise<void> {
    const isOver = async (): Promise<boolean> => this.role.signal.aborted || holds(await readRoster(state));
    try {
      await holdsWithin(BIND_LIMIT_MS, POLL_MS, isOver);
    } catch (error) {
      log.warn(`cannot follow the list of processors: ${messageOf(error)}`);
    }
  }

  async #withState<Result>(work: (state: SharedState) => Promise<Result>): Promise<Result> {
    const { settings, dataDir, node } = this.role;
    if (!hasRedis(settings) || !hasBroker(settings)) {
      throw new Unusable(
        `the agent of ${node} needs RABBITMQ_HOST and REDIS_HOST to add or retire processors`,
      );
    }
    const state = await openSharedState(settings, dataDir);
    try {
      return await work(state);
    } finally {
      await state.close();
    }
  }
}

/** The copy that a processor keeps in its data folder. */
function rosterIn(dataDir: string, id: number): Roster {
  const membership = new Membership(id, dataDir, null);
  membership.close();
  return membership.roster;
}

/** A generation is the time of the reservation: one that is much older was abandoned, and holds nobody up. */
function isNextToBind(roster: Roster, id: number): boolean {
  const recent = (entryOf(roster, id)?.generation ?? 0) - BIND_LIMIT_MS;
  return !roster.some((other) => other.state === "reserved" && other.id < id && other.generation > recent);
}
