import { dirname, join, resolve } from "node:path";
import { Failure, reasonOf, Unusable } from "../base/errors.ts";
import { cannot, isAbsent, pathOfKey, syncFolder, withFolderLock } from "./folders.ts";
import {
  BadSector,
  type FileStore,
  type FileTail,
  ObjectChanged,
  type PublishOptions,
} from "./object_store.ts";

/** These concern one file, and trying again does not mend them. */
const FAULTS_OF_ONE_FILE = ["EIO", "EACCES", "EISDIR"];

/**
 * A file is too large to hash for each read. Since files are replaced and never changed, the inode tells versions
 * apart.
 */
function versionOf({ ino, size, mtime }: Deno.FileInfo): string {
  return `${ino}-${size}-${mtime?.getTime()}`;
}

/** The bytes in [start, end), or as many of them as the file has. */
export function readRange(file: Deno.FsFile, start: number, end: number): Uint8Array {
  const bytes = new Uint8Array(end - start);
  file.seekSync(start, Deno.SeekMode.Start);
  let length = 0;
  for (let read; length < bytes.length && (read = file.readSync(bytes.subarray(length)));) length += read;
  return bytes.subarray(0, length);
}

export class FolderFiles implements FileStore {
  constructor(readonly folder: string) {}

  tail(key: string, lengthBytes: number): Promise<FileTail | null> {
    return Promise.try(() =>
      this.#read(key, (file, info) => ({
        bytes: readRange(file, Math.max(0, info.size - lengthBytes), info.size),
        sizeBytes: info.size,
        version: versionOf(info),
      }))
    );
  }

  range(key: string, start: number, end: number, version: string): Promise<Uint8Array> {
    return Promise.try(() => {
      const bytes = this.#read(
        key,
        (file, info) => versionOf(info) === version && readRange(file, start, end),
      );
      if (!bytes) throw new ObjectChanged(key);
      return bytes;
    });
  }

  /** The draft must be on the archive's disk, since it is moved. */
  async publish(key: string, draftPath: string, { expected, beforeCommit }: PublishOptions): Promise<void> {
    const path = pathOfKey(this.folder, key);
    const folder = dirname(path);
    try {
      Deno.mkdirSync(folder, { recursive: true });
      using draft = Deno.openSync(draftPath, { write: true });
      await draft.sync();
      await beforeCommit();
      await withFolderLock(folder, () => {
        const found = statIfPresent(path);
        if ((found && versionOf(found)) !== expected) throw new ObjectChanged(key);
        Deno.renameSync(draftPath, path);
      });
      const top = dirname(resolve(this.folder));
      for (let changed = resolve(folder); changed !== top; changed = dirname(changed)) {
        await syncFolder(changed);
      }
    } catch (cause) {
      throw cause instanceof Failure ? cause : cannot("write to", folder, cause);
    }
  }

  async sizes(prefix: string): Promise<Map<string, number>> {
    const folder = join(this.folder, prefix);
    const sizes = new Map<string, number>();
    try {
      for await (const { name } of Deno.readDir(folder)) {
        const info = name.startsWith(".") ? null : statIfPresent(join(folder, name));
        if (info?.isFile) sizes.set(prefix + name, info.size);
      }
    } catch (cause) {
      if (!isAbsent(cause)) throw cannot("read", folder, cause);
    }
    return sizes;
  }

  /** Null when there is no such file. */
  #read<Result>(
    key: string,
    read: (file: Deno.FsFile, info: Deno.FileInfo) => Result,
  ): Result | null {
    const path = pathOfKey(this.folder, key);
    try {
      using file = Deno.openSync(path);
      return read(file, file.statSync());
    } catch (cause) {
      if (cause instanceof Deno.errors.NotFound) return null;
      const { code } = cause as { code: string };
      if (!FAULTS_OF_ONE_FILE.includes(code)) throw cannot("read", path, cause);
      throw new (code === "EIO" ? BadSector : Unusable)(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
    }
  }
}

function statIfPresent(path: string): Deno.FileInfo | null {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (isAbsent(error)) return null;
    throw error;
  }
}
