import { join } from "node:path";
import { Failure, isDiskFull, messageOf } from "../base/errors.ts";
import { inodeOf } from "./files.ts";
import { Health } from "./health.ts";

const LOCK_FILE = "role.lock";

/**
 * Keeps a second long-running role out of a data folder. The system drops the lock when the
 * process ends, so a crash leaves nothing stale. Returns the function that releases it.
 */
export function lockDataFolder(dataDir: string, holder: string): () => void {
  const path = join(dataDir, LOCK_FILE);
  let file: Deno.FsFile;
  try {
    Deno.mkdirSync(dataDir, { recursive: true });
    file = Deno.openSync(path, { create: true, write: true });
  } catch (cause) {
    throw new Failure(`cannot use the data folder ${dataDir}: ${messageOf(cause)}`, { cause });
  }
  if (!file.tryLockSync(true)) {
    file.close();
    const other = Deno.readTextFileSync(path).trim() || "another role";
    throw new Failure(
      `the data folder ${dataDir} is in use by ${other}: stop it, or choose another DATA_DIR`,
    );
  }
  try {
    // Written over in place, which after the first time works on a full disk too.
    file.writeSync(new TextEncoder().encode(`${holder} (process ${Deno.pid})`.padEnd(200)));
  } catch (cause) {
    file.close();
    throw new Failure(`cannot write ${path}: ${isDiskFull(cause) ? "the disk is full" : messageOf(cause)}`, {
      cause,
    });
  }
  return () => file.close();
}

/**
 * Call once the folder is locked. The returned function tells whether that folder is still in its place: a role
 * goes on writing to the files of a deleted folder, and all that it writes there ends with the process.
 */
export function watchDataFolder(dataDir: string): () => Health {
  const path = join(dataDir, LOCK_FILE);
  const lockedInode = inodeOf(path);
  const health = new Health("The data folder", true);
  return () => {
    try {
      if (inodeOf(path) === lockedInode) {
        health.up();
      } else {
        health.down(
          `${dataDir} was deleted or replaced, so what is stored now will not last: restart this role`,
        );
      }
    } catch (error) {
      health.down(error);
    }
    return health;
  };
}

/** A name for this process among those of its kind that use the folder. It is free again once the process ends. */
export function takeSlot(dataDir: string, kind: string): { name: string } & Disposable {
  Deno.mkdirSync(dataDir, { recursive: true });
  for (let number = 1;; number++) {
    const name = `${kind}-${number}`;
    const file = Deno.openSync(join(dataDir, `${name}.lock`), { create: true, write: true });
    if (file.tryLockSync(true)) return { name, [Symbol.dispose]: () => file.close() };
    file.close();
  }
}
