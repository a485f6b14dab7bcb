import { dirname, join, resolve } from "node:path";
import { sha256Hex } from "../base/hash.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { inodeOf } from "../runtime/files.ts";
import { Health } from "../runtime/health.ts";
import { FolderFiles } from "./folder_files.ts";
import { cannot, isAbsent, pathOfKey, syncFolder, unlessAbsent, withFolderLock } from "./folders.ts";
import { type DeleteOptions, ObjectChanged, type ObjectStore, type VersionedObject } from "./object_store.ts";
import { release } from "../runtime/release.ts";

const PARTIAL = /^\.[0-9a-f-]{36}\.partial$/;
/** No write takes this long, so an older partial file was left by a crash. */
const ABANDONED_AFTER_MS = 3_600_000;

const MAX_SWEPT_FOLDERS = 1_000;

/** A writer keeps its partial file locked, so one that can be locked was left by a process that was killed. */
function removeAbandonedPartials(folder: string): void {
  for (const { name } of Deno.readDirSync(folder)) {
    if (!PARTIAL.test(name)) continue;
    try {
      using file = Deno.openSync(join(folder, name), { write: true });
      if (file.tryLockSync(true)) Deno.removeSync(join(folder, name));
    } catch (error) {
      if (!isAbsent(error)) throw error;
    }
  }
}

/** Null when there is no such file. */
function versionOf(path: string): string | null {
  if (inodeOf(path) === undefined) return null;
  const bytes = Deno.readFileSync(path);
  const version = sha256Hex(bytes);
  release(bytes);
  return version;
}

/**
 * Objects as files. Several processes can share the folder. Only the calls that wait for the disk are
 * asynchronous: for the others, the hop to another thread costs more than the call.
 */
export class FolderStore implements ObjectStore {
  readonly health: Health = new Health("Archive folder", true);
  readonly files: FolderFiles;
  /** The last folder whose parent folders have all been synced. */
  #settled: string | null = null;

  /** The folders from which this process has removed what killed writers left. */
  readonly #swept = new Map<string, true>();

  /** By folder: a sync that has not begun yet, and so can cover more changes. */
  readonly #comingSyncs = new Map<string, Promise<void>>();
  #lastSync: Promise<void> = Promise.resolve();

  /** Repeats what last failed. Until that works, or a flight is written, the store stays unavailable. */
  #retryFailed: (() => Promise<unknown>) | null = null;

  constructor(readonly location: string) {
    this.files = new FolderFiles(location);
  }

  async put(key: string, gzipped: Uint8Array, expected?: string | null): Promise<void> {
    const path = pathOfKey(this.location, key);
    const folder = dirname(path);
    const isStored = await this.#write(folder, gzipped, async (partial) => {
      const isAsExpected = await withFolderLock(folder, () => {
        if (expected !== undefined && versionOf(path) !== expected) return false;
        Deno.renameSync(partial, path);
        return true;
      });
      await (isAsExpected ? this.#syncShared(folder) : Deno.remove(partial));
      return isAsExpected;
    });
    this.#markAvailable();
    if (!isStored) throw new ObjectChanged(key);
  }

  async get(key: string): Promise<Uint8Array | null> {
    const path = pathOfKey(this.location, key);
    const reading = unlessAbsent(Promise.try(() => {
      // A new flight's key has no file, and this call throws at less cost than the read would.
      Deno.statSync(path);
      return Deno.readFile(path);
    }));
    try {
      return await this.#explained("read", reading, dirname(path));
    } catch (error) {
      this.#markFailed(error, () => this.get(key));
      throw error;
    }
  }

  async getVersioned(key: string): Promise<VersionedObject | null> {
    const bytes = await this.get(key);
    return bytes && { bytes, version: sha256Hex(bytes) };
  }

  async delete(key: string, { expected }: DeleteOptions = {}): Promise<void> {
    const path = pathOfKey(this.location, key);
    const remove = async (): Promise<boolean> => {
      const hasChanged = await withFolderLock(dirname(path), () => {
        if (expected !== undefined && (versionOf(path) ?? expected) !== expected) return true;
        Deno.removeSync(path);
        return false;
      });
      await syncFolder(dirname(path));
      return hasChanged;
    };
    if (await this.#explained("write to", unlessAbsent(remove()))) throw new ObjectChanged(key);
  }

  list(prefix: string, after = ""): AsyncIterable<string> {
    return this.#walk("", prefix, after);
  }

  async check(): Promise<void> {
    const retry = this.#retryFailed;
    const flights = join(this.location, "flights");
    await this.#probe(await Deno.lstat(flights).then(() => flights, () => this.location));
    // One bad file or folder must not hold up the other flights, so its failure only stays in `health`.
    const [retried] = await Promise.allSettled([retry?.()]);
    if (retried.status === "fulfilled") this.#markAvailable();
  }

  close(): void {}

  #probe(folder: string): Promise<void> {
    return this.#write(folder, new Uint8Array(1), Deno.remove);
  }

  #markAvailable(): void {
    this.#retryFailed = null;
    this.health.up();
  }

  #markFailed(error: unknown, retry: () => Promise<unknown>): void {
    this.#retryFailed = retry;
    this.health.down(error);
  }

  /** Writes a hidden file in `folder`, durably, and hands its path to `finish`. */
  async #write<Result>(
    folder: string,
    bytes: Uint8Array,
    finish: (partial: string) => Promise<Result>,
  ): Promise<Result> {
    const partial = join(folder, `.${crypto.randomUUID()}.partial`);
    const write = async (): Promise<Result> => {
      await this.#makeFolder(folder);
      using file = await withFolderLock(folder, () => this.#createPartial(partial));
      try {
        for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
        await file.sync();
        return await finish(partial);
      } catch (error) {
        await unlessAbsent(Deno.remove(partial));
        throw error;
      }
    };
    try {
      return await this.#explained("write to", write());
    } catch (error) {
      this.#settled = null;
      this.#markFailed(error, () => this.#probe(folder));
      throw error;
    }
  }

  /** Creates and locks a partial file. The first write to a folder also removes the partial files of killed writers. */
  #createPartial(path: string): Deno.FsFile {
    const folder = dirname(path);
    if (!this.#swept.has(folder)) removeAbandonedPartials(folder);
    setBounded(this.#swept, folder, true, MAX_SWEPT_FOLDERS);
    const file = Deno.openSync(path, { createNew: true, write: true });
    file.lockSync(true);
    return file;
  }

  #syncShared(folder: string): Promise<void> {
    let sync = this.#comingSyncs.get(folder);
    if (!sync) {
      // An earlier sync's failure is its own callers' to hear.
      sync = this.#lastSync = Promise.allSettled([this.#lastSync]).then(() => {
        this.#comingSyncs.delete(folder);
        return syncFolder(folder);
      });
      this.#comingSyncs.set(folder, sync);
    }
    return sync;
  }

  async #makeFolder(folder: string): Promise<void> {
    Deno.mkdirSync(folder, { recursive: true });
    if (folder === this.#settled) return;
    const top = dirname(resolve(this.location));
    for (let path = resolve(folder); path !== top;) await this.#syncShared(path = dirname(path));
    this.#settled = folder;
  }

  async *#walk(folderKey: string, prefix: string, after: string): AsyncGenerator<string> {
    const folder = join(this.location, folderKey);
    const keys = await this.#explained("read", unlessAbsent(this.#keysIn(folder, folderKey))) ?? [];
    // A folder's key ends in "/", which makes this S3's order.
    for (const key of keys.sort()) {
      if (key < after && !after.startsWith(key)) continue;
      if (!key.endsWith("/")) {
        if (key.startsWith(prefix) && key > after) yield key;
      } else if (key.startsWith(prefix) || prefix.startsWith(key)) yield* this.#walk(key, prefix, after);
    }
  }

  async #keysIn(folder: string, folderKey: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const entry of Deno.readDir(folder)) {
      const path = join(folder, entry.name);
      if (PARTIAL.test(entry.name)) {
        const writtenAt = (await unlessAbsent(Deno.stat(path)))?.mtime;
        if (writtenAt && Date.now() - writtenAt.getTime() > ABANDONED_AFTER_MS) {
          await unlessAbsent(Deno.remove(path));
        }
      } else if (!entry.name.startsWith(".")) {
        const target = entry.isSymlink ? await unlessAbsent(Deno.stat(path)) : entry;
        if (target) keys.push(folderKey + entry.name + (target.isDirectory ? "/" : ""));
      }
    }
    return keys;
  }

  async #explained<Result>(verb: string, work: Promise<Result>, place = this.location): Promise<Result> {
    try {
      return await work;
    } catch (cause) {
      throw cannot(verb, place, cause);
    }
  }
}
