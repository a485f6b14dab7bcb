/**
 * Chooses a new processor's ID while Redis is away. The broker's queues show which IDs are in use, and a lock at the
 * broker keeps two agents from choosing the same one.
 */
import { Failure, messageOf } from "../base/errors.ts";
import { processorName } from "../protocol/names.ts";
import { exists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { holdsWithin } from "../runtime/wait.ts";
import { withSession } from "../transport/amqp/link.ts";
import { inspectQueue, tryLock } from "../transport/amqp/topology.ts";
import { Membership } from "./membership.ts";
import { reserved } from "./roster.ts";

const IDS_LOCK = "processor-ids";
/** The longest wait for the lock, and again for the new processor's queue. */
const WAIT_LIMIT_MS = 45_000;
const POLL_MS = 250;

interface KnownIds {
  /** The node's own processors, which may not have a queue yet. */
  idsHere: number[];
  /** The IDs that the bus has reported. The broker cannot list its queues, so these say how far to look past a gap. */
  idsHeardOf: number[];
  dataDirOf(id: number): string;
}

/** Calls `start` with the ID after the highest in use, and keeps others from that ID until it has its queue. */
export function withIdFromBroker<Result>(
  settings: Settings,
  { idsHere, idsHeardOf, dataDirOf }: KnownIds,
  start: (id: number) => Promise<Result>,
): Promise<Result> {
  return withSession(settings, "choosing a processor's ID", async (session) => {
    const hasQueue = async (id: number): Promise<boolean> =>
      await inspectQueue(session, processorName(id)) !== null;
    if (!await holdsWithin(WAIT_LIMIT_MS, POLL_MS, () => tryLock(session, IDS_LOCK))) {
      throw new Failure("another processor is being added: try again when that has ended");
    }
    let highest = Math.max(0, ...idsHere);
    for (let id = highest + 1; id <= Math.max(highest, ...idsHeardOf) + 1; id++) {
      if (await hasQueue(id)) highest = id;
    }
    const id = highest + 1;
    if (exists(dataDirOf(id))) await reserveIn(dataDirOf(id), id);
    const result = await start(id);
    // The processor runs and binds by itself, whether or not this wait sees it.
    await holdsWithin(WAIT_LIMIT_MS, POLL_MS, () => hasQueue(id)).catch((error) =>
      log.warn(`cannot see processor ${id} bind: ${messageOf(error)}`)
    );
    return result;
  });
}

/**
 * A retired processor's data folder records the retirement, which would keep a new processor with that ID out of the
 * fleet.
 */
async function reserveIn(dataDir: string, id: number): Promise<void> {
  const membership = new Membership(id, dataDir, null);
  await membership.sync(reserved(id)).finally(() => membership.close());
}
