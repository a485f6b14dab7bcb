import {
  type Batch,
  FRAME_PREFIX_BYTES,
  LENGTH_MASK,
  readOffsetUs,
  WINDOW_US,
  writeBatchHeader,
  writeOffsetUs,
} from "../protocol/batch.ts";

function follows(next: Batch, last: Batch): boolean {
  return next.origin.stream === last.origin.stream && next.firstSequence === last.firstSequence + last.count;
}

function join(parts: Batch[]): Batch {
  const [first] = parts;
  if (parts.length === 1) return first;
  const bytes = new Uint8Array(
    parts.reduce((sum, part) => sum + part.bytes.length - part.framesAt, first.framesAt),
  );
  let at = first.framesAt;
  let count = 0;
  let lastUs = first.lastUs;
  for (const part of parts) {
    bytes.set(part.bytes.subarray(part.framesAt), at);
    const shiftUs = part.baseUs - first.baseUs;
    for (let left = part.count; left > 0; left--, at += FRAME_PREFIX_BYTES + (bytes[at] & LENGTH_MASK)) {
      writeOffsetUs(bytes, at, readOffsetUs(bytes, at) + shiftUs);
    }
    count += part.count;
    lastUs = Math.max(lastUs, part.lastUs);
  }
  return writeBatchHeader(bytes, { ...first, count, lastUs });
}

/**
 * Joins each aircraft's consecutive batches, a window of frame time at once. A broker's cost is per message,
 * so this is what makes a backlog drain fast. Frames keep their numbers, so copies are still recognised.
 */
export function regroup(batches: readonly Batch[]): Batch[] {
  const groups: Batch[][] = [];
  const latestGroup = new Map<number, Batch[]>();
  let windowStartUs = NaN;
  for (const batch of batches) {
    if (!(Math.abs(batch.lastUs - windowStartUs) <= WINDOW_US)) {
      latestGroup.clear();
      windowStartUs = batch.baseUs;
    }
    const group = latestGroup.get(batch.address);
    if (group && follows(batch, group[group.length - 1])) group.push(batch);
    else latestGroup.set(batch.address, groups[groups.push([batch]) - 1]);
  }
  return groups.map(join);
}
