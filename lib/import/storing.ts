import type { Archiver, Outcome } from "../archiver/archiver.ts";
import { whenAircraftIsFree } from "../archiver/pointers.ts";
import { Unusable } from "../base/errors.ts";
import type { PackedFlight } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";

/** Null, and a line in the log, for a flight that belongs in an object which cannot be read. */
export async function storeOrName(archiver: Archiver, flight: PackedFlight): Promise<Outcome | null> {
  try {
    return await whenAircraftIsFree(() => archiver.store(flight));
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    log.error(error.message);
    return null;
  }
}
