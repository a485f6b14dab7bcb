import type { Archiver, Outcome } from "../archiver/archiver.ts";
import { whenAircraftIsFree } from "../archiver/pointers.ts";
import { Unusable } from "../base/errors.ts";
import type { PackedFlight } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";

/** Stores the flight. When the flight belongs in an object that cannot be read, logs that object and returns null. */
export async function storeOrName(archiver: Archiver, flight: PackedFlight): Promise<Outcome | null> {
  try {
    return await whenAircraftIsFree(() => archiver.store(flight));
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    log.error(error.message);
    return null;
  }
}
