import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../../base/errors.ts";
import { exists } from "../../runtime/files.ts";
import type { Disk } from "./plan.ts";

/** A little more than the room at which the spools stop taking frames. */
const RESERVE_BYTES = 48 * 1024 * 1024;
/** Drafts grow by well under a megabyte in this time. */
const LOOK_EVERY_MS = 20;

export const NO_ROOM = "the disk is too full: a day's tables need a third of the room that its records take";

/** The disk that holds the folder, or that will once the folder is made. */
export function diskOf(folder: string): Disk {
  if (!exists(folder)) return diskOf(dirname(folder));
  const { bavail, blocks, bsize } = statfsSync(folder);
  return { freeBytes: bavail * bsize, totalBytes: blocks * bsize };
}

/**
 * Returns a check that throws once drafts have eaten into the room that recording needs. On a disk that lacks that room
 * already, the check passes, since only tables can make room there.
 */
export function guardReserve(folder: string): () => void {
  const hadRoom = diskOf(folder).freeBytes >= RESERVE_BYTES;
  let lookedAtMs = -Infinity;
  return () => {
    if (!hadRoom || performance.now() - lookedAtMs < LOOK_EVERY_MS) return;
    lookedAtMs = performance.now();
    if (diskOf(folder).freeBytes < RESERVE_BYTES) throw new Failure(NO_ROOM);
  };
}
