import type { PackedFlight } from "../protocol/tracks.ts";
import type { SpooledItem } from "../spool/spool.ts";
import { finishTracks } from "../tracking/track.ts";
import type { Processor } from "./processor.ts";

/** The whole of a flight in the outbox, completed by the processor's observers. */
export async function closedFlight({ store, tracker }: Processor, item: SpooledItem): Promise<PackedFlight> {
  const flight = { summary: store.summaryOf(item), ...finishTracks(store.tracks(item.key!)) };
  for (const observer of tracker.observers) await observer.finish?.(flight);
  return flight;
}
