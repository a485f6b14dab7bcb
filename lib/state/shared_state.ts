import type { Health } from "../runtime/health.ts";

/**
 * What roles share: Redis in a fleet, SQLite in `start`. Every call settles within a few seconds, and
 * rejects at once while the server is known to be away. Nothing is queued or resent.
 */
export interface SharedState {
  readonly health: Health;
  get(key: string): Promise<string | null>;
  set(key: string, value: string, ttlMs?: number): Promise<void>;
  /** Atomically replaces `expected` with `value`; null stands for an absent key. False when it differed. */
  compareAndSet(key: string, expected: string | null, value: string | null, ttlMs?: number): Promise<boolean>;
  /** Removes a value or a hash. */
  delete(key: string): Promise<void>;
  /** The keys of values and hashes that start with `prefix`. For rare use. */
  keys(prefix: string): Promise<string[]>;
  hashGet(key: string, fields: readonly string[]): Promise<(string | null)[]>;
  hashSet(key: string, entries: readonly (readonly [string, string])[]): Promise<void>;
  close(): Promise<void>;
}
