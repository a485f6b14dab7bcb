/** What the objects and the files of a folder store both need of the file system. */
import { Buffer } from "node:buffer";
import { sep } from "node:path";
import { Failure, isDiskFull, messageOf, Unusable } from "../base/errors.ts";
import { sleep } from "../runtime/wait.ts";

/** A folder's lock is held for a few calls that do not wait, so only a frozen process holds it for long. */
const LOCK_PATIENCE_MS = 2_000;
const LOCK_RETRY_MS = 5;

export function isAbsent(error: unknown): boolean {
  const { NotFound, IsADirectory } = Deno.errors;
  return error instanceof NotFound || error instanceof IsADirectory;
}

export async function unlessAbsent<Result>(work: Promise<Result>): Promise<Result | null> {
  try {
    return await work;
  } catch (error) {
    if (isAbsent(error)) return null;
    throw error;
  }
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and needs no such step.
  if (Deno.build.os === "windows") return;
  using folder = Deno.openSync(path);
  await folder.sync();
}

/** Runs `work` while no other process runs such work in the folder. The system frees the lock of one that dies. */
export async function withFolderLock<Result>(path: string, work: () => Result): Promise<Result> {
  if (Deno.build.os === "windows") return work();
  using folder = Deno.openSync(path);
  for (let waitedMs = 0; !folder.tryLockSync(true); waitedMs += LOCK_RETRY_MS) {
    if (waitedMs >= LOCK_PATIENCE_MS) {
      throw new Failure(`another process, which may be frozen, has locked ${path}`);
    }
    await sleep(LOCK_RETRY_MS);
  }
  return work();
}

export function pathOfKey(folder: string, key: string): string {
  const parts = key.split("/");
  if (parts.some((part) => /^$|^\.|[\\\0]/.test(part) || Buffer.byteLength(part) > 255)) {
    throw new Unusable(`${JSON.stringify(key)} cannot be an object's key`);
  }
  // The parts are checked, so the slower `join` would have nothing to mend in them.
  return [folder || ".", ...parts].join(sep);
}

/** `verb` is "read" or "write to". */
export function cannot(verb: string, place: string, cause: unknown): Failure {
  const reason = isDiskFull(cause) ? "the disk is full" : messageOf(cause);
  return new Failure(`cannot ${verb} ${place}: ${reason}`, { cause });
}
