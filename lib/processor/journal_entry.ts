/** An entry of the journal: one commit's batches end to end, either as they are or compressed by zstd. */
import { Unusable } from "../base/errors.ts";
import { type Batch, joinBatches, soundBatches, splitBatches } from "../protocol/batch.ts";
import { looksSqueezed, squeezed, unsqueezed, WORTH_SQUEEZING_BYTES } from "./squeeze.ts";

export function entryOf(batches: readonly Batch[], maySqueeze: boolean): Uint8Array {
  const joined = joinBatches(batches);
  return maySqueeze && joined.length >= WORTH_SQUEEZING_BYTES ? squeezed(joined) : joined;
}

/** Throws when the entry is damaged. */
export function batchesOfEntry(entry: Uint8Array): Batch[] {
  const batches = splitBatches(looksSqueezed(entry) ? unsqueezed(entry) : entry);
  // For compressed bytes that are cut off, the library returns what it could unpack, which may be nothing.
  if (batches.length === 0) throw new Unusable("an entry of the journal is cut off");
  return batches;
}

/** The batches of a damaged entry that are still whole. A compressed entry has none. */
export function salvagedFromEntry(entry: Uint8Array): Batch[] {
  return looksSqueezed(entry) ? [] : soundBatches(entry);
}
