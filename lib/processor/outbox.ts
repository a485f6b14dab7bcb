import type { FlightRecord } from "../protocol/flight.ts";
import type { SpooledItem } from "../spool/spool.ts";
import { finishTracks } from "../tracking/track.ts";
import type { Processor } from "./processor.ts";

/** The whole record of a flight in the outbox, completed by the processor's observers. */
export async function recordOf({ store, tracker }: Processor, item: SpooledItem): Promise<FlightRecord> {
  const record = { ...store.summaryOf(item), ...finishTracks(store.tracks(item.key!)) };
  for (const observer of tracker.observers) await observer.finish?.(record);
  return record;
}
