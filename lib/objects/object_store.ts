import type { Health } from "../runtime/health.ts";

/** Where flights are kept: a folder or an S3 bucket. Objects are gzipped JSON. */
export interface ObjectStore {
  readonly health: Health;
  /** For messages: a path, or s3://bucket. */
  readonly location: string;
  /** Atomic and durable once it resolves: a reader sees the old object or the new one, whole. */
  put(key: string, gzipped: Uint8Array): Promise<void>;
  /** Null when there is no such object. An outage rejects. */
  get(key: string): Promise<Uint8Array | null>;
  /** Removing an absent object is no error. */
  delete(key: string): Promise<void>;
  /** Keys in order. */
  list(prefix: string): AsyncIterable<string>;
  /** Rejects with the cause when the store cannot be used. */
  check(): Promise<void>;
  close(): void;
}
