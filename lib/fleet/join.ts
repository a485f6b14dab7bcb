import { FRAMES_EXCHANGE, processorName, UNROUTABLE } from "../protocol/names.ts";
import { Failure, messageOf } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { sleep } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { type Session, withSession } from "../transport/amqp/link.ts";
import { moveFrames } from "../transport/amqp/move.ts";
import {
  bindToFrames,
  declareFramesExchange,
  declareQueue,
  inspectQueue,
  tryLock,
  unlock,
} from "../transport/amqp/topology.ts";
import { bound, entryOf, membersOf, type Roster, type RosterChange, updateRoster } from "./roster.ts";

/** One binding or move at a time: the roster's order is then the broker's, and frames keep theirs. */
const BINDINGS_LOCK = FRAMES_EXCHANGE;
const LOCK_RETRY_MS = 250;

/** A roster that can be brought up to date. */
interface Registry {
  readonly roster: Roster;
  sync(change?: RosterChange): Promise<void>;
}

/** Declares a processor's queue and binds it. For a queue that is bound already, that moves no aircraft. */
export async function bindProcessor(
  settings: Settings,
  session: Session,
  id: number,
  registry: Registry,
): Promise<void> {
  const queue = processorName(id);
  await declareFramesExchange(session, settings.RABBITMQ_QUEUE_TYPE);
  const isNew = async (): Promise<boolean> => await inspectQueue(session, queue) === null;
  const needsLock = await isNew();
  while (needsLock && !await tryLock(session, BINDINGS_LOCK)) await sleep(LOCK_RETRY_MS, session.signal);
  const newQueue = needsLock && await isNew();
  await declareQueue(session, queue, settings.RABBITMQ_QUEUE_TYPE);
  await registry.sync();
  if (newQueue && membersOf(registry.roster).every((entry) => entry.id === id)) {
    // The first processor takes what has waited before it binds, so that no live frame overtakes it.
    await moveUnroutable(settings, session, queue)
      .catch((error) => log.warn(`frames stay in ${UNROUTABLE} for now: ${messageOf(error)}`));
  }
  await bindToFrames(session, queue);
  await registry.sync(bound(id, newQueue));
  // After a failure the session ends, and the lock with it.
  if (needsLock) await unlock(session, BINDINGS_LOCK);
}

/** Routes the frames that were published while no processor was bound. `id` is a processor that is. */
export async function routeUnroutable(settings: Settings, session: Session, id: number): Promise<void> {
  if (!(await inspectQueue(session, UNROUTABLE))?.messageCount || !await tryLock(session, BINDINGS_LOCK)) {
    return;
  }
  try {
    // Were its binding removed by hand, the frames would go round for ever.
    await bindToFrames(session, processorName(id));
    await moveUnroutable(settings, session);
  } finally {
    await unlock(session, BINDINGS_LOCK);
  }
}

async function moveUnroutable(settings: Settings, session: Session, toQueue?: string): Promise<void> {
  const waiting = (await inspectQueue(session, UNROUTABLE))?.messageCount ?? 0;
  if (waiting === 0) return;
  log.info(
    `taking ${waiting} messages from ${UNROUTABLE}, which were published while no processor was bound`,
  );
  // More may come meanwhile. The limit ends a chase that cannot be won.
  const options = { limit: 2 * waiting + 1_000, toQueue, signal: session.signal };
  await withSession(settings, "mover of frames", (mover) => moveFrames(mover, UNROUTABLE, options));
}

/** Gives an ID its queue, ahead of its process, and adds a retired ID anew. */
export async function addProcessor(settings: Settings, state: SharedState, id: number): Promise<void> {
  const registry = {
    roster: await updateRoster(state),
    async sync(change?: RosterChange): Promise<void> {
      this.roster = await updateRoster(state, change);
    },
  };
  if (entryOf(registry.roster, id)?.state === "retiring") {
    throw new Failure(`processor ${id} is still retiring: add it again once that has ended`);
  }
  await withSession(
    settings,
    "adding a processor",
    (session) => bindProcessor(settings, session, id, registry),
  );
}
