/** How a fleet names the store that holds its archive, and how an archiver recognises that store. */
import { join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { AccessDenied, type ObjectStore } from "../objects/object_store.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import { isLoopback } from "../runtime/network.ts";
import type { Role } from "../runtime/role.ts";

export const STORE_KEY = "archive:store";
/**
 * The key of the store's ID, beside `flights/`. A store can have several addresses, and the ID shows that they are
 * one store.
 */
const ID_OBJECT = "store-id";
const MAX_ID_BYTES = 1_000;

export const STORE_RECORD = z.object({
  version: z.literal(1),
  /** The store's address in words, which means the same store on every machine. */
  place: z.string().max(2_000),
  /** Null for a folder. */
  bucket: z.string().max(255).nullable(),
  /** Null where the account may not write beside `flights/`. */
  id: z.string().max(MAX_ID_BYTES).nullable(),
});

export type StoreRecord = z.infer<typeof STORE_RECORD>;

/** Undefined for text that this release cannot read. */
export function parseStoreRecord(text: string): StoreRecord | undefined {
  return STORE_RECORD.safeParse(parseOrUndefined(text)).data;
}

/** The record that names an archiver's own store. */
export function ownStoreRecord(role: Role, id: string | null): StoreRecord {
  return { version: 1, place: placeOf(role), bucket: role.settings.S3_BUCKET ?? null, id };
}

function placeOf({ settings, dataDir, instance, node }: Role): string {
  const { S3_BUCKET, AWS_ENDPOINT_URL, CONTAINER_HOST } = settings;
  // Every container has its folder at the same path, so the instance's name is needed too.
  if (!S3_BUCKET) return `the folder ${resolve(join(dataDir, "archive"))} of ${instance} on ${node}`;
  if (!AWS_ENDPOINT_URL) return `s3://${S3_BUCKET} at AWS`;
  const { host, hostname, pathname } = new URL(AWS_ENDPOINT_URL);
  const isLocal = isLoopback(hostname) || hostname === CONTAINER_HOST;
  return `s3://${S3_BUCKET} at ${host}${pathname.replace(/\/$/, "")}${isLocal ? ` on ${node}` : ""}`;
}

/** Null when the store has no ID that this account can read. An outage rejects. */
export async function readStoreId(objects: ObjectStore): Promise<string | null> {
  const bytes = await objects.get(ID_OBJECT).catch(nullIfDenied);
  try {
    const text = bytes && gunzipSync(bytes, { maxOutputLength: MAX_ID_BYTES }).toString();
    return text === null ? null : z.object({ id: z.string() }).parse(JSON.parse(text)).id;
  } catch {
    // A damaged ID proves nothing, and the active archiver writes a new one.
    return null;
  }
}

/** Gives the store a new ID, and returns it. Null when the account may not write it. */
export async function writeStoreId(objects: ObjectStore): Promise<string | null> {
  const id = crypto.randomUUID();
  return await objects.put(ID_OBJECT, gzipSync(JSON.stringify({ id }))).then(() => id, nullIfDenied);
}

function nullIfDenied(error: unknown): null {
  if (error instanceof AccessDenied) return null;
  throw error;
}
