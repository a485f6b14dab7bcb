import { Failure } from "../base/errors.ts";
import { processorName } from "../protocol/names.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { sleep } from "../runtime/wait.ts";
import type { QueueConsumer } from "../transport/amqp/consumer.ts";
import type { Session } from "../transport/amqp/link.ts";
import { deleteQueue, depthOf, unbindFromFrames } from "../transport/amqp/topology.ts";
import { inBackground } from "./background.ts";
import type { Membership } from "./membership.ts";

const CHECK_MS = 250;
/** A message that was routed just before the unbinding may reach the queue after it. */
const QUIET_MS = 1_500;
/** A destination that is gone for good must not keep the processor in the fleet. */
const LAST_ALERTS_MS = 60_000;

export interface RetiringProcessor {
  /** Closes every open flight, and resolves once the archive queue holds them all. */
  handOver(): Promise<void>;
  /** Commits and acknowledges what has been delivered. */
  commit(): void;
  /** The time since the last delivery. */
  readonly idleMs: number;
  readonly activeFlights?: number;
  readonly waitingAlerts?: number;
  readonly messagesSetAside?: number;
}

/** When the roster says so: unbind, drain, hand over, delete the queue, exit 0. Any step can be done twice. */
export function leaveWhenMarked(
  role: Role,
  membership: Membership,
  consumer: QueueConsumer,
  processor: RetiringProcessor,
): void {
  const queue = processorName(membership.id);
  let unbound: { session: Session; atMs: number } | null = null;

  inBackground(role, CHECK_MS, "retiring", async () => {
    const { session } = consumer.link;
    if (!membership.leaving) {
      // Reconnecting binds again.
      unbound?.session.fail(new Failure("this processor was added anew"));
      unbound = null;
      return;
    }
    if (!session) return;
    // Each time, since something else may have been binding it just then.
    await unbindFromFrames(session, queue);
    if (unbound?.session !== session) {
      log.info(`retiring: ${queue} is unbound, and is being drained`);
      unbound = { session, atMs: performance.now() };
    }
    await role.setSuspended(false);
    if (!consumer.caughtUp || Math.min(processor.idleMs, performance.now() - unbound.atMs) < QUIET_MS) return;
    try {
      await consumer.pause();
      processor.commit();
      await processor.handOver();
      await sendLastAlerts(role, processor);
      // On the same connection: had it been lost, unacknowledged messages could be back in the queue.
      if (await depthOf(session, queue) > 0 || !membership.leaving) return;
      await deleteQueue(session, queue);
      const { waitingAlerts = 0, messagesSetAside = 0 } = processor;
      if (waitingAlerts > 0) {
        log.warn(`alerts that no destination took in time stay unsent: ${waitingAlerts}`);
      }
      if (messagesSetAside > 0) {
        log.warn(`unusable messages that stay in ${role.dataDir}: ${messagesSetAside}`);
      }
      await Promise.all([consumer.close(), membership.markGone()]).finally(() => role.stop());
      log.info("retired: the queue is deleted, and every flight is with the archiver");
    } finally {
      consumer.resume();
    }
  });
}

/**
 * Waits for the processor's unsent alerts. No other instance can send them, and a retired processor does not run
 * again.
 */
async function sendLastAlerts(role: Role, processor: RetiringProcessor): Promise<void> {
  const endMs = performance.now() + LAST_ALERTS_MS;
  while (processor.waitingAlerts && performance.now() < endMs) {
    log.warnRarely(`retiring: alerts are still unsent, and get ${LAST_ALERTS_MS / 1000} s more`);
    await sleep(CHECK_MS, role.signal);
    role.signal.throwIfAborted();
  }
}
