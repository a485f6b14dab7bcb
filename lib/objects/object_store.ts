import { Failure, Unusable } from "../base/errors.ts";
import type { Health } from "../runtime/health.ts";

export interface VersionedObject {
  bytes: Uint8Array;
  /** Changes whenever the object does. */
  version: string;
}

/** A write was not made, because the object is no longer the one that its writer had read. */
export class ObjectChanged extends Failure {
  constructor(key: string) {
    super(`another process has changed ${key}`);
  }
}

/** The store answers, and denies access to one object. Other objects may be readable. */
export class AccessDenied extends Failure {}

/** The store does not answer, is overloaded or has a fault of its own, so the same request may succeed later. */
export class StoreAway extends Failure {}

/** The disk cannot read a part of a file. */
export class BadSector extends Unusable {}

/** As many reads as one caller may have under way. */
export const MAX_PARALLEL_READS = 96;

export interface DeleteOptions {
  isOptional?: boolean;
  expected?: string;
}

/** The last bytes of a file. */
export interface FileTail {
  bytes: Uint8Array;
  /** Of the whole file. */
  sizeBytes: number;
  /** Changes whenever the file does. */
  version: string;
}

export interface PublishOptions {
  /** The version that is replaced, or null for no file. A store that can check it rejects with `ObjectChanged`. */
  expected: string | null;
  /** Called just before the file becomes visible. A rejection leaves the old file in place. */
  beforeCommit(): Promise<void>;
}

/** The store's large files, which are never in memory whole. A refusal here does not count against the store's health. */
export interface FileStore {
  /** The archive's folder, or null when the archive is not on this machine. */
  readonly folder: string | null;
  /** Null when there is no such file. A length of 0 asks for the size and the version alone. */
  tail(key: string, lengthBytes: number): Promise<FileTail | null>;
  /** The bytes in [start, end). Rejects with `ObjectChanged` when the file is no longer of that version. */
  range(key: string, start: number, end: number, version: string): Promise<Uint8Array>;
  /** Stores a local file, which may be gone afterwards. A reader sees the old file or the new one, whole. */
  publish(key: string, draftPath: string, options: PublishOptions): Promise<void>;
  /** The size in bytes of each object and file in a folder, by key. `prefix` ends in "/". */
  sizes(prefix: string): Promise<Map<string, number>>;
}

/** Where flights are kept: a folder or an S3 bucket. Objects are gzipped JSON. */
export interface ObjectStore {
  readonly health: Health;
  /** A store without this holds no tables. */
  readonly files?: FileStore;
  /** For messages: a path, or s3://bucket. */
  readonly location: string;
  /**
   * Atomic and durable once it resolves: a reader sees the old object or the new one, whole. With `expected`, which
   * is a version or null for no object, a store that can check it rejects with `ObjectChanged` when that is wrong.
   */
  put(key: string, gzipped: Uint8Array, expected?: string | null): Promise<void>;
  /** Null when there is no such object. An outage rejects. */
  get(key: string): Promise<Uint8Array | null>;
  /** As `get`, for a later `put` that expects this version. */
  getVersioned?(key: string): Promise<VersionedObject | null>;
  /**
   * Removing an absent object is no error. With `isOptional`, a refusal still rejects, but is not an outage. With
   * `expected`, a store that can check rejects with `ObjectChanged` when the object has another version.
   */
  delete(key: string, options?: DeleteOptions): Promise<void>;
  /** Keys in order, from the first that follows `after`. */
  list(prefix: string, after?: string): AsyncIterable<string>;
  /** By key, what a listing gives as each object's MD5, in hex. For an encrypted object that can be any other text. */
  listMd5s?(prefix: string): Promise<Map<string, string>>;
  /** Rejects with the cause when the store cannot be used. */
  check(): Promise<void>;
  close(): void;
}
