/** The queues of processors that are not in the roster, such as the Python SkyFollower's, whose IDs can be any text. */
import { Failure } from "../base/errors.ts";
import { processorName } from "../protocol/names.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { SharedState } from "../state/shared_state.ts";
import { withSession } from "../transport/amqp/link.ts";
import { dissolveQueue } from "../transport/amqp/move.ts";
import { inspectQueue, tryLock } from "../transport/amqp/topology.ts";

/** A Python processor counts under `{prefix}{id}:{counter}:{period}`, and its lifetime counts outlast it. */
const PYTHON_COUNTERS = "metrics:message_processor:";

/** The IDs of the Python processors that have ever run, from their counters in Redis. AMQP cannot list queues. */
export async function pythonProcessorIds(state: SharedState): Promise<string[]> {
  const keys = await state.keys(PYTHON_COUNTERS);
  return [...new Set(keys.map((key) => key.slice(PYTHON_COUNTERS.length).replace(/:[^:]*:[^:]*$/, "")))];
}

/** Hands the queue's frames and its share of the aircraft to the other processors, and says what was done. */
export function retireForeignQueue(
  settings: Settings,
  id: string,
  onProgress?: (text: string) => void,
): Promise<string> {
  const queue = processorName(id);
  return withSession(settings, "retiring a queue", async (session) => {
    const counts = await inspectQueue(session, queue);
    if (!counts) throw new Failure(`there is no processor ${id} in this fleet, and no queue ${queue}`);
    if (counts.consumerCount > 0 || !await tryLock(session, queue)) {
      throw new Failure(`a processor still reads ${queue}: stop it first`);
    }
    const moved = await dissolveQueue(
      session,
      queue,
      (depth) => onProgress?.(`republishing the ${depth} messages of ${queue}`),
    );
    return `The queue ${queue} is deleted. Its ${moved} messages were republished.`;
  });
}
