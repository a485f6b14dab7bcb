import type { SharedState } from "../state/shared_state.ts";
import { Changed, type FlightHost, type FlightObserver } from "../tracking/observer.ts";
import { Enrichment } from "./enrichment.ts";
import { Reference } from "./lookup.ts";

/**
 * Enrichment for `import`. Flights are looked up only within `settled`, so the result never depends on
 * timing. For the same reason, `settled` and `finish` reject when the data is out of reach.
 */
export async function openEnrichment(
  state: SharedState,
  host: FlightHost,
  signal?: AbortSignal,
): Promise<FlightObserver> {
  const reference = new Reference(state);
  await reference.current();
  const enrichment = new Enrichment(reference, host);
  return {
    observe: enrichment.observe,
    watched: Changed.IDENTITY,
    finish: (record) => enrichment.finish(record),
    async settled(): Promise<void> {
      while (enrichment.waiting > 0 && !signal?.aborted) await enrichment.lookUpWaiting();
    },
  };
}
